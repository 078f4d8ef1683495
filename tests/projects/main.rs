//! Programs of several files, from the outside: project files, libraries, modules and `--member`.

mod batches;
mod config;
mod libraries;
mod modules;
#[path = "../support/ran.rs"]
mod ran;
#[cfg(unix)]
mod trust;
#[cfg(unix)]
mod verifier;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use ran::Ran;
use serde_json::Value;

const RIGHT: &str = "function Twice(n: int): int {\n  n + n\n}\n";
const WRONG: &str = "function Twice(n: int): int {\n  n - n\n}\n";

fn module(name: &str, body: &str) -> String {
    format!("module {name} {{\n{body}}}\n")
}

/// A module that fails unless the `Twice` of the imported one is right.
fn user_of(import: &str) -> String {
    module("User", &format!("import opened {import}\nlemma Doubles(n: int)\n  ensures Twice(n) == 2 * n\n{{}}\n"))
}

struct Tree(tempfile::TempDir);

impl Tree {
    fn new(files: &[(&str, &str)]) -> Tree {
        let tree = Tree(tempfile::Builder::new().prefix("a [project] ").tempdir().unwrap());
        files.iter().for_each(|(path, text)| tree.write(path, text));
        tree
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    fn archive(&self, path: &str, options: &str, program: &str) {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for (name, text) in [("manifest.toml", format!("[options]\n{options}").as_str()), ("program", program)] {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        self.write(path, zip.finish().unwrap().into_inner());
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_faultline"));
        command.current_dir(self.0.path()).env("FAULTLINE_CACHE", ".cache").env("NO_COLOR", "1");
        command.args(arguments.split_whitespace());
        command
    }

    /// With no Dafny to find.
    fn run(&self, arguments: &str) -> Ran {
        Ran::of(self.command(&format!("--no-verifier --effort 0.2 {arguments}")).env("PATH", ""))
    }

    #[track_caller]
    fn report(&self, arguments: &str) -> Value {
        self.run(&format!("--format json {arguments}")).json()
    }

    /// The members that fail, and those that could not be run.
    #[track_caller]
    fn outcome(&self, arguments: &str) -> [String; 2] {
        let report = self.report(arguments);
        ["failures", "not_run"].map(|list| column(&report[list], "member").join(" "))
    }
}

impl Ran {
    #[track_caller]
    fn assert_refused(&self, parts: &[&str]) {
        assert!(self.code == 2 && parts.iter().all(|part| self.stderr.contains(part)), "expected {parts:?}: {self:?}");
    }
}

fn column(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap().replace('\\', "/")).collect()
}
