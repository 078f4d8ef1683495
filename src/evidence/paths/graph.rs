//! The paths through a body as the verifier sees them, and the edits that close them.
//!
//! To the verifier a loop is a choice: run the body once and stop, or leave. So the graph has no cycles. Blocks that
//! only prove something (`calc`, `forall`, `by`) count as single statements.

use rustc_hash::FxHashMap;

use crate::dafny::edit::Edit;
use crate::dafny::syntax::ast::{Block, Expr, ExprKind, Stmt, StmtKind};
use crate::dafny::{Member, NodeId};
use crate::evidence::verifier::ADDED_NAME;

/// Without `{:axiom}` Dafny warns.
const BLOCKER: &str = " assume {:axiom} false; ";

/// An index into [`Graph::points`].
pub(super) type PointId = usize;

/// Where all returns meet.
pub(super) const EXIT: PointId = 0;

#[derive(Default)]
pub(super) struct Point {
    /// The statement, or the result expression of a function.
    pub node: Option<NodeId>,
    /// Whether a counterexample shows that it passed here.
    pub visible: bool,
    /// Each has a lower index than this point.
    pub next: Vec<PointId>,
    /// Keeps the verifier from passing here.
    pub to_close: Option<Edit>,
    /// Needed to force the verifier through here, besides closing the other points.
    pub to_force: Vec<Edit>,
}

pub(super) struct Graph {
    pub points: Vec<Point>,
    pub entry: PointId,
    /// The point of each statement and result expression.
    pub by_node: FxHashMap<NodeId, PointId>,
    /// The start of each arm and loop body, by its block; for a function, by its result expression.
    pub arms: FxHashMap<NodeId, PointId>,
    /// The end of an iteration, by its loop.
    pub iteration_ends: FxHashMap<NodeId, PointId>,
}

impl Graph {
    pub fn of(member: &Member) -> Self {
        let (by_node, arms, iteration_ends) = Default::default();
        let graph = Graph { points: vec![Point::default()], entry: EXIT, by_node, arms, iteration_ends };
        let mut builder = Builder { graph, targets: Vec::new() };
        let decl = &member.decl;
        let mut bodies = Vec::from_iter(decl.block().or(decl.by_method.as_ref()).map(|body| builder.block(body, EXIT)));
        bodies.extend(decl.expr().map(|body| builder.result(body)));
        builder.graph.entry = builder.add(Point { next: bodies, ..Point::default() });
        builder.graph
    }

    /// The edits after which the verifier can follow this path and no other.
    pub fn isolate(&self, path: &[PointId]) -> Vec<Edit> {
        let mut on_path = vec![false; self.points.len()];
        path.iter().for_each(|&point| on_path[point] = true);
        let closing = self.points.iter().zip(on_path).filter(|(_, on_path)| !on_path);
        // An added `else` has to come before anything else that is inserted at the same offset.
        let closing = closing.filter_map(|(point, _)| point.to_close.as_ref());
        closing.chain(path.iter().flat_map(|&point| &self.points[point].to_force)).cloned().collect()
    }
}

/// A loop or labelled statement that a jump can name.
struct Target<'a> {
    labels: Vec<&'a str>,
    after: PointId,
    repeats: Option<Loop>,
}

#[derive(Clone, Copy)]
struct Loop {
    id: NodeId,
    /// Before its labels.
    start: u32,
    /// `None` if nothing can be inserted after it.
    end: Option<u32>,
    iteration_end: PointId,
}

/// Builds backwards: each function is given the point that follows, and returns the point at which its part is entered.
struct Builder<'a> {
    graph: Graph,
    targets: Vec<Target<'a>>,
}

impl<'a> Builder<'a> {
    fn add(&mut self, point: Point) -> PointId {
        let id = self.graph.points.len();
        self.graph.by_node.extend(point.node.map(|node| (node, id)));
        self.graph.points.push(point);
        id
    }

    fn gate(&mut self, to_close: Option<Edit>, next: PointId) -> PointId {
        self.add(Point { next: vec![next], to_close, ..Point::default() })
    }

    fn block(&mut self, block: &'a Block, next: PointId) -> PointId {
        block.stmts.iter().rev().fold(next, |next, stmt| self.stmt(stmt, next))
    }

    fn arm(&mut self, block: &'a Block, next: PointId) -> PointId {
        let first = self.block(block, next);
        let gate = self.gate(Some(Edit::insert(block.inside, BLOCKER)), first);
        self.graph.arms.insert(block.id, gate);
        gate
    }

    fn stmt(&mut self, labelled: &'a Stmt, after: PointId) -> PointId {
        let (mut stmt, mut labels) = (labelled, Vec::new());
        while let StmtKind::Label { name, stmt: inner } = &stmt.kind {
            labels.push(name.text.as_str());
            stmt = inner;
        }
        let start = labelled.span.start;
        match &stmt.kind {
            StmtKind::While { body: Some(body), .. } | StmtKind::For { body: Some(body), .. } => {
                self.repeat(stmt, labels, (start, Some(stmt.span.end)), vec![body], after)
            }
            // Its last case may run to the end of the enclosing block.
            StmtKind::WhileCase { alternatives, .. } => {
                self.repeat(stmt, labels, (start, None), alternatives.iter().map(|arm| &arm.body).collect(), after)
            }
            _ => {
                self.targets.push(Target { labels, after, repeats: None });
                let first = self.unlabelled(stmt, after);
                self.targets.pop();
                first
            }
        }
    }

    fn unlabelled(&mut self, stmt: &'a Stmt, after: PointId) -> PointId {
        let next = match &stmt.kind {
            StmtKind::Block(body) => return self.block(body, after),
            StmtKind::If { then, otherwise, .. } => {
                let otherwise = match otherwise.as_deref() {
                    Some(Stmt { kind: StmtKind::Block(block), .. }) => self.arm(block, after),
                    Some(nested) => self.stmt(nested, after),
                    None => self.gate(Some(Edit::insert(then.span.end, format!(" else {{{BLOCKER}}} "))), after),
                };
                vec![self.arm(then, after), otherwise]
            }
            StmtKind::IfCase(alternatives) => alternatives.iter().map(|arm| self.arm(&arm.body, after)).collect(),
            StmtKind::Match { cases, .. } => cases.iter().map(|case| self.arm(&case.body, after)).collect(),
            StmtKind::Return(_) => vec![EXIT],
            StmtKind::Jump { continues, label, loops } => {
                return self.jump(stmt, *continues, label.as_ref().map(|name| name.text.as_str()), *loops, after);
            }
            _ => vec![after],
        };
        use StmtKind::{Assign, Call, Return, Var};
        let visible = matches!(stmt.kind, Assign { .. } | Call(_) | Return(_) | Var { init: Some(_), .. });
        self.add(Point { node: Some(stmt.id), visible, next, ..Point::default() })
    }

    fn repeat(
        &mut self,
        stmt: &Stmt,
        labels: Vec<&'a str>,
        (start, end): (u32, Option<u32>),
        bodies: Vec<&'a Block>,
        after: PointId,
    ) -> PointId {
        let after = self.gate(end.map(|end| Edit::insert(end, BLOCKER)), after);
        let iteration_end = self.add(Point::default());
        self.graph.iteration_ends.insert(stmt.id, iteration_end);
        self.targets.push(Target { labels, after, repeats: Some(Loop { id: stmt.id, start, end, iteration_end }) });
        let mut next: Vec<PointId> = bodies.into_iter().map(|body| self.arm(body, iteration_end)).collect();
        self.targets.pop();
        next.push(after);
        self.add(Point { node: Some(stmt.id), visible: true, next, ..Point::default() })
    }

    fn jump(&mut self, stmt: &Stmt, continues: bool, label: Option<&str>, loops: u32, after: PointId) -> PointId {
        let mut targets = self.targets.iter().rev();
        let target = match label {
            Some(label) => targets.find(|target| target.labels.contains(&label)),
            None => targets.filter(|target| target.repeats.is_some()).nth(loops.saturating_sub(1) as usize),
        };
        let (next, to_force) = match target {
            Some(Target { repeats: Some(repeats), .. }) if continues => (repeats.iteration_end, Vec::new()),
            // A break and a false guard lead to the same place, so only a flag can tell them apart.
            Some(&Target { repeats: Some(Loop { id, start, end: Some(end), .. }), after, .. }) => {
                let flag = format!("{ADDED_NAME}{}", id.0);
                let declare = Edit::insert(start, format!(" ghost var {flag} := false; "));
                let set = Edit::insert(stmt.span.start, format!(" {flag} := true; "));
                (after, vec![declare, set, Edit::insert(end, format!(" assume {{:axiom}} {flag}; "))])
            }
            _ => (target.map_or(after, |target| target.after), Vec::new()),
        };
        self.add(Point { node: Some(stmt.id), next: vec![next], to_force, ..Point::default() })
    }

    /// A function's paths are the branches that yield its result.
    fn result(&mut self, expr: &Expr) -> PointId {
        let next = match &expr.kind {
            ExprKind::Paren(body) | ExprKind::Let { body, .. } | ExprKind::After(_, body) => vec![self.result(body)],
            ExprKind::If(_, then, otherwise) => vec![self.result(then), self.result(otherwise)],
            ExprKind::Match(_, cases) => cases.iter().map(|case| self.result(&case.body)).collect(),
            _ => {
                let to_close = Some(Edit::insert(expr.span.start, BLOCKER));
                let leaf = Point { node: Some(expr.id), visible: true, next: vec![EXIT], to_close, ..Point::default() };
                let leaf = self.add(leaf);
                self.graph.arms.insert(expr.id, leaf);
                return leaf;
            }
        };
        self.add(Point { node: Some(expr.id), next, ..Point::default() })
    }
}
