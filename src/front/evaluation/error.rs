//! Why an evaluation stopped, or ended with gaps.

use std::io;
use std::path::{Path, PathBuf};

use crate::queries;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("{0} is not a suite: it has no cases.tsv; `faultline mutate` makes a suite from verified programs")]
    NotASuite(PathBuf),
    #[error("{path}:{line}: {problem}")]
    Table { path: PathBuf, line: usize, problem: String },
    #[error("{path}: {problem}")]
    Results { path: PathBuf, problem: String },
    #[error("cannot read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Analysis(#[from] queries::Error),
    /// The results were written all the same.
    #[error("{failed} of {all} cases had errors, which count as empty rankings")]
    Cases { failed: usize, all: usize, exit: u8 },
}

impl Error {
    pub fn exit_code(&self) -> u8 {
        match self {
            Error::Analysis(error) => error.exit_code(),
            Error::Cases { exit, .. } => *exit,
            _ => 2,
        }
    }

    pub(super) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::Read { path: path.to_owned(), cause }
    }

    pub(super) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::Write { path: path.to_owned(), cause }
    }
}
