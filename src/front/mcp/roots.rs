//! The folders in which an agent may have files written: the working directory and the client's roots.

use std::path::PathBuf;

use serde_json::Value;

use crate::front::render::uri;

/// `listed` is the result of `roots/list`, or null. Links are resolved, and what does not exist is left out.
pub fn writable(listed: &Value) -> Vec<PathBuf> {
    let roots = listed["roots"].as_array().into_iter().flatten();
    let roots = roots.filter_map(|root| uri::path(root["uri"].as_str()?)).filter(|path| path.is_absolute());
    roots.chain([".".into()]).filter_map(|path| path.canonicalize().ok()).collect()
}
