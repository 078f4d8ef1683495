//! The encodings in which a user's files are saved. As in Dafny, a byte order mark tells them apart, and a file
//! without one is UTF-8. All other modules see UTF-8, with the mark kept as its first character.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
    Utf32Le,
    Utf32Be,
}

/// The text of a file as saved, with U+FFFD for what does not decode.
pub fn text(saved: &[u8]) -> Cow<'_, str> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&saved.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let utf32 = |unit: fn([u8; 4]) -> u32| -> String {
        let units = saved.as_chunks().0.iter().copied().map(unit);
        units.map(|unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    match Encoding::of(saved) {
        Encoding::Utf8 => String::from_utf8_lossy(saved),
        Encoding::Utf16Le => utf16(u16::from_le_bytes).into(),
        Encoding::Utf16Be => utf16(u16::from_be_bytes).into(),
        Encoding::Utf32Le => utf32(u32::from_le_bytes).into(),
        Encoding::Utf32Be => utf32(u32::from_be_bytes).into(),
    }
}

/// As [`text`], but a file that needs no decoding keeps every byte, valid or not.
pub fn decode(saved: &[u8]) -> Cow<'_, [u8]> {
    if Encoding::of(saved) == Encoding::Utf8 { saved.into() } else { text(saved).into_owned().into_bytes().into() }
}

impl Encoding {
    pub fn of(saved: &[u8]) -> Encoding {
        match saved {
            [0xFF, 0xFE, 0, 0, ..] => Encoding::Utf32Le,
            [0, 0, 0xFE, 0xFF, ..] => Encoding::Utf32Be,
            [0xFF, 0xFE, ..] => Encoding::Utf16Le,
            [0xFE, 0xFF, ..] => Encoding::Utf16Be,
            _ => Encoding::Utf8,
        }
    }

    /// The reverse of [`decode`], for a file that was valid.
    pub fn encode(self, decoded: &[u8]) -> Vec<u8> {
        let text = String::from_utf8_lossy(decoded);
        match self {
            Encoding::Utf8 => decoded.to_vec(),
            Encoding::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Encoding::Utf32Le => text.chars().map(u32::from).flat_map(u32::to_le_bytes).collect(),
            Encoding::Utf32Be => text.chars().map(u32::from).flat_map(u32::to_be_bytes).collect(),
        }
    }
}
