//! What a branch or loop may do besides what one run of it did.

use std::collections::BTreeSet;

use crate::dafny::interpreter::{Code, Slot};
use crate::dafny::syntax::ast::{ExprKind, StmtKind};
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Meaning, RoutineId};

#[derive(Clone, Default)]
pub struct Effects {
    pub slots: BTreeSet<Slot>,
    pub writes_heap: bool,
    pub jumps: bool,
}

/// For each node of the member, the effects of the statements in it.
pub fn of_statements(code: &Code, id: RoutineId) -> Vec<Effects> {
    let (member, Some(routine)) = (code.world.signature(id).member, code.routine(id)) else { return Vec::new() };
    let (mut all, mut parents_first) = (vec![Effects::default(); member.nodes().len()], Vec::new());
    Syntax::Member(&member.decl).for_each(&mut |syntax| parents_first.push(syntax));
    for syntax in parents_first.into_iter().rev() {
        let effects = &mut all[syntax.id().index()];
        match if let Syntax::Stmt(stmt) = syntax { Some(&stmt.kind) } else { None } {
            Some(StmtKind::Assign { targets, .. }) => {
                for target in targets {
                    match (&target.kind, routine.checked.meaning(target.id)) {
                        (ExprKind::Name(..), Meaning::Local(variable)) => {
                            effects.slots.extend(routine.slots.get(variable))
                        }
                        _ => effects.writes_heap = true,
                    }
                }
            }
            Some(StmtKind::Call(_)) => effects.writes_heap = true,
            Some(StmtKind::Return(_) | StmtKind::Jump { .. }) => {
                effects.jumps = true;
                effects.slots.extend(member.decl.results.iter().filter_map(|result| routine.slots.get(&result.id)));
            }
            _ => {}
        }
        let inner = effects.clone();
        let Some(parent) = member.node(syntax.id()).and_then(|node| node.parent) else { continue };
        let outer = &mut all[parent.index()];
        outer.slots.extend(inner.slots);
        outer.writes_heap |= inner.writes_heap;
        outer.jumps |= inner.jumps;
    }
    all
}
