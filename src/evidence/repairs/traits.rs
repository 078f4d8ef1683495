//! Checks the edits that passed on real text, and records what else they do.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bench::{Bench, Judgement, replaced_span};
use super::sites::Subject;
use super::text::tokens;
use super::{Candidate, EditKind, Repair, Trait, disputes};
use crate::dafny::interpreter::{Event, Machine, Watcher};
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::{MemberId, Place, Program};
use crate::evidence::change::{self, Change};
use crate::evidence::edits::{self, Classifier, Flaw};
use crate::evidence::suite::{Recipe, Suite};
use crate::sorting::SharedSort;

/// Repairs kept for one statement or part of a function, and in all.
const PER_STATEMENT: usize = 3;
const MAX_REPAIRS: usize = 14;
const MAX_DEGENERATE: usize = 4;
const COMPARED_CASES: usize = 40;
/// The effort of the new search for tests that each repair has to stand.
const RETEST_EFFORT: f64 = 0.3;

/// What the cases run; with `operands`, expressions too.
pub fn reached(bench: &mut Bench, cases: impl Iterator<Item = usize>, operands: bool) -> FxHashSet<Place> {
    let mut recorder = Recorder { places: FxHashSet::default(), operands };
    cases.for_each(|case| drop(bench.run(case, Some(&mut recorder))));
    recorder.places
}

struct Recorder {
    places: FxHashSet<Place>,
    operands: bool,
}

impl Watcher for Recorder {
    fn on(&mut self, machine: &mut Machine, event: Event) {
        match event {
            Event::BeginStmt(id) => self.places.insert(machine.code.stmt_place(id)),
            Event::BeginExpr(id) if self.operands => self.places.insert(machine.code.place(id)),
            _ => false,
        };
    }

    fn sees_expressions(&self) -> bool {
        self.operands
    }
}

/// A short search with another seed.
pub fn new_tests<'p>(program: &'p Program, recipe: &Recipe) -> Option<Suite<'p>> {
    let recipe =
        Recipe { effort: RETEST_EFFORT, examples: Vec::new(), seed: recipe.seed.wrapping_add(1), ..recipe.clone() };
    Suite::generate(program, &recipe)
}

pub fn passes_new_tests(program: &Program, recipe: &Recipe) -> bool {
    new_tests(program, recipe).is_some_and(|suite| suite.failing().next().is_none())
}

/// The classifier for edits of the bench's member. A claim may have held in few of the cases, so it gets them all.
pub fn classifier<'a, 'p: 'a>(bench: &Bench<'a, 'p>, recipe: &'a Recipe) -> Classifier<'a> {
    let decl = &bench.subjects[0].member.decl;
    let may_be_claim = decl.results.is_empty() && clause_exprs(&decl.clauses, ClauseKind::Modifies).next().is_none();
    let samples = bench.samples(if may_be_claim { usize::MAX } else { COMPARED_CASES });
    Classifier::new(bench.code.world.program, bench.roles, recipe, samples)
}

/// `degenerate` are the candidates that are known to be so.
pub fn assess(
    bench: &mut Bench,
    classifier: &Classifier,
    [found, degenerate]: [Vec<Candidate>; 2],
    recipe: &Recipe,
    peers: &[MemberId],
) -> Vec<Repair> {
    let mut repairs = smallest(bench, found, 4 * MAX_REPAIRS);
    repairs.extend(smallest(bench, degenerate, 2 * MAX_DEGENERATE));
    let program = bench.code.world.program;
    let fails = |program: &Program, member| !passes_new_tests(program, &Recipe { member, ..recipe.clone() });
    let mut failed_before: FxHashMap<MemberId, bool> = FxHashMap::default();
    let (mut kept, mut gutting): (Vec<Repair>, Vec<Repair>) = Default::default();
    let mut texts = FxHashSet::default();
    for mut repair in repairs {
        let unit = statement(bench, repair.places[0]);
        let beside = |others: &[Repair]| others.iter().filter(|it| statement(bench, it.places[0]) == unit).count();
        if beside(&kept) >= PER_STATEMENT || kept.len() >= MAX_REPAIRS {
            continue;
        }
        let has_no_room_to_gut = gutting.len() >= MAX_DEGENERATE || beside(&gutting) > 0;
        let retested = bench.retested.take_if(|(changes, _)| *changes == repair.changes).map(|(_, edited)| edited);
        let is_retested = retested.is_some();
        let edited = retested.or_else(|| change::applied(program, &repair.changes));
        let Some(edited) = edited.filter(|edited| texts.insert(edited.run_key(recipe.member))) else { continue };
        let found = classifier.classify(&edited);
        let is_degenerate = !found.flaws.is_empty();
        // An edit that silences a check says nothing even of where the fault is.
        let is_silencing = found.flaws.iter().any(|flaw| matches!(flaw, Flaw::SkipsCheck | Flaw::Aborts));
        if !found.passes
            || is_silencing
            || (is_degenerate && has_no_room_to_gut)
            || (!is_retested && fails(&edited, recipe.member))
        {
            continue;
        }
        let affected = peers.iter().filter(|&&peer| {
            edited.run_key(peer) != program.run_key(peer)
                && repair
                    .changes
                    .iter()
                    .any(|c| bench.subject(c.member()).is_some_and(|s| s.member.decl.expr().is_some()))
        });
        let verdicts: Vec<(bool, bool)> = affected
            .map(|&peer| (*failed_before.entry(peer).or_insert_with(|| fails(program, peer)), fails(&edited, peer)))
            .collect();
        if verdicts.contains(&(false, true)) {
            continue;
        }
        let mends_others = verdicts.contains(&(true, false));
        let observed = [
            (Trait::MendsOthers, mends_others),
            (Trait::ChangesResults, found.changes_results),
            (Trait::LeavesDeadCode, found.dead_code.is_gt()),
            (Trait::RevivesDeadCode, found.dead_code.is_lt()),
            (Trait::LeavesIdleVariable, found.unread_variables.is_gt()),
            (Trait::UsesIdleVariable, found.unread_variables.is_lt()),
            (Trait::Degenerate, is_degenerate),
            (Trait::Disputed, found.is_disputed && !mends_others),
        ];
        repair.role = found.kind;
        repair.traits.extend(found.flaws.into_iter().map(Trait::Flawed));
        repair.traits.extend(observed.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name));
        if is_degenerate { &mut gutting } else { &mut kept }.push(repair);
    }
    if classifier.is_claim() {
        disputes::between_functions(&mut kept);
    }
    [kept, gutting].concat()
}

fn smallest(bench: &mut Bench, candidates: Vec<Candidate>, count: usize) -> Vec<Repair> {
    let mut repairs: Vec<Repair> = candidates.into_iter().filter_map(|candidate| describe(bench, candidate)).collect();
    repairs.order_by_key(|repair| {
        (repair.role == EditKind::Contract, size(repair), !repair.traits.contains(&Trait::Boundary))
    });
    repairs.truncate(count);
    repairs
}

pub fn size(repair: &Repair) -> u32 {
    let least = if matches!(repair.kind.as_str(), "move" | "swap") { 4 } else { 0 };
    (repair.added + repair.removed.min(3)).max(least)
}

fn statement(bench: &Bench, place: Place) -> Option<Place> {
    let subject = bench.subject(place.member)?;
    let is_unit = |syntax: &Syntax| match subject.parent(syntax.id()) {
        // A predicate lists its cases as a method does its statements, and the first must not use up the share of all.
        Some(Syntax::Expr(Expr { kind: ExprKind::Binary(operator, ..), .. })) => {
            matches!(operator.op, BinaryOp::And | BinaryOp::Or) && subject.member.decl.expr().is_some()
        }
        Some(Syntax::Expr(parent)) => matches!(parent.kind, ExprKind::If(..) | ExprKind::Match(..)),
        _ => !matches!(syntax, Syntax::Expr(_)),
    };
    subject.around(place.node).find(is_unit).map(|unit| subject.place(unit.id()))
}

/// Measures an edit, and drops the measure of a loop that its new guard has outdated. Its role is only a first guess.
pub fn describe(bench: &mut Bench, mut candidate: Candidate) -> Option<Repair> {
    let subject = bench.subject(candidate.changes[0].member())?;
    let (mut added, mut removed, mut is_familiar, mut is_boundary) = (0, 0, false, true);
    for change in &candidate.changes {
        let (old, new) = words(bench.subject(change.member())?, change);
        let (old, new): (Vec<&str>, Vec<&str>) = (old.iter().map(String::as_str).collect(), tokens(&new));
        let file = subject.program.file(subject.member.file);
        let own: Vec<&[u8]> =
            file.tokens_in(subject.member.decl.span).iter().map(|token| file.slice(token.span)).collect();
        is_familiar |= new.len() > 2
            && own.windows(new.len()).any(|window| window.iter().zip(&new).all(|(a, b)| *a == b.as_bytes()));
        is_boundary &= matches!([&old[..], &new].concat()[..], ["<", "<="] | ["<=", "<"] | [">", ">="] | [">=", ">"]);
        let mut rest: Vec<&str> = old.into_iter().filter(|word| counts(word)).collect();
        for word in new.into_iter().filter(|word| counts(word)) {
            match rest.iter().position(|known| *known == word) {
                Some(index) => drop(rest.swap_remove(index)),
                None => added += 1,
            }
        }
        removed += rest.len() as u32;
    }
    if candidate.kind == "everywhere" {
        (added, removed) = (1 + added / candidate.changes.len() as u32, 1);
    }
    if candidate.kind == "exchange" {
        (added, removed) = (1, 1);
    }
    if let Some(repeated) = candidate.changes.iter().find_map(|change| bench.guarded_loop(change)) {
        let keeps_measure = bench.with(&candidate.changes, |bench| {
            bench.excused = None;
            matches!(bench.judge(), Judgement::Complete)
        });
        added += u32::from(keeps_measure == Some(false));
        let measures = subject.nodes[repeated.node.index()]?
            .children()
            .into_iter()
            .filter(|child| matches!(child, Syntax::Clause(clause) if clause.kind == ClauseKind::Decreases));
        candidate.changes.extend(
            measures.filter(|_| keeps_measure == Some(false)).map(|clause| Change::Delete(subject.place(clause.id()))),
        );
    }
    let role = if edits_contract(bench, &candidate.changes) { EditKind::Contract } else { EditKind::Code };
    let traits =
        is_familiar.then_some(Trait::Familiar).into_iter().chain(is_boundary.then_some(Trait::Boundary)).collect();
    Some(Repair {
        changes: candidate.changes,
        places: candidate.places,
        kind: candidate.kind.to_owned(),
        role,
        added,
        removed,
        traits,
    })
}

/// Punctuation is no part of an edit's size.
fn counts(word: &str) -> bool {
    !matches!(word, "(" | ")" | "]" | "}" | "{" | ";" | "," | "." | "|")
}

/// The tokens that a change removes, and the text that it adds.
fn words(subject: &Subject, change: &Change) -> (Vec<String>, String) {
    let file = subject.program.file(subject.member.file);
    let old = |span| file.tokens_in(span).iter().map(|token| file.text(token.span).into_owned()).collect();
    match change {
        Change::Replace { text, .. } => (replaced_span(subject, change).map(old).unwrap_or_default(), text.clone()),
        Change::Delete(place) => {
            (subject.member.node(place.node).map(|node| old(node.span)).unwrap_or_default(), String::new())
        }
        Change::Insert { lines, .. } => (Vec::new(), lines.join(" ")),
        Change::Guard { head: text, .. } | Change::Clause { text, .. } => (Vec::new(), text.clone()),
        Change::Move { .. } => Default::default(),
    }
}

/// As far as can be told without parsing the edit. A function may be code to its own postcondition.
pub fn edits_contract(bench: &Bench, changes: &[Change]) -> bool {
    changes.iter().filter_map(|change| bench.subject(change.member())).any(|edited| is_contract(bench, edited))
}

pub fn is_contract(bench: &Bench, subject: &Subject) -> bool {
    let has_promise = || clause_exprs(&subject.member.decl.clauses, ClauseKind::Ensures).next().is_some();
    match bench.roles.of(subject.member.id) {
        edits::Role::Specification => subject.routine != bench.routine || !has_promise(),
        role => role == edits::Role::Test,
    }
}
