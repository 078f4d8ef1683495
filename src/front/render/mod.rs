//! Turns a `Report` into each output format, one file per format.

pub mod json;
pub mod snippet;
pub mod text;

#[cfg(test)]
mod tests;
