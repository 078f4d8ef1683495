//! What stored results depend on. Dafny's version and options are added by [`crate::tools::dafny`].

use std::cell::OnceCell;

use crate::dafny::program::OldKeys;
use crate::dafny::{FileId, MemberId, Program, SourceFile};
use crate::tools::cache::Key;

/// The keys of one program.
pub struct Keys<'a> {
    program: &'a Program,
    /// Every token. Whether Dafny accepts a program's syntax and types can depend on any of them.
    pub(super) whole: Key,
    /// Whether members can affect each other's verdicts without naming each other, so that they go together.
    pub(super) entangled: bool,
    old: OnceCell<OldKeys<'a>>,
}

impl<'a> Keys<'a> {
    pub fn new(program: &'a Program) -> Self {
        let files: Vec<_> = program.files().iter().map(|file| (file.dialect.function_syntax_3, hash(file))).collect();
        let whole = program.setup().key().map_or_else(|| Key::of(&files), |setup| Key::of(&(&files, setup)));
        Self { program, whole, entangled: program.is_entangled(), old: OnceCell::new() }
    }

    /// Changes whenever Dafny's answer for the member can.
    pub fn member(&self, id: MemberId) -> Key {
        self.around(self.program.proof_key(id))
    }

    /// The key that the first release gave the member. It misses some edits, so only a replay may use it.
    pub(super) fn old_member(&self, id: MemberId) -> Key {
        self.around(self.old.get_or_init(|| OldKeys::new(self.program)).proof_key(id))
    }

    fn around(&self, proof_key: [u8; 32]) -> Key {
        Key::of(&(proof_key, uses_function_syntax_3(self.program), self.entangled.then_some(self.whole)))
    }
}

pub(super) fn uses_function_syntax_3(program: &Program) -> bool {
    program.file(FileId::ROOT).dialect.function_syntax_3
}

/// Leaves out comments and layout.
fn hash(file: &SourceFile) -> [u8; 32] {
    if file.errors.iter().any(|error| error.is_limit) {
        return blake3::hash(&file.bytes).into();
    }
    let mut text = Vec::with_capacity(file.bytes.len());
    for (token, next) in file.tokens.iter().zip(file.tokens.iter().skip(1)) {
        // These pairs are one operator to Dafny only if nothing stands between them.
        let pair = matches!((file.slice(token.span), file.slice(next.span)), (b"<", b"<") | (b">", b">"));
        text.extend_from_slice(file.slice(token.span));
        text.push(u8::from(pair && token.span.end == next.span.start));
    }
    blake3::hash(&text).into()
}
