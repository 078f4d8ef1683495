//! The only module that knows how results are stored on disk.
//!
//! An entry is the file `v1/KIND.VERSION/ab/cdef…`, named by its key. It holds a magic number, a checksum and a bincode
//! value. There is no index and no lock: entries appear by an atomic rename, so writers can run at once or be killed,
//! and two caches merge by copying one over the other.

#[cfg(test)]
mod tests;
mod upkeep;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bincode::config::Config;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use upkeep::Prune;

/// The folder for this layout of entries.
const LAYOUT: &str = "v1";
const MAGIC: &[u8; 4] = b"FLC1";
const CHECKSUM_LENGTH: usize = 16;
const ENTRY_LIMIT: usize = 256 << 20;
/// What the default folder may take on disk.
const DEFAULT_BOUND: u64 = 512_000_000;
const UNFINISHED_PREFIX: &str = ".unfinished-";

fn encoding() -> impl Config {
    bincode::config::standard().with_limit::<ENTRY_LIMIT>()
}

/// A type that can be stored.
///
/// bincode is positional, so a changed type may decode an old entry into wrong values: raise `VERSION` with every change
/// to the type, to a type within it, or to its meaning. Tagged enums and skipped fields cannot be decoded at all.
pub trait Record: Serialize + DeserializeOwned {
    /// The folder's name, in lower case with hyphens.
    const KIND: &'static str;
    const VERSION: u32;
}

/// A hash of everything that a record depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Key([u8; 32]);

impl Key {
    /// Hashes a value, typically a tuple. Strings and lists carry their lengths, so parts cannot run into each other.
    pub fn of(parts: &impl Serialize) -> Self {
        let mut hasher = blake3::Hasher::new();
        bincode::serde::encode_into_std_write(parts, &mut hasher, bincode::config::standard())
            .expect("keys are made of plain data, and a hasher accepts any bytes");
        Self(*hasher.finalize().as_bytes())
    }
}

/// A cache folder. Clones share it.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: Arc<Path>,
    write_failure: Arc<OnceLock<String>>,
    /// In bytes on disk. A folder that the user named has none.
    bound: Option<u64>,
}

impl Cache {
    /// Nothing is created until the first entry is stored.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self { folder: folder.as_ref().into(), write_failure: Arc::default(), bound: None }
    }

    /// The default folder, which forgets its oldest entries when it is full.
    pub fn bounded_default() -> Self {
        Self { bound: Some(DEFAULT_BOUND), ..Self::new(Self::default_folder()) }
    }

    /// The platform's cache folder for this user, or `.faultline-cache` in the working directory if there is none.
    pub fn default_folder() -> PathBuf {
        dirs::cache_dir().map_or_else(|| ".faultline-cache".into(), |folder| folder.join("faultline"))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// An entry that is missing, unreadable or damaged is a miss.
    pub fn get<R: Record>(&self, key: Key) -> Option<R> {
        let file = File::open(self.path::<R>(key)).ok()?;
        let mut bytes = Vec::with_capacity(4096);
        file.take(ENTRY_LIMIT as u64).read_to_end(&mut bytes).ok()?;
        let (stored_checksum, payload) = bytes.strip_prefix(MAGIC)?.split_at_checked(CHECKSUM_LENGTH)?;
        (stored_checksum == checksum(key, payload)).then(|| decode(payload))?
    }

    /// Stores a record. A failure costs only time on the next run, so it becomes a [`Cache::note`].
    pub fn put<R: Record>(&self, key: Key, record: &R) {
        if let Err(error) = self.write(key, record) {
            self.write_failure.get_or_init(|| {
                let folder = self.folder.display();
                format!("results could not be saved in {folder} ({error}); choose another folder with --cache")
            });
        }
    }

    /// What to tell the user if a record could not be stored.
    pub fn note(&self) -> Option<&str> {
        self.write_failure.get().map(String::as_str)
    }

    fn write<R: Record>(&self, key: Key, record: &R) -> io::Result<()> {
        let payload = bincode::serde::encode_to_vec(record, encoding()).map_err(io::Error::other)?;
        let path = self.path::<R>(key);
        let folder = path.parent().unwrap_or(&self.folder);
        fs::create_dir_all(folder)?;
        // `File::create_new` leaves permissions to the user's umask, so that a cache can be shared.
        let mut file =
            tempfile::Builder::new().prefix(UNFINISHED_PREFIX).make_in(folder, |path| File::create_new(path))?;
        file.write_all(&[MAGIC.as_slice(), &checksum(key, &payload), &payload].concat())?;
        // No sync is needed: an entry torn by a power cut fails its checksum.
        file.persist(&path)?;
        self.make_room(key, &path, payload.len());
        Ok(())
    }

    fn path<R: Record>(&self, key: Key) -> PathBuf {
        let name = blake3::Hash::from_bytes(key.0).to_hex();
        let kind = format!("{}.{}", R::KIND, R::VERSION);
        self.folder.join(LAYOUT).join(kind).join(&name[..2]).join(&name[2..])
    }
}

fn decode<R: DeserializeOwned>(payload: &[u8]) -> Option<R> {
    let (record, length) = bincode::serde::decode_from_slice(payload, encoding()).ok()?;
    (length == payload.len()).then_some(record)
}

/// Covers the key too, so that an entry under the wrong name is a miss.
fn checksum(key: Key, payload: &[u8]) -> [u8; CHECKSUM_LENGTH] {
    let mut checksum = [0; CHECKSUM_LENGTH];
    blake3::Hasher::new().update(&key.0).update(payload).finalize_xof().fill(&mut checksum);
    checksum
}
