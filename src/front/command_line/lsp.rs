//! `faultline lsp`

use super::Outcome;
use crate::front::lsp;
use crate::front::options::{AnalysisArgs, TechniqueArgs};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    technique: TechniqueArgs,
    /// How many suspect lines to mark for each failure
    #[arg(long, value_name = "N", default_value_t = 3)]
    top: usize,
    /// Accepted because many clients pass it; there is no other transport
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    analysis: AnalysisArgs,
}

impl Args {
    pub fn run(self) -> Outcome {
        Ok(lsp::serve(self.analysis.options(), self.technique.load(&self.analysis)?, self.top)?)
    }
}
