//! model

use super::Kind;

pub const KINDS: &[&dyn Kind] = &[];
