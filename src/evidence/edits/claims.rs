//! Which of the functions in a claim it speaks about, and which it is written in.
//!
//! A claim is what a lemma, a test or a function's own contract says. In `Sorted(Insert(x, s))`, `Insert` is described
//! and `Sorted` states. Only the shape of the claim decides, never a name.

use std::collections::BTreeSet;

use super::anatomy::{Anatomy, is_function, is_predicate};
use crate::dafny::MemberId;
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Head, Signature};

#[derive(Default)]
pub struct Claim {
    pub described: BTreeSet<MemberId>,
    pub stating: BTreeSet<MemberId>,
    /// These state too, but another claim may describe them.
    pub measuring: BTreeSet<MemberId>,
    /// Constants and functions without parameters, which stand for an input or an expected value.
    pub given: BTreeSet<MemberId>,
    /// `P` and `R` in `P(s) && R(s, t) ==> P(t)`.
    pub invariants: BTreeSet<MemberId>,
    pub steps: BTreeSet<MemberId>,
    /// The predicates that are assumed, and those that are concluded.
    pub premises: BTreeSet<MemberId>,
    pub conclusions: BTreeSet<MemberId>,
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    Concluded,
    /// On the left of an implication, or negated.
    Assumed,
    /// On one side of an equivalence, or passed on as a value.
    Compared,
}

/// A predicate that is applied at the top of a clause.
struct Atom<'a, 'p> {
    call: &'p Expr,
    predicate: &'a Signature<'p>,
    position: Position,
}

impl Claim {
    pub fn of(anatomy: &Anatomy) -> Claim {
        let is_test = anatomy.is_test();
        let requires: Vec<&Expr> = anatomy.clauses(ClauseKind::Requires).collect();
        let mut conclusions: Vec<&Expr> = anatomy.clauses(ClauseKind::Ensures).collect();
        if is_test {
            conclusions.extend(anatomy.checks());
        }
        let (mut assumed, mut concluded) = (Vec::new(), Vec::new());
        requires.iter().for_each(|clause| atoms(anatomy, clause, Position::Assumed, &mut assumed));
        conclusions.iter().for_each(|clause| atoms(anatomy, clause, Position::Concluded, &mut concluded));

        let mut claim = Claim::default();
        claim.find_steps(anatomy, &assumed.iter().chain(&concluded).collect::<Vec<_>>());
        let is_described = |atom: &&Atom| {
            is_under_test(anatomy, atom, &concluded) && assumed.iter().all(|it| id(it.predicate) != id(atom.predicate))
        };
        claim.described.extend(concluded.iter().filter(is_described).map(|atom| id(atom.predicate)));
        for conjunct in conclusions.iter().flat_map(|clause| clause.conjuncts()) {
            claim.sort_functions(anatomy, &[&requires[..], &[conjunct]].concat());
        }
        if conclusions.is_empty() {
            claim.sort_functions(anatomy, &requires);
        }
        if is_test {
            anatomy.for_each_code(&mut |node| {
                let Some(named) = anatomy.named(node.id()).filter(|it| is_function(it)) else { return };
                if is_constant(named) { &mut claim.given } else { &mut claim.described }.insert(id(named));
            });
        }
        // A function's contract is about that function, however it is named there.
        claim.stating.remove(&anatomy.member.id);
        claim.described.retain(|function| !claim.stating.contains(function) && !claim.measuring.contains(function));
        claim
    }

    fn find_steps(&mut self, anatomy: &Anatomy, atoms: &[&Atom]) {
        let at = |position| atoms.iter().filter(move |atom| atom.position == position);
        let states = |atom: &Atom| anatomy.variables_in(Syntax::Expr(atom.call));
        self.premises.extend(at(Position::Assumed).map(|atom| id(atom.predicate)));
        self.conclusions.extend(at(Position::Concluded).map(|atom| id(atom.predicate)));
        for after in at(Position::Concluded) {
            for before in at(Position::Assumed).filter(|atom| id(atom.predicate) == id(after.predicate)) {
                let (before, after_states) = (states(before), states(after));
                let relates = |atom: &&&Atom| {
                    before != after_states && before.iter().chain(&after_states).all(|it| states(atom).contains(it))
                };
                for step in at(Position::Assumed).filter(|it| id(it.predicate) != id(after.predicate)).filter(relates) {
                    self.invariants.insert(id(after.predicate));
                    self.steps.insert(id(step.predicate));
                }
            }
        }
    }

    /// `clauses` are the premises and one conjunct of the conclusion.
    fn sort_functions(&mut self, anatomy: &Anatomy, clauses: &[&Expr]) {
        let mut named: Vec<&Signature> = clauses.iter().flat_map(|it| anatomy.named_in(Syntax::Expr(it))).collect();
        named.retain(|it| is_function(it));
        let is_inside = |function: &Signature, is_outer: &dyn Fn(&Signature) -> bool| {
            let mut found = false;
            for clause in clauses {
                Syntax::Expr(clause).for_each(&mut |node| {
                    let Syntax::Expr(call @ Expr { kind: ExprKind::Call { .. }, .. }) = node else { return };
                    found |= anatomy.applied(call).is_some_and(|outer| id(outer) != id(function) && is_outer(outer))
                        && anatomy.named_in(node).iter().any(|inner| id(inner) == id(function));
                });
            }
            found
        };
        // `Eval` in `Eval(Optimize(e)) == Eval(e)` is applied twice, and its result goes into no other function.
        let measures = |function: &Signature| {
            named.iter().filter(|other| id(other) == id(function)).count() > 1
                && !is_inside(function, &|outer| !is_predicate(outer))
        };
        let computing = || named.iter().filter(|it| !is_predicate(it) && !is_constant(it));
        let has_measured = computing().any(|function| !measures(function));
        let has_compiled = computing().any(|function| !measures(function) && !function.decl.modifiers.ghost);
        for &function in &named {
            let sort = if is_constant(function) && !is_inside(function, &is_predicate) {
                &mut self.given
            } else if is_predicate(function) {
                if self.described.contains(&id(function)) || self.steps.contains(&id(function)) {
                    continue;
                }
                &mut self.stating
            } else if has_measured && measures(function) {
                &mut self.measuring
            } else if has_compiled && function.decl.modifiers.ghost {
                &mut self.stating
            } else {
                &mut self.described
            };
            sort.insert(id(function));
        }
    }
}

/// Whether a predicate in a conclusion is code whose answers are checked, as in `IsPrime(7)` or
/// `Grants(r) ==> Policy(r)`, rather than the property that is claimed.
fn is_under_test(anatomy: &Anatomy, atom: &Atom, all: &[Atom]) -> bool {
    let call = Syntax::Expr(atom.call);
    let is_declared_function = atom.predicate.decl.results.first().is_some_and(|result| result.ty.is_some());
    !atom.predicate.decl.modifiers.ghost
        && anatomy.named_in(call).len() == 1
        && (anatomy.variables_in(call).is_empty()
            || match atom.position {
                Position::Concluded => false,
                Position::Assumed => is_declared_function || all.iter().any(|it| it.predicate.decl.modifiers.ghost),
                Position::Compared => true,
            })
}

fn atoms<'a, 'p>(anatomy: &'a Anatomy<'p>, expr: &'p Expr, position: Position, found: &mut Vec<Atom<'a, 'p>>) {
    let opposite = match position {
        Position::Concluded => Position::Assumed,
        Position::Assumed => Position::Concluded,
        Position::Compared => Position::Compared,
    };
    let parts: Vec<(&Expr, Position)> = match &expr.kind {
        ExprKind::Let { update: Update::Values(values), body, .. } => {
            values.iter().map(|value| (value, Position::Compared)).chain([(&**body, position)]).collect()
        }
        ExprKind::Paren(inner) | ExprKind::After(_, inner) | ExprKind::Let { body: inner, .. } => {
            vec![(inner, position)]
        }
        ExprKind::Unary(UnaryOp::Not, inner) => vec![(inner, opposite)],
        ExprKind::Heap { op: HeapOp::Old, args, .. } => args.iter().map(|arg| (arg, position)).collect(),
        ExprKind::If(_, then, otherwise) => vec![(then, position), (otherwise, position)],
        ExprKind::Match(_, cases) => cases.iter().map(|case| (&case.body, position)).collect(),
        ExprKind::Quantifier { universal, domain, body } => {
            let ranges = domain.ranges.iter().map(|range| (range, if *universal { opposite } else { position }));
            ranges.chain([(&**body, position)]).collect()
        }
        ExprKind::Binary(operator, left, right) => match operator.op {
            BinaryOp::And | BinaryOp::Or => vec![(left, position), (right, position)],
            BinaryOp::Implies => vec![(left, opposite), (right, position)],
            BinaryOp::Explies => vec![(left, position), (right, opposite)],
            _ if anatomy.checked.ty(left.id).head == Head::Bool => {
                vec![(left, Position::Compared), (right, Position::Compared)]
            }
            _ => Vec::new(),
        },
        _ => {
            let predicate = anatomy.applied(expr).filter(|it| is_predicate(it));
            found.extend(predicate.map(|predicate| Atom { call: expr, predicate, position }));
            let ExprKind::Call { args, .. } = &expr.kind else { return };
            let is_call = |arg: &&Argument| matches!(arg.value.without_parens().kind, ExprKind::Call { .. });
            args.iter().filter(is_call).map(|arg| (&arg.value, Position::Compared)).collect()
        }
    };
    parts.into_iter().for_each(|(part, position)| atoms(anatomy, part, position, found));
}

fn is_constant(signature: &Signature) -> bool {
    signature.params.is_empty() && (!signature.has_receiver() || signature.decl.kind == MemberKind::Const)
}

fn id(signature: &Signature) -> MemberId {
    signature.member.id
}
