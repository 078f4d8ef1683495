//! The evidence layer.

pub mod paths;
pub mod verifier;
