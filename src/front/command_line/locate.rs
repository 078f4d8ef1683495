//! `faultline [locate] PATH...`

use std::io;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::{Outcome, batch, fail, note, print, print_plain};
use crate::front::options::{AnalysisArgs, TechniqueArgs};
use crate::front::render::{json, text};
use crate::queries::report::Verdict;
use crate::queries::{self, Analysis, Report};

#[derive(clap::Args)]
#[group(id = "locate")]
pub struct Args {
    /// Dafny files, or folders to search for them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    technique: TechniqueArgs,
    #[arg(long, value_enum, default_value_t = Format::Text, help = "The form of the report")]
    format: Format,
    /// How many lines of the ranking to show [default: 5 as text, otherwise all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// How many files to analyse at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    analysis: AnalysisArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

const DEFAULT_TOP: usize = 5;

/// How the files of a batch ended.
#[derive(Default)]
struct Tally {
    verified: u64,
    failing: u64,
    not_verified: u64,
    errors: u64,
    /// The highest exit code of any of them.
    code: u8,
}

impl Args {
    pub fn run(self) -> Outcome {
        let technique = self.technique.load(&self.analysis)?;
        let analysis = Analysis::new(self.analysis.options());
        let is_batch = self.paths.len() > 1 || self.paths.iter().any(|path| path.is_dir());
        let files = batch::find_files(&self.paths);
        let mut tally = Tally::default();
        let locate = |file: &batch::Found| match &file.problem {
            Some(problem) => Err(queries::Error::Input(problem.clone())),
            None => analysis.fresh().locate(&file.path, &technique),
        };
        let ending = batch::for_each_in_order(&files, self.jobs, locate, |file, result| {
            let is_first = tally.reports() == 0;
            tally.add(&result);
            let shown = match result {
                Ok(report) => self.show(report, is_batch, is_first),
                Err(error) => self.show_error(&file.path, &error, is_batch),
            };
            shown.map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        match ending {
            ControlFlow::Break(error) if error.kind() != io::ErrorKind::BrokenPipe => return Err(error.into()),
            ControlFlow::Continue(()) if is_batch => note(&tally.summary()),
            _ => {}
        }
        Ok(tally.code)
    }

    fn show(&self, mut report: Report, is_batch: bool, is_first: bool) -> io::Result<()> {
        match self.format {
            Format::Text => print(|out| {
                if !is_first {
                    writeln!(out)?;
                }
                text::write(out, &report, self.top.unwrap_or(DEFAULT_TOP))
            })?,
            Format::Json => {
                report.ranking.truncate(self.top.unwrap_or(usize::MAX));
                let mut data = Vec::new();
                json::write(&mut data, &report)?;
                print_plain(&data)?;
            }
        }
        for text in &report.notes {
            note(&if is_batch { format!("{}: {text}", report.file) } else { text.clone() });
        }
        Ok(())
    }

    fn show_error(&self, path: &Path, error: &queries::Error, is_batch: bool) -> io::Result<()> {
        let (file, message) = (path.display().to_string(), error.to_string());
        let named = if message.contains(&file) { message.clone() } else { format!("{file}: {message}") };
        fail(&named, error.exit_code());
        if is_batch && self.format == Format::Json {
            let mut data = Vec::new();
            json::write_error(&mut data, &file, &message)?;
            print_plain(&data)?;
        }
        Ok(())
    }
}

impl Tally {
    fn add(&mut self, result: &Result<Report, queries::Error>) {
        let (count, code) = match result.as_ref().map(|report| report.verdict) {
            Ok(Verdict::Verified) => (&mut self.verified, 0),
            Ok(Verdict::NotVerified) => (&mut self.not_verified, 0),
            Ok(Verdict::Fails) => (&mut self.failing, 1),
            Err(error) => (&mut self.errors, error.exit_code()),
        };
        *count += 1;
        self.code = self.code.max(code);
    }

    fn reports(&self) -> u64 {
        self.verified + self.failing + self.not_verified
    }

    fn summary(&self) -> String {
        let counts = [
            (self.failing, "failing"),
            (self.verified, "verified"),
            (self.not_verified, "not verified"),
            (self.errors, "not analysed"),
        ];
        let parts: Vec<_> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, label)| format!("{n} {label}")).collect();
        format!("{}: {}", text::count(self.reports() + self.errors, "file"), parts.join(", "))
    }
}
