//! Tab-separated tables, as written by hand or saved by a spreadsheet.
//!
//! Plain tables may have stray quotes, which a CSV reader would take for the start of a cell that never ends. Here a
//! cell counts as quoted only if it is well formed.

/// The trimmed cells of each row that has any text, with the line on which it starts.
pub fn rows(text: &str) -> Vec<(usize, Vec<String>)> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n") + "\n";
    let (mut rest, mut line) = (text.as_str(), 1);
    let mut rows = vec![(line, Vec::new())];
    while let Some(plain) = rest.find(['\t', '\n']) {
        let (cell, length) = quoted(rest).unwrap_or_else(|| (rest[..plain].to_owned(), plain));
        line += rest[..=length].matches('\n').count();
        if let Some((_, cells)) = rows.last_mut() {
            cells.push(cell.trim().to_owned());
        }
        if rest[length..].starts_with('\n') {
            rows.push((line, Vec::new()));
        }
        rest = &rest[length + 1..];
    }
    rows.retain(|(_, cells)| cells.iter().any(|cell| !cell.is_empty()));
    rows
}

/// The quoted cell that `text` starts with, and its length there.
fn quoted(text: &str) -> Option<(String, usize)> {
    let mut rest = text.strip_prefix('"')?.split_once('"')?.1;
    while let Some(after_doubled) = rest.strip_prefix('"') {
        rest = after_doubled.split_once('"')?.1;
    }
    let length = text.len() - rest.len();
    rest.starts_with(['\t', '\n']).then(|| (text[1..length - 1].replace("\"\"", "\""), length))
}
