//! Edits that delete, move, copy or add whole statements.

use super::Candidate;
use super::sites::{Named, Subject, is_loose};
use crate::dafny::interpreter::Code;
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Ty, World};
use crate::dafny::{NodeId, Span};
use crate::evidence::change::{Change, Gap};
use crate::sorting::SharedSort;

/// Argument lists tried for one callee.
const MAX_CALLS: usize = 24;
/// Of further members in scope, only those that are compiled are tried as callees.
const MAX_CALLEES: usize = 60;

pub fn is_simple(stmt: &Stmt) -> bool {
    matches!(
        stmt.kind,
        StmtKind::Assign { .. }
            | StmtKind::Call(_)
            | StmtKind::Return(_)
            | StmtKind::Jump { .. }
            | StmtKind::Var { .. }
    )
}

/// The edits of one statement.
pub fn edits(code: &Code, subject: &Subject, stmt: &Stmt) -> Vec<Candidate> {
    let (at, mut found) = (subject.place(stmt.id), Vec::new());
    let Some(Syntax::Block(block)) = subject.parent(stmt.id) else { return found };
    let first_token = Span::new(stmt.span.start, stmt.span.start + 1);
    if is_loose(stmt) && !matches!(stmt.kind, StmtKind::Var { .. } | StmtKind::Print(_)) {
        found.push(Candidate::new("delete", at, Change::Delete(at)));
    }
    match &stmt.kind {
        StmtKind::Var { vars, init: Some(_) }
            if vars.iter().all(|var| subject.names(code, stmt.id).iter().any(|outer| outer.name == var.name.text)) =>
        {
            let names: Vec<&str> = vars.iter().map(|var| var.name.text.as_str()).collect();
            let file = subject.program.file(subject.member.file);
            let operator = file
                .tokens_in(stmt.span)
                .iter()
                .take_while(|token| !matches!(file.slice(token.span), b":=" | b":|" | b":-"))
                .last();
            found.extend(operator.map(|last| {
                Candidate::new("shadow", at, subject.replace(first_token.to(last.span), names.join(", ")))
            }));
        }
        StmtKind::Jump { .. } | StmtKind::Return(_) => {
            found.extend(
                jumps(subject, stmt.id)
                    .into_iter()
                    .map(|jump| Candidate::new("jump", at, subject.replace(stmt.span, jump))),
            );
        }
        StmtKind::If { otherwise: None, then, .. } => {
            found.push(Candidate::new("jump", at, subject.replace(first_token, "while")));
            if let [only] = &then.stmts[..]
                && is_simple(only)
            {
                found.push(Candidate::new("drop", at, subject.replace(stmt.span, subject.source(Syntax::Stmt(only)))));
            }
        }
        _ => {}
    }
    if let StmtKind::Var { init: Some(Update::Values(values)), .. }
    | StmtKind::Assign { update: Update::Values(values), .. }
    | StmtKind::Return(values) = &stmt.kind
        && let (Some(first), Some(last), Some(checked)) = (values.first(), values.last(), subject.checked(code))
    {
        let types: Vec<Ty> = values.iter().map(|value| code.world.erase(checked.ty(value.id))).collect();
        let calls = method_calls(code, subject, stmt.id, &types).into_iter();
        found.extend(calls.map(|call| {
            Candidate::new("call", subject.place(first.id), subject.replace(first.span.to(last.span), call))
        }));
        if let [a, b] = &values[..] {
            let changes = vec![subject.rewrite(a, &subject.text(b)), subject.rewrite(b, &subject.text(a))];
            found.push(Candidate { changes, places: vec![at], kind: "exchange" });
        }
    }
    let position = block.stmts.iter().position(|other| other.id == stmt.id).unwrap_or(0);
    found.extend(block.stmts.get(position + 1).and_then(|next| simultaneous(subject, stmt, next)));
    found.extend(block.stmts.get(position + 1).and_then(|next| exchanged_values(subject, stmt, next)));
    if let StmtKind::Assign { targets, update: Update::Values(values) } = &stmt.kind
        && let ([target], [value @ Expr { kind: ExprKind::Index(..), .. }]) = (&targets[..], &values[..])
    {
        let (a, b) = (subject.text(target).text, subject.text(value).text);
        found.push(Candidate::new("simultaneous", at, subject.replace(stmt.span, format!("{b}, {a} := {a}, {b};"))));
    }
    found.extend(moves(subject, block, position));
    found
}

/// `x := a; y := b;` as `x, y := a, b;`, which is what a swap needs.
fn simultaneous(subject: &Subject, first: &Stmt, second: &Stmt) -> Option<Candidate> {
    let parts = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Assign { targets, update: Update::Values(values) } if targets.len() == values.len() => Some(
            [targets, values].map(|all| all.iter().map(|expr| subject.text(expr).text).collect::<Vec<_>>().join(", ")),
        ),
        _ => None,
    };
    let ([x, a], [y, b]) = (parts(first)?, parts(second)?);
    let changes =
        vec![subject.replace(first.span, format!("{x}, {y} := {a}, {b};")), Change::Delete(subject.place(second.id))];
    Some(Candidate { changes, places: vec![subject.place(first.id), subject.place(second.id)], kind: "simultaneous" })
}

/// Two neighbouring assignments, each with the other's value.
fn exchanged_values(subject: &Subject, first: &Stmt, second: &Stmt) -> Option<Candidate> {
    let [a, b] = [first, second].map(|stmt| match &stmt.kind {
        StmtKind::Var { init: Some(Update::Values(values)), .. }
        | StmtKind::Assign { update: Update::Values(values), .. } => values.first(),
        _ => None,
    });
    let changes = vec![subject.rewrite(a?, &subject.text(b?)), subject.rewrite(b?, &subject.text(a?))];
    Some(Candidate { changes, places: vec![subject.place(first.id), subject.place(second.id)], kind: "swap" })
}

/// To the other gaps of its block, of the block around it, and of the blocks just inside its neighbours.
fn moves(subject: &Subject, block: &Block, position: usize) -> Vec<Candidate> {
    let stmt = &block.stmts[position];
    if matches!(stmt.kind, StmtKind::Print(_)) {
        return Vec::new();
    }
    let enclosing = |block: &Block| {
        subject.around(block.id).skip(1).find(|syntax| matches!(syntax, Syntax::Block(_))).map(Syntax::id)
    };
    let is_near = |other: &&&Block| {
        other.id == block.id || enclosing(block) == Some(other.id) || enclosing(other) == Some(block.id)
    };
    let at = subject.place(stmt.id);
    let mut found = Vec::new();
    for other in subject.blocks.iter().filter(is_near).filter(|other| !stmt.span.covers(other.span)) {
        for (index, (to, _, sides)) in subject.gaps(other).into_iter().enumerate() {
            let distance = if index > position { index - position - 1 } else { position - index };
            let is_same_block = other.id == block.id;
            // Changing places with the statement before is that statement's move.
            if (is_same_block
                && (distance == 0 || distance > 6 || (index + 1 == position && is_simple(&block.stmts[index]))))
                || !(is_simple(stmt) || (is_same_block && distance == 1))
            {
                continue;
            }
            let kind = if is_same_block && distance == 1 { "swap" } else { "move" };
            let partner =
                block.stmts.get(if index > position { position + 1 } else { index }).filter(|_| kind == "swap");
            let places = [at, partner.map_or(sides[0], |partner| subject.place(partner.id))];
            found.push(Candidate { changes: vec![Change::Move { stmt: at, to }], places: places.into(), kind });
        }
    }
    found
}

/// The ways of leaving from a node.
pub fn jumps(subject: &Subject, node: NodeId) -> Vec<String> {
    let is_loop =
        |syntax| matches!(syntax, Syntax::Stmt(Stmt { kind: StmtKind::While { .. } | StmtKind::For { .. }, .. }));
    let in_loop = subject.around(node).skip(1).any(is_loop);
    let all: &[&str] = if in_loop { &["break;", "return;", "continue;"] } else { &["return;"] };
    all.iter().map(|&jump| jump.to_owned()).collect()
}

/// Statements that may be missing at a gap, and need no search: jumps, calls, and copies of the member's own.
pub fn insertions(
    code: &Code,
    subject: &Subject,
    (gap, scope, sides): &(Gap, NodeId, Vec<crate::dafny::Place>),
) -> Vec<Candidate> {
    let mut lines: Vec<(&'static str, String)> = Vec::new();
    if matches!(gap, Gap::End(_)) {
        lines.extend(jumps(subject, *scope).into_iter().map(|jump| ("jump", jump)));
    }
    let copies = subject.stmts.iter().filter(|stmt| {
        matches!(stmt.kind, StmtKind::Assign { .. } | StmtKind::Call(_)) && !subject.calls_lemma(code, stmt.id)
    });
    for copy in copies.map(|stmt| ("statement", subject.source(Syntax::Stmt(stmt)))) {
        if !lines.contains(&copy) {
            lines.push(copy);
        }
    }
    let names = subject.names(code, *scope);
    let indices: Vec<Named> = names.iter().filter(|name| !name.ghost).rev().cloned().collect();
    for array in
        names.iter().filter(|name| matches!(name.ty.head, crate::dafny::types::Head::Array { dimensions: 1, .. }))
    {
        for pair in argument_lists(&code.world, &[Ty::INT, Ty::INT], &indices, 6) {
            let (a, (j, i)) = (&array.name, pair.split_once(", ").unwrap_or_default());
            lines.push(("statement", format!("{a}[{i}], {a}[{j}] := {a}[{j}], {a}[{i}];")));
        }
    }
    lines.extend(method_calls(code, subject, *scope, &[]).into_iter().map(|call| ("call", format!("{call};"))));
    for target in subject.names(code, *scope).iter().filter(|target| target.mutable && !target.ghost) {
        let calls = method_calls(code, subject, *scope, &[code.world.erase(&target.ty)]);
        lines.extend(calls.into_iter().take(8).map(|call| ("call", format!("{} := {call};", target.name))));
    }
    let insert = |(kind, line)| Candidate {
        changes: vec![Change::Insert { at: *gap, lines: vec![line] }],
        places: sides.clone(),
        kind,
    };
    lines.into_iter().map(insert).collect()
}

/// Calls, on the variables in scope, of the methods with these results.
fn method_calls(code: &Code, subject: &Subject, node: NodeId, results: &[Ty]) -> Vec<String> {
    let world = &code.world;
    let names: Vec<Named> = subject.names(code, node).into_iter().filter(|name| !name.ghost).collect();
    let own = world.neighbours(subject.routine).into_iter().enumerate();
    let own =
        own.filter(|&(index, id)| index < MAX_CALLEES || code.routine(id).is_some()).map(|(_, id)| (String::new(), id));
    let on_objects = names.iter().flat_map(|name| {
        world
            .declaration(&name.ty)
            .into_iter()
            .flat_map(|info| &info.routines)
            .map(|&id| (format!("{}.", name.name), id))
    });
    let mut calls = Vec::new();
    for (receiver, id) in own.chain(on_objects) {
        let callee = world.signature(id);
        // A method without postconditions tells the verifier nothing, and one without a body only assumes.
        let is_useful = callee.decl.kind == MemberKind::Method
            && clause_exprs(&callee.decl.clauses, ClauseKind::Ensures).next().is_some();
        let fits = callee.results.len() == results.len()
            && callee.results.iter().zip(results).all(|(a, b)| may_fit(world, a, b));
        if is_useful
            && fits
            && !subject.member.decl.modifiers.ghost
            && !(callee.decl.is_assumed() && results.is_empty())
        {
            let lists = argument_lists(world, &callee.params, &names, MAX_CALLS);
            calls.extend(lists.into_iter().map(|list| format!("{receiver}{}({list})", callee.decl.name.text)));
        }
    }
    calls
}

pub fn may_fit(world: &World, formal: &Ty, actual: &Ty) -> bool {
    let (formal, actual) = (world.erase(formal), world.erase(actual));
    matches!(formal.head, crate::dafny::types::Head::Param(_))
        || (formal.head == actual.head
            && formal.args.len() == actual.args.len()
            && formal.args.iter().zip(&actual.args).all(|(a, b)| may_fit(world, a, b)))
}

/// Lists of distinct names for the parameters, those in the order of their declarations first.
pub fn argument_lists(world: &World, params: &[Ty], names: &[Named], limit: usize) -> Vec<String> {
    let mut lists: Vec<Vec<usize>> = vec![Vec::new()];
    for param in params {
        let fitting: Vec<usize> = (0..names.len()).filter(|&index| may_fit(world, param, &names[index].ty)).collect();
        let extended = lists.iter().flat_map(|list| {
            fitting.iter().filter(|index| !list.contains(index)).map(move |&index| [&list[..], &[index]].concat())
        });
        lists = extended.take(8 * limit).collect();
    }
    lists.order_by_key(|list| !list.is_sorted());
    lists
        .iter()
        .take(limit)
        .map(|list| list.iter().map(|&index| names[index].name.as_str()).collect::<Vec<_>>().join(", "))
        .collect()
}
