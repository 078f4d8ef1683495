//! Test suites as Dafny methods.
