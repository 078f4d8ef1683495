//! A row for each case and technique, for a spreadsheet or a data frame.

use std::io::{self, Write};

use crate::front::evaluation::metrics::{Scope, Ties};
use crate::front::evaluation::results::{Results, Row, SCHEMA, Scored, Setup};

pub fn write(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let options = serde_json::to_string(&results.setup.options)?;
    let rows = results.cases.iter().flat_map(|scored| scored.rows.iter().map(move |row| (scored, row)));
    for (index, (scored, row)) in rows.enumerate() {
        let fields = fields(&results.setup, &options, scored, row);
        if index == 0 {
            writer.write_record(fields.iter().map(|field| field.0)).map_err(unwrap_io)?;
        }
        writer.write_record(fields.iter().map(|field| &field.1)).map_err(unwrap_io)?;
    }
    writer.flush()
}

/// Keeps the kind of an I/O error, so that a closed pipe is still recognized.
fn unwrap_io(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

fn fields(setup: &Setup, options: &str, scored: &Scored, row: &Row) -> Vec<(&'static str, String)> {
    let number = |value: Option<u32>| value.map(|value| value.to_string()).unwrap_or_default();
    let list = |lines: &[u32]| lines.iter().map(u32::to_string).collect::<Vec<_>>().join(" ");
    let exam = |scope| row.exam(scored.size, scope, Ties::AsRanked).to_string();
    let suite = setup.suites.iter().find(|suite| suite.name == scored.suite);
    let technique = setup.techniques.iter().find(|technique| *technique.name == *row.technique);
    vec![
        ("suite", text(&scored.suite)),
        ("file", text(&scored.case.file)),
        ("kind", scored.case.kind.name().to_owned()),
        ("class", text(&scored.case.class)),
        ("program", text(&scored.program)),
        ("labelled", list(&scored.case.lines)),
        ("technique", text(&row.technique)),
        ("ranked", row.ranked.to_string()),
        ("top", list(&row.top)),
        ("rank", number(row.first.map(|position| position.rank))),
        ("rank_best", number(row.first.map(|position| position.best))),
        ("rank_worst", number(row.first.map(|position| position.worst))),
        ("rank_any", number(row.any)),
        ("exam_file", exam(Scope::File)),
        ("exam_method", exam(Scope::Method)),
        ("exam_file_executable", exam(Scope::ExecutableInFile)),
        ("exam_method_executable", exam(Scope::ExecutableInMethod)),
        ("file_lines", scored.size.lines.to_string()),
        ("file_executable", scored.size.executable.to_string()),
        ("method_lines", number(row.method.map(|size| size.lines))),
        ("method_executable", number(row.method.map(|size| size.executable))),
        ("witness", row.witness.to_string()),
        ("error", text(row.error.as_ref().map_or("", |problem| &problem.message))),
        ("schema", SCHEMA.to_string()),
        ("faultline", text(&setup.faultline)),
        ("tools", text(&scored.tools.join("; "))),
        ("seed", setup.seed.to_string()),
        ("options", options.to_owned()),
        ("suite_hash", text(suite.map_or("", |suite| &suite.hash))),
        ("technique_hash", text(technique.map_or("", |technique| &technique.hash))),
    ]
}

/// Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first.
fn text(value: &str) -> String {
    if value.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{value}") } else { value.to_owned() }
}
