//! The operators that labelled suites are made with.

mod operator;

pub use operator::Operator;
