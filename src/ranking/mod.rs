//! The ranking layer.
