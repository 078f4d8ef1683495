//! Chooses a fix for each failure, verifies them together and applies them, for `faultline fix` and for agents.

mod diff;
mod files;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use super::cancellation::Cancellation;
use super::render::wording;
use crate::dafny::{Span, edit};
use crate::queries::report::{Edit, Fix, FixKind, FixStatus, Verdict};
use crate::queries::{Analysis, Error, Finding, Reliance, Report, Technique};

pub struct Request<'a> {
    pub path: &'a Path,
    pub write: bool,
    pub allow_contract_changes: bool,
    /// If given, only Dafny sources under these folders are written. Their links must be resolved.
    pub within: Option<&'a [std::path::PathBuf]>,
}

/// What a front end calls the options that remarks mention.
pub struct Spelling {
    pub write: &'static str,
    pub allow_contract_changes: &'static str,
    pub edit_only: &'static str,
}

pub struct Fixed {
    /// On the program as it was.
    pub report: Report,
    /// The new bytes of each edited file, by its name in the report.
    texts: BTreeMap<String, Vec<u8>>,
    warnings: Vec<String>,
    ending: Ending,
    withholds_contract_changes: bool,
}

enum Ending {
    /// Any fixes are only tested.
    NotVerified,
    /// The fixes were verified one by one, but the whole result is not, so none is offered.
    Withdrawn,
    /// With Dafny's verdict on the new texts.
    Verified { after: Finding, is_written: bool },
}

/// The analysis should have `Options::fixing` set.
pub fn fix(analysis: Analysis, request: &Request, cancellation: &Cancellation) -> Result<Fixed, Error> {
    let technique = Technique::builtin("auto")?;
    let report = cancellation.ask(&analysis, |analysis| analysis.locate(request.path, &technique))?;
    let verified = choose(&report, request, FixStatus::Verified);
    let is_verified = !verified.is_empty();
    let fixes = if is_verified { verified } else { choose(&report, request, FixStatus::Tested) };
    let mut texts = edited(&report, &fixes)?;
    let mut warnings: Vec<String> = fixes.iter().flat_map(|fix| fix.warnings.clone()).collect();
    let mut ending = Ending::NotVerified;
    if is_verified {
        let ids: Vec<u32> = fixes.iter().flat_map(|fix| &fix.failures).copied().collect();
        let claimed: Vec<&str> =
            report.failures.iter().filter(|it| ids.contains(&it.id)).map(|it| it.member.as_str()).collect();
        let reliance = if request.write { Reliance::Afresh } else { Reliance::Stored };
        let after = cancellation.ask(&analysis, |analysis| analysis.judge(request.path, &texts, &claimed, reliance))?;
        warnings.extend(after.notes.iter().filter(|note| !report.notes.contains(note)).cloned());
        match after.status {
            Some(FixStatus::Verified) => {
                if request.write {
                    files::replace(&report, &texts, request.within)?;
                }
                ending = Ending::Verified { after, is_written: request.write };
            }
            Some(FixStatus::Tested) => {}
            None => {
                texts.clear();
                ending = Ending::Withdrawn;
            }
        }
    }
    Ok(Fixed { report, texts, warnings, ending, withholds_contract_changes: !request.allow_contract_changes })
}

impl Fixed {
    /// Whether Dafny accepts the program with the fixes.
    pub fn verifies(&self) -> bool {
        match &self.ending {
            Ending::Verified { after, .. } => after.is_complete_proof,
            Ending::NotVerified | Ending::Withdrawn => self.report.verdict == Verdict::Verified,
        }
    }

    pub fn write_diff(&self, out: &mut dyn Write) -> io::Result<()> {
        self.texts.iter().try_for_each(|(file, text)| {
            let source = &self.report.sources[file];
            diff::write(out, &source.path, &source.bytes, text)
        })
    }

    /// What was done, and what still fails.
    pub fn remarks(&self, spelling: &Spelling) -> Vec<String> {
        let Spelling { write, edit_only, .. } = spelling;
        let outcome = match self.ending {
            Ending::Withdrawn => {
                let withdrawn = "each fix verified on its own, but Dafny does not accept the whole result";
                return vec![format!("{withdrawn}, so none is offered; choose among them with {edit_only}")];
            }
            Ending::Verified { is_written: true, .. } if self.verifies() => {
                Some(format!("the fix is written, and Dafny accepts {}", self.report.subject()))
            }
            Ending::Verified { .. } if self.verifies() => {
                Some(format!("Dafny accepts {} with this diff; {write} applies it", self.report.subject()))
            }
            Ending::Verified { is_written: true, .. } => Some("the verified fixes are written".into()),
            Ending::Verified { .. } => {
                Some(format!("Dafny accepts the members that this diff fixes; {write} applies it"))
            }
            Ending::NotVerified if self.report.failures.is_empty() => {
                Some("no failure was found, so there is nothing to fix".into())
            }
            Ending::NotVerified if self.texts.is_empty() => None,
            Ending::NotVerified => Some(format!(
                "this passes faultline's tests but Dafny has not verified it, so {write} does not apply it"
            )),
        };
        let left = self.failing().into_iter().map(|member| self.still_fails(member, spelling));
        let skipped = wording::not_proved(&self.report).map(|text| format!("Dafny skipped {text}"));
        self.warnings.iter().cloned().chain(outcome).chain(left).chain(skipped).collect()
    }

    fn still_fails(&self, member: &str, spelling: &Spelling) -> String {
        let before = self.report.failures.iter().filter(|old| old.member == member);
        let offered: Vec<&Fix> = before.flat_map(|old| wording::fixes(&self.report, old)).collect();
        let mut remark = if self.withholds_contract_changes
            && offered.iter().any(|fix| fix.kind == FixKind::Contract && fix.status == FixStatus::Verified)
        {
            format!("{member} still fails; a change to its contract would verify: {}", spelling.allow_contract_changes)
        } else {
            format!("{member} still fails; it has no verified fix")
        };
        if offered.iter().any(|fix| fix.disputed) {
            remark +=
                &format!("; if it is the code that is wrong, name the member at fault with {}", spelling.edit_only);
        }
        remark
    }

    fn failing(&self) -> Vec<&str> {
        let before = self.report.failures.iter().map(|failure| failure.member.as_str());
        match &self.ending {
            Ending::Verified { after, .. } => {
                before.filter(|name| after.unproved.iter().any(|it| it == name)).collect()
            }
            Ending::NotVerified | Ending::Withdrawn => before.collect(),
        }
    }
}

/// The best fix of each failure, as far as they do not collide.
fn choose<'a>(report: &'a Report, request: &Request, status: FixStatus) -> Vec<&'a Fix> {
    let mut chosen: Vec<&Fix> = Vec::new();
    for fix in report.ranking.iter().flat_map(|suspect| &suspect.fixes) {
        let overlap = |a: &Edit, b: &Edit| a.file == b.file && a.start <= b.end && b.start <= a.end;
        let collides = |other: &&Fix| {
            other.failures.iter().any(|id| fix.failures.contains(id))
                || other.edits.iter().any(|a| fix.edits.iter().any(|b| overlap(a, b)))
        };
        if fix.status == status
            && !fix.disputed
            && (request.allow_contract_changes || fix.kind != FixKind::Contract)
            && !chosen.iter().any(collides)
        {
            chosen.push(fix);
        }
    }
    chosen
}

fn edited(report: &Report, fixes: &[&Fix]) -> Result<BTreeMap<String, Vec<u8>>, Error> {
    let mut by_file = BTreeMap::<&String, Vec<edit::Edit>>::new();
    for Edit { file, start, end, text } in fixes.iter().flat_map(|fix| &fix.edits) {
        by_file.entry(file).or_default().push(edit::Edit::replace(Span::new(*start, *end), text));
    }
    let apply = |(file, edits): (&String, Vec<edit::Edit>)| {
        let text = report.sources.get(file).and_then(|source| edit::apply(&source.bytes, &edits));
        let unfit = || Error::ToolBroke(format!("the edits of {file} overlap; please report this fault of faultline"));
        Ok((file.clone(), text.ok_or_else(unfit)?))
    };
    by_file.into_iter().map(apply).collect()
}
