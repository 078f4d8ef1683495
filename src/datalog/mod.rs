//! The rule language: typed Datalog with negation and aggregates. It knows nothing of Dafny.
//!
//! One front end (`language`) feeds two back ends. The build script compiles the files under `rules/` to crepe
//! (`generate`, run by `compiled`); any other file runs in the evaluator (`engine`). `docs/rule-language.md`
//! is the manual.

pub mod builtin;
mod catalogue;
mod compiled;
mod engine;
mod explain;
mod facts;
mod files;
mod language;
mod params;
mod rules;
#[cfg(test)]
mod tests;

pub use catalogue::{Column, FileInfo, ParamInfo, RelationInfo};
pub use explain::{Derivation, Premise, Support, Trace};
pub use facts::{Facts, Value};
pub use language::error::{Location, Mistake, RuleError};
pub use language::source::{Library, Loader, Source};
pub use params::Params;
pub use rules::{Difference, Ranking, Rules, SortKey};
