//! What keys need to know of a run of tokens.

use std::collections::BTreeSet;

use super::Key;
use crate::dafny::SourceFile;
use crate::dafny::syntax::lexer::{Token, TokenKind};

/// A run of tokens: its hash, and the names that it mentions.
#[derive(Debug)]
pub(super) struct Summary {
    pub hash: Key,
    pub words: BTreeSet<Box<[u8]>>,
}

impl Summary {
    pub fn of<'a>(tokens: impl Iterator<Item = (&'a SourceFile, &'a Token)>) -> Summary {
        let mut text = Vec::new();
        let mut words = Vec::new();
        for (file, token) in tokens {
            let bytes = file.slice(token.span);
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
        words.sort_unstable();
        words.dedup();
        Summary { hash: blake3::hash(&text).into(), words: words.into_iter().map(Box::from).collect() }
    }
}
