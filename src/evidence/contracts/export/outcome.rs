//! Runs a test again to see all that its caller would, under its own nondeterministic choices or under others.

use crate::dafny::interpreter::{End, Event, Heap, Input, Machine, Run, Settings, Slot, Value, Violation, Watcher};
use crate::dafny::syntax::ast::{ClauseKind, Expr, MemberKind, clause_exprs};
use crate::dafny::types::{Head, Meaning};
use crate::evidence::suite::{Suite, Test};

pub struct Outcome {
    pub run: Run,
    /// Known even if they break a postcondition.
    pub results: Option<Vec<Value>>,
    /// The positions and final contents of the array parameters that it may modify; `None` if it may modify more.
    pub arrays: Option<Vec<(usize, Value)>>,
}

struct AtExit {
    slots: Vec<Slot>,
    results: Option<Vec<Value>>,
}

impl Watcher for AtExit {
    fn on(&mut self, machine: &mut Machine, event: Event) {
        if matches!(event, Event::Exit(_)) && machine.depth() == 1 {
            self.results = Some(self.slots.iter().map(|&slot| machine.local(slot).clone()).collect());
        }
    }
}

impl Outcome {
    /// `shift` moves the seeds of the test and of its history. `None` if the history then goes another way.
    pub fn of(suite: &Suite, test: &Test, shift: u64) -> Option<Outcome> {
        let (code, routine) = (&suite.code, suite.code.routine(suite.routine)?);
        let carried = |input: &Input, earlier: &Heap| {
            let mut input = Input { seed: input.seed.wrapping_add(shift), ..input.clone() };
            for (reference, object) in (0..).zip(earlier.objects()) {
                *input.heap.get_mut(reference)? = object.clone();
            }
            Some(input)
        };
        let mut heap = Heap::default();
        for step in &test.history {
            let run = code.run(step.routine, &carried(&step.input, &heap)?, Settings::default());
            heap = (run.end == End::Returned).then_some(run.heap)?;
        }
        let input = carried(&test.input, &heap)?;
        let results = &code.world.signature(suite.routine).decl.results;
        let slots = results.iter().map(|result| routine.slots.get(&result.id).copied()).collect::<Option<_>>()?;
        let mut exit = AtExit { slots, results: None };
        let settings = Settings { explain: true, steps: 4 * test.run.steps + 1000, ..test.settings() };
        let run = code.watch(suite.routine, &input, settings, &mut exit);
        let arrays = modified_arrays(suite, &input, &run.heap);
        (run.violations.is_empty() != test.fails()).then_some(Outcome { run, results: exit.results, arrays })
    }

    pub fn ends_like(&self, other: &Outcome) -> bool {
        let fault = |run: &Run| {
            let bug = run.violations.iter().find(|violation| !violation.is_hint);
            (run.end, bug.map(|&Violation { check, conjunct, .. }| (check, conjunct)))
        };
        fault(&self.run) == fault(&other.run)
    }
}

fn modified_arrays(suite: &Suite, input: &Input, heap: &Heap) -> Option<Vec<(usize, Value)>> {
    let (world, checked) = (&suite.code.world, &suite.code.routine(suite.routine)?.checked);
    let signature = world.signature(suite.routine);
    if signature.decl.kind == MemberKind::Constructor
        || signature.owner.is_some_and(|owner| world.info(owner).has_autocontracts())
    {
        return None;
    }
    let contents = |frame: &Expr| {
        let index =
            signature.decl.params.iter().position(|param| *checked.meaning(frame.id) == Meaning::Local(param.id))?;
        match (signature.params[index].head, input.args.get(index)?) {
            (Head::Array { dimensions: 1, .. }, &Value::Ref(array)) => {
                Some((index, Value::Seq(heap.get(array)?.cells.clone())))
            }
            _ => None,
        }
    };
    clause_exprs(&signature.decl.clauses, ClauseKind::Modifies).map(contents).collect()
}
