//! A table of figures, apart from any output format.

use std::fmt;

use serde::Serialize;

use crate::front::evaluation::suite::Kind;

pub struct Table {
    /// A stable name for scripts.
    pub name: &'static str,
    /// The kind of fault that the figures are about, unless they are about all.
    pub kind: Option<Kind>,
    pub title: String,
    /// How to read it.
    pub note: &'static str,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

/// A key for JSON, and a heading for people.
#[derive(Clone, Copy)]
pub struct Column(pub &'static str, pub &'static str);

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Cell {
    /// Nothing was measured.
    Blank,
    Text(String),
    Flag(bool),
    Count(usize),
    /// Shown with one decimal, as percentages are.
    Coarse(f64),
    /// Shown with three decimals.
    Fine(f64),
    Probability(f64),
    Interval(Box<[Cell; 2]>),
}

impl Table {
    /// Words are set to the left, and figures to the right.
    pub fn is_text(&self, column: usize) -> bool {
        self.rows.iter().any(|row| matches!(row.get(column), Some(Cell::Text(_))))
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Cell {
        Cell::Text(text.to_owned())
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cell::Blank => out.write_str("-"),
            Cell::Text(text) => out.write_str(text),
            Cell::Flag(flag) => out.write_str(if *flag { "yes" } else { "no" }),
            Cell::Count(count) => write!(out, "{count}"),
            Cell::Coarse(value) => write!(out, "{value:.1}"),
            Cell::Probability(p) if *p < 1e-300 => out.write_str("<1e-300"),
            Cell::Probability(p) if *p < 0.001 => write!(out, "{p:.0e}"),
            Cell::Fine(value) | Cell::Probability(value) => write!(out, "{value:.3}"),
            Cell::Interval(ends) => write!(out, "[{}, {}]", ends[0], ends[1]),
        }
    }
}
