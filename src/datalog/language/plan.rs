//! Orders a rule's clauses into steps, and says which columns each lookup knows.
//!
//! Filters go as early as they can. The rest keeps its written order, except that an atom that shares
//! no variable with the steps before it waits while another clause can run.

use super::program::{Access, Atom, Clause, Expression, Lookup, Operand, Operation, Program, Slot, Step};

/// Plans the rules of the strata from `first` on.
pub fn add(program: &mut Program, first: usize) {
    let Program { strata, relations, rules, .. } = program;
    for stratum in &strata[first..] {
        for &id in stratum.iter().flat_map(|relation| &relations[*relation].rules) {
            let rule = &mut rules[id];
            let is_recursive =
                |at: &usize| matches!(&rule.body[*at], Clause::Atom(atom) if stratum.contains(&atom.relation));
            let recursive_atoms = (0..rule.body.len()).filter(is_recursive);
            rule.plans = recursive_atoms.map(|at| order(&rule.body, rule.slots, &[], Some(at))).collect();
            rule.recursive = !rule.plans.is_empty();
            if !rule.recursive {
                rule.plans.push(order(&rule.body, rule.slots, &[], None));
            }
        }
    }
}

/// Turns `x = e` into an assignment, so that a later atom can look `x` up instead of trying every row.
pub fn condition(condition: Expression) -> Clause {
    match condition {
        Expression::Apply(Operation::Equal, sides) => match *sides {
            [Expression::Operand(Operand::Slot(slot)), value] | [value, Expression::Operand(Operand::Slot(slot))] => {
                Clause::Assign(slot, value)
            }
            [left, right] => Clause::Condition(Expression::binary(Operation::Equal, left, right)),
        },
        other => Clause::Condition(other),
    }
}

/// `given` are bound from the start, and the clause at `first` is the first step.
/// The checker has shown that every variable gets bound, so some clause is always ready.
pub fn order(body: &[Clause], slots: usize, given: &[Slot], mut first: Option<usize>) -> Vec<Step> {
    let mut bound = Bound(vec![false; slots]);
    given.iter().for_each(|slot| bound.0[*slot] = true);
    let mut waiting: Vec<&Clause> = body.iter().collect();
    let mut steps = Vec::with_capacity(body.len());
    while let Some(next) = first.take().or_else(|| bound.most_urgent(&waiting)) {
        steps.push(bound.step(waiting.remove(next)));
    }
    steps
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Filter,
    Connected,
    /// An atom that multiplies the matches so far by all its rows.
    Product,
}

struct Bound(Vec<bool>);

impl Bound {
    fn most_urgent(&self, waiting: &[&Clause]) -> Option<usize> {
        let ready = waiting.iter().enumerate().filter_map(|(at, clause)| Some((self.urgency(clause)?, at)));
        ready.min().map(|(_, at)| at)
    }

    fn urgency(&self, clause: &Clause) -> Option<Urgency> {
        match clause {
            Clause::Atom(atom) | Clause::Negation(atom) if self.of(atom).all(|bound| bound) => Some(Urgency::Filter),
            Clause::Atom(atom) if self.of(atom).any(|bound| bound) => Some(Urgency::Connected),
            Clause::Atom(_) => Some(Urgency::Product),
            Clause::Negation(_) => None,
            Clause::Condition(value) => self.covers(value).then_some(Urgency::Filter),
            Clause::Assign(slot, value) => {
                let is_cheap_test = self.0[*slot] && value.aggregate().is_none();
                self.covers(value).then_some(if is_cheap_test { Urgency::Filter } else { Urgency::Connected })
            }
        }
    }

    /// For each variable of the atom, whether it is bound.
    fn of(&self, atom: &Atom) -> impl Iterator<Item = bool> {
        atom.arguments.iter().filter_map(|argument| match argument {
            Some(Operand::Slot(slot)) => Some(self.0[*slot]),
            _ => None,
        })
    }

    fn covers(&self, value: &Expression) -> bool {
        let mut all = true;
        value.visit_slots(&mut |slot| all &= self.0[slot]);
        all
    }

    fn step(&mut self, clause: &Clause) -> Step {
        match clause {
            Clause::Atom(atom) => Step::Match(self.lookup(atom)),
            Clause::Negation(atom) => Step::Absent(self.lookup(atom)),
            Clause::Condition(condition) => Step::Test(condition.clone()),
            Clause::Assign(slot, value) if self.0[*slot] => {
                Step::Test(Expression::binary(Operation::Equal, value.clone(), Expression::slot(*slot)))
            }
            Clause::Assign(slot, value) => {
                self.0[*slot] = true;
                Step::Bind(*slot, value.clone())
            }
        }
    }

    fn lookup(&mut self, atom: &Atom) -> Lookup {
        let mut lookup = Lookup { relation: atom.relation, columns: Vec::with_capacity(atom.arguments.len()), key: 0 };
        for (column, argument) in atom.arguments.iter().enumerate() {
            let binds =
                |slot| lookup.columns.iter().any(|access| matches!(access, Access::Bind(other) if *other == slot));
            let access = match *argument {
                None => Access::Any,
                Some(Operand::Slot(slot)) if binds(slot) => Access::Repeat(slot),
                Some(Operand::Slot(slot)) if !self.0[slot] => {
                    self.0[slot] = true;
                    Access::Bind(slot)
                }
                Some(known) => {
                    lookup.key |= 1 << column;
                    Access::Key(known)
                }
            };
            lookup.columns.push(access);
        }
        lookup
    }
}
