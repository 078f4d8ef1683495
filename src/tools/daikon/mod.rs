//! Runs Daikon on a trace file. Its output is stored as it was printed, so reading it better needs no new run.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::cache::{Cache, Key, Record};
use super::process::{Cancelled, Command, ProcessError, Scratch};

const DEADLINE: Duration = Duration::from_secs(600);
const BANNER: &str = "Daikon version ";
const LAST_LINE: &str = "Exiting Daikon.";
/// Points are independent of each other. Without `-o`, Daikon leaves a file in the working directory.
const ARGUMENTS: [&str; 6] = [
    "daikon.Daikon",
    "--nohierarchy",
    "--no_show_progress",
    "--config_option",
    "daikon.inv.unary.scalar.Modulus.enabled=true",
    "-o",
];
/// The least that Daikon accepts.
const EMPTY_TRACE: &str = "decl-version 2.0\n\nppt P:::POINT\nppt-type point\n\nP:::POINT\n\n";

/// Each message names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DaikonError {
    #[error("{} cannot be read ({cause}); give --daikon the path of daikon.jar", .jar.display())]
    NoJar { jar: PathBuf, cause: String },
    #[error("Daikon needs `java` on PATH; install a Java runtime, or drop --daikon to use the embedded engine")]
    NoJava,
    #[error("Daikon gave no answer: {0}; drop --daikon to use the embedded engine")]
    Process(ProcessError),
    #[error("{} gave no answer that faultline can read; check that it is Daikon's jar. It printed: {}", .0.display(), .1)]
    Unreadable(PathBuf, String),
    #[error("the trace for Daikon could not be written ({0}); make room in the temporary folder, or set TMPDIR")]
    Scratch(String),
    #[error("the cache in {} has no run of Daikon on this program; run once without --offline to record it", .0.display())]
    NotCached(PathBuf),
    #[error("the run of Daikon was cancelled")]
    Cancelled,
}

/// The key leaves out the jar, so that a run can be replayed where there is none.
#[derive(Serialize, Deserialize)]
struct Stored {
    jar: [u8; 32],
    output: String,
}

impl Record for Stored {
    const KIND: &'static str = "daikon";
    const VERSION: u32 = 1;
}

pub struct Daikon<'a> {
    pub jar: &'a Path,
    pub cache: &'a Cache,
    /// Only replays stored runs.
    pub offline: bool,
}

impl Daikon<'_> {
    /// Such as `5.8.25`.
    pub fn version(&self, cancelled: Cancelled) -> Result<String, DaikonError> {
        Ok(version_in(&self.run(EMPTY_TRACE, cancelled)?).unwrap_or_default().to_owned())
    }

    /// What Daikon prints for the text of a `.dtrace` file that has its own declarations.
    pub fn run(&self, trace: &str, cancelled: Cancelled) -> Result<String, DaikonError> {
        let key = Key::of(&(ARGUMENTS, trace));
        let stored: Option<Stored> = self.cache.get(key);
        if self.offline {
            return stored
                .map(|stored| stored.output)
                .ok_or_else(|| DaikonError::NotCached(self.cache.folder().into()));
        }
        let unreadable = |cause: std::io::Error| DaikonError::NoJar { jar: self.jar.into(), cause: cause.to_string() };
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(fs::File::open(self.jar).map_err(unreadable)?).map_err(unreadable)?;
        let jar = hasher.finalize().into();
        if let Some(stored) = stored.filter(|stored| stored.jar == jar) {
            return Ok(stored.output);
        }
        let fresh = Stored { jar, output: self.start(trace, cancelled)? };
        self.cache.put(key, &fresh);
        Ok(fresh.output)
    }

    fn start(&self, trace: &str, cancelled: Cancelled) -> Result<String, DaikonError> {
        let java = which::which("java").map_err(|_| DaikonError::NoJava)?;
        let unwritten = |cause: std::io::Error| DaikonError::Scratch(cause.to_string());
        let scratch = Scratch::new().map_err(unwritten)?;
        let file = scratch.path().join("runs.dtrace");
        fs::write(&file, trace).map_err(unwritten)?;
        let mut arguments: Vec<OsString> = vec!["-cp".into(), self.jar.into()];
        arguments.extend(ARGUMENTS.map(OsString::from));
        arguments.extend([scratch.path().join("runs.inv").into(), file.into()]);
        let output = Command::new(&java, arguments, DEADLINE).start().and_then(|running| running.wait(cancelled));
        let output = output.map_err(|cause| match cause {
            ProcessError::Cancelled => DaikonError::Cancelled,
            cause => DaikonError::Process(cause),
        })?;
        let text = String::from_utf8_lossy(&output.stdout);
        if output.code != Some(0) || version_in(&text).is_none() || !text.trim_end().ends_with(LAST_LINE) {
            let printed = [String::from_utf8_lossy(&output.stderr), text].join(" ");
            let words = printed.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
            let excerpt = words.take(60).collect::<Vec<_>>().join(" ").chars().take(300).collect();
            return Err(DaikonError::Unreadable(self.jar.into(), excerpt));
        }
        Ok(text.into_owned())
    }
}

fn version_in(output: &str) -> Option<&str> {
    output.lines().find_map(|line| line.strip_prefix(BANNER)?.split([',', ' ']).next())
}
