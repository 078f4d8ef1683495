//! Bytes to tokens. Keywords are plain words here, because many of Dafny's depend on context.

use logos::{Lexer, Logos};

use crate::cancellation::checkpoint;
use crate::dafny::Span;
use crate::dafny::source::BYTE_ORDER_MARK;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(utf8 = false)]
#[logos(skip br"[ \t\r\n\x0C]+")]
pub enum TokenKind {
    #[regex(br"[A-Za-z_?'][A-Za-z0-9_?']*", priority = 1)]
    Word,
    #[regex(br"[0-9](_?[0-9])*")]
    #[regex(br"0x[0-9A-Fa-f](_?[0-9A-Fa-f])*")]
    Int,
    #[regex(br"[0-9](_?[0-9])*\.[0-9](_?[0-9])*(e-?[0-9](_?[0-9])*)?")]
    #[regex(br"[0-9](_?[0-9])*e-?[0-9](_?[0-9])*")]
    Real,
    #[regex(r"'([^'\\\r\n]|\\.|\\u[0-9A-Fa-f]{4}|\\U\{[0-9A-Fa-f_]+\})'", priority = 9)]
    Char,
    #[regex(br#""([^"\\\r\n]|\\[^\r\n])*""#)]
    #[regex(br#"@"([^"]|"")*""#)]
    String,
    // `<<`, `>>`, `<-` and `!in` are two tokens each, as `seq<seq<T>>`, `x<-1` and `!inside` show.
    #[regex(br"<==>|==>|<==|-->|\.\.\.|:=|:\||:-|::|==|!=|<=|>=|&&|\|\||!!|=>|->|~>|\.\.|\{:")]
    #[regex(br"[-+*/%&|^!<>=.,;:(){}\[\]#@`]")]
    Symbol,
    #[token(b"//", line_comment)]
    #[token(b"/*", block_comment)]
    Comment,
    Unknown,
    End,
}

pub fn tokenize(bytes: &[u8]) -> Vec<Token> {
    let mut lexer = TokenKind::lexer(bytes);
    if bytes.starts_with(BYTE_ORDER_MARK) {
        lexer.bump(BYTE_ORDER_MARK.len());
    }
    let mut tokens: Vec<Token> = lexer
        .spanned()
        .inspect(|_| checkpoint())
        .map(|(kind, range)| Token {
            kind: kind.unwrap_or(TokenKind::Unknown),
            span: Span::new(range.start as u32, range.end as u32),
        })
        .filter(|token| token.kind != TokenKind::Comment)
        .collect();
    tokens.push(Token { kind: TokenKind::End, span: Span::at(bytes.len() as u32) });
    tokens
}

fn line_comment(lexer: &mut Lexer<TokenKind>) {
    lexer.bump(lexer.remainder().iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count());
}

/// Comments nest. As in Dafny, one that never closes ends with the file.
fn block_comment(lexer: &mut Lexer<TokenKind>) {
    let rest = lexer.remainder();
    let (mut depth, mut length) = (1, 0);
    while depth > 0 && length < rest.len() {
        match rest[length..] {
            [b'/', b'*', ..] => (depth, length) = (depth + 1, length + 2),
            [b'*', b'/', ..] => (depth, length) = (depth - 1, length + 2),
            _ => length += 1,
        }
    }
    lexer.bump(length);
}
