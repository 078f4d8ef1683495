//! The program as seen by evidence. Every edit makes a new `Program`, but a view of it stays equal while its key
//! does, and salsa then leaves alone the queries that read only the view.
//!
//! A query that reads a view must return nothing that the key does not cover: no offsets or lines, and no text with
//! its spacing.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;

use super::database::{Db, File};
use super::{Error, source};
use crate::dafny::program::Key;
use crate::dafny::{MemberId, Program};

#[derive(Clone)]
pub struct View {
    program: Arc<Program>,
    key: Key,
}

impl PartialEq for View {
    fn eq(&self, other: &View) -> bool {
        self.key == other.key
    }
}

impl Deref for View {
    type Target = Program;

    fn deref(&self) -> &Program {
        &self.program
    }
}

/// Equal while every token is.
#[salsa::tracked(returns(clone))]
pub fn token_view(db: &dyn Db, root: File) -> Result<View, Error> {
    view(db, root, |program| {
        let mut text = program.setup().key().map_or(Vec::new(), Vec::from);
        for file in program.files() {
            text.extend(file.tokens.len().to_le_bytes());
            for token in &file.tokens {
                text.extend((token.span.end - token.span.start).to_le_bytes());
                text.extend(file.slice(token.span));
                // Two of these make one operator, but only if they touch.
                let pair = file.bytes.get(token.span.start as usize..token.span.end as usize + 1);
                text.push(u8::from(matches!(pair, Some(b"<<" | b">>"))));
            }
        }
        blake3::hash(&text).into()
    })
}

/// Equal while all that Dafny sees in verifying these members is.
#[salsa::tracked(returns(clone))]
pub fn proof_view(db: &dyn Db, root: File, members: Vec<MemberId>) -> Result<View, Error> {
    view(db, root, |program| {
        let keys = members.iter().map(|&id| program.proof_key(id));
        let keys = keys.chain(program.is_entangled().then(|| program.whole_key()));
        blake3::hash(&keys.flatten().collect::<Vec<_>>()).into()
    })
}

/// Equal while all that a run of the member can execute is.
#[salsa::tracked(returns(clone))]
pub fn run_view(db: &dyn Db, root: File, member: MemberId) -> Result<View, Error> {
    view(db, root, |program| program.run_key(member))
}

fn view(db: &dyn Db, root: File, key: impl FnOnce(&Program) -> Key) -> Result<View, Error> {
    let program = source::program(db, root)?;
    Ok(View { key: key(program), program: Arc::clone(program) })
}

/// The other members that are named in this one, or in one that it reaches.
#[salsa::tracked]
pub fn reached(db: &dyn Db, root: File, member: MemberId) -> Result<Vec<MemberId>, Error> {
    let program = run_view(db, root, member)?;
    let reached: BTreeSet<MemberId> = program.reached_from(member).iter().map(|other| other.id).collect();
    Ok(reached.into_iter().filter(|&id| id != member).collect())
}
