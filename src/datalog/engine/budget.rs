//! Stops rules that never end. It counts work and never reads a clock, so the verdict is repeatable.

use std::cell::Cell;

use crate::cancellation::checkpoint;
use crate::datalog::language::error::{Mistake, RuleError};
use crate::datalog::language::program::{Program, Rule};

const CHECKPOINT_STEPS: u64 = 64;
const STEPS_PER_ROW: u64 = 100;
const TEXT_BYTES_PER_ROW: u64 = 16;

pub struct Budget {
    row_limit: u64,
    rows: Cell<u64>,
    steps: Cell<u64>,
    text_bytes: Cell<u64>,
    exhausted: Cell<Option<Resource>>,
}

#[derive(Clone, Copy)]
enum Resource {
    Rows,
    Steps,
    Text,
}

impl Budget {
    pub fn new(row_limit: u32) -> Self {
        let zero = || Cell::new(0);
        Self {
            row_limit: row_limit.into(),
            rows: zero(),
            steps: zero(),
            text_bytes: zero(),
            exhausted: Cell::new(None),
        }
    }

    pub fn add_row(&self) {
        self.spend(Resource::Rows, &self.rows, 1);
    }

    /// Checks that this many rows would fit for a while.
    pub fn hold(&self, rows: usize) {
        self.spend(Resource::Rows, &Cell::new(0), rows);
    }

    pub fn search(&self, steps: usize) {
        self.spend(Resource::Steps, &self.steps, steps);
    }

    pub fn add_text(&self, bytes: usize) {
        self.spend(Resource::Text, &self.text_bytes, bytes);
    }

    pub fn remains(&self) -> bool {
        self.exhausted.get().is_none()
    }

    pub fn renew(&mut self) {
        *self = Self { row_limit: self.row_limit, ..Self::new(0) };
    }

    fn limit(&self, resource: Resource) -> u64 {
        match resource {
            Resource::Rows => self.row_limit,
            Resource::Steps => self.row_limit * STEPS_PER_ROW,
            Resource::Text => self.row_limit * TEXT_BYTES_PER_ROW,
        }
    }

    fn spend(&self, resource: Resource, spent: &Cell<u64>, amount: usize) {
        if spent.get().is_multiple_of(CHECKPOINT_STEPS) || amount > 1 {
            checkpoint();
        }
        spent.set(spent.get() + amount as u64);
        if spent.get() > self.limit(resource) && self.remains() {
            self.exhausted.set(Some(resource));
        }
    }

    /// Blames `rule`, which has just run, if the budget is spent.
    pub fn check(&self, program: &Program, rule: &Rule) -> Result<(), RuleError> {
        let Some(resource) = self.exhausted.get() else { return Ok(()) };
        let unit = match resource {
            Resource::Rows => "rows",
            Resource::Steps => "search steps",
            Resource::Text => "bytes of text",
        };
        let (problem, help) = if rule.recursive {
            ("does not seem to end", "bound what grows in it, as in `d < 100`")
        } else {
            ("is too large", "atoms that share no variable multiply their rows; join them, or filter earlier")
        };
        let (name, limit) = (&program.relations[rule.relation].declared.name, self.limit(resource));
        let message = format!("this rule for `{name}` {problem}: the run passed {limit} {unit}");
        Err(program.source_of(rule.relation).error(Mistake::Budget, rule.span, message).help(help))
    }
}
