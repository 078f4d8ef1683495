//! Frames that a proof lacks: what a function reads, and what a loop may change.

use super::goals::Goal;
use super::hint::{Header, Plan};
use super::loops::Loop;
use super::subject::Subject;
use super::term::{Shape, Term, distinct};
use crate::dafny::NodeId;
use crate::dafny::syntax::ast::{ClauseKind, MemberKind, StmtKind};
use crate::dafny::types::Head;
use crate::evidence::verifier::ObligationKind;

const MAX_OBJECTS: usize = 6;

pub fn plans(subject: &Subject, goals: &[Goal]) -> Vec<Plan> {
    let is_unframed = goals.iter().any(|goal| goal.kind == ObligationKind::Frame);
    if subject.member.decl.kind == MemberKind::Function {
        return if is_unframed { reads(subject) } else { Vec::new() };
    }
    let loops = Loop::all(subject);
    let mut plans: Vec<Plan> = loops.iter().filter_map(|repeated| modifies(subject, repeated)).collect();
    if is_unframed {
        plans.insert(0, loops.iter().flat_map(|repeated| freshness(subject, repeated)).collect());
    }
    plans
}

fn header(subject: &Subject, owner: NodeId, body: NodeId) -> Header {
    Header { owner: subject.member.place(owner), body: subject.member.place(body), ill_defined: None }
}

/// Each object in sight alone, then all of them, of which the search drops those that are not needed.
fn reads(subject: &Subject) -> Vec<Plan> {
    let (top, world) = (subject.top(), subject.world);
    let this = subject.typed(top, [Term::name("this")]);
    let objects = this.into_iter().chain(subject.variables(top)).filter(|(_, ty)| {
        world.is_reference(ty) || (matches!(ty.head, Head::Set { .. } | Head::Seq) && world.is_reference(ty.arg(0)))
    });
    let header = header(subject, NodeId::MEMBER, top);
    let all: Plan = objects.take(MAX_OBJECTS).map(|(term, _)| header.clause(format!("reads {term}"), false)).collect();
    all.iter().map(|hint| vec![hint.clone()]).chain([all.clone()]).collect()
}

/// Without a clause of its own a loop may change all that its member may, and so forgets what it leaves alone.
fn modifies(subject: &Subject, repeated: &Loop) -> Option<Plan> {
    let statements = subject.statements(repeated.stmt.id);
    let assignments = statements.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Assign { .. }));
    let object = |target: Term| match target.head {
        Shape::Index | Shape::Select(_) => target.args.first().cloned(),
        _ => subject.fields().contains(&target).then(|| Term::name("this")),
    };
    let written = distinct(assignments.flat_map(|stmt| subject.targets(stmt)).filter_map(object));
    let names: Vec<String> = written.iter().map(Term::to_string).collect();
    let has_one = repeated.clauses.iter().any(|clause| clause.kind == ClauseKind::Modifies);
    let header = header(subject, repeated.stmt.id, repeated.inside);
    (!names.is_empty() && !has_one).then(|| vec![header.clause(format!("modifies {}", names.join(", ")), false)])
}

/// A loop that assigns a variable forgets that its object is new, and so may be written.
fn freshness(subject: &Subject, repeated: &Loop) -> Plan {
    let header = header(subject, repeated.stmt.id, repeated.inside);
    let objects = repeated.assigned.iter().filter(|(_, _, ty)| subject.world.is_reference(ty));
    objects.map(|(term, ..)| header.clause(format!("invariant fresh({term})"), false)).collect()
}
