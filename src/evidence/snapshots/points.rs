//! The places where snapshots are taken: between a method's statements, and before each result of a function.

use serde::{Deserialize, Serialize};

use crate::dafny::NodeId;
use crate::dafny::syntax::ast::{Block, Expr, ExprKind, MemberDecl, Stmt, StmtKind};
use crate::dafny::syntax::walk::Syntax;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Point {
    /// What runs next. The end of a block has none, and an empty body has its closing brace.
    pub before: Option<NodeId>,
    /// The statement of the same block that has just run.
    pub after: Option<NodeId>,
    /// The node whose scope this is.
    pub scope: NodeId,
}

impl Point {
    fn before(node: NodeId, after: Option<NodeId>) -> Point {
        Point { before: Some(node), after, scope: node }
    }
}

/// Outer points come before those that are nested in the next statement.
pub fn of(member: &MemberDecl) -> Vec<Point> {
    let mut points = Vec::new();
    if let Some(body) = member.block() {
        in_block(body, &mut points);
        if points.is_empty() {
            points.extend(body.close.map(|brace| Point::before(brace, None)));
        }
    } else if let Some(body) = member.expr() {
        in_result(body, &mut points);
    }
    points
}

fn in_block(block: &Block, points: &mut Vec<Point>) {
    let mut last = None;
    block.stmts.iter().for_each(|stmt| in_stmt(stmt, &mut last, points));
    points.extend(last.map(|stmt| Point { before: None, after: last, scope: block.close.unwrap_or(stmt) }));
}

/// Wrappers are passed over, as in the control-flow graph.
fn in_stmt(stmt: &Stmt, last: &mut Option<NodeId>, points: &mut Vec<Point>) {
    match &stmt.kind {
        StmtKind::Block(body) | StmtKind::Opaque { body, .. } => {
            return body.stmts.iter().for_each(|inner| in_stmt(inner, last, points));
        }
        StmtKind::Label { stmt, .. } | StmtKind::Proved { stmt, .. } => return in_stmt(stmt, last, points),
        _ => points.push(Point::before(stmt.id, last.replace(stmt.id))),
    }
    Syntax::Stmt(stmt).for_each_child(&mut |child| match child {
        Syntax::Block(block) | Syntax::Stmt(Stmt { kind: StmtKind::Block(block), .. }) => in_block(block, points),
        Syntax::Stmt(chained) if matches!(stmt.kind, StmtKind::If { .. }) => in_stmt(chained, &mut None, points),
        _ => {}
    });
}

fn in_result(expr: &Expr, points: &mut Vec<Point>) {
    let expr = expr.without_parens();
    points.push(Point::before(expr.id, None));
    match &expr.kind {
        ExprKind::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(|arm| in_result(arm, points)),
        ExprKind::Match(_, cases) => cases.iter().for_each(|case| in_result(&case.body, points)),
        ExprKind::Let { body, .. } | ExprKind::After(_, body) => in_result(body, points),
        _ => {}
    }
}
