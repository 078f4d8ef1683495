//! A folder in which to run the program, for the tests that share it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// It holds copies of `bench/cases` and of the recorded `cache`, under those names.
pub struct Workspace(tempfile::TempDir);

impl Workspace {
    pub fn new() -> Workspace {
        let workspace = Workspace(tempfile::tempdir().unwrap());
        let project = Path::new(env!("CARGO_MANIFEST_DIR"));
        let entries = ["cache", "bench/cases"].into_iter().flat_map(|name| walkdir::WalkDir::new(project.join(name)));
        for file in entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            workspace.write(file.path().strip_prefix(project).unwrap(), fs::read(file.path()).unwrap());
        }
        workspace
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// The program with these space-separated arguments.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_faultline"));
        command.current_dir(self.0.path()).env("FAULTLINE_CACHE", "cache").env("NO_COLOR", "1");
        command.env_remove("FAULTLINE_MODEL_KEY").args(arguments.split_whitespace());
        command
    }
}
