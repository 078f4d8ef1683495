//! All files of a project and its libraries, indexed so that finding what one of them needs costs only that much.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::database::identity;
use crate::dafny::SourceFile;
use crate::dafny::needs::{Offer, Part};

pub struct Survey {
    index: Index,
    /// Whether each source is in a library, by its identity.
    in_library: FxHashMap<PathBuf, bool>,
    /// Those that the project or its files name.
    pub archives: Vec<PathBuf>,
}

struct Files {
    sources: Vec<Arc<SourceFile>>,
    unpacked: Vec<Arc<SourceFile>>,
}

self_cell::self_cell!(
    struct Index {
        owner: Files,
        #[covariant]
        dependent: Offer,
    }
);

impl Survey {
    /// `libraries` are indices of `sources`. `unpacked` has the programs of all archives, the standard ones too.
    pub fn new(
        sources: Vec<Arc<SourceFile>>,
        libraries: &BTreeSet<usize>,
        archives: Vec<PathBuf>,
        unpacked: Vec<Arc<SourceFile>>,
    ) -> Survey {
        let roles = sources.iter().enumerate().map(|(index, file)| (identity(&file.path), libraries.contains(&index)));
        let in_library = roles.collect();
        let index = Index::new(Files { sources, unpacked }, |Files { sources, unpacked }| {
            let modules = unpacked.iter().flat_map(|file| Part::modules(file));
            Offer::new(sources.iter().map(|file| Part::whole(file)).chain(modules).collect())
        });
        Survey { index, in_library, archives }
    }

    /// `None` for a file that is not among the sources.
    pub fn is_in_library(&self, path: &Path) -> Option<bool> {
        self.in_library.get(&identity(path)).copied()
    }

    /// The sources that these parts can depend on, in the project's order.
    pub fn needed_by(&self, taken: &[Part]) -> Vec<PathBuf> {
        let (needed, sources) = (self.index.borrow_dependent().needed_by(taken), &self.index.borrow_owner().sources);
        needed.into_iter().filter_map(|index| Some(sources.get(index)?.path.clone())).collect()
    }
}
