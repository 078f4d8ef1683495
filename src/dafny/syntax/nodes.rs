//! A member's tree as a flat table, for code that needs only kinds, parents and spans.

use serde::{Deserialize, Serialize};

use super::ast::{ClauseKind, MemberDecl, StmtKind};
use super::walk::Syntax;
use crate::dafny::Span;

/// Numbers the nodes of one member. Equal tokens give equal numbers, whatever the layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u32);

impl NodeId {
    /// The member itself, which spans its name.
    pub const MEMBER: NodeId = NodeId(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub kind: NodeKind,
    /// `None` only for the member.
    pub parent: Option<NodeId>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Member,
    Variable,
    Clause(ClauseKind),
    Block,
    /// A block's closing brace.
    Close,
    /// With the name that [`StmtKind::name`] gives.
    Stmt(&'static str),
    Expr,
}

impl StmtKind {
    pub fn name(&self) -> &'static str {
        match self {
            StmtKind::Var { .. } | StmtKind::VarPattern { .. } => "var",
            StmtKind::Assign { .. } => "assign",
            StmtKind::Call(_) => "call",
            StmtKind::Block(_) | StmtKind::Opaque { .. } | StmtKind::Proved { .. } => "block",
            StmtKind::If { .. } | StmtKind::IfCase(_) => "if",
            StmtKind::While { .. } | StmtKind::WhileCase { .. } => "while",
            StmtKind::For { .. } => "for",
            StmtKind::Match { .. } => "match",
            StmtKind::Forall { .. } => "forall",
            StmtKind::Return(_) => "return",
            StmtKind::Yield(_) => "yield",
            StmtKind::Jump { continues: true, .. } => "continue",
            StmtKind::Jump { .. } => "break",
            StmtKind::Assert { .. } => "assert",
            StmtKind::Assume(_) => "assume",
            StmtKind::Expect(_) => "expect",
            StmtKind::Print(_) => "print",
            StmtKind::Reveal(_) => "reveal",
            StmtKind::Calc { .. } => "calc",
            StmtKind::Label { .. } => "label",
            StmtKind::Modify { .. } => "modify",
            StmtKind::Allocate => "new",
            StmtKind::Skeleton => "skeleton",
        }
    }
}

/// The table of a member whose parser handed out `count` ids.
pub(super) fn table(decl: &MemberDecl, count: u32) -> Vec<Node> {
    // An id that the parser used up without keeping its node stays as an empty expression.
    let unused = Node { kind: NodeKind::Expr, parent: Some(NodeId::MEMBER), span: Span::at(decl.span.start) };
    let mut nodes = vec![unused; count.max(1) as usize];
    nodes[0] = Node { kind: NodeKind::Member, parent: None, span: decl.name.span };
    let mut pending = vec![Syntax::Member(decl)];
    while let Some(parent) = pending.pop() {
        let id = Some(parent.id());
        if let Syntax::Block(block) = parent
            && let Some(close) = block.close
        {
            let span = Span::new(block.span.end - 1, block.span.end);
            nodes[close.index()] = Node { kind: NodeKind::Close, parent: id, span };
        }
        parent.for_each_child(&mut |child| {
            let kind = match child {
                Syntax::Member(_) => NodeKind::Member,
                Syntax::Variable(_) => NodeKind::Variable,
                Syntax::Clause(clause) => NodeKind::Clause(clause.kind),
                Syntax::Block(_) => NodeKind::Block,
                Syntax::Stmt(stmt) => NodeKind::Stmt(stmt.kind.name()),
                Syntax::Expr(_) => NodeKind::Expr,
            };
            nodes[child.id().index()] = Node { kind, parent: id, span: child.span() };
            pending.push(child);
        });
    }
    nodes
}
