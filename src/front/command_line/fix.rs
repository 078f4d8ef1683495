//! `faultline fix PATH`

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> super::Outcome {
        Err(super::Error::Usage("not built yet".into()))
    }
}
