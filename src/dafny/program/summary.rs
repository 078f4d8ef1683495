//! What keys need to know of a run of tokens.

use std::collections::BTreeSet;

use super::Key;
use crate::dafny::SourceFile;
use crate::dafny::syntax::lexer::{Token, TokenKind};
use crate::sorting::SharedSort;

/// A run of tokens: its hash, and the names that it mentions.
#[derive(Debug, Default)]
pub(super) struct Summary {
    pub hash: Key,
    pub words: BTreeSet<Box<[u8]>>,
    pub sets_fuel: bool,
}

impl Summary {
    pub fn of<'a>(tokens: impl Iterator<Item = (&'a SourceFile, &'a Token)>) -> Summary {
        let mut text = Vec::new();
        let mut words = Vec::new();
        let mut sets_fuel = false;
        for (file, token) in tokens {
            let bytes = file.slice(token.span);
            sets_fuel |= (bytes == b"fuel" && text.ends_with(b"{:\0")) || (bytes == b"Fuel" && text.ends_with(b"@\0"));
            text.extend_from_slice(bytes);
            text.push(0);
            if token.kind == TokenKind::Word {
                words.push(bytes);
                // The older way to reveal a function names it with a prefix.
                words.extend(bytes.strip_prefix(b"reveal_"));
            }
            // Some members are used without being named.
            match bytes {
                b"new" => words.push(b"_ctor"),
                b":-" => words.extend([&b"IsFailure"[..], b"PropagateFailure", b"Extract"]),
                b"autocontracts" => words.extend([&b"Valid"[..], b"Repr"]),
                _ => {}
            }
        }
        words.order();
        words.dedup();
        Summary { hash: blake3::hash(&text).into(), words: words.into_iter().map(Box::from).collect(), sets_fuel }
    }

    /// The names in an export set are left out of the words: to list a member there is not to use it.
    pub fn of_declarations(tokens: &[(&SourceFile, &Token)]) -> Summary {
        let (mut is_listing, mut previous) = (false, &b""[..]);
        let used = tokens.iter().copied().filter(|(file, token)| {
            let text = file.slice(token.span);
            let goes_on = matches!(text, b"," | b".") || matches!(previous, b"," | b".");
            is_listing = matches!(previous, b"provides" | b"reveals") && token.kind == TokenKind::Word
                || (is_listing && goes_on);
            previous = text;
            !is_listing
        });
        Summary { hash: Summary::of(tokens.iter().copied()).hash, ..Summary::of(used) }
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.contains(word.as_bytes())
    }
}
