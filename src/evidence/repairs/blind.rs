//! Edits for a member that cannot be run. Only Dafny can judge them, so they are few, and near its errors.

use super::bench::Bench;
use super::sites::Subject;
use super::{Repairs, Trait, expressions, statements, traits};
use crate::dafny::Place;
use crate::evidence::suite::Suite;

const MAX_EDITS: usize = 16;

/// The kinds of edit worth a proof attempt, the likeliest first.
const KINDS: &[&str] = &["sign", "operator", "constant", "variable", "exchange", "swap", "negation"];

/// `trail` has the statements of Dafny's counterexamples, the last first.
pub fn untested(suite: &mut Suite, trail: &[Place]) -> Repairs {
    let subjects = [Subject::new(&suite.code.world, suite.routine)];
    let (subject, mut bench) = (&subjects[0], Bench::new(&mut suite.code, suite.routine, &subjects, &[]));
    let distance = |place: Place| {
        subject.member.ancestors(place.node).find_map(|node| trail.iter().position(|step| *step == subject.place(node)))
    };
    let of_exprs = subject.exprs.iter().flat_map(|expr| expressions::edits(bench.code, subject, expr));
    let mut candidates: Vec<_> =
        of_exprs.chain(subject.stmts.iter().flat_map(|stmt| statements::edits(bench.code, subject, stmt))).collect();
    candidates
        .retain(|candidate| KINDS.contains(&candidate.kind) && bench.guarded_loop(&candidate.changes[0]).is_none());
    let turn = |kind| KINDS.iter().position(|known| *known == kind);
    candidates.sort_by_key(|candidate| {
        (candidate.kind != KINDS[0], distance(candidate.places[0]).unwrap_or(usize::MAX), turn(candidate.kind))
    });
    let mut complete = Vec::new();
    for candidate in candidates {
        if complete.len() < MAX_EDITS && bench.with(&candidate.changes, |_| ()).is_some() {
            complete.extend(traits::describe(&mut bench, candidate));
        }
    }
    complete.iter_mut().for_each(|repair| repair.traits.push(Trait::Untested));
    Repairs { complete, ..Repairs::default() }
}
