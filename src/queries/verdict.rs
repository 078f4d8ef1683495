//! The judge's word on several fixes together, before they are offered or written.

use std::collections::BTreeMap;
use std::path::Path;

use super::evidence::{counterexamples, judging};
use super::report::FixStatus;
use super::{Analysis, Error, source};
use crate::dafny::{FileId, MemberId, Program, SourceFile};
use crate::evidence::verifier::{Rigour, Ruling, Verification};

const ONLY_REPLAYED: &str = "--offline kept Dafny from checking the result afresh, so this rests on recorded runs";

/// What a verdict on new texts may rest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reliance {
    Stored,
    /// Dafny proves every member again, unless the analysis only replays.
    Afresh,
}

/// What Dafny finds in a program with new texts.
#[derive(Clone, Debug)]
pub struct Finding {
    /// `Tested` if Dafny could not be asked, and `None` if it does not bear the fixes out.
    pub status: Option<FixStatus>,
    /// Whether nothing is left to prove.
    pub is_complete_proof: bool,
    /// What fails or is skipped, by its name in reports.
    pub unproved: Vec<String>,
    pub notes: Vec<String>,
}

impl Analysis {
    /// Whether these texts, each under its file's name in reports, mend the `claimed` members and break nothing.
    pub(crate) fn judge(
        &self,
        path: &Path,
        texts: &BTreeMap<String, Vec<u8>>,
        claimed: &[&str],
        reliance: Reliance,
    ) -> Result<Finding, Error> {
        self.ask(path, |db, root| {
            let edited = with_texts(source::program(db, root)?, texts);
            let (is_wanted, can_run) = (reliance == Reliance::Afresh, !db.context().dafny.is_offline());
            let rigour = if is_wanted && can_run { Rigour::Afresh } else { Rigour::Plain };
            let judged = judging::with_judge(db, root, |judge| Ok(judge.hear_with(&edited, rigour)?))?;
            let (hearing, mut notes) = (judged.value, judging::notes(judged.caveats));
            let claimed = edited.members().iter().filter(|member| claimed.contains(&member.name.as_str()));
            let status = match claimed.map(|member| hearing.ruling(member.id)).fold(hearing.harm, Ruling::max) {
                Ruling::Verified => Some(FixStatus::Verified),
                Ruling::Unchecked => Some(FixStatus::Tested),
                Ruling::Undecided | Ruling::Refuted | Ruling::Rejected => None,
            };
            let is_verified = status == Some(FixStatus::Verified);
            notes.extend((is_verified && is_wanted && !can_run).then(|| ONLY_REPLAYED.to_owned()));
            let is_complete_proof = is_verified && hearing.after.is_complete_proof();
            Ok(Finding { status, is_complete_proof, unproved: unproved(&edited, &hearing.after), notes })
        })
    }
}

fn with_texts(program: &Program, texts: &BTreeMap<String, Vec<u8>>) -> Program {
    let file = |(id, old): (FileId, &std::sync::Arc<SourceFile>)| match texts
        .get(&old.path.display().to_string())
        .filter(|_| program.is_editable(id))
    {
        Some(text) => SourceFile::parse(old.path.clone(), text.clone(), old.dialect).into(),
        None => old.clone(),
    };
    program.with_files((0..).map(FileId).zip(program.files()).map(file).collect())
}

fn unproved(program: &Program, after: &Verification) -> Vec<String> {
    let name = |id: MemberId| program.member(id).map(|member| member.name.as_str());
    let members = after.unverified().map(|it| it.member).chain(after.skipped.iter().map(|it| it.member));
    let others = after.others.iter().map(|error| counterexamples::owner(program, error));
    members.filter_map(name).chain(others).map(str::to_owned).collect()
}
