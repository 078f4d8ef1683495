//! Marks the repairs of code that have a rival reading as good, which only the whole set of repairs shows.

use rustc_hash::FxHashSet;

use super::text::tokens;
use super::traits::size;
use super::{Repair, Trait};
use crate::dafny::interpreter::{Check, End};
use crate::dafny::syntax::ast::{ClauseKind, MemberDecl, clause_exprs};
use crate::evidence::change::Change;
use crate::evidence::edits::EditKind;
use crate::evidence::suite::Test;

fn is_open(repair: &Repair) -> bool {
    repair.role == EditKind::Code && repair.is_acceptable() && !repair.traits.contains(&Trait::MendsOthers)
}

fn dispute(repairs: &mut [Repair], is_doubtful: impl Fn(&Repair) -> bool) {
    repairs.iter_mut().filter(|it| is_open(it) && is_doubtful(it)).for_each(|it| it.traits.push(Trait::Disputed));
}

/// `Decode(Encode(x)) == x` does not say which of the two is wrong, if either can be mended as easily.
pub fn between_functions(repairs: &mut [Repair]) {
    let has_witness = repairs.iter().any(|it| it.is_acceptable() && it.traits.contains(&Trait::MendsOthers));
    let least = repairs.iter().filter(|it| is_open(it)).map(size).min();
    let smallest = repairs.iter().filter(|it| is_open(it) && Some(size(it)) == least);
    if !has_witness && smallest.map(|repair| repair.places[0].member).collect::<FxHashSet<_>>().len() > 1 {
        dispute(repairs, |_| true);
    }
}

/// A `requires` leaves alone all that worked. `a - b` for `a / b` does not, and passes only under a loose contract.
/// But code that breaks its promise on most inputs is wrong, whatever the others have in common.
pub fn against_a_premise(repairs: &mut [Repair], tests: &[Test]) {
    let is_promise = |check| matches!(check, Check::Postcondition | Check::InvariantOnEntry | Check::InvariantKept);
    let broken = tests.iter().filter(|test| test.run.violations.first().is_some_and(|it| is_promise(it.check))).count();
    if repairs.iter().any(|repair| repair.kind == "requires") && 2 * broken < tests.len() {
        dispute(repairs, |repair| repair.traits.contains(&Trait::ChangesResults));
    }
}

/// Code that keeps its contract may have a slip that only an invariant shows, but needs no new logic to suit one.
pub fn against_a_false_invariant(repairs: &mut [Repair], tests: &[Test], member: &MemberDecl) {
    let mut violations = tests.iter().flat_map(|test| &test.run.violations).peekable();
    if violations.peek().is_some()
        && violations.all(|it| matches!(it.check, Check::InvariantOnEntry | Check::InvariantKept))
        && tests.iter().all(|test| !test.fails() || test.run.end == End::Returned)
        && clause_exprs(&member.clauses, ClauseKind::Ensures).next().is_some()
    {
        dispute(repairs, |repair| matches!(repair.kind.as_str(), "guard" | "case" | "jump"));
    }
}

/// A bound does not say which value its subject should have, so a number that merely meets it is made up.
pub fn against_a_restated_bound(repairs: &mut [Repair]) {
    let is_number = |change: &Change| {
        let Change::Replace { text, .. } = change else { return false };
        tokens(text).iter().all(|word| *word == "-" || word.starts_with(|first: char| first.is_ascii_digit()))
    };
    if repairs.iter().any(|repair| matches!(repair.kind.as_str(), "requires" | "claim")) {
        dispute(repairs, |repair| repair.changes.iter().all(is_number));
    }
}
