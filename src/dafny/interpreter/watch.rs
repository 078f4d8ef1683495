//! Observing a run. Coverage, slices, snapshots and forced values are all watchers; a run without one pays nothing.

use super::{Eval, ExprId, Machine, StmtId, Value, Violation};
use crate::dafny::syntax::ast::BinaryOp;
use crate::dafny::types::RoutineId;

pub trait Watcher {
    /// What the watcher itself evaluates on the machine raises no events.
    fn on(&mut self, machine: &mut Machine, event: Event);

    /// If not, expressions are evaluated at full speed, and their events, reads, writes and comparisons may go untold.
    fn sees_expressions(&self) -> bool {
        true
    }
}

pub enum Event<'a> {
    BeginExpr(ExprId),
    /// The watcher may put another result in its place.
    EndExpr(ExprId, &'a mut Eval<Value>),
    /// A blanked expression is evaluated, and the watcher supplies the result.
    Blank(&'a mut Eval<Value>),
    /// Blocks are statements too.
    BeginStmt(StmtId),
    EndStmt(StmtId),
    /// Before the invariants and the guard, on entry and after each iteration.
    LoopHead(StmtId),
    Compare {
        expr: ExprId,
        op: BinaryOp,
        left: &'a Value,
        right: &'a Value,
    },
    Read(Location),
    Write(Location),
    /// A frame holds its arguments, and nothing in it has been evaluated.
    Enter(RoutineId),
    /// The entry's preconditions hold.
    Admitted,
    /// The body has ended and the postconditions come next.
    Exit(RoutineId),
    /// The condition that was evaluated last held as an invariant, assertion or contract.
    Held,
    Violated(&'a Violation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// An index into the stack of all frames.
    Slot(usize),
    Cell(u32, usize),
    /// An array's lengths, or the fact that an object exists.
    Object(u32),
}
