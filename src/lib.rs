//! Finds out why a Dafny program does not verify: a failing input, the guilty lines, and a fix.
//!
//! ```
//! use std::path::Path;
//!
//! use faultline::{Analysis, Options, Technique, ToolUse};
//!
//! let cache = tempfile::tempdir()?;
//! let mut analysis =
//!     Analysis::new(Options { tools: ToolUse::Never, cache: Some(cache.path().into()), ..Options::default() });
//! let (path, text) = (Path::new("next.dfy"), "method Next(n: int) returns (r: int) ensures r > n\n{ r := n - 1; }");
//! analysis.set_text(path, text.into());
//! let report = analysis.locate(path, &Technique::builtin("auto")?)?;
//! assert_eq!(report.ranking[0].location.line, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dafny;
mod datalog;
mod evidence;
mod front;
mod queries;
mod ranking;
mod tools;

#[doc(hidden)]
pub use front::command_line::run as run_command_line;
pub use queries::{Analysis, Error, Options, Report, Technique, ToolUse, report};
