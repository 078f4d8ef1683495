//! Runs the crepe programs that the build script made of the built-in files (see `generate.rs`).

use std::collections::HashSet;
use std::hash::{Hash, Hasher};

use rustc_hash::FxBuildHasher;

use super::engine::{Store, Table};
use super::language::program::{Cell, File, Operation};

pub const BUILT_IN: &[CompiledFile] = built_in::FILES;

#[allow(warnings, clippy::all)]
mod built_in {
    include!(concat!(env!("OUT_DIR"), "/rule_stages.rs"));
}

/// Rules that use every feature of the language, compiled for the tests.
#[cfg(test)]
#[allow(warnings, clippy::all)]
pub mod samples {
    include!(concat!(env!("OUT_DIR"), "/sample_stages.rs"));
}

#[derive(Debug)]
pub struct CompiledFile {
    pub path: &'static str,
    pub stages: &'static [Stage],
}

/// One crepe program. Relations are numbered as in [`File::mentions`], and aggregates from the file's first.
#[derive(Debug)]
pub struct Stage {
    /// Each relation that it derives, with those that the relation's rules read outside aggregates.
    pub derives: &'static [(usize, &'static [usize])],
    /// Each aggregate in its rules, after the relation that the rule derives.
    pub aggregates: &'static [(usize, usize)],
    /// Gives a table for each of `derives`.
    pub run: fn(Context) -> Vec<Table>,
}

/// Derives every needed relation, and returns whether the budget lasted.
pub fn run(store: &mut Store, compiled: &[CompiledFile]) -> bool {
    let program = store.program;
    for file in &program.files {
        let stages = compiled.iter().filter(|it| it.path == file.source.identity).flat_map(|it| it.stages);
        for stage in stages {
            let needed = store.needed;
            let is_needed = |relation: usize| needed[file.mentions[relation]];
            let mut used = vec![false; file.mentions.len()];
            for (relation, reads) in stage.derives.iter().filter(|(relation, _)| is_needed(*relation)) {
                reads.iter().chain([relation]).for_each(|read| used[*read] = true);
            }
            if !used.contains(&true) {
                continue;
            }
            for (_, aggregate) in stage.aggregates.iter().filter(|(relation, _)| is_needed(*relation)) {
                store.prepare(&program.aggregates[file.first.aggregate + aggregate].plan);
            }
            let tables = (stage.run)(Context(&Surroundings { store, file, used: &used }));
            if !store.budget.remains() {
                return false;
            }
            for ((relation, _), table) in stage.derives.iter().zip(tables) {
                store.tables[file.mentions[*relation]] = table;
            }
        }
    }
    true
}

pub struct Surroundings<'a> {
    store: &'a Store<'a>,
    file: &'a File,
    used: &'a [bool],
}

/// What a stage's rules call.
#[derive(Clone, Copy)]
pub struct Context<'a>(&'a Surroundings<'a>);

/// Carries the context into crepe, as the only row of an input relation.
#[derive(Clone, Copy)]
#[allow(dead_code)]
struct World<'a>(Context<'a>);

impl PartialEq for World<'_> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for World<'_> {}

impl Hash for World<'_> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

// A helper is unused if no built-in rule happens to need it.
#[allow(dead_code)]
impl Context<'_> {
    fn uses(self, relation: usize) -> bool {
        self.0.used[relation]
    }

    /// The rows of an earlier relation, or none if no needed rule reads it.
    fn rows<const ARITY: usize>(self, relation: usize) -> Vec<[Cell; ARITY]> {
        let rows = self.0.store.tables[self.0.file.mentions[relation]].rows().take_while(|_| self.uses(relation));
        rows.filter_map(|row| row.try_into().ok()).collect()
    }

    /// Counts a recursive match against the budget.
    fn may_grow(self) -> bool {
        self.0.store.budget.add_row();
        self.0.store.budget.remains()
    }

    fn constant(self, constant: usize) -> Cell {
        self.0.store.constants[self.0.file.first.constant + constant]
    }

    fn apply(self, operation: Operation, left: Cell, right: Cell) -> Option<Cell> {
        self.0.store.apply(operation, left, right)
    }

    fn format(self, template: usize, arguments: &[Cell]) -> Option<Cell> {
        self.0.store.format(self.0.file.first.template + template, arguments)
    }

    fn aggregate(self, aggregate: usize, group: &[Cell]) -> Option<Cell> {
        self.0.store.aggregate(self.0.file.first.aggregate + aggregate, group)
    }
}

/// Declares the one row type of each arity, and a function that makes a table of such rows.
///
/// crepe would declare a struct for each relation of each stage, and rustc would compile the hash tables
/// anew for each of them. The generated code switches those structs off and uses these under their names.
macro_rules! rows {
    ($($row:ident $table:ident [$($field:tt)*])*) => {$(
        #[allow(dead_code)]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        struct $row($(rows!(@cell $field)),*);

        #[allow(dead_code)]
        fn $table(rows: HashSet<$row, FxBuildHasher>) -> Table {
            let mut table = Table::new(<[usize]>::len(&[$($field),*]));
            for _row in rows {
                table.insert(&[$(_row.$field),*]);
            }
            table
        }
    )*};
    (@cell $field:tt) => { Cell };
}

rows! {
    Row0 table0 []
    Row1 table1 [0]
    Row2 table2 [0 1]
    Row3 table3 [0 1 2]
    Row4 table4 [0 1 2 3]
    Row5 table5 [0 1 2 3 4]
    Row6 table6 [0 1 2 3 4 5]
    Row7 table7 [0 1 2 3 4 5 6]
    Row8 table8 [0 1 2 3 4 5 6 7]
    Row9 table9 [0 1 2 3 4 5 6 7 8]
    Row10 table10 [0 1 2 3 4 5 6 7 8 9]
    Row11 table11 [0 1 2 3 4 5 6 7 8 9 10]
    Row12 table12 [0 1 2 3 4 5 6 7 8 9 10 11]
}
