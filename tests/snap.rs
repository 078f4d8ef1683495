//! The `snap` technique as a user runs it, with the embedded engine and with a stand-in for Java.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

/// Its four inputs are all tried, and `n == 2` fails.
const SMALL: &str = "\
method Next(n: nat) returns (r: int)
  requires n <= 3
  ensures r > n
{
  r := n + 1;
  if n == 2 {
    r := n;
  }
  print r;
}
";

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(program: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        fs::write(folder.path().join("case.dfy"), program).unwrap();
        folder
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    /// Only what the folder's `bin` holds is on `PATH`.
    fn run(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_faultline"));
        command.current_dir(self.path()).env("FAULTLINE_CACHE", "cache").env("PATH", self.path().join("bin"));
        command.args(arguments.split_whitespace()).output().unwrap()
    }

    fn ranking(&self, options: &str) -> Vec<Value> {
        let output = self.run(&format!("case.dfy --technique snap --format json {options}"));
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["ranking"].as_array().unwrap().clone()
    }
}

fn lines(ranking: &[Value]) -> Vec<u64> {
    ranking.iter().map(|entry| entry["line"].as_u64().unwrap()).collect()
}

fn at(ranking: &[Value], line: u64) -> &Value {
    ranking.iter().find(|entry| entry["line"] == line).unwrap()
}

#[test]
fn the_score_is_the_harmonic_mean_and_the_reason_is_the_snapshot() {
    let ranking = Folder::with(SMALL).ranking("--no-verifier");
    let line = at(&ranking, 7);
    assert_eq!(line["reasons"][0], "after this line, `r > n` is false in 1 of 1 failing runs and no passing one");
    // One step from the exit, where the entry is three; the broken condition itself; one failing test and no other.
    let (cd, ed, dynamic) = (1.0 - 1.0 / 3.0, 1.0, 1.0 + 0.5 * (1.0 - 1.0 / 3.0));
    assert!((line["score"].as_f64().unwrap() - 3.0 / (1.0 / cd + 1.0 / ed + 1.0 / dynamic)).abs() < 1e-3, "{line}");
    assert_eq!(lines(&ranking).last(), Some(&5));
}

#[test]
fn every_failing_member_is_ranked_even_if_no_test_passes() {
    let program = "\
method Never(n: int) returns (r: int) ensures r > n {
  r := n;
}
function Size(n: int): int ensures Size(n) >= 0 {
  if n > 0 then
    n
  else
    n - 1
}
method Empty(a: array<int>) ensures a.Length > 0 {
}
";
    let ranking = Folder::with(program).ranking("--no-verifier");
    let order = lines(&ranking);
    assert!([2, 8, 11].iter().all(|line| order.contains(line)), "{order:?}");
    assert!(at(&ranking, 8)["score"].as_f64() > at(&ranking, 6)["score"].as_f64());
}

#[test]
fn stored_snapshots_follow_an_edit_to_a_query_that_is_not_called() {
    let folder = Folder::with(&format!("{SMALL}predicate Before() {{ true }}\n"));
    let predicates = || {
        let output = folder.run("facts case.dfy --technique snap --no-verifier PredicateText");
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(predicates().contains("Before()"));
    fs::write(folder.path().join("case.dfy"), format!("{SMALL}predicate After() {{ true }}\n")).unwrap();
    assert!(predicates().contains("After()"));
}

#[cfg(unix)]
mod daikon {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    /// Prints an invariant that is true at the entry of the failing run, and one that is false.
    const ANSWER: &str = "echo 'Daikon version 5.8.25, released'; echo P0:::POINT; echo 'v0 == 2  (mod 7)'
        echo 'v0 == 1  (mod 9)'; echo 'Exiting Daikon.'";

    fn with_java(script: &str) -> Folder {
        let folder = Folder::with(SMALL);
        let java = folder.path().join("bin/java");
        fs::create_dir(folder.path().join("bin")).unwrap();
        fs::write(&java, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(java, fs::Permissions::from_mode(0o755)).unwrap();
        fs::write(folder.path().join("daikon.jar"), "one").unwrap();
        folder
    }

    fn refusal(folder: &Folder, options: &str) -> (i32, String) {
        let output = folder.run(&format!("case.dfy --technique snap {options}"));
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    #[test]
    fn its_invariants_become_predicates_and_its_runs_are_stored() {
        let folder = with_java(&format!("echo >> runs; {ANSWER}"));
        let runs = || fs::read_to_string(folder.path().join("runs")).unwrap().len();
        let facts = || folder.run("facts case.dfy --technique snap --daikon daikon.jar PredicateText").stdout;
        let text = String::from_utf8(facts()).unwrap();
        assert!(text.contains("n % 7 == 2") && !text.contains("n % 9"), "{text}");
        let first = runs();
        facts();
        assert_eq!(runs(), first);
        fs::write(folder.path().join("daikon.jar"), "another").unwrap();
        facts();
        assert!(runs() > first);
    }

    #[test]
    fn a_benchmark_records_its_version() {
        let folder = with_java(ANSWER);
        fs::write(folder.path().join("cases.tsv"), "file\tkind\tlines\ncase.dfy\tcode-bug\t7\n").unwrap();
        let output = folder.run("bench . --technique snap --daikon daikon.jar --format json");
        assert!(String::from_utf8_lossy(&output.stdout).contains("Daikon 5.8.25"), "{output:?}");
    }

    #[test]
    fn each_way_to_fail_names_its_cause() {
        let folder = with_java("echo 'no such class' >&2; exit 1");
        let cases = [
            ("--daikon missing.jar", 2, "missing.jar cannot be read"),
            ("--daikon daikon.jar --no-verifier", 2, "drop one of the two"),
            ("--daikon daikon.jar", 3, "no such class"),
        ];
        for (options, code, message) in cases {
            let refused = refusal(&folder, options);
            assert!(refused.0 == code && refused.1.contains(message), "{options}: {refused:?}");
        }
        fs::remove_file(folder.path().join("bin/java")).unwrap();
        let refused = refusal(&folder, "--daikon daikon.jar");
        assert!(refused.0 == 3 && refused.1.contains("`java` on PATH"), "{refused:?}");
    }
}
