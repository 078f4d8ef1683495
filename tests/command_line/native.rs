//! Failing inputs, rankings and fixes from the interpreter, alone and with recorded runs of Dafny.

use std::process::Command;

use super::{Ran, Workspace, ranked_lines};

/// The file and the labelled lines of each case of that kind.
fn cases(workspace: &Workspace, kind: &str) -> Vec<(String, Vec<u64>)> {
    let table = workspace.read("cases/cases.tsv");
    let rows = table.lines().map(|row| row.split('\t').collect::<Vec<_>>()).filter(|row| row[1] == kind);
    rows.map(|row| (row[0].to_owned(), row[2].split([',', ';']).map(|line| line.parse().unwrap()).collect())).collect()
}

#[test]
fn every_bug_gets_an_input_and_a_high_rank_with_nothing_installed() {
    let workspace = Workspace::new();
    for (file, lines) in cases(&workspace, "code-bug") {
        let report = workspace.run(&format!("cases/{file} --format json")).json();
        assert!(report["failures"][0]["input"].is_object(), "{file}");
        assert!(ranked_lines(&report).iter().take(3).any(|line| lines.contains(line)), "{file}: {report}");
    }
}

#[test]
fn right_code_is_never_accused() {
    let workspace = Workspace::new();
    for seed in 0..2 {
        let ran =
            workspace.run(&format!("cases/fixed cases/triple.dfy cases/magnitude.dfy --no-verifier --seed {seed}"));
        assert_eq!(ran.code, 0, "{ran:?}");
        ran.assert_shows(&["passed, which is no proof"]);
    }
}

#[test]
fn the_report_shows_input_values_place_and_fix() {
    let ran = Workspace::new().run("cases/largest.dfy --offline");
    ran.assert_shows(&[
        "bug: Largest",
        "temps = [-1]",
        "`best in temps` is false",
        "verified by Dafny",
        "+   best := temps[0];",
    ]);
}

#[test]
fn each_diagnosis_is_given() {
    let workspace = Workspace::new();
    for (file, diagnosis) in [("largest", "bug"), ("fill", "wrong-hint"), ("triple", "proof-gap")] {
        let report = workspace.report(&format!("cases/{file}.dfy --technique ochiai"));
        assert_eq!(report["failures"][0]["diagnosis"], diagnosis, "{file}");
    }
}

#[test]
fn the_spectrum_formulas_put_the_failing_branch_first() {
    let workspace = Workspace::new();
    workspace
        .write("a.dfy", "method M(n: int) returns (r: int) ensures r >= 0 {\nr := n;\nif n < 0 {\nr := r - 1;\n}\n}");
    for technique in ["ochiai", "tarantula", "dstar"] {
        let report = workspace.run(&format!("a.dfy --no-verifier --format json --technique {technique}")).json();
        assert_eq!(ranked_lines(&report)[0], 4, "{technique}");
    }
}

#[test]
fn a_fix_keeps_every_other_byte_and_its_diff_applies() {
    let workspace = Workspace::new();
    let as_saved = |text: String| {
        let text = text.replace("  ", "\t").replace('\n', "\r\n");
        [b"\xEF\xBB\xBF// caf\xE9\r\n", text.trim_end().as_bytes()].concat()
    };
    for file in ["largest.dfy", "wallet.dfy"] {
        let [before, after] =
            ["cases", "cases/fixed"].map(|folder| as_saved(workspace.read(&format!("{folder}/{file}"))));
        let path = workspace.0.path().join("my file.dfy");
        workspace.write(&path, &before);
        let diff = workspace.command("fix --offline").arg("my file.dfy").output().unwrap();
        assert!(diff.status.success() && std::fs::read(&path).unwrap() == before, "{diff:?}");
        workspace.write("fix.diff", diff.stdout);
        let git = Command::new("git")
            .args(["-c", "core.autocrlf=false", "apply", "fix.diff"])
            .current_dir(workspace.0.path())
            .output();
        assert_eq!(std::fs::read(&path).unwrap(), after, "{git:?}");
        workspace.write(&path, &before);
        assert!(workspace.command("fix --offline --write").arg("my file.dfy").output().unwrap().status.success());
        assert_eq!(std::fs::read(&path).unwrap(), after);
    }
}

#[test]
fn only_what_dafny_verified_is_written() {
    let workspace = Workspace::new();
    let before = workspace.read("cases/largest.dfy");
    let ran = workspace.run("fix cases/largest.dfy --write --no-verifier");
    assert!(
        ran.code == 1 && ran.stdout.contains("+  best := temps[0];") && ran.stderr.contains("has not verified"),
        "{ran:?}"
    );
    assert_eq!(workspace.read("cases/largest.dfy"), before);
}

#[test]
fn edits_stay_where_they_are_allowed() {
    let workspace = Workspace::new();
    let fix = |area: &str| workspace.run(&format!("fix cases/largest.dfy --no-verifier --edit-only {area}"));
    fix("Largest").assert_shows(&["temps[0]"]);
    fix("largest.dfy:5-5").assert_shows(&["temps[0]"]);
    assert_eq!(fix("largest.dfy:13-14").stdout, "");
    fix("Smallest").assert_error(2, &["--edit-only Smallest names no member"]);
}

#[test]
fn a_contract_changes_only_on_request() {
    let workspace = Workspace::new();
    workspace.write("a.dfy", "method Head(s: seq<int>) returns (x: int)\n  ensures x in s\n{\n  x := s[0];\n}\n");
    assert_eq!(workspace.run("fix a.dfy --no-verifier").stdout, "");
    workspace.run("fix a.dfy --no-verifier --allow-contract-changes").assert_shows(&["+  requires "]);
}

#[test]
#[ignore = "needs Dafny"]
fn dafny_accepts_the_fixes_of_several_members_and_the_rest_is_listed() {
    let workspace = Workspace::new();
    let text = workspace.read("cases/largest.dfy")
        + &workspace.read("cases/share.dfy")
        + "\nlemma Never() ensures false { }\n";
    workspace.write("a.dfy", text);
    let ran = Ran::of(workspace.command("fix a.dfy --write").env("PATH", std::env::var_os("PATH").unwrap()));
    assert!(
        ran.code == 1 && ran.stderr.matches("still fails").count() == 1 && ran.stderr.contains("Never still fails"),
        "{ran:?}"
    );
    assert_eq!(workspace.report("a.dfy --technique cntb")["failures"].as_array().unwrap().len(), 1);
}
