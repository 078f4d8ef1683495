//! The stored form of an evaluation. It holds nothing that depends on the clock or the order of work, so that
//! merged shards equal a whole run.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Error;
use super::suite::Case;
use crate::sorting::SharedSort;

pub const SCHEMA: u32 = 1;

#[derive(Deserialize)]
pub struct Results {
    pub setup: Setup,
    pub shard: Option<Shard>,
    pub cases: Vec<Scored>,
}

/// What was asked for. The shards of one evaluation agree on all of it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub faultline: String,
    pub seed: u64,
    /// The options that can change a ranking.
    pub options: serde_json::Value,
    pub suites: Vec<SuiteRecord>,
    pub techniques: Vec<TechniqueRecord>,
    pub baseline: String,
    pub paper: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SuiteRecord {
    pub name: String,
    pub cases: usize,
    pub hash: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TechniqueRecord {
    pub name: String,
    /// Of the rules with their imports, or of the CSV file that another tool's rankings came from.
    pub hash: String,
}

/// A case with what each technique made of it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scored {
    /// The position among all cases of the evaluation, from 0.
    pub index: usize,
    pub suite: String,
    #[serde(flatten)]
    pub case: Case,
    pub program: String,
    pub size: Size,
    pub members: u32,
    /// The outside programs whose evidence was used, with their versions.
    pub tools: Vec<String>,
    /// One for each technique, in the order of the setup.
    pub rows: Vec<Row>,
}

/// How many lines a search could have to read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub lines: u32,
    pub executable: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub technique: Box<str>,
    /// The length of the ranking.
    pub ranked: u32,
    /// Its first five lines, with 0 for a line of another file.
    pub top: Box<[u32]>,
    /// Where the first labelled line stands.
    pub first: Option<Position>,
    /// The best rank of any labelled line.
    pub any: Option<u32>,
    /// The body of the failing member that holds the first labelled line.
    pub method: Option<Size>,
    /// Whether the report shows a failing input.
    pub witness: bool,
    /// With an error the ranking counts as empty.
    pub error: Option<Box<Problem>>,
}

/// Ranks count from 1. `best` and `worst` are the ends of the group of lines that tie with this one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub rank: u32,
    pub best: u32,
    pub worst: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub message: String,
    /// What `faultline locate` would have exited with.
    pub exit: u8,
}

/// Part `index` of `count`, from 1. Cases are dealt in turn, so that runs of slow ones are spread out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub fn holds(self, case: usize) -> bool {
        case % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        text.split_once('/')
            .and_then(|(index, count)| Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? }))
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("write I/N with I from 1 to N, as in 2/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

impl Scored {
    /// Whether stored data has the shape that the tables rely on.
    pub fn fits(&self, setup: &Setup) -> bool {
        self.rows.iter().map(|row| &*row.technique).eq(setup.techniques.iter().map(|technique| &*technique.name))
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.rows.iter().filter_map(|row| row.error.as_deref())
    }
}

impl Results {
    pub fn tools(&self) -> BTreeSet<&str> {
        self.cases.iter().flat_map(|scored| &scored.tools).map(String::as_str).collect()
    }

    pub fn technique(&self, name: &str) -> Option<usize> {
        self.setup.techniques.iter().position(|technique| technique.name == name)
    }

    /// Joins all the shards of one evaluation. A whole result passes through unchanged.
    pub fn merge(paths: &[PathBuf]) -> Result<Results, Error> {
        let whole = Shard { index: 1, count: 1 };
        let (first, others) = paths.split_first().ok_or_else(|| Error::Usage("name the results to merge".into()))?;
        let mut merged = Results::read(first)?;
        let Shard { index, count } = merged.shard.take().unwrap_or(whole);
        let mut seen = BTreeSet::from([index]);
        for path in others {
            let refuse = |problem: String| Err(Error::Results { path: path.clone(), problem });
            let part = Results::read(path)?;
            let shard = part.shard.unwrap_or(whole);
            if let Some(field) =
                difference(&merged.setup, &part.setup).or((shard.count != count).then(|| "shard".into()))
            {
                return refuse(format!("its `{field}` differs from {}'s; run all shards alike", first.display()));
            }
            if !seen.insert(shard.index) {
                return refuse(format!("shard {shard} is given twice; name each once"));
            }
            merged.cases.extend(part.cases);
        }
        if let Some(index) = (1..=count).find(|index| !seen.contains(index)) {
            let shard = Shard { index, count };
            return Err(Error::Usage(format!("shard {shard} is missing; run it with --shard {shard} and merge again")));
        }
        merged.cases.order_by_key(|scored| scored.index);
        let total = merged.setup.suites.iter().fold(0_usize, |total, suite| total.saturating_add(suite.cases));
        if !merged.cases.iter().map(|scored| scored.index).eq(0..total) {
            return Err(Error::Usage(format!(
                "the results do not hold each of their {total} cases once; run them again"
            )));
        }
        Ok(merged)
    }

    fn read(path: &Path) -> Result<Results, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            schema: u32,
        }
        let refuse = |problem: String| Error::Results { path: path.to_owned(), problem };
        let unreadable = |error| refuse(format!("{error}; --merge reads what `bench --format json` writes"));
        let saved = std::fs::read(path).map_err(Error::reading(path))?;
        let text = crate::encoding::text(&saved);
        let text = text.trim_start_matches('\u{feff}');
        let Versioned { schema } = serde_json::from_str(text).map_err(unreadable)?;
        if schema != SCHEMA {
            return Err(refuse(format!(
                "it has schema {schema}, not {SCHEMA}; merge with the faultline that wrote it"
            )));
        }
        let results: Results = serde_json::from_str(text).map_err(unreadable)?;
        if !results.cases.iter().all(|scored| scored.fits(&results.setup)) {
            return Err(refuse("its rows do not match its techniques; run it again".into()));
        }
        Ok(results)
    }
}

/// The name of the first field in which two setups differ.
fn difference(a: &Setup, b: &Setup) -> Option<String> {
    let (a, b) = (serde_json::to_value(a).ok()?, serde_json::to_value(b).ok()?);
    a.as_object()?.iter().find(|(field, value)| b.get(field) != Some(value)).map(|(field, _)| field.clone())
}
