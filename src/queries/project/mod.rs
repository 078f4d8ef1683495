//! The project that a file belongs to, and the options of Dafny that are in force for it.

mod config;
mod patterns;
mod trust;

use std::path::{Path, PathBuf};

use super::database::{Db, File};
use super::{Error, ProjectChoice};
use crate::dafny::{Dialect, interpreter};
use crate::tools::dafny::{Arguments, ProjectOption};
pub use config::Config;
pub use patterns::{absolute, shown_like};

const CONFIG_NAME: &str = "dfyconfig.toml";

/// All that depends on options. No edit to a source file changes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub config: Option<Config>,
    pub dialect: Dialect,
    pub interpreter: interpreter::Options,
    /// Those of the project that Dafny is to see.
    pub options: Vec<ProjectOption>,
    /// The names of those that it may not set, since the user has not vouched for it.
    ignored: Vec<String>,
    /// Files, folders, archives and projects. Dafny is given archives only, and copies of the rest.
    pub libraries: Vec<PathBuf>,
    pub standard_libraries: bool,
    pub verifies_included_files: bool,
}

impl Settings {
    /// What to tell the user if options of the project were ignored.
    pub fn note(&self) -> Option<String> {
        let path = self.config.as_ref().filter(|_| !self.ignored.is_empty())?.path.display();
        Some(format!(
            "{path}: ignored `{}`, since a project file that you did not name may set only the language and the proof; \
             if you trust it, use --project or --trust-project",
            self.ignored.join("`, `")
        ))
    }
}

pub fn settings(db: &dyn Db, root: File) -> Result<&Settings, Error> {
    Ok(project_settings(db, root).as_ref()?)
}

#[salsa::tracked]
fn project_settings(db: &dyn Db, root: File) -> Result<Settings, Error> {
    let (given, config) = (&db.context().options, find(db, root.path(db))?);
    let mut arguments = Arguments::new(&given.dafny_options);
    let mut libraries = config::paths(&arguments.take_libraries());
    if libraries.is_empty() {
        libraries = config.iter().flat_map(Config::libraries).cloned().collect();
    }
    let mut options: Vec<ProjectOption> = config.iter().flat_map(|config| config.options.clone()).collect();
    options.retain(|(name, _)| name != "library" && (name != "function-syntax" || given.function_syntax.is_none()));
    let is_named = match is_config(root.path(db)) {
        true if given.user_names_paths => true,
        true => matches!(&given.project, ProjectChoice::Named(named) if db.file(named) == root),
        false => matches!(given.project, ProjectChoice::Named(_)),
    };
    let ignored = if is_named || given.trust_project { Vec::new() } else { trust::remove_untrusted(&mut options) };
    let in_force = arguments.with_default("--function-syntax", given.function_syntax).over(&options);
    // It would match nothing, and Dafny would report success.
    if in_force.value("--filter-position").is_some() {
        return Err(Error::Input("--filter-position cannot work, since Dafny sees copies; use --member".into()));
    }
    let dialect = dialect(&in_force);
    let relaxed_assignment = in_force.is_on("--relax-definite-assignment");
    Ok(Settings {
        config,
        dialect,
        interpreter: interpreter::Options { relaxed_assignment, utf16_chars: dialect.utf16_chars },
        options,
        ignored,
        libraries: libraries.iter().map(PathBuf::from).collect(),
        standard_libraries: in_force.is_on("--standard-libraries"),
        verifies_included_files: in_force.is_on("--verify-included-files"),
    })
}

pub fn dialect(options: &Arguments) -> Dialect {
    // Under these a `function method` is compiled, and any other function is ghost.
    let is_3 = |version: &str| ["3", "migration3to4", "experimentalDefaultGhost"].contains(&version);
    Dialect {
        function_syntax_3: options.value("--function-syntax").is_some_and(is_3),
        quantifier_syntax_3: options.value("--quantifier-syntax") == Some("3"),
        utf16_chars: options.is_off("--unicode-char"),
    }
}

/// The dialect of a library, from the options in its manifest.
pub fn archive_dialect(options: &toml::Table) -> Dialect {
    let options: Vec<_> = options.iter().map(|(name, value)| (name.clone(), config::values(value))).collect();
    dialect(&Arguments::new(&[]).over(&options))
}

pub fn is_config(path: &Path) -> bool {
    has_extension(path, "toml")
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// As in Dafny's editor: the nearest project file above the source that includes it.
fn find(db: &dyn Db, path: &Path) -> Result<Option<Config>, Error> {
    match &db.context().options.project {
        _ if is_config(path) => return Config::read(db, path).map(Some),
        ProjectChoice::Named(named) => {
            db.named_file(named);
            return Config::read(db, named).map(Some);
        }
        ProjectChoice::None => return Ok(None),
        ProjectChoice::Nearest => {}
    }
    let source = absolute(path);
    for folder in source.ancestors().skip(1) {
        let candidate = shown_like(path, &folder.join(CONFIG_NAME));
        // Asking for its bytes has the search run again when the file appears.
        if db.file(&candidate).bytes(db).is_ok() || candidate.is_file() {
            let config = Config::read(db, &candidate)?;
            if config.contains(&source) {
                return Ok(Some(config));
            }
        }
    }
    Ok(None)
}
