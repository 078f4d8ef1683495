//! A watcher turns the short cuts for small integers off, so watched runs say what they must give.

use super::super::testing::{compiled, program, routine};
use super::super::{End, Event, Input, Machine, Settings, Value, Watcher};

struct Idle;

impl Watcher for Idle {
    fn on(&mut self, _: &mut Machine, _: Event) {}
}

fn integer(random: &mut fastrand::Rng, depth: u32) -> String {
    let inner = |random: &mut fastrand::Rng| integer(random, depth.saturating_sub(1));
    match if depth == 0 { 0 } else { random.u32(..6) } {
        0 | 1 => random.choice(["x", "y", "i", "0", "1", "2", "7", "4611686018427387904"]).unwrap().into(),
        2 => format!("(if {} then {} else {})", condition(random, depth - 1), inner(random), inner(random)),
        _ => format!("({} {} {})", inner(random), random.choice(["+", "-", "*", "/", "%"]).unwrap(), inner(random)),
    }
}

fn condition(random: &mut fastrand::Rng, depth: u32) -> String {
    if depth == 0 || random.bool() {
        let op = random.choice(["<", "<=", "==", "!=", ">", ">="]).unwrap();
        return format!("{} {op} {}", integer(random, depth), integer(random, depth));
    }
    let op = random.choice(["&&", "||", "==>"]).unwrap();
    format!("({} {op} {})", condition(random, depth - 1), condition(random, depth - 1))
}

#[test]
fn random_integer_loops_end_as_they_do_without_short_cuts() {
    let (mut random, mut long_and_whole) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..300 {
        let [guard, branch] = [1, 2].map(|depth| condition(&mut random, depth));
        let [a, b, c] = [2; 3].map(|depth| integer(&mut random, depth));
        let text = format!(
            "method M(n: int) returns (x: int, y: int) {{
               x, y := 3, -5; var i := 0;
               while i < n && (i < 12 || {guard}) {{ if {branch} {{ x := {a}; }} else {{ x, y := {b}, {c}; }} i := i + 1; }}
             }}"
        );
        let program = program(&text);
        let code = compiled(&program);
        for steps in [25, 1000] {
            let (input, settings) =
                (Input { args: vec![Value::Int(30)], ..Input::default() }, Settings { steps, ..Settings::default() });
            let id = routine(&code, "M");
            let (quick, plain) = (code.run(id, &input, settings), code.watch(id, &input, settings, &mut Idle));
            long_and_whole += usize::from(quick.end == End::Returned && quick.steps > 30);
            assert_eq!(format!("{quick:?}"), format!("{plain:?}"), "{text}");
        }
    }
    assert!(long_and_whole > 40, "{long_and_whole}");
}
