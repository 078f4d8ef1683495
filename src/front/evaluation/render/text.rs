//! Tables for a terminal.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::front::evaluation::printable;
use crate::front::evaluation::results::Results;
use crate::front::evaluation::tables::Table;

pub fn write(out: &mut dyn Write, results: &Results, tables: &[Table]) -> io::Result<()> {
    writeln!(out, "{}", printable(&super::provenance(results)))?;
    tables.iter().try_for_each(|table| write_table(out, table))
}

fn write_table(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    let mut lines = vec![table.columns.iter().map(|column| column.1.to_owned()).collect::<Vec<_>>()];
    lines.extend(table.rows.iter().map(|row| row.iter().map(|cell| printable(&cell.to_string())).collect()));
    let layout: Vec<(usize, bool)> = (0..table.columns.len())
        .map(|column| (lines.iter().map(|line| line[column].width()).max().unwrap_or(0), table.is_text(column)))
        .collect();

    writeln!(out, "\n{}", printable(&super::heading(table)))?;
    for line in &lines {
        let padded = line.iter().zip(&layout).map(|(cell, &(width, is_text))| {
            let padding = " ".repeat(width - cell.width());
            if is_text { format!("  {cell}{padding}") } else { format!("  {padding}{cell}") }
        });
        writeln!(out, "{}", padded.collect::<String>().trim_end())?;
    }
    if table.note.is_empty() { Ok(()) } else { writeln!(out, "  {}", table.note) }
}
