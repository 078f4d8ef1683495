//! Analyses many files, surveying each project once instead of once for each of its files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::database::lock;
use super::survey::Survey;
use super::{Analysis, Error, Options, project, source};

/// Files are taken not to change while it lives.
pub struct Batch {
    analysis: Analysis,
    /// By the project file's path, whose spelling shows in those of its sources.
    surveys: Mutex<BTreeMap<PathBuf, Result<Arc<Survey>, Error>>>,
}

impl Batch {
    pub fn new(options: Options) -> Batch {
        Batch { analysis: Analysis::new(options), surveys: Mutex::default() }
    }

    /// An analysis to ask about this one file.
    pub fn analysis_of(&self, path: &Path) -> Result<Analysis, Error> {
        let mut analysis = self.analysis.fresh();
        let settings = analysis.ask(path, |db, root| project::settings(db, root).cloned())?;
        if let Some(config) = settings.config.as_ref().filter(|_| !project::is_config(path)) {
            // The survey has an analysis of its own, so that no name in it depends on which file came first.
            let survey =
                || self.analysis.fresh().ask(&config.path, |db, _| source::survey(db, &settings).map(Arc::new));
            analysis.use_survey(lock(&self.surveys).entry(config.path.clone()).or_insert_with(survey).clone()?);
        }
        Ok(analysis)
    }
}
