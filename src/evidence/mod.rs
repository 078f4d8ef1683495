//! Producers of evidence. `suite`, `change` and `verifier` serve several; the others know nothing of each other.

pub mod change;
pub mod contracts;
pub mod model;
pub mod paths;
pub mod proofs;
pub mod repairs;
pub mod runs;
pub mod slices;
pub mod snapshots;
pub mod suite;
pub mod verifier;
