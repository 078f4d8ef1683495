//! The JSON format: one object on one line for each file, so that a batch is JSON Lines.

use std::io::{self, Write};

use crate::queries::report::{Report, SCHEMA};

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    serde_json::to_writer(&mut *out, report)?;
    writeln!(out)
}

/// Stands in a batch for a file that gave no report.
pub fn write_error(out: &mut dyn Write, file: &str, message: &str) -> io::Result<()> {
    writeln!(out, "{}", serde_json::json!({ "schema": SCHEMA, "file": file, "error": message }))
}
