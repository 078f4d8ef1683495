//! Finds the functions that read memory although they say that they read none.

use super::Compiler;
use crate::dafny::NodeId;
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Head, Meaning, RoutineId, World};

impl World<'_> {
    /// Whether the member has a `reads` clause: written, inherited or implied.
    pub(super) fn has_reads_clause(&self, id: RoutineId) -> bool {
        let is_written = |id| clause_exprs(&self.signature(id).decl.clauses, ClauseKind::Reads).next().is_some();
        self.refined_by(id).chain([id]).any(is_written)
            || self.signature(id).owner.is_some_and(|owner| self.info(owner).has_autocontracts())
    }
}

impl Compiler<'_, '_> {
    pub(super) fn undeclared_read(&self, id: RoutineId) -> Option<NodeId> {
        let body = self.signature.decl.expr().filter(|_| !self.world.has_reads_clause(id))?;
        self.first_read(Syntax::Expr(body))
    }

    /// A lambda has its own clause, and neither a proof step nor `old` needs one.
    fn first_read(&self, syntax: Syntax) -> Option<NodeId> {
        let Syntax::Expr(expr) = syntax else { return None };
        let reads = match &expr.kind {
            ExprKind::Lambda { .. } | ExprKind::Heap { op: HeapOp::Old, .. } => return None,
            ExprKind::Heap { op, .. } => *op == HeapOp::Unchanged,
            ExprKind::Index(base, _) | ExprKind::Slice { base, .. } => {
                matches!(self.world.carrier(self.ty(base.id)).head, Head::Array { .. })
            }
            _ => matches!(*self.meaning(expr.id), Meaning::Field(id) if self.world.field(id).mutable),
        };
        let mut found = reads.then_some(expr.id);
        syntax.for_each_child(&mut |child| found = found.or_else(|| self.first_read(child)));
        found
    }
}
