//! Patches compiled code with changes, and runs the member's tests on it.

use super::sites::Subject;
use crate::dafny::edit::{self, Edit};
use crate::dafny::interpreter::{Check, Code, End, Event, Input, Machine, Patch, Run, Settings, Value, Watcher};
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::RoutineId;
use crate::dafny::{NodeId, Place, Program, Span};
use crate::evidence::change::{Change, Gap};
use crate::evidence::edits::{Roles, Sample, Spoken};
use crate::evidence::suite::Test;
use crate::sorting::SharedSort;

const MAX_FAILING: usize = 40;
const MAX_PASSING: usize = 80;
const ADDED_CASE_STEPS: u64 = 3000;
/// The tests by which a partial repair is measured.
const SAMPLE: usize = 8;
/// In steps of the interpreter, which is the unit of all work here.
const RUN_COST: i64 = 12;
const PATCH_COST: i64 = 40;

pub struct Case {
    pub input: Input,
    /// The run before any edit, up to its first violation.
    pub before: Run,
    pub fails: bool,
    pub steps: u64,
    /// What the claim spoke of in that run, if an edit must keep it.
    spoken: Option<Vec<Value>>,
}

pub struct Bench<'s, 'p> {
    pub code: &'s mut Code<'p>,
    pub routine: RoutineId,
    pub subjects: &'s [Subject<'p>],
    pub roles: &'s Roles,
    /// The failing ones first, the smallest at the very front.
    pub cases: Vec<Case>,
    /// Indices of cases; one that refutes an edit moves to the front.
    pub order: Vec<usize>,
    pub work_left: i64,
    edited: Vec<RoutineId>,
    /// A loop whose guard is edited, so that the measure written for the old guard does not count.
    pub excused: Option<Place>,
    /// A repair that has already stood new tests, and the program with it.
    pub retested: Option<(Vec<Change>, Program)>,
    breaks_only_measure: bool,
    /// Whether even right code has runs that cannot be followed to their end.
    tolerates_unknown: bool,
    /// Set while an edit must leave alone what the member's claim speaks of, wherever it held.
    spoken: Option<Spoken>,
}

pub enum Judgement {
    Complete,
    /// It breaks no passing test of a sample, and helps that share of the failing ones.
    Partial(f64),
    Useless,
}

impl<'s, 'p> Bench<'s, 'p> {
    pub fn new(
        code: &'s mut Code<'p>,
        routine: RoutineId,
        subjects: &'s [Subject<'p>],
        roles: &'s Roles,
        tests: &[Test],
    ) -> Bench<'s, 'p> {
        // Where nothing is broken outright, the runs that do not end are the ones to mend.
        let any_fails = tests.iter().any(Test::fails);
        let failing = tests
            .iter()
            .filter(|test| if any_fails { test.fails() } else { matches!(test.run.end, End::Exhausted(_)) });
        let passing = tests.iter().filter(|test| test.run.passed());
        let least = if tests.len() == 1 { 30_000 } else { 1500 };
        let case = |(test, fails): (&Test, bool)| {
            let steps =
                if test.run.passed() { 400 + 4 * test.run.steps } else { least.max(2 * test.run.steps.min(least)) };
            let before = code.run(routine, &test.input, Settings { steps, stop_at_hint: true, ..Settings::default() });
            Case { input: test.input.clone(), before, fails, steps, spoken: None }
        };
        let cases: Vec<Case> = failing
            .take(MAX_FAILING)
            .map(|test| (test, true))
            .chain(passing.take(MAX_PASSING).map(|test| (test, false)))
            .map(case)
            .collect();
        let (failing, passing): (Vec<usize>, Vec<usize>) = (0..cases.len()).partition(|&index| cases[index].fails);
        let order = (0..cases.len())
            .flat_map(|turn| [failing.get(turn), passing.iter().rev().nth(turn)])
            .flatten()
            .copied()
            .collect();
        let breaks_only_measure = tests.iter().all(|test| {
            test.run.violations.iter().all(|v| v.check == Check::Measure)
                && (!test.fails() || test.run.end == End::Returned)
        });
        let tolerates_unknown =
            tests.iter().any(|test| matches!(test.run.end, End::Unknown(..) | End::Discarded | End::Blocked(_)));
        Bench {
            code,
            routine,
            subjects,
            roles,
            cases,
            order,
            work_left: 0,
            edited: Vec::new(),
            excused: None,
            retested: None,
            breaks_only_measure,
            tolerates_unknown,
            spoken: None,
        }
    }

    /// The first cases in order, as inputs for the classifier.
    pub fn samples(&self, count: usize) -> Vec<Sample> {
        let cases = self.order.iter().take(count).map(|&index| &self.cases[index]);
        cases.map(|case| Sample { input: case.input.clone(), steps: case.steps }).collect()
    }

    /// From now on, a case that passed also fails if its claim speaks of other values.
    pub fn keep_spoken_values(&mut self) {
        let mut spoken = Spoken::new(self.code, self.routine, self.roles);
        for case in self.cases.iter_mut().filter(|case| !case.fails) {
            let settings = Settings { steps: case.steps, ..Settings::default() };
            self.code.watch(self.routine, &case.input, settings, &mut Listener { spoken: &mut spoken, other: None });
            case.spoken = Some(spoken.take());
        }
        self.spoken = Some(spoken);
    }

    /// Adds an input from a version of the program, which is then tried early.
    pub fn add_case(&mut self, input: &Input) {
        // A lambda points into the code of its own version.
        let cells = input.heap.objects().iter().flat_map(|object| object.cells.iter());
        if cells.chain(&input.args).chain([&input.this]).any(Value::holds_function) {
            return;
        }
        let settings = Settings { steps: ADDED_CASE_STEPS, stop_at_hint: true, ..Settings::default() };
        let before = self.code.run(self.routine, input, settings);
        let fails = !before.violations.is_empty() || matches!(before.end, End::Exhausted(_));
        if fails || before.passed() {
            let index = self.cases.iter().filter(|case| case.fails).count();
            self.order.iter_mut().for_each(|case| *case += usize::from(*case >= index));
            self.order.insert(1, index);
            self.cases
                .insert(index, Case { input: input.clone(), before, fails, steps: ADDED_CASE_STEPS, spoken: None });
        }
    }

    pub fn subject(&self, member: crate::dafny::MemberId) -> Option<&'s Subject<'p>> {
        self.subjects.iter().find(|subject| subject.member.id == member)
    }

    /// Runs `inside` with the changes in place. `None` if the changed text does not check.
    pub fn with<T>(&mut self, changes: &[Change], inside: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let mut patches = Vec::new();
        let is_applied = self.subjects.iter().all(|subject| {
            let own: Vec<&Change> = changes.iter().filter(|change| change.member() == subject.member.id).collect();
            own.is_empty() || self.patch(subject, &own, &mut patches).is_some()
        });
        let outer = (self.edited.len(), self.excused);
        self.edited.extend(
            changes
                .iter()
                .filter_map(|change| self.subjects.iter().find(|s| s.member.id == change.member()))
                .map(|s| s.routine),
        );
        self.excused = self.excused.or(changes.iter().find_map(|change| self.guarded_loop(change)));
        let result = is_applied.then(|| inside(self));
        self.edited.truncate(outer.0);
        self.excused = outer.1;
        patches.into_iter().rev().for_each(|patch| self.code.undo(patch));
        result
    }

    /// The loop with a written measure whose guard the change lies in.
    pub fn guarded_loop(&self, change: &Change) -> Option<Place> {
        let subject = self.subject(change.member())?;
        let span = replaced_span(subject, change)?;
        let is_guarded = |stmt: &&&Stmt| matches!(&stmt.kind, StmtKind::While { guard, clauses, .. } if guard.span.covers(span) && clause_exprs(clauses, ClauseKind::Decreases).next().is_some());
        let repeated = subject.stmts.iter().find(is_guarded).map(|stmt| subject.place(stmt.id))?;
        // If the measure is all that is broken, excusing it would let any edit pass.
        Some(repeated).filter(|_| !self.breaks_only_measure)
    }

    fn patch(&mut self, subject: &Subject, changes: &[&Change], patches: &mut Vec<Patch>) -> Option<()> {
        let (routine, file) = (subject.routine, subject.program.file(subject.member.file));
        let edits: Vec<Edit> =
            changes.iter().map(|change| change.edits(subject.program)).collect::<Option<Vec<_>>>()?.concat();
        self.work_left -= PATCH_COST;
        match changes {
            [Change::Insert { at, lines }] => {
                let (anchor, before) = (at.anchor().node, matches!(at, Gap::Before(_)));
                let scope = match subject.nodes[anchor.index()]? {
                    Syntax::Block(block) => block.close.or(block.stmts.last().map(|last| last.id)).unwrap_or(anchor),
                    _ => anchor,
                };
                patches.push(self.code.insert_stmts(routine, (anchor, scope), &lines.join("\n"), before)?);
                return Some(());
            }
            [Change::Delete(place)] if matches!(subject.nodes[place.node.index()], Some(Syntax::Stmt(_))) => {
                patches.push(self.code.replace_stmt(routine, place.node, "", &[])?);
                return Some(());
            }
            _ => {}
        }
        // Edits far apart are patched apart, and those in one statement or block together.
        let units: Vec<Syntax> = edits.iter().map(|edit| unit(subject, edit.span)).collect::<Option<_>>()?;
        let whole =
            Span::new(edits.iter().map(|edit| edit.span.start).min()?, edits.iter().map(|edit| edit.span.end).max()?);
        let are_apart = changes.iter().all(|change| matches!(change, Change::Replace { .. }))
            && units.iter().all(|a| units.iter().all(|b| a.id() == b.id() || !a.span().covers(b.span())));
        let mut units = if are_apart { units } else { vec![unit(subject, whole)?] };
        units.order_by_key(|unit| unit.id());
        units.dedup_by_key(|unit| unit.id());
        for unit in units {
            let span =
                if let Syntax::Block(block) = unit { Span::new(block.inside, block.span.end - 1) } else { unit.span() };
            let shifted = |edit: &Edit| {
                Edit::replace(Span::new(edit.span.start - span.start, edit.span.end - span.start), edit.text.clone())
            };
            let own: Vec<Edit> = edits.iter().filter(|edit| span.covers(edit.span)).map(shifted).collect();
            let bytes = edit::apply(file.slice(span), &own)?;
            let text = String::from_utf8_lossy(&bytes);
            self.work_left -= 4 * file.tokens_in(span).len() as i64;
            patches.push(match unit {
                Syntax::Expr(expr) => self.code.replace_expr(routine, expr.id, &text),
                Syntax::Stmt(Stmt { id, kind: StmtKind::Var { vars, .. }, .. }) => {
                    self.code.replace_stmt(routine, *id, &text, vars)
                }
                _ => self.code.replace_stmt(routine, unit.id(), &text, &[]),
            }?);
        }
        Some(())
    }

    pub fn run(&mut self, case: usize, watcher: Option<&mut dyn Watcher>) -> Run {
        let Case { input, steps, spoken: expected, .. } = &self.cases[case];
        let settings = Settings {
            steps: *steps,
            also_check: &self.edited,
            stop_at_hint: true,
            excused: self.excused,
            ..Settings::default()
        };
        let is_watched = watcher.is_some() || expected.is_some();
        let run = match (self.spoken.as_mut().zip(expected.as_ref()), watcher) {
            (Some((spoken, expected)), watcher) => {
                let other = watcher.map(|watcher| watcher as &mut dyn Watcher);
                let run = self.code.watch(self.routine, input, settings, &mut Listener { spoken, other });
                if spoken.take() == *expected { run } else { Run { end: End::Failed, held: 0, ..run } }
            }
            (None, Some(watcher)) => self.code.watch(self.routine, input, settings, watcher),
            (None, None) => self.code.run(self.routine, input, settings),
        };
        self.work_left -= RUN_COST + run.steps as i64 * if is_watched { 4 } else { 2 };
        run
    }

    fn is_pass(&self, case: usize, run: &Run) -> bool {
        let before = &self.cases[case].before;
        run.violations.is_empty()
            && match run.end {
                End::Returned => !before.passed() || run.undecided.len() <= before.undecided.len(),
                End::Unknown(..) | End::Discarded => {
                    self.tolerates_unknown && !before.passed() && run.held > before.held
                }
                // Right code may take far longer than wrong code did, on all but the smallest input.
                End::Exhausted(_) => case > 2 && before.end == End::Failed && run.held > before.held + 4,
                _ => false,
            }
    }

    pub fn passes_watched(&mut self, case: usize, watcher: &mut dyn Watcher) -> bool {
        let run = self.run(case, Some(watcher));
        self.is_pass(case, &run)
    }

    /// 1 if the test passes, less if it gets further than before, 0 otherwise.
    fn progress(&mut self, case: usize) -> f64 {
        let run = self.run(case, None);
        let before = &self.cases[case].before;
        let violated = |run: &Run| run.violations.first().map(|violation| (violation.check, violation.at));
        let is_endless = matches!(run.end, End::Exhausted(_)) || matches!(violated(&run), Some((Check::Endless, _)));
        if self.is_pass(case, &run) { 1.0 } else { f64::from(run.held > before.held && !is_endless) * 0.4 }
    }

    pub fn judge(&mut self) -> Judgement {
        let first = self.progress(0);
        if first == 0.0 {
            return Judgement::Useless;
        }
        if first == 1.0 {
            let Some(refuting) = (1..self.order.len()).find(|&turn| self.progress(self.order[turn]) < 1.0) else {
                return Judgement::Complete;
            };
            self.order[1..=refuting].rotate_right(1);
        }
        let failing = self.cases.iter().filter(|case| case.fails).count();
        if (failing..self.cases.len()).rev().take(SAMPLE / 2).any(|case| self.progress(case) < 1.0) {
            return Judgement::Useless;
        }
        let sample: Vec<usize> = (0..failing).step_by(failing.div_ceil(SAMPLE)).collect();
        Judgement::Partial(sample.iter().map(|&case| self.progress(case)).sum::<f64>() / sample.len() as f64)
    }
}

/// Collects what a claim speaks of, beside another watcher.
struct Listener<'a> {
    spoken: &'a mut Spoken,
    other: Option<&'a mut dyn Watcher>,
}

impl Watcher for Listener<'_> {
    fn on(&mut self, machine: &mut Machine, event: Event) {
        self.spoken.observe(machine, &event);
        if let Some(other) = &mut self.other {
            other.on(machine, event);
        }
    }
}

pub fn replaced_span(subject: &Subject, change: &Change) -> Option<Span> {
    let Change::Replace { tokens, .. } = change else { return None };
    let own = subject.program.file(subject.member.file).tokens.get(subject.member.decl.tokens.clone())?;
    let start = own.get(tokens.start as usize)?.span.start;
    Some(Span::new(
        start,
        own.get(tokens.start as usize..tokens.end as usize)?.last().map_or(start, |token| token.span.end),
    ))
}

/// The smallest part around a span that can be parsed and compiled again by itself.
fn unit<'p>(subject: &Subject<'p>, span: Span) -> Option<Syntax<'p>> {
    let selects = |expr: &Expr| matches!(expr.kind, ExprKind::If(..) | ExprKind::Match(..) | ExprKind::After(..));
    let mut found = None;
    let mut current = subject.nodes[NodeId::MEMBER.index()]?;
    loop {
        let is_unit = match current {
            Syntax::Block(block) => block.close.is_some() && Span::new(block.inside, block.span.end - 1).covers(span),
            // A declaration that loses its `var` changes what the rest of the block means.
            Syntax::Stmt(stmt) => !matches!(stmt.kind, StmtKind::Var { .. }) || span.start > stmt.span.start,
            Syntax::Expr(_) => true,
            _ => false,
        };
        let is_opaque = match current {
            Syntax::Stmt(stmt) => {
                super::statements::is_simple(stmt)
                    || matches!(stmt.kind, StmtKind::Forall { .. } | StmtKind::VarPattern { .. } | StmtKind::Print(_))
            }
            Syntax::Expr(expr) => !selects(expr),
            other => matches!(other, Syntax::Clause(_) | Syntax::Variable(_)),
        };
        found = if is_unit { Some(current) } else { found };
        let mut inner = None;
        current.for_each_child(&mut |child| inner = inner.or(Some(child).filter(|child| child.span().covers(span))));
        match inner
            .filter(|inner| !is_opaque && !matches!(inner, Syntax::Expr(Expr { kind: ExprKind::Binding(..), .. })))
        {
            Some(child) => current = child,
            None => return found,
        }
    }
}
