//! Tests that come from a contract rather than from the code.
//!
//! [`classes`] splits a contract into cases. [`Goals`] asks a solver for an input in each case and at its boundaries,
//! [`Probe`] asks which results the contract allows for an input, and [`export`] writes tests as Dafny methods.

mod classes;
pub mod export;
mod goals;
mod probe;
mod symbolic;
#[cfg(test)]
mod tests;

pub use classes::{Class, Literal, classes};
pub use goals::Goals;
pub use probe::Probe;
