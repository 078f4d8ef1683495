//! Tells which statements only serve the proof, and which rest on assumptions.

use super::Compiler;
use crate::dafny::NodeId;
use crate::dafny::interpreter::Slot;
use crate::dafny::program::is_assumption;
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::Meaning;

impl Compiler<'_, '_> {
    /// The ghost variables that a statement writes, if that is all that it does.
    pub(super) fn ghost_writes(&mut self, stmt: &Stmt) -> Option<Box<[Slot]>> {
        let mut writes = Vec::new();
        let has_content = !matches!(&stmt.kind, StmtKind::Var { init: None, .. } | StmtKind::Label { .. });
        // An `if` or a loop without ghost content is code, even if it is empty.
        let mut is_proof = self.in_proof || self.signature.decl.kind == MemberKind::Lemma;
        let is_ghost = has_content && self.only_ghost(Syntax::Stmt(stmt), &mut writes, &mut is_proof) && is_proof;
        is_ghost.then(|| writes.into_iter().map(|node| self.slot(node)).collect())
    }

    fn only_ghost(&self, syntax: Syntax, writes: &mut Vec<NodeId>, is_proof: &mut bool) -> bool {
        let all_ghost = self.in_proof || self.signature.decl.modifiers.ghost;
        let own = match syntax {
            Syntax::Expr(expr) => return !self.has_effects(expr),
            Syntax::Stmt(stmt) => match &stmt.kind {
                StmtKind::Assert { .. } if self.asserts_are_contract() => false,
                StmtKind::Forall { clauses, .. } if clauses.is_empty() => true,
                StmtKind::Assert { .. } | StmtKind::Calc { .. } | StmtKind::Forall { .. } => {
                    *is_proof = true;
                    return true;
                }
                StmtKind::Call(_) => {
                    *is_proof = true;
                    true
                }
                StmtKind::Var { init: Some(Update::OrReturn { .. }), .. }
                | StmtKind::Assign { update: Update::OrReturn { .. }, .. } => false,
                StmtKind::Var { vars, .. } => {
                    *is_proof = true;
                    writes.extend(vars.iter().map(|var| var.id));
                    all_ghost || vars.iter().all(|var| var.ghost)
                }
                StmtKind::Assign { targets, .. } => targets.iter().all(|target| {
                    let ExprKind::Name(name, _) = &target.kind else { return false };
                    *is_proof = true;
                    writes.push(target.id);
                    self.checked.scope(target.id).find(&name.text).is_some_and(|local| all_ghost || local.ghost)
                }),
                StmtKind::Block(_) | StmtKind::If { .. } | StmtKind::IfCase(_) | StmtKind::Match { .. } => true,
                StmtKind::While { .. } | StmtKind::For { .. } => all_ghost,
                StmtKind::Assume(_) | StmtKind::Reveal(_) | StmtKind::Proved { .. } => true,
                _ => false,
            },
            _ => true,
        };
        own && syntax.children().into_iter().all(|child| self.only_ghost(child, writes, is_proof))
    }

    fn has_effects(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::New { .. } | ExprKind::NewArray { .. } => true,
            ExprKind::Call { callee, .. } => {
                matches!(self.meaning(callee.id), &Meaning::Routine(id) if self.world.signature(id).decl.kind == MemberKind::Method)
            }
            _ => false,
        }
    }

    /// Whether it contains an assumption, or calls a lemma that rests on one.
    pub(super) fn trusts(&self, syntax: Syntax) -> bool {
        let mut found = false;
        syntax.for_each(&mut |node| {
            found = found || is_assumption(node) || {
                let callee = match *self.meaning(node.id()) {
                    Meaning::Routine(id) => self.world.signature(id),
                    Meaning::Variant(id) => {
                        return found = self.world.variant(id).decl.fields.iter().any(has_own_proof);
                    }
                    _ => return,
                };
                match callee.decl.kind {
                    MemberKind::Lemma => self.world.program.rests_on_assumption(callee.member.id),
                    MemberKind::Function => {
                        callee.decl.is_assumed()
                            && (callee.refines.is_some()
                                || clause_exprs(&callee.decl.clauses, ClauseKind::Ensures).next().is_some())
                    }
                    _ => false,
                }
            };
        });
        found
    }
}

/// Whether a field's default value comes with proof steps, whose conclusions its users get.
fn has_own_proof(field: &Variable) -> bool {
    let mut found = false;
    Syntax::Variable(field).for_each(&mut |node| found |= matches!(node, Syntax::Stmt(_)));
    found
}
