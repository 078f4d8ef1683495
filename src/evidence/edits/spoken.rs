//! The values that a lemma's conclusion speaks of in a run: `Sum(s)` in `Sum(s) >= s[0]`, and both calls of `Eval` in
//! `Eval(Optimize(e)) == Eval(e)`.

use rustc_hash::FxHashSet;

use super::anatomy::is_predicate;
use super::{Role, Roles};
use crate::dafny::interpreter::{Code, Event, Machine, Op, Value};
use crate::dafny::types::RoutineId;

pub struct Spoken {
    /// The predicates that the claim is written in. It speaks of their arguments.
    stating: FxHashSet<RoutineId>,
    /// A lemma's body is only its proof, while all of a test speaks.
    waits_for_exit: bool,
    has_exited: bool,
    open_calls: u32,
    values: Vec<Value>,
}

impl Spoken {
    pub fn new(code: &Code, entry: RoutineId, roles: &Roles) -> Spoken {
        let states = |id: &RoutineId| {
            let signature = code.world.signature(*id);
            is_predicate(signature) && roles.of(signature.member.id) == Role::Specification
        };
        let waits_for_exit = roles.of(code.world.signature(entry).member.id) != Role::Test;
        let stating = code.reachable(entry).into_iter().filter(states).collect();
        Spoken { stating, waits_for_exit, has_exited: false, open_calls: 0, values: Vec::new() }
    }

    pub fn observe(&mut self, machine: &Machine, event: &Event) {
        if machine.depth() != 1 {
            return;
        }
        let counts = |id| {
            (self.has_exited || !self.waits_for_exit)
                && matches!(machine.code.op(id), Op::Call(call) if !self.stating.contains(&call.routine))
        };
        match event {
            Event::Exit(_) => self.has_exited = true,
            Event::BeginExpr(id) if counts(*id) => self.open_calls += 1,
            Event::EndExpr(id, result) if counts(*id) => {
                self.open_calls = self.open_calls.saturating_sub(1);
                self.values.extend(result.as_ref().ok().filter(|_| self.open_calls == 0).cloned());
            }
            _ => {}
        }
    }

    /// The values of the run that has just ended.
    pub fn take(&mut self) -> Vec<Value> {
        (self.has_exited, self.open_calls) = (false, 0);
        std::mem::take(&mut self.values)
    }
}
