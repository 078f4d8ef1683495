//! Source text in a spacing of its own, so that evidence which quotes it stays equal across edits to the layout.

use rustc_hash::FxHashSet;

use crate::dafny::syntax::ast::{ExprKind, UnaryOp};
use crate::dafny::syntax::lexer::TokenKind;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::{Member, Program, Span};

/// A node's text on one line.
pub fn canonical(program: &Program, member: &Member, syntax: Syntax) -> String {
    let file = program.file(member.file);
    let (mut operators, mut bars): (Vec<Span>, FxHashSet<u32>) = Default::default();
    syntax.for_each(&mut |node| {
        let Syntax::Expr(expr) = node else { return };
        match &expr.kind {
            ExprKind::Binary(operator, ..) => operators.push(operator.span),
            ExprKind::Chain(_, all) => operators.extend(all.iter().map(|operator| operator.span)),
            ExprKind::Unary(UnaryOp::Size, _) => bars.extend([expr.span.start, expr.span.end - 1]),
            _ => {}
        }
    });
    let starts: FxHashSet<u32> = operators.iter().map(|operator| operator.start).collect();
    let ends: FxHashSet<u32> = operators.iter().map(|operator| operator.end).collect();
    let mut text = String::new();
    let (mut space_after, mut after_word) = (false, false);
    for token in file.tokens_in(syntax.span()) {
        let (word, start) = (file.text(token.span), token.span.start);
        let is_word = token.kind != TokenKind::Symbol;
        let is_spaced =
            matches!(&*word, ":=" | ":|" | ":-" | "::" | "=>" | "->" | "then" | "else" | "as" | "is" | "case")
                || (word == "|" && !bars.contains(&start));
        let opens_operator = starts.contains(&start);
        if !text.is_empty() && (space_after || is_spaced || opens_operator || (is_word && after_word) || word == "{:") {
            text.push(' ');
        }
        text.push_str(&word);
        let is_keyword = matches!(
            &*word,
            "if" | "while" | "match" | "return" | "assert" | "requires" | "ensures" | "invariant" | "decreases"
        );
        space_after = is_spaced || is_keyword || matches!(&*word, "," | ";" | ":") || ends.contains(&token.span.end);
        after_word = is_word;
    }
    text
}
