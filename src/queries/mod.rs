//! The chain of memoised queries from a file's bytes to its report, behind the one facade that every
//! front end calls. salsa is confined to this module.

mod error;
mod options;
pub mod report;

pub use error::Error;
pub use options::{Options, ToolUse};
pub use report::Report;
