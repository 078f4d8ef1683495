//! Edits of source bytes that leave every other byte alone.

use super::Span;
use crate::sorting::SharedSort;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn replace(span: Span, text: impl Into<String>) -> Edit {
        Edit { span, text: text.into() }
    }

    pub fn insert(offset: u32, text: impl Into<String>) -> Edit {
        Edit::replace(Span::at(offset), text)
    }
}

/// The edited bytes, or `None` if edits overlap or lie outside. Insertions at one offset keep their order.
pub fn apply(bytes: &[u8], edits: &[Edit]) -> Option<Vec<u8>> {
    let mut sorted: Vec<&Edit> = edits.iter().collect();
    sorted.order_by_key(|edit| edit.span);
    let mut result = Vec::with_capacity(bytes.len());
    let mut copied = 0;
    for edit in sorted {
        result.extend_from_slice(bytes.get(copied..edit.span.start as usize)?);
        result.extend_from_slice(edit.text.as_bytes());
        copied = edit.span.end as usize;
    }
    result.extend_from_slice(bytes.get(copied..)?);
    Some(result)
}
