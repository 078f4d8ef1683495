//! Cuts a rule file into tokens. Comments are the gaps between them.

use super::error::{Mistake, RuleError};
use super::source::{Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Starts with a lower-case letter or `_`: a variable, a param, a function or a keyword.
    Lower,
    /// Starts with a capital: a relation or a type.
    Upper,
    Number,
    Text,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

/// The last token is always [`Kind::End`]. `<-` is two tokens, so that `x<-1` compares.
pub fn tokens(source: &Source) -> Result<Vec<Token<'_>>, RuleError> {
    let text = source.text();
    let bytes = text.as_bytes();
    let mut tokens = Vec::with_capacity(bytes.len() / 4);
    let mut start = 0;
    while start < bytes.len() {
        let word = || skip(bytes, start, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let (kind, end) = match bytes[start..] {
            [b' ' | b'\t' | b'\n', ..] => {
                start += 1;
                continue;
            }
            [b'/', b'/', ..] => {
                start = text[start..].find('\n').map_or(bytes.len(), |length| start + length);
                continue;
            }
            [b'a'..=b'z' | b'_', ..] => (Kind::Lower, word()),
            [b'A'..=b'Z', ..] => (Kind::Upper, word()),
            [b'0'..=b'9', ..] => (Kind::Number, number_end(bytes, start)),
            [b'"', ..] => (Kind::Text, text_end(source, start)?),
            [b'<' | b'>' | b'=' | b'!', b'=', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => (Kind::Symbol, start + 2),
            [byte, ..] if b"(){},;:.<>=!+-*/%".contains(&byte) => (Kind::Symbol, start + 1),
            _ => {
                let found = text[start..].chars().next().unwrap_or_default();
                let span = Span { start, end: start + found.len_utf8() };
                return Err(source
                    .error(Mistake::Syntax, span, format!("unexpected character {found:?}"))
                    .help("names are ASCII, text goes in double quotes, and a comment starts with `//`"));
            }
        };
        tokens.push(Token { kind, text: &text[start..end], span: Span { start, end } });
        start = end;
    }
    tokens.push(Token { kind: Kind::End, text: "", span: Span { start, end: start } });
    Ok(tokens)
}

fn skip(bytes: &[u8], start: usize, wanted: impl Fn(u8) -> bool) -> usize {
    start + bytes[start..].iter().take_while(|byte| wanted(**byte)).count()
}

fn number_end(bytes: &[u8], start: usize) -> usize {
    let digits = |from| skip(bytes, from, |byte| byte.is_ascii_digit());
    let mut end = digits(start);
    if let [b'.', b'0'..=b'9', ..] = bytes[end..] {
        end = digits(end + 1);
    }
    match bytes[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(end + 2),
        _ => end,
    }
}

fn text_end(source: &Source, start: usize) -> Result<usize, RuleError> {
    let bytes = source.text().as_bytes();
    let mut at = start + 1;
    loop {
        match bytes[at..] {
            [b'"', ..] => return Ok(at + 1),
            [b'\\', b'"' | b'\\' | b'n' | b't', ..] => at += 2,
            [b'\\', ..] => {
                return Err(source
                    .error(Mistake::Syntax, Span { start: at, end: at + 1 }, "unknown escape")
                    .help(r#"the escapes are \", \\, \n and \t"#));
            }
            [] | [b'\n', ..] => {
                return Err(source
                    .error(Mistake::Syntax, Span { start, end: at }, "this text is not closed")
                    .help("end it with `\"` on the same line"));
            }
            _ => at += 1,
        }
    }
}

/// The content of a [`Kind::Text`] token.
pub fn unquote(token: &str) -> String {
    let mut characters = token[1..token.len() - 1].chars();
    let mut text = String::with_capacity(token.len());
    while let Some(character) = characters.next() {
        text.push(match character {
            '\\' => match characters.next() {
                Some('n') => '\n',
                Some('t') => '\t',
                other => other.unwrap_or('\\'),
            },
            other => other,
        });
    }
    text
}
