//! Checks statements, updates and patterns.

use super::check::Checker;
use super::{Head, Item, Meaning, Ty};
use crate::dafny::NodeId;
use crate::dafny::syntax::ast::*;

impl Checker<'_, '_> {
    pub(super) fn block(&mut self, block: &Block) {
        self.scoped(|checker| {
            checker.enter(block.id);
            block.stmts.iter().for_each(|stmt| checker.stmt(stmt));
            block.close.into_iter().for_each(|close| checker.enter(close));
        });
    }

    pub(super) fn stmt(&mut self, stmt: &Stmt) {
        self.enter(stmt.id);
        match &stmt.kind {
            StmtKind::Var { vars, init } => {
                let types: Vec<Ty> = vars.iter().map(|var| self.variable_type(var)).collect();
                let declare = |checker: &mut Self| vars.iter().for_each(|var| drop(checker.declare(var, true)));
                self.initialize(stmt.id, &types, init.as_ref(), declare);
            }
            StmtKind::VarPattern { pattern, update, .. } => {
                self.destructure(stmt.id, std::slice::from_ref(pattern), update)
            }
            StmtKind::Assign { targets, update } => {
                let types: Vec<Ty> = targets.iter().map(|target| self.target(target)).collect();
                self.update(stmt.id, &types, update);
            }
            StmtKind::Call(call) => self.values(stmt.id, &[], std::slice::from_ref(call)),
            StmtKind::Return(values) | StmtKind::Yield(values) if !values.is_empty() => {
                self.values(stmt.id, &self.signature.results, values);
            }
            StmtKind::Assert { condition, proof } => {
                self.expect(condition, &Ty::BOOL);
                proof.iter().for_each(|proof| self.block(proof));
            }
            StmtKind::Assume(condition) => self.expect(condition, &Ty::BOOL),
            StmtKind::Expect(exprs) | StmtKind::Print(exprs) => exprs.iter().for_each(|expr| drop(self.expr(expr))),
            StmtKind::Calc { lines, steps } => {
                let ty = self.variables.fresh();
                lines.iter().for_each(|line| self.expect(line, &ty));
                steps.iter().flat_map(|step| &step.hints).for_each(|hint| self.stmt(hint));
            }
            StmtKind::Label { name, stmt: labelled } => {
                self.declare_label(&name.text, stmt.id);
                self.stmt(labelled);
            }
            StmtKind::Proved { stmt, proof } => {
                self.block(proof);
                self.stmt(stmt);
            }
            _ => self.scoped(|checker| checker.compound(stmt)),
        }
    }

    fn compound(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Block(body) => self.block(body),
            StmtKind::If { guard, then, otherwise } => {
                self.guarded(guard, then);
                otherwise.iter().for_each(|other| self.stmt(other));
            }
            StmtKind::IfCase(alternatives) => alternatives.iter().for_each(|arm| self.guarded(&arm.guard, &arm.body)),
            StmtKind::While { guard, clauses, body } => {
                self.expect(guard, &Ty::BOOL);
                self.specified(clauses, body.as_ref());
            }
            StmtKind::WhileCase { clauses, alternatives } => {
                self.specified(clauses, None);
                alternatives.iter().for_each(|arm| self.guarded(&arm.guard, &arm.body));
            }
            StmtKind::For { var, from, to, clauses, body, .. } => {
                let ty = self.variable_type(var);
                self.expect(from, &ty);
                self.expect(to, &ty);
                self.declare(var, false);
                self.specified(clauses, body.as_ref());
            }
            StmtKind::Match { scrutinee, cases } => {
                let ty = self.expr(scrutinee);
                for case in cases {
                    self.scoped(|checker| {
                        checker.pattern(stmt.id, &case.pattern, &ty, false);
                        checker.block(&case.body);
                    });
                }
            }
            StmtKind::Forall { domain, clauses, body } => {
                self.domain(domain);
                self.specified(clauses, body.as_ref());
            }
            StmtKind::Modify { frame, body } => {
                frame.iter().for_each(|expr| drop(self.expr(expr)));
                self.specified(&[], body.as_ref());
            }
            StmtKind::Opaque { clauses, body } => self.specified(clauses, Some(body)),
            _ => {}
        }
    }

    fn guarded(&mut self, guard: &Expr, body: &Block) {
        self.scoped(|checker| {
            checker.expect(guard, &Ty::BOOL);
            checker.block(body);
        });
    }

    fn specified(&mut self, clauses: &[Clause], body: Option<&Block>) {
        clauses.iter().for_each(|clause| self.clause(clause));
        body.into_iter().for_each(|body| self.block(body));
    }

    fn target(&mut self, target: &Expr) -> Ty {
        let ty = self.expr(target);
        let assignable = match (&target.kind, self.meaning_at(target.id)) {
            (ExprKind::Name(name, _), Meaning::Local(_)) => self.scope.find(&name.text).is_some_and(|var| var.mutable),
            (ExprKind::Index(base, _), _) => {
                let base = self.variables.shape(&self.type_at(base.id));
                matches!(base.head, Head::Array { .. } | Head::Variable(_))
            }
            (_, Meaning::Field(id)) => {
                self.world.field(id).mutable || self.signature.decl.kind == MemberKind::Constructor
            }
            _ => false,
        };
        if assignable { ty } else { self.fail(target.id, "this cannot be assigned to") }
    }

    /// New variables are in scope in their `:|` condition, but not in their `:=` values.
    fn initialize(&mut self, node: NodeId, types: &[Ty], update: Option<&Update>, declare: impl FnOnce(&mut Self)) {
        if let Some(update @ Update::SuchThat { .. }) = update {
            declare(self);
            self.update(node, types, update);
        } else {
            update.into_iter().for_each(|update| self.update(node, types, update));
            declare(self);
        }
    }

    pub(super) fn destructure(&mut self, node: NodeId, patterns: &[Pattern], update: &Update) {
        let types: Vec<Ty> = patterns.iter().map(|_| self.variables.fresh()).collect();
        self.initialize(node, &types, Some(update), |checker| {
            for (pattern, ty) in patterns.iter().zip(&types) {
                match pattern {
                    Pattern::Name(variable) => checker.pattern_variable(variable, ty, true),
                    _ => checker.pattern(node, pattern, ty, true),
                }
            }
        });
    }

    fn update(&mut self, node: NodeId, targets: &[Ty], update: &Update) {
        match update {
            Update::Values(values) => self.values(node, targets, values),
            Update::SuchThat { condition, .. } => self.expect(condition, &Ty::BOOL),
            Update::OrReturn { values, .. } => {
                let mut found = self.result_types(values);
                let status = if found.is_empty() { Ty::UNKNOWN } else { self.variables.shape(&found.remove(0)) };
                self.stuck |= self.variables.is_open(&status);
                if let Some((Item::Routine(extract), instance)) = self.world.find_in_type(&status, "Extract") {
                    found.splice(0..0, self.world.signature(extract).results.iter().map(|ty| ty.substitute(&instance)));
                }
                found.iter().zip(targets).for_each(|(found, target)| self.agree(node, found, target));
            }
        }
    }

    fn values(&mut self, node: NodeId, targets: &[Ty], values: &[Expr]) {
        let is_call = matches!(values, [Expr { kind: ExprKind::Call { .. }, .. }]);
        if !is_call && targets.len() == values.len() {
            return values.iter().zip(targets).for_each(|(value, target)| self.expect(value, target));
        }
        let found = self.result_types(values);
        if found.len() != targets.len() && found != [Ty::UNKNOWN] {
            self.fail(node, format!("{} values are given to {} variables", found.len(), targets.len()));
        }
        found.iter().zip(targets).for_each(|(found, target)| self.agree(node, found, target));
    }

    /// The types that a right side delivers: one for each expression, or a method's results.
    fn result_types(&mut self, values: &[Expr]) -> Vec<Ty> {
        let mut types = Vec::new();
        for value in values {
            if let ExprKind::Call { callee, args, .. } = &value.kind {
                self.enter(value.id);
                let results = self.call(value.id, callee, args).0;
                self.set_type(value.id, results.first().cloned().unwrap_or(Ty::UNKNOWN));
                types.extend(results);
            } else {
                types.push(self.expr(value));
            }
        }
        types
    }

    fn pattern_variable(&mut self, variable: &Variable, ty: &Ty, mutable: bool) {
        let declared = self.declare(variable, mutable);
        self.agree(variable.id, ty, &declared);
    }

    pub(super) fn pattern(&mut self, node: NodeId, pattern: &Pattern, ty: &Ty, mutable: bool) {
        let shape = self.variables.shape(ty);
        self.stuck |= self.variables.is_open(&shape) && !matches!(pattern, Pattern::Tuple(_));
        match pattern {
            Pattern::Name(variable) => match self.pattern_constant(variable, &shape, mutable) {
                Some(meaning) => self.set_meaning(variable.id, meaning),
                None => self.pattern_variable(variable, ty, mutable),
            },
            Pattern::Literal(literal) => self.expect(literal, ty),
            Pattern::Either(parts) => parts.iter().for_each(|part| self.pattern(node, part, ty, mutable)),
            Pattern::Tuple(parts) => {
                let tuple = Ty { head: Head::Tuple, args: parts.iter().map(|_| self.variables.fresh()).collect() };
                self.agree(node, ty, &tuple);
                parts.iter().zip(&tuple.args).for_each(|(part, ty)| self.pattern(node, part, ty, mutable));
            }
            Pattern::Constructor(name, parts) => {
                let fields = self.world.variant_of(&shape, &name.text).map(|id| &self.world.variant(id).fields);
                let Some(fields) = fields.filter(|fields| fields.len() == parts.len()) else {
                    self.fail(node, format!("`{}` does not fit the matched type", name.text));
                    return parts.iter().for_each(|part| self.pattern(node, part, &Ty::UNKNOWN, mutable));
                };
                let instance = self.world.arguments_of(&shape);
                for (part, field) in parts.iter().zip(fields) {
                    self.pattern(node, part, &field.substitute(&instance), mutable);
                }
            }
        }
    }

    /// The constructor or constant that a bare name in a pattern stands for. A `var` pattern `declares` new variables
    /// whatever constants there are, and a `case` sees only static ones.
    fn pattern_constant(&self, variable: &Variable, matched: &Ty, declares: bool) -> Option<Meaning> {
        let (name, world) = (&variable.name.text, self.world);
        if let Some(id) = world.variant_of(matched, name).filter(|&id| world.variant(id).fields.is_empty()) {
            return variable.ty.is_none().then_some(Meaning::Variant(id));
        }
        let own = self.signature.owner.map(|owner| world.own_type(owner));
        let is_hidden = self.scope.find(name).is_some()
            || own.is_some_and(|own| world.datatype_member(&own, name).is_some())
            || self.variant_named(name, 0).is_some();
        if declares || variable.ty.is_some() || is_hidden {
            return None;
        }
        let (Item::Routine(id), _) = self.outer_item(name)? else { return None };
        let constant = world.signature(id);
        let is_static = constant.decl.kind == MemberKind::Const && !constant.has_receiver();
        is_static.then_some(Meaning::Routine(id))
    }

    pub(super) fn domain(&mut self, domain: &Domain) {
        for variable in &domain.vars {
            let ty = self.variable_type(variable);
            if let Some(collection) = &variable.value {
                let collection = self.expr(collection);
                self.membership(variable.id, &ty, &collection);
            }
            self.declare(variable, false);
        }
        domain.ranges.iter().for_each(|range| self.expect(range, &Ty::BOOL));
    }
}
