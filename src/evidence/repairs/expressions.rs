//! Small edits of one expression.

use super::Candidate;
use super::sites::{Subject, siblings};
use super::text::Text;
use crate::dafny::Span;
use crate::dafny::interpreter::Code;
use crate::dafny::syntax::ast::{BinaryOp::*, *};
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Checked, Head, Meaning, Ty};

/// Operators that are mistaken for each other. The type checker drops those that do not apply.
const FAMILIES: &[&[BinaryOp]] = &[
    &[Lt, Le, Gt, Ge, Eq, Ne],
    &[Add, Sub, Mul, Div, Mod],
    &[And, Or, Implies, Iff],
    &[In, NotIn],
    &[BitAnd, BitOr, BitXor],
    &[ShiftLeft, ShiftRight],
];

pub fn edits(code: &Code, subject: &Subject, expr: &Expr) -> Vec<Candidate> {
    let Some(checked) = subject.checked(code) else { return Vec::new() };
    let mut editor =
        Editor { code, subject, checked, expr, is_ghost: subject.is_ghost(code, expr.id), found: Vec::new() };
    editor.by_form();
    if subject.is_value(expr)
        && !matches!(subject.parent(expr.id), Some(Syntax::Expr(Expr { kind: ExprKind::Paren(_), .. })))
    {
        editor.by_type();
    }
    editor.found
}

struct Editor<'a> {
    code: &'a Code<'a>,
    subject: &'a Subject<'a>,
    checked: &'a Checked,
    expr: &'a Expr,
    is_ghost: bool,
    found: Vec<Candidate>,
}

impl Editor<'_> {
    fn rewrite(&mut self, kind: &'static str, text: &Text) {
        self.found.push(Candidate::new(kind, self.subject.place(self.expr.id), self.subject.rewrite(self.expr, text)));
    }

    fn replace(&mut self, kind: &'static str, span: Span, text: &str) {
        self.found.push(Candidate::new(kind, self.subject.place(self.expr.id), self.subject.replace(span, text)));
    }

    fn erased(&self, expr: &Expr) -> Ty {
        self.code.world.erase(self.checked.ty(expr.id))
    }

    fn by_form(&mut self) {
        let subject = self.subject;
        match &self.expr.kind {
            ExprKind::Binary(operator, left, right) => {
                self.operator(*operator, Some((left, right)));
                if matches!(operator.op, Add | Sub | Div | Mod | Implies | In | NotIn) {
                    self.exchange(&[left, right]);
                }
                for kept in [left, right] {
                    self.keep("drop", kept);
                }
                self.regroup(operator.op, left, right);
            }
            ExprKind::Chain(_, operators) => operators.iter().for_each(|operator| self.operator(*operator, None)),
            ExprKind::Unary(UnaryOp::Negate | UnaryOp::Not, operand) => self.keep("sign", operand.without_parens()),
            ExprKind::Int(digits) => {
                let Ok(number) = digits.parse::<i32>().map(i64::from) else { return };
                let mut others = vec![number + 1, number - 1, 0, 1, -1, 2];
                others.retain(|other| *other != number);
                others.into_iter().for_each(|other| self.rewrite("constant", &Text::atom(other.to_string())));
            }
            ExprKind::Real(_) => {
                ["0.0", "1.0", "2.0", "-1.0"].into_iter().for_each(|other| self.rewrite("constant", &Text::atom(other)))
            }
            ExprKind::Bool(truth) => self.rewrite("constant", &Text::atom((!truth).to_string())),
            ExprKind::Name(name, _) => self.name(name),
            ExprKind::Select(base, name, _) => {
                let mut others = siblings(&self.code.world, self.checked.ty(base.id));
                if let Meaning::Type(ty) = self.checked.meaning(base.id) {
                    others = self.variants(ty);
                }
                let related: &[&str] = if name.text.starts_with("Length") {
                    &["Length0", "Length1"]
                } else {
                    &["0", "1", "Keys", "Values"]
                };
                others.extend(
                    related
                        .iter()
                        .filter(|_| matches!(self.checked.meaning(self.expr.id), Meaning::Builtin(_)))
                        .map(|n| (n.to_string(), false)),
                );
                for (other, _) in others
                    .into_iter()
                    .filter(|(other, ghost)| *other != name.text && (self.is_ghost || !ghost))
                    .collect::<Vec<_>>()
                {
                    self.replace("variable", name.span, &other);
                }
            }
            ExprKind::Call { args, .. } => {
                self.exchange(&args.iter().map(|arg| &arg.value).collect::<Vec<_>>());
                args.iter().for_each(|arg| self.keep("drop", &arg.value));
            }
            ExprKind::Index(_, all) | ExprKind::Tuple(all) => self.exchange(&all.iter().collect::<Vec<_>>()),
            ExprKind::If(_, then, otherwise) => {
                self.exchange(&[then, otherwise]);
                [then, otherwise].into_iter().for_each(|kept| self.keep("drop", kept));
            }
            ExprKind::Slice { base, from, to } => {
                if let (Some(bound), None) | (None, Some(bound)) = (from, to) {
                    let bound = subject.text(bound).text;
                    self.rewrite(
                        "operator",
                        &subject.text(base).suffixed(&if from.is_some() {
                            format!("[..{bound}]")
                        } else {
                            format!("[{bound}..]")
                        }),
                    );
                }
                self.keep("drop", base);
            }
            ExprKind::Quantifier { universal, .. } => {
                self.replace(
                    "operator",
                    Span::new(self.expr.span.start, self.expr.span.start + 1),
                    if *universal { "exists" } else { "forall" },
                );
            }
            ExprKind::NewArray { sizes, init: ArrayInit::None, .. } => {
                let params =
                    if sizes.len() == 1 { "_".to_owned() } else { format!("({})", vec!["_"; sizes.len()].join(", ")) };
                for value in ["0", "1", "-1", "false", "true", "0.0"] {
                    self.rewrite(
                        "initializer",
                        &Text::atom(format!("{}({params} => {value})", subject.text(self.expr).text)),
                    );
                }
            }
            _ => {}
        }
    }

    fn by_type(&mut self) {
        let (world, text) = (&self.code.world, self.subject.text(self.expr));
        let ty = self.erased(self.expr);
        let is_literal = matches!(self.expr.kind, ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::Bool(_));
        let is_negated = matches!(self.expr.without_parens().kind, ExprKind::Unary(UnaryOp::Negate | UnaryOp::Not, _));
        let is_comparison =
            matches!(self.expr.kind, ExprKind::Binary(operator, ..) if operator.op.precedence() == Eq.precedence());
        match world.carrier(&ty).head {
            Head::Bool if !is_literal && !is_negated && !is_comparison => self.rewrite("negation", &text.prefixed("!")),
            head @ (Head::Int | Head::Real | Head::Bits(_)) if !is_literal => {
                let one = Text::atom(if head == Head::Real { "1.0" } else { "1" });
                [Add, Sub].into_iter().for_each(|op| self.rewrite("offset", &text.binary(op, &one)));
                if !is_negated {
                    self.rewrite("negation", &text.prefixed("-"));
                }
            }
            Head::Array { dimensions: 1, .. } if matches!(self.expr.kind, ExprKind::Name(..)) => {
                let (array, element) = (&text.text, world.show(self.checked.ty(self.expr.id).arg(0)));
                self.rewrite("copy", &Text::atom(format!("new {element}[{array}.Length]")));
                self.rewrite(
                    "copy",
                    &Text::atom(format!(
                        "new {element}[{array}.Length](k requires 0 <= k < {array}.Length reads {array} => {array}[k])"
                    )),
                );
            }
            _ => {}
        }
        // Arithmetic that leaves a bounded type is mended by doing it on integers.
        if let (ExprKind::Binary(operator, left, right), Head::Declared { .. } | Head::Bits(_)) =
            (&self.expr.without_parens().kind, ty.head)
        {
            let wide = self
                .subject
                .text(left)
                .converted("int")
                .binary(operator.op, &self.subject.text(right).converted("int"));
            self.rewrite("cast", &wide.converted(&world.show(&ty)));
        }
        if let ExprKind::As(inner, _) = &self.expr.kind
            && let ExprKind::Binary(operator, left, right) = &inner.without_parens().kind
        {
            let [left, right] = [left, right].map(|operand| self.subject.text(operand).converted(&world.show(&ty)));
            self.rewrite("cast", &left.binary(operator.op, &right));
        }
    }

    fn operator(&mut self, operator: Operator, operands: Option<(&Expr, &Expr)>) {
        let family = FAMILIES.iter().filter(|family| family.contains(&operator.op)).flat_map(|family| family.iter());
        // Nobody writes `n * 1` or `n + 0`; dropping the operand says the same.
        let is_neutral = |op: BinaryOp| {
            let neutral = if matches!(op, Mul | Div) { "1" } else { "0" };
            matches!(op, Add | Sub | Mul | Div)
                && operands.is_some_and(|(_, right)| matches!(&right.kind, ExprKind::Int(digits) if digits == neutral))
        };
        for &other in family.filter(|&&other| other != operator.op && !is_neutral(other)) {
            // Dafny wants brackets wherever `&&` meets `||`, and one bit operator another.
            let needs_brackets = other.precedence() <= And.precedence() || other.precedence() == BitAnd.precedence();
            match operands.map(|(left, right)| self.subject.text(left).binary(other, &self.subject.text(right))) {
                Some(text)
                    if needs_brackets
                        && text.within(self.subject.room(self.expr)).matches('(').count()
                            > self.subject.text(self.expr).text.matches('(').count() =>
                {
                    self.rewrite("operator", &text);
                }
                _ => self.replace("operator", operator.span, other.symbol()),
            }
        }
    }

    /// `a + b * c` for `(a + b) * c`, `a - b + c` for `a - (b + c)`, and the like.
    fn regroup(&mut self, op: BinaryOp, left: &Expr, right: &Expr) {
        let text = |expr| self.subject.text(expr);
        let mut others = Vec::new();
        if let ExprKind::Binary(inner, a, b) = &left.without_parens().kind {
            others.push(text(a).binary(inner.op, &text(b).binary(op, &text(right))));
        }
        if let ExprKind::Binary(inner, a, b) = &right.without_parens().kind {
            others.push(text(left).binary(op, &text(a)).binary(inner.op, &text(b)));
        }
        others.iter().for_each(|other| self.rewrite("brackets", other));
    }

    /// Puts one of its parts in the expression's place.
    fn keep(&mut self, kind: &'static str, part: &Expr) {
        if self.erased(part) == self.erased(self.expr) {
            self.rewrite(kind, &self.subject.text(part));
        }
    }

    fn exchange(&mut self, parts: &[&Expr]) {
        let subject = self.subject;
        for (index, a) in parts.iter().enumerate().take(6) {
            for b in
                parts.iter().take(6).skip(index + 1).filter(|b| self.erased(a) == self.erased(b)).collect::<Vec<_>>()
            {
                let changes = vec![subject.rewrite(a, &subject.text(b)), subject.rewrite(b, &subject.text(a))];
                self.found.push(Candidate { changes, places: vec![subject.place(self.expr.id)], kind: "exchange" });
            }
        }
    }

    fn variants(&self, datatype: &Ty) -> Vec<(String, bool)> {
        let world = &self.code.world;
        // A constructor with fields cannot stand alone.
        let is_called = !self.subject.is_value(self.expr);
        world
            .declaration(datatype)
            .iter()
            .flat_map(|info| &info.variants)
            .filter(|&&id| is_called || world.variant(id).decl.fields.is_empty())
            .map(|&id| (world.variant(id).decl.name.text.clone(), false))
            .collect()
    }

    fn name(&mut self, name: &Name) {
        let world = &self.code.world;
        let (kind, others) = match *self.checked.meaning(self.expr.id) {
            Meaning::Variant(id) => ("constant", self.variants(&world.own_type(world.variant(id).owner))),
            Meaning::Routine(id) => {
                let own = world.signature(id);
                let alike = world.neighbours(self.subject.routine).into_iter().map(|id| world.signature(id));
                let alike = alike.filter(|other| {
                    other.decl.kind == own.decl.kind
                        && other.params.len() == own.params.len()
                        && !other.decl.is_assumed()
                });
                ("callee", alike.map(|other| (other.decl.name.text.clone(), other.decl.modifiers.ghost)).collect())
            }
            _ => {
                let ty = self.erased(self.expr);
                let alike = self
                    .subject
                    .names(self.code, self.expr.id)
                    .into_iter()
                    .filter(|other| world.erase(&other.ty) == ty);
                (
                    if self.subject.is_value(self.expr) { "variable" } else { "target" },
                    alike.map(|other| (other.name, other.ghost)).collect(),
                )
            }
        };
        for (other, _) in others
            .into_iter()
            .filter(|(other, ghost)| *other != name.text && (self.is_ghost || !ghost))
            .collect::<Vec<_>>()
        {
            self.replace(kind, name.span, &other);
        }
    }
}
