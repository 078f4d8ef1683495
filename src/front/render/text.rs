//! The report for people. It always writes colours; `anstream` drops them where they are not wanted.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::snippet::{Snippet, harmless};
use super::wording::{self, Sign, count};
use crate::queries::report::{Diagnosis, Failure, Fix, FixStatus, Location, Report, Suspect, Verdict};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

/// Reasons follow the underline only while it ends before this column.
const INLINE_REASON_LIMIT: usize = 44;

/// Writes the verdict, the failures and the first `top` lines of the ranking. Notes are left to the caller.
pub fn write(out: &mut dyn Write, report: &Report, top: usize) -> io::Result<()> {
    write_verdict(out, report)?;
    for failure in &report.failures {
        writeln!(out)?;
        write_failure(out, report, failure)?;
    }
    let shown = &report.ranking[..top.min(report.ranking.len())];
    let gutter = shown.iter().map(|suspect| suspect.location.line.to_string().len()).max().unwrap_or(1);
    for (index, suspect) in shown.iter().enumerate() {
        writeln!(out)?;
        write_suspect(out, report, index + 1, suspect, gutter)?;
    }
    let hidden = report.ranking.len() - shown.len();
    if hidden > 0 {
        let (more, all) = (count(hidden as u64, "less likely line"), report.ranking.len());
        writeln!(out, "\n{DIM}{more} not shown; --top {all} shows all{DIM:#}")?;
    }
    Ok(())
}

fn write_verdict(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let colour = match report.verdict {
        Verdict::Verified => GREEN,
        Verdict::Fails => RED,
        Verdict::NotVerified => YELLOW,
    };
    let (style, (word, rest)) = (colour.bold(), wording::verdict(report));
    writeln!(out, "{style}{word}{style:#}: {}", harmless(&rest))?;
    if let Some(project) = report.project.as_ref().filter(|&project| *project != report.file) {
        write_row(out, "project", project)?;
    }
    wording::not_run(report).try_for_each(|skipped| write_row(out, "not run", &skipped))
}

fn write_failure(out: &mut dyn Write, report: &Report, failure: &Failure) -> io::Result<()> {
    let style = if failure.diagnosis == Diagnosis::Bug { RED } else { YELLOW }.bold();
    let (word, headline) = (wording::diagnosis(failure.diagnosis), wording::headline(report, failure));
    writeln!(out, "{style}{word}{style:#}: {BOLD}{}{BOLD:#}", harmless(&headline))?;
    wording::rows(report, failure).iter().try_for_each(|(label, text)| write_row(out, label, text))
}

fn write_suspect(
    out: &mut dyn Write,
    report: &Report,
    rank: usize,
    suspect: &Suspect,
    gutter: usize,
) -> io::Result<()> {
    let Location { file, line, start, end } = &suspect.location;
    write!(out, "{BOLD}{rank}. {}:{line}{BOLD:#}", harmless(file))?;
    if report.failures.len() > 1 {
        let explained = report.failures.iter().filter(|failure| suspect.failures.contains(&failure.id));
        let members: Vec<_> = explained.map(|failure| failure.member.as_str()).collect();
        write!(out, "  for {}", harmless(&members.join(", ")))?;
    }
    writeln!(out)?;

    let margin = " ".repeat(gutter + 3);
    let mut reasons = suspect.reasons.iter().map(|reason| harmless(reason));
    if let Some(source) = report.sources.get(file) {
        let Snippet { text, column, width } = Snippet::new(&source.bytes, *start as usize..*end as usize);
        writeln!(out, "   {DIM}{line:>gutter$} |{DIM:#} {text}")?;
        write!(out, "{margin} {DIM}|{DIM:#} {}{RED}{}{RED:#}", " ".repeat(column), "^".repeat(width))?;
        match (column + width < INLINE_REASON_LIMIT).then(|| reasons.next()).flatten() {
            Some(reason) => writeln!(out, " {reason}")?,
            None => writeln!(out)?,
        }
    }
    for reason in reasons {
        writeln!(out, "{margin} {DIM}={DIM:#} {reason}")?;
    }
    suspect.fixes.first().map_or(Ok(()), |fix| write_fix(out, report, &suspect.location, fix, &margin))
}

fn write_fix(out: &mut dyn Write, report: &Report, at: &Location, fix: &Fix, margin: &str) -> io::Result<()> {
    let style = if fix.status == FixStatus::Verified { GREEN } else { YELLOW }.bold();
    writeln!(out, "{margin} {DIM}={DIM:#} {style}{}{style:#}", wording::fix(fix))?;
    for (sign, text) in wording::diff(report, fix, Some(at)) {
        let style = match sign {
            Sign::Place => DIM,
            Sign::Removed => RED,
            Sign::Added => GREEN,
        };
        writeln!(out, "{margin} {style}{sign} {text}{style:#}")?;
    }
    fix.warnings.iter().try_for_each(|text| writeln!(out, "{margin} {YELLOW}! {}{YELLOW:#}", harmless(text)))
}

fn write_row(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    writeln!(out, "  {DIM}{label:<9}{DIM:#} {}", harmless(text))
}
