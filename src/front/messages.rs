//! What the language server and the MCP server ask of a message from their client.

use serde_json::Value;

/// Room for the largest source file, with every character escaped.
pub const MAX_BYTES: u64 = 64 << 20;

/// An editor's text may hold half of a surrogate pair, which Rust's strings cannot. It becomes U+FFFD, which is as
/// wide, so that no column moves.
pub fn parse(mut bytes: Vec<u8>) -> serde_json::Result<Value> {
    let mut at = 0;
    while at < bytes.len() {
        let rest = &mut bytes[at..];
        at += match (escaped_unit(rest), rest.get(6..).and_then(escaped_unit), &*rest) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000), _) => 12,
            (Some(0xD800..0xE000), ..) => overwrite(rest, r"\uFFFD"),
            (.., [0xED, 0xA0..0xC0, 0x80..0xC0, ..]) => overwrite(rest, "\u{FFFD}"),
            (.., [b'\\', ..]) => 2,
            _ => 1,
        };
    }
    serde_json::from_str(&String::from_utf8_lossy(&bytes))
}

fn escaped_unit(bytes: &[u8]) -> Option<u16> {
    let [b'\\', b'u', digits @ ..] = bytes else { return None };
    u16::from_str_radix(str::from_utf8(digits.get(..4)?).ok()?, 16).ok()
}

fn overwrite(bytes: &mut [u8], text: &str) -> usize {
    bytes[..text.len()].copy_from_slice(text.as_bytes());
    text.len()
}

#[test]
fn only_lone_surrogates_are_replaced() {
    let message = [br#""\ud83d\ude00 \ud83d \ude00\ud83d\ud83d\ude00 \\ud83d "#, &b"\xED\xA0\xBD\""[..]].concat();
    assert_eq!(parse(message).unwrap(), "😀 \u{FFFD} \u{FFFD}\u{FFFD}😀 \\ud83d \u{FFFD}");
    assert!(parse(br#""\ud8"#.into()).is_err());
}
