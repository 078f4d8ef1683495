//! The settings of an analysis. They are fixed for its lifetime, so no query has to track them.

use std::path::PathBuf;

/// All but the technique, of which one analysis can be asked for several.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub tools: ToolUse,
    /// Where evidence is stored; `None` is the platform's user cache folder.
    pub cache: Option<PathBuf>,
    pub seed: u64,
    /// Multiplies every search budget. Positive.
    pub effort: f64,
    /// Names and values for the `param`s of rules. Each applies to the techniques that declare it.
    pub parameters: Vec<(String, String)>,
    /// The Dafny executable; `None` looks on `PATH`.
    pub dafny: Option<PathBuf>,
    /// Passed on to `dafny verify`.
    pub dafny_options: Vec<String>,
    /// Collects failing paths by blocking one branch a run, instead of one copy a path in a single run.
    pub blocking: bool,
    /// The most paths to examine in one member; `None` leaves it to `effort`.
    pub max_paths: Option<usize>,
    /// 3 or 4; `None` takes it from `dafny_options`, and is otherwise 4.
    pub function_syntax: Option<u8>,
}

/// Whether outside programs may be started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolUse {
    /// Starts them when the cache has no answer.
    Run,
    /// Replays cached runs; a miss is an error.
    Offline,
    /// Does without their evidence.
    Never,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            tools: ToolUse::Run,
            cache: None,
            seed: 0,
            effort: 1.0,
            parameters: Vec::new(),
            dafny: None,
            dafny_options: Vec::new(),
            blocking: false,
            max_paths: None,
            function_syntax: None,
        }
    }
}
