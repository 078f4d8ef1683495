//! Why an analysis gave no report.

use crate::datalog::RuleError;

/// Each message names the cause and the remedy. The variants are the distinctions that callers act on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file is missing or is not valid Dafny, or an option cannot be followed.
    #[error("{0}")]
    Input(String),
    /// The technique is unknown, or its rules or parameters are wrong.
    #[error("{0}")]
    Rules(String),
    /// An outside program that the technique needs is not installed.
    #[error("{0}")]
    ToolMissing(String),
    /// An outside program hung, crashed or printed something unreadable.
    #[error("{0}")]
    ToolBroke(String),
    /// Offline, and the cache lacks a run.
    #[error("{0}")]
    NotCached(String),
    /// An edit or an interrupt made the answer unwanted.
    #[error("the analysis was cancelled")]
    Cancelled,
}

impl Error {
    /// 2 for bad usage or input, 3 when a needed tool is missing or broke, 130 after an interrupt.
    pub fn exit_code(&self) -> u8 {
        match self {
            Error::Input(_) | Error::Rules(_) => 2,
            Error::ToolMissing(_) | Error::ToolBroke(_) | Error::NotCached(_) => 3,
            Error::Cancelled => 130,
        }
    }
}

impl From<&Error> for Error {
    /// Memoised results are borrowed.
    fn from(error: &Error) -> Error {
        error.clone()
    }
}

impl From<RuleError> for Error {
    fn from(error: RuleError) -> Error {
        Error::Rules(error.to_string())
    }
}
