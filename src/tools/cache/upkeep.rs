//! Measuring and pruning a cache.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use super::{Cache, Key, LAYOUT, UNFINISHED_PREFIX};
use crate::sorting::SharedSort;

/// An unfinished file of this age belongs to a writer that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// The runs of tools in the first stored format. Users kept these for `--offline` when nothing was ever pruned unasked.
const KEPT_FOR_EVER: [&str; 7] =
    ["dafny-program.1", "dafny-member.1", "dafny-paths.1", "dafny-variant.1", "solver.1", "daikon.1", "model-answer.1"];
/// Entries are spread evenly over this many folders of each kind, by the first byte of their keys.
const SHARDS: u64 = 256;
/// One in this many small entries is followed by a look at its shard.
const SMALL_ENTRIES_PER_LOOK: u8 = 8;
const SMALL_ENTRY_BYTES: usize = 16 << 10;

/// An amount of entries, and the room that they take on disk with their folders.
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
        for entry in entries(self.kinds(), 2).iter().filter(|entry| !entry.unfinished) {
            kinds.entry(entry.kind.clone()).or_default().add(entry);
        }
        kinds
    }

    /// Removes entries and says how much that was.
    pub fn prune(&self, prune: Prune) -> io::Result<Usage> {
        let entries = entries(self.kinds(), 2);
        let removed = remove(&entries, prune)?;
        for folder in entries.iter().filter_map(|entry| entry.path.parent()).collect::<BTreeSet<_>>() {
            // This fails, as it should, on a folder that still holds something.
            fs::remove_dir(folder).ok();
        }
        Ok(removed)
    }

    /// Holds the shard of a new entry to its share of the bound, so that no write waits for a walk of the whole cache.
    pub(super) fn make_room(&self, key: Key, new: &Path, length: usize) {
        let is_due = length > SMALL_ENTRY_BYTES || key.0[1].is_multiple_of(SMALL_ENTRIES_PER_LOOK);
        let Some(bound) = self.bound.filter(|_| is_due) else { return };
        let kinds = self.kinds().filter(|kind| KEPT_FOR_EVER.iter().all(|kept| !kind.ends_with(kept)));
        let mut entries = entries(kinds.map(|kind| kind.join(format!("{:02x}", key.0[0]))), 1);
        entries.retain(|entry| entry.path != new);
        // The entry is stored, and the next look will try again.
        remove(&entries, Prune { older_than: None, keep_bytes: Some(bound / SHARDS) }).ok();
    }

    fn kinds(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.folder.join(LAYOUT)).into_iter().flatten().flatten().map(|kind| kind.path())
    }
}

/// The entries that lie `depth` levels below these folders, newest first. The newest in a folder bears its cost.
fn entries(folders: impl Iterator<Item = PathBuf>, depth: usize) -> Vec<Entry> {
    let now = SystemTime::now();
    let walk = |folder| WalkDir::new(folder).follow_root_links(false).min_depth(depth).max_depth(depth);
    let mut entries: Vec<Entry> = folders.flat_map(walk).filter_map(|file| Entry::read(&file.ok()?, now)).collect();
    entries.order_by(|a, b| (a.age, &a.path).cmp(&(b.age, &b.path)));
    let mut counted = BTreeSet::new();
    for entry in entries.iter_mut().filter(|entry| !entry.unfinished) {
        let folder = entry.path.parent().filter(|folder| counted.insert(folder.to_path_buf()));
        entry.bytes += folder.and_then(|folder| folder.metadata().ok()).map_or(0, |metadata| on_disk(&metadata));
    }
    entries
}

fn remove(entries: &[Entry], prune: Prune) -> io::Result<Usage> {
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
                Ok(()) => removed.add(entry),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error),
            }
        }
    }
    Ok(removed)
}

impl Entry {
    /// Only a file named as this module names them, since the folder may hold the user's own files too.
    fn read(file: &walkdir::DirEntry, now: SystemTime) -> Option<Entry> {
        let name = file.file_name().to_str()?;
        let unfinished = name.starts_with(UNFINISHED_PREFIX);
        let is_entry = name.len() == 62 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let metadata =
            file.path().symlink_metadata().ok().filter(|metadata| metadata.is_file() && (unfinished || is_entry))?;
        let kind = file.path().parent()?.parent()?.file_stem()?.to_string_lossy().into_owned();
        let age = now.duration_since(metadata.modified().ok()?).unwrap_or_default();
        Some(Entry { path: file.path().to_owned(), kind, bytes: on_disk(&metadata), age, unfinished })
    }
}

/// Most entries are far smaller than the block that each takes.
fn on_disk(metadata: &fs::Metadata) -> u64 {
    #[cfg(unix)]
    return metadata.len().max(std::os::unix::fs::MetadataExt::blocks(metadata) * 512);
    #[cfg(not(unix))]
    return metadata.len().next_multiple_of(4096);
}
