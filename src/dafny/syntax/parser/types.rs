//! Types, type parameters, variables and patterns.

use super::expressions::Context;
use super::{Parsed, Parser};
use crate::dafny::syntax::ast::{Name, Pattern, Type, Variable};
use crate::dafny::syntax::lexer::TokenKind;

impl Parser<'_> {
    /// `seq<int>`, `(int, bool)`, `M.T<A> -> B`
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        self.nested(|parser| {
            let mut parts = if parser.at("(") {
                parser.enclosed("(", ")", |parser| {
                    parser.eat("ghost");
                    parser.ty()
                })?
            } else {
                vec![parser.named_type()?]
            };
            if parser.eat("->") || parser.eat("-->") || parser.eat("~>") {
                return Ok(Type::Arrow(parts, Box::new(parser.ty()?)));
            }
            Ok(if parts.len() == 1 { parts.remove(0) } else { Type::Tuple(parts) })
        })
    }

    pub(super) fn named_type(&mut self) -> Parsed<Type> {
        if !self.is_name(0) && !self.at_any(&["seq", "set", "iset", "multiset", "map", "imap"]) {
            return self.expected("a type");
        }
        let mut path = vec![self.take_name()];
        let mut arguments = Vec::new();
        loop {
            // In `x as int < y` the `<` is an operator.
            if self.at("<") && !matches!(path[0].text.as_str(), "int" | "nat" | "real" | "char" | "bool") {
                arguments = self.attempt(Self::type_arguments).unwrap_or_default();
            }
            // A constructor's name, as in `new C.2`, may be digits.
            if !(self.at(".") && (self.is_name(1) || self.token(1).kind == TokenKind::Int)) {
                return Ok(Type::Named(path, arguments));
            }
            self.bump();
            path.push(self.take_name());
        }
    }

    pub(super) fn type_arguments(&mut self) -> Parsed<Vec<Type>> {
        self.enclosed("<", ">", Self::ty)
    }

    /// `<+T(==, !new) extends Base, U>`, if present.
    pub(super) fn type_params(&mut self) -> Parsed<Vec<Name>> {
        if !self.at("<") {
            return Ok(Vec::new());
        }
        self.enclosed("<", ">", |parser| {
            parser.attributes()?;
            if parser.at_any(&["+", "-", "*", "!"]) {
                parser.bump();
            }
            let name = parser.name()?;
            parser.characteristics()?;
            while parser.eat("extends") {
                parser.ty()?;
            }
            Ok(name)
        })
    }

    /// `(==, 0, !new)`, any number of times.
    pub(super) fn characteristics(&mut self) -> Parsed<()> {
        while self.at("(") {
            self.enclosed("(", ")", |parser| {
                parser.eat("!");
                Ok(parser.bump())
            })?;
        }
        Ok(())
    }

    /// `x` or `x: T`
    pub(super) fn variable(&mut self, ghost: bool) -> Parsed<Variable> {
        let name = self.name()?;
        self.variable_named(name, ghost)
    }

    /// As [`Parser::variable`], but the name may be digits.
    pub(super) fn field(&mut self, ghost: bool) -> Parsed<Variable> {
        let name = self.name_or_digits()?;
        self.variable_named(name, ghost)
    }

    fn variable_named(&mut self, name: Name, ghost: bool) -> Parsed<Variable> {
        let ty = if self.eat(":") { Some(self.ty()?) } else { None };
        Ok(Variable { id: self.id(), name, ghost, is_assumption: false, ty, value: None })
    }

    /// `(ghost x: T := default, ...)`. A datatype's fields may lack names.
    pub(super) fn formals(&mut self) -> Parsed<Vec<Variable>> {
        self.enclosed("(", ")", |parser| {
            parser.at_attributes()?;
            parser.attributes()?;
            let mut ghost = false;
            while parser.at_any(&["ghost", "new", "nameonly"]) || (parser.at("older") && parser.is_name(1)) {
                ghost |= parser.at("ghost");
                parser.bump();
            }
            parser.attributes()?;
            let mut name = Name { text: String::new(), span: parser.token(0).span };
            if parser.peek(1) == b":" {
                name = parser.name_or_digits()?;
                parser.bump();
            }
            let ty = Some(parser.ty()?);
            let value = if parser.eat(":=") { Some(Box::new(parser.enclosed_expr()?)) } else { None };
            Ok(Variable { id: parser.id(), name, ghost, is_assumption: false, ty, value })
        })
    }

    /// What follows `case`: patterns joined by `|`.
    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        self.eat("|");
        let mut parts = self.separated("|", Self::single_pattern)?;
        Ok(if parts.len() == 1 { parts.remove(0) } else { Pattern::Either(parts) })
    }

    pub(super) fn single_pattern(&mut self) -> Parsed<Pattern> {
        self.nested(|parser| {
            parser.eat("ghost");
            if parser.at("(") {
                let mut parts = parser.enclosed("(", ")", Self::pattern)?;
                return Ok(if parts.len() == 1 { parts.remove(0) } else { Pattern::Tuple(parts) });
            }
            if parser.is_name(0) && parser.peek(1) == b"(" {
                return Ok(Pattern::Constructor(parser.take_name(), parser.enclosed("(", ")", Self::pattern)?));
            }
            let literal =
                matches!(parser.kind(), TokenKind::Int | TokenKind::Real | TokenKind::Char | TokenKind::String);
            if literal || parser.at_any(&["-", "true", "false", "null"]) {
                return Ok(Pattern::Literal(Box::new(parser.unary(Context::GUARD)?)));
            }
            Ok(Pattern::Name(parser.variable(false)?))
        })
    }
}
