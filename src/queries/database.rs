//! The salsa database: its inputs, which are files, and what all queries share.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use salsa::Setter;

use super::{Error, Options, ToolUse};
use crate::dafny::source::MAX_FILE_BYTES;
use crate::tools::cache::Cache;
use crate::tools::dafny::{Dafny, Settings};

#[salsa::input]
pub struct File {
    /// As it was first asked for.
    pub path: PathBuf,
    /// Or why it cannot be read.
    pub bytes: Result<Arc<[u8]>, String>,
}

#[salsa::db]
pub trait Db: salsa::Database {
    fn context(&self) -> &Context;
    /// The one input for a file under any of its names. It is read when first asked for.
    fn file(&self, path: &Path) -> File;
}

/// What never changes during an analysis, and so is not tracked. Making one does no work.
pub struct Context {
    pub options: Options,
    pub cache: Cache,
    pub dafny: Dafny,
}

impl Context {
    pub fn new(options: Options) -> Context {
        let cache = Cache::new(options.cache.clone().unwrap_or_else(Cache::default_folder));
        let arguments = options.dafny_options.clone();
        let (executable, deadline) = (options.dafny.clone(), options.dafny_timeout);
        let settings = Settings { executable, arguments, offline: options.tools != ToolUse::Run, deadline };
        Context { dafny: Dafny::new(settings, cache.clone()), options, cache }
    }
}

#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    pub context: Arc<Context>,
    files: Arc<Mutex<BTreeMap<PathBuf, Opened>>>,
    /// The queries that were executed, as opposed to answered from memory.
    #[cfg(test)]
    pub executed: Arc<Mutex<Vec<salsa::DatabaseKeyIndex>>>,
}

#[derive(Clone, Copy)]
struct Opened {
    file: File,
    /// Whether a front end supplies the text, so that the disk is not consulted.
    supplied: bool,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn context(&self) -> &Context {
        &self.context
    }

    fn file(&self, path: &Path) -> File {
        let open = || Opened { file: File::new(self, path.to_owned(), read(path)), supplied: false };
        lock(&self.files).entry(identity(path)).or_insert_with(open).file
    }
}

impl Database {
    #[cfg(not(test))]
    pub fn new(context: Arc<Context>) -> Database {
        Database { storage: salsa::Storage::default(), context, files: Arc::default() }
    }

    #[cfg(test)]
    pub fn new(context: Arc<Context>) -> Database {
        let executed = Arc::<Mutex<Vec<_>>>::default();
        let log = Arc::clone(&executed);
        let storage = salsa::Storage::new(Some(Box::new(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                lock(&log).push(database_key);
            }
        })));
        Database { storage, context, files: Arc::default(), executed }
    }

    /// Gives a file this text, or with `None` the text on disk.
    pub fn set_text(&mut self, path: &Path, text: Option<Vec<u8>>) {
        let (file, supplied) = (self.file(path), text.is_some());
        lock(&self.files).insert(identity(path), Opened { file, supplied });
        self.set_bytes(file, text.map_or_else(|| read(path), |text| Ok(text.into())));
    }

    /// Rereads the files that come from disk, and says whether any changed.
    pub fn reread(&mut self) -> bool {
        let from_disk: Vec<Opened> = lock(&self.files).values().filter(|opened| !opened.supplied).copied().collect();
        from_disk.into_iter().fold(false, |changed, Opened { file, .. }| {
            let bytes = read(file.path(self));
            self.set_bytes(file, bytes) | changed
        })
    }

    fn set_bytes(&mut self, file: File, bytes: Result<Arc<[u8]>, String>) -> bool {
        let changed = *file.bytes(self) != bytes;
        if changed {
            drop(file.set_bytes(self).to(bytes));
        }
        changed
    }
}

/// Marks the running query's failure as one that may pass: it is tried again after any edit or `Analysis::retry`.
/// Messages with positions need this too, since the views that their queries read ignore positions.
pub fn transient(db: &dyn Db, error: impl Into<Error>) -> Error {
    db.report_untracked_read();
    error.into()
}

/// For tools to call while they wait. It cancels by unwinding, so that no query stores half an answer.
pub fn poll_cancelled(db: &dyn Db) -> bool {
    db.unwind_if_revision_cancelled();
    false
}

/// No update under these locks is left half done by a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The same for every name of a file, even of one that is not saved yet.
fn identity(path: &Path) -> PathBuf {
    let in_real_folder = || {
        let absolute = std::path::absolute(path).ok()?;
        Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?))
    };
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.to_owned())
}

/// Reads one byte past the limit at most, which is enough for the file to be refused.
fn read(path: &Path) -> Result<Arc<[u8]>, String> {
    let mut bytes = Vec::with_capacity(8192);
    match fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Ok(_) => Ok(bytes.into()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err("there is no such file; check the path".into()),
        Err(error) => Err(format!("{error}; check that it is a file that you may read")),
    }
}
