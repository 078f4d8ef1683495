//! What a project file may set when the user has not vouched for it.
//!
//! Some of Dafny's options start programs or write files, and opening a source must do neither at a stranger's word.
//! The lists follow `dafny verify --help-internal` of Dafny 4.11; an option that a later one adds is refused.

use crate::tools::dafny::ProjectOption;

const LANGUAGE: &[&str] = &[
    "allow-axioms",
    "allow-deprecation",
    "allow-external-contracts",
    "enforce-determinism",
    "function-syntax",
    "general-newtypes",
    "general-traits",
    "ignore-indentation",
    "quantifier-syntax",
    "raw-pointers",
    "reads-clauses-on-methods",
    "referrers",
    "relax-definite-assignment",
    "standard-libraries",
    "track-print-effects",
    "type-system-refresh",
    "unicode-char",
    "warn-missing-constructor-parentheses",
    "warn-shadowing",
];

/// `boogie`, `solver-option` and `prelude` change proofs too, but they pass any text on to Boogie and the solver.
const PROOF: &[&str] = &[
    "analyze-proofs",
    "cores",
    "default-function-opacity",
    "disable-nonlinear-arithmetic",
    "dont-verify-dependencies",
    "error-limit",
    "filter-symbol",
    "isolate-assertions",
    "manual-lemma-induction",
    "manual-triggers",
    "resource-limit",
    "suggest-proof-refactoring",
    "verification-time-limit",
    "verify-included-files",
    "warn-contradictory-assumptions",
    "warn-redundant-assumptions",
];

/// Common options that faultline overrides or that `dafny verify` does not take, so that trust would change nothing.
const WITHOUT_EFFECT: &[&str] = &[
    "allow-warnings",
    "extract-counterexample",
    "include-runtime",
    "json-output",
    "print-ranges",
    "show-snippets",
    "target",
    "warn-as-errors",
];

/// Takes out the options that need trust, and gives their names.
pub fn remove_untrusted(options: &mut Vec<ProjectOption>) -> Vec<String> {
    options.extract_if(.., |option| !is_allowed(option)).map(|(name, _)| name).collect()
}

fn is_allowed((name, values): &ProjectOption) -> bool {
    // Dafny reads each value as a command line, in which `@FILE` stands for that file's words.
    let is_plain = |value: &String| !value.starts_with(['@', '-', '[']);
    [LANGUAGE, PROOF, WITHOUT_EFFECT].iter().any(|list| list.contains(&name.as_str())) && values.iter().all(is_plain)
}
