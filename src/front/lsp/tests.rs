//! URIs. `tests/editors.rs` drives the server itself.

use std::path::Path;

use gen_lsp_types::Uri;

use super::documents::{path_of, uri_of};

#[test]
#[cfg(unix)]
fn uris_and_paths_convert_both_ways() {
    let path = Path::new("/my files/é 100%#?.dfy");
    let uri = uri_of(path);
    assert_eq!(uri.0, "file:///my%20files/%C3%A9%20100%25%23%3F.dfy");
    assert_eq!(path_of(&uri), path);
    for spelling in ["file:///a%2Bb.dfy", "file:///a+b.dfy", "file:/a%2bb.dfy", "file://localhost/a+b.dfy"] {
        assert_eq!(path_of(&Uri(spelling.into())), Path::new("/a+b.dfy"), "{spelling}");
    }
}
