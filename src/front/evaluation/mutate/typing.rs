//! What the operators ask of the type checker. Where a type is unknown, the answers offer no mutation.

use std::collections::BTreeSet;

use crate::dafny::syntax::ast::{
    Argument, Expr, ExprKind, MemberDecl, MemberKind, Pattern, StmtKind, Update, Variable,
};
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Checked, Head, Meaning, RoutineId, Ty, World};
use crate::dafny::{NodeId, Span};
use crate::front::evaluation::code;

/// The families of types that have the same operators.
#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Integer,
    Real,
    Bits,
    Char,
    Bool,
    Set,
    Seq,
    Other,
}

pub struct Typing<'a> {
    world: &'a World<'a>,
    member: &'a MemberDecl,
    checked: Checked,
    /// Those declared ghost, and those that Dafny makes ghost because their first value is.
    ghost_variables: BTreeSet<NodeId>,
}

impl<'a> Typing<'a> {
    pub fn new(world: &'a World<'a>, routine: RoutineId) -> Typing<'a> {
        let member = world.signature(routine).decl;
        let mut typing =
            Typing { world, member, checked: Checked::new(world, routine), ghost_variables: BTreeSet::new() };
        Syntax::Member(member).for_each(&mut |node| match node {
            Syntax::Variable(variable) if variable.ghost => typing.ghost_variables.extend([variable.id]),
            Syntax::Stmt(stmt) => {
                let StmtKind::Var { vars, init: Some(Update::Values(values)) } = &stmt.kind else { return };
                for (index, variable) in vars.iter().enumerate() {
                    let result = values.first().and_then(|value| typing.callee(value)?.results.get(index));
                    if values.get(index).is_some_and(|value| typing.reads_ghost(value))
                        || result.is_some_and(|r| r.ghost)
                    {
                        typing.ghost_variables.insert(variable.id);
                    }
                }
            }
            _ => {}
        });
        typing
    }

    /// Whether a node is ghost because of what its names refer to, or of where its value goes.
    pub fn is_ghost(&self, node: Syntax, parent: Syntax) -> bool {
        match node {
            Syntax::Expr(expr) => {
                self.feeds_ghost(expr, parent) || (!matches!(parent, Syntax::Expr(_)) && self.reads_ghost(expr))
            }
            Syntax::Stmt(stmt) => match &stmt.kind {
                StmtKind::Var { vars, init } => {
                    let calls = matches!(init, Some(Update::Values(values)) if values.iter().any(|v| self.calls_method(v) && !self.reads_ghost(v)));
                    !calls && vars.iter().all(|variable| self.ghost_variables.contains(&variable.id))
                }
                StmtKind::Assign { targets, .. } => {
                    !targets.is_empty() && targets.iter().all(|target| self.reads_ghost(target))
                }
                StmtKind::Call(expr) | StmtKind::Match { scrutinee: expr, .. } => self.reads_ghost(expr),
                StmtKind::If { guard, .. } | StmtKind::While { guard, .. } => self.reads_ghost(guard),
                StmtKind::For { from, to, .. } => self.reads_ghost(from) || self.reads_ghost(to),
                _ => false,
            },
            _ => false,
        }
    }

    fn reads_ghost(&self, expr: &Expr) -> bool {
        let itself = match self.checked.meaning(expr.id) {
            Meaning::Local(variable) => self.ghost_variables.contains(variable),
            Meaning::Field(field) => self.world.field(*field).ghost,
            Meaning::Routine(routine) => self.world.signature(*routine).decl.modifiers.ghost,
            Meaning::Destructor(holders) => {
                holders.iter().any(|&(variant, index)| self.world.variant(variant).decl.fields[index].ghost)
            }
            _ => matches!(expr.kind, ExprKind::Heap { .. }),
        };
        let parent = Syntax::Expr(expr);
        let in_part = |part: Syntax| match part {
            Syntax::Expr(part) => !self.feeds_ghost(part, parent) && self.reads_ghost(part),
            _ => false,
        };
        itself || parent.children().into_iter().filter(|&part| !code::is_proof(part, parent)).any(in_part)
    }

    /// Whether a value goes to a ghost parameter, result or variable.
    fn feeds_ghost(&self, expr: &Expr, parent: Syntax) -> bool {
        let index_in = |values: &[Expr]| values.iter().position(|value| value.id == expr.id);
        let is_ghost = |variable: &Variable| variable.ghost || self.ghost_variables.contains(&variable.id);
        match parent {
            Syntax::Expr(Expr { kind: ExprKind::Call { callee, args, .. }, .. }) => {
                self.is_ghost_argument(expr, callee.id, args)
            }
            Syntax::Expr(Expr { kind: ExprKind::New { args: Some(args), .. }, id, .. }) => {
                self.is_ghost_argument(expr, *id, args)
            }
            Syntax::Expr(Expr { kind: ExprKind::Let { patterns, update: Update::Values(values), .. }, .. }) => {
                matches!(index_in(values).and_then(|index| patterns.get(index)), Some(Pattern::Name(variable)) if variable.ghost)
            }
            Syntax::Stmt(stmt) if !self.calls_method(expr) => match &stmt.kind {
                StmtKind::Var { vars, init: Some(Update::Values(values)) } => {
                    index_in(values).and_then(|i| vars.get(i)).is_some_and(is_ghost)
                }
                StmtKind::Return(values) => {
                    index_in(values).and_then(|i| self.member.results.get(i)).is_some_and(is_ghost)
                }
                StmtKind::Assign { targets, update: Update::Values(values) } => {
                    index_in(values).and_then(|index| targets.get(index)).is_some_and(|target| self.reads_ghost(target))
                }
                _ => false,
            },
            _ => false,
        }
    }

    fn is_ghost_argument(&self, expr: &Expr, callee: NodeId, args: &[Argument]) -> bool {
        let formals = match self.checked.meaning(callee) {
            Meaning::Routine(routine) => &self.world.signature(*routine).decl.params,
            Meaning::Variant(variant) => &self.world.variant(*variant).decl.fields,
            _ => return false,
        };
        let mut ghosts = formals.iter().enumerate().filter(|(_, formal)| formal.ghost);
        ghosts.any(|(index, formal)| Argument::for_formal(args, index, formal).is_some_and(|value| value.id == expr.id))
    }

    pub fn sort(&self, expr: &Expr) -> Sort {
        match self.ty(expr).map_or(Head::Unknown, |ty| self.world.carrier(&ty).head) {
            Head::Int => Sort::Integer,
            Head::Real => Sort::Real,
            Head::Bits(_) => Sort::Bits,
            Head::Char => Sort::Char,
            Head::Bool => Sort::Bool,
            Head::Set { .. } | Head::Multiset => Sort::Set,
            Head::Seq => Sort::Seq,
            _ => Sort::Other,
        }
    }

    /// Subset types, such as `nat`, count as the type that they narrow.
    pub fn same_type(&self, a: &Expr, b: &Expr) -> bool {
        self.ty(a).is_some_and(|ty| self.ty(b) == Some(ty))
    }

    pub fn is_variable(&self, expr: &Expr) -> bool {
        matches!(self.checked.meaning(expr.id), Meaning::Local(_))
    }

    /// Whether the expression calls a method or a function, rather than a constructor or a value.
    pub fn calls_member(&self, expr: &Expr) -> bool {
        self.callee(expr).is_some()
    }

    pub fn calls_method(&self, expr: &Expr) -> bool {
        self.callee(expr).is_some_and(|callee| callee.kind != MemberKind::Function)
    }

    /// The compiled variables in scope that have the expression's type.
    pub fn variables_like(&self, expr: &Expr) -> Vec<String> {
        let Some(ty) = self.ty(expr) else { return Vec::new() };
        let locals = self.checked.scope(expr.id).visible().into_iter();
        let compiled = locals.filter(|local| !local.ghost && !self.ghost_variables.contains(&local.node));
        // A function's result has a name only in its contract.
        let is_result = |node| {
            self.member.kind == MemberKind::Function && self.member.results.iter().any(|result| result.id == node)
        };
        let alike =
            compiled.filter(|local| !is_result(local.node) && self.world.erase(self.checked.ty(local.node)) == ty);
        alike.map(|local| local.name.clone()).collect()
    }

    pub fn default(&self, expr: &Expr) -> Option<String> {
        self.default_of(self.exact_ty(expr)?)
    }

    /// One value for each result of a call.
    pub fn default_results(&self, call: &Expr) -> Option<String> {
        let defaults: Vec<String> = self.results(call)?.iter().map(|ty| self.default_of(ty)).collect::<Option<_>>()?;
        (!defaults.is_empty()).then(|| defaults.join(", "))
    }

    /// What to write in an empty display.
    pub fn default_element(&self, display: &Expr) -> Option<String> {
        let parts = self.world.carrier(&self.ty(display)?).args;
        Some(parts.iter().map(|ty| self.default_of(ty)).collect::<Option<Vec<_>>>()?.join(" := "))
    }

    /// Where a constructor is named, and the names of its datatype's others with the same fields.
    pub fn other_constructors(&self, expr: &Expr) -> Option<(Span, Vec<String>)> {
        let named = if let ExprKind::Call { callee, .. } = &expr.kind { callee } else { expr };
        let Meaning::Variant(id) = self.checked.meaning(named.id) else { return None };
        let variant = self.world.variant(*id);
        let siblings = self.world.info(variant.owner).variants.iter().map(|&other| self.world.variant(other));
        let alike = siblings.filter(|other| other.fields == variant.fields);
        Some((name_span(named)?, alike.map(|other| other.decl.name.text.clone()).collect()))
    }

    /// Where a field is named, and the names of its class's other compiled fields of that type.
    pub fn other_fields(&self, expr: &Expr) -> Option<(Span, Vec<String>)> {
        let Meaning::Field(id) = self.checked.meaning(expr.id) else { return None };
        let field = self.world.field(*id);
        let siblings = self.world.info(field.owner).fields.iter().map(|&other| self.world.field(other));
        let alike = siblings.filter(|other| !other.ghost && self.world.erase(&other.ty) == self.world.erase(&field.ty));
        Some((name_span(expr)?, alike.map(|other| other.name.to_owned()).collect()))
    }

    fn ty(&self, expr: &Expr) -> Option<Ty> {
        self.exact_ty(expr).map(|ty| self.world.erase(ty))
    }

    fn exact_ty(&self, expr: &Expr) -> Option<&Ty> {
        let ty = match (self.results(expr), self.checked.meaning(expr.id)) {
            (Some([only]), _) => only,
            (Some(_), _) | (_, Meaning::Module(_) | Meaning::Type(_)) => return None,
            (None, _) => self.checked.ty(expr.id),
        };
        (ty.head != Head::Unknown).then_some(ty)
    }

    fn callee(&self, call: &Expr) -> Option<&'a MemberDecl> {
        let ExprKind::Call { callee, .. } = &call.kind else { return None };
        let Meaning::Routine(routine) = self.checked.meaning(callee.id) else { return None };
        Some(self.world.signature(*routine).decl).filter(|callee| callee.kind != MemberKind::Const)
    }

    fn results(&self, call: &Expr) -> Option<&[Ty]> {
        let ExprKind::Call { callee, .. } = &call.kind else { return None };
        self.checked.ty(callee.id).args.get(self.callee(call)?.params.len()..)
    }

    fn default_of(&self, ty: &Ty) -> Option<String> {
        let ty = self.world.carrier(ty);
        let literal = match ty.head {
            Head::Int | Head::Bits(_) => "0",
            Head::Real => "0.0",
            Head::Bool => "false",
            Head::Char => "' '",
            Head::Seq if ty.arg(0).head == Head::Char => "\"\"",
            Head::Seq => "[]",
            Head::Set { infinite } => {
                if infinite {
                    "iset{}"
                } else {
                    "{}"
                }
            }
            Head::Multiset => "multiset{}",
            Head::Map { infinite } => {
                if infinite {
                    "imap[]"
                } else {
                    "map[]"
                }
            }
            _ if ty.is_nullable() => "null",
            _ => return None,
        };
        Some(literal.to_owned())
    }
}

fn name_span(expr: &Expr) -> Option<Span> {
    let (ExprKind::Name(name, _) | ExprKind::Select(_, name, _)) = &expr.kind else { return None };
    Some(name.span)
}
