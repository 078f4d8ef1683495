//! Bad files, bad options and a Dafny that misbehaves: each gets its cause, a remedy and its exit code.

use crate::{Ran, Workspace, in_project, ranked_lines};

const PROGRAM: &str = "method Slow() returns (y: int)\n{\n  y := 1;\n}\n";

fn with_mock(text: &str, arguments: &str) -> Ran {
    let workspace = Workspace::new();
    workspace.write("a.dfy", text);
    let mut command = workspace.command("a.dfy --dafny");
    command.arg(in_project("tests/mocks/dafny")).args(arguments.split_whitespace());
    Ran::of(command.env("PATH", std::env::var_os("PATH").unwrap()))
}

#[test]
fn files_that_cannot_be_read() {
    let workspace = Workspace::new();
    workspace.run("gone.dfy").assert_error(2, &["gone.dfy", "no such file", "check the path"]);
    workspace.run("facts cases").assert_error(2, &["cannot read cases"]);
    workspace.write("a.dfy", "\ninclude \"lib/gone.dfy\"");
    workspace.run("a.dfy").assert_error(2, &["a.dfy:2", "lib/gone.dfy", "no such file"]);
    workspace.write("huge.dfy", vec![b' '; 9 << 20]);
    workspace.run("huge.dfy").assert_error(2, &["larger than the limit"]);
}

#[test]
fn files_that_are_not_dafny() {
    let workspace = Workspace::new();
    for bytes in [&b"def main():\n    print('hi')\n"[..], b"\x7fELF\x02\x01\x00\xff\x1b[2J", b"method M( {"] {
        workspace.write("a.dfy", bytes);
        for options in ["", "--no-verifier"] {
            let ran = workspace.run(&format!("a.dfy {options}"));
            ran.assert_error(2, &["a.dfy:1", "Dafny program"]);
            assert!(!ran.stderr.contains('\x1b'));
        }
    }
    for bytes in ["method\u{a0}M() {}".as_bytes(), b"method \xe9() {}"] {
        workspace.write("a.dfy", bytes);
        workspace.run("a.dfy --no-verifier").assert_error(2, &["a.dfy:1", "UTF-8"]);
    }
}

#[test]
fn a_member_that_cannot_be_read_costs_only_itself() {
    let workspace = Workspace::new();
    workspace.write("a.dfy", format!("{PROGRAM}method Broken() {{ y := ; }}\n"));
    let ran = workspace.run("a.dfy --no-verifier");
    assert!(ran.code == 0 && ran.stdout.starts_with("not-verified") && ran.stderr.contains("note: a.dfy:5"), "{ran:?}");
}

#[test]
fn options_that_make_no_sense() {
    let workspace = Workspace::new();
    for (options, part) in [
        ("--technique cntmm", "cntm"),
        ("--technique cntm --no-verifier", "drop that option"),
        ("--technique cntm --rules mine.dl", "cannot be used with"),
        ("--rules gone.dl", "gone.dl"),
        ("--effort 0", "positive"),
        ("--effort -1", "positive"),
        ("--effort NaN", "positive"),
        ("--param weight", "NAME=VALUE"),
        ("--max-paths 0", "--max-paths"),
        ("--function-syntax 5", "--function-syntax"),
        ("--format xml", "json"),
    ] {
        workspace.run(&format!("cases/share.dfy {options}")).assert_error(2, &[part]);
    }
}

#[test]
fn without_dafny_only_auto_goes_on() {
    let workspace = Workspace::new();
    workspace.write("a.dfy", PROGRAM);
    workspace.run("a.dfy --technique cntm").assert_error(3, &["not on PATH", "--dafny"]);
    workspace.run("a.dfy --dafny gone").assert_error(3, &["gone", "--dafny"]);
    workspace.run("a.dfy --offline").assert_error(3, &["has no run", "without --offline"]);
    let ran = workspace.run("a.dfy");
    assert!(ran.code == 0 && ran.stdout.starts_with("not-verified"), "{ran:?}");
    assert_eq!(ran.stderr.matches("note: going on without Dafny").count(), 1, "{ran:?}");
}

#[test]
fn a_type_error() {
    with_mock(PROGRAM, "-- --mock=type-error").assert_error(2, &["a.dfy:3:3: unresolved identifier", "fix these"]);
}

#[test]
fn a_dafny_that_breaks() {
    with_mock(PROGRAM, "--dafny-timeout 1 -- --mock=hang").assert_error(3, &["was stopped", "--dafny-timeout"]);
    with_mock(PROGRAM, "-- --mock=no-solver").assert_error(3, &["solver", "z3"]);
    with_mock(PROGRAM, "-- --mock-crash-while=.").assert_error(3, &["code 134", "check that it is Dafny"]);
    let ran = with_mock(PROGRAM, "-- --mock=nonsense");
    ran.assert_error(3, &["lorem", "check that it is Dafny"]);
    assert!(!ran.stderr.contains('\x1b'));
}

#[test]
fn a_dafny_that_breaks_after_its_verdict_costs_only_a_note() {
    let program =
        "method M(x: int) returns (y: int)\n  ensures y == x\n{\n  y := x + 1;\n  if false { assert false; }\n}\n";
    let ran = with_mock(program, "--format json -- --mock-works-once=used");
    assert_eq!((ran.code, &ran.json()["ranking"][0]["fixes"][0]["status"]), (1, &"tested".into()), "{ran:?}");
    assert!(ran.stderr.contains("going on without Dafny's verdicts on repairs"), "{ran:?}");
}

#[test]
fn no_verifier_starts_nothing() {
    let ran = with_mock(PROGRAM, "--no-verifier -- --mock=nonsense");
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
}

#[test]
fn a_time_out_is_named_as_such_and_still_gets_a_ranking() {
    let ran = with_mock(PROGRAM, "--technique cntm --format json -- --mock=time-out");
    assert_eq!((ran.code, &ran.json()["failures"][0]["diagnosis"]), (1, &"timeout".into()));
    assert_eq!(ranked_lines(&ran.json()), [3, 2]);
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_a_note() {
    let ran = with_mock(PROGRAM, "--cache a.dfy/cache");
    assert!(
        ran.code == 0 && ran.stdout.starts_with("verified") && ran.stderr.contains("could not be saved"),
        "{ran:?}"
    );
}
