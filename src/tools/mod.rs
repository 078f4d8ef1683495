//! The outside world: processes, the disk cache, and the programs that faultline drives.

pub mod cache;
pub mod dafny;
pub mod daikon;
pub mod model;
pub mod process;
pub mod solver;
