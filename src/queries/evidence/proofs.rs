//! The `proofs` evidence: where the proof of a failing member gives out, and the hints that close it.

use super::judging::{Judged, note_caveats, unless_broken, with_judge};
use super::{Kind, RUNS, counterexamples, edits, runs};
use crate::dafny::interpreter::{Event, Machine, Watcher};
use crate::dafny::{MemberId, NodeId, NodeKind};
use crate::evidence::proofs::{self, Findings, Hint, Proof, Search, Slowness};
use crate::evidence::snapshots::invariants::{self, Samples};
use crate::evidence::snapshots::state::{State, States};
use crate::evidence::suite::Suite;
use crate::evidence::verifier::{Judge, Verdict};
use crate::queries::database::{Db, File};
use crate::queries::draft::{Doubts, Draft};
use crate::queries::report::{Diagnosis, FixStatus};
use crate::queries::{Error, views};
use crate::ranking::facts::{self, FactWriter};

pub const KINDS: &[&dyn Kind] = &[&Proofs];

/// How many members of a file may each cost one more run of Dafny when nothing is to be fixed.
const MAX_NARROWED: usize = 2;
const MAX_LOOP_STATES: usize = 400;

struct Proofs;

#[salsa::tracked]
fn findings(db: &dyn Db, root: File, member: MemberId, is_exhaustive: bool) -> Result<Findings, Error> {
    let errors = runs::verdict(db, root, member)?.map_or(&[][..], |result| &result.obligations);
    // Guesses draw on functions and lemmas that the member does not mention.
    let program = views::token_view(db, root)?;
    let is_bug = runs::summary(db, root, member).as_ref()?.is_bug();
    let others = (!is_bug).then(|| program.whole_key());
    runs::derived(db, root, member, &(errors, others, is_exhaustive), |suite| {
        let has_gap = !errors.is_empty() && suite.failing().next().is_none();
        let inferred = if has_gap { inferred_invariants(suite) } else { Vec::new() };
        Findings::of(suite, errors, &inferred, is_exhaustive)
    })
}

/// Collects the states at the heads of the entry's loops.
struct LoopStates(Vec<(NodeId, State, Samples)>);

impl Watcher for LoopStates {
    fn on(&mut self, machine: &mut Machine, event: Event) {
        let (Event::LoopHead(stmt), 1) = (event, machine.depth()) else { return };
        let head = machine.code.stmt_place(stmt).node;
        for (_, state, samples) in self.0.iter_mut().filter(|it| it.0 == head && it.2.rows.len() < MAX_LOOP_STATES) {
            samples.rows.push(state.observe(machine));
        }
    }

    fn sees_expressions(&self) -> bool {
        false
    }
}

/// What the engine of the `snapshots` evidence infers for each loop, as Dafny text.
fn inferred_invariants(suite: &mut Suite) -> Vec<(NodeId, Vec<String>)> {
    let nodes = suite.code.world.signature(suite.routine).member.nodes();
    let is_loop = |id: &NodeId| matches!(nodes[id.index()].kind, NodeKind::Stmt("while" | "for"));
    let (mut states, mut watcher) = (States::default(), LoopStates(Vec::new()));
    for (body, node) in (0..).map(NodeId).zip(nodes).filter(|(_, node)| node.kind == NodeKind::Block) {
        let Some(head) = node.parent.filter(is_loop) else { continue };
        let state = states.at(&mut suite.code, suite.routine, body);
        watcher.0.push((head, state.clone(), Samples { variables: state.variables, rows: Vec::new() }));
    }
    for test in suite.passing().take(if watcher.0.is_empty() { 0 } else { MAX_LOOP_STATES / 4 }) {
        suite.code.watch(suite.routine, &test.input, test.settings(), &mut watcher);
    }
    let texts = |samples: &Samples| invariants::infer(samples).iter().map(|it| it.text(&samples.variables)).collect();
    watcher.0.iter().map(|(head, _, samples)| (*head, texts(samples))).collect()
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Narrowed {
    unproved: Vec<(MemberId, Vec<Hint>)>,
    slow: Vec<(MemberId, Slowness)>,
}

#[salsa::tracked]
fn narrowed(db: &dyn Db, root: File) -> Result<Judged<Narrowed>, Error> {
    if counterexamples::verdicts(db, root)?.is_none() {
        return Ok(Judged::default());
    }
    with_judge(db, root, |judge| narrow(db, root, judge))
}

/// Only for members on which runs have nothing to say.
fn narrow(db: &dyn Db, root: File, judge: &Judge) -> Result<Narrowed, Error> {
    let mut narrowed = Narrowed::default();
    for result in judge.before.unverified() {
        let member = result.member;
        if narrowed.unproved.len() + narrowed.slow.len() == MAX_NARROWED
            || runs::summary(db, root, member).as_ref()?.failed > 0
            || findings(db, root, member, false).as_ref()?.weak().next().is_some()
        {
            continue;
        }
        if result.verdict == Verdict::TimedOut {
            narrowed.slow.push((member, proofs::slowness(&Search { judge, failing: member })?));
        } else {
            narrowed.unproved.push((member, proofs::unproved_parts(&Search { judge, failing: member })?));
        }
    }
    Ok(narrowed)
}

#[salsa::tracked]
fn verified(db: &dyn Db, root: File) -> Result<Judged<Vec<Proof>>, Error> {
    if counterexamples::verdicts(db, root)?.is_none() || !db.context().options.fixing {
        return Ok(Judged::default());
    }
    with_judge(db, root, |judge| prove(db, root, judge))
}

fn prove(db: &dyn Db, root: File, judge: &Judge) -> Result<Vec<Proof>, Error> {
    let mut found: Vec<Proof> = Vec::new();
    for member in judge.before.unverified().map(|result| result.member) {
        if found.iter().any(|proof| proof.mended.contains(&member))
            || runs::summary(db, root, member).as_ref()?.is_bug()
            || may_inherit_a_bug(db, root, member)?
        {
            continue;
        }
        let promising = findings(db, root, member, false).as_ref()?.promising();
        let search = Search { judge, failing: member };
        let mut proof = search.prove(promising)?;
        if proof.is_none() {
            let plans = findings(db, root, member, true).as_ref()?.last_resorts.clone();
            proof = search.prove(plans)?;
        }
        found.extend(proof);
    }
    Ok(found)
}

/// A false hint may be true once a bug in something that the member uses is mended, so it is not corrected before.
fn may_inherit_a_bug(db: &dyn Db, root: File, member: MemberId) -> Result<bool, Error> {
    if runs::summary(db, root, member).as_ref()?.failed == 0 {
        return Ok(false);
    }
    let failing = runs::failing(db, root).as_ref()?;
    for &other in views::reached(db, root, member).as_ref()?.iter().filter(|other| failing.contains(other)) {
        if runs::summary(db, root, other).as_ref()?.is_bug() {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Kind for Proofs {
    fn name(&self) -> &'static str {
        "proofs"
    }

    fn builds_on(&self) -> &'static [&'static str] {
        &[RUNS]
    }

    fn gather(&self, _db: &dyn Db, _root: File) -> Result<Vec<MemberId>, Error> {
        Ok(Vec::new())
    }

    fn write_facts(&self, db: &dyn Db, root: File, out: &mut FactWriter) -> Result<(), Error> {
        for &member in runs::failing(db, root).as_ref()? {
            facts::proofs::write_findings(out, member, findings(db, root, member, false).as_ref()?);
        }
        if let Some(narrowed) = unless_broken(narrowed(db, root))? {
            narrowed.unproved.iter().for_each(|(member, parts)| facts::proofs::write_unproved(out, *member, parts));
            narrowed.slow.iter().for_each(|(member, slowness)| facts::proofs::write_slowness(out, *member, slowness));
        }
        unless_broken(verified(db, root))?
            .into_iter()
            .flatten()
            .for_each(|proof| facts::proofs::write_proof(out, proof));
        Ok(())
    }

    fn describe(&self, db: &dyn Db, root: File, draft: &mut Draft) -> Result<(), Error> {
        note_caveats(narrowed(db, root), draft, "a closer look at the unproved goals");
        note_caveats(verified(db, root), draft, "Dafny's verdicts on hints");
        // These come first, so that the same edits are not offered again as merely tested.
        for proof in unless_broken(verified(db, root))?.into_iter().flatten() {
            offer(db, root, draft, &proof.plan, FixStatus::Verified, &proof.mended)?;
        }
        for &member in runs::failing(db, root).as_ref()? {
            let findings = findings(db, root, member, false).as_ref()?;
            let closed = findings.weak().filter(|trial| trial.is_closed).filter_map(|trial| trial.plans.first());
            let premise = findings.separator.as_ref().map(|separator| std::slice::from_ref(&separator.hint));
            for plan in closed
                .chain(findings.corrections.first().filter(|_| !findings.disputes_corrections))
                .map(Vec::as_slice)
                .chain(premise)
            {
                offer(db, root, draft, plan, FixStatus::Tested, &[member])?;
            }
            describe_findings(draft, member, findings);
        }
        for (member, slowness) in unless_broken(narrowed(db, root))?.iter().flat_map(|narrowed| &narrowed.slow) {
            describe_slowness(draft, *member, slowness);
        }
        Ok(())
    }
}

fn offer(
    db: &dyn Db,
    root: File,
    draft: &mut Draft,
    plan: &[Hint],
    status: FixStatus,
    mended: &[MemberId],
) -> Result<(), Error> {
    let changes = proofs::changes(plan);
    if let (Some(first), Some(&member)) = (plan.first(), mended.first())
        && let &Some(kind) = edits::kind_by_text(db, root, member, changes.clone()).as_ref()?
    {
        draft.offer(first.at, edits::fix_kind(kind), status, mended, &changes, Doubts::default());
    }
    Ok(())
}

fn describe_findings(draft: &mut Draft, member: MemberId, findings: &Findings) {
    let weakest = findings.weak().max_by_key(|trial| (trial.is_closed, trial.harmful)).and_then(|trial| {
        let owner = draft.program.member(trial.at.member)?;
        Some(match trial.at.node == NodeId::MEMBER {
            true => format!("the `ensures` of {} says too little", owner.name),
            false => format!("the invariants of the loop on line {} say too little", draft.locate(trial.at)?.line),
        })
    });
    let Some(failure) = draft.failure(member) else { return };
    if let (Some(weakest), Diagnosis::ProofGap) = (weakest, failure.diagnosis) {
        failure.detail = Some(format!("the code is likely right, but {weakest}"));
    }
    if findings.conflict.is_some() {
        failure.detail = Some("the contract may be wrong: none of the results tried meets it on this input".into());
    }
}

fn describe_slowness(draft: &mut Draft, member: MemberId, slowness: &Slowness) {
    let lines = slowness.costly.iter().filter_map(|&place| draft.locate(place));
    let mut said: Vec<String> =
        lines.map(|at| format!("what line {} asks for is costly even on its own", at.line)).collect();
    said.dedup();
    said.extend(slowness.verifies_in_pieces.then(|| "it verifies with `{:isolate_assertions}`".into()));
    said.extend(
        slowness.is_brittle.then(|| "the proof is brittle, as other seeds of the solver change the verdict".into()),
    );
    if let Some(failure) = draft.failure(member).filter(|_| !said.is_empty()) {
        failure.detail = Some(failure.detail.take().into_iter().chain(said).collect::<Vec<_>>().join("; "));
    }
}
