//! `faultline explain FILE:LINE`

use std::path::PathBuf;

use super::setup::Setup;
use super::{Outcome, print};
use crate::front::render::snippet::harmless;
use crate::queries::Explained;

#[derive(clap::Args)]
pub struct Args {
    /// A line of a Dafny file, as the ranking names it
    #[arg(value_name = "FILE:LINE", value_parser = file_and_line)]
    place: (PathBuf, u32),
    #[command(flatten)]
    setup: Setup,
}

impl Args {
    pub fn run(self) -> Outcome {
        let (path, line) = &self.place;
        let (analysis, technique) = self.setup.open()?;
        let explanation = analysis.explain(path, *line, &technique)?;
        let (place, name) = (format!("{}:{line}", path.display()), technique.name());
        let lines: Vec<String> = explanation.ranked_lines.iter().map(u32::to_string).collect();
        let text = match explanation.found {
            Some(Explained { rank, reasons, keys, derivation }) => {
                let keys: Vec<_> = keys.iter().map(|(key, value)| format!("{key} = {value}")).collect();
                let reasons: String = reasons.iter().map(|reason| format!("  {reason}\n")).collect();
                format!("{name} ranks {place} at {rank}, by {}\n{reasons}\n{derivation}", keys.join(", "))
            }
            None if lines.is_empty() => format!("{name} ranks no line of {}", path.display()),
            None => format!("{name} does not rank {place}; it ranks lines {}", lines.join(", ")),
        };
        print(|out| text.lines().try_for_each(|line| writeln!(out, "{}", harmless(line))))?;
        Ok(0)
    }
}

fn file_and_line(text: &str) -> Result<(PathBuf, u32), &'static str> {
    let parsed = text.rsplit_once(':').and_then(|(file, line)| Some((file.into(), line.parse().ok()?)));
    parsed.filter(|&(_, line)| line > 0).ok_or("expected a file and a line from 1, such as sort.dfy:12")
}
