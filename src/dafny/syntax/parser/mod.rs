//! Recursive descent over the tokens: a function per production, a file per area.

mod declarations;
mod expressions;
mod primaries;
mod statements;
mod types;

use super::ast::{Attribute, Expr, ExprKind, File, Name, Stmt};
use super::lexer::{self, Token, TokenKind};
use super::nodes::NodeId;
use crate::cancellation::checkpoint;
use crate::dafny::{Dialect, Span};

/// Deeper nesting is refused, so that no later pass over the tree can overflow its stack.
pub const MAX_DEPTH: u32 = 400;
/// The terms of a sum and the arms of an `else if` chain are not nested, but each is a level of the tree all the same.
const MAX_ROW: u32 = 5_000;
/// The search for repairs grows faster than a member does.
const MAX_MEMBER_TOKENS: usize = 50_000;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    /// The member that this made unreadable.
    pub member: Option<String>,
    /// The text may be valid Dafny, but it is past a limit of size or nesting.
    pub is_limit: bool,
}

type Parsed<T> = Result<T, Box<SyntaxError>>;

pub fn parse_file(bytes: &[u8], tokens: &[Token], dialect: Dialect) -> (File, Vec<SyntaxError>) {
    let mut parser = Parser::new(bytes, tokens, dialect, 0);
    let file = parser.file();
    (file, parser.errors)
}

/// Reads an expression on its own. Ids are taken from `next_id`, so that it can join a member's tree.
pub fn parse_expr(text: &str, next_id: &mut u32) -> Option<Expr> {
    fragment(text, next_id, |parser| parser.right_side())
}

/// As [`parse_expr`], for any number of statements.
pub fn parse_stmts(text: &str, next_id: &mut u32) -> Option<Vec<Stmt>> {
    fragment(text, next_id, |parser| parser.stmts())
}

fn fragment<T>(text: &str, next_id: &mut u32, parse: impl FnOnce(&mut Parser) -> Parsed<T>) -> Option<T> {
    let tokens = lexer::tokenize(text.as_bytes());
    let mut parser = Parser::new(text.as_bytes(), &tokens, Dialect::default(), *next_id);
    let result = parse(&mut parser).ok().filter(|_| parser.kind() == TokenKind::End)?;
    *next_id = parser.next_id;
    Some(result)
}

struct Parser<'a> {
    bytes: &'a [u8],
    tokens: &'a [Token],
    dialect: Dialect,
    position: usize,
    next_id: u32,
    depth: u32,
    row: u32,
    errors: Vec<SyntaxError>,
}

impl<'a> Parser<'a> {
    fn new(bytes: &'a [u8], tokens: &'a [Token], dialect: Dialect, next_id: u32) -> Parser<'a> {
        Parser { bytes, tokens, dialect, position: 0, next_id, depth: 0, row: 0, errors: Vec::new() }
    }

    fn token(&self, ahead: usize) -> Token {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    fn kind(&self) -> TokenKind {
        self.token(0).kind
    }

    fn peek(&self, ahead: usize) -> &'a [u8] {
        &self.bytes[self.token(ahead).span.range()]
    }

    fn at(&self, text: &str) -> bool {
        self.peek(0) == text.as_bytes()
    }

    fn at_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.at(text))
    }

    /// Whether the next two tokens are these, with nothing between them.
    fn at_joined(&self, first: &str, second: &str) -> bool {
        self.at(first) && self.peek(1) == second.as_bytes() && self.token(0).span.end == self.token(1).span.start
    }

    fn is_name(&self, ahead: usize) -> bool {
        self.token(ahead).kind == TokenKind::Word && !is_reserved(self.peek(ahead))
    }

    fn bump(&mut self) -> Span {
        let span = self.token(0).span;
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        span
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.bump();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<Span> {
        if self.at(text) { Ok(self.bump()) } else { self.expected(&format!("`{text}`")) }
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = match self.kind() {
            TokenKind::End => "the end of the file".to_owned(),
            TokenKind::Unknown if !self.peek(0).is_ascii() => {
                "a character that Dafny allows only in comments and strings, or text that is not saved as UTF-8"
                    .to_owned()
            }
            _ => {
                let text: String = String::from_utf8_lossy(self.peek(0)).chars().take(20).collect();
                format!("`{}`", text.escape_debug())
            }
        };
        let message = format!("expected {what}, found {found}");
        Err(Box::new(SyntaxError { span: self.token(0).span, message, member: None, is_limit: false }))
    }

    fn start(&self) -> u32 {
        self.token(0).span.start
    }

    /// From `start` to the end of the last token taken.
    fn since(&self, start: u32) -> Span {
        Span::new(start, self.tokens[self.position.saturating_sub(1)].span.end.max(start))
    }

    fn id(&mut self) -> NodeId {
        self.next_id += 1;
        NodeId(self.next_id - 1)
    }

    fn finish(&mut self, start: u32, kind: ExprKind) -> Expr {
        Expr { id: self.id(), span: self.since(start), kind }
    }

    /// Counts one more level of the tree; [`Parser::nested`] gives it back.
    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth <= MAX_DEPTH {
            return Ok(());
        }
        let message = format!("nested more deeply than the limit of {MAX_DEPTH} levels");
        Err(Box::new(SyntaxError { span: self.token(0).span, message, member: None, is_limit: true }))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        checkpoint();
        let outer = (self.depth, self.row);
        let result = self.descend().and_then(|()| parse(self));
        (self.depth, self.row) = outer;
        result
    }

    /// Counts one more link of a row; [`Parser::nested`] gives it back.
    fn lengthen(&mut self) -> Parsed<()> {
        self.row += 1;
        if self.row <= MAX_ROW {
            return Ok(());
        }
        let message = format!("more operators, `else if`s or steps in a row than the limit of {MAX_ROW}");
        Err(Box::new(SyntaxError { span: self.token(0).span, message, member: None, is_limit: true }))
    }

    /// Reads the rest of a row, which lies no deeper than what came before it.
    fn rest_of_row<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = (self.depth, self.row);
        self.depth = self.depth.saturating_sub(1);
        let result = self.lengthen().and_then(|()| parse(self));
        (self.depth, self.row) = outer;
        result
    }

    /// Tries a production that contains no expression, and takes nothing if it fails.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let saved = (self.position, self.next_id);
        let result = parse(self).ok();
        if result.is_none() {
            (self.position, self.next_id) = saved;
        }
        result
    }

    /// As [`Parser::attempt`], but never takes anything.
    fn looks_like(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<bool>) -> bool {
        let saved = (self.position, self.next_id);
        let result = parse(self).unwrap_or(false);
        (self.position, self.next_id) = saved;
        result
    }

    fn separated<T>(&mut self, separator: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn enclosed<T>(&mut self, open: &str, close: &str, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let items = if self.at(close) { Vec::new() } else { self.separated(",", item)? };
        self.expect(close)?;
        Ok(items)
    }

    fn name(&mut self) -> Parsed<Name> {
        if self.is_name(0) { Ok(self.take_name()) } else { self.expected("a name") }
    }

    /// Members, fields and parameters may also be named by digits.
    fn name_or_digits(&mut self) -> Parsed<Name> {
        if self.kind() == TokenKind::Int { Ok(self.take_name()) } else { self.name() }
    }

    fn take_name(&mut self) -> Name {
        Name { text: String::from_utf8_lossy(self.peek(0)).into_owned(), span: self.bump() }
    }

    /// `{:name arguments}`, any number of times.
    fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.eat("{:") {
            let name = self.take_name().text;
            let mut arguments = Vec::new();
            if !self.at("}") {
                arguments = self.separated(",", Self::attribute_argument)?;
            }
            self.expect("}")?;
            attributes.push(Attribute { name, arguments });
        }
        Ok(attributes)
    }

    /// `@Name(arguments)`, any number of times, under the names of the older form.
    fn at_attributes(&mut self) -> Parsed<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.eat("@") {
            let name = match self.take_name().text.as_str() {
                "AutoRequires" => "autoReq".to_owned(),
                name => name.to_lowercase(),
            };
            let mut arguments = Vec::new();
            if self.at("(") {
                arguments = self.enclosed("(", ")", |parser| {
                    parser.argument_name();
                    parser.attribute_argument()
                })?;
            }
            attributes.push(Attribute { name, arguments });
        }
        Ok(attributes)
    }

    fn attribute_argument(&mut self) -> Parsed<String> {
        // Attributes are no part of the tree, so they use up no ids.
        let next_id = self.next_id;
        let span = self.enclosed_expr()?.span;
        self.next_id = next_id;
        Ok(String::from_utf8_lossy(&self.bytes[span.range()]).into_owned())
    }
}

#[rustfmt::skip]
fn is_reserved(word: &[u8]) -> bool {
    matches!(
        word,
        b"abstract" | b"allocated" | b"as" | b"assert" | b"assume" | b"break" | b"by" | b"calc" | b"case" | b"class"
            | b"codatatype" | b"const" | b"constructor" | b"continue" | b"datatype" | b"decreases" | b"else"
            | b"ensures" | b"exists" | b"expect" | b"export" | b"extends" | b"false" | b"for" | b"forall" | b"fresh"
            | b"function" | b"ghost" | b"if" | b"imap" | b"import" | b"in" | b"include" | b"invariant" | b"is"
            | b"iset" | b"iterator" | b"label" | b"lemma" | b"map" | b"match" | b"method" | b"modifies" | b"modify"
            | b"module" | b"multiset" | b"nameonly" | b"new" | b"newtype" | b"null" | b"old" | b"opened"
            | b"predicate" | b"print" | b"reads" | b"refines" | b"requires" | b"return" | b"returns" | b"reveal"
            | b"seq" | b"set" | b"static" | b"then" | b"this" | b"trait" | b"true" | b"twostate" | b"type"
            | b"unchanged" | b"var" | b"while" | b"witness" | b"yield" | b"yields"
    )
}
