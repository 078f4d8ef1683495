//! The options that mean the same in every subcommand.

use std::path::PathBuf;
use std::time::Duration;

use crate::queries::{Error, Options, ProjectChoice, Technique, ToolUse};
use crate::tools::model::{Sampling, Settings};

#[derive(Clone, Debug, clap::Args)]
pub struct TechniqueArgs {
    /// How to rank; `faultline rules` lists the techniques
    #[arg(long, value_name = "NAME", default_value = "auto")]
    pub technique: String,
    /// Rank by the rules in this file instead
    #[arg(long, value_name = "FILE.dl", conflicts_with = "technique")]
    pub rules: Option<PathBuf>,
}

impl TechniqueArgs {
    /// Loads the technique, and checks that it has the parameters that `analysis` sets.
    pub fn load(&self, analysis: &AnalysisArgs) -> Result<Technique, Error> {
        let technique =
            self.rules.as_deref().map_or_else(|| Technique::builtin(&self.technique), Technique::from_file)?;
        Technique::check_parameters(std::slice::from_ref(&technique), &analysis.parameters)?;
        Ok(technique)
    }
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Analysis")]
pub struct AnalysisArgs {
    /// Check only this member, or those of this type or module; may be repeated
    #[arg(long = "member", value_name = "NAME")]
    pub members: Vec<String>,
    /// The project file [default: the nearest dfyconfig.toml above that includes the file]
    #[arg(long, value_name = "FILE.toml")]
    pub project: Option<PathBuf>,
    /// Look for no project file, as `dafny verify FILE` does
    #[arg(long, conflicts_with = "project")]
    pub no_project: bool,
    /// Let a project file that you did not name set any option, even one that starts a program or writes a file
    #[arg(long, conflicts_with = "no_project")]
    pub trust_project: bool,
    /// Start no outside program, and do without Dafny's evidence
    #[arg(long)]
    pub no_verifier: bool,
    /// Start no outside program, but replay cached runs; a miss is an error
    #[arg(long)]
    pub offline: bool,
    /// Where evidence is stored [default: the user's cache folder]
    #[arg(long, value_name = "DIR", env = "FAULTLINE_CACHE")]
    pub cache: Option<PathBuf>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Multiplies every search budget
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = positive, allow_negative_numbers = true)]
    pub effort: f64,
    /// Set a `param` of the rules; may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parameter)]
    pub parameters: Vec<(String, String)>,
    /// The Dafny executable, version 4.7 or later [default: `dafny` on PATH]
    #[arg(long, value_name = "FILE")]
    pub dafny: Option<PathBuf>,
    /// Stop a run of Dafny after this long [default: a minute, plus Dafny's own limit for each member]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub dafny_timeout: Option<u32>,
    /// Find failing paths by blocking one branch a run, which takes more runs of Dafny
    #[arg(long)]
    pub blocking: bool,
    /// The most paths to examine in one member
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub max_paths: Option<u16>,
    /// The version of Dafny's function syntax: 3 has `function method` [default: the project's, or 4]
    #[arg(long, value_name = "VERSION", value_parser = clap::value_parser!(u8).range(3..=4))]
    pub function_syntax: Option<u8>,
    /// Also solve the clauses of contracts with Z3 for test inputs [default: `z3` on PATH]
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, default_missing_value = "z3")]
    pub solver: Option<PathBuf>,
    /// Infer invariants with the real Daikon, which needs `java` on PATH
    #[arg(long, value_name = "daikon.jar")]
    pub daikon: Option<PathBuf>,
    /// Options for `dafny verify`
    #[arg(last = true, value_name = "DAFNY-OPTIONS")]
    pub dafny_options: Vec<String>,
    #[command(flatten)]
    pub model: ModelArgs,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Language model (only for the llm techniques)")]
pub struct ModelArgs {
    /// An OpenAI-compatible endpoint, to which the source is sent; its key is read from FAULTLINE_MODEL_KEY
    #[arg(long, value_name = "URL", requires = "model")]
    model_url: Option<String>,
    /// The model's name at the endpoint, under which its answers are cached
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The sampling temperature; `none` leaves the setting out
    #[arg(long, value_name = "T", default_value_t = Setting(Sampling::default().temperature), hide_short_help = true)]
    #[arg(value_parser = |text: &str| number_up_to(text, 2.0))]
    temperature: Setting,
    /// Sample from the likeliest tokens that add up to this probability; `none` leaves the setting out
    #[arg(long, value_name = "P", default_value_t = Setting(Sampling::default().top_p), hide_short_help = true)]
    #[arg(value_parser = |text: &str| number_up_to(text, 1.0))]
    top_p: Setting,
    /// Sample from this many tokens; 0 leaves the setting out
    #[arg(long, value_name = "N", default_value_t = Sampling::default().top_k, hide_short_help = true)]
    top_k: u32,
    /// The longest answer; 0 leaves the setting out
    #[arg(long, value_name = "N", default_value_t = Sampling::default().max_tokens, hide_short_help = true)]
    max_tokens: u32,
    /// Give up on a request after this long
    #[arg(long, value_name = "SECONDS", default_value_t = Settings::default().timeout.as_secs(), hide_short_help = true)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    model_timeout: u64,
}

/// A number, or `none`.
#[derive(Clone, Copy, Debug)]
struct Setting(Option<f64>);

impl std::fmt::Display for Setting {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0.map_or("none".into(), |number| number.to_string()))
    }
}

impl ModelArgs {
    fn settings(&self) -> Settings {
        let ModelArgs { temperature: Setting(temperature), top_p: Setting(top_p), top_k, max_tokens, .. } = *self;
        Settings {
            url: self.model_url.clone(),
            name: self.model.clone(),
            sampling: Sampling { temperature, top_p, top_k, max_tokens },
            timeout: Duration::from_secs(self.model_timeout),
        }
    }
}

impl AnalysisArgs {
    pub fn options(&self) -> Options {
        let tools = if self.no_verifier {
            ToolUse::Never
        } else if self.offline {
            ToolUse::Offline
        } else {
            ToolUse::Run
        };
        let project = match &self.project {
            Some(path) => ProjectChoice::Named(path.clone()),
            None if self.no_project => ProjectChoice::None,
            None => ProjectChoice::Nearest,
        };
        Options {
            tools,
            project,
            trust_project: self.trust_project,
            members: self.members.clone(),
            cache: self.cache.clone(),
            seed: self.seed,
            effort: self.effort,
            parameters: self.parameters.clone(),
            dafny: self.dafny.clone(),
            dafny_options: self.dafny_options.clone(),
            dafny_timeout: self.dafny_timeout.map(|seconds| Duration::from_secs(seconds.into())),
            blocking: self.blocking,
            max_paths: self.max_paths.map(usize::from),
            function_syntax: self.function_syntax,
            solver: self.solver.clone(),
            daikon: self.daikon.clone(),
            model: self.model.settings(),
            ..Options::default()
        }
    }
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|n: &f64| n.is_finite() && *n > 0.0).ok_or("expected a positive number, such as 0.5 or 10")
}

fn number_up_to(text: &str, most: f64) -> Result<Setting, String> {
    match text.parse().ok().filter(|n| (0.0..=most).contains(n)) {
        None if text != "none" => Err(format!("expected a number from 0 to {most}, or `none`")),
        number => Ok(Setting(number)),
    }
}

fn parameter(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as alpha=0.5")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
