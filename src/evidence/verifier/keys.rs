//! What stored results depend on. Dafny's version and options are added by [`crate::tools::dafny`].

use super::draft;
use crate::dafny::syntax::lexer::Token;
use crate::dafny::{FileId, MemberId, Program, Role, SourceFile};
use crate::tools::cache::Key;

/// The keys of one program.
pub struct Keys<'a> {
    program: &'a Program,
    /// Every token. Whether Dafny accepts a program's syntax and types can depend on any of them.
    pub(super) whole: Key,
    /// Whether members can affect each other's verdicts without naming each other, so that they go together.
    pub(super) entangled: bool,
}

impl<'a> Keys<'a> {
    pub fn new(program: &'a Program) -> Self {
        let files: Vec<_> = program.files().iter().map(|file| (file.dialect.function_syntax_3, hash(file))).collect();
        let whole = program.setup().key().map_or_else(|| Key::of(&files), |setup| Key::of(&(&files, setup)));
        Self { program, whole, entangled: is_entangled(program) }
    }

    /// Changes whenever Dafny's answer for the member can.
    pub fn member(&self, id: MemberId) -> Key {
        let dialect = uses_function_syntax_3(self.program);
        Key::of(&(self.program.proof_key(id), dialect, self.entangled.then_some(self.whole)))
    }
}

pub(super) fn uses_function_syntax_3(program: &Program) -> bool {
    program.file(FileId::ROOT).dialect.function_syntax_3
}

/// A refinement somewhere in a project, in a file that is not verified, must not cost every member its stored result.
pub(super) fn is_entangled(program: &Program) -> bool {
    let mut files = draft::file_ids(program).filter(|&file| program.is_plain() || program.role(file) == Role::Target);
    files.any(|file| entangles(program.file(file)))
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

/// A refining module proves inherited code again, and `{:only}` or `{:verify}` chooses what is proved.
fn entangles(file: &SourceFile) -> bool {
    let text = |token: &Token| file.slice(token.span);
    file.tokens.iter().zip(file.tokens.iter().skip(1)).any(|(token, next)| {
        matches!(
            (text(token), text(next)),
            (b"refines" | b"replaces", _) | (b"{:", b"only" | b"verify") | (b"@", b"VerifyOnly" | b"Verify")
        )
    })
}
