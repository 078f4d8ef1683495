//! What the kinds of evidence that put edits to Dafny have in common.

use super::counterexamples;
use crate::evidence::verifier::{Caveats, Judge, Verifier};
use crate::queries::database::{Db, File, with_tools};
use crate::queries::draft::Draft;
use crate::queries::{Error, views};

const LACKS_RUNS: &str =
    "some of Dafny's runs on edited texts are not recorded, so such fixes stay `tested`; run once without --offline";
pub const OLD_KEYS: &str = "a `verified` rests on a run that an earlier release recorded, under a key that misses some \
    edits; run once without --offline to prove it again";

/// A result that rests on a judge's rulings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Judged<T> {
    pub value: T,
    pub caveats: Caveats,
}

/// Runs `work` with a judge of edits to the program. It fails without Dafny: ask [`counterexamples::verdicts`] first.
pub fn with_judge<T>(
    db: &dyn Db,
    root: File,
    work: impl FnOnce(&Judge) -> Result<T, Error>,
) -> Result<Judged<T>, Error> {
    let (program, before) = (views::token_view(db, root)?, counterexamples::verification(db, root).as_ref()?);
    with_tools(db, |cancelled| {
        let verifier = Verifier::new(&db.context().dafny, cancelled);
        let judge = Judge::new(&verifier, &program, before);
        work(&judge).map(|value| Judged { value, caveats: judge.caveats() })
    })
}

/// Further runs of a Dafny that has given its verdict only add to a report, so one that hangs or crashes costs a note.
pub fn unless_broken<T>(result: &Result<Judged<T>, Error>) -> Result<Option<&T>, Error> {
    match result {
        Err(Error::ToolBroke(_)) => Ok(None),
        result => Ok(Some(&result.as_ref()?.value)),
    }
}

/// `lost` says what the report lacks if Dafny broke.
pub fn note_caveats<T>(result: &Result<Judged<T>, Error>, draft: &mut Draft, lost: &str) {
    let new = match result {
        Ok(judged) => notes(judged.caveats),
        Err(Error::ToolBroke(cause)) => vec![format!("going on without {lost}: {cause}")],
        Err(_) => Vec::new(),
    };
    for note in new {
        if !draft.report.notes.contains(&note) {
            draft.report.notes.push(note);
        }
    }
}

pub fn notes(Caveats { lacks_runs, rests_on_old_keys }: Caveats) -> Vec<String> {
    let notes = [lacks_runs.then_some(LACKS_RUNS), rests_on_old_keys.then_some(OLD_KEYS)];
    notes.into_iter().flatten().map(str::to_owned).collect()
}
