//! The JSON format: one object on one line for each file, so that a batch is JSON Lines.

use std::io::{self, Write};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RestrictFormats;
use serde::Serialize;

use super::Problem;
use crate::queries::report::{Report, SCHEMA};

/// One line of the output of `faultline --format json`.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "faultline report")]
enum Line<'a> {
    Report(&'a Report),
    /// Stands in a batch for a file that gave no report.
    Problem {
        #[schemars(extend("const" = SCHEMA))]
        schema: u32,
        #[serde(flatten)]
        problem: &'a Problem,
    },
}

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    write_line(out, &Line::Report(&report.as_saved()))
}

pub fn write_problem(out: &mut dyn Write, problem: &Problem) -> io::Result<()> {
    write_line(out, &Line::Problem { schema: SCHEMA, problem })
}

/// It is derived from the types that are written, so it cannot drift from them.
pub fn write_schema(out: &mut dyn Write) -> io::Result<()> {
    // Strict validators refuse formats such as `uint32`.
    let settings = SchemaSettings::draft2020_12().for_serialize().with_transform(RestrictFormats::default());
    let schema = settings.into_generator().into_root_schema_for::<Line>();
    serde_json::to_writer_pretty(&mut *out, &schema)?;
    writeln!(out)
}

fn write_line(out: &mut dyn Write, line: &Line) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    writeln!(out)
}
