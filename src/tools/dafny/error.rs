//! Why Dafny gave no usable answer.

use std::path::PathBuf;

use crate::tools::process::ProcessError;

/// Each message names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DafnyError {
    #[error("Dafny is not on PATH; install Dafny 4.7 or later, or name it with --dafny")]
    NotOnPath,
    #[error("{} is not a program that can be run; give --dafny the path of the Dafny executable", .0.display())]
    NotExecutable(PathBuf),
    #[error("{} is Dafny {version}; install 4.7 or later, and name it with --dafny if it is not first on PATH", .path.display())]
    TooOld { path: PathBuf, version: String },
    #[error("Dafny cannot find its solver ({0}); put z3 on PATH, or add `-- --solver-path FILE`")]
    NoSolver(String),
    #[error(
        "Dafny refused its arguments: {0}\ncheck the options after `--`, and those of the project file if there is one, against `dafny verify --help`"
    )]
    BadArguments(String),
    #[error(
        "Dafny did not finish within {0} seconds and was stopped; allow it more with --dafny-timeout, or check that it works when run by hand"
    )]
    Hung(u64),
    #[error("{} gave no answer: {cause}; check that it is Dafny and works when run by hand", .path.display())]
    Process { path: PathBuf, cause: ProcessError },
    #[error("{} {ending} without an answer that faultline can read; check that it is Dafny 4.7 or later and works when run by hand. It printed: {excerpt}", .path.display())]
    Unreadable { path: PathBuf, ending: String, excerpt: String },
    #[error(
        "temporary files for Dafny could not be written ({0}); make room in the temporary folder, or point TMPDIR at another"
    )]
    Scratch(String),
    #[error("the cache in {} has no run of Dafny on this program with these options; run once without --offline to record it", .0.display())]
    NotCached(PathBuf),
    #[error("the run of Dafny was cancelled")]
    Cancelled,
}

/// The distinctions between errors that callers act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The program or an option is wrong.
    Input,
    /// Dafny or its solver is not installed, or is too old.
    ToolMissing,
    /// Dafny hung, crashed or printed nonsense.
    ToolBroke,
    NotCached,
    Cancelled,
}

impl DafnyError {
    pub fn blame(&self) -> Blame {
        match self {
            Self::BadArguments(_) => Blame::Input,
            Self::NotOnPath | Self::NotExecutable(_) | Self::TooOld { .. } | Self::NoSolver(_) => Blame::ToolMissing,
            Self::Hung(_) | Self::Process { .. } | Self::Unreadable { .. } | Self::Scratch(_) => Blame::ToolBroke,
            Self::NotCached(_) => Blame::NotCached,
            Self::Cancelled => Blame::Cancelled,
        }
    }

    pub(super) fn from_process(path: &std::path::Path, cause: ProcessError) -> Self {
        match cause {
            ProcessError::Deadline(deadline) => Self::Hung(deadline.as_secs()),
            ProcessError::Cancelled => Self::Cancelled,
            cause => Self::Process { path: path.to_owned(), cause },
        }
    }

    pub(super) fn unreadable(path: &std::path::Path, output: &crate::tools::process::Output) -> Self {
        let ending = output.code.map_or("was killed".into(), |code| format!("exited with code {code}"));
        Self::Unreadable { path: path.to_owned(), ending, excerpt: excerpt(&[&output.stderr, &output.stdout]) }
    }
}

/// The start of what a program printed, on one line and without control characters.
pub(super) fn excerpt(streams: &[&[u8]]) -> String {
    const LENGTH: usize = 300;
    let texts: Vec<_> = streams.iter().map(|bytes| String::from_utf8_lossy(&bytes[..bytes.len().min(4096)])).collect();
    let words = texts.iter().flat_map(|text| text.split(|c: char| c.is_whitespace() || c.is_control()));
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(LENGTH) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None if line.is_empty() => "nothing".into(),
        None => line,
    }
}
