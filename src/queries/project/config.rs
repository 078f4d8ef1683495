//! Reads `dfyconfig.toml`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::patterns::{Patterns, absolute, search_root};
use crate::dafny::Lines;
use crate::encoding;
use crate::queries::Error;
use crate::queries::database::Db;
use crate::tools::dafny::ProjectOption;

const MAX_BYTES: usize = 1 << 20;
const MAX_BASES: usize = 32;
/// The options of `dafny verify` whose values are paths from the project's folder.
const PATH_OPTIONS: [&str; 3] = ["library", "prelude", "solver-path"];

/// A project file with its bases merged in. Patterns and paths are absolute.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub path: PathBuf,
    includes: BTreeSet<PathBuf>,
    excludes: BTreeSet<PathBuf>,
    pub options: Vec<ProjectOption>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    base: Option<PathBuf>,
    includes: Option<Vec<String>>,
    #[serde(default)]
    excludes: Vec<String>,
    #[serde(default)]
    options: toml::Table,
}

impl Config {
    pub fn read(db: &dyn Db, path: &Path) -> Result<Config, Error> {
        let (mut config, has_includes) = Config::with_bases(db, path, 0)?;
        if !has_includes && config.includes.is_empty() {
            config.includes.insert(absolute(path).with_file_name("**").join("*.dfy"));
        }
        Ok(config)
    }

    /// Also says whether the file has a list of includes, be it empty.
    fn with_bases(db: &dyn Db, path: &Path, depth: usize) -> Result<(Config, bool), Error> {
        let written = parse(db, path)?;
        let resolve = |relative: &str| absolute(&path.with_file_name("").join(relative));
        let pattern =
            |text: &String| if text.ends_with(['/', '\\']) { resolve(text).join("**") } else { resolve(text) };
        let option = |(name, value): (&String, &toml::Value)| {
            let is_path = PATH_OPTIONS.contains(&name.as_str());
            let place = |text: String| if is_path { resolve(&text).to_string_lossy().into_owned() } else { text };
            let values = if name == "library" { paths(&values(value)) } else { values(value) };
            (name.clone(), values.into_iter().map(place).collect())
        };
        let mut config = Config {
            path: path.to_owned(),
            includes: written.includes.iter().flatten().map(pattern).collect(),
            excludes: written.excludes.iter().map(pattern).collect(),
            options: written.options.iter().map(option).collect(),
        };
        if let Some(base) = &written.base {
            if depth == MAX_BASES {
                let problem = format!("its `base` leads in a circle, or through more than {MAX_BASES} files");
                return Err(Error::Input(format!("{}: {problem}; remove one", path.display())));
            }
            let base = super::shown_like(path, &absolute(&path.with_file_name("").join(base)));
            if let Err(cause) = db.file(&base).bytes(db) {
                return Err(Error::Input(format!(
                    "{}: cannot read its base {}: {cause}",
                    path.display(),
                    base.display()
                )));
            }
            config.inherit(Config::with_bases(db, &base, depth + 1)?.0);
        }
        Ok((config, written.includes.is_some()))
    }

    fn inherit(&mut self, mut base: Config) {
        self.includes.extend(base.includes.difference(&self.excludes).cloned());
        self.excludes.extend(base.excludes.difference(&self.includes).cloned());
        base.options.retain(|(name, _)| self.options.iter().all(|(own, _)| own != name));
        self.options.extend(base.options);
    }

    pub fn libraries(&self) -> impl Iterator<Item = &String> {
        self.options.iter().filter(|(name, _)| name == "library").flat_map(|(_, values)| values)
    }

    /// Whether an absolute path is among the project's files.
    pub fn contains(&self, path: &Path) -> bool {
        Patterns::new(&self.includes, &self.excludes).accept(path)
    }

    /// The project's sources and archives, in order.
    pub fn files(&self, db: &dyn Db) -> Result<Vec<PathBuf>, Error> {
        let (patterns, mut files) = (Patterns::new(&self.includes, &self.excludes), BTreeSet::new());
        for (folder, depth) in self.includes.iter().map(|pattern| search_root(pattern)).collect::<BTreeSet<_>>() {
            let found = db.folder(&folder, depth).files(db).as_ref().map_err(|cause| {
                Error::Input(format!("{}: cannot search {}: {cause}", self.path.display(), folder.display()))
            })?;
            files.extend(found.iter().filter(|path| patterns.accept(path)));
        }
        Ok(files.into_iter().map(|path| super::shown_like(&self.path, path)).collect())
    }
}

fn parse(db: &dyn Db, path: &Path) -> Result<Written, Error> {
    let name = path.display();
    let bytes =
        db.file(path).bytes(db).as_ref().map_err(|cause| Error::Input(format!("cannot read {name}: {cause}")))?;
    if bytes.len() > MAX_BYTES {
        return Err(Error::Input(format!("{name} is larger than the limit of 1 MiB for a project file; shorten it")));
    }
    let text = encoding::text(bytes);
    toml::from_str(&text).map_err(|error| {
        let line = Lines::new(text.as_bytes().into()).line(error.span().map_or(0, |span| span.start as u32));
        Error::Input(format!("{name}:{line}: {}; mend the project file, or use --no-project", error.message().trim()))
    })
}

/// An option's value as Dafny's command line would have it.
pub(super) fn values(value: &toml::Value) -> Vec<String> {
    match value {
        toml::Value::String(text) => vec![text.clone()],
        toml::Value::Boolean(truth) => vec![truth.to_string()],
        toml::Value::Integer(number) => vec![number.to_string()],
        toml::Value::Float(number) => vec![number.to_string()],
        toml::Value::Array(all) => all.iter().flat_map(values).collect(),
        toml::Value::Datetime(_) | toml::Value::Table(_) => Vec::new(),
    }
}

/// One value of `library` may hold several paths.
pub fn paths(lists: &[String]) -> Vec<String> {
    lists.iter().flat_map(|list| list.split(',')).map(|name| name.trim().to_owned()).collect()
}
