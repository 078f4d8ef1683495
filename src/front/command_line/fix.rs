//! `faultline fix PATH`

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Error, Outcome, note, print_plain};
use crate::front::options::AnalysisArgs;
use crate::front::render::json;
use crate::queries::report::{Edit, Fix, FixKind, FixStatus, Verdict};
use crate::queries::{Analysis, Options, Report, Technique};

#[derive(clap::Args)]
#[group(id = "fix")]
pub struct Args {
    /// A Dafny file
    #[arg(value_name = "PATH")]
    path: PathBuf,
    /// Apply the fixes that Dafny has verified, instead of printing a diff
    #[arg(long)]
    write: bool,
    /// Also add a `requires`, or change a function that a contract is written in
    #[arg(long)]
    allow_contract_changes: bool,
    /// Edit only this member or these lines; may be repeated
    #[arg(long, value_name = "MEMBER|FILE:A-B")]
    edit_only: Vec<String>,
    /// Print the report, with all its fixes, as JSON instead of a diff
    #[arg(long, value_name = "FORMAT", value_parser = ["diff", "json"], default_value = "diff")]
    format: String,
    #[command(flatten)]
    analysis: AnalysisArgs,
}

impl Args {
    pub fn run(self) -> Outcome {
        let options = Options { fixing: true, edit_only: self.edit_only.clone(), ..self.analysis.options() };
        let mut analysis = Analysis::new(options);
        let report = analysis.locate(&self.path, &Technique::builtin("auto")?)?;
        report.notes.iter().for_each(|text| note(text));
        let mut fixes = self.choose(&report, FixStatus::Verified);
        let is_verified = !fixes.is_empty();
        if !is_verified {
            fixes = self.choose(&report, FixStatus::Tested);
        }
        let texts = edited(&report, &fixes);
        let mut after = None;
        if is_verified {
            texts.iter().for_each(|(file, text)| analysis.set_text(&report.sources[*file].path, text.clone()));
            after = Some(analysis.verify(&self.path)?);
        }
        let fails_anew = |after: &Report| {
            after.failures.iter().any(|new| report.failures.iter().all(|old| old.member != new.member))
        };
        if after.as_ref().is_some_and(fails_anew) {
            note("each fix verifies, but together they break another member; choose among them with --edit-only");
            return Ok(1);
        }
        if self.write && is_verified {
            write_all(&report, &texts)?;
        }
        let mut output = Vec::new();
        if self.format == "json" {
            json::write(&mut output, &report)?;
        } else {
            texts.iter().try_for_each(|(file, text)| {
                write_diff(&mut output, &report.sources[*file].path, &report.sources[*file].bytes, text)
            })?;
        }
        print_plain(&output)?;
        self.summarize(&report, &fixes, after.as_ref());
        Ok(u8::from(after.as_ref().unwrap_or(&report).verdict != Verdict::Verified))
    }

    /// The best fix of each failure, as far as they do not collide.
    fn choose<'a>(&self, report: &'a Report, status: FixStatus) -> Vec<&'a Fix> {
        let mut chosen: Vec<&Fix> = Vec::new();
        for fix in report.ranking.iter().flat_map(|suspect| &suspect.fixes) {
            let overlap = |a: &Edit, b: &Edit| a.file == b.file && a.start <= b.end && b.start <= a.end;
            let collides = |other: &&Fix| {
                other.failures.iter().any(|id| fix.failures.contains(id))
                    || other.edits.iter().any(|a| fix.edits.iter().any(|b| overlap(a, b)))
            };
            if fix.status == status
                && (self.allow_contract_changes || fix.kind != FixKind::Contract)
                && !chosen.iter().any(collides)
            {
                chosen.push(fix);
            }
        }
        chosen
    }

    fn summarize(&self, report: &Report, fixes: &[&Fix], after: Option<&Report>) {
        fixes.iter().flat_map(|fix| &fix.warnings).for_each(|warning| note(warning));
        match after {
            Some(after) if after.verdict == Verdict::Verified && self.write => {
                note("the fix is written, and Dafny accepts the file")
            }
            Some(after) if after.verdict == Verdict::Verified => {
                note("Dafny accepts the file with this diff; --write applies it")
            }
            None if report.failures.is_empty() => note("no failure was found, so there is nothing to fix"),
            None if !fixes.is_empty() => {
                note("this passes faultline's tests but Dafny has not verified it, so --write does not apply it")
            }
            _ => {}
        }
        for failure in &after.unwrap_or(report).failures {
            let id = report.failures.iter().find(|old| old.member == failure.member).map_or(0, |old| old.id);
            let mut offered =
                report.ranking.iter().flat_map(|suspect| &suspect.fixes).filter(|fix| fix.failures.contains(&id));
            let is_withheld = !self.allow_contract_changes
                && offered.any(|fix| fix.kind == FixKind::Contract && fix.status == FixStatus::Verified);
            let remedy = if is_withheld {
                "a change to its contract would verify: --allow-contract-changes"
            } else {
                "it has no verified fix"
            };
            note(&format!("{} still fails; {remedy}", failure.member));
        }
    }
}

/// The new bytes of each file that the fixes edit.
fn edited<'a>(report: &'a Report, fixes: &[&'a Fix]) -> BTreeMap<&'a str, Vec<u8>> {
    let mut edits: Vec<&Edit> = fixes.iter().flat_map(|fix| &fix.edits).collect();
    edits.sort_by_key(|edit| (edit.start, edit.end));
    let mut texts = BTreeMap::new();
    for edit in edits.into_iter().rev() {
        let text: &mut Vec<u8> =
            texts.entry(edit.file.as_str()).or_insert_with(|| report.sources[&edit.file].bytes.to_vec());
        text.splice(edit.start as usize..edit.end as usize, edit.text.bytes());
    }
    texts
}

/// Lines end at LF alone, as git has it, so that every other byte passes through.
fn write_diff(out: &mut Vec<u8>, path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let relative = std::env::current_dir()
        .ok()
        .and_then(|here| Some(std::path::absolute(path).ok()?.strip_prefix(here).ok()?.to_owned()));
    let name = relative.as_deref().unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let end = if name.contains(' ') { "\t" } else { "" };
    writeln!(out, "--- a/{name}{end}\n+++ b/{name}{end}")?;
    let [old, new] = [old, new].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    for hunk in similar::group_diff_ops(similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new), 3) {
        writeln!(out, "{}", similar::udiff::UnifiedHunkHeader::new(&hunk))?;
        for change in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
            write!(out, "{}", change.tag())?;
            out.extend_from_slice(change.value());
            if !change.value().ends_with(b"\n") {
                out.extend_from_slice(b"\n\\ No newline at end of file\n");
            }
        }
    }
    Ok(())
}

/// Each file is replaced in one step, and none is if any has changed since it was read.
fn write_all(report: &Report, texts: &BTreeMap<&str, Vec<u8>>) -> Result<(), Error> {
    let mut prepared = Vec::new();
    for (name, source) in &report.sources {
        let refuse = |cause: &dyn std::fmt::Display| Error::Usage(format!("{name}: {cause}; nothing was written"));
        if std::fs::read(&source.path).map_err(|error| refuse(&error))? != *source.bytes {
            return Err(refuse(&"it has changed since it was analysed, so run the fix again"));
        }
        if let Some(text) = texts.get(name.as_str()) {
            prepared.push(prepare(&source.path, text).map_err(|error| refuse(&error))?);
        }
    }
    for (file, path) in prepared {
        file.persist(&path).map_err(|error| Error::Usage(format!("{}: {error}", path.display())))?;
    }
    Ok(())
}

/// The new text beside the real file, which a link may point to, with its permissions.
fn prepare(path: &Path, text: &[u8]) -> io::Result<(tempfile::NamedTempFile, PathBuf)> {
    let real = path.canonicalize()?;
    let permissions = real.metadata()?.permissions();
    if permissions.readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let mut file = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
    file.write_all(text)?;
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    Ok((file, real))
}
