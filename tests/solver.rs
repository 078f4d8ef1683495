//! `--solver`, as a user meets it.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("needle.dfy"), include_str!("programs/run/export/needle.dfy")).unwrap();
    folder
}

/// The exit code, the report and the messages, with nothing on `PATH`.
fn locate(folder: &TempDir, arguments: &[&str]) -> (i32, Value, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_faultline"));
    command.current_dir(folder).env("FAULTLINE_CACHE", "cache").env("PATH", "");
    let output = command.args(["needle.dfy", "--format", "json"]).args(arguments).output().unwrap();
    let report = serde_json::from_slice(&output.stdout).unwrap_or_default();
    (output.status.code().unwrap(), report, String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_solver_that_cannot_be_used_is_an_error() {
    let not_z3 = format!("--solver={}", env!("CARGO_BIN_EXE_faultline"));
    for (arguments, expected, message) in [
        (&["--solver"][..], 3, "install Z3"),
        (&[&not_z3], 3, "check that it is Z3"),
        (&["--solver", "--no-verifier"], 2, "--no-verifier rules out"),
    ] {
        let (code, report, messages) = locate(&folder(), arguments);
        assert!(code == expected && format!("{report}{messages}").contains(message), "{code} {report} {messages}");
    }
}

#[test]
#[ignore = "needs Z3"]
fn only_the_solver_finds_a_rare_case_of_the_contract() {
    let folder = folder();
    let (code, report, _) = locate(&folder, &["--effort", "10"]);
    assert_eq!((code, &report["verdict"]), (0, &"not-verified".into()));

    let (code, report, messages) = locate(&folder, &[&format!("--solver={}", which::which("z3").unwrap().display())]);
    assert_eq!((code, &report["failures"][0]["diagnosis"]), (1, &"bug".into()), "{messages}");
    let [a, b] = ["a", "b"].map(|name| report["failures"][0]["input"][name].as_str().unwrap().parse::<u32>().unwrap());
    assert_eq!(((a ^ (b << 7)).wrapping_mul(0x9E37_79B1), b.wrapping_mul(0x85EB_CA6B) >> 16), (0x1234_5678, 0xBEEF));

    // The answers are stored, so a second run needs no Z3.
    assert_eq!(locate(&folder, &["--solver"]).1["failures"], report["failures"]);
}
