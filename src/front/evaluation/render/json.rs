//! The whole result, streamed with a line for each table and case so that two results can be compared with `diff`.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::front::evaluation::results::{Results, SCHEMA};
use crate::front::evaluation::tables::{Cell, Table};

pub fn write(out: &mut dyn Write, results: &Results, tables: &[Table]) -> io::Result<()> {
    writeln!(out, "{{\"schema\":{SCHEMA},")?;
    writeln!(out, "\"setup\":{},", json!(results.setup))?;
    writeln!(out, "\"tools\":{},", json!(results.tools()))?;
    writeln!(out, "\"shard\":{},", json!(results.shard))?;
    write_list(out, "tables", tables.iter().map(table))?;
    writeln!(out, ",")?;
    write_list(out, "cases", results.cases.iter())?;
    writeln!(out, "}}")
}

fn write_list(out: &mut dyn Write, key: &str, items: impl Iterator<Item = impl Serialize>) -> io::Result<()> {
    write!(out, "\"{key}\":[")?;
    for (index, item) in items.enumerate() {
        out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut *out, &item)?;
    }
    write!(out, "]")
}

fn table(table: &Table) -> Value {
    let object = |row: &Vec<Cell>| -> Map<_, _> {
        table.columns.iter().zip(row).map(|(column, cell)| (column.0.to_owned(), json!(cell))).collect()
    };
    let rows: Vec<_> = table.rows.iter().map(object).collect();
    json!({"name": table.name, "kind": table.kind, "title": table.title, "rows": rows})
}
