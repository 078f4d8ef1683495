//! Why a program has no verification result.

use std::fmt;
use std::path::PathBuf;

use super::OtherError;
use crate::dafny::Program;
use crate::tools::dafny::{Blame, DafnyError};

/// More than this many parse or type errors are mostly consequences of the first ones.
const SHOWN: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VerifyError {
    #[error(transparent)]
    Dafny(#[from] DafnyError),
    #[error("{}", describe(.0))]
    Rejected(Vec<Rejection>),
}

impl VerifyError {
    pub fn blame(&self) -> Blame {
        match self {
            Self::Dafny(error) => error.blame(),
            Self::Rejected(_) => Blame::Input,
        }
    }

    pub(super) fn rejected(program: &Program, errors: &[OtherError]) -> Self {
        let rejection = |error: &OtherError| {
            let at = error.at.and_then(|at| at.span(program)).map(|(file, span)| {
                let file = program.file(file);
                (file.path.clone(), file.lines.line(span.start), file.lines.column(span.start) + 1)
            });
            Rejection { at, message: error.message.clone() }
        };
        Self::Rejected(errors.iter().map(rejection).collect())
    }
}

/// A parse, name or type error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// File, line and column, both from 1.
    pub at: Option<(PathBuf, u32, u32)>,
    pub message: String,
}

impl fmt::Display for Rejection {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.at {
            Some((path, line, column)) => write!(out, "{}:{line}:{column}: {}", path.display(), self.message),
            None => out.write_str(&self.message),
        }
    }
}

fn describe(errors: &[Rejection]) -> String {
    let mut lines =
        vec!["Dafny rejects the program before verifying it; fix these syntax or type errors first:".into()];
    lines.extend(errors.iter().take(SHOWN).map(Rejection::to_string));
    if errors.len() > SHOWN {
        lines.push(format!("and {} more", errors.len() - SHOWN));
    }
    lines.join("\n  ")
}
