//! A missing `modifies`: the object in sight that the member writes without saying so.

use super::bench::Bench;
use super::pool::Atom;
use super::text::tokens;
use super::traits::passes_new_tests;
use super::{EditKind, Repair};
use crate::dafny::interpreter::Check;
use crate::dafny::syntax::ast::ClauseKind;
use crate::evidence::change::{self, Change, Gap};
use crate::evidence::suite::Recipe;

const MAX_OBJECTS: usize = 8;

/// `atoms` are the expressions at the member's entry.
pub fn missing(bench: &Bench, atoms: &[Atom], recipe: &Recipe) -> Option<Repair> {
    let (subject, world) = (&bench.subjects[0], &bench.code.world);
    let write = bench.cases[0].before.violations.first().filter(|violation| violation.check == Check::Frame)?.at;
    let decl = &subject.member.decl;
    let body = subject.place(decl.block()?.id);
    let promise = decl.clauses.iter().find(|clause| clause.kind == ClauseKind::Ensures);
    let objects = atoms.iter().filter(|atom| world.is_reference(&atom.ty) && !atom.is_constant);
    objects.take(MAX_OBJECTS).find_map(|object| {
        let text = format!("modifies {}", object.text.text);
        let added = tokens(&text).len() as u32;
        let changes = vec![match promise {
            Some(clause) => Change::Insert { at: Gap::Before(subject.place(clause.id)), lines: vec![text] },
            None => Change::Clause { body, text },
        }];
        passes_new_tests(&change::applied(subject.program, &changes)?, recipe).then(|| Repair {
            changes,
            places: vec![write],
            kind: "modifies".to_owned(),
            role: EditKind::Contract,
            added,
            removed: 0,
            traits: Vec::new(),
        })
    })
}
