//! Marks the repairs of code that have a rival reading as good, which only the whole set of repairs shows.

use rustc_hash::FxHashSet;

use super::text::tokens;
use super::traits::size;
use super::{Repair, Trait};
use crate::evidence::change::Change;
use crate::evidence::edits::EditKind;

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
pub fn against_a_premise(repairs: &mut [Repair]) {
    if repairs.iter().any(|repair| repair.kind == "requires") {
        dispute(repairs, |repair| repair.traits.contains(&Trait::ChangesResults));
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
