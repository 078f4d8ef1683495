//! The datalog layer.
