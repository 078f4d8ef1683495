//! Blocks and statements.

use super::expressions::Context;
use super::{Parsed, Parser};
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::lexer::TokenKind;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<Block> {
        let open = self.expect("{")?;
        let id = self.id();
        let stmts = self.stmts()?;
        let span = open.to(self.expect("}")?);
        Ok(Block { id, span, inside: open.end, stmts, close: Some(self.id()) })
    }

    pub(super) fn optional_block(&mut self) -> Parsed<Option<Block>> {
        if self.at("{") { self.block().map(Some) } else { Ok(None) }
    }

    pub(super) fn stmts(&mut self) -> Parsed<Vec<Stmt>> {
        let mut stmts = Vec::new();
        while !self.at_any(&["}", "case"]) && self.kind() != TokenKind::End {
            stmts.push(self.stmt()?);
        }
        Ok(stmts)
    }

    pub(super) fn stmt(&mut self) -> Parsed<Stmt> {
        self.nested(|parser| {
            let start = parser.start();
            parser.at_attributes()?;
            let id = parser.id();
            let kind = parser.stmt_kind()?;
            Ok(Stmt { id, span: parser.since(start), kind })
        })
    }

    fn stmt_kind(&mut self) -> Parsed<StmtKind> {
        let start = self.start();
        let kind = match self.peek(0) {
            b"{" => return Ok(StmtKind::Block(self.block()?)),
            b"if" => return self.if_stmt(),
            b"while" => return self.while_stmt(),
            b"for" => return self.for_stmt(),
            b"forall" => return self.forall_stmt(),
            b"calc" => return self.calc(),
            b"assert" => return self.assert(),
            b"match" => {
                self.bump();
                let scrutinee = self.enclosed_expr()?;
                let arms = self.arms(Self::pattern)?;
                let cases = arms.into_iter().map(|(pattern, body)| Case { pattern, body }).collect();
                return Ok(StmtKind::Match { scrutinee, cases });
            }
            b"label" => {
                self.bump();
                let name = self.name_or_digits()?;
                self.expect(":")?;
                return Ok(StmtKind::Label { name, stmt: Box::new(self.stmt()?) });
            }
            b"opaque" if matches!(self.peek(1), b"{" | b"ensures" | b"modifies") => {
                self.bump();
                return Ok(StmtKind::Opaque { clauses: self.clauses(Context::CLAUSE)?, body: self.block()? });
            }
            b"modify" => {
                self.keyword()?;
                let frame = self.separated(",", |parser| parser.frame(Context::STATEMENT))?;
                match self.optional_block()? {
                    Some(body) => return Ok(StmtKind::Modify { frame, body: Some(body) }),
                    None => StmtKind::Modify { frame, body: None },
                }
            }
            b"var" | b"ghost" => self.var_stmt()?,
            b"return" => StmtKind::Return(self.keyword_and_list()?),
            b"yield" => StmtKind::Yield(self.keyword_and_list()?),
            b"print" => StmtKind::Print(self.keyword_and_list()?),
            b"expect" => StmtKind::Expect(self.keyword_and_list()?),
            b"reveal" => StmtKind::Reveal(self.keyword_and_list()?),
            b"hide" if self.at_hide() => StmtKind::Reveal(self.keyword_and_list()?),
            b"assume" => {
                self.keyword()?;
                StmtKind::Assume(self.expr(Context::STATEMENT)?)
            }
            b"break" | b"continue" => self.jump()?,
            b"new" | b"..." => {
                let kind = if self.at("new") { StmtKind::Allocate } else { StmtKind::Skeleton };
                self.bump();
                kind
            }
            _ => self.update_stmt()?,
        };
        if self.at("by") {
            let stmt = Box::new(Stmt { id: self.id(), span: self.since(start), kind });
            self.bump();
            return Ok(StmtKind::Proved { stmt, proof: self.block()? });
        }
        self.expect(";")?;
        Ok(kind)
    }

    /// `hide` is a keyword only before a name or `*`.
    pub(super) fn at_hide(&self) -> bool {
        self.at("hide") && (self.is_name(1) || (self.peek(1) == b"*" && self.peek(2) == b";"))
    }

    fn keyword(&mut self) -> Parsed<()> {
        self.bump();
        self.attributes().map(drop)
    }

    fn keyword_and_list(&mut self) -> Parsed<Vec<Expr>> {
        self.keyword()?;
        if self.at(";") { Ok(Vec::new()) } else { self.separated(",", Self::right_side) }
    }

    fn assert(&mut self) -> Parsed<StmtKind> {
        self.keyword()?;
        self.skip_label();
        let condition = self.expr(Context::STATEMENT)?;
        let proof = if self.eat("by") { Some(self.block()?) } else { self.expect(";").map(|_| None)? };
        Ok(StmtKind::Assert { condition, proof })
    }

    fn jump(&mut self) -> Parsed<StmtKind> {
        let mut loops = 0;
        while self.eat("break") {
            loops += 1;
        }
        let continues = self.eat("continue");
        self.attributes()?;
        let label = self.name_or_digits().ok();
        Ok(StmtKind::Jump { continues, label, loops: loops + u32::from(continues) })
    }

    fn var_stmt(&mut self) -> Parsed<StmtKind> {
        let ghost = self.eat("ghost");
        self.expect("var")?;
        if self.at("(") || (self.is_name(0) && self.peek(1) == b"(") {
            return Ok(StmtKind::VarPattern { ghost, pattern: self.single_pattern()?, update: self.update()? });
        }
        let vars = self.separated(",", |parser| {
            let is_assumption = has_attribute(&parser.attributes()?, "assumption");
            Ok(Variable { is_assumption, ..parser.variable(ghost)? })
        })?;
        self.attributes()?;
        let init = if self.at_any(&[":=", ":|", ":-"]) { Some(self.update()?) } else { None };
        Ok(StmtKind::Var { vars, init })
    }

    fn update_stmt(&mut self) -> Parsed<StmtKind> {
        let mut targets = Vec::new();
        if !self.at(":-") {
            targets = self.separated(",", |parser| parser.unary(Context::GUARD))?;
        }
        self.attributes()?;
        if targets.len() == 1 && self.at_any(&[";", "by"]) && matches!(targets[0].kind, ExprKind::Call { .. }) {
            return Ok(StmtKind::Call(targets.remove(0)));
        }
        Ok(StmtKind::Assign { targets, update: self.update()? })
    }

    /// `:= a, b`, `:| assume P` or `:- expect M()`
    pub(super) fn update(&mut self) -> Parsed<Update> {
        if self.eat(":|") {
            let assumed = self.eat("assume");
            self.attributes()?;
            return Ok(Update::SuchThat { assumed, condition: Box::new(self.expr(Context::STATEMENT)?) });
        }
        if !self.eat(":-") {
            self.expect(":=")?;
            return Ok(Update::Values(self.separated(",", Self::right_side)?));
        }
        let on_failure = match self.peek(0) {
            b"assert" => OnFailure::Assert,
            b"assume" | b"expect" => OnFailure::Assume,
            _ => OnFailure::Propagate,
        };
        if on_failure != OnFailure::Propagate {
            self.keyword()?;
        }
        Ok(Update::OrReturn { on_failure, values: self.separated(",", Self::right_side)? })
    }

    /// An expression, `*` or an allocation.
    pub(super) fn right_side(&mut self) -> Parsed<Expr> {
        let start = self.start();
        let value = if self.eat("new") {
            let kind = self.allocation()?;
            self.finish(start, kind)
        } else {
            self.expr_or_any(Context::STATEMENT)?
        };
        self.attributes()?;
        Ok(value)
    }

    fn allocation(&mut self) -> Parsed<ExprKind> {
        let element = if self.at("[") { None } else { Some(self.ty()?) };
        if let Some(ty) = element.clone().filter(|_| !self.at("[")) {
            return Ok(ExprKind::New { ty, args: if self.at("(") { Some(self.arguments()?) } else { None } });
        }
        let sizes = self.enclosed("[", "]", Self::enclosed_expr)?;
        let init = if self.eat("(") {
            let function = self.enclosed_expr()?;
            self.expect(")")?;
            ArrayInit::Function(Box::new(function))
        } else if self.at("[") {
            ArrayInit::Elements(self.enclosed("[", "]", Self::enclosed_expr)?)
        } else {
            ArrayInit::None
        };
        Ok(ExprKind::NewArray { element, sizes, init })
    }

    fn at_cases(&self) -> bool {
        self.at("case") || (self.at("{") && self.peek(1) == b"case")
    }

    fn if_stmt(&mut self) -> Parsed<StmtKind> {
        self.keyword()?;
        if self.at_cases() {
            return Ok(StmtKind::IfCase(self.alternatives()?));
        }
        let guard = self.guard(Context::STATEMENT)?;
        let then = self.block()?;
        let mut otherwise = None;
        if self.eat("else") {
            self.attributes()?;
            if !self.at_any(&["if", "{"]) {
                return self.expected("`if` or `{`");
            }
            otherwise = Some(Box::new(self.rest_of_row(Self::stmt)?));
        }
        Ok(StmtKind::If { guard, then, otherwise })
    }

    /// A condition, `*`, `(*)` or `x :| P`.
    pub(super) fn guard(&mut self, context: Context) -> Parsed<Expr> {
        let start = self.start();
        if self.at("(") && self.peek(1) == b"*" && self.peek(2) == b")" {
            self.position += 3;
            return Ok(self.finish(start, ExprKind::Any));
        }
        let binding = self.attempt(|parser| {
            let vars = parser.separated(",", |parser| parser.variable(false))?;
            if parser.at_any(&[":|", "{:"]) { Ok(vars) } else { parser.expected("`:|`") }
        });
        let Some(vars) = binding else { return self.expr_or_any(context) };
        self.attributes()?;
        self.expect(":|")?;
        let condition = Box::new(self.expr(context)?);
        Ok(self.finish(start, ExprKind::Binding(vars, condition)))
    }

    fn alternatives(&mut self) -> Parsed<Vec<Alternative>> {
        let arms = self.arms(|parser| parser.guard(Context::GUARD))?;
        Ok(arms.into_iter().map(|(guard, body)| Alternative { guard, body }).collect())
    }

    /// `case HEAD => statements`, any number of times, with or without braces around them.
    fn arms<H>(&mut self, head: impl Fn(&mut Self) -> Parsed<H>) -> Parsed<Vec<(H, Block)>> {
        let braced = self.eat("{");
        let mut arms = Vec::new();
        while self.at("case") {
            let start = self.start();
            self.keyword()?;
            let head = head(self)?;
            let inside = self.expect("=>")?.end;
            let id = self.id();
            let stmts = self.stmts()?;
            arms.push((head, Block { id, span: self.since(start), inside, stmts, close: None }));
        }
        if braced {
            self.expect("}")?;
        }
        Ok(arms)
    }

    fn while_stmt(&mut self) -> Parsed<StmtKind> {
        self.keyword()?;
        if self.at_cases() || self.at_any(&["invariant", "decreases", "modifies"]) {
            let clauses = self.clauses(Context::CLAUSE)?;
            return Ok(StmtKind::WhileCase { clauses, alternatives: self.alternatives()? });
        }
        let guard = self.guard(Context::STATEMENT)?;
        let clauses = self.clauses(Context::CLAUSE)?;
        Ok(StmtKind::While { guard, clauses, body: self.optional_block()? })
    }

    fn for_stmt(&mut self) -> Parsed<StmtKind> {
        self.keyword()?;
        let var = self.variable(false)?;
        self.expect(":=")?;
        let from = self.expr(Context::CLAUSE)?;
        let downward = self.eat("downto");
        if !downward {
            self.expect("to")?;
        }
        let to = self.expr_or_any(Context::CLAUSE)?;
        let clauses = self.clauses(Context::CLAUSE)?;
        Ok(StmtKind::For { var, from, downward, to, clauses, body: self.optional_block()? })
    }

    fn forall_stmt(&mut self) -> Parsed<StmtKind> {
        self.bump();
        let parenthesized = self.eat("(");
        let domain = if self.is_name(0) { self.domain(Context::STATEMENT)? } else { Domain::default() };
        if parenthesized {
            self.expect(")")?;
        }
        Ok(StmtKind::Forall { domain, clauses: self.clauses(Context::CLAUSE)?, body: self.optional_block()? })
    }

    fn calc(&mut self) -> Parsed<StmtKind> {
        self.keyword()?;
        let default = self.calc_operator()?;
        self.expect("{")?;
        let (mut lines, mut written) = (Vec::new(), Vec::new());
        while !self.eat("}") {
            lines.push(self.expr(Context::STATEMENT)?);
            self.expect(";")?;
            let op = self.calc_operator()?;
            let mut hints = Vec::new();
            while self.at_any(&["{", "calc"]) {
                hints.push(self.stmt()?);
            }
            written.push((op, hints));
        }
        let own_ops = written.iter().filter_map(|(op, _)| op.flatten());
        let default = default.unwrap_or_else(|| Some(implied_calc_operator(&lines, own_ops)));
        let steps = written.into_iter().map(|(op, hints)| CalcStep { op: op.unwrap_or(default), hints }).collect();
        Ok(StmtKind::Calc { lines, steps })
    }

    /// The outer option is whether an operator is written; the inner is as in [`CalcStep::op`].
    fn calc_operator(&mut self) -> Parsed<Option<Option<BinaryOp>>> {
        use BinaryOp::*;
        let Some(op) = [Eq, Ne, Lt, Le, Gt, Ge, Iff, Implies, Explies].into_iter().find(|op| self.at(op.symbol()))
        else {
            return Ok(None);
        };
        self.bump();
        Ok(Some(self.prefix_length()?.is_none().then_some(op)))
    }
}

/// Where a `calc` begins or ends with `true`, `false` or `{}`, one direction of `==` is trivial and Dafny asks only
/// for the other, unless a step's own operator points the opposite way.
fn implied_calc_operator(lines: &[Expr], mut own_ops: impl Iterator<Item = BinaryOp>) -> BinaryOp {
    use BinaryOp::*;
    use ExprKind::{Bool, Display};
    let [first, last] = [lines.first(), lines.last()].map(|line| line.map(|line| &line.without_parens().kind));
    let is_empty_set =
        |line| matches!(line, Some(&Display(kind, ref all)) if kind != Collection::Seq && all.is_empty());
    let (implied, stricter) = match (first, last) {
        (Some(Bool(true)), _) => (Implies, Iff),
        (Some(Bool(false)), _) | (_, Some(Bool(true))) => (Explies, Iff),
        (_, Some(Bool(false))) => (Implies, Iff),
        _ if is_empty_set(first) => (Ge, Gt),
        _ if is_empty_set(last) => (Le, Lt),
        _ => return Eq,
    };
    if own_ops.all(|op| [Eq, implied, stricter].contains(&op)) { implied } else { Eq }
}
