//! Fault localization for Dafny programs.

pub mod dafny;
pub mod datalog;
pub mod evidence;
pub mod front;
pub mod queries;
pub mod ranking;
pub mod tools;
