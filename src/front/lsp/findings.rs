//! A report's failures and suspects, as diagnostics and hovers.

use gen_lsp_types::{
    Code, Contents, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Hover, MarkupContent, MarkupKind,
    Message, Range,
};

use super::documents::View;
use crate::front::render::snippet::harmless;
use crate::front::render::wording::{account, diagnosis, suspects};
use crate::queries::report::{Diagnosis, Failure, Suspect};

/// One for each failure, and one for each of its first `top` suspects. Those in included files are linked from it.
pub fn diagnostics(view: &View, top: usize) -> Vec<Diagnostic> {
    let diagnostic = |range, severity, code: &str, message, related| Diagnostic {
        range,
        severity: Some(severity),
        code: Some(Code::String(code.to_owned())),
        source: Some("faultline".into()),
        message: Message::String(message),
        related_information: Some(related),
        ..Diagnostic::default()
    };
    let mut diagnostics = Vec::new();
    for failure in &view.report.failures {
        let link = |at, message| Some(DiagnosticRelatedInformation { location: view.locate(at)?, message });
        let described = || suspects(view.report, failure).take(top).map(|(n, it)| (n, it, accusation(failure, n, it)));
        let links = described().filter_map(|(_, suspect, text)| link(&suspect.location, text)).collect();
        let severity =
            if failure.diagnosis == Diagnosis::Bug { DiagnosticSeverity::Error } else { DiagnosticSeverity::Warning };
        let (code, message) = (diagnosis(failure.diagnosis), account(view.report, failure));
        diagnostics.push(diagnostic(anchor(view, failure), severity, code, message.clone(), links));
        for (rank, suspect, text) in described() {
            let severity = if rank == 1 { DiagnosticSeverity::Warning } else { DiagnosticSeverity::Information };
            let at = failure.obligations.first().map_or(&failure.location, |obligation| &obligation.location);
            let links = link(at, message.lines().next().unwrap_or_default().to_owned()).into_iter().collect();
            diagnostics
                .extend(view.range(&suspect.location).map(|range| diagnostic(range, severity, "suspect", text, links)));
        }
    }
    diagnostics
}

/// The failures that a line names, breaks or may explain, each with its failing input.
pub fn hover(view: &View, line: u32, top: usize, as_markdown: bool) -> Option<Hover> {
    let is_here = |at| view.range(at).is_some_and(|range| range.start.line == line);
    let mut parts = Vec::new();
    for failure in &view.report.failures {
        let suspect = suspects(view.report, failure).take(top).find(|(_, suspect)| is_here(&suspect.location));
        if suspect.is_some() || is_here(&failure.location) || failure.obligations.iter().any(|it| is_here(&it.location))
        {
            parts.push(format!("{}: {}", diagnosis(failure.diagnosis), account(view.report, failure)));
            parts.extend(suspect.map(|(rank, suspect)| accusation(failure, rank, suspect)));
        }
    }
    let text = Some(parts.join("\n\n")).filter(|text| !text.is_empty())?;
    let content = if as_markdown {
        // No run of backticks in the user's text can close this fence.
        let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        MarkupContent { kind: MarkupKind::Markdown, value: format!("{fence}text\n{text}\n{fence}") }
    } else {
        MarkupContent { kind: MarkupKind::PlainText, value: text }
    };
    Some(Hover { contents: Contents::MarkupContent(content), range: None })
}

/// Where a failure is marked: at what it breaks, or at the member's name if that is in another file.
pub fn anchor(view: &View, failure: &Failure) -> Range {
    let broken = failure.obligations.first().and_then(|obligation| view.range(&obligation.location));
    broken.or_else(|| view.range(&failure.location)).unwrap_or_default()
}

fn accusation(failure: &Failure, rank: usize, suspect: &Suspect) -> String {
    let mut text = format!("suspect {rank} for {}", failure.member);
    if !suspect.reasons.is_empty() {
        text = format!("{text}: {}", suspect.reasons.join("; "));
    }
    harmless(&if suspect.fixes.is_empty() { text } else { text + " (fix available)" })
}
