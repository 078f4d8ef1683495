//! What faultline calls verified is so, whatever is stored, skipped or stopped.

mod edits;
#[path = "../support/ran.rs"]
mod ran;
mod released;
#[cfg(unix)]
mod scripted;
mod traps;

use std::fs;
use std::path::Path;
use std::process::Command;

use ran::Ran;
use serde_json::Value;

/// A folder to work in, with its own cache.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(text: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("a.dfy", text);
        folder
    }

    fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_faultline"));
        command.current_dir(self.0.path()).env("FAULTLINE_CACHE", "cache").env("NO_COLOR", "1");
        command.args(arguments.split_whitespace());
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }
}

/// The `member` of each entry of a list in a report.
fn members<'a>(report: &'a Value, list: &str) -> Vec<&'a str> {
    report[list].as_array().into_iter().flatten().map(|entry| entry["member"].as_str().unwrap()).collect()
}

fn fix_statuses(report: &Value) -> Vec<&str> {
    let fixes = report["ranking"].as_array().unwrap().iter().flat_map(|suspect| suspect["fixes"].as_array().unwrap());
    fixes.map(|fix| fix["status"].as_str().unwrap()).collect()
}

fn has_note(report: &Value, text: &str) -> bool {
    report["notes"].as_array().unwrap().iter().any(|note| note.as_str().unwrap().contains(text))
}
