//! A member as material for hints: its clauses as terms, its variables, and the types of terms at its nodes.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::term::{Shape, Term, distinct, fresh_name};
use crate::dafny::syntax::ast::{self, ClauseKind, Expr, MemberKind, Stmt, StmtKind, Update, clause_exprs};
use crate::dafny::syntax::parser;
use crate::dafny::syntax::walk::{self, Syntax};
use crate::dafny::types::{Checked, Head, Meaning, RoutineId, Ty, World};
use crate::dafny::{Member, NodeId, NodeKind};
use crate::sorting::SharedSort;

/// How many predicates deep a goal is unfolded.
const UNFOLDING_DEPTH: u32 = 2;
/// Larger terms make no hint that anyone would read.
const MAX_TERM_PARTS: usize = 150;

/// A term with its type, without subset constraints.
pub type Typed = (Term, Ty);

pub struct Subject<'a> {
    pub world: &'a World<'a>,
    pub routine: RoutineId,
    pub member: &'a Member,
    nodes: Vec<Option<Syntax<'a>>>,
    checked: RefCell<Checked>,
    types: RefCell<FxHashMap<(NodeId, Term), Option<Ty>>>,
    /// Of parameters, results and locals.
    names: FxHashSet<&'a str>,
}

impl<'a> Subject<'a> {
    pub fn new(world: &'a World<'a>, routine: RoutineId) -> Subject<'a> {
        let member = world.signature(routine).member;
        let nodes = walk::index(&member.decl);
        let is_bound = |var: &ast::Variable| {
            let parent = member.ancestors(var.id).nth(1).and_then(|parent| member.node(parent));
            parent.is_some_and(|parent| parent.kind == NodeKind::Expr)
        };
        let names = nodes.iter().flatten().filter_map(|node| match *node {
            Syntax::Variable(var) if !is_bound(var) => Some(var.name.text.as_str()),
            _ => None,
        });
        let (names, checked) = (names.collect(), RefCell::new(Checked::new(world, routine)));
        Subject { world, routine, member, nodes, checked, types: RefCell::default(), names }
    }

    pub fn syntax(&self, node: NodeId) -> Option<Syntax<'a>> {
        *self.nodes.get(node.index())?
    }

    /// The clause, statement or function body that is or holds the node.
    pub fn unit(&self, node: NodeId) -> NodeId {
        let is_unit = |&id: &NodeId| matches!(self.syntax(id), Some(Syntax::Clause(_) | Syntax::Stmt(_)));
        self.member.ancestors(node).find(is_unit).or(self.member.decl.expr().map(|body| body.id)).unwrap_or(node)
    }

    /// What a `calc` claims on coming to this line, if the node is one of its lines but the first.
    pub fn calc_step(&self, line: NodeId) -> Option<Term> {
        let Syntax::Stmt(Stmt { kind: StmtKind::Calc { lines, steps }, .. }) =
            self.syntax(self.member.node(line)?.parent?)?
        else {
            return None;
        };
        let (pair, step) = lines.windows(2).zip(steps).find(|(pair, _)| pair[1].id == line)?;
        Some(self.term(&pair[0]).op(step.op?, &self.term(&pair[1])))
    }

    pub fn is_within(&self, node: NodeId, outer: NodeId) -> bool {
        self.member.ancestors(node).any(|id| id == outer)
    }

    /// In the order of the source.
    pub fn statements(&self, root: NodeId) -> Vec<&'a Stmt> {
        let mut all = Vec::new();
        self.syntax(root).into_iter().for_each(|root| {
            root.for_each(&mut |node| all.extend(if let Syntax::Stmt(stmt) = node { Some(stmt) } else { None }));
        });
        all
    }

    /// A node at which the parameters, and a method's results, are in scope.
    pub fn top(&self) -> NodeId {
        let decl = &self.member.decl;
        decl.block().map(|body| body.id).or(decl.expr().map(|body| body.id)).unwrap_or(NodeId::MEMBER)
    }

    pub fn has_heap_history(&self) -> bool {
        self.member.decl.kind == MemberKind::Method
    }

    /// None of its bound variables has the name of one of the member's variables.
    pub fn term(&self, expr: &Expr) -> Term {
        self.adopt(&Term::read(self.world.program.file(self.member.file), expr))
    }

    pub fn adopt(&self, term: &Term) -> Term {
        term.avoiding(&|name| self.names.contains(name))
    }

    pub fn unused_name(&self, near: &Term) -> String {
        fresh_name(&|name| self.names.contains(name) || near.contains(&Term::name(name)))
    }

    /// `None` if the term means nothing at the node.
    pub fn ty(&self, at: NodeId, term: &Term) -> Option<Ty> {
        let infer = || {
            let mut checked = self.checked.borrow_mut();
            let (before, mut count) = (checked.node_count(), checked.node_count());
            let expr = parser::parse_expr(&term.to_string(), &mut count)?;
            let is_typed = checked.add_expr(self.world, (self.routine, at), &expr, &Ty::UNKNOWN, count);
            let ty = is_typed.then(|| self.world.erase(checked.ty(expr.id)));
            checked.truncate(before);
            ty.filter(|ty| ty.head != Head::Unknown)
        };
        self.types.borrow_mut().entry((at, term.clone())).or_insert_with(infer).clone()
    }

    pub fn typed(&self, at: NodeId, terms: impl IntoIterator<Item = Term>) -> Vec<Typed> {
        distinct(terms).into_iter().filter_map(|term| self.ty(at, &term).map(|ty| (term, ty))).collect()
    }

    /// The variables and the fields of `this` that can be named at the node.
    pub fn variables(&self, at: NodeId) -> Vec<Typed> {
        let locals: Vec<Term> =
            self.checked.borrow().scope(at).visible().iter().map(|it| Term::name(&it.name)).collect();
        self.typed(at, locals.into_iter().chain(self.fields()))
    }

    pub fn fields(&self) -> Vec<Term> {
        let signature = self.world.signature(self.routine);
        let fields = signature.owner.filter(|_| signature.has_receiver()).map(|owner| &self.world.info(owner).fields);
        fields.into_iter().flatten().map(|&field| Term::name(self.world.field(field).name)).collect()
    }

    pub fn params(&self) -> Vec<Term> {
        names(&self.member.decl.params)
    }

    /// A function's result is its own call, unless it has a name.
    pub fn results(&self) -> Vec<Term> {
        let decl = &self.member.decl;
        if decl.kind == MemberKind::Function { vec![self.own_call()] } else { names(&decl.results) }
    }

    pub fn own_call(&self) -> Term {
        Term::call(Term::name(&self.member.decl.name.text), self.params())
    }

    /// The conjuncts of the member's own clauses of one kind. A function's result is written as its own call.
    pub fn contract(&self, kind: ClauseKind) -> Vec<Term> {
        let named: Vec<(Term, Term)> = names(&self.member.decl.results).into_iter().zip(self.results()).collect();
        self.conjuncts(&self.member.decl.clauses, kind).iter().map(|term| term.replace(&named)).collect()
    }

    pub fn conjuncts(&self, clauses: &[ast::Clause], kind: ClauseKind) -> Vec<Term> {
        let all = clause_exprs(clauses, kind).flat_map(|expr| self.term(expr).conjuncts());
        all.filter(|term| term.parts().len() <= MAX_TERM_PARTS).collect()
    }

    /// The conjuncts of the assertions under a node.
    pub fn assertions(&self, root: NodeId) -> Vec<Term> {
        let conditions = self.statements(root).into_iter().filter_map(|stmt| match &stmt.kind {
            StmtKind::Assert { condition, .. } => Some(self.term(condition)),
            _ => None,
        });
        conditions.flat_map(|term| term.conjuncts()).filter(|term| term.parts().len() <= MAX_TERM_PARTS).collect()
    }

    /// Each target of a statement with the expression that it gets.
    pub fn assignments(&self, stmt: &Stmt) -> Vec<(Term, Term)> {
        let (targets, values) = match &stmt.kind {
            StmtKind::Return(values) => (self.results(), values),
            StmtKind::Var { init: Some(Update::Values(values)), .. }
            | StmtKind::Assign { update: Update::Values(values), .. } => (self.targets(stmt), values),
            _ => return Vec::new(),
        };
        let is_value = |value: &Expr| {
            use ast::ExprKind::*;
            let calls_method = self.called(value).is_some_and(|id| self.kind_of(id) != MemberKind::Function);
            !calls_method && !matches!(value.kind, Any | New { .. } | NewArray { .. })
        };
        let pairs = targets.into_iter().zip(values).filter(|(_, value)| is_value(value));
        pairs.map(|(target, value)| (target, self.term(value))).collect()
    }

    pub fn targets(&self, stmt: &Stmt) -> Vec<Term> {
        match &stmt.kind {
            StmtKind::Var { vars, .. } => names(vars),
            StmtKind::Assign { targets, .. } => targets.iter().map(|target| self.term(target)).collect(),
            _ => Vec::new(),
        }
    }

    /// The variable that an expression names, as the node of its declaration, with its declared type.
    pub fn local(&self, expr: &Expr) -> Option<(NodeId, Ty)> {
        let checked = self.checked.borrow();
        if let Meaning::Local(node) = *checked.meaning(expr.id) { Some((node, checked.ty(node).clone())) } else { None }
    }

    pub fn kind_of(&self, routine: RoutineId) -> MemberKind {
        self.world.signature(routine).decl.kind
    }

    /// What a call or an allocation calls.
    pub fn called(&self, expr: &Expr) -> Option<RoutineId> {
        let named = match &expr.kind {
            ast::ExprKind::Call { callee, .. } => callee.id,
            ast::ExprKind::New { .. } => expr.id,
            _ => return None,
        };
        if let Meaning::Routine(routine) = *self.checked.borrow().meaning(named) { Some(routine) } else { None }
    }

    /// The calls under a node, in the order of the source.
    pub fn calls(&self, root: NodeId) -> Vec<(&'a Expr, RoutineId)> {
        let mut all = Vec::new();
        self.syntax(root).into_iter().for_each(|root| {
            root.for_each(&mut |node| {
                if let Syntax::Expr(expr) = node {
                    all.extend(self.called(expr).map(|callee| (expr, callee)));
                }
            });
        });
        all
    }

    /// The function that a term calls, found by its name.
    pub fn function_of(&self, call: &Term) -> Option<RoutineId> {
        let (name, _) = call.as_call()?;
        let fits = |&id: &RoutineId| {
            let decl = self.world.signature(id).decl;
            decl.name.text == name && decl.kind == MemberKind::Function
        };
        let called = || {
            self.calls(NodeId::MEMBER)
                .into_iter()
                .find(|(expr, id)| fits(id) && self.term(expr).args.first() == call.args.first())
        };
        let is_qualified = call.args.first()?.as_name().is_none();
        let near = if is_qualified {
            called().map(|(_, id)| id)
        } else {
            self.world.neighbours(self.routine).into_iter().find(fits)
        };
        near.or_else(|| self.world.routines().find(fits))
    }

    /// Rewrites a term of the callee's so that it means the same at the call.
    pub fn at_call(&self, callee: RoutineId, call: &Term, term: &Term) -> Term {
        let signature = self.world.signature(callee);
        let mut pairs: Vec<(Term, Term)> =
            names(&signature.decl.params).into_iter().zip(call.args.iter().skip(1).cloned()).collect();
        if let Some(Term { head: Shape::Select(_), args }) = call.args.first()
            && let [receiver] = &args[..]
        {
            let fields = signature.owner.iter().flat_map(|&owner| &self.world.info(owner).fields);
            let beside = self.world.neighbours(callee).into_iter().map(|id| self.world.signature(id));
            let beside = beside.filter(|other| other.owner == signature.owner).map(|it| it.decl.name.text.as_str());
            let own = beside.chain(fields.map(|&field| self.world.field(field).name));
            pairs.extend(own.map(|name| (Term::name(name), receiver.select(name))));
            pairs.push((Term::name("this"), receiver.clone()));
        }
        self.adopt(&term.replace(&pairs))
    }

    /// The clauses of a callee, as they read at the call.
    pub fn contract_at(&self, callee: RoutineId, call: &Term, kind: ClauseKind) -> Vec<Term> {
        let member = self.world.signature(callee).member;
        let read = |expr| Term::read(self.world.program.file(member.file), expr).conjuncts();
        clause_exprs(&member.decl.clauses, kind).flat_map(read).map(|term| self.at_call(callee, call, &term)).collect()
    }

    /// The body of the function that a term calls, for its arguments.
    pub fn unfold(&self, call: &Term) -> Option<Term> {
        let callee = self.function_of(call)?;
        let member = self.world.signature(callee).member;
        let body = Term::read(self.world.program.file(member.file), member.decl.expr()?);
        Some(self.at_call(callee, call, &body)).filter(|term| term.parts().len() <= MAX_TERM_PARTS)
    }

    /// The facts, each followed by the conjuncts of the predicate that it is a call of.
    pub fn with_unfolded(&self, facts: &[Term]) -> Vec<Term> {
        distinct(facts.iter().flat_map(|fact| self.unfolded(fact, UNFOLDING_DEPTH)))
    }

    fn unfolded(&self, fact: &Term, depth: u32) -> Vec<Term> {
        let open = |call: &Term| {
            self.unfold(call).filter(|body| {
                !body.parts().iter().any(|it| it.head == Shape::Call && it.args.first() == call.args.first())
            })
        };
        let inner = match (fact.as_binary(), &fact.head) {
            _ if depth == 0 => None,
            (Some((left, op @ (ast::BinaryOp::Implies | ast::BinaryOp::Iff), right)), _) => {
                open(right).map(|body| left.op(op, &body))
            }
            (_, Shape::Unary(ast::UnaryOp::Not)) => fact.args.first().and_then(open).map(|body| body.negated()),
            _ => open(fact),
        };
        let deeper =
            inner.into_iter().flat_map(|body| body.conjuncts()).flat_map(|part| self.unfolded(&part, depth - 1));
        std::iter::once(fact.clone()).chain(deeper).collect()
    }
}

pub fn names(variables: &[ast::Variable]) -> Vec<Term> {
    variables.iter().map(|variable| Term::name(&variable.name.text)).collect()
}

/// The number of elements of an array or a collection.
pub fn length((term, ty): &Typed) -> Option<Term> {
    match ty.head {
        Head::Array { dimensions: 1, .. } => Some(term.select("Length")),
        Head::Seq | Head::Multiset | Head::Set { infinite: false } | Head::Map { infinite: false } => Some(term.size()),
        _ => None,
    }
}

/// A sequence itself, or the elements of an array.
pub fn elements((term, ty): &Typed) -> Option<Term> {
    match ty.head {
        Head::Array { dimensions: 1, .. } => Some(term.slice(None, None)),
        Head::Seq => Some(term.clone()),
        _ => None,
    }
}

/// The terms of one type.
pub fn of_type<'t>(all: &'t [Typed], ty: &Ty) -> impl Iterator<Item = &'t Term> + use<'t> {
    let ty = ty.clone();
    all.iter().filter(move |(_, other)| *other == ty).map(|(term, _)| term)
}

/// The first `limit` ways to pick one item of each list, those with early items first.
pub fn combinations<T: Clone>(lists: &[Vec<T>], limit: usize) -> Vec<Vec<T>> {
    let mut found: Vec<(usize, Vec<T>)> = vec![(0, Vec::new())];
    for list in lists {
        let extend = |(rank, picked): &(usize, Vec<T>)| {
            let with = |(index, item): (usize, &T)| (rank + index, [&picked[..], std::slice::from_ref(item)].concat());
            list.iter().enumerate().map(with).collect::<Vec<_>>()
        };
        found = found.iter().flat_map(extend).collect();
        found.order_by_key(|(rank, _)| *rank);
        found.truncate(limit);
    }
    found.into_iter().map(|(_, picked)| picked).collect()
}
