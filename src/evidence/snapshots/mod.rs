//! Snapshots: which predicates are true where, in failing and in passing runs.

pub mod invariants;
pub mod state;
