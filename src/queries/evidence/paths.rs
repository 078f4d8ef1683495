//! The `paths` evidence: every failing path that Dafny can be made to show.

use super::{Kind, VERIFIER, counterexamples};
use crate::dafny::MemberId;
use crate::evidence::paths::{self, DEFAULT_MAX_PATHS, MemberPaths, Settings, Strategy};
use crate::evidence::verifier::{Verification, Verifier};
use crate::queries::database::{Db, File, with_tools};
use crate::queries::draft::Draft;
use crate::queries::{Error, Options, views};
use crate::ranking::facts::{self, FactWriter};

pub struct Paths;

/// One query for all failing members, since one run of Dafny serves them all. The disk cache keeps them apart.
#[salsa::tracked]
fn failing_paths(db: &dyn Db, root: File) -> Result<Vec<MemberPaths>, Error> {
    let members = counterexamples::unverified(db, root).clone()?;
    let program = views::proof_view(db, root, members.iter().map(|result| result.member).collect())?;
    let (verification, settings) =
        (Verification { members, ..Verification::default() }, settings(&db.context().options));
    with_tools(db, |cancelled| {
        paths::collect(&Verifier::new(&db.context().dafny, cancelled), &program, &verification, settings)
    })
}

fn settings(options: &Options) -> Settings {
    let by_effort = (DEFAULT_MAX_PATHS as f64 * options.effort).ceil().min(u16::MAX.into()) as usize;
    let strategy = if options.blocking { Strategy::Blocking } else { Strategy::Copies };
    Settings { strategy, max_paths: options.max_paths.unwrap_or(by_effort) }
}

impl Kind for Paths {
    fn name(&self) -> &'static str {
        "paths"
    }

    fn builds_on(&self) -> &'static [&'static str] {
        &[VERIFIER]
    }

    fn tool(&self) -> Option<&'static str> {
        Some("Dafny")
    }

    fn gather(&self, db: &dyn Db, root: File) -> Result<Vec<MemberId>, Error> {
        Ok(failing_paths(db, root).as_ref()?.iter().map(|found| found.member).collect())
    }

    fn write_facts(&self, db: &dyn Db, root: File, out: &mut FactWriter) -> Result<(), Error> {
        facts::traces::write_paths(out, failing_paths(db, root).as_ref()?);
        Ok(())
    }

    fn describe(&self, db: &dyn Db, root: File, draft: &mut Draft) -> Result<(), Error> {
        let limit = settings(&db.context().options).max_paths;
        for found in failing_paths(db, root).as_ref()? {
            let Some(name) = draft.program.member(found.member).map(|member| &member.name) else { continue };
            if found.capped {
                let note =
                    format!("the search of {name}'s paths stopped at {limit}; --max-paths or --effort allows more");
                draft.report.notes.push(note);
            }
            if found.undecided > 0 {
                let note =
                    format!("Dafny gave no verdict on {} of {name}'s paths, so they are left out", found.undecided);
                draft.report.notes.push(note);
            }
        }
        Ok(())
    }
}
