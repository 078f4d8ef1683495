//! Paths as URIs.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode, utf8_percent_encode};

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

/// The path of a `file:` URI.
pub fn path(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let local = ["///", "//localhost/"].iter().find_map(|prefix| Some(format!("/{}", rest.strip_prefix(prefix)?)));
    let path = percent_decode_str(local.as_deref().unwrap_or(rest)).decode_utf8_lossy().into_owned();
    Some(match path.as_bytes() {
        [b'/', _, b':', ..] if cfg!(windows) => PathBuf::from(&path[1..]),
        _ => PathBuf::from(path),
    })
}
