//! Edits with one expression left open, for the search to fill.

use super::Candidate;
use super::sites::{Named, Subject};
use super::statements::{is_simple, jumps};
use super::text::{Room, Text};
use crate::dafny::interpreter::Code;
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Head, Ty};
use crate::dafny::{NodeId, Place};
use crate::evidence::change::{Change, Gap};

/// Stands for the open expression in a change's text. No Dafny source holds it outside a comment or a string.
const MARK: &str = "\0";

pub struct Hole {
    template: Candidate,
    /// The expression that is replaced, if the hole is not in new code.
    pub existing: Option<NodeId>,
    /// The node whose variables the new expression may use.
    pub scope: NodeId,
    pub ty: Ty,
    pub is_ghost: bool,
    room: Room,
    /// The variable that the new code writes.
    pub assigns: Option<String>,
    /// What the expression is now, or the variable that is assigned: the likeliest part of what it should be.
    pub original: Option<Text>,
}

impl Hole {
    pub fn filled(&self, text: &Text) -> Candidate {
        let (mut candidate, text) = (self.template.clone(), text.within(self.room));
        for change in &mut candidate.changes {
            match change {
                Change::Replace { text: marked, .. } | Change::Guard { head: marked, .. } => {
                    *marked = marked.replace(MARK, &text)
                }
                Change::Insert { lines, .. } => lines.iter_mut().for_each(|line| *line = line.replace(MARK, &text)),
                _ => {}
            }
        }
        candidate
    }

    pub fn places(&self) -> &[Place] {
        &self.template.places
    }

    fn condition(template: Candidate, scope: NodeId, is_ghost: bool) -> Hole {
        Hole {
            template,
            existing: None,
            scope,
            ty: Ty::BOOL,
            is_ghost,
            room: Room::default(),
            assigns: None,
            original: None,
        }
    }
}

/// Another expression in the place of one.
pub fn replacement(code: &Code, subject: &Subject, expr: &Expr) -> Option<Hole> {
    let routine = code.routine(subject.routine)?;
    // The bounds of a quantifier were inferred from its text, and would not follow a forced value.
    let binds = |syntax| match syntax {
        Syntax::Expr(outer) => matches!(
            outer.kind,
            ExprKind::Quantifier { .. } | ExprKind::SetOf { .. } | ExprKind::MapOf { .. } | ExprKind::Binding(..)
        ),
        Syntax::Stmt(outer) => {
            matches!(outer.kind, StmtKind::Forall { .. })
                && !subject
                    .around(expr.id)
                    .any(|inner| matches!(inner, Syntax::Block(block) if outer.span.covers(block.span)))
        }
        _ => false,
    };
    let is_replaceable =
        subject.is_value(expr) && routine.expr_at.contains_key(&expr.id) && !subject.around(expr.id).skip(1).any(binds);
    let is_compound = matches!(
        expr.kind,
        ExprKind::Paren(_) | ExprKind::Match(..) | ExprKind::Let { .. } | ExprKind::After(..) | ExprKind::Lambda { .. }
    );
    let ty = code.world.erase(routine.checked.ty(expr.id));
    (is_replaceable && !is_compound && !matches!(ty.head, Head::Unknown | Head::Arrow)).then(|| Hole {
        template: Candidate::new("expression", subject.place(expr.id), subject.replace(expr.span, MARK)),
        existing: Some(expr.id),
        scope: expr.id,
        ty,
        is_ghost: subject.is_ghost(code, expr.id),
        room: subject.room(expr),
        assigns: None,
        original: Some(subject.text(expr)),
    })
}

type GapAt = (Gap, NodeId, Vec<Place>);

fn insertion(kind: &'static str, (gap, _, sides): &GapAt, lines: Vec<String>) -> Candidate {
    Candidate { changes: vec![Change::Insert { at: *gap, lines }], places: sides.clone(), kind }
}

/// What can be assigned at a node: variables, fields, and the elements that the member indexes anywhere.
fn targets(code: &Code, subject: &Subject, node: NodeId) -> Vec<Named> {
    let names = subject.names(code, node);
    let mut all: Vec<Named> = names.iter().filter(|name| name.mutable).cloned().collect();
    let is_index = |index: &&Named| code.world.carrier(&index.ty).head == Head::Int && !index.ghost;
    for array in names.iter().filter(|name| matches!(name.ty.head, Head::Array { dimensions: 1, .. })) {
        let indices = names.iter().filter(is_index).rev().take(4).map(|index| index.name.as_str()).chain(["0"]);
        all.extend(indices.map(|index| Named {
            name: format!("{}[{index}]", array.name),
            ty: array.ty.arg(0).clone(),
            ..array.clone()
        }));
    }
    for expr in &subject.exprs {
        let Some(checked) = subject.checked(code) else { break };
        let is_memory = match &expr.kind {
            ExprKind::Index(base, _) => matches!(checked.ty(base.id).head, Head::Array { .. }),
            ExprKind::Select(..) => matches!(checked.meaning(expr.id), crate::dafny::types::Meaning::Field(_)),
            _ => false,
        };
        let name = if is_memory { subject.text(expr).text } else { continue };
        if all.iter().all(|known| known.name != name) {
            all.push(Named { name, ty: checked.ty(expr.id).clone(), ghost: false, mutable: true });
        }
    }
    all
}

/// A missing assignment.
pub fn updates(code: &Code, subject: &Subject, gap: &GapAt) -> Vec<Hole> {
    let hole = |target: Named| Hole {
        template: insertion("update", gap, vec![format!("{} := {MARK};", target.name)]),
        existing: None,
        scope: gap.1,
        ty: code.world.erase(&target.ty),
        is_ghost: target.ghost || subject.member.decl.modifiers.ghost,
        room: Room::default(),
        assigns: target.name.split(['[', '.']).next().map(str::to_owned),
        original: Some(Text::atom(target.name)),
    };
    targets(code, subject, gap.1).into_iter().map(hole).collect()
}

/// The simplest values of a type at a node.
fn plain_values(code: &Code, subject: &Subject, node: NodeId, ty: &Ty) -> Vec<String> {
    let ty = code.world.erase(ty);
    let constants: &[&str] = match code.world.carrier(&ty).head {
        Head::Int => &["0", "1", "-1"],
        Head::Real => &["0.0"],
        Head::Bool => &["true", "false"],
        Head::Seq => &["[]"],
        Head::Set { .. } => &["{}"],
        _ => &[],
    };
    let variants =
        code.world.declaration(&ty).into_iter().flat_map(|info| &info.variants).map(|&id| code.world.variant(id).decl);
    let names = subject
        .names(code, node)
        .into_iter()
        .filter(|name| !name.ghost && code.world.erase(&name.ty) == ty)
        .rev()
        .take(5);
    let constants = constants
        .iter()
        .map(|&text| text.to_owned())
        .chain(variants.filter(|v| v.fields.is_empty()).map(|v| v.name.text.clone()));
    let mut values: Vec<String> = constants.chain(names.map(|name| name.name)).collect();
    let all = subject.names(code, node);
    let indices = || all.iter().filter(|index| !index.ghost && code.world.erase(&index.ty) == Ty::INT).rev().take(3);
    for list in
        all.iter().filter(|list| !list.ghost && matches!(list.ty.head, Head::Seq | Head::Array { dimensions: 1, .. }))
    {
        values.extend(
            indices()
                .filter(|_| code.world.erase(list.ty.arg(0)) == ty)
                .map(|index| format!("{}[{}]", list.name, index.name)),
        );
    }
    values
}

/// A missing `if` that leaves early or updates something.
pub fn cases(code: &Code, subject: &Subject, gap: &GapAt) -> Vec<Hole> {
    let (scope, is_ghost) = (gap.1, subject.member.decl.modifiers.ghost);
    let mut bodies = jumps(subject, scope);
    if let [result] = &code.world.signature(subject.routine).results[..] {
        bodies.extend(plain_values(code, subject, scope, result).into_iter().map(|value| format!("return {value};")));
    }
    for target in subject.names(code, scope).iter().filter(|target| target.mutable && !target.ghost).rev().take(5) {
        let steps = ["+", "-"]
            .map(|sign| format!("{} {sign} 1", target.name))
            .into_iter()
            .filter(|_| code.world.erase(&target.ty) == Ty::INT);
        let values = plain_values(code, subject, scope, &target.ty)
            .into_iter()
            .chain(steps)
            .filter(|value| *value != target.name);
        bodies.extend(values.map(|value| format!("{} := {value};", target.name)));
    }
    let hole = |body: String| {
        let template = insertion("case", gap, vec![format!("if {MARK} {{"), format!("\t{body}"), "}".into()]);
        Hole {
            assigns: body.split_once(" := ").map(|(name, _)| name.to_owned()),
            ..Hole::condition(template, scope, is_ghost)
        }
    };
    bodies.into_iter().map(hole).collect()
}

/// A missing condition around a statement and perhaps those after it.
pub fn guards(subject: &Subject, block: &Block) -> Vec<Hole> {
    let mut holes = Vec::new();
    for (index, first) in block.stmts.iter().enumerate() {
        let following = block.stmts[index..].iter().take(3).take_while(|stmt| {
            super::sites::is_loose(stmt) && !matches!(stmt.kind, StmtKind::Var { .. } | StmtKind::Print(_))
        });
        for last in following.filter(|last| last.id == first.id || is_simple(last)) {
            let (first, last) = (subject.place(first.id), subject.place(last.id));
            let template = Candidate::new("guard", first, Change::Guard { first, last, head: format!("if {MARK}") });
            holes.push(Hole::condition(template, first.node, subject.member.decl.modifiers.ghost));
        }
    }
    holes
}

/// A missing case before a function's body or one of its branches.
pub fn base_cases(code: &Code, subject: &Subject, expr: &Expr) -> Vec<Hole> {
    let is_result = subject.around(expr.id).skip(1).all(|outer| match outer {
        Syntax::Expr(outer) => {
            matches!(&outer.kind, ExprKind::If(first, ..) | ExprKind::Match(first, _) if !first.span.covers(expr.span))
        }
        other => matches!(other, Syntax::Member(_)),
    });
    let (true, Some(checked)) = (is_result, subject.checked(code)) else { return Vec::new() };
    let hole = |value| {
        let change = subject.replace(crate::dafny::Span::at(expr.span.start), format!("if {MARK} then {value} else "));
        Hole::condition(
            Candidate::new("case", subject.place(expr.id), change),
            expr.id,
            subject.member.decl.modifiers.ghost,
        )
    };
    plain_values(code, subject, expr.id, checked.ty(expr.id)).into_iter().map(hole).collect()
}
