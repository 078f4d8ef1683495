//! Summarizes results in tables. Each kind of fault is scored apart, since their labels mean different things.

pub mod paper;
mod sample;
mod significance;
mod table;

use std::collections::BTreeSet;

use sample::{EXAM, Figure, Measure, PAPER_FIGURES, Sample, TOP_1};
pub use table::{Cell, Column, Table};

use super::metrics::{Scope, Ties};
use super::results::{Results, Scored};
use super::statistics::{self, BoxPlot};
use super::suite::Kind;

/// The tables that can be asked for.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Section {
    /// The sizes of the suites
    Suites,
    /// The paper's Tables I to VII
    Paper,
    /// EXAM, Top-k, Found and Empty
    Figures,
    /// Top-k for any labelled line, EXAM over executable lines, and failing inputs
    More,
    /// The figures on the cases that every technique answers
    Answered,
    /// The figures for each class of fault
    Classes,
    /// The figures with ties at their best, average and worst rank
    Ties,
    /// Bootstrap intervals
    Intervals,
    /// Wilcoxon and McNemar tests against the baseline
    Tests,
    /// The cases whose first line is not a labelled one
    Misses,
    /// The cases that could not be ranked
    Errors,
}

impl Section {
    /// What fits a terminal.
    pub fn brief(results: &Results) -> Vec<Section> {
        use Section::*;
        if results.setup.paper {
            vec![Suites, Paper, Figures, Errors]
        } else {
            vec![Suites, Figures, More, Tests, Errors]
        }
    }

    /// All whose size does not grow with the suite.
    pub fn full(results: &Results) -> Vec<Section> {
        let wanted =
            |section: &Section| *section != Section::Misses && (results.setup.paper || *section != Section::Paper);
        <Section as clap::ValueEnum>::value_variants().iter().copied().filter(wanted).collect()
    }
}

pub fn build(results: &Results, sections: &[Section]) -> Vec<Table> {
    let all = Sample { results, cases: results.cases.iter().collect() };
    let mut tables = Vec::new();
    if sections.contains(&Section::Suites) {
        tables.push(suites(&all));
    }
    for (kind, sample) in kinds(results) {
        let of_kind = sections.iter().flat_map(|&section| section_tables(section, &sample));
        tables.extend(of_kind.map(|table| Table { kind: Some(kind), ..table }));
    }
    if sections.contains(&Section::Errors) {
        tables.push(errors(&all));
    }
    tables.retain(|table| !table.rows.is_empty());
    tables
}

/// For each kind of fault, the spread of each technique's EXAM at file scope.
pub fn box_plots(results: &Results) -> Vec<(Kind, Vec<(&str, BoxPlot)>)> {
    let plots = kinds(results).map(|(kind, sample)| {
        let plot = |technique| Some((technique, statistics::box_plot(sample.values(technique, EXAM)?)?));
        (kind, sample.techniques().filter_map(plot).collect())
    });
    plots.collect()
}

fn kinds(results: &Results) -> impl Iterator<Item = (Kind, Sample<'_>)> {
    let sample = move |kind| Sample { results, cases: results.cases.iter().filter(|s| s.case.kind == kind).collect() };
    Kind::ALL.into_iter().map(move |kind| (kind, sample(kind))).filter(|(_, sample)| !sample.cases.is_empty())
}

fn section_tables(section: Section, sample: &Sample) -> Vec<Table> {
    let techniques: Vec<&str> = sample.techniques().collect();
    let baseline = sample.results.setup.baseline.as_str();
    let table = match section {
        Section::Suites | Section::Errors => return Vec::new(),
        Section::Paper => return paper::tables(sample),
        Section::Tests => {
            let pairs: Vec<_> =
                sample.techniques().filter(|&name| name != baseline).map(|name| (name, baseline)).collect();
            return vec![significance::wilcoxon(sample, &pairs), significance::mcnemar(sample, &pairs)];
        }
        Section::Figures => Table {
            note: "EXAM is the share of lines read before the fault; lower is better. The others are percentages of cases.",
            ..figure_table("figures", "The first labelled line", sample, sample.techniques(), &PAPER_FIGURES)
        },
        Section::More => more(sample),
        Section::Answered => figure_table(
            "answered",
            "Where every technique answers",
            &sample.answered(),
            sample.techniques(),
            &PAPER_FIGURES,
        ),
        Section::Classes => {
            let classes = sample.split_by(|scored| &scored.case.class);
            let groups = classes.iter().map(|(&name, class)| (name, class));
            grouped_table("classes", "By class of fault", "Class", groups, &techniques)
        }
        Section::Ties => ties(sample),
        Section::Intervals => intervals(sample, baseline),
        Section::Misses => misses(sample),
    };
    vec![table]
}

const TECHNIQUE: Column = Column("technique", "Technique");

fn figure_table<'a>(
    name: &'static str,
    title: &str,
    sample: &Sample,
    techniques: impl Iterator<Item = &'a str>,
    figures: &[Figure],
) -> Table {
    Table {
        name,
        kind: None,
        title: format!("{title} (n = {})", sample.cases.len()),
        note: "",
        columns: std::iter::once(TECHNIQUE).chain(figures.iter().map(|figure| figure.0)).collect(),
        rows: techniques.map(|technique| sample.row(technique, figures)).collect(),
    }
}

fn grouped_table<'a>(
    name: &'static str,
    title: &str,
    heading: &'static str,
    groups: impl IntoIterator<Item = (&'a str, &'a Sample<'a>)>,
    techniques: &[&str],
) -> Table {
    let mut rows = Vec::new();
    for (group, sample) in groups {
        for technique in techniques {
            rows.push(
                [vec![group.into(), Cell::Count(sample.cases.len())], sample.row(technique, &PAPER_FIGURES)].concat(),
            );
        }
    }
    let columns = [Column("group", heading), Column("cases", "n"), TECHNIQUE].into_iter();
    let columns = columns.chain(PAPER_FIGURES.map(|figure| figure.0)).collect();
    Table { name, kind: None, title: title.into(), note: "", columns, rows }
}

fn suites(all: &Sample) -> Table {
    let rows = all.split_by(|scored| &scored.suite).into_iter().map(|(name, Sample { cases, .. })| {
        let total = |of: fn(&Scored) -> u32| cases.iter().map(|scored| of(scored) as usize).sum::<usize>();
        let mean = |of| Cell::Coarse(total(of) as f64 / cases.len() as f64);
        vec![
            name.into(),
            Cell::Count(cases.len()),
            Cell::Count(cases.iter().map(|scored| &scored.program).collect::<BTreeSet<_>>().len()),
            Cell::Count(total(|scored| scored.size.lines)),
            mean(|scored| scored.size.lines),
            mean(|scored| scored.size.executable),
            mean(|scored| scored.members),
        ]
    });
    let columns = vec![
        Column("suite", "Suite"),
        Column("cases", "Cases"),
        Column("programs", "Programs"),
        Column("lines", "Lines"),
        Column("mean_lines", "Mean lines"),
        Column("mean_executable", "Mean executable"),
        Column("mean_members", "Mean non-ghost members"),
    ];
    Table { name: "suites", kind: None, title: "Suites".into(), note: "", columns, rows: rows.collect() }
}

fn more(sample: &Sample) -> Table {
    let figures = [
        (Column("any_top1", "Any-1"), Measure::Any(1)),
        (Column("any_top3", "Any-3"), Measure::Any(3)),
        (Column("any_top5", "Any-5"), Measure::Any(5)),
        (Column("exam_file_executable", "EXAM file*"), Measure::Exam(Scope::ExecutableInFile, Ties::AsRanked)),
        (Column("exam_method_executable", "EXAM method*"), Measure::Exam(Scope::ExecutableInMethod, Ties::AsRanked)),
        (Column("witness", "Failing input"), Measure::Witness),
    ];
    Table {
        note: "Any-k is Top-k for any labelled line. * Over executable lines only.",
        ..figure_table("more", "Other measures", sample, sample.techniques(), &figures)
    }
}

fn ties(sample: &Sample) -> Table {
    let figures = |ties| {
        [
            (Column("exam_file", "EXAM file"), Measure::Exam(Scope::File, ties)),
            (Column("exam_method", "EXAM method"), Measure::Exam(Scope::Method, ties)),
            (Column("top1", "Top-1"), Measure::First(1, ties)),
            (Column("top3", "Top-3"), Measure::First(3, ties)),
            (Column("top5", "Top-5"), Measure::First(5, ties)),
        ]
    };
    let mut table = figure_table("ties", "Without tie-breaks", sample, std::iter::empty(), &figures(Ties::Best));
    table.note = "The fault is put first, midway and last among the lines that tie with it.";
    table.columns.insert(1, Column("rank", "Rank"));
    for technique in sample.techniques() {
        for (rank, ties) in [("best", Ties::Best), ("average", Ties::Average), ("worst", Ties::Worst)] {
            let mut row = sample.row(technique, &figures(ties));
            row.insert(1, rank.into());
            table.rows.push(row);
        }
    }
    table
}

fn intervals(sample: &Sample, baseline: &str) -> Table {
    let rows = sample.techniques().map(|technique| {
        let own = [EXAM, TOP_1].map(|measure| sample.interval(sample.values(technique, measure), measure));
        let relative = [EXAM, TOP_1].map(|measure| {
            sample.interval(sample.differences(technique, baseline, measure).filter(|_| technique != baseline), measure)
        });
        std::iter::once(technique.into()).chain(own).chain(relative).collect()
    });
    Table {
        name: "intervals",
        kind: None,
        title: format!("95% intervals, and differences from {baseline}"),
        note: "Percentile bootstrap. Programs are resampled, each with all its faults.",
        columns: vec![
            TECHNIQUE,
            Column("exam_file", "EXAM file"),
            Column("top1", "Top-1"),
            Column("exam_file_difference", "EXAM difference"),
            Column("top1_difference", "Top-1 difference"),
        ],
        rows: rows.collect(),
    }
}

fn misses(sample: &Sample) -> Table {
    let list = |lines: &[u32]| Cell::Text(lines.iter().map(u32::to_string).collect::<Vec<_>>().join(","));
    let mut rows = Vec::new();
    for scored in &sample.cases {
        rows.extend(scored.rows.iter().filter(|row| !row.any_within(1)).map(|row| {
            let rank = row.any.map_or(Cell::Blank, |rank| Cell::Count(rank as usize));
            let class = scored.case.class.as_str().into();
            vec![case_name(scored), class, (*row.technique).into(), list(&scored.case.lines), list(&row.top), rank]
        }));
    }
    let columns = vec![
        Column("case", "Case"),
        Column("class", "Class"),
        TECHNIQUE,
        Column("labelled", "Labelled"),
        Column("top", "Ranked first"),
        Column("rank", "Rank"),
    ];
    Table { name: "misses", kind: None, title: "Misses at Top-1".into(), note: "", columns, rows }
}

/// A line for each technique: one cause, such as a missing tool, can fail every case.
fn errors(all: &Sample) -> Table {
    let rows = all.techniques().enumerate().filter_map(|(column, technique)| {
        let mut failed = all.cases.iter().filter_map(|scored| Some((scored, scored.rows[column].error.as_ref()?)));
        let (scored, problem) = failed.next()?;
        let message = problem.message.lines().next().unwrap_or_default();
        Some(vec![technique.into(), Cell::Count(1 + failed.count()), case_name(scored), message.into()])
    });
    Table {
        name: "errors",
        kind: None,
        title: "Errors".into(),
        note: "These count as empty rankings. The CSV and JSON formats hold every message.",
        columns: vec![
            TECHNIQUE,
            Column("cases", "Cases"),
            Column("case", "The first"),
            Column("message", "Its message"),
        ],
        rows: rows.collect(),
    }
}

fn case_name(scored: &Scored) -> Cell {
    Cell::Text(format!("{}/{}", scored.suite, scored.case.file))
}
