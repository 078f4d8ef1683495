//! Writes results in each output format.

mod csv;
mod html;
mod json;
mod text;

use std::io::{self, Write};
use std::path::Path;

use clap::ValueEnum;

use super::results::Results;
use super::tables::{self, Section, Table};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Tables for a terminal
    Text,
    /// A row for each case and technique
    Csv,
    /// The whole result, which --merge reads
    Json,
    /// One self-contained page, with box plots
    Html,
}

impl Format {
    pub fn of_file(path: &Path) -> Option<Format> {
        let extension = path.extension()?.to_str()?;
        Format::from_str(if extension == "txt" { "text" } else { extension }, true).ok()
    }
}

/// With no `sections`, the format's usual ones are written.
pub fn write(out: &mut dyn Write, results: &Results, format: Format, sections: &[Section]) -> io::Result<()> {
    let build = |usual: fn(&Results) -> Vec<Section>| match sections {
        [] => tables::build(results, &usual(results)),
        chosen => tables::build(results, chosen),
    };
    match format {
        Format::Text => text::write(out, results, &build(Section::brief)),
        Format::Csv => csv::write(out, results),
        Format::Json => json::write(out, results, &build(Section::full)),
        Format::Html => html::write(out, results, &build(Section::full)),
    }
}

fn heading(table: &Table) -> String {
    table.kind.map_or_else(|| table.title.clone(), |kind| format!("{}: {}", kind.name(), table.title))
}

/// The versions and the seed, in one line.
fn provenance(results: &Results) -> String {
    let mut parts = vec![format!("faultline {}", results.setup.faultline)];
    parts.extend(results.tools().into_iter().map(str::to_owned));
    parts.push(format!("seed {}", results.setup.seed));
    parts.extend(results.shard.map(|shard| format!("shard {shard} only")));
    parts.join(", ")
}
