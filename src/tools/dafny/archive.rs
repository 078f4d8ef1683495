//! `.doo` libraries: reading one, and finding those of the standard library.

use std::fs;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::installation::Installation;

/// What `dafny verify --standard-libraries` loads.
const STANDARD: [&str; 2] = ["DafnyStandardLibraries.doo", "DafnyStandardLibraries-notarget.doo"];
/// A launcher is a few lines; anything larger is the program itself.
const MAX_SCRIPT_BYTES: u64 = 16 << 10;

/// A zip file with a program's text and the options that it was verified under.
pub struct Archive {
    pub program: Vec<u8>,
    pub options: toml::Table,
}

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("it is not a library from `dafny build -t:lib` ({0}); build it again")]
    Damaged(String),
    #[error("it unpacks to more than the limit of {} MiB; split the library", .0 >> 20)]
    TooLarge(usize),
}

impl Archive {
    /// Unpacks no more than `limit` bytes of an entry, whatever size it claims.
    pub fn read(bytes: &[u8], limit: usize) -> Result<Archive, ArchiveError> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(|error| ArchiveError::Damaged(error.to_string()))?;
        let damaged = |name: &str, error: &dyn std::fmt::Display| ArchiveError::Damaged(format!("{name}: {error}"));
        let mut unpack = |name: &str| {
            let mut text = Vec::new();
            let entry = zip.by_name(name).map_err(|error| damaged(name, &error))?;
            entry.take(limit as u64 + 1).read_to_end(&mut text).map_err(|error| damaged(name, &error))?;
            if text.len() > limit { Err(ArchiveError::TooLarge(limit)) } else { Ok(text) }
        };
        let manifest = String::from_utf8_lossy(&unpack("manifest.toml")?).parse::<toml::Table>();
        let options = match manifest.map_err(|error| damaged("manifest.toml", &error.message()))?.remove("options") {
            Some(toml::Value::Table(options)) => options,
            _ => toml::Table::new(),
        };
        Ok(Archive { program: unpack("program")?, options })
    }
}

/// The standard library's archives in an installation of Dafny, which is not started.
pub fn standard_libraries(executable: Option<&Path>) -> Option<Vec<PathBuf>> {
    let launcher = Installation::find(executable).ok()?.path.canonicalize().ok()?;
    let beside = launcher.parent()?;
    // A package manager installs a script that names the real program; `dotnet tool` keeps it in a store.
    let mut script = Vec::new();
    fs::File::open(&launcher).ok()?.take(MAX_SCRIPT_BYTES).read_to_end(&mut script).ok()?;
    let script = String::from_utf8(script).unwrap_or_default();
    let words = script.split(['"', '\'', '\n']).chain(script.split_whitespace());
    let named = words.filter_map(|word| Some(Path::new(word).parent().filter(|it| it.is_absolute())?.to_owned()));
    let store = format!("{}/.store/dafny/*/dafny/*/tools/*/any", glob::Pattern::escape(&beside.to_string_lossy()));
    let mut folders = [beside.to_owned()].into_iter().chain(named).chain(glob::glob(&store).ok()?.flatten());
    let folder = folders.find(|folder| folder.join(STANDARD[0]).is_file())?;
    Some(STANDARD.iter().map(|name| folder.join(name)).filter(|path| path.is_file()).collect())
}
