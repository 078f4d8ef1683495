//! A way of ranking: a rule file with its imports, loaded and checked once.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use super::evidence::{KINDS, SOURCE};
use super::{Error, Options};
use crate::datalog::{Params, Rules, builtin};
use crate::ranking::{self, REASON};

/// Cheap to clone. Two are equal if they have one name and the same text.
#[derive(Clone, Debug)]
pub struct Technique(Arc<Loaded>);

#[derive(Debug)]
struct Loaded {
    name: String,
    rules: Rules,
    fingerprint: blake3::Hash,
}

impl Technique {
    pub fn builtin(name: &str) -> Result<Technique, Error> {
        Technique::ranking(name, name, builtin::load(name)?)
    }

    /// A user's rule file. Its name is the file's, without `.dl`.
    pub fn from_file(path: &Path) -> Result<Technique, Error> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Technique::ranking(&name, &path.display().to_string(), Rules::from_file(path)?)
    }

    /// Fails on a value that does not fit its parameter, or that none of the techniques has a parameter for.
    pub(crate) fn check_parameters(techniques: &[Technique], values: &[(String, String)]) -> Result<(), Error> {
        for value in values {
            let params = Params { values: vec![value.clone()], ..Params::default() };
            let is_known = techniques.iter().any(|technique| technique.rules().has_param(&value.0));
            let mut concerned =
                techniques.iter().map(Technique::rules).filter(|it| !is_known || it.has_param(&value.0));
            concerned.try_for_each(|rules| rules.check_params(&params))?;
        }
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// A hash of the text of the rules and their imports.
    pub(crate) fn fingerprint(&self) -> String {
        self.0.fingerprint.to_hex().to_string()
    }

    /// Whether the ranking or its reasons read this kind of evidence.
    pub(crate) fn uses(&self, evidence: &str) -> bool {
        self.rules().evidence().contains(evidence)
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.0.rules
    }

    /// `auto` makes do with the tools that there are, and passes that on to its copies and to rules that import it.
    pub(super) fn builds_on_auto(&self) -> bool {
        self.rules().files().any(|file| Path::new(&file.name).ends_with("auto.dl"))
    }

    pub(super) fn parameters(&self, options: &Options) -> Params {
        let values = options.parameters.iter().filter(|(name, _)| self.rules().has_param(name)).cloned().collect();
        Params { seed: options.seed, values, ..Params::default() }
    }

    /// Rules that are run for these relations, and need not rank.
    pub(super) fn for_relations(rules: &Rules, relations: &[&str]) -> Result<Technique, Error> {
        Technique::new(&relations.join(" "), rules.with_outputs(relations)?)
    }

    fn ranking(name: &str, file: &str, rules: Rules) -> Result<Technique, Error> {
        ranking::check_shape(&rules).map_err(|problem| Error::Rules(format!("{file}: {problem}")))?;
        Technique::new(name, if rules.relation(REASON).is_some() { rules.with_outputs(&[REASON])? } else { rules })
    }

    fn new(name: &str, rules: Rules) -> Result<Technique, Error> {
        let known: Vec<&str> = [SOURCE].into_iter().chain(KINDS.iter().map(|kind| kind.name())).collect();
        if let Some(unknown) = rules.evidence().iter().find(|kind| !known.contains(kind)) {
            let known = known.join(", ");
            let problem = format!("{name}: no evidence is called `{unknown}`; an input comes from one of {known}");
            return Err(Error::Rules(problem));
        }
        let mut hasher = blake3::Hasher::new();
        for file in rules.files() {
            hasher.update(&(file.text.len() as u64).to_le_bytes()).update(file.text.as_bytes());
        }
        Ok(Technique(Arc::new(Loaded { name: name.to_owned(), fingerprint: hasher.finalize(), rules })))
    }
}

impl PartialEq for Technique {
    fn eq(&self, other: &Technique) -> bool {
        (self.name(), self.0.fingerprint) == (other.name(), other.0.fingerprint)
    }
}

impl Eq for Technique {}

impl Hash for Technique {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.fingerprint.hash(state);
    }
}
