//! Tells code that runs from contracts and proofs, as far as syntax alone can.

use crate::dafny::syntax::ast::{MemberDecl, MemberKind, StmtKind};
use crate::dafny::syntax::walk::Syntax;

pub fn is_compiled(member: &MemberDecl) -> bool {
    !member.modifiers.ghost && member.kind != MemberKind::Constraint && member.body.is_some()
}

/// What runs when a member is called. A function with a `by method` runs only that.
pub fn body(member: &MemberDecl) -> Option<Syntax<'_>> {
    let block = member.by_method.as_ref().or(member.block());
    block.map(Syntax::Block).or(member.expr().map(Syntax::Expr)).filter(|_| is_compiled(member))
}

/// Whether a node and all below it is only there for the verifier.
pub fn is_proof(node: Syntax, parent: Syntax) -> bool {
    match (node, parent) {
        (Syntax::Clause(_), _) => true,
        (Syntax::Block(_), Syntax::Stmt(parent)) => matches!(parent.kind, StmtKind::Proved { .. }),
        // The statement before an expression is an assertion, a calculation or a lemma's call.
        (Syntax::Stmt(_), Syntax::Expr(_)) => true,
        (Syntax::Stmt(stmt), _) => match &stmt.kind {
            StmtKind::Assert { .. } | StmtKind::Assume(_) | StmtKind::Calc { .. } | StmtKind::Reveal(_) => true,
            StmtKind::Modify { .. } => true,
            StmtKind::Var { vars, .. } => vars.iter().all(|variable| variable.ghost),
            StmtKind::VarPattern { ghost, .. } => *ghost,
            StmtKind::Forall { clauses, .. } => !clauses.is_empty(),
            _ => false,
        },
        _ => false,
    }
}
