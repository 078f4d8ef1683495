//! The salsa database: its inputs, which are files, and what all queries share.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use salsa::Setter;

use super::{Error, Options, ToolUse};
use crate::dafny::source::MAX_FILE_BYTES;
use crate::tools::cache::Cache;
use crate::tools::dafny::{Dafny, Settings};
use crate::tools::process::Cancelled;

#[salsa::input]
pub struct File {
    /// As it was first asked for.
    pub path: PathBuf,
    /// Or why it cannot be read.
    pub bytes: Result<Arc<[u8]>, String>,
}

/// Every query that uses tools reads this, so raising it runs them again; successes come back from the disk cache.
#[salsa::input(singleton)]
struct Attempt {
    #[returns(copy)]
    number: u64,
}

#[salsa::db]
pub trait Db: salsa::Database {
    fn context(&self) -> &Context;
    /// The one input for a file under any of its names. It is read when first asked for.
    fn file(&self, path: &Path) -> File;
    /// Whether a tool has failed in the current attempt.
    fn tool_failed(&self) -> &AtomicBool;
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
    tool_failed: Arc<AtomicBool>,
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

    fn tool_failed(&self) -> &AtomicBool {
        &self.tool_failed
    }
}

impl Database {
    pub fn new(context: Arc<Context>) -> Database {
        let executed = Arc::<Mutex<Vec<_>>>::default();
        let log = Arc::clone(&executed);
        let record = move |event: salsa::Event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                lock(&log).push(database_key);
            }
        };
        let db = Database {
            storage: salsa::Storage::new(if cfg!(test) { Some(Box::new(record)) } else { None }),
            context,
            files: Arc::default(),
            tool_failed: Arc::default(),
            #[cfg(test)]
            executed,
        };
        Attempt::new(&db, 0);
        db
    }

    /// Starts a new attempt if a tool has failed in this one.
    pub fn forget_tool_failures(&mut self) {
        if self.tool_failed.swap(false, Ordering::Relaxed) {
            let attempt = Attempt::get(self);
            let next = attempt.number(self) + 1;
            attempt.set_number(self).to(next);
        }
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
            self.forget_tool_failures();
        }
        changed
    }
}

/// Runs the part of a query that needs outside programs. `work` gets the check to call while it waits, which cancels
/// by unwinding so that no query stores half an answer.
///
/// A failure lasts only until the next edit or `Analysis::retry`: its cause may pass, and its message may hold
/// positions, which the views that the query reads ignore.
pub fn with_tools<T, E: Into<Error>>(db: &dyn Db, work: impl FnOnce(Cancelled) -> Result<T, E>) -> Result<T, Error> {
    // An untracked read would not do: salsa dates a later success by its inputs alone, and takes it for old news.
    Attempt::get(db).number(db);
    let cancelled = || {
        db.unwind_if_revision_cancelled();
        false
    };
    work(&cancelled).map_err(|error| {
        db.tool_failed().store(true, Ordering::Relaxed);
        error.into()
    })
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
