//! The attributes by which a program gives its proofs more time.

use super::draft;
use crate::dafny::Program;
use crate::tools::dafny::TimeLimits;

/// The greatest of each kind, wherever it stands: a refinement inherits them.
pub(super) fn time_limits(program: &Program) -> TimeLimits {
    let mut limits = TimeLimits::default();
    for file in draft::file_ids(program).map(|id| program.file(id)) {
        for (index, pair) in file.tokens.windows(2).enumerate() {
            let limit = match (file.slice(pair[0].span), file.slice(pair[1].span)) {
                (b"{:", b"timeLimit") | (b"@", b"TimeLimit") => &mut limits.seconds,
                (b"{:", b"timeLimitMultiplier") | (b"@", b"TimeLimitMultiplier") => &mut limits.multiplier,
                _ => continue,
            };
            let rest = file.tokens[index + 2..].iter().map(|token| file.text(token.span));
            // Dafny ignores all but a literal, which may have brackets or the name `0 :=` before it.
            let literal = rest.take(4).take_while(|text| !matches!(&**text, "}" | ")")).last();
            // To Dafny, a limit of 0 is none.
            let value = literal.and_then(|text| number(&text)).map(|value| if value == 0 { u32::MAX } else { value });
            *limit = value.max(*limit);
        }
    }
    limits
}

fn number(literal: &str) -> Option<u32> {
    let digits = literal.replace('_', "");
    let value = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u128::from_str_radix(hex, 16));
    value.ok().map(|value| value.try_into().unwrap_or(u32::MAX))
}

#[test]
fn each_spelling_of_a_limit_is_read() {
    let limits = |head: &str| {
        let limits = time_limits(&super::tests::program(&format!("lemma {{:timeLimit 5}} A() {{}} {head} B() {{}}")));
        (limits.seconds, limits.multiplier)
    };
    assert_eq!(limits("lemma"), (Some(5), None));
    assert_eq!(limits("lemma {:timeLimit 1_200}"), (Some(1200), None));
    assert_eq!(limits("@TimeLimit(0x10) lemma"), (Some(16), None));
    assert_eq!(limits("lemma {:timeLimit 0}"), (Some(u32::MAX), None));
    assert_eq!(limits("lemma {:timeLimitMultiplier 7} {:timeLimit N}"), (Some(5), Some(7)));
    assert_eq!(limits("@TimeLimitMultiplier(3) lemma"), (Some(5), Some(3)));
}
