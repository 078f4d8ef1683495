//! The report for people. It always writes colours; `anstream` drops them where they are not wanted.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::snippet::{Snippet, harmless, hunks};
use crate::queries::report::{
    Bindings, Diagnosis, Failure, Fix, FixKind, FixStatus, Location, Obligation, Report, Suspect, Verdict,
};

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
    let file = harmless(&report.file);
    let (colour, word, rest) = match report.verdict {
        Verdict::Verified => (GREEN, "verified", format!("Dafny accepts {file}")),
        Verdict::Fails => (RED, "fails", format!("{} in {file}", count(report.failures.len() as u64, "member"))),
        Verdict::NotVerified if report.runs.passed == 0 => {
            (YELLOW, "not-verified", format!("nothing in {file} was run or proved"))
        }
        Verdict::NotVerified => {
            let runs = count(report.runs.passed, "run");
            (YELLOW, "not-verified", format!("{runs} of {file} passed, which is no proof"))
        }
    };
    let style = colour.bold();
    writeln!(out, "{style}{word}{style:#}: {rest}")?;
    if report.verdict == Verdict::NotVerified {
        for skipped in &report.not_run {
            write_row(out, "not run", &format!("{}: {}", skipped.member, skipped.reason))?;
        }
    }
    Ok(())
}

fn write_failure(out: &mut dyn Write, report: &Report, failure: &Failure) -> io::Result<()> {
    let (colour, word) = match failure.diagnosis {
        Diagnosis::Bug => (RED, "bug"),
        Diagnosis::WrongHint => (YELLOW, "wrong-hint"),
        Diagnosis::ProofGap => (YELLOW, "proof-gap"),
        Diagnosis::Timeout => (YELLOW, "timeout"),
        Diagnosis::Unknown => (YELLOW, "unknown"),
    };
    let style = colour.bold();
    writeln!(out, "{style}{word}{style:#}: {BOLD}{}{BOLD:#}", harmless(&headline(report, failure)))?;
    match &failure.input {
        Some(input) if input.0.is_empty() => write_row(out, "input", "none needed")?,
        Some(input) => write_row(out, "input", &bindings(input))?,
        None => {}
    }
    for choice in &failure.choices {
        write_row(out, "choice", &format!("{} = {} ({})", choice.name, choice.value, place(report, &choice.location)))?;
    }
    for (index, obligation) in failure.obligations.iter().enumerate() {
        let was_run = failure.input.is_some() && (index == 0 || !obligation.values.0.is_empty());
        if was_run {
            write_row(out, "result", &result(obligation))?;
        } else {
            write_row(out, "unproved", &unproved(report, obligation))?;
        }
    }
    match (failure.runs.failed, failure.runs.passed) {
        (0, 0) => {}
        (0, passed) => write_row(out, "runs", &format!("{passed} passed, none failed"))?,
        (failed, passed) => write_row(out, "runs", &format!("{failed} of {} failed", failed + passed))?,
    }
    failure.detail.iter().try_for_each(|detail| write_row(out, "why", detail))
}

fn headline(report: &Report, failure: &Failure) -> String {
    let member = &failure.member;
    let first = failure.obligations.first();
    let at = place(report, first.map_or(&failure.location, |obligation| &obligation.location));
    let what = match first.map_or("", |obligation| obligation.kind.as_str()) {
        "postcondition" => "its postcondition",
        "precondition" => "the precondition of a call",
        "assertion" => "an assertion",
        "bounds" => "a bounds check",
        "partial-operation" => "the condition of an operation",
        "type-range" => "the range of a type",
        "termination" => "a termination check",
        "frame" => "a `modifies` or `reads` clause",
        "missing-case" => "the rule that some case applies",
        "unassigned" => "the rule that variables are assigned",
        kind if kind.starts_with("invariant") => "an invariant",
        _ => "a check",
    };
    match failure.diagnosis {
        Diagnosis::Bug => format!("{member} breaks {what} ({at})"),
        Diagnosis::WrongHint => format!("{member} keeps its contract but breaks {what} ({at})"),
        Diagnosis::ProofGap => format!("no run of {member} fails, yet Dafny cannot prove {what} ({at})"),
        Diagnosis::Timeout => format!("Dafny gave no verdict on {member} ({at})"),
        Diagnosis::Unknown => format!("in {member}, Dafny cannot prove {what} ({at})"),
    }
}

fn result(obligation: &Obligation) -> String {
    let broken = obligation.conjunct.as_ref().map_or(obligation.message.clone(), |text| format!("`{text}` is false"));
    if obligation.values.0.is_empty() { broken } else { format!("{}, but {broken}", bindings(&obligation.values)) }
}

fn unproved(report: &Report, obligation: &Obligation) -> String {
    let at = place(report, &obligation.location);
    match &obligation.conjunct {
        Some(conjunct) => format!("{at}, `{conjunct}`: {}", obligation.message),
        None => format!("{at}: {}", obligation.message),
    }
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
    let kind = match fix.kind {
        FixKind::Code => "fix",
        FixKind::Proof => "fix to the proof",
        FixKind::Contract => "change to the contract",
    };
    let (style, status) = match fix.status {
        FixStatus::Verified => (GREEN.bold(), "verified by Dafny"),
        FixStatus::Tested => (YELLOW.bold(), "tested but not verified"),
    };
    writeln!(out, "{margin} {DIM}={DIM:#} {style}{kind}, {status}{style:#}")?;
    for file in fix.edits.iter().map(|edit| &edit.file).collect::<BTreeSet<_>>() {
        let Some(source) = report.sources.get(file) else { continue };
        let edits: Vec<_> = fix.edits.iter().filter(|edit| edit.file == *file).collect();
        let hunks = hunks(&source.bytes, &edits);
        for hunk in &hunks {
            let line = line_number(&source.bytes[..hunk.start]);
            if *file != at.file || line != at.line || hunks.len() > 1 {
                writeln!(out, "{margin} {DIM}@ {}:{line}{DIM:#}", harmless(file))?;
            }
            hunk.removed.iter().try_for_each(|line| writeln!(out, "{margin} {RED}- {line}{RED:#}"))?;
            hunk.added.iter().try_for_each(|line| writeln!(out, "{margin} {GREEN}+ {line}{GREEN:#}"))?;
        }
    }
    fix.warnings.iter().try_for_each(|text| writeln!(out, "{margin} {YELLOW}! {}{YELLOW:#}", harmless(text)))
}

/// The number of the line that follows `before`.
fn line_number(before: &[u8]) -> u32 {
    let endings = before.iter().filter(|byte| matches!(byte, b'\n' | b'\r')).count();
    (1 + endings - before.windows(2).filter(|pair| pair == b"\r\n").count()) as u32
}

fn write_row(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    writeln!(out, "  {DIM}{label:<9}{DIM:#} {}", harmless(text))
}

fn place(report: &Report, location: &Location) -> String {
    let Location { file, line, .. } = location;
    if *file == report.file { format!("line {line}") } else { format!("{file}:{line}") }
}

fn bindings(bindings: &Bindings) -> String {
    bindings.0.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
}

/// Such as "1 run" or "2 runs".
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
