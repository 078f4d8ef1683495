//! Other tools' rankings, read from a CSV file with a row for each ranked line.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::encoding;
use crate::front::evaluation::metrics::Ranked;
use crate::front::evaluation::suite::Suite;
use crate::front::evaluation::{Error, digest};
use crate::sorting::SharedSort;

pub struct Imported {
    pub name: String,
    pub hash: String,
    /// By the position of the case among all cases.
    rankings: BTreeMap<usize, Vec<(u32, Option<f64>)>>,
}

#[derive(Deserialize)]
struct Record {
    tool: String,
    suite: Option<String>,
    file: String,
    line: u32,
    score: Option<f64>,
}

impl Imported {
    /// The tools in order of their first row.
    pub fn load(path: &Path, suites: &[Suite]) -> Result<Vec<Imported>, Error> {
        let bytes = fs::read(path).map_err(Error::reading(path))?;
        parse(&bytes, suites).map_err(|(line, problem)| Error::Table { path: path.to_owned(), line, problem })
    }

    /// Highest score first, and in the order of the rows where scores are equal or missing.
    pub fn ranking(&self, case: usize) -> Vec<Ranked> {
        let mut lines = self.rankings.get(&case).cloned().unwrap_or_default();
        // Adding zero makes -0 equal to 0.
        let key = |score: Option<f64>| score.unwrap_or(f64::NEG_INFINITY) + 0.0;
        lines.order_by(|a, b| key(b.1).total_cmp(&key(a.1)));
        let previous_scores = std::iter::once(None).chain(lines.iter().map(|line| line.1));
        let ranked = |(&(line, score), previous): (&(u32, Option<f64>), _)| Ranked {
            line,
            tied: score.is_some() && score == previous,
        };
        lines.iter().zip(previous_scores).map(ranked).collect()
    }
}

/// A mistake comes with its line.
fn parse(bytes: &[u8], suites: &[Suite]) -> Result<Vec<Imported>, (usize, String)> {
    const REMEDY: &str = "the columns are tool, file, line and optionally score and suite";
    let mut cases: BTreeMap<&str, Vec<(&str, usize)>> = BTreeMap::new();
    for (index, (suite, case)) in
        suites.iter().flat_map(|suite| suite.cases.iter().map(move |case| (suite, case))).enumerate()
    {
        cases.entry(&case.file).or_default().push((&suite.name, index));
    }
    let hash = digest(bytes);
    // The reader counts only line feeds when it tells where a row is.
    let text = encoding::text(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).flexible(true).from_reader(text.as_bytes());
    let header = reader.headers().map_err(|error| (1, error.to_string()))?;
    let header: csv::StringRecord = header.iter().map(str::to_lowercase).collect();
    let mut tools: Vec<Imported> = Vec::new();
    for row in reader.records() {
        let mut row = row.map_err(|error| (1, error.to_string()))?;
        let place = row.position().map_or(1, |position| position.line() as usize);
        (row.len()..header.len()).for_each(|_| row.push_field(""));
        let record: Record = row.deserialize(Some(&header)).map_err(|error| match error.kind() {
            csv::ErrorKind::Deserialize { err, .. } => (place, format!("{}; {REMEDY}", err.kind())),
            _ => (place, error.to_string()),
        })?;
        if record.tool.is_empty() || record.line == 0 || record.score.is_some_and(f64::is_nan) {
            return Err((
                place,
                "a row needs a tool's name, a line counted from 1, and a score that is not NaN".into(),
            ));
        }
        let named = cases.get(record.file.as_str()).into_iter().flatten();
        let mut named = named.filter(|(suite, _)| record.suite.as_deref().is_none_or(|wanted| wanted == *suite));
        let case = match (named.next(), named.next()) {
            (Some(&(_, case)), None) => case,
            (None, _) => return Err((place, format!("no case is called `{}`; write it as in cases.tsv", record.file))),
            _ => return Err((place, format!("several suites have a `{}`; add a column `suite`", record.file))),
        };
        let tool = tools.iter().position(|tool| tool.name == record.tool).unwrap_or_else(|| {
            tools.push(Imported { name: record.tool, hash: hash.clone(), rankings: BTreeMap::new() });
            tools.len() - 1
        });
        tools[tool].rankings.entry(case).or_default().push((record.line, record.score));
    }
    if tools.is_empty() { Err((1, format!("there are no rankings; {REMEDY}"))) } else { Ok(tools) }
}
