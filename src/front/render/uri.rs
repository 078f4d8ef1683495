//! Paths as URIs.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The `file:` URI of an absolute path.
pub fn absolute(path: &Path) -> String {
    let encoded = if cfg!(windows) {
        let path = path.to_string_lossy().replace(r"\\?\UNC\", "//").replace(r"\\?\", "").replace('\\', "/");
        format!("{}{}", if path.starts_with('/') { "" } else { "/" }, utf8_percent_encode(&path, ESCAPED))
    } else {
        percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED).to_string()
    };
    format!("file:{}{encoded}", if encoded.starts_with("//") { "" } else { "//" })
}

/// The reference for a relative path.
pub fn relative(path: &Path) -> String {
    let segments = path.iter().map(|name| percent_encode(name.as_encoded_bytes(), ESCAPED).to_string());
    segments.collect::<Vec<_>>().join("/")
}
