//! The parts of a member that a fix may touch, and what can be named there.

use super::text::{Room, Text};
use crate::cancellation::checkpoint;
use crate::dafny::interpreter::Code;
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::walk::{self, Syntax};
use crate::dafny::types::{Checked, Meaning, RoutineId, Ty, World};
use crate::dafny::{Member, NodeId, Place, Program, Span};
use crate::evidence::change::{Change, Gap};
use crate::evidence::suite::terms::canonical;

/// Of a longer member only the beginning and the end are edited, since each edit is tried by running all of it.
pub const MAX_STATEMENTS: usize = 200;

/// Leaves out the middle of what is longer than `most`.
pub fn keep_ends<T>(all: &mut Vec<T>, most: usize) {
    if all.len() > most {
        all.drain(most / 2..all.len() - most / 2);
    }
}

/// A member that may be edited.
pub struct Subject<'p> {
    pub program: &'p Program,
    pub member: &'p Member,
    pub routine: RoutineId,
    pub nodes: Vec<Option<Syntax<'p>>>,
    /// Its code: no contract, hint or assumption.
    pub exprs: Vec<&'p Expr>,
    pub stmts: Vec<&'p Stmt>,
    pub blocks: Vec<&'p Block>,
}

/// A variable, or a field of `this`.
#[derive(Clone)]
pub struct Named {
    pub name: String,
    pub ty: Ty,
    pub ghost: bool,
    pub mutable: bool,
}

impl<'p> Subject<'p> {
    pub fn new(world: &World<'p>, routine: RoutineId) -> Subject<'p> {
        let member = world.signature(routine).member;
        let (exprs, stmts, blocks) = Default::default();
        let mut subject =
            Subject { program: world.program, member, routine, nodes: walk::index(&member.decl), exprs, stmts, blocks };
        let bodies = member.decl.block().into_iter().chain(&member.decl.by_method).map(Syntax::Block);
        bodies.chain(member.decl.expr().map(Syntax::Expr)).for_each(|body| subject.collect(body));
        keep_ends(&mut subject.exprs, 4 * MAX_STATEMENTS);
        keep_ends(&mut subject.stmts, MAX_STATEMENTS);
        keep_ends(&mut subject.blocks, MAX_STATEMENTS);
        subject
    }

    fn collect(&mut self, syntax: Syntax<'p>) {
        match syntax {
            Syntax::Clause(_) => return,
            Syntax::Stmt(stmt) if is_fixed(stmt) => return,
            Syntax::Stmt(stmt) => self.stmts.push(stmt),
            Syntax::Block(block) => self.blocks.push(block),
            Syntax::Expr(expr) => self.exprs.push(expr),
            _ => {}
        }
        syntax.for_each_child(&mut |child| self.collect(child));
    }

    pub fn place(&self, node: NodeId) -> Place {
        self.member.place(node)
    }

    pub fn parent(&self, node: NodeId) -> Option<Syntax<'p>> {
        self.nodes[self.member.node(node)?.parent?.index()]
    }

    pub fn around(&self, node: NodeId) -> impl Iterator<Item = Syntax<'p>> + '_ {
        self.member.ancestors(node).filter_map(|id| self.nodes[id.index()])
    }

    pub fn source(&self, syntax: Syntax) -> String {
        canonical(self.program, self.member, syntax)
    }

    pub fn text(&self, expr: &Expr) -> Text {
        Text::of(expr, self.source(Syntax::Expr(expr)))
    }

    pub fn room(&self, expr: &Expr) -> Room {
        if let Some(Syntax::Expr(parent)) = self.parent(expr.id) { Room::inside(parent, expr) } else { Room::default() }
    }

    pub fn replace(&self, span: Span, text: impl Into<String>) -> Change {
        Change::of_span(self.program, self.member, span, text)
    }

    pub fn rewrite(&self, expr: &Expr, text: &Text) -> Change {
        self.replace(expr.span, text.within(self.room(expr)))
    }

    /// Nobody writes `a - -b`, `a + 0` or `1 > 0`; another edit says the same more plainly.
    pub fn is_unnatural(&self, node: NodeId, replaced: Span, text: &str) -> bool {
        let is_operand = matches!(self.nodes.get(node.index()), Some(Some(syntax)) if syntax.span() == replaced);
        let Some(Syntax::Expr(parent)) = is_operand.then(|| self.parent(node)).flatten() else { return false };
        let ExprKind::Binary(operator, left, right) = &parent.kind else { return false };
        let follows_a_sign = matches!(operator.op, BinaryOp::Add | BinaryOp::Sub) && right.id == node;
        let other = if right.id == node { left } else { right };
        let compares_a_number = operator.op.precedence() == BinaryOp::Eq.precedence()
            && matches!(other.kind, ExprKind::Int(_) | ExprKind::Real(_));
        (follows_a_sign && (text.starts_with('-') || text == "0")) || (compares_a_number && text.parse::<i64>().is_ok())
    }

    /// Whether it is a value, as opposed to what is assigned or called.
    pub fn is_value(&self, expr: &Expr) -> bool {
        match self.parent(expr.id) {
            Some(Syntax::Stmt(Stmt { kind: StmtKind::Assign { targets, .. }, .. })) => {
                targets.iter().all(|target| target.id != expr.id)
            }
            Some(Syntax::Stmt(Stmt { kind: StmtKind::Call(_), .. })) => false,
            Some(Syntax::Expr(Expr { kind: ExprKind::Call { callee, .. }, .. })) => callee.id != expr.id,
            _ => !matches!(expr.kind, ExprKind::Any | ExprKind::Binding(..)),
        }
    }

    /// The places between a block's statements, each with the node that has its scope and the nodes on its two sides.
    pub fn gaps(&self, block: &Block) -> Vec<(Gap, NodeId, Vec<Place>)> {
        let mut gaps = Vec::new();
        let mut previous = block.id;
        for stmt in &block.stmts {
            gaps.push((
                Gap::Before(self.place(stmt.id)),
                stmt.id,
                vec![self.place(stmt.id), self.place(self.last_line(previous))],
            ));
            previous = stmt.id;
        }
        if !block.stmts.last().is_some_and(|last| matches!(last.kind, StmtKind::Return(_) | StmtKind::Jump { .. })) {
            let sides = std::iter::once(self.last_line(previous)).chain(block.close).map(|node| self.place(node));
            gaps.push((Gap::End(self.place(block.id)), block.close.unwrap_or(previous), sides.collect()));
        }
        gaps
    }

    /// A statement's closing brace if it ends in one, since that is what a gap after it follows.
    fn last_line(&self, node: NodeId) -> NodeId {
        checkpoint();
        let Some(Syntax::Stmt(stmt)) = self.nodes[node.index()] else { return node };
        self.blocks.iter().filter(|block| block.span.end == stmt.span.end).find_map(|block| block.close).unwrap_or(node)
    }

    /// The variables and fields that can be named at a node.
    pub fn names(&self, code: &Code, node: NodeId) -> Vec<Named> {
        let (world, Some(checked)) = (&code.world, self.checked(code)) else { return Vec::new() };
        let local = |local: &&crate::dafny::types::Local| Named {
            name: local.name.clone(),
            ty: checked.ty(local.node).clone(),
            ghost: local.ghost,
            mutable: local.mutable,
        };
        let mut all: Vec<Named> = checked.scope(node).visible().iter().map(local).collect();
        let signature = world.signature(self.routine);
        let fields = signature
            .owner
            .filter(|_| signature.has_receiver())
            .iter()
            .flat_map(|&owner| &world.info(owner).fields)
            .map(|&id| world.field(id))
            .collect::<Vec<_>>();
        for field in fields {
            let name = if all.iter().any(|local| local.name == field.name) {
                format!("this.{}", field.name)
            } else {
                field.name.to_owned()
            };
            all.push(Named {
                name,
                ty: field.ty.clone(),
                ghost: field.ghost,
                mutable: field.mutable || signature.decl.kind == MemberKind::Constructor,
            });
        }
        all
    }

    pub fn checked<'c>(&self, code: &'c Code) -> Option<&'c Checked> {
        code.routine(self.routine).filter(|routine| routine.obstacle.is_none()).map(|routine| &routine.checked)
    }

    /// Whether ghost names may be used at the node.
    pub fn is_ghost(&self, code: &Code, node: NodeId) -> bool {
        let Some(checked) = self.checked(code) else { return false };
        let stmt = self.around(node).find_map(|syntax| if let Syntax::Stmt(stmt) = syntax { Some(stmt) } else { None });
        let is_ghost_target = |target: &Expr| match (&target.kind, checked.meaning(target.id)) {
            (_, Meaning::Field(field)) => code.world.field(*field).ghost,
            (ExprKind::Name(name, _), _) => checked.scope(target.id).find(&name.text).is_some_and(|local| local.ghost),
            _ => false,
        };
        self.member.decl.modifiers.ghost
            || self.calls_lemma(code, node)
            || match stmt.map(|stmt| &stmt.kind) {
                Some(StmtKind::Var { vars, .. }) => vars.iter().all(|var| var.ghost),
                Some(StmtKind::Assign { targets, .. }) => targets.iter().all(is_ghost_target),
                _ => false,
            }
    }

    /// Whether the node is, or lies in, the call of a lemma.
    pub fn calls_lemma(&self, code: &Code, node: NodeId) -> bool {
        self.around(node).any(|syntax| {
            let Syntax::Stmt(Stmt { kind: StmtKind::Call(Expr { kind: ExprKind::Call { callee, .. }, .. }), .. }) = syntax else { return false };
            matches!(self.checked(code).map(|checked| checked.meaning(callee.id)), Some(&Meaning::Routine(id)) if code.world.signature(id).decl.kind == MemberKind::Lemma)
        })
    }
}

/// Hints, assumptions and output are never edited: the first two are part of what has to be proved.
pub fn is_fixed(stmt: &Stmt) -> bool {
    use StmtKind::*;
    match &stmt.kind {
        Forall { clauses, .. } => !clauses.is_empty(),
        Var { init: Some(Update::SuchThat { assumed, .. }), .. }
        | Assign { update: Update::SuchThat { assumed, .. }, .. } => *assumed,
        kind => matches!(kind, Assert { .. } | Assume(_) | Expect(_) | Reveal(_) | Calc { .. } | Allocate | Skeleton),
    }
}

/// Whether the statement can be removed or moved without taking a check or an assumption along.
pub fn is_loose(stmt: &Stmt) -> bool {
    let mut is_loose = true;
    Syntax::Stmt(stmt).for_each(&mut |syntax| {
        is_loose &= !matches!(syntax, Syntax::Clause(_)) && !matches!(syntax, Syntax::Stmt(inner) if is_fixed(inner));
    });
    is_loose
}

/// The names that can follow a dot after a value of the type, each with whether it is ghost.
pub fn siblings(world: &World, receiver: &Ty) -> Vec<(String, bool)> {
    let receiver = world.carrier(receiver);
    let Some(info) = world.declaration(&receiver) else { return Vec::new() };
    let fields = info.fields.iter().map(|&id| world.field(id)).map(|field| (field.name.to_owned(), field.ghost));
    let variants = info.variants.iter().map(|&id| world.variant(id).decl);
    let destructors =
        variants.clone().flat_map(|variant| &variant.fields).map(|field| (field.name.text.clone(), field.ghost));
    let routines =
        info.routines.iter().map(|&id| world.signature(id).decl).filter(|decl| decl.kind != MemberKind::Constructor);
    let all = fields.chain(destructors).chain(variants.map(|variant| (format!("{}?", variant.name.text), false)));
    let mut all: Vec<(String, bool)> =
        all.chain(routines.map(|decl| (decl.name.text.clone(), decl.modifiers.ghost))).collect();
    all.retain(|(name, _)| !name.is_empty());
    all
}
