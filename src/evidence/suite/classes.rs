//! A contract in disjunctive normal form. Each clause is a class of inputs and results that deserves a test.
//!
//! Splitting follows short-circuit evaluation: `a ==> b` gives `!a` and `a && b`, never `b` alone, so every literal is
//! well defined where those before it hold, and no two classes of a full product overlap.

use crate::dafny::syntax::ast::{BinaryOp, ClauseKind, Expr, ExprKind, MemberDecl, UnaryOp, clause_exprs};

/// Beyond this a condition is left whole, and conditions are split one at a time instead of in all combinations.
const MAX_CLASSES: usize = 24;

/// A part of a contract with the value that it is to have.
#[derive(Clone, Copy, Debug)]
pub struct Literal<'p> {
    /// Never in parentheses; `expr.id` is its node.
    pub expr: &'p Expr,
    /// One comparison of a chain such as `0 <= i < n`; `None` is the whole expression.
    pub link: Option<usize>,
    pub truth: bool,
    pub is_postcondition: bool,
}

/// Literals that hold together, in the order of their evaluation.
pub type Class<'p> = Vec<Literal<'p>>;

impl<'p> Literal<'p> {
    /// The operator as written and its two sides, if the literal has them.
    pub fn operation(&self) -> Option<(BinaryOp, &'p Expr, &'p Expr)> {
        match (&self.expr.kind, self.link) {
            (ExprKind::Binary(operator, left, right), _) => Some((operator.op, left, right)),
            (ExprKind::Chain(sides, operators), Some(link)) => {
                Some((operators[link].op, &sides[link], &sides[link + 1]))
            }
            _ => None,
        }
    }

    /// The values of `left - right` at which a comparison of integers only just has its wanted value.
    pub fn boundaries(&self) -> &'static [i64] {
        use BinaryOp::*;
        match self.operation().map(|(op, ..)| (op, self.truth)) {
            Some((Lt, true) | (Ge, false)) => &[-1],
            Some((Le | Ge, true) | (Lt | Gt, false)) => &[0],
            Some((Gt, true) | (Le, false)) => &[1],
            Some((Ne, true) | (Eq, false)) => &[-1, 1],
            _ => &[],
        }
    }
}

/// At least one class and at most a few dozen. Some may be unsatisfiable.
pub fn classes(member: &MemberDecl) -> Vec<Class<'_>> {
    let conjuncts = |kind| {
        let is_postcondition = kind == ClauseKind::Ensures;
        let all = clause_exprs(&member.clauses, kind).flat_map(Expr::conjuncts);
        all.map(move |expr| Literal { expr, link: None, truth: true, is_postcondition })
    };
    let whole: Class = conjuncts(ClauseKind::Requires).chain(conjuncts(ClauseKind::Ensures)).collect();
    let cases: Vec<Vec<Class>> = whole.iter().map(|&literal| split(literal, 0)).collect();
    if cases.iter().fold(1usize, |count, cases| count.saturating_mul(cases.len())) <= MAX_CLASSES {
        return cases.iter().fold(vec![Vec::new()], |classes, cases| both(&classes, cases));
    }
    let splitting = cases.iter().enumerate().filter(|(_, cases)| cases.len() > 1);
    let each = splitting.flat_map(|(index, cases)| cases.iter().map(move |case| (index, case)));
    each.take(MAX_CLASSES).map(|(index, case)| [&whole[..index], case, &whole[index + 1..]].concat()).collect()
}

fn both<'p>(first: &[Class<'p>], second: &[Class<'p>]) -> Vec<Class<'p>> {
    first.iter().flat_map(|first| second.iter().map(move |second| [&first[..], second].concat())).collect()
}

/// The cases in which the literal has its value.
fn split<'p>(literal: Literal<'p>, depth: u32) -> Vec<Class<'p>> {
    // A side may be split for both of its values, so the work doubles with each level.
    const MAX_DEPTH: u32 = 8;
    let part = |expr: &'p Expr, truth| split(Literal { expr: expr.without_parens(), truth, ..literal }, depth + 1);
    let truth = literal.truth;
    // If `first` has the value `decides`, the whole has the value `result`; otherwise that of `second`.
    let lazy = |first, decides: bool, result: bool, second| {
        let early = if result == truth { part(first, decides) } else { Vec::new() };
        [early, both(&part(first, !decides), &part(second, truth))].concat()
    };
    let branches = |guard, then: Vec<Class<'p>>, otherwise: Vec<Class<'p>>| {
        [both(&part(guard, true), &then), both(&part(guard, false), &otherwise)].concat()
    };
    let cases = match &literal.expr.kind {
        _ if depth >= MAX_DEPTH => Vec::new(),
        ExprKind::Unary(UnaryOp::Not, inner) => part(inner, !truth),
        ExprKind::Binary(operator, left, right) => match operator.op {
            BinaryOp::And => lazy(left, false, false, right),
            BinaryOp::Or => lazy(left, true, true, right),
            BinaryOp::Implies => lazy(left, false, true, right),
            BinaryOp::Explies => lazy(right, false, true, left),
            BinaryOp::Iff => branches(left, part(right, truth), part(right, !truth)),
            _ => Vec::new(),
        },
        ExprKind::If(guard, then, otherwise) => branches(guard, part(then, truth), part(otherwise, truth)),
        // `a !! b !! c` says more than its links do.
        ExprKind::Chain(_, operators) if operators.iter().all(|operator| operator.op.is_comparison()) => {
            let link = |link, truth| Literal { link: Some(link), truth, ..literal };
            let up_to = |last: usize| (0..=last).map(|index| link(index, truth || index < last)).collect();
            (if truth { operators.len() - 1 } else { 0 }..operators.len()).map(up_to).collect()
        }
        _ => Vec::new(),
    };
    if (1..=MAX_CLASSES).contains(&cases.len()) { cases } else { vec![vec![literal]] }
}
