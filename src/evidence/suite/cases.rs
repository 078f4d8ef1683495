//! Which classes of the contract the runs have fallen into, and the comparison that keeps a run out of another.

use super::classes::classes;
use super::coverage::Comparison;
use crate::dafny::interpreter::{Code, ExprId};
use crate::dafny::types::RoutineId;
use crate::sorting::SharedSort;

pub struct Cases {
    /// The literals of the contract.
    literals: Vec<Observed>,
    /// For each expression, its position among the literals.
    positions: Vec<Option<u16>>,
    /// Positions, each with the value that the class needs.
    unreached: Vec<Vec<(usize, bool)>>,
}

/// What a literal came to in the current run.
#[derive(Clone, Default)]
struct Observed {
    truth: Option<bool>,
    comparison: Option<Comparison>,
}

impl Cases {
    pub fn new(code: &Code, routine: RoutineId) -> Cases {
        let mut cases = Cases { literals: Vec::new(), positions: vec![None; code.size().0], unreached: Vec::new() };
        let Some(compiled) = code.routine(routine) else { return cases };
        for class in classes(code.world.signature(routine).decl) {
            let mut needed: Vec<(usize, bool)> = Vec::new();
            for literal in class {
                let Some(position) = compiled.expr_at.get(&literal.expr.id).and_then(|&id| cases.enrol(id)) else {
                    continue;
                };
                // A chain is evaluated whole, so its last link stands for it.
                needed.pop_if(|(known, _)| *known == position);
                needed.push((position, literal.truth));
            }
            if !cases.unreached.contains(&needed) {
                cases.unreached.push(needed);
            }
        }
        cases
    }

    fn enrol(&mut self, expr: ExprId) -> Option<usize> {
        let position = &mut self.positions[expr.0 as usize];
        if position.is_none() {
            *position = Some(u16::try_from(self.literals.len()).ok()?);
            self.literals.push(Observed::default());
        }
        position.map(usize::from)
    }

    fn observed(&mut self, expr: ExprId) -> Option<&mut Observed> {
        self.literals.get_mut(usize::from(self.positions[expr.0 as usize]?))
    }

    pub fn start_run(&mut self) {
        self.literals.fill(Observed::default());
    }

    pub fn note_truth(&mut self, expr: ExprId, truth: bool) {
        if let Some(observed) = self.observed(expr) {
            observed.truth = Some(truth);
        }
    }

    pub fn note_comparison(&mut self, expr: ExprId, comparison: impl FnOnce() -> Comparison) {
        if let Some(observed) = self.observed(expr) {
            observed.comparison = Some(comparison());
        }
    }

    /// If the run is the first of its class, gives the comparisons that alone keep it out of an unreached one.
    pub fn end_run(&mut self) -> Option<Vec<Comparison>> {
        let (literals, before) = (&self.literals, self.unreached.len());
        let differs = |&&(position, truth): &&(usize, bool)| literals[position].truth != Some(truth);
        self.unreached.retain(|class| class.iter().any(|literal| differs(&literal)));
        let in_the_way = self.unreached.iter().filter_map(|class| class.iter().find(differs));
        let mut positions: Vec<usize> = in_the_way.map(|&(position, _)| position).collect();
        positions.order();
        positions.dedup();
        let comparisons = positions.into_iter().filter_map(|position| literals[position].comparison.clone());
        (self.unreached.len() < before).then(|| comparisons.collect())
    }
}
