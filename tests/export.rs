//! `faultline tests`: exported suites, and single runs.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

const MEMBERS: &str = include_str!("programs/run/export/members.dfy");

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

fn folder_with(text: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my program.dfy"), text).unwrap();
    folder
}

fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { code: output.status.code().unwrap(), stdout, stderr }
}

/// Runs `faultline tests` on the folder's program, with no Dafny to find.
fn tests(folder: &TempDir, arguments: &[&str]) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_faultline"));
    command.current_dir(folder).env("FAULTLINE_CACHE", "cache").env("PATH", "");
    finish(command.args(["tests", "my program.dfy"]).args(arguments))
}

/// The statements of each test whose name starts so.
fn bodies<'a>(text: &'a str, name: &str) -> Vec<&'a str> {
    let methods = text.split("method {:test} ").skip(1).filter(|method| method.starts_with(name));
    methods.map(|method| &method[method.find('\n').unwrap()..method.find("\n}").unwrap()]).collect()
}

#[test]
fn each_failure_becomes_a_small_test() {
    let ran = tests(&folder_with(MEMBERS), &[]);
    assert_eq!(ran.code, 1, "{}", ran.stderr);
    for (name, parts) in [
        ("Failing_WrongAbs", &["var n: int := -1;", "expect WrongAbs(n) >= 0;"][..]),
        (
            "Failing_Shop_WrongTotal",
            &["Shop.Item.Priced(", "item != Shop.Item.Free ==> total == Shop.Cost(item) + Shop.Fee"],
        ),
        ("Failing_Stack_WrongPop", &["new Stack<int>();", "var before := receiver.items;", "|before| - 1"]),
        ("Failing_Dial_WrongSign", &["new Dial(", "receiver.angle := -1;", "expect sign * receiver.angle >= 0;"]),
        ("Failing_WrongMove", &["var p := new Point;", "var q: Point := p;"]),
        ("Failing_WrongReverse", &["new int[4] [", "var before := a[..];", "a[i] == before[a.Length - 1 - i]"]),
        ("Failing_WrongSum", &["expect total != 0;"]),
        ("Crashing_WrongIndex", &["var s: seq<int> := [];"]),
    ] {
        let found = bodies(&ran.stdout, name);
        assert!(found.len() == 1 && parts.iter().all(|part| found[0].contains(part)), "{name} in {}", ran.stdout);
    }
    assert!(bodies(&ran.stdout, "Passing").is_empty());
}

#[test]
fn what_cannot_be_written_is_named_with_its_reason() {
    let ran = tests(&folder_with(MEMBERS), &["--all", "--effort", "0.2"]);
    for reason in [
        "WrongLemma: it is ghost",
        "WrongChoice: its outcome depends on a nondeterministic choice",
        "WrongHint: only a step of its proof is false",
        "Root: its postcondition cannot be compiled",
        "Gauge.WrongDrain: it takes an object in a state that no known calls lead to",
    ] {
        assert!(ran.stderr.contains(reason) && ran.stdout.contains(reason), "{reason} in {}", ran.stderr);
    }
    let pushes = bodies(&ran.stdout, "Passing_Stack_Push");
    assert!(pushes.iter().any(|body| body.contains("built.Push(")), "{pushes:?}");
    assert!(pushes.iter().all(|body| body.ends_with("expect receiver.items == before + [item];")), "{pushes:?}");
    assert!(bodies(&ran.stdout, "Passing_Corner").len() > 5);
}

#[test]
fn layout_changes_no_test() {
    let plain = tests(&folder_with(MEMBERS), &[]).stdout;
    let other = format!("\u{feff}{}", MEMBERS.replace('\n', "\r\n").replace(" ==> ", " /* é */\t==> "));
    assert_eq!(tests(&folder_with(&other), &[]).stdout, plain);
}

#[test]
fn a_right_program_gives_no_test() {
    let ran = tests(&folder_with("function Twice(n: int): int ensures Twice(n) % 2 == 0 { n + n }"), &[]);
    assert_eq!((ran.code, bodies(&ran.stdout, "").len()), (0, 0));
    assert!(ran.stderr.contains("no run failed"), "{}", ran.stderr);
}

#[test]
fn the_output_includes_the_program_and_overwrites_only_earlier_output() {
    let text = "function Half(n: int): nat ensures Half(n) < 0 { 0 }";
    let folder = folder_with(text);
    fs::create_dir(folder.path().join("out")).unwrap();
    for _ in 0..2 {
        assert_eq!(tests(&folder, &["--output", "out/t.dfy"]).code, 1);
    }
    assert!(fs::read_to_string(folder.path().join("out/t.dfy")).unwrap().contains("include \"../my program.dfy\""));
    for (output, message) in [("my program.dfy", "was not written by"), ("none/t.dfy", "cannot write")] {
        let ran = tests(&folder, &["--output", output]);
        assert!(ran.code == 2 && ran.stderr.contains(message), "{}", ran.stderr);
    }
    assert_eq!(fs::read_to_string(folder.path().join("my program.dfy")).unwrap(), text);
}

#[test]
fn a_member_is_run_for_what_it_prints() {
    let extra =
        "method Crash() { print 1; var x := WrongIndex([]); } method Spin() decreases * { while true decreases * {} }";
    let folder = folder_with(&format!("{MEMBERS}{extra}"));
    for (member, code, printed, message) in [
        ("Main", 0, "total 4\n", ""),
        ("Crash", 1, "1", "a check in a callee is false"),
        ("Spin", 2, "", "out of steps"),
        ("WrongAbs", 2, "", "choose from"),
    ] {
        let ran = tests(&folder, &["--run", member, "--effort", "0.0001"]);
        assert_eq!((ran.code, ran.stdout.as_str()), (code, printed), "{}", ran.stderr);
        assert!(ran.stderr.contains(message), "{}", ran.stderr);
    }
}

fn assert_dafny_agrees(folder: &Path) -> String {
    let text = fs::read_to_string(folder.join("t.dfy")).unwrap();
    let arguments = ["test", "--no-verify", "--allow-warnings", "--target", "py", "t.dfy"];
    let printed = finish(Command::new("dafny").args(arguments).current_dir(folder)).stdout;
    for (label, verdict) in [("Passing_", ": PASSED"), ("Failing_", ": FAILED")] {
        let reported = printed.lines().filter(|line| line.starts_with(label) && line.trim_end().ends_with(verdict));
        assert!(bodies(&text, label).len() > 5);
        assert_eq!(reported.count(), bodies(&text, label).len(), "{printed}");
    }
    assert!(!printed.lines().any(|line| line.starts_with("Crashing_") && line.contains("PASSED")), "{printed}");
    text
}

#[test]
#[ignore = "needs Dafny"]
fn dafny_passes_and_fails_the_tests_as_labelled() {
    let folder = folder_with(MEMBERS);
    assert_eq!(tests(&folder, &["--all", "--effort", "0.15", "--output", "t.dfy"]).code, 1);
    assert_dafny_agrees(folder.path());
}

#[test]
#[ignore = "needs Dafny"]
fn the_solver_pins_results_that_a_ghost_contract_allows() {
    let (folder, solver) = (folder_with(MEMBERS), format!("--solver={}", which::which("z3").unwrap().display()));
    let ran = tests(&folder, &["--all", "--effort", "0.15", "--output", "t.dfy", &solver]);
    assert_eq!(ran.code, 1, "{}", ran.stderr);
    let text = assert_dafny_agrees(folder.path());
    assert!(bodies(&text, "Failing_WrongSum")[0].contains("expect total == 1;"), "{text}");
    assert!(bodies(&text, "Passing_Root").iter().any(|body| body.contains("expect r == -1 || r == 1;")), "{text}");
    // Any result from 0 up would do, so the postcondition itself is expected.
    assert!(bodies(&text, "Failing_WrongAbs")[0].contains("expect WrongAbs(n) >= 0;"), "{text}");
}
