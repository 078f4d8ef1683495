//! Makes failing inputs small, keeping what they break.

use dashu_ratio::RBig;

use super::Test;
use super::spots::{is_well_typed, parts, spots, with_parts};
use crate::dafny::Place;
use crate::dafny::interpreter::{Check, Code, End, Input, Run, Settings, Value};
use crate::dafny::types::{RoutineId, World};
use crate::sorting::SharedSort;

/// How many different failures are shrunk, and the steps that each may take.
const MAX_FAILURES: usize = 3;
const STEPS: i64 = 25_000;

/// The violation that a run is reported by: the one that makes it a bug, if any does.
fn signature(run: &Run) -> Option<(bool, Check, Place, Option<Place>)> {
    let violation = run.violations.iter().min_by_key(|violation| violation.is_hint)?;
    Some((violation.is_hint, violation.check, violation.at, violation.conjunct))
}

/// Puts the smallest input found for each kind of failure at the front: bugs first, then the simplest.
pub fn put_shrunk_first(code: &Code, routine: RoutineId, tests: &mut Vec<Test>) {
    let mut failing: Vec<&Test> = tests.iter().filter(|test| test.fails()).collect();
    let order = |test: &Test| {
        (
            !test.run.is_bug(),
            !matches!(test.run.end, End::Returned | End::Failed),
            test.history.is_empty(),
            size(&code.world, routine, &test.input),
        )
    };
    failing.order_by_key(|test| order(test));
    let mut shrunk: Vec<Test> = Vec::new();
    for test in failing {
        if shrunk.len() < MAX_FAILURES && shrunk.iter().all(|known| signature(&known.run) != signature(&test.run)) {
            shrunk.push(shrink(code, routine, test.clone()));
        }
    }
    shrunk.order_by_key(order);
    tests.retain(|test| shrunk.iter().all(|small| small.input != test.input));
    tests.splice(0..0, shrunk);
}

fn size(world: &World, routine: RoutineId, input: &Input) -> u64 {
    let own = |value: &Value| match *value {
        Value::Int(number) => 8 + number.unsigned_abs().min(1 << 20) + u64::from(number < 0),
        _ => 8,
    };
    spots(world, routine, input).iter().map(|spot| own(&spot.value)).sum()
}

fn shrink(code: &Code, routine: RoutineId, mut test: Test) -> Test {
    let settings = Settings { steps: test.run.steps + 100, thorough: true, ..Settings::default() };
    let (mut steps_left, mut next, mut has_progressed) = (STEPS, 0, false);
    while steps_left > 0 {
        let all = spots(&code.world, routine, &test.input);
        let Some(spot) = all.get(next) else {
            if !std::mem::take(&mut has_progressed) {
                break;
            }
            next = 0;
            continue;
        };
        // Objects that calls have built stay as they are, so that the calls still describe them.
        let candidates =
            if spot.root.is_in_heap() && !test.history.is_empty() { Vec::new() } else { simpler(&spot.value) };
        let mut inputs = candidates.into_iter().map(|value| spot.set(&test.input, value));
        let smaller = inputs.find_map(|input| {
            steps_left -= 20 + all.len() as i64;
            let run = (steps_left > 0 && is_well_typed(code, routine, &input))
                .then(|| code.run(routine, &input, settings))?;
            steps_left -= run.steps as i64;
            let ends_as_well = run.end == test.run.end || matches!(run.end, End::Returned | End::Failed);
            (signature(&run) == signature(&test.run) && ends_as_well).then_some((input, run))
        });
        match smaller {
            Some((input, run)) => (test.input, test.run, has_progressed) = (input, run, true),
            None => next += 1,
        }
    }
    test
}

/// Strictly simpler values, the simplest first. Some may have the wrong type.
fn simpler(value: &Value) -> Vec<Value> {
    let all = parts(value);
    let mut values = match value {
        Value::Bool(true) => vec![Value::Bool(false)],
        Value::Int(n) => [0, 1, n / 2, n - n.signum(), n.saturating_abs()]
            .into_iter()
            .filter(|m| (m.unsigned_abs(), *m < 0) < (n.unsigned_abs(), *n < 0))
            .map(Value::Int)
            .collect(),
        Value::Big(_) => vec![Value::Int(0), Value::Int(1)],
        Value::Char(code) => {
            ['a', 'b'].into_iter().map(u32::from).take_while(|simple| simple != code).map(Value::Char).collect()
        }
        Value::Real(real) => {
            let simple = [RBig::ZERO, RBig::ONE, RBig::NEG_ONE, RBig::from(real.trunc())];
            simple.into_iter().take_while(|simple| simple != &**real).map(Value::real).collect()
        }
        Value::Ref(_) => vec![Value::Null],
        Value::Data(_) => all.into_iter().filter(|part| matches!(part, Value::Data(_))).collect(),
        _ if all.is_empty() => Vec::new(),
        _ => {
            let width = if matches!(value, Value::Map(_)) { 2 } else { 1 };
            let (count, half) = (all.len() / width, all.len() / width / 2 * width);
            let without =
                (0..count.min(16)).rev().map(|index| [&all[..index * width], &all[(index + 1) * width..]].concat());
            let halves = [Vec::new(), all[..half].to_vec(), all[half.max(width)..].to_vec()];
            halves.into_iter().chain(without).map(|parts| with_parts(value, parts)).collect()
        }
    };
    values.dedup();
    values
}
