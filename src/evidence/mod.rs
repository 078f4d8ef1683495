//! The evidence layer.
