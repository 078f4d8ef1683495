//! Which statements and variables of a method bear on anything that can be seen: a result, the heap, output or a check.
//!
//! This is strong liveness: a variable that only dead assignments read is dead too.

use rustc_hash::{FxHashMap, FxHashSet};

use super::anatomy::Anatomy;
use crate::cancellation::checkpoint;
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::walk::{self, Syntax};
use crate::dafny::{NodeId, flow};

#[derive(Default)]
pub struct Liveness {
    pub statements: FxHashSet<NodeId>,
    /// The variables whose values at the entry matter.
    pub inputs: FxHashSet<NodeId>,
}

/// What one statement does by itself, without those inside it.
#[derive(Default)]
struct Effect {
    reads: Vec<NodeId>,
    assigns: Vec<NodeId>,
    is_visible: bool,
}

impl Liveness {
    pub fn of(anatomy: &Anatomy) -> Liveness {
        let nodes = walk::index(anatomy.decl);
        let results: Vec<NodeId> = anatomy.decl.results.iter().map(|result| result.id).collect();
        let (mut effects, mut predecessors) = (FxHashMap::default(), FxHashMap::<NodeId, Vec<NodeId>>::default());
        for (from, to) in flow::edges(anatomy.member) {
            predecessors.entry(to).or_default().push(from);
            effects.entry(to).or_insert_with(|| match nodes[to.index()] {
                Some(Syntax::Stmt(stmt)) => effect(anatomy, stmt, &results),
                _ => Effect { reads: results.clone(), assigns: Vec::new(), is_visible: true },
            });
        }

        let mut live = Liveness::default();
        let mut statements: Vec<NodeId> = effects.iter().filter(|(_, it)| it.is_visible).map(|(id, _)| *id).collect();
        let mut needed = FxHashSet::default();
        while let Some(statement) = statements.pop() {
            if !live.statements.insert(statement) {
                continue;
            }
            checkpoint();
            statements.extend(anatomy.member.ancestors(statement).skip(1).find(|outer| effects.contains_key(outer)));
            let mut pending: Vec<_> = effects[&statement].reads.iter().map(|&variable| (variable, statement)).collect();
            while let Some((variable, at)) = pending.pop() {
                for &earlier in predecessors.get(&at).into_iter().flatten() {
                    match effects.get(&earlier) {
                        None => drop(live.inputs.insert(variable)),
                        Some(effect) if effect.assigns.contains(&variable) => statements.push(earlier),
                        Some(_) if needed.insert((variable, earlier)) => pending.push((variable, earlier)),
                        Some(_) => {}
                    }
                }
            }
        }
        live
    }
}

fn effect(anatomy: &Anatomy, stmt: &Stmt, results: &[NodeId]) -> Effect {
    let mut effect = Effect::default();
    let is_check = matches!(stmt.kind, StmtKind::Assert { .. }) && anatomy.promises_by_assertions();
    if anatomy.is_hint(stmt) && !is_check {
        return effect;
    }
    let targets = if let StmtKind::Assign { targets, .. } = &stmt.kind { &targets[..] } else { &[] };
    let mut calls_method = false;
    Syntax::Stmt(stmt).for_each_child(&mut |part| match part {
        Syntax::Block(_) | Syntax::Stmt(_) | Syntax::Clause(_) => {}
        Syntax::Expr(target) if targets.iter().any(|it| it.id == target.id) => match anatomy.variable(target.id) {
            Some(variable) => effect.assigns.push(variable),
            None => {
                effect.is_visible = true;
                effect.reads.extend(anatomy.variables_in(part));
            }
        },
        // A declaration reads nothing, so nothing before it is searched for the variable.
        Syntax::Variable(variable) if variable.value.is_none() => effect.assigns.push(variable.id),
        _ => {
            effect.assigns.extend(matches!(part, Syntax::Variable(_)).then_some(part.id()));
            effect.reads.extend(anatomy.variables_in(part));
            let may_write = |callee: &MemberDecl| clause_exprs(&callee.clauses, ClauseKind::Modifies).next().is_some();
            calls_method |= anatomy.named_in(part).iter().any(|callee| may_write(callee.decl));
        }
    });
    match &stmt.kind {
        StmtKind::Return(values) if !values.is_empty() => effect.assigns.extend(results),
        StmtKind::Yield(_) => effect.reads.extend(results),
        _ => {}
    }
    effect.is_visible |= calls_method
        || match &stmt.kind {
            StmtKind::Var { init: Some(Update::OrReturn { .. }), .. }
            | StmtKind::Assign { update: Update::OrReturn { .. }, .. } => true,
            kind => !matches!(kind.name(), "var" | "assign" | "if" | "while" | "for" | "match" | "forall"),
        };
    effect
}
