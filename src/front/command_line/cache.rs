//! `faultline cache`

use std::path::PathBuf;
use std::time::Duration;

use indicatif::DecimalBytes;

use super::{Error, Outcome, print};
use crate::tools::cache::{Cache, Prune};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// The cache's folder [default: the user's cache folder]
    #[arg(long, value_name = "DIR", env = "FAULTLINE_CACHE", global = true)]
    cache: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the number and size of the entries of each kind (the default)
    Size,
    /// Remove entries; that costs only the time to gather them again
    #[command(group = clap::ArgGroup::new("which").required(true).multiple(true))]
    Prune {
        /// Remove the entries written more than this many days ago
        #[arg(long, value_name = "DAYS", group = "which")]
        older_than: Option<u32>,
        /// Remove the oldest entries until the rest fit in this many megabytes
        #[arg(long, value_name = "MB", group = "which")]
        max_size: Option<u32>,
        /// Remove every entry
        #[arg(long, group = "which")]
        all: bool,
    },
}

impl Args {
    pub fn run(self) -> Outcome {
        let cache = Cache::new(self.cache.unwrap_or_else(Cache::default_folder));
        let folder = cache.folder().display();
        if let Some(Action::Prune { older_than, max_size, all }) = self.action {
            let older_than = older_than.map(|days| Duration::from_secs(u64::from(days) * 24 * 60 * 60));
            let keep_bytes = if all { Some(0) } else { max_size.map(|size| u64::from(size) * 1_000_000) };
            let removed = cache.prune(Prune { older_than, keep_bytes }).map_err(|error| {
                Error::Usage(format!("cannot remove entries from {folder} ({error}); check its permissions"))
            })?;
            print(|out| writeln!(out, "entries removed: {} ({})", removed.entries, DecimalBytes(removed.bytes)))?;
        }
        let usage = cache.usage();
        let total = usage.values().fold((0, 0), |(entries, bytes), kind| (entries + kind.entries, bytes + kind.bytes));
        let kinds = usage.iter().map(|(name, kind)| (name.as_str(), (kind.entries, kind.bytes)));
        print(|out| {
            writeln!(out, "{folder}\n{:<20} {:>8} {:>11}", "kind", "entries", "size")?;
            kinds.chain([("total", total)]).try_for_each(|(name, (entries, bytes))| {
                writeln!(out, "{name:<20} {entries:>8} {:>11}", DecimalBytes(bytes).to_string())
            })
        })?;
        Ok(0)
    }
}
