//! The `layout` relations, the only ones that comments and white space can change.

use super::{FactWriter, source};
use crate::dafny::{Place, Program, Span};

/// How much of a node's text is kept.
const CODE_TOKENS: usize = 40;

pub fn write(out: &mut FactWriter) {
    for member in out.members() {
        let lines = &out.program.file(member.file).lines;
        let nodes = source::nodes_in_order(member);
        for (id, node) in nodes.iter().filter_map(|&id| Some((id, member.node(id)?))) {
            out.add("Line", [member.place(id).into(), lines.line(node.span.start).into()]);
        }
        if out.wants("Code") {
            for place in nodes.iter().map(|&id| member.place(id)) {
                out.add("Code", [place.into(), code(out.program, place).as_str().into()]);
            }
        }
    }
}

/// The start of a node's text, on one line and without comments.
pub fn code(program: &Program, place: Place) -> String {
    let Some((file, span)) = program.locate(place) else { return String::new() };
    let file = program.file(file);
    match file.tokens_in(span).get(CODE_TOKENS) {
        Some(cut) => file.compact_text(Span::new(span.start, cut.span.start)) + " …",
        None => file.compact_text(span),
    }
}
