//! Operators and suffixes, by precedence.

use super::{Parsed, Parser};
use crate::dafny::Span;
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::lexer::TokenKind;

/// Which tokens continue an expression here, rather than belong to what surrounds it.
#[derive(Clone, Copy)]
pub(super) struct Context {
    /// `Lemma(x); e`
    pub semicolon: bool,
    /// `x => e`
    pub lambda: bool,
    /// `a | b`
    pub bar: bool,
}

impl Context {
    pub const ENCLOSED: Context = Context { semicolon: true, lambda: true, bar: true };
    pub const STATEMENT: Context = Context { semicolon: false, lambda: true, bar: true };
    pub const CLAUSE: Context = Context { semicolon: false, lambda: false, bar: true };
    /// Before the `=>` of a `case`.
    pub const GUARD: Context = Context::CLAUSE;
}

impl Parser<'_> {
    /// An expression between brackets, where nothing around it can be mistaken for a part of it.
    pub(super) fn enclosed_expr(&mut self) -> Parsed<Expr> {
        self.expr(Context::ENCLOSED)
    }

    pub(super) fn expr(&mut self, context: Context) -> Parsed<Expr> {
        let start = self.start();
        let expr = self.binary(1, context)?;
        if self.at_decreases_to() {
            self.position += 2;
            let right = self.binary(1, context)?;
            return Ok(self.finish(start, ExprKind::ProofOnly(vec![expr, right])));
        }
        if !(context.semicolon && matches!(expr.kind, ExprKind::Call { .. }) && self.eat(";")) {
            return Ok(expr);
        }
        let call = Stmt { id: self.id(), span: self.since(start), kind: StmtKind::Call(expr) };
        let value = self.nested(|parser| parser.rest_of_row(|parser| parser.expr(context)))?;
        Ok(self.finish(start, ExprKind::After(Box::new(call), Box::new(value))))
    }

    pub(super) fn at_decreases_to(&self) -> bool {
        let begins_operand =
            self.token(2).kind != TokenKind::Symbol || matches!(self.peek(2), b"(" | b")" | b"|" | b"[");
        let is_clause = matches!(self.peek(2), b"invariant" | b"ensures" | b"requires" | b"modifies" | b"reads");
        self.at_any(&["decreases", "nonincreases"]) && self.peek(1) == b"to" && begins_operand && !is_clause
    }

    pub(super) fn expr_or_any(&mut self, context: Context) -> Parsed<Expr> {
        let start = self.start();
        if self.eat("*") { Ok(self.finish(start, ExprKind::Any)) } else { self.expr(context) }
    }

    /// `e`, `` e`field ``, `` `field `` or `*`
    pub(super) fn frame(&mut self, context: Context) -> Parsed<Expr> {
        let start = self.start();
        let object = if self.at("`") { None } else { Some(self.expr_or_any(context)?) };
        match object {
            Some(object) if !self.at("`") => Ok(object),
            _ => {
                self.bump();
                let field = self.name_or_digits()?;
                Ok(self.finish(start, ExprKind::FieldFrame(object.map(Box::new), field)))
            }
        }
    }

    fn binary(&mut self, lowest: u8, context: Context) -> Parsed<Expr> {
        self.nested(|parser| {
            // A list of conjuncts or disjuncts may open with its operator.
            if lowest <= BinaryOp::And.precedence() && parser.at_any(&["&&", "||"]) {
                parser.bump();
            }
            let (start, row) = (parser.start(), parser.row);
            let mut left = parser.conversion(context)?;
            while let Some(operator) = parser.operator(lowest..=u8::MAX, context) {
                // A row of implications goes on to the right, and any other to the left.
                match operator.op {
                    BinaryOp::Implies => parser.row = row,
                    _ => parser.lengthen()?,
                }
                let level = operator.op.precedence();
                let kind = if level == BinaryOp::Eq.precedence() {
                    parser.relation(left, operator, context)?
                } else {
                    let right = match operator.op {
                        BinaryOp::Implies => parser.rest_of_row(|parser| parser.binary(level, context))?,
                        _ => parser.binary(level + 1, context)?,
                    };
                    ExprKind::Binary(operator, Box::new(left), Box::new(right))
                };
                left = parser.finish(start, kind);
            }
            Ok(left)
        })
    }

    fn relation(&mut self, first: Expr, operator: Operator, context: Context) -> Parsed<ExprKind> {
        let level = operator.op.precedence();
        if let Some(length) = self.prefix_length()? {
            return Ok(ExprKind::ProofOnly(vec![first, length, self.binary(level + 1, context)?]));
        }
        let second = self.binary(level + 1, context)?;
        let Some(next) = self.operator(level..=level, context) else {
            return Ok(ExprKind::Binary(operator, Box::new(first), Box::new(second)));
        };
        let (mut operands, mut operators) = (vec![first, second], vec![operator]);
        let mut next = Some(next);
        while let Some(operator) = next {
            operators.push(operator);
            operands.push(self.binary(level + 1, context)?);
            next = self.operator(level..=level, context);
        }
        Ok(ExprKind::Chain(operands, operators))
    }

    /// The `#[k]` of a prefix equality or prefix predicate.
    pub(super) fn prefix_length(&mut self) -> Parsed<Option<Expr>> {
        if !self.eat("#") {
            return Ok(None);
        }
        if self.at("<") {
            self.type_arguments()?;
        }
        self.expect("[")?;
        let length = self.enclosed_expr()?;
        self.expect("]")?;
        Ok(Some(length))
    }

    /// Takes the next operator if its precedence is among `levels`.
    fn operator(&mut self, levels: std::ops::RangeInclusive<u8>, context: Context) -> Option<Operator> {
        use BinaryOp::*;
        let (op, tokens) = match self.peek(0) {
            b"<" if self.at_joined("<", "<") => (ShiftLeft, 2),
            b">" if self.at_joined(">", ">") => (ShiftRight, 2),
            b"!" if self.at_joined("!", "in") => (NotIn, 2),
            b"!" if self.at_joined("!", "!") => (Disjoint, 2),
            b"|" if context.bar => (BitOr, 1),
            b"<==>" => (Iff, 1),
            b"==>" => (Implies, 1),
            b"<==" => (Explies, 1),
            b"&&" => (And, 1),
            b"||" => (Or, 1),
            b"==" => (Eq, 1),
            b"!=" => (Ne, 1),
            b"<" => (Lt, 1),
            b"<=" => (Le, 1),
            b">" => (Gt, 1),
            b">=" => (Ge, 1),
            b"in" => (In, 1),
            b"!!" => (Disjoint, 1),
            b"+" => (Add, 1),
            b"-" => (Sub, 1),
            b"*" => (Mul, 1),
            b"/" => (Div, 1),
            b"%" => (Mod, 1),
            b"&" => (BitAnd, 1),
            b"^" => (BitXor, 1),
            _ => return None,
        };
        if !levels.contains(&op.precedence()) {
            return None;
        }
        let start = self.start();
        self.position += tokens;
        Some(Operator { op, span: self.since(start) })
    }

    fn conversion(&mut self, context: Context) -> Parsed<Expr> {
        let start = self.start();
        let mut expr = self.unary(context)?;
        while self.at_any(&["as", "is"]) {
            self.descend()?;
            let make = if self.at("as") { ExprKind::As } else { ExprKind::Is };
            self.bump();
            let kind = make(Box::new(expr), self.ty()?);
            expr = self.finish(start, kind);
        }
        Ok(expr)
    }

    pub(super) fn unary(&mut self, context: Context) -> Parsed<Expr> {
        let start = self.start();
        let (op, twice) = match self.peek(0) {
            b"-" => (UnaryOp::Negate, false),
            b"!" => (UnaryOp::Not, false),
            b"!!" => (UnaryOp::Not, true),
            _ => return self.suffixed(context),
        };
        self.bump();
        let mut operand = self.nested(|parser| parser.unary(context))?;
        if twice {
            operand = self.finish(start + 1, ExprKind::Unary(op, Box::new(operand)));
        }
        Ok(self.finish(start, ExprKind::Unary(op, Box::new(operand))))
    }

    fn suffixed(&mut self, context: Context) -> Parsed<Expr> {
        let (start, depth) = (self.start(), self.depth);
        if let Some(kind) = self.endless(context)? {
            return Ok(self.finish(start, kind));
        }
        let mut expr = self.primary()?;
        loop {
            let kind = match self.peek(0) {
                b"." => self.selection(expr)?,
                b"[" => self.subscript(Box::new(expr))?,
                b"(" => ExprKind::Call { callee: Box::new(expr), args: self.arguments()?, label: None },
                b"@" if self.peek(2) == b"(" && self.since(start).end == self.start() => {
                    let label = self.at_label()?;
                    ExprKind::Call { callee: Box::new(expr), args: self.arguments()?, label }
                }
                b"#" if matches!(expr.kind, ExprKind::Name(..) | ExprKind::Select(..)) => {
                    ExprKind::ProofOnly(self.prefix_length()?.into_iter().chain([expr]).collect())
                }
                _ => break,
            };
            self.descend()?;
            expr = self.finish(start, kind);
        }
        self.depth = depth;
        Ok(expr)
    }

    pub(super) fn at_label(&mut self) -> Parsed<Option<Name>> {
        if self.eat("@") { self.name_or_digits().map(Some) } else { Ok(None) }
    }

    fn selection(&mut self, base: Expr) -> Parsed<ExprKind> {
        self.bump();
        if self.at("(") {
            let fields = self.enclosed("(", ")", |parser| {
                let field = parser.name_or_digits()?;
                parser.expect(":=")?;
                Ok((field, parser.enclosed_expr()?))
            })?;
            return Ok(ExprKind::With(Box::new(base), fields));
        }
        if self.kind() == TokenKind::Real {
            // The lexer reads the end of `t.0.1` as a number.
            let Name { text, span } = self.take_name();
            let (first, second) = text.split_once('.').unwrap_or_default();
            let dot = span.start + first.len() as u32;
            let first = Name { text: first.to_owned(), span: Span::new(span.start, dot) };
            let second = Name { text: second.to_owned(), span: Span::new(dot + 1, span.end) };
            let span = base.span.to(first.span);
            let inner = Expr { id: self.id(), span, kind: ExprKind::Select(Box::new(base), first, Vec::new()) };
            return Ok(ExprKind::Select(Box::new(inner), second, Vec::new()));
        }
        let name = if self.at_any(&["requires", "reads"]) { self.take_name() } else { self.name_or_digits()? };
        Ok(ExprKind::Select(Box::new(base), name, self.instantiation()))
    }

    /// The `<T>` after a name, told from a comparison by what follows it.
    pub(super) fn instantiation(&mut self) -> Vec<Type> {
        if !self.at("<") {
            return Vec::new();
        }
        let arguments = self.attempt(|parser| {
            let arguments = parser.type_arguments()?;
            let begins_operand = match parser.kind() {
                TokenKind::Word => !parser.at_any(&["then", "else", "case", "requires", "ensures", "decreases", "in"]),
                TokenKind::Symbol => parser.at_any(&["-", "!", "|", "[", "{", ">"]),
                _ => true,
            };
            if begins_operand { parser.expected("an operator") } else { Ok(arguments) }
        });
        arguments.unwrap_or_default()
    }

    fn subscript(&mut self, base: Box<Expr>) -> Parsed<ExprKind> {
        self.bump();
        let first = if self.at("..") { None } else { Some(self.enclosed_expr()?) };
        let kind = match first {
            Some(index) if self.eat(":=") => {
                ExprKind::Store { base, index: Box::new(index), value: Box::new(self.enclosed_expr()?) }
            }
            Some(length) if self.at(":") => {
                let (mut lengths, mut open) = (vec![length], false);
                while !open && self.eat(":") {
                    open = self.at("]");
                    if !open {
                        lengths.push(self.enclosed_expr()?);
                    }
                }
                ExprKind::Split { base, lengths, open }
            }
            Some(index) if !self.at("..") => {
                let mut indices = vec![index];
                while self.eat(",") {
                    indices.push(self.enclosed_expr()?);
                }
                ExprKind::Index(base, indices)
            }
            from => {
                self.bump();
                let to = if self.at("]") { None } else { Some(Box::new(self.enclosed_expr()?)) };
                ExprKind::Slice { base, from: from.map(Box::new), to }
            }
        };
        self.expect("]")?;
        Ok(kind)
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Argument>> {
        self.enclosed("(", ")", |parser| Ok(Argument { name: parser.argument_name(), value: parser.enclosed_expr()? }))
    }

    pub(super) fn argument_name(&mut self) -> Option<Name> {
        (self.peek(1) == b":=").then(|| {
            let name = self.take_name();
            self.bump();
            name
        })
    }
}
