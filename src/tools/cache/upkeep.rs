//! Measuring and pruning a cache.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use super::{Cache, LAYOUT, UNFINISHED_PREFIX};

/// An unfinished file of this age belongs to a writer that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// An amount of entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub entries: u64,
    pub bytes: u64,
}

impl Usage {
    fn add(&mut self, entry: &Entry) {
        self.entries += 1;
        self.bytes += entry.bytes;
    }
}

/// Which entries to remove. The default removes only what killed writers left behind.
#[derive(Clone, Copy, Debug, Default)]
pub struct Prune {
    /// Remove entries written longer ago than this.
    pub older_than: Option<Duration>,
    /// Remove the oldest entries until the rest fit in this many bytes.
    pub keep_bytes: Option<u64>,
}

struct Entry {
    path: PathBuf,
    kind: String,
    bytes: u64,
    age: Duration,
    unfinished: bool,
}

impl Cache {
    /// The size of each kind of record, all its versions together.
    pub fn usage(&self) -> BTreeMap<String, Usage> {
        let mut kinds = BTreeMap::<String, Usage>::new();
        for entry in self.entries().filter(|entry| !entry.unfinished) {
            kinds.entry(entry.kind.clone()).or_default().add(&entry);
        }
        kinds
    }

    /// Removes entries and says how much that was.
    pub fn prune(&self, prune: Prune) -> io::Result<Usage> {
        let mut entries: Vec<Entry> = self.entries().collect();
        entries.sort_by(|a, b| (a.age, &a.path).cmp(&(b.age, &b.path)));
        let (mut seen_bytes, mut removed) = (0, Usage::default());
        for entry in entries {
            let unwanted = if entry.unfinished {
                entry.age > ABANDONED_AFTER
            } else {
                seen_bytes += entry.bytes;
                prune.older_than.is_some_and(|age| entry.age >= age)
                    || prune.keep_bytes.is_some_and(|bytes| seen_bytes > bytes)
            };
            if unwanted {
                match fs::remove_file(&entry.path) {
                    Ok(()) => removed.add(&entry),
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(removed)
    }

    /// Only files named as this module names them, since the folder may hold the user's own files too.
    fn entries(&self) -> impl Iterator<Item = Entry> {
        let now = SystemTime::now();
        WalkDir::new(self.folder.join(LAYOUT)).min_depth(3).max_depth(3).into_iter().filter_map(move |file| {
            let file = file.ok()?;
            let name = file.file_name().to_str()?;
            let unfinished = name.starts_with(UNFINISHED_PREFIX);
            let is_entry = name.len() == 62 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
            let metadata = file.metadata().ok().filter(|metadata| metadata.is_file() && (unfinished || is_entry))?;
            let kind = file.path().parent()?.parent()?.file_stem()?.to_string_lossy().into_owned();
            let age = now.duration_since(metadata.modified().ok()?).unwrap_or_default();
            Some(Entry { path: file.path().to_owned(), kind, bytes: metadata.len(), age, unfinished })
        })
    }
}
