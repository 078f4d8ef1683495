//! The front end of the rule language: text in, a checked and planned [`program::Program`] out.
//!
//! The build script includes this folder by path, so nothing here may name the rest of the crate.

mod declarations;
pub mod error;
mod expressions;
mod lexer;
pub mod load;
mod names;
mod parser;
mod plan;
pub mod program;
mod rules;
pub mod source;
mod strata;
mod syntax;

/// Sizes past which a rule file is refused. They also bound every recursion over its text.
pub mod limits {
    pub const FILE_BYTES: usize = 1 << 20;
    pub const FILES: usize = 200;
    pub const RELATIONS: usize = 2000;
    /// The standard library hashes tuples of up to twelve fields, and crepe's index keys are tuples.
    pub const COLUMNS: usize = 12;
    pub const ARGUMENTS: usize = 32;
    pub const CLAUSES: usize = 100;
    pub const NESTING: usize = 64;
}
