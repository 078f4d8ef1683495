//! Remembers finished cases, so that a batch that was killed goes on where it stopped.
//!
//! A journal is named after everything that decides its rows, holds a line of JSON for each case, and is removed when
//! its batch ends. Losing it costs only time, so trouble with it never stops a batch.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use crate::front::evaluation::digest;
use crate::front::evaluation::results::{SCHEMA, Scored, Setup, Shard};

pub struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    /// `work` names whatever else distinguishes this batch from another with the same setup.
    pub fn open(cache: &Path, setup: &Setup, shard: Option<Shard>, work: &str) -> io::Result<Journal> {
        // Two builds can have the same version and rank differently.
        let build = std::env::current_exe().and_then(fs::metadata).and_then(|binary| binary.modified()).ok();
        let key = digest(&serde_json::to_vec(&(setup, shard, work, format!("{build:?}")))?);
        let folder = cache.join(format!("batches-v{SCHEMA}"));
        fs::create_dir_all(&folder)?;
        let path = folder.join(format!("{key}.jsonl"));
        let file = File::options().create(true).append(true).read(true).open(&path)?;
        Ok(Journal { path, file })
    }

    /// The cases that earlier runs finished, by their index. Damaged lines are skipped.
    pub fn finished(&self, setup: &Setup) -> BTreeMap<usize, Scored> {
        let lines = BufReader::new(&self.file).split(b'\n').map_while(Result::ok);
        let cases = lines.filter_map(|line| serde_json::from_slice::<Scored>(&line).ok());
        cases.filter(|scored| scored.fits(setup)).map(|scored| (scored.index, scored)).collect()
    }

    /// A case with an error is left out, so that it is tried again.
    pub fn record(&self, scored: &Scored) {
        // The line break comes first, to cut off what a killed run left half written.
        let mut line = vec![b'\n'];
        if scored.problems().next().is_none() && serde_json::to_writer(&mut line, scored).is_ok() {
            (&self.file).write_all(&line).ok();
        }
    }

    pub fn remove(self) {
        drop(self.file);
        fs::remove_file(&self.path).ok();
        // This fails, as it should, while other batches have journals there.
        self.path.parent().map(fs::remove_dir);
    }
}
