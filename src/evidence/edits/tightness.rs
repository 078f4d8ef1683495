//! Whether a contract leaves its member any choice. Where it does not, all code that verifies computes the same, and
//! an edit cannot be passing merely by doing less.

use fastrand::Rng;

use super::Sample;
use crate::dafny::interpreter::{Code, Event, Heap, Machine, Options, Settings, Shape, Slot, Value, Watcher};
use crate::dafny::types::World;
use crate::dafny::{MemberId, Program};
use crate::evidence::perturb;

const TRIES: usize = 60;
const ENOUGH_TRIES: usize = 4;
/// A tight contract may still allow a few answers, such as either index of two equal maxima.
const ACCEPTED_SHARE: f64 = 0.2;

/// Spoils the outcome of runs that pass, and counts how often the postconditions hold all the same.
pub fn is_tight(program: &Program, member: MemberId, samples: &[Sample], options: Options) -> bool {
    let world = World::new(program);
    let Some(routine) = world.routine_of(member) else { return false };
    let (decl, code) = (world.signature(routine).member.decl.clone(), Code::new(world, &[routine], options));
    let Some(compiled) = code.routine(routine) else { return false };
    let results: Vec<Slot> = decl.results.iter().filter_map(|result| compiled.slots.get(&result.id).copied()).collect();
    let (mut random, mut spoilt, mut accepted) = (Rng::with_seed(0), 0, 0);
    for sample in samples.iter().cycle().take(TRIES) {
        let mut spoiler =
            Spoiler { results: &results, before: &sample.input.heap, random: &mut random, has_spoilt: false };
        let settings = Settings { steps: 2 * sample.steps, ..Settings::default() };
        let run = code.watch(routine, &sample.input, settings, &mut spoiler);
        spoilt += usize::from(spoiler.has_spoilt);
        accepted += usize::from(spoiler.has_spoilt && !run.is_bug());
    }
    spoilt >= ENOUGH_TRIES && accepted as f64 <= ACCEPTED_SHARE * spoilt as f64
}

struct Spoiler<'a> {
    results: &'a [Slot],
    before: &'a Heap,
    random: &'a mut Rng,
    has_spoilt: bool,
}

impl Spoiler<'_> {
    fn other_than(&mut self, value: &Value) -> Option<Value> {
        let exchanged = if let Value::Seq(elements) = value { self.exchanged(elements).map(Value::seq) } else { None };
        let other =
            Some(exchanged.unwrap_or_else(|| perturb::near(value, &[], self.random))).filter(|other| other != value);
        self.has_spoilt |= other.is_some();
        other
    }

    /// Half of the time, the elements with two unequal ones exchanged. Many contracts fix only which there are.
    fn exchanged(&mut self, elements: &[Value]) -> Option<Vec<Value>> {
        let one = self.random.choice(0..elements.len()).filter(|_| self.random.bool())?;
        let other = elements.iter().position(|element| *element != elements[one])?;
        let mut exchanged = elements.to_vec();
        exchanged.swap(one, other);
        Some(exchanged)
    }

    /// Changes one result, or one cell of an object that the run wrote or returned.
    fn spoil_exit(&mut self, machine: &mut Machine) {
        let is_returned = |object: u32| self.results.iter().any(|&slot| *machine.local(slot) == Value::Ref(object));
        let is_written = |object: u32| self.before.get(object).is_some_and(|old| Some(old) != machine.heap.get(object));
        let objects = (0..machine.heap.objects().len() as u32).filter(|&it| is_returned(it) || is_written(it));
        let objects: Vec<u32> = objects.collect();
        let Some(choice) = self.random.choice(0..self.results.len() + objects.len()) else { return };
        if let Some(&slot) = self.results.get(choice) {
            if let Some(other) = self.other_than(&machine.local(slot).clone()) {
                machine.overwrite(slot, other);
            }
            return;
        }
        let object = objects[choice - self.results.len()];
        let cells = machine.heap.objects()[object as usize].cells.clone();
        let is_array = !matches!(machine.heap.objects()[object as usize].shape, Shape::Instance(_));
        if let Some(exchanged) = self.exchanged(&cells).filter(|_| is_array) {
            self.has_spoilt = true;
            exchanged.into_iter().enumerate().for_each(|(cell, value)| machine.heap.write(object, cell, value));
        } else if let Some(cell) = self.random.choice(0..cells.len())
            && let Some(other) = self.other_than(&cells[cell])
        {
            machine.heap.write(object, cell, other);
        }
    }
}

impl Watcher for Spoiler<'_> {
    fn on(&mut self, machine: &mut Machine, event: Event) {
        if machine.depth() != 1 {
            return;
        }
        let body = machine.code.routine(machine.routine()).and_then(|routine| routine.value);
        match event {
            Event::Exit(_) if body.is_none() => self.spoil_exit(machine),
            Event::EndExpr(id, Ok(value)) if body == Some(id) => {
                if let Some(other) = self.other_than(value) {
                    *value = other;
                }
            }
            _ => {}
        }
    }
}
