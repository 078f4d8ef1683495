//! daikon
