//! Orders a file's relations so that each is complete before it is negated or aggregated.
//!
//! A file derives only its own relations and imports have no circles, so recursion never leaves a file.

use std::collections::VecDeque;

use super::error::{Mistake, RuleError};
use super::program::{Mode, Program, Read, Relation, RelationId};

/// Adds the strata of the relations from `first` on.
pub fn add(program: &mut Program, first: RelationId) -> Result<(), RuleError> {
    let relations = &program.relations;
    let mut search = Search {
        relations,
        first,
        marks: vec![Mark::New; relations.len() - first],
        stack: Vec::new(),
        strata: Vec::new(),
    };
    for relation in first..relations.len() {
        search.visit(relation);
    }
    for stratum in &search.strata {
        for &relation in stratum {
            let mut reads = relations[relation].reads.iter();
            if let Some(read) = reads.find(|read| read.mode != Mode::Positive && stratum.contains(&read.relation)) {
                return Err(cycle(program, relation, read));
            }
        }
    }
    program.strata.append(&mut search.strata);
    Ok(())
}

#[derive(Clone, Copy)]
enum Mark {
    New,
    OnStack(usize),
    Done,
}

/// Tarjan's search for strongly connected components.
struct Search<'a> {
    relations: &'a [Relation],
    first: RelationId,
    marks: Vec<Mark>,
    stack: Vec<RelationId>,
    strata: Vec<Vec<RelationId>>,
}

impl Search<'_> {
    /// Returns the lowest position on the stack that `relation` reaches.
    fn visit(&mut self, relation: RelationId) -> usize {
        if relation < self.first || self.relations[relation].evidence.is_some() {
            return usize::MAX;
        }
        let position = match self.marks[relation - self.first] {
            Mark::New => self.stack.len(),
            Mark::OnStack(position) => return position,
            Mark::Done => return usize::MAX,
        };
        self.marks[relation - self.first] = Mark::OnStack(position);
        self.stack.push(relation);
        let mut lowest = position;
        for read in &self.relations[relation].reads {
            lowest = lowest.min(self.visit(read.relation));
        }
        if lowest < position {
            return lowest;
        }
        let stratum = self.stack.split_off(position);
        stratum.iter().for_each(|member| self.marks[member - self.first] = Mark::Done);
        self.strata.push(stratum);
        usize::MAX
    }
}

fn cycle(program: &Program, reader: RelationId, read: &Read) -> RuleError {
    let mut reached_from = vec![None; program.relations.len()];
    let mut queue = VecDeque::from([read.relation]);
    while let Some(relation) = queue.pop_front() {
        for next in &program.relations[relation].reads {
            if next.relation != read.relation && reached_from[next.relation].is_none() {
                reached_from[next.relation] = Some(relation);
                queue.push_back(next.relation);
            }
        }
    }
    let name = |relation: RelationId| program.relations[relation].declared.name.as_str();
    let mut circle: Vec<_> =
        std::iter::successors(Some(reader), |relation| reached_from[*relation]).map(name).collect();
    circle.push(name(reader));
    circle.reverse();
    let (verb, what) =
        if read.mode == Mode::Negated { ("negated", "a negation") } else { ("aggregated", "an aggregate") };
    let message = format!("`{}` depends on itself through {what}: {}", name(reader), circle.join(" -> "));
    let help =
        format!("`{}` must be complete before it is {verb}; put the result in a new relation", name(read.relation));
    program.source_of(reader).error(Mistake::Cycle, read.span, message).help(help)
}
