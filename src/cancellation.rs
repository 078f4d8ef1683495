//! Lets work of any layer stop when the question that it serves is cancelled.

/// Unwinds to the start of this thread's question if that is cancelled, so that nothing stores half an answer.
///
/// It takes a few nanoseconds, and does nothing outside a question. Every loop that can last calls it, mostly by way
/// of the parser, the checker or the interpreter. No lock may be held across it.
#[inline]
pub fn checkpoint() {
    salsa::with_attached_database(|db| db.unwind_if_revision_cancelled());
}
