//! A missing `requires`: a simple condition on the inputs that holds in the passing tests and in no failing one.

use super::bench::Bench;
use super::pool::Atom;
use super::terms::{State, Terms};
use super::text::{Text, tokens};
use super::{Repair, Role};
use crate::dafny::NodeId;
use crate::dafny::interpreter::{Event, Machine, Value, Watcher};
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::Ty;
use crate::evidence::change::Change;

/// A natural precondition is short, keeps nearly all inputs that work, and leaves enough of them to be believed.
const MAX_COST: u16 = 9;
const KEPT_SHARE: f64 = 0.85;
const MIN_PASSING: usize = 8;

pub fn missing(bench: &mut Bench, atoms: &[Atom]) -> Option<Repair> {
    let subject = &bench.subjects[0];
    let decl = &subject.member.decl;
    let body = decl.block().map(Syntax::Block).or(decl.expr().map(Syntax::Expr))?;
    let passing = bench.cases.iter().filter(|case| !case.fails).count();
    if passing < MIN_PASSING {
        return None;
    }
    let terms = Terms::new(&bench.code.world, atoms, &Ty::BOOL);
    let live = terms.plain.iter().filter(|&&term| terms.cost(term) <= MAX_COST).map(|&term| (term, 0)).collect();
    let mut sieve = Sieve {
        terms: &terms,
        atoms,
        live,
        must_fail: true,
        most_lost: ((1.0 - KEPT_SHARE) * passing as f64) as usize,
    };
    for case in 0..bench.cases.len() {
        sieve.must_fail = bench.cases[case].fails;
        if !sieve.live.is_empty() {
            bench.run(case, Some(&mut sieve));
        }
    }
    // `n >= 0` is more natural than `n != -1`, although it may lose an input that happens to work.
    let (term, _) = sieve.live.into_iter().min_by_key(|&(term, lost)| (usize::from(terms.cost(term)) + lost, term))?;
    let text = format!("requires {}", terms.text(atoms, &Text::atom(""), term).text);
    Some(Repair {
        added: tokens(&text).len() as u32,
        changes: vec![match decl.clauses.first() {
            // Before the other clauses, which may need it.
            Some(first) if first.kind != crate::dafny::syntax::ast::ClauseKind::Requires => {
                Change::Insert { at: crate::evidence::change::Gap::Before(subject.place(first.id)), lines: vec![text] }
            }
            _ => Change::Clause { body: subject.place(body.id()), text },
        }],
        places: vec![subject.place(NodeId::MEMBER)],
        kind: "requires".to_owned(),
        role: Role::Contract,
        removed: 0,
        traits: Vec::new(),
    })
}

struct Sieve<'a> {
    terms: &'a Terms,
    atoms: &'a [Atom],
    /// Conditions, each with the number of passing tests that it excludes.
    live: Vec<(u32, usize)>,
    must_fail: bool,
    most_lost: usize,
}

impl Watcher for Sieve<'_> {
    fn on(&mut self, machine: &mut Machine, event: Event) {
        if !matches!(event, Event::Admitted) {
            return;
        }
        let mut state = State::new(self.terms, self.atoms, None, machine);
        self.live.retain_mut(|(term, lost)| match state.value(*term) {
            Some(Value::Bool(true)) => !self.must_fail,
            Some(_) => {
                *lost += usize::from(!self.must_fail);
                *lost <= self.most_lost
            }
            None => false,
        });
        machine.abandon();
    }
}
