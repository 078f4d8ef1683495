//! The interpreter prints what Dafny's Python translation prints. Each `.out` file is a recording of the latter.

use super::super::testing::{compiled, program, routine, with_large_stack};
use super::super::{End, Input, Settings};
use super::{dafny, read};

const PROGRAMS: [&str; 2] = ["values", "statements"];

#[test]
fn programs_print_what_was_recorded() {
    let mut differences = Vec::new();
    for name in PROGRAMS {
        let (end, output) = with_large_stack(|| {
            let program = program(&read(&format!("printing/{name}.dfy")));
            let code = compiled(&program);
            let settings = Settings { print: true, thorough: true, steps: 1_000_000, ..Settings::default() };
            let run = code.run(routine(&code, "Main"), &Input::default(), settings);
            let line = |at| program.locate(at).map(|(file, span)| program.file(file).lines.line(span.start));
            let end = match run.end {
                End::Returned if run.passed() => None,
                End::Unknown(at, _) | End::Blocked(at) => Some(format!("{:?} on line {:?}", run.end, line(at))),
                end => Some(format!("{end:?} {:?}", run.violations)),
            };
            (end, run.output)
        });
        let recorded = read(&format!("printing/{name}.out"));
        let pairs = output.lines().zip(recorded.lines()).filter(|(ours, theirs)| ours != theirs);
        differences.extend(pairs.map(|(ours, theirs)| format!("{name}: printed  {ours}\n{name}: recorded {theirs}")));
        differences.extend(end.map(|end| format!("{name}: {end}")));
        differences.extend((output.len() != recorded.len()).then(|| format!("{name}: the lengths differ")));
    }
    assert!(differences.is_empty(), "\n{}", differences.join("\n"));
}

#[test]
#[ignore = "needs Dafny"]
fn dafny_prints_what_was_recorded() {
    for name in PROGRAMS {
        let output = dafny(&["run", "--no-verify", "--target", "py"], &format!("printing/{name}.dfy"));
        let printed = output.split_once("did not attempt verification\n").map_or(&*output, |(_, rest)| rest);
        assert_eq!(printed, read(&format!("printing/{name}.out")), "{name}");
    }
}
