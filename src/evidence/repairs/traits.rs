//! Checks the edits that passed on real text, and records what else they do.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bench::{Bench, Judgement, replaced_span};
use super::sites::Subject;
use super::text::tokens;
use super::{Candidate, Repair, Role, Trait};
use crate::dafny::interpreter::{Event, Machine, Watcher};
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Meaning, RoutineId};
use crate::dafny::{MemberId, NodeKind, Place, Program};
use crate::evidence::change::{self, Change};
use crate::evidence::suite::{Recipe, Suite};

/// Repairs kept for one statement or part of a function, and in all.
const PER_STATEMENT: usize = 3;
const MAX_REPAIRS: usize = 14;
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

pub fn assess(bench: &mut Bench, found: Vec<Candidate>, recipe: &Recipe, peers: &[MemberId]) -> Vec<Repair> {
    let mut repairs: Vec<Repair> = found.into_iter().filter_map(|candidate| describe(bench, candidate)).collect();
    repairs.sort_by_key(|repair| {
        (
            repair.role == Role::Contract,
            (repair.added + repair.removed.min(3)).max(if matches!(repair.kind.as_str(), "move" | "swap") {
                4
            } else {
                0
            }),
            !repair.traits.contains(&Trait::Boundary),
        )
    });
    let program = bench.code.world.program;
    let fails = |program: &Program, member| !passes_new_tests(program, &Recipe { member, ..recipe.clone() });
    let mut failed_before: FxHashMap<MemberId, bool> = FxHashMap::default();
    let (mut kept, mut counts, mut texts): (Vec<Repair>, FxHashMap<Option<Place>, usize>, FxHashSet<_>) =
        Default::default();
    let before = Reach::of(program, bench, bench.code.world.signature(bench.routine).member.id);
    for mut repair in repairs.into_iter().take(4 * MAX_REPAIRS) {
        let count = counts.entry(statement(bench, repair.places[0])).or_default();
        if *count >= PER_STATEMENT || kept.len() >= MAX_REPAIRS {
            continue;
        }
        let retested = bench.retested.take_if(|(changes, _)| *changes == repair.changes).map(|(_, edited)| edited);
        let is_retested = retested.is_some();
        let edited = retested.or_else(|| change::applied(program, &repair.changes));
        let Some(edited) = edited.filter(|edited| texts.insert(edited.run_key(recipe.member))) else { continue };
        let Some(after) = Reach::of(&edited, bench, recipe.member).filter(|after| after.is_sound) else { continue };
        // An assertion that is no longer reached has been silenced, not mended.
        if before.as_ref().is_some_and(|before| after.dead_assertions > before.dead_assertions)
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
        let (dead, idle) = before.as_ref().map_or((after.dead, after.idle), |before| (before.dead, before.idle));
        let observed = [
            (Trait::MendsOthers, verdicts.contains(&(true, false))),
            (Trait::ChangesResults, after.changes_results),
            (Trait::LeavesDeadCode, after.dead > dead),
            (Trait::RevivesDeadCode, after.dead < dead),
            (Trait::LeavesIdleVariable, after.idle > idle),
            (Trait::UsesIdleVariable, after.idle < idle),
        ];
        repair.traits.extend(observed.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name));
        *count += 1;
        kept.push(repair);
    }
    kept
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

/// What the bench's inputs reach in a version of the program.
struct Reach {
    is_sound: bool,
    changes_results: bool,
    /// Statements and branches that no input runs, and variables that nothing reads.
    dead: usize,
    dead_assertions: usize,
    idle: usize,
}

impl Reach {
    fn of(program: &Program, bench: &Bench, member: MemberId) -> Option<Reach> {
        use crate::dafny::interpreter::{Code, Settings};
        let world = crate::dafny::types::World::new(program);
        let routine = world.routine_of(member)?;
        let code = Code::new(world, &[routine], bench.code.options());
        let mut recorder = Recorder {
            places: FxHashSet::default(),
            operands: bench.subjects.iter().any(|s| s.member.decl.expr().is_some()),
        };
        let mut reach = Reach { is_sound: true, changes_results: false, dead: 0, dead_assertions: 0, idle: 0 };
        for case in bench.order.iter().take(40).map(|&index| &bench.cases[index]) {
            let run =
                code.watch(routine, &case.input, Settings { steps: case.steps, ..Settings::default() }, &mut recorder);
            reach.is_sound &= run.violations.is_empty();
            reach.changes_results |=
                !case.fails && (run.results != case.before.results || run.heap != case.before.heap);
        }
        for id in bench.subjects.iter().map(|subject| subject.routine) {
            let (member, Some(compiled)) = (code.world.signature(id).member, code.routine(id)) else { continue };
            reach.is_sound &=
                compiled.obstacle.is_none() || bench.code.routine(id).is_none_or(|old| old.obstacle.is_some());
            let subject = Subject::new(&code.world, id);
            let is_dead = |node| !recorder.places.contains(&member.place(node));
            let is_branch = |expr: &&&Expr| {
                matches!(
                    subject.parent(expr.id),
                    Some(Syntax::Expr(Expr { kind: ExprKind::If(..) | ExprKind::Match(..), .. }))
                )
            };
            reach.dead += subject.stmts.iter().filter(|stmt| is_dead(stmt.id)).count();
            reach.dead += subject
                .exprs
                .iter()
                .filter(is_branch)
                .filter(|expr| recorder.operands && is_dead(expr.without_parens().id))
                .count();
            let assertions = (0..)
                .map(crate::dafny::NodeId)
                .zip(member.nodes())
                .filter(|(_, node)| node.kind == NodeKind::Stmt("assert"));
            reach.dead_assertions += assertions.filter(|(node, _)| id == routine && is_dead(*node)).count();
            let mut read = FxHashSet::default();
            for expr in subject.exprs.iter().filter(|expr| subject.is_value(expr) && compiled.obstacle.is_none()) {
                if let Meaning::Local(variable) = compiled.checked.meaning(expr.id) {
                    read.insert(*variable);
                }
            }
            let mut declared: Vec<&Variable> = member.decl.params.iter().collect();
            declared.extend(
                subject
                    .stmts
                    .iter()
                    .flat_map(|stmt| if let StmtKind::Var { vars, .. } = &stmt.kind { &vars[..] } else { &[] }),
            );
            reach.idle += declared.iter().filter(|variable| !variable.ghost && !read.contains(&variable.id)).count();
        }
        Some(reach)
    }
}

/// Measures an edit, and drops the measure of a loop that its new guard has outdated.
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
    let role = if edits_contract(bench, &candidate.changes) {
        Role::Contract
    } else if matches!(candidate.changes[0], Change::Replace { .. } | Change::Delete(_) | Change::Move { .. })
        && subject.calls_lemma(bench.code, candidate.places[0].node)
    {
        Role::Proof
    } else {
        Role::Code
    };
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

pub fn edits_contract(bench: &Bench, changes: &[Change]) -> bool {
    changes.iter().filter_map(|change| bench.subject(change.member())).any(|edited| is_contract(bench, edited.routine))
}

/// Whether the function is part of what the failing code promises. A lemma or a test only states facts about the
/// functions that it names, and so points at them.
fn is_contract(bench: &Bench, function: RoutineId) -> bool {
    let (code, subject) = (&*bench.code, &bench.subjects[0]);
    let decl = &subject.member.decl;
    let states_facts = (decl.kind == MemberKind::Lemma && decl.results.is_empty())
        || (clause_exprs(&decl.clauses, ClauseKind::Ensures).next().is_none()
            && code.world.signature(subject.routine).refines.is_none());
    let Some(checked) = subject.checked(code).filter(|_| function != subject.routine) else { return false };
    if code.world.refined_by(subject.routine).any(|base| code.reachable(base).contains(&function)) {
        return true;
    }
    let in_code: FxHashSet<_> = subject.exprs.iter().map(|expr| expr.id).collect();
    subject.nodes.iter().flatten().filter(|syntax| !in_code.contains(&syntax.id())).any(|syntax| {
        let Meaning::Routine(named) = *checked.meaning(syntax.id()) else { return false };
        let is_premise = subject
            .around(syntax.id())
            .any(|outer| matches!(outer, Syntax::Clause(clause) if clause.kind == ClauseKind::Requires));
        (!states_facts || (is_premise && decl.kind != MemberKind::Lemma))
            && named != subject.routine
            && code.reachable(named).contains(&function)
    })
}
