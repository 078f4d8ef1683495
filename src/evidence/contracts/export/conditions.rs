//! Writes what a test expects: postconditions as compiled code outside the member can state them, or listed results.
//!
//! One condition that Dafny will not compile spoils the whole file, so only forms that are known to compile pass.

use super::values::{Setup, holds_object};
use super::{Reason, names};
use crate::dafny::interpreter::{Code, Heap, Value};
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Builtin, Checked, Head, Meaning, RoutineId, Signature, Ty, World};
use crate::dafny::{NodeId, Span};

const INCOMPARABLE: Reason = "its results cannot be compared with literals";

pub struct Conditions<'a, 's> {
    world: &'a World<'a>,
    pub signature: &'a Signature<'a>,
    checked: &'a Checked,
    setup: &'s mut Setup<'a>,
    /// What `old` reads, and the variables in which it is saved before the call.
    saved: Vec<(String, String)>,
}

impl<'a, 's> Conditions<'a, 's> {
    pub fn new(code: &'a Code<'a>, routine: RoutineId, setup: &'s mut Setup<'a>) -> Option<Self> {
        let (world, checked) = (&code.world, &code.routine(routine)?.checked);
        Some(Conditions { world, signature: world.signature(routine), checked, setup, saved: Vec::new() })
    }

    /// That the results are one of these lists.
    pub fn one_of(&mut self, allowed: &[Vec<Value>]) -> Result<String, Reason> {
        let mut options = Vec::new();
        for results in allowed {
            let equations = self.compare(results, &[], "==")?;
            let text = equations.join(" && ");
            options.push(if equations.len() > 1 && allowed.len() > 1 { format!("({text})") } else { text });
        }
        Ok(options.join(" || "))
    }

    /// That the results, or the contents of the array parameters at these positions, are other than these.
    pub fn differs(&mut self, results: &[Value], arrays: &[(usize, Value)]) -> Result<String, Reason> {
        Ok(self.compare(results, arrays, "!=")?.join(" || "))
    }

    fn compare(&mut self, results: &[Value], arrays: &[(usize, Value)], operator: &str) -> Result<Vec<String>, Reason> {
        let Signature { decl, params, results: types, .. } = self.signature;
        let mut sides: Vec<(String, Ty, &Value)> = Vec::new();
        for ((result, ty), value) in decl.results.iter().zip(types).zip(results) {
            sides.push((
                Some(self.setup.result_name(result)).filter(|_| !result.ghost).ok_or(INCOMPARABLE)?,
                ty.clone(),
                value,
            ));
        }
        for (index, contents) in arrays {
            sides.push((
                format!("{}[..]", decl.params[*index].name.text),
                Ty::new(Head::Seq, params[*index].args.clone()),
                contents,
            ));
        }
        let mut comparisons = Vec::new();
        for (name, ty, value) in sides {
            if holds_object(value) || !names::has_equality(self.world, &ty) {
                return Err(INCOMPARABLE);
            }
            comparisons.push(format!("{name} {operator} {}", self.setup.value(value, &ty, &Heap::default())?));
        }
        Some(comparisons).filter(|all| !all.is_empty()).ok_or(INCOMPARABLE)
    }

    pub fn is_compilable(&self, expr: &Expr) -> bool {
        self.compiles(Syntax::Expr(expr), false)
    }

    fn compiles(&self, syntax: Syntax, in_old: bool) -> bool {
        let own = match syntax {
            Syntax::Variable(variable) => variable.ty.is_none() || self.is_nameable(variable.id),
            Syntax::Expr(Expr { kind: ExprKind::Heap { op: HeapOp::Old, label: None, args }, .. }) => {
                return args.iter().all(|inner| self.compiles(Syntax::Expr(inner), true));
            }
            Syntax::Expr(expr) => {
                self.is_compiled_form(expr)
                    && (!in_old || self.heap_read(expr).is_none_or(|(read, _)| self.can_save(expr, read)))
            }
            _ => false,
        };
        own && syntax.children().into_iter().all(|child| self.compiles(child, in_old))
    }

    fn is_compiled_form(&self, expr: &Expr) -> bool {
        let can_compare = |side: &Expr| names::has_equality(self.world, self.checked.ty(side.id));
        let is_rank = |op: BinaryOp, side: &Expr| {
            let ty = self.world.carrier(self.checked.ty(side.id));
            (BinaryOp::Lt..=BinaryOp::Ge).contains(&op) && matches!(ty.head, Head::Declared { .. } | Head::Tuple)
        };
        match &expr.kind {
            ExprKind::Name(_, types) | ExprKind::Select(_, _, types) => types.is_empty() && self.is_compiled_name(expr),
            ExprKind::Binary(operator, left, right) => {
                can_compare(left) && !is_rank(operator.op, left) && !is_rank(operator.op, right)
            }
            ExprKind::Chain(sides, _) | ExprKind::Display(Collection::Set | Collection::Multiset, sides) => {
                sides.iter().all(can_compare)
            }
            ExprKind::Unary(UnaryOp::ToMultiset, operand) => can_compare(operand),
            ExprKind::As(..) => self.is_nameable(expr.id),
            ExprKind::Quantifier { universal, domain, body } => {
                let premise = match &body.without_parens().kind {
                    ExprKind::Binary(Operator { op: BinaryOp::Implies, .. }, premise, _) if *universal => {
                        Some(&**premise)
                    }
                    _ => (!universal).then_some(&**body),
                };
                self.is_bounded(domain, premise)
            }
            ExprKind::SetOf { infinite: false, domain, .. } | ExprKind::MapOf { infinite: false, domain, .. } => {
                self.is_bounded(domain, None) && can_compare(expr)
            }
            ExprKind::Let { update, .. } => matches!(update, Update::Values(_)),
            ExprKind::Call { label, .. } => label.is_none(),
            // Constructors in patterns need no qualification, but constants would.
            ExprKind::Match(..) => !self.signature.member.name.contains('.'),
            ExprKind::Heap { .. }
            | ExprKind::Is(..)
            | ExprKind::SetOf { .. }
            | ExprKind::MapOf { .. }
            | ExprKind::FieldFrame(..)
            | ExprKind::ProofOnly(_) => false,
            _ => true,
        }
    }

    fn is_compiled_name(&self, expr: &Expr) -> bool {
        let decl = self.signature.decl;
        match self.checked.meaning(expr.id) {
            Meaning::Local(node) => {
                !decl.params.iter().chain(&decl.results).any(|variable| variable.id == *node && variable.ghost)
            }
            Meaning::Field(id) => !self.world.field(*id).ghost,
            Meaning::Routine(id) => {
                let callee = self.world.signature(*id).decl;
                !callee.modifiers.ghost && !callee.modifiers.twostate && callee.body.is_some()
            }
            Meaning::Destructor(holders) => {
                holders.iter().all(|&(id, index)| !self.world.variant(id).decl.fields[index].ghost)
            }
            Meaning::Builtin(builtin) => !matches!(builtin, Builtin::Requires | Builtin::Unsupported),
            _ => true,
        }
    }

    /// Whether the node's type means the same when it is written outside the member.
    fn is_nameable(&self, node: NodeId) -> bool {
        let is_nested = |id| names::declaration(self.world, id).contains('.');
        let is_local =
            |head| matches!(head, Head::Param(_)) || matches!(head, Head::Declared { id, .. } if is_nested(id));
        !self.checked.ty(node).mentions(&is_local)
    }

    /// Dafny goes through the variables from the last, and lets the bound of a later one stand in for it.
    fn is_bounded(&self, domain: &Domain, premise: Option<&Expr>) -> bool {
        let mut atoms: Vec<(BinaryOp, &Expr, &Expr)> = Vec::new();
        for conjunct in domain.ranges.iter().chain(premise).flat_map(Expr::conjuncts) {
            match &conjunct.kind {
                ExprKind::Binary(operator, left, right) => atoms.push((operator.op, left, right)),
                ExprKind::Chain(sides, all) => {
                    atoms.extend(sides.windows(2).zip(all).map(|(pair, operator)| (operator.op, &pair[0], &pair[1])))
                }
                _ => {}
            }
        }
        (0..domain.vars.len()).all(|index| {
            let (variable, open) = (&domain.vars[index], &domain.vars[index..]);
            let is_listed = |collection: &Expr| {
                !self.mentions(collection, open) && names::has_equality(self.world, self.checked.ty(collection.id))
            };
            let is_member = |&(op, left, right): &(BinaryOp, &Expr, &Expr)| {
                op == BinaryOp::In && self.is_variable(left, variable) && is_listed(right)
            };
            let ty = self.checked.ty(variable.id);
            variable.value.as_deref().is_some_and(is_listed)
                || atoms.iter().any(is_member)
                || ty.head == Head::Bool
                || (self.world.carrier(ty).head == Head::Int
                    && (ty.head == Head::Nat || self.has_limit(&atoms, open, 0, false))
                    && self.has_limit(&atoms, open, 0, true))
        })
    }

    fn has_limit(&self, atoms: &[(BinaryOp, &Expr, &Expr)], open: &[Variable], index: usize, is_upper: bool) -> bool {
        atoms.iter().any(|&(op, left, right)| {
            let (low, high) = match op {
                BinaryOp::Lt | BinaryOp::Le => (left, right),
                BinaryOp::Gt | BinaryOp::Ge => (right, left),
                _ => return false,
            };
            let (own, limit) = if is_upper { (low, high) } else { (high, low) };
            let through =
                |later: usize| self.is_variable(limit, &open[later]) && self.has_limit(atoms, open, later, is_upper);
            self.is_variable(own, &open[index])
                && (!self.mentions(limit, open) || (index + 1..open.len().min(4)).any(through))
        })
    }

    fn is_variable(&self, expr: &Expr, variable: &Variable) -> bool {
        *self.checked.meaning(expr.without_parens().id) == Meaning::Local(variable.id)
    }

    fn mentions(&self, expr: &Expr, variables: &[Variable]) -> bool {
        let mut found = false;
        Syntax::Expr(expr).for_each(&mut |node| {
            found |= matches!(node, Syntax::Expr(part) if variables.iter().any(|variable| self.is_variable(part, variable)));
        });
        found
    }

    /// What must be saved before the call for the expression to have its `old` value, and the text to put after it.
    fn heap_read<'e>(&self, expr: &'e Expr) -> Option<(&'e Expr, &'static str)> {
        let is_array = |base: &Expr| matches!(self.world.carrier(self.checked.ty(base.id)).head, Head::Array { .. });
        let reads = |id| clause_exprs(&self.world.signature(id).decl.clauses, ClauseKind::Reads).next().is_some();
        match (&expr.kind, self.checked.meaning(expr.id)) {
            (ExprKind::Index(base, _) | ExprKind::Slice { base, .. }, _) if is_array(base) => Some((base, "[..]")),
            (ExprKind::Call { callee, .. }, _) if matches!(self.checked.meaning(callee.id), &Meaning::Routine(id) if reads(id)) => {
                Some((expr, ""))
            }
            (_, Meaning::Field(id)) if self.world.field(*id).mutable => Some((expr, "")),
            _ => None,
        }
    }

    /// It must have a value before the call, whatever guards it in the contract.
    fn can_save(&self, expr: &Expr, read: &Expr) -> bool {
        let mut can = !matches!(&expr.kind, ExprKind::Index(_, indices) if indices.len() > 1);
        Syntax::Expr(read).for_each(&mut |node| {
            let Syntax::Expr(part) = node else { return };
            let is_parameter = |node| self.signature.decl.params.iter().any(|param| param.id == node);
            let is_saved_whole = part.id == expr.id;
            can &= !matches!(part.kind, ExprKind::Index(..))
                && (is_saved_whole || !self.checked.ty(part.id).is_nullable())
                && !matches!(self.checked.meaning(part.id), &Meaning::Local(node) if !is_parameter(node));
        });
        can
    }

    /// A compilable expression's text. What its `old` parts need is added to the setup.
    pub fn text(&mut self, expr: &Expr) -> String {
        self.rewritten(expr, false)
    }

    fn rewritten(&mut self, expr: &Expr, in_old: bool) -> String {
        let mut replacements = Vec::new();
        self.replace(Syntax::Expr(expr), in_old, &mut replacements);
        let file = self.world.program.file(self.signature.member.file);
        let (mut text, mut end) = (String::new(), expr.span.start);
        for token in file.tokens_in(expr.span) {
            if token.span.start < end {
                continue;
            }
            let replacement = replacements.iter().find(|(span, _)| span.start == token.span.start);
            let (span, word) = replacement.cloned().unwrap_or_else(|| (token.span, file.text(token.span).into_owned()));
            text += if span.start > end { " " } else { "" };
            text += &word;
            end = span.end;
        }
        text
    }

    fn replace(&mut self, syntax: Syntax, in_old: bool, replacements: &mut Vec<(Span, String)>) {
        let mut done = None;
        if let Syntax::Expr(expr) = syntax {
            if let Some((read, suffix)) = self.heap_read(expr).filter(|_| in_old) {
                let text = self.rewritten(read, false) + suffix;
                replacements.push((read.span, self.save(text)));
                if read.id == expr.id {
                    return;
                }
                done = Some(read.id);
            } else if let Some(text) = self.replacement(expr) {
                return replacements.push((expr.span, text));
            }
        }
        for child in syntax.children().into_iter().filter(|child| Some(child.id()) != done) {
            self.replace(child, in_old, replacements);
        }
    }

    fn save(&mut self, text: String) -> String {
        if let Some((_, name)) = self.saved.iter().find(|(saved, _)| *saved == text) {
            return name.clone();
        }
        let name = self.setup.fresh_name("before");
        self.setup.statements.push(format!("var {name} := {text};"));
        self.saved.push((text, name.clone()));
        name
    }

    /// The text for what has another name outside the member.
    fn replacement(&mut self, expr: &Expr) -> Option<String> {
        let (world, receiver) = (self.world, &self.setup.receiver);
        let name = match &expr.kind {
            ExprKind::This => return Some(receiver.clone()),
            ExprKind::Heap { args, .. } => {
                let inner = self.rewritten(args.first()?, true);
                let is_primary = matches!(
                    args[0].kind,
                    ExprKind::Name(..)
                        | ExprKind::Select(..)
                        | ExprKind::Index(..)
                        | ExprKind::Slice { .. }
                        | ExprKind::Call { .. }
                );
                return Some(if is_primary { inner } else { format!("({inner})") });
            }
            ExprKind::Name(name, _) => Some(&name.text),
            ExprKind::Select(..) => None,
            _ => return None,
        };
        match self.checked.meaning(expr.id) {
            Meaning::Variant(id) => Some(names::variant(world, *id)),
            Meaning::Routine(id) if !world.signature(*id).has_receiver() => {
                Some(world.signature(*id).member.name.clone())
            }
            Meaning::Routine(_) | Meaning::Field(_) | Meaning::IsVariant(_) | Meaning::Destructor(_) => {
                Some(format!("{receiver}.{}", name?))
            }
            _ => None,
        }
    }
}
