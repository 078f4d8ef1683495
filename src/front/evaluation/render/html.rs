//! One page with every table and the box plots. It has no script and loads nothing.

use std::io::{self, Write};

use html_escape::encode_text;

use crate::front::evaluation::results::Results;
use crate::front::evaluation::statistics::BoxPlot;
use crate::front::evaluation::suite::Kind;
use crate::front::evaluation::tables::{self, Table};

pub fn write(out: &mut dyn Write, results: &Results, tables: &[Table]) -> io::Result<()> {
    let suites: Vec<&str> = results.setup.suites.iter().map(|suite| suite.name.as_str()).collect();
    let title = format!("Fault localization on {}", encode_text(&suites.join(", ")));
    writeln!(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">")?;
    writeln!(out, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">")?;
    writeln!(out, "<title>{title}</title>\n<style>\n{}</style>", include_str!("page.css"))?;
    writeln!(out, "<h1>{title}</h1>\n<p class=\"note\">{}</p>", encode_text(&super::provenance(results)))?;
    let plots = tables::box_plots(results);
    for table in tables {
        write_table(out, table)?;
        if let Some((kind, plots)) = plots.iter().find(|(kind, _)| table.name == "figures" && table.kind == Some(*kind))
        {
            write_plots(out, *kind, plots)?;
        }
    }
    let setup = serde_json::to_string_pretty(&results.setup)?;
    writeln!(out, "<h2>Setup</h2>\n<pre>{}</pre>\n</html>", encode_text(&setup))
}

fn write_table(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    let class = |column| if table.is_text(column) { " class=\"text\"" } else { "" };
    let classes: Vec<&str> = (0..table.columns.len()).map(class).collect();
    writeln!(out, "<h2>{}</h2>\n<div class=\"scroll\"><table>", encode_text(&super::heading(table)))?;
    write!(out, "<thead><tr>")?;
    for (column, class) in table.columns.iter().zip(&classes) {
        write!(out, "<th scope=\"col\"{class}>{}</th>", column.1)?;
    }
    writeln!(out, "</tr></thead>")?;
    for row in &table.rows {
        write!(out, "<tr>")?;
        for (cell, class) in row.iter().zip(&classes) {
            write!(out, "<td{class}>{}</td>", encode_text(&cell.to_string()))?;
        }
        writeln!(out, "</tr>")?;
    }
    writeln!(out, "</table></div>")?;
    if table.note.is_empty() { Ok(()) } else { writeln!(out, "<p class=\"note\">{}</p>", table.note) }
}

fn write_plots(out: &mut dyn Write, kind: Kind, plots: &[(&str, BoxPlot)]) -> io::Result<()> {
    const WIDTH: f64 = 640.0;
    const ROW: usize = 30;
    let longest_name = plots.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let left = 16.0 + 8.5 * longest_name as f64;
    let x = |exam: f64| format!("{:.1}", left + exam * WIDTH);
    let bottom = ROW * plots.len();

    let title = format!("{}: The spread of EXAM at file scope", kind.name());
    let (width, height) = (left + WIDTH + 20.0, bottom + 24);
    writeln!(out, "<h2>{title}</h2>")?;
    writeln!(out, r#"<svg role="img" aria-label="{title}" width="{width}" viewBox="0 0 {width} {height}">"#)?;
    for exam in (0..=10).map(|tenths| f64::from(tenths) / 10.0) {
        writeln!(out, r#"<path class="grid" d="M{} 0V{bottom}"/>"#, x(exam))?;
        writeln!(out, r#"<text x="{}" y="{}" text-anchor="middle">{exam:.1}</text>"#, x(exam), bottom + 18)?;
    }
    for (index, (name, plot)) in plots.iter().enumerate() {
        let (name, y) = (encode_text(name), index * ROW + ROW / 2);
        let BoxPlot { low, lower_quartile, median, upper_quartile, high } = *plot;
        let figures = format!("median {median:.3}, quartiles {lower_quartile:.3} and {upper_quartile:.3}");
        let [low, lower, median, upper, high] = [low, lower_quartile, median, upper_quartile, high].map(x);
        writeln!(out, "<g><title>{name}: {figures}</title>")?;
        writeln!(out, r#"<text x="{}" y="{}" text-anchor="end">{name}</text>"#, left - 12.0, y + 4)?;
        writeln!(out, r#"<path class="whisker" d="M{low} {0}v10m0 -5H{high}m0 -5v10"/>"#, y - 5)?;
        writeln!(out, r#"<path class="box" d="M{lower} {}H{upper}v18H{lower}z"/>"#, y - 9)?;
        writeln!(out, r#"<path class="median" d="M{median} {}v18"/></g>"#, y - 9)?;
    }
    let note =
        "Boxes span the quartiles. Whiskers end at the last case within 1.5 box lengths; outliers are not drawn.";
    writeln!(out, "</svg>\n<p class=\"note\">{note}</p>")
}
