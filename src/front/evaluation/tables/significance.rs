//! Tables of paired tests. Each table is one family for Holm's correction.

use super::sample::{EXAM, Measure, Sample, TOP_1};
use super::table::{Cell, Column, Table};
use crate::front::evaluation::statistics;

const LEVEL: f64 = 0.05;

pub fn wilcoxon(sample: &Sample, pairs: &[(&str, &str)]) -> Table {
    let columns = [Column("nonzero", "Differ"), Column("w", "W"), Column("rank_biserial", "Rank-biserial")];
    Table {
        name: "wilcoxon",
        title: "Wilcoxon signed-rank tests of EXAM at file scope".into(),
        note: "A negative rank-biserial favours A. Significant: Holm's p is below 0.05.",
        ..tests(sample, pairs, EXAM, &columns, |differences| {
            let test = statistics::wilcoxon(differences);
            (vec![Cell::Count(test.nonzero), Cell::Coarse(test.statistic), Cell::Fine(test.rank_biserial)], test.p)
        })
    }
}

pub fn mcnemar(sample: &Sample, pairs: &[(&str, &str)]) -> Table {
    let columns = [
        Column("discordant", "Differ"),
        Column("only_a", "Only A"),
        Column("only_b", "Only B"),
        Column("odds_ratio", "Odds ratio"),
    ];
    Table {
        name: "mcnemar",
        title: "Exact McNemar tests of Top-1".into(),
        note: "An odds ratio above 1 favours A. Significant: Holm's p is below 0.05.",
        ..tests(sample, pairs, TOP_1, &columns, |differences| {
            let only_a = differences.iter().filter(|difference| **difference > 0.0).count();
            let only_b = differences.iter().filter(|difference| **difference < 0.0).count();
            let test = statistics::mcnemar(only_a, only_b);
            let counts = [only_a + only_b, only_a, only_b].map(Cell::Count);
            (counts.into_iter().chain([Cell::Fine(test.odds_ratio)]).collect(), test.p)
        })
    }
}

/// A table without a name. `test` gives the cells of `own_columns` and the p-value.
fn tests(
    sample: &Sample,
    pairs: &[(&str, &str)],
    measure: Measure,
    own_columns: &[Column],
    test: impl Fn(&[f64]) -> (Vec<Cell>, f64),
) -> Table {
    let verdict = [Column("p", "p"), Column("p_holm", "Holm's p"), Column("significant", "Significant")];
    let columns = [&[Column("a", "A"), Column("b", "B")], own_columns, &verdict].concat();
    let outcomes: Vec<_> = pairs.iter().map(|(a, b)| sample.differences(a, b, measure).map(|d| test(&d))).collect();
    let mut adjusted = statistics::holm(&outcomes.iter().flatten().map(|(_, p)| *p).collect::<Vec<_>>()).into_iter();
    let rows = pairs.iter().zip(outcomes).map(|(&(a, b), outcome)| {
        let mut row = vec![a.into(), b.into()];
        if let Some((cells, p)) = outcome
            && let Some(adjusted) = adjusted.next()
        {
            row.extend(cells);
            row.extend([Cell::Probability(p), Cell::Probability(adjusted), Cell::Flag(adjusted < LEVEL)]);
        }
        row.resize(columns.len(), Cell::Blank);
        row
    });
    Table { name: "", kind: None, title: String::new(), note: "", rows: rows.collect(), columns }
}
