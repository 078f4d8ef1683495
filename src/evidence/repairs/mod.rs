//! Searches for edits under which a member's tests pass.
//!
//! Small edits are tried one by one on patched code. Larger ones leave a hole, which thousands of expressions fill
//! at once in [`partition`]. The search only says what works and how much it changes; rules decide what is likely.

mod bench;
mod blind;
mod claim;
mod disputes;
mod expressions;
mod frame;
mod holes;
mod partition;
mod pool;
mod precondition;
mod search;
mod sites;
mod statements;
mod terms;
#[cfg(test)]
mod tests;
mod text;
mod traits;
pub mod trials;

use serde::{Deserialize, Serialize};

pub use blind::untested;
pub use search::{guarded, search};

use super::change::Change;
use super::edits::{EditKind, Flaw};

use crate::dafny::Place;
use crate::tools::cache::Record;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Repairs {
    /// Every test passes under each of these, unless it is untested.
    pub complete: Vec<Repair>,
    /// Places where an edit helps that share of the failing tests and breaks no passing one.
    pub partial: Vec<(Place, f64)>,
    /// Places where other values rescue that share of the failing tests, although no one expression gives them.
    pub angelic: Vec<(Place, f64)>,
    /// Whether the budget ran out before anything was found.
    pub cut_short: bool,
}

impl Record for Repairs {
    const KIND: &'static str = "repairs";
    const VERSION: u32 = 1;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub changes: Vec<Change>,
    /// What is changed, or what follows a gap; then the other places that it involves.
    pub places: Vec<Place>,
    /// As listed for the `Repair` relation in `rules/schema.dl`.
    pub kind: String,
    pub role: EditKind,
    /// In tokens.
    pub added: u32,
    pub removed: u32,
    pub traits: Vec<Trait>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trait {
    /// Some test that passed before now gets another result.
    ChangesResults,
    /// Some code that tests ran is now run by none.
    LeavesDeadCode,
    RevivesDeadCode,
    /// A variable that nothing read is now read, or the reverse.
    UsesIdleVariable,
    LeavesIdleVariable,
    /// The new text already occurs in the member.
    Familiar,
    /// Another member that failed its tests now passes them.
    MendsOthers,
    /// The member cannot be run, so only Dafny can judge it.
    Untested,
    /// It only makes a comparison strict or not, which changes its outcome for one value.
    Boundary,
    /// It passes only by gutting the code. It still says where the fault may be, but is never offered.
    Degenerate,
    /// One of the reasons why it is degenerate.
    Flawed(Flaw),
    /// The claim that fails may as well be wrong as the code that this edits. It is shown, but never written.
    Disputed,
}

impl Repair {
    /// Whether `fix` may use it without a flag, once Dafny has verified it.
    pub fn is_acceptable(&self) -> bool {
        self.role != EditKind::Contract
            && !self.traits.iter().any(|it| matches!(it, Trait::Degenerate | Trait::Disputed))
    }
}

/// An edit that is yet to be tried.
#[derive(Clone, Debug)]
struct Candidate {
    changes: Vec<Change>,
    places: Vec<Place>,
    kind: &'static str,
}

impl Candidate {
    fn new(kind: &'static str, at: Place, change: Change) -> Candidate {
        Candidate { changes: vec![change], places: vec![at], kind }
    }
}
