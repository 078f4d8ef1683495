//! `faultline bench`: ranks every case of labelled suites with several techniques, and compares them.

mod batch;
mod imported;
mod journal;
mod sizes;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use batch::Batch;
use imported::Imported;

use super::Error;
use super::render::{self, Format};
use super::results::{Results, Setup, Shard, SuiteRecord, TechniqueRecord};
use super::suite::Suite;
use super::tables::{Section, paper};
use crate::queries::{Analysis, Options, Technique, ToolUse};

#[derive(clap::Args)]
pub struct BenchArgs {
    /// Folders with a cases.tsv; with --merge, results in JSON
    #[arg(required = true, value_name = "SUITE")]
    paths: Vec<PathBuf>,
    /// Built-in techniques to compare [default: auto]
    #[arg(long = "technique", value_name = "A,B", value_delimiter = ',')]
    techniques: Vec<String>,
    /// A technique of your own; may be repeated
    #[arg(long, value_name = "FILE.dl")]
    rules: Vec<PathBuf>,
    /// Other tools' rankings, with the columns tool, file, line and optionally score; may be repeated
    #[arg(long, value_name = "FILE.csv")]
    rankings: Vec<PathBuf>,
    /// Add all the paper's techniques that can run, and lay out its Tables I to VII
    #[arg(long)]
    paper: bool,
    /// The technique that the others are tested against [default: the first]
    #[arg(long, value_name = "NAME")]
    baseline: Option<String>,
    /// Also store the evidence that these techniques do not use, for later runs with --offline
    #[arg(long, value_name = "WHAT", value_parser = ["all"])]
    gather: Option<String>,
    /// Only the first N cases
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// How many cases to work on at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Only part I of N, counted from 1; write it as JSON for --merge
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Join the results of all shards, or show a stored result again
    #[arg(long, conflicts_with_all = ["techniques", "rules", "rankings", "gather", "limit", "shard"])]
    merge: bool,
    /// The format on standard output
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Also write a .json, .csv, .html or .txt file; may be repeated
    #[arg(long = "output", short, value_name = "FILE", value_parser = output)]
    outputs: Vec<(PathBuf, Format)>,
    /// The tables to show [default: the main ones as text, and all but misses in JSON and HTML]
    #[arg(long, value_enum, value_name = "A,B", value_delimiter = ',')]
    tables: Vec<Section>,
}

impl BenchArgs {
    pub fn run(&self, options: &Options) -> Result<(), Error> {
        // Hours of work must not be lost to a mistyped folder.
        for (path, _) in &self.outputs {
            let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            tempfile::tempfile_in(folder).map_err(Error::writing(path))?;
        }
        if self.merge {
            let mut results = Results::merge(&self.paths)?;
            results.setup.paper |= self.paper;
            self.choose_baseline(&mut results.setup)?;
            return self.report(&results);
        }
        let batch = self.plan(options)?;
        let (results, journal) = batch.run(self.jobs)?;
        let outcome = self.report(&results);
        if let Some(journal) = journal.filter(|_| !matches!(outcome, Err(Error::Write { .. }))) {
            journal.remove();
        }
        outcome
    }

    fn plan<'a>(&self, options: &'a Options) -> Result<Batch<'a>, Error> {
        let analysis = Analysis::new(options.clone());
        let mut suites = self.paths.iter().map(|path| Suite::load(path)).collect::<Result<Vec<_>, _>>()?;
        if let Some(name) = repeated(suites.iter().map(|suite| &suite.name)) {
            return Err(Error::Usage(format!("two suites are called `{name}`; rename one folder")));
        }
        let mut imported = Vec::new();
        for path in &self.rankings {
            imported.extend(Imported::load(path, &suites)?);
        }
        let mut left = self.limit.map_or(usize::MAX, NonZeroUsize::get);
        for suite in &mut suites {
            suite.cases.truncate(left);
            left -= suite.cases.len();
        }
        if suites.iter().all(|suite| suite.cases.is_empty()) {
            return Err(Error::Usage("there are no cases; add rows to cases.tsv".into()));
        }

        let techniques = self.techniques(&analysis)?;
        Technique::check_parameters(&techniques, &options.parameters)?;
        let own = techniques.iter().map(|technique| (technique.name(), technique.fingerprint()));
        let records = own.chain(imported.iter().map(|tool| (tool.name.as_str(), tool.hash.clone())));
        let records: Vec<_> = records.map(|(name, hash)| TechniqueRecord { name: name.to_owned(), hash }).collect();
        if let Some(name) = repeated(records.iter().map(|record| &record.name)) {
            return Err(Error::Usage(format!("two techniques are called `{name}`; drop or rename one")));
        }
        let Some(first) = records.first() else {
            return Err(Error::Usage("none of the paper's techniques can run; the notes above say why".into()));
        };
        let record =
            |suite: &Suite| SuiteRecord { name: suite.name.clone(), cases: suite.cases.len(), hash: suite.hash() };
        let mut setup = Setup {
            faultline: env!("CARGO_PKG_VERSION").into(),
            seed: options.seed,
            options: recorded(options),
            suites: suites.iter().map(record).collect(),
            baseline: first.name.clone(),
            techniques: records,
            paper: self.paper,
        };
        self.choose_baseline(&mut setup)?;
        let (shard, gather) = (self.shard, self.gather.is_some());
        Ok(Batch { setup, shard, gather, suites, techniques, imported, options, analysis })
    }

    fn techniques(&self, analysis: &Analysis) -> Result<Vec<Technique>, Error> {
        let named = self.techniques.iter().map(|name| Technique::builtin(name));
        let mut techniques =
            named.chain(self.rules.iter().map(|path| Technique::from_file(path))).collect::<Result<Vec<_>, _>>()?;
        if techniques.is_empty() && self.rankings.is_empty() && !self.paper {
            techniques.push(Technique::builtin("auto")?);
        }
        techniques.iter().try_for_each(|technique| analysis.can_run(technique))?;
        if self.paper {
            for name in paper::TECHNIQUES.iter().filter(|name| !self.techniques.iter().any(|named| named == *name)) {
                match Technique::builtin(name).and_then(|technique| analysis.can_run(&technique).map(|()| technique)) {
                    Ok(technique) => techniques.push(technique),
                    Err(error) => {
                        let cause = error.to_string();
                        eprintln!("note: the rows of {name} stay empty: {}", cause.lines().next().unwrap_or_default());
                    }
                }
            }
        }
        Ok(techniques)
    }

    fn choose_baseline(&self, setup: &mut Setup) -> Result<(), Error> {
        let Some(baseline) = &self.baseline else { return Ok(()) };
        let names: Vec<&str> = setup.techniques.iter().map(|technique| technique.name.as_str()).collect();
        if !names.contains(&baseline.as_str()) {
            return Err(Error::Usage(format!(
                "the baseline `{baseline}` is not compared; choose one of {}",
                names.join(", ")
            )));
        }
        setup.baseline.clone_from(baseline);
        Ok(())
    }

    fn report(&self, results: &Results) -> Result<(), Error> {
        let write = |out: &mut dyn Write, format| {
            let mut out = BufWriter::new(out);
            render::write(&mut out, results, format, &self.tables).and_then(|()| out.flush())
        };
        for (path, format) in &self.outputs {
            File::create(path).and_then(|mut file| write(&mut file, *format)).map_err(Error::writing(path))?;
        }
        match write(&mut io::stdout().lock(), self.format) {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => {}
            written => written.map_err(Error::writing(Path::new("standard output")))?,
        }
        let exits = results.cases.iter().filter_map(|scored| scored.problems().map(|problem| problem.exit).max());
        match exits.clone().max() {
            Some(exit) => Err(Error::Cases { failed: exits.count(), all: results.cases.len(), exit }),
            None => Ok(()),
        }
    }
}

/// Replaying a run gives what the run gave, so being offline is not recorded.
fn recorded(options: &Options) -> serde_json::Value {
    let tools = if options.tools == ToolUse::Offline { ToolUse::Run } else { options.tools };
    serde_json::json!(Options { tools, ..options.clone() })
}

fn repeated<'a>(mut names: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = BTreeSet::new();
    names.find(|name| !seen.insert(*name))
}

fn output(text: &str) -> Result<(PathBuf, Format), &'static str> {
    let format = Format::of_file(Path::new(text)).ok_or("the name must end in .json, .csv, .html or .txt")?;
    Ok((text.into(), format))
}
