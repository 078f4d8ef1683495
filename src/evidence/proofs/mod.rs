//! Why the proof of right code fails, and the hints that close it.
//!
//! `candidates` guesses, `sieve` keeps what real runs bear out, and `weakness` finds by experiment which loop or callee
//! needs which of it. None of that starts Dafny; `narrowing` and `search` do.

mod candidates;
mod cover;
mod forgetting;
mod frames;
mod goals;
mod hint;
mod loops;
mod narrowing;
mod refuted;
mod search;
mod sieve;
mod steps;
mod subject;
mod term;
#[cfg(test)]
mod tests;
mod weakness;

use serde::{Deserialize, Serialize};

use super::edits;
use super::suite::Suite;
use super::verifier::Obligation;
use crate::dafny::interpreter::Check;
use crate::dafny::syntax::ast::{ClauseKind, MemberKind};
use crate::dafny::types::World;
use crate::dafny::{MemberId, NodeId, Place, Program};
use crate::sorting::SharedSort;
use crate::tools::cache::Record;
pub use hint::{Hint, Plan, changes};
pub use narrowing::{Slowness, slowness, unproved_parts};
pub use refuted::{Conflict, Separator};
pub use search::{Proof, Search};
use sieve::Laboratory;
use subject::Subject;
pub use weakness::Trial;

/// What runs show about the proof of one member.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// Each call with what it calls.
    pub calls: Vec<(Place, MemberId)>,
    /// The statements before which, and the blocks at whose ends, Dafny needs what it cannot prove.
    pub sites: Vec<Place>,
    pub trials: Vec<Trial>,
    pub corrections: Vec<Plan>,
    /// They rewrite an assertion of a method whose `ensures` is loose, so it may be all that says what is wanted.
    pub disputes_corrections: bool,
    /// The code keeps an `ensures` that is tight, or the hints are only off by one.
    pub is_hint_at_fault: bool,
    pub conflict: Option<Conflict>,
    pub separator: Option<Separator>,
    /// What else Dafny may be asked about, best first; only from an exhaustive study.
    pub last_resorts: Vec<Plan>,
}

impl Record for Findings {
    const KIND: &'static str = "proofs";
    const VERSION: u32 = 1;
}

impl Findings {
    /// `errors` are Dafny's on the member, and `inferred` has more guesses at each loop's invariants.
    pub fn of(
        suite: &mut Suite,
        errors: &[Obligation],
        inferred: &[(NodeId, Vec<String>)],
        is_exhaustive: bool,
    ) -> Findings {
        let program: &Program = suite.code.world.program;
        let world = World::new(program);
        let subject = Subject::new(&world, suite.routine);
        let laboratory = Laboratory { world: &world, options: suite.recipe.options, entry: suite.routine };
        if suite.tests.iter().any(|test| test.run.is_bug()) {
            let (conflict, separator) = (refuted::conflict(&subject, suite), refuted::separator(&subject, suite));
            return Findings { conflict, separator, ..Findings::default() };
        }
        let goals = goals::read(&subject, errors);
        let mut last_resorts = if is_exhaustive { steps::measures(&subject, &goals) } else { Vec::new() };
        if suite.failing().next().is_some() {
            let breaks_assertion =
                suite.failing().flat_map(|test| &test.run.violations).any(|it| it.check == Check::Assertion);
            let is_code = subject.member.decl.kind != MemberKind::Lemma && !subject.member.decl.results.is_empty()
                || subject.member.decl.clauses.iter().any(|clause| clause.kind == ClauseKind::Modifies);
            let has_promise = subject.member.decl.clauses.iter().any(|clause| clause.kind == ClauseKind::Ensures);
            let is_tight = edits::has_tight_contract(suite);
            let corrections = |only_slips| refuted::corrections(&laboratory, &subject, suite, only_slips);
            let slips = if has_promise && is_code && !is_tight { corrections(true) } else { Vec::new() };
            return Findings {
                disputes_corrections: breaks_assertion && is_code && !is_tight,
                is_hint_at_fault: has_promise && (is_tight || !is_code || !slips.is_empty()),
                corrections: if slips.is_empty() { corrections(false) } else { slips },
                last_resorts,
                ..Findings::default()
            };
        }

        let samples = sieve::samples(suite.routine, &suite.tests);
        let study = weakness::Study {
            suite,
            laboratory: &laboratory,
            failing: &subject,
            goals: &goals,
            samples: &samples,
            inferred,
            is_exhaustive,
        };
        let trials = if goals.is_empty() { Vec::new() } else { study.trials() };
        if is_exhaustive {
            last_resorts.extend(frames::plans(&subject, &goals));
            let steps = steps::pool(&laboratory, &subject, &goals, &samples);
            let own = || {
                trials.iter().filter(|trial| trial.at.member == subject.member.id && trial.at.node != NodeId::MEMBER)
            };
            let best: Plan = own().filter_map(|trial| trial.plans.first()).flatten().cloned().collect();
            last_resorts.push([best, steps].concat());
            last_resorts.push(own().flat_map(|trial| trial.pool.clone()).collect());
            last_resorts
                .extend(trials.iter().filter(|trial| trial.at.node == NodeId::MEMBER).map(|trial| trial.pool.clone()));
        }
        let place = |node| subject.member.place(node);
        let calls = subject
            .calls(NodeId::MEMBER)
            .into_iter()
            .map(|(call, callee)| (place(call.id), world.signature(callee).member.id));
        let sites = term::distinct(goals.iter().flat_map(|goal| &goal.sites).map(|site| place(site.node())));
        Findings { calls: calls.collect(), sites, trials, last_resorts, ..Findings::default() }
    }

    pub fn weak(&self) -> impl Iterator<Item = &Trial> {
        self.trials.iter().filter(|trial| trial.harmful > 0)
    }

    /// The plans that runs speak for, best first.
    pub fn promising(&self) -> Vec<Plan> {
        let mut weak: Vec<&Trial> = self.weak().collect();
        weak.order_by_key(|trial| !trial.is_closed);
        let own = weak.iter().filter(|trial| trial.at.node != NodeId::MEMBER);
        let together: Plan = own.filter_map(|trial| trial.plans.first()).flatten().cloned().collect();
        let each = weak.iter().flat_map(|trial| trial.plans.iter().cloned());
        self.corrections.iter().filter(|_| !self.disputes_corrections).cloned().chain(each).chain([together]).collect()
    }
}
