//! Finds the files of a batch and works through them in parallel, with results in a fixed order.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use indicatif::{ProgressBar, ProgressStyle};
use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use crate::queries::STACK_SIZE;

/// A file to analyse, or a folder that gave none.
pub struct Found {
    pub path: PathBuf,
    pub problem: Option<String>,
}

/// Files stay in the order given, each once. A folder gives its `.dfy` files by name, hidden ones left out.
pub fn find_files(paths: &[PathBuf]) -> Vec<Found> {
    let mut found = Vec::new();
    for path in paths {
        if path.is_dir() {
            found.extend(search(path));
        } else {
            found.push(Found { path: path.clone(), problem: None });
        }
    }
    let mut seen = FxHashSet::default();
    found.retain(|file| seen.insert(file.path.clone()));
    found
}

fn search(folder: &Path) -> Vec<Found> {
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    // A broken link is reported in its turn, but a pipe would be waited on for ever.
    let is_file = |path: &Path| path.is_file() || !path.exists();
    let is_dafny = |path: &Path| path.extension().is_some_and(|extension| extension == "dfy") && is_file(path);
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible);
    let mut found: Vec<_> = entries
        .filter_map(|entry| match entry {
            Ok(entry) => is_dafny(entry.path()).then(|| Found { path: entry.into_path(), problem: None }),
            Err(error) => {
                let problem = Some(format!("{error}; check the folder's permissions"));
                Some(Found { path: error.path().unwrap_or(folder).to_owned(), problem })
            }
        })
        .collect();
    if found.is_empty() {
        let problem = format!("there are no .dfy files under {}; name a Dafny file or its folder", folder.display());
        found.push(Found { path: folder.to_owned(), problem: Some(problem) });
    }
    found
}

/// Calls `work` on several threads, and `take` on this one in the order of `items`, until that breaks.
pub fn for_each_in_order<Item: Sync, Done: Send, Stop>(
    items: &[Item],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&Item) -> Done + Sync,
    mut take: impl FnMut(&Item, Done) -> ControlFlow<Stop>,
) -> ControlFlow<Stop> {
    if let [only] = items {
        return take(only, work(only));
    }
    let jobs = jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    // indicatif draws only on a terminal.
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left");
    let bar = ProgressBar::new(items.len() as u64).with_style(style.expect("the template is valid"));
    let next = AtomicUsize::new(0);
    let ending = thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(jobs.min(items.len()));
        for _ in 0..jobs.min(items.len()) {
            let (sender, next, work) = (sender.clone(), &next, &work);
            let worker = move || loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                if items.get(index).is_none_or(|item| sender.send((index, work(item))).is_err()) {
                    break;
                }
            };
            if thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, worker).is_err() {
                break;
            }
        }
        drop(sender);
        let (mut early, mut taken) = (BTreeMap::new(), 0);
        for (index, done) in receiver {
            bar.inc(1);
            early.insert(index, done);
            while let Some(done) = early.remove(&taken) {
                bar.suspend(|| take(&items[taken], done))?;
                taken += 1;
            }
        }
        // Items are left only if the system refused to start any thread.
        items[taken..].iter().try_for_each(|item| take(item, work(item)))
    });
    bar.finish_and_clear();
    ending
}
