//! A missing `requires`: the weakest simple condition on the inputs that holds in no failing test.

use super::bench::Bench;
use super::pool::Atom;
use super::terms::{State, Terms};
use super::text::{Text, tokens};
use super::traits::passes_new_tests;
use super::{EditKind, Repair};
use crate::dafny::NodeId;
use crate::dafny::interpreter::{Event, ExprId, Machine, Value, Watcher};
use crate::dafny::syntax::ast::{ClauseKind, MemberKind};
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Head, Ty};
use crate::evidence::change::{self, Change, Gap};
use crate::evidence::edits::Classifier;
use crate::evidence::suite::Recipe;
use crate::sorting::SharedSort;

/// A natural precondition is short, keeps nearly all inputs that work, and leaves enough of them to be believed.
const MAX_COST: u16 = 9;
const KEPT_SHARE: f64 = 0.85;
const MIN_PASSING: usize = 8;
/// A lemma's conclusion often holds by luck outside the premise that it lacks.
const KEPT_SHARE_OF_LEMMA: f64 = 0.25;
/// Short conditions that are put into the text and tested anew. The first ones often just restate the conclusion.
const TRIED: usize = 10;
const PROBE_STEPS: u32 = 2000;

#[derive(Clone, Copy)]
enum Condition {
    Term(u32),
    /// With its index among the conditions on all elements.
    OnElements(ExprId, usize),
}

pub fn missing(bench: &mut Bench, classifier: &Classifier, atoms: &[Atom], recipe: &Recipe) -> Option<Repair> {
    let subject = &bench.subjects[0];
    let decl = &subject.member.decl;
    let body = decl.block().map(Syntax::Block).or(decl.expr().map(Syntax::Expr))?;
    let passing = bench.cases.iter().filter(|case| !case.fails).count();
    if passing < MIN_PASSING {
        return None;
    }
    let (terms, on_elements) = (Terms::new(&bench.code.world, atoms, &Ty::BOOL), on_elements(bench));
    let mut live: Vec<Condition> =
        terms.plain.iter().filter(|&&term| terms.cost(term) <= MAX_COST).map(|&term| Condition::Term(term)).collect();
    for (index, text) in on_elements.iter().enumerate() {
        let compiled = bench.code.add_expr(bench.routine, body.id(), text, &Ty::BOOL);
        live.extend(compiled.map(|(expr, _)| Condition::OnElements(expr, index)));
    }
    let kept_share = if decl.kind == MemberKind::Lemma { KEPT_SHARE_OF_LEMMA } else { KEPT_SHARE };
    let most_lost = ((1.0 - kept_share) * passing as f64) as usize;
    let live = live.into_iter().map(|condition| (condition, 0)).collect();
    let mut sieve = Sieve { terms: &terms, atoms, live, must_fail: true, most_lost };
    for case in 0..bench.cases.len() {
        sieve.must_fail = bench.cases[case].fails;
        if !sieve.live.is_empty() {
            bench.run(case, Some(&mut sieve));
        }
    }
    let cost = |condition| if let Condition::Term(term) = condition { terms.cost(term) } else { MAX_COST };
    sieve.live.order_by_key(|&(condition, lost)| (lost, cost(condition)));
    let is_tried = |(turn, (condition, _)): &(usize, (Condition, usize))| {
        *turn < TRIED || matches!(condition, Condition::OnElements(..))
    };
    sieve.live.into_iter().enumerate().filter(is_tried).find_map(|(_, (condition, _))| {
        let text = match condition {
            Condition::Term(term) => format!("requires {}", terms.text(atoms, &Text::atom(""), term).text),
            Condition::OnElements(_, index) => format!("requires {}", on_elements[index]),
        };
        let added = tokens(&text).len() as u32;
        // After the other preconditions, which it may need, and before the clauses that may need it.
        let changes = vec![match decl.clauses.iter().rfind(|clause| clause.kind == ClauseKind::Requires) {
            Some(last) => Change::Insert { at: Gap::After(subject.place(last.id)), lines: vec![text] },
            None => match decl.clauses.first() {
                Some(first) => Change::Insert { at: Gap::Before(subject.place(first.id)), lines: vec![text] },
                None => Change::Clause { body: subject.place(body.id()), text },
            },
        }];
        let edited = change::applied(subject.program, &changes)?;
        (classifier.classify(&edited).flaws.is_empty() && passes_new_tests(&edited, recipe)).then(|| Repair {
            changes,
            places: vec![subject.place(NodeId::MEMBER)],
            kind: "requires".to_owned(),
            role: EditKind::Contract,
            added,
            removed: 0,
            traits: Vec::new(),
        })
    })
}

/// The signs that all numbers in a parameter may have. Those that do not type-check are dropped later.
fn on_elements(bench: &Bench) -> Vec<String> {
    let (world, mut conditions) = (&bench.code.world, Vec::new());
    let signature = world.signature(bench.routine);
    let is_free = |name: &&str| signature.decl.params.iter().all(|parameter| parameter.name.text != *name);
    let Some(bound) = ["i", "j", "k", "index"].into_iter().find(is_free) else { return conditions };
    for (parameter, ty) in signature.decl.params.iter().zip(&signature.params) {
        let name = &parameter.name.text;
        let element = match world.carrier(ty).head {
            Head::Seq => format!("0 <= {bound} < |{name}| ==> {name}[{bound}]"),
            Head::Array { .. } => format!("0 <= {bound} < {name}.Length ==> {name}[{bound}]"),
            Head::Set { .. } | Head::Multiset => format!("{bound} in {name} ==> {bound}"),
            _ => continue,
        };
        for (relation, zero) in [">=", ">", "!="].into_iter().flat_map(|it| [(it, "0"), (it, "0.0")]) {
            conditions.push(format!("forall {bound} :: {element} {relation} {zero}"));
        }
    }
    conditions
}

struct Sieve<'a> {
    terms: &'a Terms,
    atoms: &'a [Atom],
    /// Each with the number of passing tests that it excludes.
    live: Vec<(Condition, usize)>,
    must_fail: bool,
    most_lost: usize,
}

impl Watcher for Sieve<'_> {
    fn on(&mut self, machine: &mut Machine, event: Event) {
        if !matches!(event, Event::Admitted) {
            return;
        }
        let probe = |&(condition, _): &(Condition, usize)| match condition {
            Condition::OnElements(expr, _) => machine.probe(expr, PROBE_STEPS),
            Condition::Term(_) => None,
        };
        let mut probed = self.live.iter().map(probe).collect::<Vec<_>>().into_iter();
        let mut state = State::new(self.terms, self.atoms, None, machine);
        self.live.retain_mut(|(condition, lost)| {
            let probed = probed.next().flatten();
            match if let Condition::Term(term) = *condition { state.value(term) } else { probed } {
                Some(Value::Bool(true)) => !self.must_fail,
                Some(_) => {
                    *lost += usize::from(!self.must_fail);
                    *lost <= self.most_lost
                }
                None => false,
            }
        });
        machine.abandon();
    }
}
