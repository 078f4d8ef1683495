//! Tests that come from a contract rather than from the code.
//!
//! [`Goals`] asks a solver for an input in each class of a contract and at its boundaries,
//! [`Probe`] asks which results the contract allows for an input, and [`export`] writes tests as Dafny methods.

pub mod export;
mod goals;
mod probe;
mod symbolic;
#[cfg(test)]
mod tests;

pub use goals::Goals;
pub use probe::Probe;
