//! The control-flow graph of a member's body.

use super::syntax::ast::{Block, Stmt, StmtKind};
use super::{Member, NodeId};
use crate::sorting::SharedSort;

/// The edges between statements. [`NodeId::MEMBER`] is the entry and the body's closing brace the exit;
/// a branch or loop stands for its guard. A function has no edges.
pub fn edges(member: &Member) -> Vec<(NodeId, NodeId)> {
    let Some((body, Some(exit))) = member.decl.block().or(member.decl.by_method.as_ref()).map(|b| (b, b.close)) else {
        return Vec::new();
    };
    let mut graph = Graph { edges: Vec::new(), exit, targets: Vec::new() };
    let first = graph.block(body, exit);
    graph.edges.push((NodeId::MEMBER, first));
    graph.edges.order();
    graph.edges.dedup();
    graph.edges
}

struct Graph<'a> {
    edges: Vec<(NodeId, NodeId)>,
    exit: NodeId,
    targets: Vec<Target<'a>>,
}

/// An enclosing loop, or with a label any statement, that a jump can name.
struct Target<'a> {
    label: Option<&'a str>,
    head: NodeId,
    after: NodeId,
}

impl<'a> Graph<'a> {
    /// Adds a block that `next` follows, and returns where it is entered.
    fn block(&mut self, block: &'a Block, next: NodeId) -> NodeId {
        block.stmts.iter().rev().fold(next, |next, stmt| self.stmt(stmt, next))
    }

    fn stmt(&mut self, stmt: &'a Stmt, next: NodeId) -> NodeId {
        let successors = match &stmt.kind {
            StmtKind::Block(body) | StmtKind::Opaque { body, .. } => return self.block(body, next),
            StmtKind::Proved { stmt, .. } => return self.stmt(stmt, next),
            StmtKind::Label { name, stmt } => {
                self.targets.push(Target { label: Some(&name.text), head: stmt.id, after: next });
                let first = self.stmt(stmt, next);
                self.targets.pop();
                return first;
            }
            StmtKind::If { then, otherwise, .. } => {
                vec![self.block(then, next), otherwise.as_ref().map_or(next, |other| self.stmt(other, next))]
            }
            StmtKind::IfCase(alternatives) => alternatives.iter().map(|arm| self.block(&arm.body, next)).collect(),
            StmtKind::Match { cases, .. } => cases.iter().map(|case| self.block(&case.body, next)).collect(),
            StmtKind::While { body, .. } | StmtKind::For { body, .. } => self.repeat(stmt, body.iter(), next),
            StmtKind::WhileCase { alternatives, .. } => {
                self.repeat(stmt, alternatives.iter().map(|arm| &arm.body), next)
            }
            StmtKind::Forall { body: Some(body), .. } | StmtKind::Assert { proof: Some(body), .. } => {
                vec![self.block(body, next), next]
            }
            StmtKind::Return(_) => vec![self.exit],
            StmtKind::Jump { continues, label, loops } => {
                let label = label.as_ref().map(|name| name.text.as_str());
                let mut named = self.targets.iter().rev().filter(|target| target.label == label);
                let target = named.nth(loops.saturating_sub(1) as usize);
                vec![target.map_or(next, |target| if *continues { target.head } else { target.after })]
            }
            _ => vec![next],
        };
        self.edges.extend(successors.into_iter().map(|successor| (stmt.id, successor)));
        stmt.id
    }

    fn repeat(&mut self, head: &Stmt, bodies: impl Iterator<Item = &'a Block>, after: NodeId) -> Vec<NodeId> {
        self.targets.push(Target { label: None, head: head.id, after });
        let mut successors: Vec<NodeId> = bodies.map(|body| self.block(body, head.id)).collect();
        self.targets.pop();
        successors.push(after);
        successors
    }
}
