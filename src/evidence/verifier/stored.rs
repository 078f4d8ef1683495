//! What is stored of a run on the real text.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{FileToken, MemberResult, OtherError, Warning};
use crate::dafny::Member;
use crate::tools::cache::Record;

/// What Dafny says of a program as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Whole {
    Rejected(Vec<OtherError>),
    Accepted { others: Vec<OtherError> },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StoredWhole {
    pub whole: Whole,
    /// Those outside the members.
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StoredMember {
    pub result: MemberResult,
    /// Each message with its token, counted from the member's first.
    pub warnings: Vec<(u32, String)>,
}

impl StoredMember {
    pub fn new(member: &Member, result: MemberResult, warnings: Vec<Warning>) -> Self {
        let first = member.decl.tokens.start as u32;
        let relative = |warning: Warning| (warning.at.map_or(0, |at| at.token.saturating_sub(first)), warning.message);
        Self { result, warnings: warnings.into_iter().map(relative).collect() }
    }

    pub fn warnings(&self, member: &Member) -> impl Iterator<Item = Warning> {
        let (file, first) = (member.file.0, member.decl.tokens.start as u32);
        self.warnings.iter().map(move |(token, message)| Warning {
            at: Some(FileToken { file, token: first.saturating_add(*token) }),
            message: message.clone(),
        })
    }
}

impl Record for StoredWhole {
    const KIND: &'static str = "dafny-program";
    const VERSION: u32 = 2;
}

impl Record for StoredMember {
    const KIND: &'static str = "dafny-member";
    const VERSION: u32 = 2;
}

/// Version 1 of the record `R`, which had the shape `T`. The first release stored these, and they are only read.
#[derive(Serialize, Deserialize)]
pub(super) struct Old<R, T>(pub T, PhantomData<R>);

impl<R: Record, T: Serialize + DeserializeOwned> Record for Old<R, T> {
    const KIND: &'static str = R::KIND;
    const VERSION: u32 = 1;
}
