//! The expressions that predicates are built from: those of the member, and the queries that it could ask.

use super::points::Point;
use crate::dafny::NodeId;
use crate::dafny::interpreter::{Code, ExprId};
use crate::dafny::syntax::ast::{Argument, BinaryOp, ClauseKind, Expr, ExprKind, MemberDecl, MemberKind, clause_exprs};
use crate::dafny::syntax::parser;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Head, Item, Meaning, RoutineId, Ty, World};
use crate::evidence::suite::terms::canonical;
use crate::sorting::SharedSort;

/// Longer source makes no readable snapshot, and quoting every part of it would take quadratic time.
const MOST_TOKENS: usize = 120;
const MOST_TERMS: usize = 400;

pub struct Term {
    pub text: String,
    /// `bool`, or a type of numbers without its subset constraints.
    pub ty: Ty,
    pub is_literal: bool,
    /// Whether compiled code could not use it.
    pub is_ghost: bool,
    /// Whether it calls a function or has a quantifier.
    pub is_costly: bool,
    /// Whether it needs no parentheses beside a comparison.
    is_tight: bool,
    /// One for each set of variables that its names can mean, with their declarations.
    forms: Vec<(ExprId, Vec<NodeId>)>,
}

impl Term {
    pub fn operand(&self) -> String {
        if self.is_tight { self.text.clone() } else { format!("({})", self.text) }
    }

    /// Its code, if all its variables are among the `visible` ones.
    pub fn form(&self, visible: &[NodeId]) -> Option<ExprId> {
        self.forms.iter().find(|(_, locals)| locals.iter().all(|local| visible.contains(local))).map(|form| form.0)
    }
}

#[derive(Default)]
pub struct Terms {
    pub all: Vec<Term>,
    /// The sides of each implication in a contract, as indices.
    pub implications: Vec<(usize, usize)>,
}

/// The functions without arguments that give a value which predicates can use.
pub fn queries(world: &World) -> Vec<RoutineId> {
    let is_query = |&id: &RoutineId| {
        let signature = world.signature(id);
        let is_plain = signature.decl.kind == MemberKind::Function && !signature.decl.modifiers.twostate;
        let is_usable = |ty: &Ty| ty.is_nullable() || is_simple(world, ty);
        is_plain && signature.params.is_empty() && signature.results.first().is_some_and(is_usable)
    };
    world.routines().filter(is_query).collect()
}

fn is_simple(world: &World, ty: &Ty) -> bool {
    matches!(world.carrier(ty).head, Head::Bool | Head::Int | Head::Real | Head::Bits(_))
}

/// The declarations of the variables that can be named at the point.
pub fn visible(code: &Code, routine: RoutineId, point: &Point) -> Vec<NodeId> {
    let locals = code.routine(routine).map(|routine| routine.checked.scope(point.scope).visible());
    locals.unwrap_or_default().iter().map(|local| local.node).collect()
}

/// Where a text is compiled, and what is known of it from the source that it comes from.
#[derive(Clone, Default)]
struct Origin {
    at: NodeId,
    locals: Vec<NodeId>,
    is_ghost: bool,
    is_costly: bool,
}

struct Collector<'a, 'p> {
    code: &'a mut Code<'p>,
    routine: RoutineId,
    queries: Vec<RoutineId>,
    scopes: Vec<Vec<NodeId>>,
    terms: Terms,
}

impl Terms {
    pub fn collect(code: &mut Code, routine: RoutineId, points: &[Point]) -> Terms {
        let Some(entry) = points.first().map(|point| Origin { at: point.scope, ..Origin::default() }) else {
            return Terms::default();
        };
        let scopes = points.iter().map(|point| visible(code, routine, point)).collect();
        let (queries, decl) = (queries(&code.world), code.world.signature(routine).decl);
        let neighbours = code.world.neighbours(routine);
        let mut collector = Collector { code, routine, queries, scopes, terms: Terms::default() };
        collector.add("0", &entry);
        for_each_expr(Syntax::Member(decl), &mut |expr| collector.expression(expr));
        for query in neighbours {
            if collector.queries.contains(&query) {
                collector.query(None, query, &entry);
            }
        }
        for implication in implications(decl) {
            let [condition, consequence] = implication.map(|side| collector.own(side));
            collector.terms.implications.extend(condition.zip(consequence));
        }
        collector.terms
    }
}

fn for_each_expr<'a>(root: Syntax<'a>, visit: &mut dyn FnMut(&'a Expr)) {
    root.for_each(&mut |syntax| {
        if let Syntax::Expr(expr) = syntax {
            visit(expr);
        }
    });
}

/// The condition and the consequence of each implication in a contract.
fn implications(decl: &MemberDecl) -> Vec<[&Expr; 2]> {
    let mut found = Vec::new();
    for clause in [ClauseKind::Requires, ClauseKind::Ensures].iter().flat_map(|&kind| clause_exprs(&decl.clauses, kind))
    {
        for_each_expr(Syntax::Expr(clause), &mut |expr| match &expr.kind {
            ExprKind::Binary(operator, left, right) if operator.op == BinaryOp::Implies => found.push([&**left, right]),
            ExprKind::Binary(operator, left, right) if operator.op == BinaryOp::Explies => found.push([&**right, left]),
            _ => {}
        });
    }
    found
}

/// Whether it can stand before a dot.
fn is_primary(expr: &Expr) -> bool {
    use ExprKind::*;
    matches!(expr.kind, Name(..) | This | Select(..) | Call { .. } | Index(..) | Slice { .. } | Paren(_) | Heap { .. })
}

fn is_tight(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Binary(operator, ..) => operator.op.precedence() > BinaryOp::Eq.precedence(),
        ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::Bool(_) | ExprKind::Unary(..) | ExprKind::As(..) => true,
        _ => is_primary(expr),
    }
}

impl Collector<'_, '_> {
    fn text(&self, owner: RoutineId, expr: &Expr) -> String {
        canonical(self.code.world.program, self.code.world.signature(owner).member, Syntax::Expr(expr))
    }

    fn primary(&self, expr: &Expr) -> String {
        let text = self.text(self.routine, expr);
        if is_primary(expr) { text } else { format!("({text})") }
    }

    /// `None` for an expression with effects, or with variables that no point sees.
    fn origin(&self, expr: &Expr) -> Option<Origin> {
        let (world, checked) = (&self.code.world, &self.code.routine(self.routine)?.checked);
        if world.program.file(world.signature(self.routine).member.file).tokens_in(expr.span).len() > MOST_TOKENS {
            return None;
        }
        let (mut origin, mut is_pure) = (Origin { at: expr.id, ..Origin::default() }, true);
        for_each_expr(Syntax::Expr(expr), &mut |part| {
            match &part.kind {
                ExprKind::Any | ExprKind::New { .. } | ExprKind::NewArray { .. } | ExprKind::Binding(..) => {
                    is_pure = false;
                }
                ExprKind::Quantifier { .. } | ExprKind::SetOf { .. } | ExprKind::MapOf { .. } => {
                    (origin.is_costly, origin.is_ghost) = (true, true);
                }
                ExprKind::Heap { .. } => origin.is_ghost = true,
                _ => {}
            }
            match checked.meaning(part.id) {
                Meaning::Local(declaration) => {
                    if let Some(local) = checked.scope(expr.id).all().find(|local| local.node == *declaration) {
                        origin.locals.push(local.node);
                        origin.is_ghost |= local.ghost;
                    }
                }
                Meaning::Field(field) => origin.is_ghost |= world.field(*field).ghost,
                Meaning::Routine(callee) => {
                    let decl = world.signature(*callee).decl;
                    is_pure &= matches!(decl.kind, MemberKind::Function | MemberKind::Const);
                    origin.is_costly |= decl.kind == MemberKind::Function;
                    origin.is_ghost |= decl.modifiers.ghost;
                }
                _ => {}
            }
        });
        let is_seen = self.scopes.iter().any(|scope| origin.locals.iter().all(|local| scope.contains(local)));
        (is_pure && is_seen).then_some(origin)
    }

    fn own(&mut self, expr: &Expr) -> Option<usize> {
        let expr = expr.without_parens();
        self.add(&self.text(self.routine, expr), &self.origin(expr)?)
    }

    fn expression(&mut self, expr: &Expr) {
        let Some(checked) = self.code.routine(self.routine).map(|routine| &routine.checked) else { return };
        let ty = checked.ty(expr.id).clone();
        let callee = match &expr.kind {
            ExprKind::Paren(_) | ExprKind::Bool(_) | ExprKind::Null => return,
            ExprKind::Call { callee, args, .. } => Some((callee, args, checked.meaning(callee.id).clone())),
            _ => None,
        };
        let Some(origin) = self.origin(expr) else { return };
        if is_simple(&self.code.world, &ty) {
            self.add(&self.text(self.routine, expr), &origin);
        } else if ty.is_nullable() {
            self.add(&format!("{} == null", self.primary(expr)), &origin);
        }
        if let Some((callee, args, Meaning::Routine(function))) = callee {
            let receiver = if let ExprKind::Select(receiver, ..) = &callee.kind { Some(receiver) } else { None };
            let receiver = receiver.map(|receiver| self.primary(receiver));
            self.contract_of(function, receiver.as_deref(), args, &self.text(self.routine, expr), &origin);
        }
        if self.code.world.declaration(&ty).is_some() && !matches!(expr.kind, ExprKind::This) {
            for query in self.queries.clone() {
                let world = &self.code.world;
                let found = world.find_in_type(&ty, &world.signature(query).decl.name.text);
                if found.is_some_and(|(item, _)| item == Item::Routine(query)) {
                    self.query(Some(&self.primary(expr)), query, &origin);
                }
            }
        }
    }

    fn query(&mut self, receiver: Option<&str>, query: RoutineId, origin: &Origin) {
        let signature = self.code.world.signature(query);
        let name = &signature.decl.name.text;
        let call = receiver.map_or_else(|| format!("{name}()"), |receiver| format!("{receiver}.{name}()"));
        let is_ghost = origin.is_ghost || signature.decl.modifiers.ghost;
        let origin = Origin { is_ghost, is_costly: true, ..origin.clone() };
        let is_nullable = signature.results.first().is_some_and(Ty::is_nullable);
        self.add(&if is_nullable { format!("{call} == null") } else { call.clone() }, &origin);
        self.contract_of(query, receiver, &[], &call, &origin);
    }

    /// Adds the implications in the contract of a function, as they read for one call of it.
    fn contract_of(&mut self, callee: RoutineId, receiver: Option<&str>, args: &[Argument], call: &str, at: &Origin) {
        let origin = Origin { is_ghost: true, ..at.clone() };
        for implication in implications(self.code.world.signature(callee).decl) {
            let (world, signature) = (&self.code.world, self.code.world.signature(callee));
            let meaning = |name: &str| {
                if let Some(at) = signature.decl.params.iter().position(|param| param.name.text == name) {
                    return Argument::for_formal(args, at, &signature.decl.params[at]).map(|arg| self.primary(arg));
                }
                if signature.decl.results.iter().any(|result| result.name.text == name) {
                    return Some(call.to_owned());
                }
                let (receiver, class) = (receiver?, world.own_type(signature.owner?));
                match name {
                    "this" => Some(receiver.to_owned()),
                    _ => world.find_in_type(&class, name).map(|_| format!("{receiver}.{name}")),
                }
            };
            let sides = implication.map(|side| substitute(self.text(callee, side.without_parens()), &meaning));
            let [condition, consequence] = sides.map(|side| self.add(&side?, &origin));
            self.terms.implications.extend(condition.zip(consequence));
        }
    }

    fn add(&mut self, text: &str, origin: &Origin) -> Option<usize> {
        let is_known = |term: &Term| term.text == text && term.forms.iter().any(|(_, locals)| *locals == origin.locals);
        let all = &mut self.terms.all;
        if let Some(index) = all.iter().position(is_known) {
            return Some(index);
        }
        let parsed = parser::parse_expr(text, &mut 0).filter(|_| all.len() < MOST_TERMS)?;
        let (expr, ty) = self.code.add_expr(self.routine, origin.at, text, &Ty::UNKNOWN)?;
        let ty = Some(self.code.world.widen(&ty)).filter(|ty| is_simple(&self.code.world, ty))?;
        let index = all.iter().position(|term| term.text == text && term.ty == ty).unwrap_or_else(|| {
            let is_literal = matches!(parsed.kind, ExprKind::Int(_) | ExprKind::Real(_));
            let (is_costly, is_tight) = (origin.is_costly, is_tight(&parsed));
            all.push(Term { text: text.into(), ty, is_literal, is_ghost: false, is_costly, is_tight, forms: vec![] });
            all.len() - 1
        });
        all[index].is_ghost |= origin.is_ghost;
        all[index].forms.push((expr, origin.locals.clone()));
        Some(index)
    }
}

/// Replaces the names that have a meaning. `None` if a bound variable could capture or hide one.
fn substitute(mut text: String, meaning: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    let (mut edits, mut bound) = (Vec::new(), Vec::new());
    Syntax::Expr(&parser::parse_expr(&text, &mut 0)?).for_each(&mut |syntax| match syntax {
        Syntax::Variable(variable) => bound.push(variable.name.text.clone()),
        Syntax::Expr(Expr { kind: ExprKind::Name(name, _), .. }) => {
            edits.extend(meaning(&name.text).map(|new| (name.span, new)));
        }
        Syntax::Expr(Expr { kind: ExprKind::This, span, .. }) => edits.extend(meaning("this").map(|new| (*span, new))),
        _ => {}
    });
    let is_named = |name: &String, new: &str| new.split(|c: char| !c.is_alphanumeric() && c != '_').any(|w| w == name);
    if bound.iter().any(|name| meaning(name).is_some() || edits.iter().any(|(_, new)| is_named(name, new))) {
        return None;
    }
    edits.order_by_key(|(span, _)| std::cmp::Reverse(span.start));
    edits.iter().for_each(|(span, new)| text.replace_range(span.range(), new));
    Some(text)
}
