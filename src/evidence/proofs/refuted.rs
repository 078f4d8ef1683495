//! What can be said, without Dafny, of a member that runs break: how a wrong hint might read, and whether the
//! contract is at fault.

use serde::{Deserialize, Serialize};

use super::candidates::corrections;
use super::hint::{Hint, Plan, Site};
use super::loops::Loop;
use super::sieve::{self, Laboratory, Moment};
use super::subject::{Subject, of_type};
use super::term::{Shape, Term, distinct};
use crate::dafny::interpreter::{Check, Code, Event, ExprId, Machine, Settings, Value, Watcher};
use crate::dafny::syntax::ast::{BinaryOp, Clause, ClauseKind, MemberKind, Stmt, StmtKind};
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Head, Ty};
use crate::dafny::{NodeId, Place};
use crate::evidence::change::{Change, Gap};
use crate::evidence::suite::{Suite, Test};

/// More wrong hints than this are better explained by wrong code.
const MAX_WRONG_HINTS: usize = 3;
const MAX_CORRECTIONS: usize = 5;
/// Results are tried this far from zero, and next to each number that the contract mentions.
const REACH: i64 = 24;
const SEARCH_STEPS: u32 = 60_000;
/// The clauses that clash are found by leaving out each in turn, which costs the square of their number.
const MAX_CLAUSES: usize = 24;
const FAILING_INPUTS: usize = 3;
const COMPARED_RUNS: usize = 200;

/// `ensures` clauses that no result tried can meet together, on an input that the preconditions allow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conflict {
    /// Each with whether the failing run broke it.
    pub clauses: Vec<(Place, bool)>,
}

/// A condition on the inputs that every passing run meets and no failing one does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Separator {
    pub is_aliasing: bool,
    pub hint: Hint,
}

/// Each plan corrects all the refuted hints so that they hold in every run; with `only_slips`, each by one.
pub fn corrections(laboratory: &Laboratory, subject: &Subject, suite: &Suite, only_slips: bool) -> Vec<Plan> {
    let violations = suite.failing().flat_map(|test| &test.run.violations);
    let wrong = distinct(violations.map(|violation| subject.unit(violation.at.node)));
    if wrong.len() > MAX_WRONG_HINTS {
        return Vec::new();
    }
    let (samples, loops) = (sieve::samples(suite.routine, &suite.tests), Loop::all(subject));
    let options = |&node: &NodeId| {
        let (expr, when, [before, after]) = match subject.syntax(node)? {
            Syntax::Clause(Clause { kind: ClauseKind::Invariant, exprs, .. }) => {
                let repeated = loops.iter().find(|it| it.invariants().any(|clause| clause.id == node))?;
                (exprs.first()?, (Moment::LoopHead(repeated.stmt.id), repeated.inside), ["invariant ", ""])
            }
            Syntax::Stmt(Stmt { kind: StmtKind::Assert { condition, .. }, .. }) => {
                (condition, (Moment::At(Site::Before(node)), node), ["assert ", ";"])
            }
            _ => return None,
        };
        let numbers: Vec<Term> = of_type(&subject.variables(when.1), &Ty::INT).cloned().collect();
        let wrong = subject.term(expr);
        let guesses = if only_slips { corrections::slips(&wrong) } else { corrections::guess(&wrong, &numbers) };
        let hint = |index: usize| Hint {
            at: subject.member.place(node),
            text: format!("{before}{}{after}", guesses[index]),
            change: Change::of_span(subject.world.program, subject.member, expr.span, guesses[index].to_string()),
        };
        Some(laboratory.sift(subject, when, &guesses, &samples, MAX_CORRECTIONS).held.into_iter().map(hint).collect())
    };
    let lists: Vec<Vec<Hint>> = wrong.iter().map(|node| options(node).unwrap_or_default()).collect();
    super::subject::combinations(&lists, MAX_CORRECTIONS)
}

/// Evaluates conditions on the input of a run.
struct AtEntry<'a> {
    conditions: &'a [ExprId],
    truths: Vec<Option<bool>>,
}

impl Watcher for AtEntry<'_> {
    fn on(&mut self, machine: &mut Machine, event: Event) {
        if let Event::Admitted = event {
            let truth = |&it: &ExprId| machine.probe(it, SEARCH_STEPS).map(|value| value == Value::Bool(true));
            self.truths = self.conditions.iter().map(truth).collect();
        }
    }
}

fn on_input(code: &Code, subject: &Subject, test: &Test, conditions: &[ExprId]) -> Vec<Option<bool>> {
    let mut watcher = AtEntry { conditions, truths: vec![None; conditions.len()] };
    code.admit(subject.routine, &test.input, Settings::default(), &mut watcher);
    watcher.truths
}

/// Only for members that write nothing and give one or two integers or booleans, where few results are likely.
pub fn conflict(subject: &Subject, suite: &mut Suite) -> Option<Conflict> {
    let (decl, types) = (&subject.member.decl, &subject.world.signature(subject.routine).results);
    let is_simple = |ty: &Ty| matches!(ty.head, Head::Int | Head::Nat | Head::Bool);
    if !(1..=2).contains(&types.len())
        || !types.iter().all(is_simple)
        || decl.clauses.len() > MAX_CLAUSES
        || decl.clauses.iter().any(|it| it.kind == ClauseKind::Modifies)
    {
        return None;
    }
    let broken = |test: &Test| {
        let violation = test.run.violations.iter().find(|violation| violation.check == Check::Postcondition)?;
        Some(subject.unit(violation.conjunct?.node))
    };
    let vars: Vec<(String, Option<String>)> =
        (0..).zip(types).map(|(it, ty): (u32, _)| (format!("result'{it}"), Some(subject.world.show(ty)))).collect();
    let unknowns: Vec<Term> = vars.iter().map(|(name, _)| Term::name(name)).collect();
    let results = super::subject::names(&decl.results).into_iter().chain(subject.results());
    let pairs: Vec<(Term, Term)> = results.zip(unknowns.iter().cycle().cloned()).collect();
    let ensures = decl.clauses.iter().filter(|clause| clause.kind == ClauseKind::Ensures);
    let clauses: Vec<(NodeId, Term)> =
        ensures.filter_map(|it| Some((it.id, subject.term(it.exprs.first()?).replace(&pairs)))).collect();
    let mentioned =
        clauses.iter().flat_map(|(_, fact)| fact.parts()).filter(|part| unknowns.iter().all(|it| !part.contains(it)));
    let numbers: Vec<Term> = of_type(&subject.typed(subject.top(), mentioned.cloned()), &Ty::INT).cloned().collect();
    let around =
        |centre: &Term, reach: i64, unknown: &Term| unknown.within(&centre.plus(-reach), &centre.plus(reach + 1));

    // One search for each place to look; `None` if one of them cannot be compiled.
    let searches = |code: &mut Code, clauses: &[(NodeId, Term)]| -> Option<Vec<ExprId>> {
        let centres = std::iter::once((Term::int(0), REACH)).chain(numbers.iter().map(|number| (number.clone(), 2)));
        let search = |(centre, reach): (Term, i64)| {
            let ranges = unknowns
                .iter()
                .zip(types)
                .filter(|(_, ty)| ty.head != Head::Bool)
                .map(|(it, _)| around(&centre, reach, it));
            let body = Term::all(ranges.chain(clauses.iter().map(|(_, fact)| fact.clone())))?;
            sieve::compile(
                code,
                subject,
                subject.top(),
                &Term::new(Shape::Quantifier { universal: false, vars: vars.clone() }, [body]),
            )
        };
        centres.map(search).collect()
    };
    let is_unmet = |code: &Code, test: &Test, searches: &[ExprId]| {
        let truths = on_input(code, subject, test, searches);
        truths.first() == Some(&Some(false)) && !truths.contains(&Some(true))
    };
    // Where the numbers are large, a result may lie beyond those tried.
    let is_small = |test: &&Test| test.input.args.iter().all(|arg| is_small(arg, 4));
    let failing: Vec<Test> =
        suite.failing().filter(|test| broken(test).is_some()).take(FAILING_INPUTS).filter(is_small).cloned().collect();
    let all = searches(&mut suite.code, &clauses).filter(|_| !failing.is_empty())?;
    let test = failing.first().filter(|_| failing.iter().all(|test| is_unmet(&suite.code, test, &all)))?;
    let mut core = clauses;
    for index in (0..core.len()).rev() {
        let others = [&core[..index], &core[index + 1..]].concat();
        if searches(&mut suite.code, &others).is_some_and(|fewer| is_unmet(&suite.code, test, &fewer)) {
            core = others;
        }
    }
    Some(Conflict {
        clauses: core.iter().map(|(id, _)| (subject.member.place(*id), broken(test) == Some(*id))).collect(),
    })
}

fn is_small(value: &Value, limit: u64) -> bool {
    let mut small =
        !matches!(value, Value::Big(_)) && !matches!(value, Value::Int(number) if number.unsigned_abs() > limit);
    value.for_each_part(|part| small &= is_small(part, limit));
    small
}

/// The preconditions that are easy to forget and that no edit of the code stands in for: two arguments are different
/// objects, or the accumulator of a recursion already meets part of the postcondition.
pub fn separator(subject: &Subject, suite: &mut Suite) -> Option<Separator> {
    let (decl, top) = (&subject.member.decl, subject.top());
    let params = subject.typed(top, subject.params().into_iter().chain([Term::name("this")]));
    let objects = params.iter().enumerate().filter(|(_, (_, ty))| subject.world.is_reference(ty));
    let apart = objects
        .flat_map(|(index, (one, ty))| of_type(&params[index + 1..], ty).map(|other| one.op(BinaryOp::Ne, other)));
    let mut guesses: Vec<(bool, Term)> = apart.map(|fact| (true, fact)).collect();
    if decl.kind == MemberKind::Function && subject.calls(top).iter().any(|(_, callee)| *callee == subject.routine) {
        let (result, ty) = (subject.own_call(), subject.ty(top, &subject.own_call()));
        for fact in
            subject.with_unfolded(&subject.contract(ClauseKind::Ensures)).iter().filter(|it| it.contains(&result))
        {
            let accumulators = ty.iter().flat_map(|ty| of_type(&params, ty));
            guesses.extend(accumulators.map(|param| (false, fact.replace(&[(result.clone(), param.clone())]))));
        }
    }
    let compiled = |(is_aliasing, fact): (bool, Term)| {
        Some((sieve::compile(&mut suite.code, subject, top, &fact)?, (is_aliasing, fact)))
    };
    let mut alive: Vec<(ExprId, (bool, Term))> = guesses.into_iter().filter_map(compiled).collect();
    suite.passing().next()?;
    for test in suite.failing().take(COMPARED_RUNS).chain(suite.passing().take(COMPARED_RUNS)) {
        // A run may pass by luck on aliased arguments, as on empty arrays.
        let is_excused = |is_aliasing: bool| is_aliasing && !test.fails();
        alive.retain(|(fact, (is_aliasing, _))| {
            is_excused(*is_aliasing) || on_input(&suite.code, subject, test, &[*fact]) == [Some(!test.fails())]
        });
    }
    let is_callable =
        |fact: ExprId| suite.passing().any(|test| on_input(&suite.code, subject, test, &[fact]) == [Some(true)]);
    let (_, (is_aliasing, fact)) = alive.into_iter().find(|(fact, _)| is_callable(*fact))?;
    let last = decl
        .clauses
        .iter()
        .rfind(|clause| clause.kind == ClauseKind::Requires)
        .map(|clause| subject.member.place(clause.id));
    let text = format!("requires {fact}");
    let lines = vec![text.clone()];
    let change = match (last, decl.clauses.first()) {
        (Some(last), _) => Change::Insert { at: Gap::After(last), lines },
        (None, Some(first)) => Change::Insert { at: Gap::Before(subject.member.place(first.id)), lines },
        (None, None) => Change::Clause { body: subject.member.place(top), text: text.clone() },
    };
    Some(Separator {
        is_aliasing,
        hint: Hint { at: last.unwrap_or(subject.member.place(NodeId::MEMBER)), text, change },
    })
}
