//! The text of a rule file, and where files come from.

use super::error::{Location, Mistake, RuleError};

/// Byte offsets in [`Source::text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    /// Equal for every way of reaching one file, so that it is loaded once.
    pub identity: String,
    /// How messages call the file.
    pub name: String,
    /// Whether it is a user's own file. Its names hide those of the built-in files, which gain names with each release.
    pub is_own: bool,
    text: String,
}

/// Finds the file that an import names.
pub trait Loader {
    /// `importer` is `None` for the entry file. An error needs no location: it gets the import's.
    fn load(&self, path: &str, importer: Option<&Source>) -> Result<Source, RuleError>;
}

impl Source {
    pub fn new(identity: impl Into<String>, name: impl Into<String>, text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
        Self { identity: identity.into(), name: name.into(), is_own: false, text }
    }

    /// The text without a byte order mark, and with `\n` for every line end.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.start..span.end]
    }

    pub fn line(&self, span: Span) -> usize {
        self.text[..span.start].matches('\n').count() + 1
    }

    pub fn location(&self, span: Span) -> Box<Location> {
        let start = self.text[..span.start].rfind('\n').map_or(0, |at| at + 1);
        let end = self.text[span.start..].find('\n').map_or(self.text.len(), |at| span.start + at);
        Box::new(Location {
            file: self.name.clone(),
            line: self.line(span),
            column: self.text[start..span.start].chars().count() + 1,
            width: self.text[span.start..span.end.min(end)].chars().count(),
            line_text: self.text[start..end].to_owned(),
        })
    }

    pub fn error(&self, kind: Mistake, span: Span, message: impl Into<String>) -> RuleError {
        RuleError { location: Some(self.location(span)), ..RuleError::new(kind, message) }
    }

    /// The text of the comment lines in `span` that open with `marker`.
    pub fn comments(&self, span: Span, marker: &str) -> String {
        let lines = self.slice(span).lines().filter_map(|line| line.trim().strip_prefix(marker));
        lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect::<Vec<_>>().join("\n")
    }
}

/// Files held in memory, by their path from a common root.
pub struct Library<'a>(pub &'a [(&'a str, &'a str)]);

impl Loader for Library<'_> {
    fn load(&self, path: &str, _importer: Option<&Source>) -> Result<Source, RuleError> {
        match self.0.iter().find(|(name, _)| *name == path) {
            Some((name, text)) => Ok(Source::new(*name, format!("rules/{name}"), text)),
            None => {
                let names = self.0.iter().map(|(name, _)| *name);
                let error = RuleError::new(Mistake::Import, format!("there is no rule file `{path}`"));
                let (tail, bare) = (format!("/{path}"), format!("{path}.dl"));
                Err(match names.clone().find(|name| name.ends_with(&tail) || *name == bare) {
                    Some(name) => error.help(format!("did you mean `{name}`?")),
                    None => error.help("give the path of a built-in file or of a neighbour").suggest(path, names),
                })
            }
        }
    }
}
