//! The dafny layer.
