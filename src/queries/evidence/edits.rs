//! What the classifier of edits needs to know of the whole program.

use super::runs;
use crate::dafny::MemberId;
use crate::evidence::change::{self, Change};
use crate::evidence::edits::{Classifier, EditKind, Roles, Usage};
use crate::queries::database::{Db, File};
use crate::queries::report::FixKind;
use crate::queries::{Error, views};

#[salsa::tracked]
fn usage(db: &dyn Db, root: File) -> Result<Usage, Error> {
    Ok(Usage::of(&*views::token_view(db, root)?))
}

#[salsa::tracked]
pub fn roles(db: &dyn Db, root: File, member: MemberId) -> Result<Roles, Error> {
    Ok(usage(db, root).as_ref()?.seen_from(&*views::run_view(db, root, member)?, member))
}

/// The kind of an edit for a failing member, by its text alone; `None` if it is degenerate.
#[salsa::tracked]
pub fn kind_by_text(
    db: &dyn Db,
    root: File,
    member: MemberId,
    changes: Vec<Change>,
) -> Result<Option<EditKind>, Error> {
    let (program, recipe) = (views::token_view(db, root)?, runs::recipe(db, root, member).as_ref()?);
    let classifier = Classifier::new(&program, roles(db, root, member).as_ref()?, recipe, Vec::new());
    let found = change::applied(&program, &changes).map(|edited| classifier.classify(&edited));
    Ok(found.filter(|found| found.flaws.is_empty()).map(|found| found.kind))
}

pub fn fix_kind(kind: EditKind) -> FixKind {
    match kind {
        EditKind::Code => FixKind::Code,
        EditKind::Proof => FixKind::Proof,
        EditKind::Contract => FixKind::Contract,
    }
}
