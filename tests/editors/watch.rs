//! `faultline watch`, with its output in a pipe.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use crate::support::Workspace;
use crate::{MAGNITUDE, MOCK_DAFNY, PATIENCE, Running, UNPROVED, mended};

struct Watcher {
    _process: Running,
    lines: Receiver<String>,
}

impl Watcher {
    fn start(workspace: &Workspace, arguments: &str) -> Watcher {
        let mut command = workspace.command("watch --technique ochiai");
        command.args(["--dafny", MOCK_DAFNY]).args(arguments.split_whitespace());
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || output.lines().try_for_each(|line| sender.send(line.unwrap())));
        Watcher { _process: Running(process), lines }
    }

    /// The lines up to the next that holds `part`.
    #[track_caller]
    fn until(&self, part: &str) -> String {
        let mut seen = String::new();
        while !seen.contains(part) {
            seen += &self.lines.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("no {part:?} in:\n{seen}"));
            seen += "\n";
        }
        seen
    }
}

/// As many editors do, so that no half-written text is seen.
fn save(workspace: &Workspace, name: &str, text: &str) {
    workspace.write("draft", text);
    fs::rename(workspace.path("draft"), workspace.path(name)).unwrap();
}

#[test]
fn a_save_verifies_only_what_changed_and_a_comment_or_an_undo_nothing() {
    let workspace = Workspace::new();
    let text = format!("{UNPROVED}{}", mended());
    workspace.write("a.dfy", &text);
    let watcher = Watcher::start(&workspace, "a.dfy -- --mock-log=log");
    assert!(watcher.until("not-verified").contains("a.dfy: native runs in"));
    assert!(watcher.until("(line 3)").contains("a.dfy: done in"));
    save(&workspace, "a.dfy", &format!("// note\n{text}"));
    assert!(watcher.until("(line 4)").contains("a.dfy: from stored runs"));
    save(&workspace, "a.dfy", &text.replace("assert false", "assert true"));
    watcher.until("verified: Dafny accepts");
    save(&workspace, "a.dfy", &text);
    assert!(watcher.until("(line 3)").contains("a.dfy: from stored runs"));
    assert_eq!(fs::read_to_string(workspace.path("log")).unwrap(), "Unproved Magnitude\nUnproved\n");
}

#[test]
fn only_the_file_that_changed_is_shown_again_and_it_may_vanish_for_a_while() {
    let workspace = Workspace::new();
    workspace.write("src/a.dfy", MAGNITUDE);
    workspace.write("src/b.dfy", MAGNITUDE);
    let watcher = Watcher::start(&workspace, "src --no-verifier --top 0");
    assert!(watcher.until("fails: 1 member in src/b.dfy").contains("fails: 1 member in src/a.dfy"));
    fs::remove_file(workspace.path("src/b.dfy")).unwrap();
    let mut seen = watcher.until("error: cannot read src/b.dfy");
    save(&workspace, "src/b.dfy", &mended());
    seen += &watcher.until("of src/b.dfy passed");
    assert!(!seen.contains("a.dfy"), "{seen}");
}

#[test]
fn what_can_never_work_is_refused_at_once() {
    let workspace = Workspace::new();
    for (arguments, words) in
        [("watch missing.dfy", "no such file"), ("watch bench/cases --technique cntm --no-verifier", "--no-verifier")]
    {
        let output = workspace.command(arguments).output().unwrap();
        assert!(
            output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains(words),
            "{output:?}"
        );
    }
}
