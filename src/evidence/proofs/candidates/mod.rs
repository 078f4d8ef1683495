//! Guesses at hints, likelier ones first. Most are false; runs discard those, and Dafny judges the rest.

pub mod corrections;
mod generalise;
pub mod invariants;
pub mod postconditions;
mod relations;
pub mod steps;
