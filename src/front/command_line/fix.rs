//! `faultline fix PATH`

use std::path::PathBuf;

use super::{Outcome, note, print_data};
use crate::front::cancellation::Cancellation;
use crate::front::fixing::{self, Request, Spelling};
use crate::front::options::AnalysisArgs;
use crate::front::render::json;
use crate::queries::{Analysis, Options};

const SPELLING: Spelling =
    Spelling { write: "--write", allow_contract_changes: "--allow-contract-changes", edit_only: "--edit-only" };

#[derive(clap::Args)]
#[group(id = "fix")]
pub struct Args {
    /// A Dafny file, or a project's `dfyconfig.toml`
    #[arg(value_name = "PATH")]
    path: PathBuf,
    /// Also apply the diff, if Dafny has verified it
    #[arg(long)]
    write: bool,
    /// Also add a `requires`, or change a function that a contract is written in
    #[arg(long)]
    allow_contract_changes: bool,
    /// Edit only this member or these lines; may be repeated
    #[arg(long, value_name = "MEMBER|FILE:A-B")]
    edit_only: Vec<String>,
    /// Print the report, with all its fixes, as JSON instead of a diff
    #[arg(long, value_name = "FORMAT", value_parser = ["diff", "json"], default_value = "diff")]
    format: String,
    #[command(flatten)]
    analysis: AnalysisArgs,
}

impl Args {
    pub fn run(self) -> Outcome {
        let analysis = Analysis::new(Options { fixing: true, edit_only: self.edit_only, ..self.analysis.options() });
        let request = Request {
            path: &self.path,
            write: self.write,
            allow_contract_changes: self.allow_contract_changes,
            within: None,
        };
        let fixed = fixing::fix(analysis.fresh(), &request, &Cancellation::default())?;
        fixed.report.notes.iter().for_each(|text| note(text));
        print_data(|out| if self.format == "json" { json::write(out, &fixed.report) } else { fixed.write_diff(out) })?;
        if fixed.report.failures.is_empty() {
            analysis.check_readable(&self.path)?;
        }
        fixed.remarks(&SPELLING).iter().for_each(|text| note(text));
        Ok(u8::from(!fixed.verifies()))
    }
}
