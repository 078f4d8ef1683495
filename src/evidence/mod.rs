//! Producers of evidence. `suite`, `change` and `verifier` serve several; the others know nothing of each other.

pub mod contracts;
pub mod model;
pub mod paths;
pub mod proofs;
pub mod snapshots;
pub mod verifier;
