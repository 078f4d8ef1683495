//! The nearest true claim: one small edit of a false `ensures` under which every test passes.

use super::bench::Bench;
use super::sites::Subject;
use super::text::tokens;
use super::traits::passes_new_tests;
use super::{Candidate, EditKind, Repair, expressions};
use crate::dafny::interpreter::{Check, Code, Settings};
use crate::dafny::syntax::ast::{BinaryOp::*, *};
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Meaning, World};
use crate::evidence::change::{self, Change};
use crate::evidence::edits::Classifier;
use crate::evidence::suite::Recipe;
use crate::sorting::SharedSort;

/// Each is parsed and compiled anew.
const MAX_CANDIDATES: usize = 80;
/// The edits that leave a claim saying as much as it did.
const SLIPS: [&str; 6] = ["operator", "constant", "offset", "exchange", "sign", "variable"];

pub fn nearest_true(bench: &Bench, classifier: &Classifier, recipe: &Recipe) -> Option<Repair> {
    let (subject, case) = (&bench.subjects[0], &bench.cases[0]);
    let relations = broken_relations(bench)?;
    let candidates = [
        weakenings(subject, &relations, &[(Lt, Le), (Gt, Ge)]),
        slips(bench.code, subject, &relations),
        weakenings(subject, &relations, &[(Eq, Le), (Eq, Ge), (Iff, Implies), (Iff, Explies)]),
    ];
    candidates.concat().into_iter().take(MAX_CANDIDATES).find_map(|candidate| {
        let edited = change::applied(subject.program, &candidate.changes)?;
        let code = Code::new(World::new(&edited), &[bench.routine], recipe.options);
        let mends_first = code.run(bench.routine, &case.input, Settings::default()).passed();
        let found = mends_first.then(|| classifier.classify(&edited))?;
        let [Change::Replace { text, tokens: replaced, .. }] = &candidate.changes[..] else { return None };
        (found.passes && found.flaws.is_empty() && passes_new_tests(&edited, recipe)).then(|| Repair {
            added: tokens(text).len() as u32,
            removed: replaced.len() as u32,
            changes: candidate.changes.clone(),
            places: candidate.places,
            kind: "claim".to_owned(),
            role: EditKind::Contract,
            traits: Vec::new(),
        })
    })
}

/// Whether the false `ensures` is no equation, and held in some runs.
pub fn is_bound_that_has_held(bench: &Bench) -> bool {
    let is_equation = |it: &&Expr| matches!(it.kind, ExprKind::Binary(Operator { op: Eq | Iff, .. }, ..));
    bench.cases.iter().any(|case| !case.fails)
        && broken_relations(bench).is_some_and(|all| !all.iter().any(is_equation))
}

/// Those of the member's `ensures` clause that the smallest failing test breaks.
fn broken_relations<'p>(bench: &Bench<'_, 'p>) -> Option<Vec<&'p Expr>> {
    let (subject, violation) = (&bench.subjects[0], bench.cases[0].before.violations.first()?);
    let broken =
        violation.conjunct.filter(|at| violation.check == Check::Postcondition && at.member == subject.member.id)?;
    let clause = subject.around(broken.node).find_map(|it| match it {
        Syntax::Clause(clause) if clause.kind == ClauseKind::Ensures => clause.exprs.first(),
        _ => None,
    })?;
    let mut relations = Vec::new();
    concluded(clause, &mut relations);
    Some(relations)
}

/// The comparisons that a clause concludes. An edit of a premise would only make it say less.
fn concluded<'p>(expr: &'p Expr, found: &mut Vec<&'p Expr>) {
    match &expr.kind {
        ExprKind::Paren(inner) | ExprKind::Let { body: inner, .. } => concluded(inner, found),
        ExprKind::Quantifier { universal: true, body, .. } => concluded(body, found),
        ExprKind::Binary(Operator { op: Implies, .. }, _, right) => concluded(right, found),
        ExprKind::Binary(Operator { op: And, .. }, left, right) => {
            [left, right].into_iter().for_each(|it| concluded(it, found))
        }
        ExprKind::Binary(operator, ..) if operator.op.is_comparison() || operator.op == Iff => found.push(expr),
        ExprKind::Chain(..) => found.push(expr),
        _ => {}
    }
}

fn weakenings(subject: &Subject, relations: &[&Expr], weaker: &[(BinaryOp, BinaryOp)]) -> Vec<Candidate> {
    let mut found = Vec::new();
    for relation in relations {
        let operators = match &relation.kind {
            ExprKind::Binary(operator, ..) => std::slice::from_ref(operator),
            ExprKind::Chain(_, operators) => operators,
            _ => &[],
        };
        for (operator, (_, new)) in
            operators.iter().flat_map(|it| weaker.iter().filter(|(old, _)| *old == it.op).map(move |pair| (it, pair)))
        {
            found.push(Candidate::new(
                "claim",
                subject.place(relation.id),
                subject.replace(operator.span, new.symbol()),
            ));
        }
    }
    found
}

/// Edits of the sides that say what is expected. The side with the result or the call stays, as it is what is claimed of.
fn slips(code: &Code, subject: &Subject, relations: &[&Expr]) -> Vec<Candidate> {
    let Some(checked) = subject.checked(code) else { return Vec::new() };
    let is_claimed_of = |side: &Syntax| {
        let mut found = false;
        side.for_each(&mut |node| {
            found |= match checked.meaning(node.id()) {
                Meaning::Local(variable) => subject.member.decl.results.iter().any(|it| it.id == *variable),
                meaning => matches!(meaning, Meaning::Routine(_)),
            }
        });
        found
    };
    let mut found = Vec::new();
    for relation in relations {
        let mut sides = Syntax::Expr(relation).children();
        let fixed = sides.iter().position(is_claimed_of).unwrap_or(0);
        sides.remove(fixed);
        for side in sides {
            side.for_each(&mut |node| {
                let Syntax::Expr(expr) = node else { return };
                found.extend(expressions::edits(code, subject, expr).into_iter().filter(|it| SLIPS.contains(&it.kind)));
            });
        }
    }
    found.order_by_key(|candidate| SLIPS.iter().position(|kind| *kind == candidate.kind));
    found
}
