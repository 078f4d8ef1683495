//! Finds a user's rule files on disk.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::builtin;
use super::language::error::{Mistake, RuleError};
use super::language::limits;
use super::language::source::{Loader, Source};

/// Built-in files are known by their bare path, so this keeps the two apart.
const ON_DISK: &str = "disk:";

/// Looks beside the importer, then beside the entry file, then among the built-in files.
///
/// The second place lets a copy of the whole `rules/` folder stand in for the built-in one.
pub struct Disk<'a> {
    pub entry: &'a Path,
}

impl Loader for Disk<'_> {
    fn load(&self, path: &str, importer: Option<&Source>) -> Result<Source, RuleError> {
        let Some(importer) = importer else { return read(self.entry) };
        if importer.identity.starts_with(ON_DISK) {
            for neighbour in [Path::new(&importer.name), self.entry] {
                let candidate = neighbour.parent().unwrap_or(Path::new("")).join(path);
                // A user's `cntm.dl` that imports "cntm.dl" means the built-in one.
                if candidate.is_file() && identity(&candidate) != importer.identity {
                    return read(&candidate);
                }
            }
        }
        builtin::LIBRARY.load(path, Some(importer))
    }
}

fn identity(path: &Path) -> String {
    format!("{ON_DISK}{}", path.canonicalize().unwrap_or_else(|_| PathBuf::from(path)).display())
}

fn read(path: &Path) -> Result<Source, RuleError> {
    // Enough to stay past the limit after the encoding, line ends and a byte order mark have shrunk.
    let enough = 8 * limits::FILE_BYTES as u64 + 32;
    let mut bytes = Vec::new();
    std::fs::File::open(path).and_then(|file| file.take(enough).read_to_end(&mut bytes)).map_err(|error| {
        let message = format!("cannot read the rule file {}: {error}", path.display());
        RuleError::new(Mistake::Import, message).help("give the path of a readable `.dl` file")
    })?;
    let mut source = Source::new(identity(path), path.display().to_string(), &crate::encoding::text(&bytes));
    source.is_own = true;
    Ok(source)
}
