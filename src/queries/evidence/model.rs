//! The `model`, `model_errors` and `model_paths` evidence: a language model's answers to three questions.

use super::{Kind, VERIFIER, counterexamples, runs};
use crate::dafny::{FileId, MemberId};
use crate::evidence::model::{self, Hints, MAX_FILE_BYTES, Opinion};
use crate::queries::database::{Context, Db, File, with_tools};
use crate::queries::draft::Draft;
use crate::queries::{Error, Technique, ToolUse, ranking, source};
use crate::ranking::facts::{self, FactWriter};
use crate::tools::model::{Model, ModelError};

pub const KINDS: &[&dyn Kind] = &[&Shown::Source, &Shown::Errors, &Shown::ErrorsAndRanking];

/// The most that the model is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Shown {
    Source,
    Errors,
    ErrorsAndRanking,
}

/// The model reads comments and names lines, so this runs after every edit, and the disk cache is keyed by the prompt.
#[salsa::tracked]
fn opinion(db: &dyn Db, root: File, shown: Shown) -> Result<Opinion, Error> {
    let program = source::program_of_file(db, root, "a language model")?;
    let verdicts = counterexamples::verdicts(db, root)?;
    let nothing_fails = match verdicts {
        Some(unverified) => unverified.is_empty(),
        None => runs::failing(db, root).as_ref()?.is_empty(),
    };
    if nothing_fails {
        return Ok(Opinion::default());
    }
    let file = program.file(FileId::ROOT);
    if file.bytes.len() > MAX_FILE_BYTES {
        let (path, limit) = (file.path.display(), MAX_FILE_BYTES >> 20);
        return Err(Error::Input(format!("{path} is over {limit} MiB, too much for a model; use another technique")));
    }
    let ranking = if shown == Shown::ErrorsAndRanking { ranked_by_paths(db, root)? } else { Vec::new() };
    let errors = verdicts.unwrap_or_default();
    let hints = if shown == Shown::Source { Hints::default() } else { Hints { errors, ranking: &ranking } };
    let answer = with_tools(db, |cancelled| client(db.context()).ask(&model::prompt(program, hints), cancelled))?;
    Ok(Opinion::of(program, &answer))
}

fn ranked_by_paths(db: &dyn Db, root: File) -> Result<Vec<u32>, Error> {
    let report = ranking::report(db, root, &Technique::builtin("cntm")?)?;
    let in_root = report.ranking.iter().map(|suspect| &suspect.location).filter(|at| at.file == report.file);
    Ok(in_root.map(|at| at.line).collect())
}

fn client(context: &Context) -> Model<'_> {
    let options = &context.options;
    Model {
        settings: &options.model,
        cache: &context.cache,
        offline: options.tools != ToolUse::Run,
        seed: options.seed,
    }
}

impl Kind for Shown {
    fn name(&self) -> &'static str {
        match self {
            Shown::Source => "model",
            Shown::Errors => "model_errors",
            Shown::ErrorsAndRanking => "model_paths",
        }
    }

    fn builds_on(&self) -> &'static [&'static str] {
        match self {
            Shown::Source => &[],
            Shown::Errors => &[VERIFIER],
            Shown::ErrorsAndRanking => &[VERIFIER, "paths"],
        }
    }

    fn tool(&self) -> Option<&'static str> {
        Some("a language model")
    }

    fn check_available(&self, context: &Context) -> Result<(), Error> {
        Ok(client(context).check()?)
    }

    fn gather(&self, db: &dyn Db, root: File) -> Result<Vec<MemberId>, Error> {
        self.check_available(db.context())?;
        opinion(db, root, *self).as_ref()?;
        Ok(Vec::new())
    }

    fn mentions(&self, db: &dyn Db, root: File) -> Result<Vec<MemberId>, Error> {
        Ok(opinion(db, root, *self).as_ref()?.suspects.iter().map(|place| place.member).collect())
    }

    fn write_facts(&self, db: &dyn Db, root: File, out: &mut FactWriter) -> Result<(), Error> {
        let relation = match self {
            Shown::Source => "ModelRank",
            Shown::Errors => "ModelRankGivenErrors",
            Shown::ErrorsAndRanking => "ModelRankGivenPaths",
        };
        facts::model::write(out, relation, opinion(db, root, *self).as_ref()?);
        Ok(())
    }

    fn describe(&self, db: &dyn Db, root: File, draft: &mut Draft) -> Result<(), Error> {
        draft.report.notes.extend_from_slice(&opinion(db, root, *self).as_ref()?.notes);
        Ok(())
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Error {
        use ModelError::*;
        let message = error.to_string();
        match error {
            NoEndpoint | NoName => Error::ToolMissing(message),
            BadUrl(_) | BadKey => Error::Input(message),
            Unreachable { .. } | TimedOut { .. } | Refused { .. } | Declined { .. } | Unreadable { .. } => {
                Error::ToolBroke(message)
            }
            NotCached { .. } => Error::NotCached(message),
            Cancelled => Error::Cancelled,
        }
    }
}
