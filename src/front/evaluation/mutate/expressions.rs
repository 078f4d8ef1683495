//! The operators that change an expression. A mutant differs in one node: parentheses keep the tree around it as it was.

use std::str::FromStr;

use dashu_int::UBig;

use super::Operator;
use super::mutation::{Mutator, Side};
use super::typing::Sort;
use crate::dafny::Span;
use crate::dafny::edit::Edit;
use crate::dafny::syntax::ast::{self, Argument, ArrayInit, BinaryOp, Expr, ExprKind, StmtKind, UnaryOp};
use crate::dafny::syntax::walk::Syntax;

const ASCENDING: [BinaryOp; 3] = [BinaryOp::Lt, BinaryOp::Le, BinaryOp::Eq];
const DESCENDING: [BinaryOp; 3] = [BinaryOp::Gt, BinaryOp::Ge, BinaryOp::Eq];

impl Mutator<'_> {
    pub fn mutate_expression(&mut self, expr: &Expr, parent: Syntax) {
        if let ExprKind::Call { args, .. } | ExprKind::New { args: Some(args), .. } = &expr.kind {
            self.swap_arguments(args);
        }
        if !is_read(expr, parent) {
            return;
        }
        if let Some((name, others)) = self.typing.other_constructors(expr) {
            others.into_iter().for_each(|other| self.replace(Operator::Dcr, name, other));
        }
        match &expr.kind {
            ExprKind::Paren(_) | ExprKind::After(..) | ExprKind::Any | ExprKind::Binding(..) => return,
            ExprKind::Binary(operator, left, right) => self.mutate_binary(expr, *operator, [left, right], parent),
            ExprKind::Chain(_, operators) => self.mutate_chain(operators),
            ExprKind::Unary(op @ (UnaryOp::Negate | UnaryOp::Not), operand) => {
                let operator = if *op == UnaryOp::Negate { Operator::Aod } else { Operator::Cod };
                self.replace(operator, Span::new(expr.span.start, operand.span.start), "");
            }
            ExprKind::Call { args, .. } if self.typing.calls_member(expr) => self.replace_call(expr, args, parent),
            ExprKind::Display(_, elements) => self.mutate_display(expr, elements.len()),
            ExprKind::MapDisplay { entries, .. } => self.mutate_display(expr, entries.len()),
            ExprKind::NewArray { init: ArrayInit::Elements(elements), .. } => self.empty_array(elements),
            _ => {}
        }
        if self.typing.is_variable(expr) {
            self.typing
                .variables_like(expr)
                .into_iter()
                .for_each(|other| self.replace(Operator::Ver, expr.span, other));
        }
        if let Some((name, others)) = self.typing.other_fields(expr) {
            others.into_iter().for_each(|other| self.replace(Operator::Far, name, other));
        }
        other_literals(&expr.kind, &self.file.text(expr.span)).into_iter().for_each(|other| {
            let is_signed = matches!(parent, Syntax::Expr(Expr { kind: ExprKind::Unary(UnaryOp::Negate, _), .. }));
            if !(other.starts_with('-') && is_signed) {
                self.replace(Operator::Lvr, expr.span, other);
            }
        });
        // A method's call is a statement, whatever it looks like.
        if !self.typing.calls_method(expr) {
            self.mutate_value(expr, parent);
        }
    }

    /// What applies to any expression of a type.
    fn mutate_value(&mut self, expr: &Expr, parent: Syntax) {
        let under_sign =
            matches!(parent, Syntax::Expr(Expr { kind: ExprKind::Unary(UnaryOp::Negate | UnaryOp::Not, _), .. }));
        let is_signed = under_sign || matches!(expr.kind, ExprKind::Unary(UnaryOp::Negate | UnaryOp::Not, _));
        let is_zero = matches!(&expr.kind, ExprKind::Int(digits) | ExprKind::Real(digits) if digits.trim_matches(['0', '.']).is_empty());
        match self.typing.sort(expr) {
            Sort::Integer | Sort::Real if !is_signed && !is_zero => self.offer(Operator::Aoi, prefixed("-", expr)),
            Sort::Bool if !is_signed && !matches!(expr.kind, ExprKind::Bool(_)) => {
                self.offer(Operator::Coi, prefixed("!", expr))
            }
            _ => {}
        }
        let is_condition =
            matches!(expr.kind, ExprKind::Binary(..) | ExprKind::Chain(..)) && self.typing.sort(expr) == Sort::Bool;
        // Literals, displays and calls have operators of their own.
        let has_own = matches!(expr.kind, ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::String(_))
            || matches!(expr.kind, ExprKind::Display(..) | ExprKind::MapDisplay { .. })
            || self.typing.calls_member(expr);
        // In `[][i]` or `|{}|`, Dafny could not infer the type of the elements.
        let loses_type = match parent {
            Syntax::Expr(Expr { kind: ExprKind::Index(base, _) | ExprKind::Slice { base, .. }, .. }) => {
                base.id == expr.id
            }
            _ => matches!(parent, Syntax::Expr(Expr { kind: ExprKind::Unary(UnaryOp::Size, _), .. })),
        };
        if is_condition {
            ["true", "false"].into_iter().for_each(|constant| self.replace(Operator::Bbr, expr.span, constant));
        } else if !has_own
            && !loses_type
            && let Some(default) = self.typing.default(expr)
        {
            self.replace(Operator::Evr, expr.span, default);
        }
    }

    fn mutate_binary(&mut self, expr: &Expr, operator: ast::Operator, [left, right]: [&Expr; 2], parent: Syntax) {
        use BinaryOp::*;
        let (kind, others): (_, &[BinaryOp]) = match (operator.op, self.typing.sort(left)) {
            (Add | Sub | Mul | Div | Mod, Sort::Integer | Sort::Bits) => (Operator::Aor, &[Add, Sub, Mul, Div, Mod]),
            (Add | Sub | Mul | Div, Sort::Real) => (Operator::Aor, &[Add, Sub, Mul, Div]),
            (Add | Sub | Mul, Sort::Set) => (Operator::Aor, &[Add, Sub, Mul]),
            (op, Sort::Integer | Sort::Real | Sort::Bits | Sort::Char | Sort::Set) if op.is_comparison() => {
                (Operator::Ror, &[Eq, Ne, Lt, Le, Gt, Ge])
            }
            (op, Sort::Seq) if op.is_comparison() => (Operator::Ror, &[Eq, Ne, Lt, Le]),
            (Eq | Ne, _) => (Operator::Ror, &[Eq, Ne]),
            (And | Or | Implies | Explies | Iff, _) => (Operator::Cor, &[And, Or, Implies, Explies, Iff]),
            _ => (Operator::Aor, &[]),
        };
        // A list that opens with its own operator, as in `&& a && b`, cannot mix in another.
        let is_bulleted =
            matches!(self.file.slice(self.previous_token(left)), b"&&" | b"||") && expr.span.start < left.span.start;
        for &op in others.iter().filter(|&&op| op != operator.op && !is_bulleted) {
            let mut edits = vec![Edit::replace(operator.span, op.symbol())];
            for (operand, side) in [(left, Side::Left), (right, Side::Right)] {
                if matches!(operand.kind, ExprKind::Binary(inner, ..) if needs_parentheses(inner.op, op, side)) {
                    edits.extend(parenthesized("", operand.span));
                }
            }
            if let Syntax::Expr(Expr { kind: ExprKind::Binary(outer, first, _), .. }) = parent
                && needs_parentheses(op, outer.op, if first.id == expr.id { Side::Left } else { Side::Right })
            {
                edits.extend(parenthesized("", expr.span));
            }
            self.offer(kind, edits);
        }

        let deletions = [
            (Side::Left, left, Span::new(left.span.end, right.span.end)),
            (Side::Right, right, Span::new(left.span.start, right.span.start)),
        ];
        for (side, kept, deleted) in deletions {
            if self.typing.same_type(kept, expr) && !self.holds_proof(deleted) {
                self.operands.entry((operator.op, side)).or_default().push(deleted);
            }
        }
    }

    /// A chain of comparisons must keep one direction.
    fn mutate_chain(&mut self, operators: &[ast::Operator]) {
        let fits = |family: &[BinaryOp; 3]| operators.iter().all(|operator| family.contains(&operator.op));
        for op in [ASCENDING, DESCENDING].into_iter().find(fits).into_iter().flatten() {
            operators.iter().for_each(|operator| self.replace(Operator::Ror, operator.span, op.symbol()));
        }
    }

    fn replace_call(&mut self, call: &Expr, args: &[Argument], parent: Syntax) {
        if let Some(defaults) = self.typing.default_results(call) {
            self.replace(Operator::Mrr, call.span, defaults);
        }
        for Argument { value, .. } in args {
            if self.typing.same_type(value, call) {
                let (open, close) =
                    if is_primary(value) || !matches!(parent, Syntax::Expr(_)) { ("", "") } else { ("(", ")") };
                let before = Edit::replace(Span::new(call.span.start, value.span.start), open);
                self.offer(Operator::Map, [before, Edit::replace(Span::new(value.span.end, call.span.end), close)]);
            }
        }
        self.typing
            .variables_like(call)
            .into_iter()
            .for_each(|variable| self.replace(Operator::Mvr, call.span, variable));
    }

    fn swap_arguments(&mut self, args: &[Argument]) {
        for (index, first) in args.iter().enumerate() {
            for second in &args[index + 1..] {
                let (first, second) = (&first.value, &second.value);
                if self.typing.same_type(first, second)
                    && !self.holds_proof(first.span)
                    && !self.holds_proof(second.span)
                {
                    self.swap(Operator::Sar, first.span, second.span);
                }
            }
        }
    }

    fn mutate_display(&mut self, display: &Expr, size: usize) {
        if size > 0 {
            self.typing.default(display).into_iter().for_each(|empty| self.replace(Operator::Cir, display.span, empty));
        } else if let Some(element) = self.typing.default_element(display) {
            self.offer(Operator::Cir, [Edit::insert(display.span.end - 1, element)]);
        }
    }

    /// `new T[n] [a, b]` loses its elements, and `new T[] [a, b]` with them its length.
    fn empty_array(&mut self, elements: &[Expr]) {
        let (Some(first), Some(last)) = (elements.first(), elements.last()) else { return };
        let open = self.file.token_at(first.span.start).saturating_sub(1);
        let (before, close) =
            (self.file.tokens[open.saturating_sub(1)].span, self.file.tokens[self.file.token_at(last.span.end)].span);
        let is_sized = self.file.slice(self.file.tokens[open.saturating_sub(2)].span) != b"[";
        self.replace(
            Operator::Cir,
            if is_sized { Span::new(before.end, close.end) } else { first.span.to(last.span) },
            "",
        );
    }

    fn previous_token(&self, expr: &Expr) -> Span {
        self.file.tokens[self.file.token_at(expr.span.start).saturating_sub(1)].span
    }
}

/// Whether an expression is computed for its value, rather than assigned to, called, or matched against.
fn is_read(expr: &Expr, parent: Syntax) -> bool {
    match parent {
        Syntax::Stmt(stmt) => match &stmt.kind {
            StmtKind::Assign { targets, .. } => targets.iter().all(|target| target.id != expr.id),
            StmtKind::Match { scrutinee, .. } => scrutinee.id == expr.id,
            StmtKind::Call(_) => false,
            _ => true,
        },
        Syntax::Expr(parent) => match &parent.kind {
            ExprKind::Call { callee, .. } => callee.id != expr.id,
            ExprKind::Match(scrutinee, cases) => {
                scrutinee.id == expr.id || cases.iter().any(|case| case.body.id == expr.id)
            }
            _ => true,
        },
        _ => true,
    }
}

/// Dafny groups to the left, but `==>` to the right, and lets neither `&&` and `||` nor the two arrows mix.
fn needs_parentheses(inner: BinaryOp, outer: BinaryOp, side: Side) -> bool {
    let grouping = if outer == BinaryOp::Implies { Side::Right } else { Side::Left };
    let mixes = inner != outer && inner.precedence() <= BinaryOp::And.precedence();
    inner.precedence() < outer.precedence() || (inner.precedence() == outer.precedence() && (side != grouping || mixes))
}

fn is_primary(expr: &Expr) -> bool {
    use ExprKind::*;
    matches!(
        expr.kind,
        Int(_) | Real(_) | Bool(_) | Char(_) | String(_) | Name(..) | Select(..) | Call { .. } | Index(..)
    ) || matches!(expr.kind, Slice { .. } | Paren(_) | Display(..) | Unary(UnaryOp::Size, _))
}

fn prefixed(sign: &str, expr: &Expr) -> Vec<Edit> {
    if is_primary(expr) { vec![Edit::insert(expr.span.start, sign)] } else { parenthesized(sign, expr.span).into() }
}

fn parenthesized(prefix: &str, span: Span) -> [Edit; 2] {
    [Edit::insert(span.start, format!("{prefix}(")), Edit::insert(span.end, ")")]
}

/// A number's neighbours and zero; for a string, an empty one, a stock one and one with another first letter.
fn other_literals(literal: &ExprKind, text: &str) -> Vec<String> {
    let neighbours = |whole: UBig, write: &dyn Fn(&UBig) -> String, zero: &str| {
        let below = if whole.is_zero() { format!("-{}", write(&UBig::ONE)) } else { write(&(&whole - UBig::ONE)) };
        vec![write(&(whole + UBig::ONE)), below, zero.to_owned()]
    };
    let mut others = match literal {
        ExprKind::Int(digits) => match digits.strip_prefix("0x") {
            Some(hex) => UBig::from_str_radix(hex, 16).map(|n| neighbours(n, &|n| format!("0x{n:X}"), "0x0")),
            None => UBig::from_str(digits).map(|n| neighbours(n, &UBig::to_string, "0")),
        }
        .unwrap_or_default(),
        ExprKind::Real(digits) => {
            let (whole, fraction) = digits.split_once('.').unwrap_or_default();
            let all = UBig::from_str(whole).map(|n| neighbours(n, &|n| format!("{n}.{fraction}"), "0.0"));
            // One less than 0.25 is not -1.25.
            let is_whole = fraction.trim_matches('0').is_empty();
            all.unwrap_or_default().into_iter().filter(|other| is_whole || !other.starts_with('-')).collect()
        }
        ExprKind::String(_) => {
            let rest = text.strip_prefix('"').and_then(|inside| inside.strip_prefix(char::is_alphanumeric));
            let altered = rest.map(|rest| format!("\"{}{rest}", if text.starts_with("\"X") { 'Y' } else { 'X' }));
            ["\"\"".to_owned(), "\"text\"".to_owned()].into_iter().chain(altered).collect()
        }
        _ => Vec::new(),
    };
    others.dedup();
    others
}
