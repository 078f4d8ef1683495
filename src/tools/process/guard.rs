//! Clears up after a faultline that had no chance to, as under `kill -9`.
//!
//! A guard is a shell that waits on a pipe from this process. The system closes the pipe however the process ends, and
//! the shell then does its one job. It leads a group of its own, so that a signal to ours spares it.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Child;

/// Dropping it calls the job off. It is empty where no shell can be started, which costs only this safety net.
pub struct Guard(Option<Child>);

impl Guard {
    pub fn of_group(leader: u32) -> Guard {
        Guard::start(r#"kill -s KILL -- "-$1""#, leader.to_string().as_ref())
    }

    /// The second try is for what a child wrote just before its own guard ended it.
    pub fn of_folder(folder: &Path) -> Guard {
        Guard::start(
            r#"command -p rm -rf -- "$1" || { command -p sleep 1; command -p rm -rf -- "$1"; }"#,
            folder.as_ref(),
        )
    }

    #[cfg(unix)]
    fn start(job: &str, subject: &OsStr) -> Guard {
        use std::os::unix::process::CommandExt;
        use std::process::{Command, Stdio};

        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!("read -r line; {job}"), "guard"]).arg(subject).env_clear().process_group(0);
        Guard(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok())
    }

    #[cfg(not(unix))]
    fn start(_job: &str, _subject: &OsStr) -> Guard {
        Guard(None)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            shell.kill().ok();
            shell.wait().ok();
        }
    }
}
