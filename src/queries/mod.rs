//! The queries layer.
