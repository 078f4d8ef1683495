//! The tests of the last few members, since each kind of evidence starts from the same ones.

use std::cell::RefCell;

use super::Test;
use crate::dafny::interpreter::End;
use crate::tools::cache::Key;

const KEPT: usize = 16;

/// The tests, and why the preconditions could not be evaluated.
pub type Found = (Vec<Test>, Option<End>);

thread_local! {
    /// Values share their parts within one thread only, so no query can hold them.
    static RECENT: RefCell<Vec<(Key, Found)>> = RefCell::default();
}

/// What `search` gives, which `key` must determine.
pub fn tests(key: Key, search: impl FnOnce() -> Found) -> Found {
    let known = RECENT.with_borrow(|all| all.iter().find(|(other, _)| *other == key).map(|(_, found)| found.clone()));
    known.unwrap_or_else(|| {
        let found = search();
        RECENT.with_borrow_mut(|all| {
            all.insert(0, (key, found.clone()));
            all.truncate(KEPT);
        });
        found
    })
}
