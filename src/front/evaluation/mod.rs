//! Measures techniques on labelled suites (`bench`), and makes such suites (`mutate`).
//!
//! Labels and mutation operators stay in this module: nothing that ranks can see them.

mod bench;
mod code;
mod error;
mod metrics;
mod mutate;
mod render;
mod results;
mod statistics;
mod suite;
mod tables;
mod tsv;
mod workers;

pub use bench::BenchArgs;
pub use error::Error;
pub use mutate::MutateArgs;

/// A short hash that tells contents apart.
fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..16].to_owned()
}

/// Names and messages come from files, and must not steer a terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
