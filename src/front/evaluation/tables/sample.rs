//! The figures of techniques over a set of cases.

use std::collections::BTreeMap;

use super::table::{Cell, Column};
use crate::front::evaluation::metrics::{Scope, Ties};
use crate::front::evaluation::results::{Results, Row, Scored};
use crate::front::evaluation::statistics::{self, Cluster};

/// Cases that are scored together.
pub struct Sample<'a> {
    pub results: &'a Results,
    pub cases: Vec<&'a Scored>,
}

/// Something that is measured on each row and averaged.
#[derive(Clone, Copy)]
pub enum Measure {
    Exam(Scope, Ties),
    First(u32, Ties),
    Any(u32),
    Found,
    Empty,
    Witness,
}

pub const EXAM: Measure = Measure::Exam(Scope::File, Ties::AsRanked);
pub const TOP_1: Measure = Measure::First(1, Ties::AsRanked);

pub type Figure = (Column, Measure);

/// The columns of the paper's tables.
pub const PAPER_FIGURES: [Figure; 7] = [
    (Column("exam_file", "EXAM file"), EXAM),
    (Column("exam_method", "EXAM method"), Measure::Exam(Scope::Method, Ties::AsRanked)),
    (Column("top1", "Top-1"), TOP_1),
    (Column("top3", "Top-3"), Measure::First(3, Ties::AsRanked)),
    (Column("top5", "Top-5"), Measure::First(5, Ties::AsRanked)),
    (Column("found", "Found"), Measure::Found),
    (Column("empty", "Empty"), Measure::Empty),
];

impl Measure {
    pub fn of(self, scored: &Scored, row: &Row) -> f64 {
        let share = |holds: bool| f64::from(u8::from(holds));
        match self {
            Measure::Exam(scope, ties) => row.exam(scored.size, scope, ties),
            Measure::First(k, ties) => share(row.first_within(k, ties)),
            Measure::Any(k) => share(row.any_within(k)),
            Measure::Found => share(row.first.is_some()),
            Measure::Empty => share(row.ranked == 0),
            Measure::Witness => share(row.witness),
        }
    }

    fn cell(self, mean: f64) -> Cell {
        match self {
            Measure::Exam(..) => Cell::Fine(mean),
            _ => Cell::Coarse(100.0 * mean),
        }
    }
}

impl<'a> Sample<'a> {
    pub fn filter(&self, keep: impl Fn(&Scored) -> bool) -> Sample<'a> {
        Sample { results: self.results, cases: self.cases.iter().copied().filter(|scored| keep(scored)).collect() }
    }

    pub fn split_by(&self, key: impl Fn(&'a Scored) -> &'a str) -> BTreeMap<&'a str, Sample<'a>> {
        let mut parts = BTreeMap::new();
        for &scored in &self.cases {
            let part = parts.entry(key(scored)).or_insert_with(|| Sample { results: self.results, cases: Vec::new() });
            part.cases.push(scored);
        }
        parts
    }

    /// The cases for which every technique ranks something.
    pub fn answered(&self) -> Sample<'a> {
        self.filter(|scored| scored.rows.iter().all(|row| row.ranked > 0))
    }

    pub fn techniques(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.results.setup.techniques.iter().map(|technique| technique.name.as_str())
    }

    /// One value for each case, or nothing if the technique was not run.
    pub fn values(&self, technique: &str, measure: Measure) -> Option<Vec<f64>> {
        let column = self.results.technique(technique).filter(|_| !self.cases.is_empty())?;
        Some(self.cases.iter().map(|scored| measure.of(scored, &scored.rows[column])).collect())
    }

    pub fn differences(&self, first: &str, second: &str, measure: Measure) -> Option<Vec<f64>> {
        let pairs = self.values(first, measure)?.into_iter().zip(self.values(second, measure)?);
        Some(pairs.map(|(first, second)| first - second).collect())
    }

    /// The technique's name, then its figures.
    pub fn row(&self, technique: &str, figures: &[Figure]) -> Vec<Cell> {
        let mean = |&(_, measure): &Figure| {
            let values = self.values(technique, measure);
            values.map_or(Cell::Blank, |values| measure.cell(values.iter().sum::<f64>() / values.len() as f64))
        };
        std::iter::once(technique.into()).chain(figures.iter().map(mean)).collect()
    }

    /// An interval for the mean of one value for each case. Faults of one program are drawn together.
    pub fn interval(&self, values: Option<Vec<f64>>, measure: Measure) -> Cell {
        let mut programs: BTreeMap<&str, Cluster> = BTreeMap::new();
        for (scored, value) in self.cases.iter().zip(values.unwrap_or_default()) {
            let cluster = programs.entry(&scored.program).or_default();
            cluster.sum += value;
            cluster.count += 1;
        }
        let interval = statistics::bootstrap(&programs.into_values().collect::<Vec<_>>(), self.results.setup.seed);
        interval.map_or(Cell::Blank, |(low, high)| Cell::Interval(Box::new([measure.cell(low), measure.cell(high)])))
    }
}
