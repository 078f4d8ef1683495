//! The `snapshots` evidence: the values of predicates and invariants in each failing member's tests.

use super::{Kind, RUNS, runs};
use crate::dafny::MemberId;
use crate::evidence::snapshots::{self, Snapshots, Study, invariants};
use crate::evidence::suite::Suite;
use crate::queries::database::{Context, Db, File, with_tools};
use crate::queries::draft::Draft;
use crate::queries::{Error, ToolUse, views};
use crate::ranking::facts::{self, FactWriter};
use crate::tools::cache::Key;
use crate::tools::daikon::{Daikon, DaikonError};

pub const KINDS: &[&dyn Kind] = &[&States];

struct States;

/// It reads every token, since predicates call queries that the member does not. The disk cache is finer.
#[salsa::tracked]
fn taken(db: &dyn Db, root: File, member: MemberId) -> Result<Snapshots, Error> {
    if runs::summary(db, root, member).as_ref()?.failed == 0 {
        return Ok(Snapshots::default());
    }
    let (program, recipe) = (views::token_view(db, root)?, runs::recipe(db, root, member).as_ref()?);
    let study = || Ok::<_, Error>(Study::new(&mut Suite::generate(&program, recipe).ok_or(Error::Cancelled)?));
    // Here it is Daikon's own output that is stored.
    if let Some(daikon) = daikon(db.context())? {
        let study = study()?;
        let samples: Vec<_> = study.samples().collect();
        return Ok(study.finish(with_tools(db, |cancelled| snapshots::daikon::infer(&daikon, &samples, cancelled))?));
    }
    let (cache, key) = (&db.context().cache, Key::of(&(recipe.key(&program), snapshots::key_of_queries(&program))));
    if let Some(stored) = cache.get(key) {
        return Ok(stored);
    }
    let study = study()?;
    let found = study.finish(study.samples().map(|samples| invariants::infer(&samples)).collect());
    cache.put(key, &found);
    Ok(found)
}

fn daikon(context: &Context) -> Result<Option<Daikon<'_>>, Error> {
    let Some(jar) = &context.options.daikon else { return Ok(None) };
    if context.options.tools == ToolUse::Never {
        return Err(Error::Input("--daikon starts Java, which --no-verifier rules out; drop one of the two".into()));
    }
    Ok(Some(Daikon { jar, cache: &context.cache, offline: context.options.tools == ToolUse::Offline }))
}

impl Kind for States {
    fn name(&self) -> &'static str {
        "snapshots"
    }

    fn builds_on(&self) -> &'static [&'static str] {
        &[RUNS]
    }

    fn check_available(&self, context: &Context) -> Result<(), Error> {
        if let Some(daikon) = daikon(context)?.filter(|daikon| !daikon.offline) {
            daikon.version(&|| false)?;
        }
        Ok(())
    }

    fn gather(&self, db: &dyn Db, root: File) -> Result<Vec<MemberId>, Error> {
        let failing = runs::failing(db, root).as_ref()?;
        for &member in failing {
            taken(db, root, member).as_ref()?;
        }
        Ok(failing.clone())
    }

    fn write_facts(&self, db: &dyn Db, root: File, out: &mut FactWriter) -> Result<(), Error> {
        for &member in runs::failing(db, root).as_ref()? {
            facts::snapshots::write(out, member, taken(db, root, member).as_ref()?);
        }
        Ok(())
    }

    fn describe(&self, db: &dyn Db, root: File, draft: &mut Draft) -> Result<(), Error> {
        for &member in runs::failing(db, root).as_ref()? {
            let found = taken(db, root, member).as_ref()?;
            let Some(name) = draft.program.member(member).map(|member| &member.name) else { continue };
            if found.breaches.is_empty() {
                draft.report.notes.push(format!("no run of {name} fails, so it has no snapshots"));
            } else if found.is_cut {
                let note = format!("{name}'s snapshots leave out some predicates or tests; --effort allows more");
                draft.report.notes.push(note);
            }
        }
        Ok(())
    }
}

impl From<DaikonError> for Error {
    fn from(error: DaikonError) -> Error {
        let message = error.to_string();
        match error {
            // The user named Daikon, so a technique that could do without it must not pass over this.
            DaikonError::NoJar { .. } => Error::Input(message),
            DaikonError::NoJava => Error::ToolMissing(message),
            DaikonError::Process(_) | DaikonError::Unreadable(..) | DaikonError::Scratch(_) => {
                Error::ToolBroke(message)
            }
            DaikonError::NotCached(_) => Error::NotCached(message),
            DaikonError::Cancelled => Error::Cancelled,
        }
    }
}
