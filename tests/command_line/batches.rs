//! Several files at once.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{Workspace, ranked_lines};

fn reports(stdout: &str) -> Vec<Value> {
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_counterexample_technique_ranks_every_case_whatever_the_thread_count() {
    let workspace = Workspace::new();
    for technique in ["cntb", "cnts", "cntm", "cntm-raw", "cntm-nf", "cntm-nd", "cntm-nc", "rand"] {
        let arguments = format!("cases --offline --format json --technique {technique} --jobs");
        let ran = workspace.run(&format!("{arguments} 4"));
        assert_eq!(ran.code, 1, "{}", ran.stderr);
        assert_eq!(ran.stdout, workspace.run(&format!("{arguments} 1")).stdout);
        assert!(reports(&ran.stdout).len() >= 40);
        for report in reports(&ran.stdout) {
            let (file, lines) = (report["file"].as_str().unwrap(), ranked_lines(&report));
            assert_eq!(report["verdict"], if file.contains("fixed") { "verified" } else { "fails" }, "{file}");
            assert_eq!(lines.is_empty(), file.contains("fixed"), "{technique} on {file}");
            assert_eq!(lines.iter().collect::<BTreeSet<_>>().len(), lines.len(), "{technique} on {file}");
        }
    }
}

#[test]
fn a_bad_file_is_reported_and_the_batch_goes_on() {
    let workspace = Workspace::new();
    workspace.write("empty/.hidden/a.dfy", "");
    let ran = workspace.run("gone.dfy empty cases/share.dfy cases/share.dfy --offline --technique cntm --format json");
    let reports = reports(&ran.stdout);
    assert_eq!((ran.code, reports.len()), (2, 3));
    assert!(reports[0]["error"].as_str().unwrap().contains("no such file"));
    assert!(reports[1]["error"].as_str().unwrap().contains("no .dfy files"));
    assert_eq!(reports[2]["verdict"], "fails");
    assert!(ran.stderr.ends_with("3 files: 1 failing, 2 not analysed\n"), "{}", ran.stderr);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let workspace = Workspace::new();
    for (arguments, code) in [
        ("cases --offline --technique cntm", 1),
        ("cases/share.dfy --offline --technique cntm", 1),
        ("fix cases/largest.dfy --no-verifier", 1),
        ("tests cases/largest.dfy", 1),
        ("rules", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = crate::Ran::of(workspace.command(arguments).stdout(writer));
        assert!(ran.code == code && !ran.stderr.contains("error") && !ran.stderr.contains("panic"), "{ran:?}");
    }
}
