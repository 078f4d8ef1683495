//! What can be wrong with rules, and how it is shown.

use std::fmt;

/// The kind of a mistake, for callers that treat some differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    Syntax,
    Import,
    /// An unknown, ambiguous or repeated name.
    Name,
    Arity,
    Type,
    Unbound,
    /// A negation or an aggregate over a relation that is still being derived.
    Cycle,
    /// A rule for a relation that the file may not derive, or a second `rank`.
    Ownership,
    Param,
    /// Supplied rows that do not fit their declaration.
    Facts,
    /// Text that is too large or too deeply nested.
    Limit,
    /// A run that derived or searched too much.
    Budget,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct RuleError {
    pub kind: Mistake,
    pub message: String,
    pub help: Option<String>,
    pub location: Option<Box<Location>>,
}

/// A piece of one line. Lines and columns count from 1, columns in characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub width: usize,
    pub line_text: String,
}

impl RuleError {
    pub fn new(kind: Mistake, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: None, location: None }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Offers the candidate nearest to `name` in place of the present help, if any is near.
    pub fn suggest<S: AsRef<str>>(self, name: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        let name = name.to_lowercase();
        let allowed = (name.len() / 3).clamp(1, 4);
        let nearest = candidates
            .into_iter()
            .map(|candidate| candidate.as_ref().to_owned())
            .filter(|candidate| name.len() < 100 && candidate.len().abs_diff(name.len()) <= allowed)
            .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
            .filter(|(distance, _)| *distance <= allowed && *distance < name.len())
            .min();
        match nearest {
            Some((_, candidate)) => self.help(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }
}

impl fmt::Display for RuleError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(at) => write!(out, "{}:{}:{}: {}\n{at}", at.file, at.line, at.column, self.message)?,
            None => out.write_str(&self.message)?,
        }
        match &self.help {
            Some(help) => write!(out, "\n  help: {help}"),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Location {
    /// Shows the line, or the part of a long one around the place, with carets below.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const BEFORE: usize = 120;
        const SHOWN: usize = 180;
        let skipped = (self.column - 1).saturating_sub(BEFORE);
        let indent = self.column - 1 - skipped;
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let text: String = self.line_text.chars().skip(skipped).take(SHOWN).map(printable).collect();
        let carets = "^".repeat(self.width.clamp(1, SHOWN - indent));
        write!(out, "{:>6} | {text}\n{:>6} | {:indent$}{carets}", self.line, "", "")
    }
}

/// `1 column`, `2 columns`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
