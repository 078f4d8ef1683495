//! The arguments of the subcommands that need a technique and an analysis, and nothing between them.

use crate::front::options::{AnalysisArgs, TechniqueArgs};
use crate::queries::{Analysis, Error, Options, Technique};

#[derive(clap::Args)]
pub struct Setup {
    #[command(flatten)]
    technique: TechniqueArgs,
    #[command(flatten)]
    analysis: AnalysisArgs,
}

impl Setup {
    pub fn load(&self) -> Result<(Options, Technique), Error> {
        Ok((self.analysis.options(), self.technique.load(&self.analysis)?))
    }

    pub fn open(&self) -> Result<(Analysis, Technique), Error> {
        self.load().map(|(options, technique)| (Analysis::new(options), technique))
    }
}
