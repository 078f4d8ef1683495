//! Runs loops, with their invariants, measures and frames, and notices when one never ends.

use std::rc::Rc;

use super::code::{Jump, Loop, LoopHead};
use super::execute::Flow;
use super::machine::Writable;
use super::{Check, Eval, Event, Heap, Machine, StmtId, Value, checks};
use crate::dafny::Place;

/// A state is kept after this many iterations and at each doubling, which finds any cycle (Brent's method).
const FIRST_SNAPSHOT: u64 = 16;
/// A loop that has come this far is worth translating.
const LONG: u64 = 6;

impl Machine<'_> {
    pub(super) fn repeat(&mut self, id: StmtId, repeated: &Loop) -> Eval<Flow> {
        let outer = (self.busy_at, self.frame.writable.clone());
        self.busy_at = self.code.stmt_place(id);
        let flow = self.iterate(id, repeated);
        (self.busy_at, self.frame.writable) = outer;
        flow
    }

    fn iterate(&mut self, id: StmtId, repeated: &Loop) -> Eval<Flow> {
        let (at, is_checked) = (self.code.stmt_place(id), self.frame.is_checked);
        let last = self.start_counter(&repeated.head, at)?;
        if let (Some(frames), Some(outer), true) = (&repeated.modifies, self.frame.writable.clone(), is_checked)
            && let Some(own) = self.frame_of(frames)?
        {
            self.frame.writable = Some(Rc::new(Writable { outer: Some(outer), ..own }));
        }
        let mut earlier: Option<(Vec<Value>, Heap)> = None;
        let mut measure: Option<Vec<Value>> = None;
        let has_checks = is_checked && !(repeated.invariants.is_empty() && repeated.measure.is_empty());
        for iteration in 0u64.. {
            self.spend(1)?;
            self.notify(|| Event::LoopHead(id));
            if has_checks {
                let check = if iteration == 0 { Check::InvariantOnEntry } else { Check::InvariantKept };
                for &invariant in &repeated.invariants {
                    self.hint(|machine| machine.require(invariant, check, machine.code.place(invariant)))?;
                }
                let before = std::mem::replace(&mut measure, self.measure(&repeated.measure)?);
                if let (Some(before), Some(after)) = (before, &measure)
                    && checks::decreases(&before, after) == Some(false)
                    && self.settings.excused != Some(at)
                {
                    self.hint(|machine| machine.violate(Check::Measure, at, &repeated.measure))?;
                }
            } else if let (LONG, &LoopHead::While(guard, body), None) = (iteration, &repeated.head, &self.watcher)
                && self.finish_integer_loop(guard, body).is_some()
            {
                break;
            }
            if iteration >= FIRST_SNAPSHOT && !repeated.may_diverge && last.is_none() {
                self.check_cycle(&mut earlier, iteration, &repeated.head, at)?;
            }
            let Some(body) = self.next_body(&repeated.head, last)? else { break };
            match self.exec(body)? {
                Flow::Next | Flow::Jump { continues: true, target: Jump::Loops(1) } => {}
                Flow::Jump { continues: true, target: Jump::Label(label) } if repeated.labels.contains(&label) => {}
                Flow::Jump { target: Jump::Loops(1), .. } => break,
                Flow::Jump { continues, target: Jump::Loops(count) } => {
                    return Ok(Flow::Jump { continues, target: Jump::Loops(count.saturating_sub(1)) });
                }
                flow => return Ok(flow),
            }
            if let &LoopHead::For { counter, downward: false, .. } = &repeated.head {
                self.count(counter, 1);
            }
        }
        Ok(Flow::Next)
    }

    fn check_cycle(
        &mut self,
        earlier: &mut Option<(Vec<Value>, Heap)>,
        iteration: u64,
        head: &LoopHead,
        at: Place,
    ) -> Eval<()> {
        let slots = &self.stack[self.frame.base..];
        // Mostly some counter differs, which is quick to see.
        let differs = |old: &[Value]| {
            old.iter().zip(slots).rev().any(|pair| matches!(pair, (Value::Int(a), Value::Int(b)) if a != b))
        };
        if earlier.as_ref().is_some_and(|(old, heap)| !differs(old) && old == slots && *heap == self.heap)
            && !slots.contains(&Value::Unknown)
        {
            let guard = if let LoopHead::While(guard, _) = head { Some(*guard) } else { None };
            return self.violate(Check::Endless, at, guard.as_slice());
        }
        if iteration.is_power_of_two() {
            *earlier = Some((slots.to_vec(), self.heap.clone()));
        }
        Ok(())
    }

    /// Sets the counter of a `for` loop, and gives the value at which it stops.
    fn start_counter(&mut self, head: &LoopHead, at: Place) -> Eval<Option<i64>> {
        let &LoopHead::For { counter, from, to, downward, .. } = head else { return Ok(None) };
        let first = self.small_integer(from)?;
        let last = to.map(|to| self.small_integer(to)).transpose()?;
        if [i64::MIN, i64::MAX].contains(&first) {
            return self.unknown(at, "a counter beyond 64 bits");
        }
        if last.is_some_and(|last| if downward { last > first } else { last < first }) {
            return self.violate(Check::Bounds, at, &[from, to.unwrap_or(from)]);
        }
        self.set(counter, Value::Int(first));
        Ok(last)
    }

    fn count(&mut self, counter: u32, step: i64) {
        let location = self.location(counter);
        self.notify(|| Event::Read(location));
        let next = if let Value::Int(number) = self.local(counter) { number.checked_add(step) } else { None };
        self.set(counter, next.map_or(Value::Unknown, Value::Int));
    }

    fn next_body(&mut self, head: &LoopHead, last: Option<i64>) -> Eval<Option<StmtId>> {
        match *head {
            LoopHead::While(guard, body) => Ok(self.truth(guard)?.then_some(body)),
            LoopHead::Cases(ref cases) => self.enabled_case(cases),
            LoopHead::For { counter, .. } if last.is_some_and(|last| *self.local(counter) == Value::Int(last)) => {
                Ok(None)
            }
            LoopHead::For { counter, downward, body, .. } => {
                if downward {
                    self.count(counter, -1);
                }
                Ok(Some(body))
            }
        }
    }
}
