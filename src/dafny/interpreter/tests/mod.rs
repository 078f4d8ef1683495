//! Runs the programs in `tests/programs/run`, and holds the results against the real Dafny.

mod checks;
mod printing;
mod short_cuts;

use std::path::{Path, PathBuf};
use std::process::Command;

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/run").join(name)
}

fn read(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap().replace("\r\n", "\n")
}

/// What Dafny prints when it is run in an empty folder.
fn dafny(arguments: &[&str], file: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("program.dfy"), read(file)).unwrap();
    let mut command = Command::new("dafny");
    let output = command.args(arguments).args(["--allow-warnings", "program.dfy"]).current_dir(&folder).output();
    String::from_utf8_lossy(&output.unwrap().stdout).replace("\r\n", "\n")
}
