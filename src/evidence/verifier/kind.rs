//! Sorting Dafny's error messages into kinds of obligation.

use serde::{Deserialize, Serialize};

/// What Dafny could not prove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ObligationKind {
    Postcondition,
    Precondition,
    InvariantOnEntry,
    InvariantMaintained,
    /// An `assert`, a `calc` step, or the conclusion of a `forall` statement.
    Assertion,
    /// An index, a slice, a map's key, a size, or the bounds of a `for` loop.
    Bounds,
    /// Division by zero, `null`, a destructor on the wrong constructor, or `:|` without a solution.
    PartialOperation,
    /// A value outside a subset type or newtype.
    TypeRange,
    Termination,
    /// A write outside `modifies` or a read outside `reads`.
    Frame,
    MissingCase,
    Unassigned,
    /// The solver ran out of time or resources.
    NoVerdict,
    Other,
}

use ObligationKind::*;

/// The first fragment found decides. Fragments leave out "might not" and "could not", which differ between versions.
const FRAGMENTS: &[(&str, ObligationKind)] = &[
    ("parent trait", Other),
    ("of forall statement", Assertion),
    ("yield-ensures", Postcondition),
    ("postcondition", Postcondition),
    ("precondition", Precondition),
    ("maintained by the loop", InvariantMaintained),
    ("loop invariant", InvariantOnEntry),
    ("assertion", Assertion),
    ("calculation step", Assertion),
    ("decreases", Termination),
    ("termination", Termination),
    ("modifies clause", Frame),
    ("reads clause", Frame),
    ("definite-assignment", Unassigned),
    ("missing case", MissingCase),
    ("cover all possibilities", MissingCase),
    ("subset constraints", TypeRange),
    ("type constraint", TypeRange),
    ("be converted", TypeRange),
    ("might overflow", TypeRange),
    ("might underflow", TypeRange),
    ("must be an integer", TypeRange),
    ("out of range", Bounds),
    ("lower bound", Bounds),
    ("upper bound", Bounds),
    ("in domain", Bounds),
    ("array size", Bounds),
    ("sequence size", Bounds),
    ("shift amount", Bounds),
    ("division by zero", PartialOperation),
    ("null", PartialOperation),
    ("constructed by", PartialOperation),
    ("look like the pattern", PartialOperation),
    ("such-that predicate", PartialOperation),
];

impl ObligationKind {
    pub(super) fn of_message(message: &str) -> Self {
        // Quoted parts are the user's names, which may be any word.
        let words = message.split(' ').filter(|word| !word.starts_with('\'')).collect::<Vec<_>>().join(" ");
        FRAGMENTS.iter().find(|(fragment, _)| words.contains(fragment)).map_or(Other, |&(_, kind)| kind)
    }

    /// The name in reports and in rules.
    pub fn name(self) -> &'static str {
        match self {
            Postcondition => "postcondition",
            Precondition => "precondition",
            InvariantOnEntry => "invariant-entry",
            InvariantMaintained => "invariant-maintained",
            Assertion => "assertion",
            Bounds => "bounds",
            PartialOperation => "partial-operation",
            TypeRange => "type-range",
            Termination => "termination",
            Frame => "frame",
            MissingCase => "missing-case",
            Unassigned => "unassigned",
            NoVerdict => "no-verdict",
            Other => "other",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::dafny::Answer;
    use crate::tools::dafny::tests::recorded_answer;

    #[test]
    fn every_version_sorts_the_recorded_messages_alike() {
        let lines: [(&[u32], ObligationKind); 10] = [
            (&[8, 47, 48], Assertion),
            (&[9, 49], Other),
            (&[10], Precondition),
            (&[11, 12, 13, 14, 15, 30, 31, 32], Bounds),
            (&[16, 17, 18, 26, 33], PartialOperation),
            (&[19, 20, 21, 22, 23, 24], TypeRange),
            (&[27, 28, 29], MissingCase),
            (&[34, 35], Unassigned),
            (&[36, 37, 38, 39, 40], Frame),
            (&[41, 42, 43, 44, 45, 46], Termination),
        ];
        for version in ["4.7.0", "4.8.1", "4.9.1", "4.10.0", "4.11.0"] {
            let Answer::Checked { errors, .. } = recorded_answer(version, "messages") else { panic!() };
            for (line, kind) in lines.iter().flat_map(|(lines, kind)| lines.iter().map(move |line| (*line, *kind))) {
                let error = errors.iter().find(|error| error.at.as_ref().unwrap().line == line).unwrap();
                assert_eq!(ObligationKind::of_message(&error.message), kind, "{version}: {}", error.message);
            }
        }
    }

    #[test]
    fn a_quoted_name_does_not_decide_the_kind() {
        let kind = ObligationKind::of_message;
        assert_eq!(kind("value does not satisfy the subset constraints of 'assertion'"), TypeRange);
        assert_eq!(kind("result of operation might violate subset type constraint for 'decreases'"), TypeRange);
        assert_eq!(kind("variable 'postcondition', which is subject to definite-assignment rules"), Unassigned);
    }
}
