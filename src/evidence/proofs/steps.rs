//! The steps that runs do not refute, where they might help with a goal.

use super::candidates::steps::{self, Step};
use super::goals::Goal;
use super::hint::{Header, Hint, Plan, Site};
use super::loops::Loop;
use super::sieve::{Laboratory, Moment, Sample};
use super::subject::Subject;
use super::term::{Term, distinct};
use crate::dafny::NodeId;
use crate::dafny::syntax::ast::{Clause, ClauseKind, MemberKind};
use crate::dafny::syntax::walk::Syntax;
use crate::evidence::change::Change;
use crate::evidence::verifier::ObligationKind;

const MAX_SITES: usize = 6;
const MAX_STEPS: usize = 20;
const MIN_STEPS_PER_SITE: usize = 8;
const MAX_UNDECIDED: usize = 8;
const MAX_MEASURES: usize = 8;

/// All the steps together, for Dafny to choose among.
pub fn pool(laboratory: &Laboratory, subject: &Subject, goals: &[Goal], samples: &[Sample]) -> Plan {
    let sites = distinct(goals.iter().flat_map(|goal| sites(subject, goal)));
    let share = (MAX_STEPS / sites.len().max(1)).max(MIN_STEPS_PER_SITE);
    let mut pool = Plan::new();
    for &site in sites.iter().take(MAX_SITES) {
        let served = goals.iter().filter(|goal| self::sites(subject, goal).contains(&site));
        let facts: Vec<Term> = served.flat_map(|goal| goal.facts.clone()).collect();
        let scope = site.scope(subject);
        let guesses = steps::guess(subject, scope, &facts);
        let sift = |all: &[&Step]| {
            let conditions: Vec<Term> = all.iter().map(|step| step.condition.clone()).collect();
            laboratory.sift(subject, (Moment::At(site), scope), &conditions, samples, usize::MAX)
        };
        let plain = sift(&guesses.iter().collect::<Vec<_>>());
        let refuted =
            (0..guesses.len()).filter(|index| !plain.held.contains(index) && !plain.undecided.contains(index));
        let guarded: Vec<&Step> = refuted.filter_map(|index| guesses[index].guarded.as_deref()).collect();
        let held = plain
            .held
            .iter()
            .map(|&index| &guesses[index])
            .chain(sift(&guarded).held.into_iter().map(|index| guarded[index]));
        let undecided = plain.undecided.iter().map(|&index| &guesses[index]).take(MAX_UNDECIDED);
        pool.extend(held.take(share).chain(undecided).map(|step| site.hint(subject, step.text.clone())));
    }
    pool
}

/// An invariant is helped at the start of the body, where its variables still mean what they do in the invariant.
fn sites(subject: &Subject, goal: &Goal) -> Vec<Site> {
    let start = |site: Site| match subject.syntax(site.node()) {
        Some(Syntax::Block(body)) if goal.kind == ObligationKind::InvariantMaintained => {
            body.stmts.first().map_or(site, |first| Site::Before(first.id))
        }
        _ => site,
    };
    goal.sites.iter().copied().map(start).collect()
}

/// A `decreases` clause for each plan, where Dafny cannot show that a loop or a recursion ends.
pub fn measures(subject: &Subject, goals: &[Goal]) -> Vec<Plan> {
    let Some(goal) = goals.iter().find(|goal| goal.kind == ObligationKind::Termination) else { return Vec::new() };
    let (decl, loops) = (&subject.member.decl, Loop::all(subject));
    let (owner, body, clauses, changing): (NodeId, NodeId, &[Clause], Vec<Term>) =
        match loops.iter().find(|it| it.stmt.id == goal.unit) {
            Some(it) => (it.stmt.id, it.inside, it.clauses, it.assigned.iter().map(|it| it.0.clone()).collect()),
            None if decl.kind == MemberKind::Const => return Vec::new(),
            None => (NodeId::MEMBER, subject.top(), &decl.clauses, passed_changed(subject)),
        };
    let header = Header { owner: subject.member.place(owner), body: subject.member.place(body), ill_defined: None };
    let written = clauses.iter().find(|clause| clause.kind == ClauseKind::Decreases);
    let hint = |measure: &Term| {
        let hint = header.clause(format!("decreases {measure}"), false);
        let replace = |old: &Clause| Change::of_span(subject.world.program, subject.member, old.span, &hint.text);
        vec![Hint { change: written.map_or(hint.change.clone(), replace), ..hint }]
    };
    let given = subject.variables(body).into_iter().filter(|(name, _)| !subject.results().contains(name));
    steps::measures(&subject.typed(body, changing), &given.collect::<Vec<_>>())
        .iter()
        .take(MAX_MEASURES)
        .map(hint)
        .collect()
}

/// The parameters that get other values in a recursive call.
fn passed_changed(subject: &Subject) -> Vec<Term> {
    let calls = subject.calls(subject.top()).into_iter().filter(|(_, callee)| *callee == subject.routine);
    let pairs =
        calls.flat_map(|(call, _)| subject.params().into_iter().zip(subject.term(call).args.into_iter().skip(1)));
    pairs.filter(|(param, arg)| param != arg).map(|(param, _)| param).collect()
}
