//! Dafny's verdicts and counterexamples, member by member.
//!
//! Each member's result is stored under what its proof can depend on. A run therefore verifies only the members that an
//! edit touched, and an edit to comments or layout, or an undo, starts no process.

mod draft;
mod error;
mod judge;
mod keys;
mod kind;
mod reading;
mod result;
#[cfg(test)]
pub(super) mod script;
#[cfg(test)]
pub(super) mod tests;
mod trials;
mod variants;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::dafny::{FileId, Member, MemberId, Program, Role};
use crate::tools::cache::{Key, Record};
use crate::tools::dafny::{Answer, Batch, Dafny, Diagnostic, Job};
use crate::tools::process::Cancelled;
use draft::{Draft, Submission};
pub use error::VerifyError;
pub use judge::{Caveats, Judge, Rigour, Ruling};
pub(super) use keys::Keys;
pub use kind::ObligationKind;
use reading::Reader;
pub use result::*;
pub(super) use trials::{ADDED_NAME, Trial, TrialResult};
pub use variants::{VariantResult, VariantVerdict, Variants};

/// What Dafny says of a program as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Whole {
    Rejected(Vec<OtherError>),
    Accepted { others: Vec<OtherError> },
}

impl Record for Whole {
    const KIND: &'static str = "dafny-program";
    const VERSION: u32 = 1;
}

impl Record for MemberResult {
    const KIND: &'static str = "dafny-member";
    const VERSION: u32 = 1;
}

/// What is to be verified of a program.
struct Scope<'p> {
    members: Vec<&'p Member>,
    files: BTreeSet<FileId>,
    /// Of what Dafny says besides its results for the members.
    key: Key,
}

impl<'p> Scope<'p> {
    fn new(program: &'p Program, keys: &Keys) -> Self {
        let members = program.to_verify();
        let only = &program.setup().only;
        let targets = draft::file_ids(program).filter(|&file| only.is_empty() && program.role(file) == Role::Target);
        let files: BTreeSet<FileId> = members.iter().map(|it| it.file).chain(targets).chain([FileId::ROOT]).collect();
        let numbers: Vec<u32> = files.iter().map(|file| file.0).collect();
        let key = if numbers == [0] && only.is_empty() { keys.whole } else { Key::of(&(keys.whole, numbers, only)) };
        Scope { members, files, key }
    }
}

/// Dafny, for the length of one request.
#[derive(Clone, Copy)]
pub struct Verifier<'a> {
    dafny: &'a Dafny,
    cancelled: Cancelled<'a>,
    /// For the solver's random choices; `None` is Dafny's own.
    seed: Option<u32>,
}

impl<'a> Verifier<'a> {
    pub fn new(dafny: &'a Dafny, cancelled: Cancelled<'a>) -> Self {
        Self { dafny, cancelled, seed: None }
    }

    /// What `dafny verify` says of the members that are asked about. Starts at most one process.
    pub fn verify(&self, program: &Program) -> Result<Verification, VerifyError> {
        self.check(program, Rigour::Plain)
    }

    fn check(&self, program: &Program, rigour: Rigour) -> Result<Verification, VerifyError> {
        let guard = if let Rigour::Within(guard) = rigour { Some(guard) } else { None };
        let keys = Keys::new(program);
        let scope = Scope::new(program, &keys);
        let whole = self.recall_with(scope.key, rigour)?;
        if let Some(Whole::Rejected(errors)) = &whole {
            return Err(VerifyError::rejected(program, errors));
        }
        let members: Vec<(&Member, Key)> = scope.members.iter().map(|&it| (it, keys.member(it.id))).collect();
        let mut known = FxHashMap::default();
        for (member, key) in &members {
            if let Some(mut result) = self.recall_with::<MemberResult>(*key, rigour)? {
                result.obligations.iter_mut().for_each(|obligation| obligation.renumber(program));
                known.insert(member.id, result);
            }
        }
        let others = match whole {
            Some(Whole::Accepted { others }) if known.len() == members.len() => others,
            _ => {
                let needs_proof = |member: &Member| {
                    keys.entangled || !draft::takes_attributes(member) || !known.contains_key(&member.id)
                };
                let wanted: Vec<_> = members.iter().copied().filter(|(member, _)| needs_proof(member)).collect();
                let fresh = self.prove(program, &keys, &scope, &wanted, guard)?;
                known.extend(fresh.members.into_iter().map(|result| (result.member, result)));
                fresh.others
            }
        };
        Ok(Verification {
            members: members.iter().filter_map(|(member, _)| known.remove(&member.id)).collect(),
            others,
            ..Verification::default()
        })
    }

    /// Runs Dafny on the wanted members and on whatever is not a member, and stores the results.
    fn prove(
        &self,
        program: &Program,
        keys: &Keys,
        scope: &Scope,
        wanted: &[(&Member, Key)],
        guard: Option<u64>,
    ) -> Result<Verification, VerifyError> {
        let ids: FxHashSet<MemberId> = wanted.iter().map(|(member, _)| member.id).collect();
        let names: FxHashSet<&str> = wanted.iter().map(|(member, _)| member.decl.name.text.as_str()).collect();
        // A refinement inherits attributes, so a member that may be refined stays as it is.
        let is_unwanted = |member: &Member| match keys.entangled {
            true => scope.files.contains(&member.file) && !names.contains(member.decl.name.text.as_str()),
            false => !ids.contains(&member.id),
        };
        let mut drafts = Draft::for_files(program);
        for (file, draft) in draft::file_ids(program).zip(&mut drafts) {
            let source = program.file(file);
            let skips = draft::skip(program, file, is_unwanted);
            draft.copy(source, draft::declarations(program, file, None), source.bytes.len() as u32, &skips);
        }
        let submission = Submission::new(drafts, &scope.files);
        let reader = Reader { submission: &submission, program, trials: Vec::new() };
        let (errors, batches) = match self.submit(program, &submission, wanted.len(), guard)? {
            Answer::Checked { errors, batches } => (errors, batches),
            Answer::Rejected(errors) => {
                let errors = reader.rejections(&errors);
                self.dafny.remember(scope.key, Whole::Rejected(errors.clone()));
                return Err(VerifyError::rejected(program, &errors));
            }
        };

        let mut by_member = FxHashMap::<Option<MemberId>, Vec<&Diagnostic>>::default();
        for error in &errors {
            let owner = reader.owner(error).map(|(_, member)| member.id);
            // Constants and inherited code are proved even where the user asks about other members.
            if owner.is_none_or(|id| ids.contains(&id)) || program.setup().only.is_empty() {
                by_member.entry(owner.filter(|id| ids.contains(id))).or_default().push(error);
            }
        }
        let strays = by_member.remove(&None).unwrap_or_default();
        let others: Vec<OtherError> = strays.iter().map(|error| reader.other(error)).collect();
        let mut members = Vec::new();
        for &(member, key) in wanted {
            let errors = by_member.remove(&Some(member.id)).unwrap_or_default();
            let result = member_result(&reader, member, &errors, &batches);
            let is_explained = result.obligations.len() == errors.len();
            self.remember_within(key, guard, result.clone(), if is_explained { &errors } else { &strays });
            members.push(result);
        }
        self.remember_within(scope.key, guard, Whole::Accepted { others: others.clone() }, &strays);
        Ok(Verification { members, others, ..Verification::default() })
    }

    fn submit(
        &self,
        program: &Program,
        submission: &Submission,
        members: usize,
        resource_limit: Option<u64>,
    ) -> Result<Answer, VerifyError> {
        let function_syntax_3 = keys::uses_function_syntax_3(program);
        let archives = program.setup().archives.iter().map(|path| path.to_string_lossy().into_owned());
        let mut options = program.setup().options.clone();
        options.extend((archives.len() > 0).then(|| ("library".to_owned(), archives.collect())));
        let (files, also) = (&submission.texts(), &submission.also);
        let job = Job { files, members, resource_limit, function_syntax_3, also, options: &options, seed: self.seed };
        Ok(self.dafny.verify(job, self.cancelled)?)
    }

    pub(super) fn recall<R: Record>(&self, key: Key) -> Result<Option<R>, VerifyError> {
        Ok(self.dafny.recall(self.seeded(key), self.cancelled)?)
    }

    pub(super) fn remember<R: Record>(&self, key: Key, record: R) {
        self.dafny.remember(self.seeded(key), record);
    }

    fn seeded(&self, key: Key) -> Key {
        self.seed.map_or(key, |seed| Key::of(&(key, "seed", seed)))
    }

    fn recall_with<R: Record>(&self, key: Key, rigour: Rigour) -> Result<Option<R>, VerifyError> {
        if rigour == Rigour::Afresh {
            return Ok(None);
        }
        match (self.recall(key)?, rigour) {
            (None, Rigour::Within(guard)) => self.recall(Key::of(&(key, guard))),
            (record, _) => Ok(record),
        }
    }

    /// A result that did not reach the guard is what an unguarded run gives, and serves that too.
    fn remember_within<R: Record>(&self, key: Key, guard: Option<u64>, record: R, errors: &[&Diagnostic]) {
        if errors.iter().all(|error| reading::is_repeatable(error)) {
            let reached = guard.filter(|_| errors.iter().any(|error| error.no_verdict().is_some()));
            self.remember(reached.map_or(key, |guard| Key::of(&(key, guard))), record);
        }
    }
}

fn member_result(reader: &Reader, member: &Member, errors: &[&Diagnostic], batches: &[Batch]) -> MemberResult {
    let batches = || batches.iter().filter(|batch| batch.name == member.name);
    let read = |error: &&Diagnostic| Some(reader.obligation(error, reader.owner(error)?));
    let mut obligations: Vec<Obligation> = errors.iter().filter_map(read).collect();
    if obligations.is_empty() && batches().any(|batch| !batch.passed) {
        obligations.push(Obligation {
            kind: ObligationKind::Other,
            message: "the proof fails at a place outside this member".into(),
            at: Location::in_member(reader.program, member, member.decl.name.span.start),
            related: Vec::new(),
            initial_state: None,
            trace: Vec::new(),
        });
    }
    let cost = batches().map(|batch| batch.cost).max().unwrap_or(0);
    MemberResult { member: member.id, verdict: reading::verdict(&obligations), obligations, cost }
}
