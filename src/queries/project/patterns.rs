//! Paths and patterns as a project file means them: only `*` and `**` are special, and case does not matter.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use glob::{MatchOptions, Pattern};

const MATCHING: MatchOptions =
    MatchOptions { case_sensitive: false, require_literal_separator: true, require_literal_leading_dot: false };

pub(super) struct Patterns {
    includes: Vec<Pattern>,
    excludes: Vec<Pattern>,
}

impl Patterns {
    pub fn new(includes: &BTreeSet<PathBuf>, excludes: &BTreeSet<PathBuf>) -> Patterns {
        let compile_all = |all: &BTreeSet<PathBuf>| all.iter().filter_map(|pattern| compile(pattern)).collect();
        Patterns { includes: compile_all(includes), excludes: compile_all(excludes) }
    }

    /// To exclude a folder excludes all that is in it.
    pub fn accept(&self, path: &Path) -> bool {
        let matches = |all: &[Pattern], path: &Path| all.iter().any(|it| it.matches_path_with(path, MATCHING));
        matches(&self.includes, path) && !path.ancestors().any(|path| matches(&self.excludes, path))
    }
}

fn compile(pattern: &Path) -> Option<Pattern> {
    let mut text = PathBuf::new();
    for part in pattern.components() {
        let Component::Normal(name) = part else {
            text.push(part);
            continue;
        };
        let name = name.to_string_lossy();
        // `**.dfy` is short for `**/*.dfy`.
        if name == "**" || name.starts_with("**.") {
            text.push("**");
        }
        if name != "**" {
            let mut characters: Vec<char> = name.chars().collect();
            characters.dedup_by(|a, b| (*a, *b) == ('*', '*'));
            text.push(Vec::from_iter(String::from_iter(characters).split('*').map(Pattern::escape)).join("*"));
        }
    }
    Pattern::new(&text.to_string_lossy()).ok()
}

/// Where the matches of a pattern lie, and how many levels below it at most.
pub(super) fn search_root(pattern: &Path) -> (PathBuf, usize) {
    let is_literal = |part: &Component| !part.as_os_str().as_encoded_bytes().contains(&b'*');
    let root: PathBuf = pattern.components().take_while(is_literal).collect();
    let levels = pattern.components().count() - root.components().count();
    (root, if pattern.to_string_lossy().contains("**") { usize::MAX } else { levels })
}

/// Without `.` and `..`. As in Dafny, links are not resolved.
pub fn absolute(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            Component::CurDir => {}
            part => plain.push(part),
        }
    }
    plain
}

/// An absolute path as the user would write it: from the working folder if `model` is written so and it lies there.
pub fn shown_like(model: &Path, path: &Path) -> PathBuf {
    let here = std::env::current_dir().ok().filter(|_| model.is_relative());
    here.and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path).to_owned()
}
