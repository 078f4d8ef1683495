//! Lets work of any layer stop when the question that it serves is cancelled.

/// Unwinds to the start of this thread's question if that is cancelled, so that nothing stores half an answer.
///
/// It takes a few nanoseconds, and does nothing outside a question. Every loop that can last calls it, mostly by way
/// of the parser, the checker or the interpreter. No lock may be held across it.
#[inline]
pub fn checkpoint() {
    #[cfg(test)]
    PASSED.set(PASSED.get() + 1);
    salsa::with_attached_database(|db| db.unwind_if_revision_cancelled());
}

#[cfg(test)]
thread_local!(static PASSED: std::cell::Cell<u64> = const { std::cell::Cell::new(0) });

/// How many checkpoints the work passes.
#[cfg(test)]
pub fn count<T>(work: impl FnOnce() -> T) -> u64 {
    let before = PASSED.get();
    work();
    PASSED.get() - before
}
