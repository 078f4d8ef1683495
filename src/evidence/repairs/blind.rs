//! Edits for a member that cannot be run. Only Dafny can judge them, so they are few, and near its errors.

use super::bench::Bench;
use super::sites::Subject;
use super::{Repairs, Trait, expressions, statements, traits};
use crate::dafny::Place;
use crate::evidence::change;
use crate::evidence::edits::Roles;
use crate::evidence::suite::Suite;
use crate::sorting::SharedSort;

const MAX_EDITS: usize = 16;

/// The kinds of edit worth a proof attempt, the likeliest first.
const KINDS: &[&str] = &["sign", "operator", "constant", "variable", "exchange", "swap", "negation"];

/// `trail` has the statements of Dafny's counterexamples, the last first.
pub fn untested(suite: &mut Suite, roles: &Roles, trail: &[Place]) -> Repairs {
    let subjects = [Subject::new(&suite.code.world, suite.routine)];
    let (subject, mut bench) = (&subjects[0], Bench::new(&mut suite.code, suite.routine, &subjects, roles, &[]));
    let classifier = traits::classifier(&bench, &suite.recipe);
    let distance = |place: Place| {
        subject.member.ancestors(place.node).find_map(|node| trail.iter().position(|step| *step == subject.place(node)))
    };
    let of_exprs = subject.exprs.iter().flat_map(|expr| expressions::edits(bench.code, subject, expr));
    let mut candidates: Vec<_> =
        of_exprs.chain(subject.stmts.iter().flat_map(|stmt| statements::edits(bench.code, subject, stmt))).collect();
    candidates
        .retain(|candidate| KINDS.contains(&candidate.kind) && bench.guarded_loop(&candidate.changes[0]).is_none());
    let turn = |kind| KINDS.iter().position(|known| *known == kind);
    candidates.order_by_key(|candidate| {
        (candidate.kind != KINDS[0], distance(candidate.places[0]).unwrap_or(usize::MAX), turn(candidate.kind))
    });
    let mut complete = Vec::new();
    for candidate in candidates {
        if complete.len() < MAX_EDITS
            && bench.with(&candidate.changes, |_| ()).is_some()
            && let Some(mut repair) = traits::describe(&mut bench, candidate)
            && let Some(edited) = change::applied(subject.program, &repair.changes)
            && let found = classifier.classify(&edited)
            && found.flaws.is_empty()
        {
            repair.role = found.kind;
            repair.traits.push(Trait::Untested);
            complete.push(repair);
        }
    }
    Repairs { complete, ..Repairs::default() }
}
