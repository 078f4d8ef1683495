//! The `source` relations: the members' trees and control flow, free of positions.

use std::cmp::Reverse;

use super::FactWriter;
use crate::dafny::syntax::ast::{Body, ClauseKind, ExprKind, MemberKind, StmtKind};
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::{Member, MemberId, NodeId, flow};
use crate::sorting::SharedSort;

/// `failing` has each failing member with the others that it reaches.
pub fn write(out: &mut FactWriter, failing: &[(MemberId, &[MemberId])]) {
    for &(member, reached) in failing {
        out.add("Failing", [member.into()]);
        reached.iter().for_each(|&other| out.add("Reaches", [member.into(), other.into()]));
    }
    for member in out.members() {
        write_member(out, member);
    }
}

/// The nodes of a member's tree, closing braces included, in the order in which they begin.
pub(super) fn nodes_in_order(member: &Member) -> Vec<NodeId> {
    let mut nodes = Vec::with_capacity(member.nodes().len());
    Syntax::Member(&member.decl).for_each(&mut |syntax| {
        nodes.push(syntax.id());
        if let Syntax::Block(block) = syntax {
            nodes.extend(block.close);
        }
    });
    // The sort is stable, so a parent stays before a child of the same span.
    nodes.order_by_key(|&id| member.node(id).map(|node| (node.span.start, Reverse(node.span.end))));
    nodes
}

fn write_member(out: &mut FactWriter, member: &Member) {
    let node = |id: NodeId| member.place(id).into();
    out.add("Declared", [member.id.into(), member.name.as_str().into(), member_kind(member.decl.kind).into()]);
    out.add("Root", [member.id.into(), node(NodeId::MEMBER)]);
    match &member.decl.body {
        Some(Body::Block(block)) => out.add("Body", [member.id.into(), node(block.id)]),
        Some(Body::Expr(expr)) => out.add("Body", [member.id.into(), node(expr.id)]),
        None => {}
    }
    let nodes = nodes_in_order(member);
    nodes.iter().for_each(|&id| out.add("NodeOf", [node(id), member.id.into()]));
    nodes.iter().enumerate().for_each(|(index, &id)| out.add("Position", [node(id), index.into()]));
    let parents = nodes.iter().filter_map(|&id| Some((id, member.node(id)?.parent?)));
    parents.for_each(|(id, parent)| out.add("Parent", [node(id), node(parent)]));
    Syntax::Member(&member.decl).for_each(&mut |syntax| {
        let id = syntax.id();
        match syntax {
            Syntax::Member(_) => {}
            Syntax::Variable(variable) => out.add("Variable", [node(id), variable.name.text.as_str().into()]),
            Syntax::Clause(clause) => out.add("Clause", [node(id), clause_kind(clause.kind).into()]),
            Syntax::Stmt(stmt) => out.add("Statement", [node(id), stmt.kind.name().into()]),
            Syntax::Expr(expr) => out.add("Expression", [node(id), expression_kind(&expr.kind).into()]),
            Syntax::Block(block) => {
                out.add("Block", [node(id)]);
                block.close.into_iter().for_each(|brace| out.add("ClosingBrace", [node(id), node(brace)]));
            }
        }
        let (guards, arms) = guards_and_arms(syntax);
        guards.into_iter().for_each(|guard| out.add("Guard", [node(id), node(guard)]));
        arms.into_iter().for_each(|arm| out.add("Branch", [node(id), node(arm)]));
    });
    if out.wants("Flow") {
        flow::edges(member).into_iter().for_each(|(from, to)| out.add("Flow", [node(from), node(to)]));
    }
}

/// What an `if`, `match`, `while` or `for` selects by, and what it selects among.
fn guards_and_arms(syntax: Syntax) -> (Vec<NodeId>, Vec<NodeId>) {
    match syntax {
        Syntax::Stmt(stmt) => match &stmt.kind {
            StmtKind::If { guard, then, otherwise } => {
                (vec![guard.id], [then.id].into_iter().chain(otherwise.as_ref().map(|stmt| stmt.id)).collect())
            }
            StmtKind::IfCase(alternatives) | StmtKind::WhileCase { alternatives, .. } => {
                alternatives.iter().map(|alternative| (alternative.guard.id, alternative.body.id)).unzip()
            }
            StmtKind::While { guard, body, .. } => (vec![guard.id], body.iter().map(|body| body.id).collect()),
            StmtKind::For { from, to, body, .. } => (vec![from.id, to.id], body.iter().map(|body| body.id).collect()),
            StmtKind::Match { scrutinee, cases } => {
                (vec![scrutinee.id], cases.iter().map(|case| case.body.id).collect())
            }
            _ => Default::default(),
        },
        Syntax::Expr(expr) => match &expr.kind {
            ExprKind::If(guard, then, otherwise) => (vec![guard.id], vec![then.id, otherwise.id]),
            ExprKind::Match(scrutinee, cases) => (vec![scrutinee.id], cases.iter().map(|case| case.body.id).collect()),
            _ => Default::default(),
        },
        _ => Default::default(),
    }
}

fn member_kind(kind: MemberKind) -> &'static str {
    match kind {
        MemberKind::Method => "method",
        MemberKind::Constructor => "constructor",
        MemberKind::Lemma => "lemma",
        MemberKind::Function => "function",
        MemberKind::Const => "const",
        MemberKind::Constraint => "constraint",
        MemberKind::Iterator => "iterator",
    }
}

fn clause_kind(kind: ClauseKind) -> &'static str {
    match kind {
        ClauseKind::Requires => "requires",
        ClauseKind::Ensures => "ensures",
        ClauseKind::Invariant => "invariant",
        ClauseKind::Decreases => "decreases",
        ClauseKind::Modifies => "modifies",
        ClauseKind::Reads => "reads",
        ClauseKind::Witness => "witness",
        ClauseKind::Yield => "yield",
    }
}

fn expression_kind(kind: &ExprKind) -> &'static str {
    use ExprKind::*;
    match kind {
        Int(_) | Real(_) | Bool(_) | Char(_) | String(_) | Null => "literal",
        Name(..) | This => "name",
        Call { .. } => "call",
        Index(..) | Slice { .. } => "index",
        Select(..) => "select",
        Unary(..) | Binary(..) | Chain(..) => "operator",
        Paren(_) => "group",
        Quantifier { .. } => "quantifier",
        If(..) => "if",
        Match(..) => "match",
        Let { .. } | After(..) => "let",
        _ => "other",
    }
}
