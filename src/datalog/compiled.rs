//! Runs the crepe programs that the build script made of the built-in files (see `generate.rs`).

use std::collections::HashSet;
use std::hash::{Hash, Hasher};

use rustc_hash::FxBuildHasher;

use super::engine::{Candidates, Store, Table, project};
use super::language::program::{Cell, File, Operation};
use crate::cancellation::checkpoint;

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

/// One crepe program. Relations are numbered as in [`File::mentions`].
#[derive(Debug)]
pub struct Stage {
    pub derives: &'static [usize],
    /// Gives a table for each of `derives`.
    pub run: fn(Context) -> Vec<Table>,
}

/// Derives every needed relation, and returns whether the budget lasted.
pub fn run(store: &mut Store, compiled: &[CompiledFile]) -> bool {
    let (program, needed) = (store.program, store.needed);
    for file in &program.files {
        for stage in compiled.iter().filter(|it| it.path == file.source.identity).flat_map(|it| it.stages) {
            let derived = || stage.derives.iter().map(|relation| file.mentions[*relation]);
            if !derived().any(|relation| needed[relation]) {
                continue;
            }
            for rule in
                derived().filter(|relation| needed[*relation]).flat_map(|relation| &program.relations[relation].rules)
            {
                store.prepare(&program.rules[*rule].plans[0]);
            }
            let tables = (stage.run)(Context(&Surroundings { store, file }));
            if !store.budget.remains() {
                return false;
            }
            derived().zip(tables).for_each(|(relation, table)| store.tables[relation] = table);
        }
    }
    true
}

pub struct Surroundings<'a> {
    store: &'a Store<'a>,
    file: &'a File,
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
impl<'a> Context<'a> {
    fn needs(self, relation: usize) -> bool {
        self.0.store.needed[self.0.file.mentions[relation]]
    }

    /// The rows of a finished relation that agree with `key` in `columns`.
    fn find<const ARITY: usize>(self, relation: usize, columns: u16, key: [Cell; ARITY]) -> Matches<'a, ARITY> {
        checkpoint();
        let table = &self.0.store.tables[self.0.file.mentions[relation]];
        Matches { table, candidates: table.candidates(columns, project(&key, columns)), columns, key }
    }

    fn has<const ARITY: usize>(self, relation: usize, columns: u16, key: [Cell; ARITY]) -> bool {
        self.find(relation, columns, key).next().is_some()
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

struct Matches<'a, const ARITY: usize> {
    table: &'a Table,
    candidates: Candidates<'a>,
    columns: u16,
    key: [Cell; ARITY],
}

impl<'a, const ARITY: usize> Iterator for Matches<'a, ARITY> {
    type Item = &'a [Cell; ARITY];

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let row = self.table.row(self.candidates.next()?);
            if (0..ARITY).all(|column| self.columns >> column & 1 == 0 || row[column] == self.key[column]) {
                return row.first_chunk();
            }
        }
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
