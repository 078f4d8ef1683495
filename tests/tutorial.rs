//! Runs the commands of `docs/own-rules.md`, and compares their output with the page.

#![cfg(unix)]

#[expect(dead_code, reason = "the commands go through a shell")]
mod support;

use std::env;
use std::path::Path;
use std::process::Command;

use support::Workspace;

/// The width of a table's columns does not count, and `…` stands for anything.
fn matches(shown: &str, printed: &str) -> bool {
    let [shown, printed] = [shown, printed].map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    shown.split_once('…').map_or(shown == printed, |(start, end)| printed.starts_with(start) && printed.ends_with(end))
}

#[test]
fn every_command_prints_what_the_page_shows() {
    let workspace = Workspace::new();
    let program = Path::new(env!("CARGO_BIN_EXE_faultline")).parent().unwrap().to_owned();
    let path = env::join_paths([program].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let blocks: Vec<&str> = include_str!("../docs/own-rules.md").split("```").skip(1).step_by(2).collect();
    assert!(blocks.len() >= 20);
    let mut preamble = String::from("exec 2>&1\n");
    for pair in blocks.chunks(2) {
        let (commands, shown) = (pair[0].strip_prefix("sh\n").unwrap(), pair[1].strip_prefix("text\n").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{preamble}{commands}")]).current_dir(workspace.path(""));
        let output = String::from_utf8(shell.env("PATH", &path).env("NO_COLOR", "1").output().unwrap().stdout).unwrap();
        let mut printed = output.lines();
        for line in shown.lines().filter(|line| !line.is_empty()) {
            assert!(printed.any(|other| matches(line, other)), "{commands}\ndid not print\n{line}\nbut\n{output}");
        }
        let errors = |text: &str| text.lines().filter(|line| line.starts_with("error: ")).count();
        assert_eq!(errors(&output), errors(shown), "{output}");
        preamble.extend(commands.split_inclusive('\n').filter(|line| line.starts_with("export ")));
    }
}
