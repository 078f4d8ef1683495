//! Helpers for tests that compile and run Dafny text.

use std::sync::Arc;

use super::{Code, Options};
use crate::dafny::types::{RoutineId, World};
use crate::dafny::{Dialect, Program, SourceFile};

pub fn program(text: &str) -> Program {
    let file = SourceFile::parse("test.dfy", text.as_bytes(), Dialect::default());
    assert!(file.errors.is_empty(), "{:?}", file.errors);
    Program::new(vec![Arc::new(file)])
}

/// Compiles every member.
pub fn compiled(program: &Program) -> Code<'_> {
    let world = World::new(program);
    let all: Vec<RoutineId> = world.routines().collect();
    Code::new(world, &all, Options::default())
}

/// The member with that qualified name.
pub fn routine(code: &Code, name: &str) -> RoutineId {
    let found = code.world.routines().find(|&id| code.world.signature(id).member.name == name);
    found.unwrap_or_else(|| panic!("no member `{name}`"))
}

/// Deep recursion in an unoptimized build needs more stack than a test's thread has.
pub fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, work).unwrap();
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
