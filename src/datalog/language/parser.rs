//! Reads tokens into a syntax tree by recursive descent, stopping at the first mistake.

use super::error::{Mistake, RuleError};
use super::lexer::{self, Kind, Token};
use super::limits;
use super::program::{Fold, Literal};
use super::source::{Source, Span};
use super::syntax::{Aggregate, Atom, Clause, Declaration, Declared, Expression, File, Form, Import, Name, Rank, Rule};

type Parsed<T> = Result<T, RuleError>;

/// Every other keyword is one only where no variable could stand.
const RESERVED: [&str; 7] = ["let", "if", "then", "else", "true", "false", "_"];
const COMPARISON: u8 = 3;
const PREFIX: u8 = 6;

pub fn parse(source: &Source) -> Parsed<File<'_>> {
    let mut parser = Parser { source, tokens: lexer::tokens(source)?, at: 0, depth: 0 };
    let mut file = File { opening: parser.gap(), ..File::default() };
    while parser.peek(0).kind != Kind::End {
        parser.item(&mut file)?;
    }
    Ok(file)
}

struct Parser<'a> {
    source: &'a Source,
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn item(&mut self, file: &mut File<'a>) -> Parsed<()> {
        let comments = self.gap();
        let mut declare = |name, kind| file.declarations.push(Declaration { name, comments, kind });
        if self.at_atom(0) {
            file.rules.push(self.rule()?);
        } else if self.eat("import") {
            let path = self.take(Kind::Text, "a path in double quotes")?;
            let alias = if self.eat("as") { Some(self.variable("a lower-case name for the file")?) } else { None };
            file.imports.push(Import { path: lexer::unquote(path.text), span: path.span, alias });
        } else if self.eat("type") {
            declare(self.take(Kind::Upper, "a type name that starts with a capital")?, Declared::Type);
        } else if self.eat("param") {
            let name = self.variable("a lower-case name")?;
            self.expect("=")?;
            declare(name, Declared::Param(self.literal()?));
        } else if matches!(self.peek(0).text, "input" | "relation") {
            let is_input = self.advance().text == "input";
            let name = self.take(Kind::Upper, "a relation name that starts with a capital")?;
            let columns = self.parenthesized(Self::column)?;
            let evidence = if is_input {
                self.expect("from")?;
                Some(self.take(Kind::Lower, "the kind of evidence that supplies it")?.text)
            } else {
                None
            };
            declare(name, Declared::Relation { columns, evidence });
        } else if self.eat("rank") {
            let relation = self.qualified(Kind::Upper, "the relation to rank")?;
            self.expect("by")?;
            file.ranks.push(Rank { relation, keys: self.separated(Self::sort_key)? });
        } else {
            let keywords = ["import", "type", "param", "input", "relation", "rank"];
            return Err(self
                .expected("a declaration or a rule")
                .help(format!("start with a relation's capitalized name or with one of: {}", keywords.join(", ")))
                .suggest(self.peek(0).text, keywords));
        }
        self.expect(";")
    }

    fn column(&mut self) -> Parsed<(Name<'a>, Name<'a>)> {
        let name = self.take(Kind::Lower, "a column such as `score: Float`")?;
        self.expect(":")?;
        Ok((name, self.qualified(Kind::Upper, "a type such as `Int`, `Float` or `Text`")?))
    }

    fn sort_key(&mut self) -> Parsed<(Name<'a>, bool)> {
        let column = self.take(Kind::Lower, "a column name")?;
        match self.peek(0).text {
            "asc" | "desc" => Ok((column, self.advance().text == "desc")),
            _ => Err(self.expected("`asc` or `desc`")),
        }
    }

    fn rule(&mut self) -> Parsed<Rule<'a>> {
        let head = self.atom()?;
        let mut body = Vec::new();
        if self.peek(0).text == "<" && self.peek(1).text == "-" {
            self.at += 2;
            body = self.separated(Self::clause)?;
            if self.peek(0).text != ";" {
                return Err(self.missing("`,` or `;`"));
            }
        } else if self.peek(0).text != ";" {
            return Err(self.missing("`<-` or `;`").help("a rule reads `Head(x) <- Body(x);`"));
        }
        Ok(Rule { span: head.span.to(self.peek(0).span), head, body })
    }

    fn at_atom(&self, ahead: usize) -> bool {
        let ahead = if self.peek(ahead + 1).text == "." { ahead + 2 } else { ahead };
        self.peek(ahead).kind == Kind::Upper
    }

    fn atom(&mut self) -> Parsed<Atom<'a>> {
        let relation = self.qualified(Kind::Upper, "a relation")?;
        let arguments = self.parenthesized(|parser| parser.expression(0))?;
        Ok(Atom { relation, arguments, span: relation.span.to(self.previous()) })
    }

    fn clause(&mut self) -> Parsed<Clause<'a>> {
        if self.at_atom(0) {
            Ok(Clause::Atom(self.atom()?))
        } else if self.peek(0).text == "!" && self.at_atom(1) {
            self.advance();
            Ok(Clause::Negation(self.atom()?))
        } else if self.eat("let") {
            let target = self.variable("a variable")?;
            self.expect("=")?;
            match self.fold() {
                Some(fold) => Ok(Clause::Aggregate(target, self.nested(|parser| parser.aggregate(fold))?)),
                None => Ok(Clause::Let(target, self.expression(0)?)),
            }
        } else {
            Ok(Clause::Condition(self.expression(0)?))
        }
    }

    /// The aggregate that starts here, if one does: `max (a + b) : ..` is one, `max(a, b)` is not.
    fn fold(&self) -> Option<Fold> {
        let fold = match self.peek(0).text {
            "count" => return (self.peek(1).text == "{" || self.at_atom(1)).then_some(Fold::Count),
            "sum" => Fold::Sum,
            "min" => Fold::Min,
            "max" => Fold::Max,
            _ => return None,
        };
        if self.peek(1).kind != Kind::Symbol {
            return Some(fold);
        }
        let mut open = 0;
        for token in &self.tokens[self.at..] {
            match token.text {
                "(" => open += 1,
                ")" => open -= 1,
                ":" | "{" => return Some(fold),
                "," if open > 0 => {}
                "," | ";" | "}" => break,
                _ => {}
            }
        }
        None
    }

    fn aggregate(&mut self, fold: Fold) -> Parsed<Aggregate<'a>> {
        let keyword = self.advance();
        let mut value = None;
        if fold != Fold::Count {
            let example = |error: RuleError| error.help(format!("write `{} x : Relation(x)`", keyword.text));
            if self.at_atom(0) || self.peek(0).text == "{" {
                return Err(example(self.expected("the value to aggregate")));
            }
            value = Some(self.expression(0)?);
            self.expect(":").map_err(example)?;
        }
        let body = if self.eat("{") {
            let body = self.separated(Self::clause)?;
            self.expect("}")?;
            body
        } else {
            vec![Clause::Atom(self.atom()?)]
        };
        Ok(Aggregate { fold, value, body, span: keyword.span.to(self.previous()) })
    }

    /// Reads operators that bind at least as tightly as `weakest`.
    fn expression(&mut self, weakest: u8) -> Parsed<Expression<'a>> {
        let mut left = self.nested(Self::operand)?;
        let mut compared = false;
        loop {
            let strength = match self.peek(0).text {
                "||" => 1,
                "&&" => 2,
                "=" | "==" | "!=" | "<" | "<=" | ">" | ">=" => COMPARISON,
                "+" | "-" => 4,
                "*" | "/" | "%" => 5,
                _ => return Ok(left),
            };
            if strength < weakest {
                return Ok(left);
            }
            let operator = self.advance();
            if strength == COMPARISON && std::mem::replace(&mut compared, true) {
                let error = self.source.error(Mistake::Syntax, operator.span, "comparisons do not chain");
                return Err(error.help("write `a < b && b < c`"));
            }
            let start = left.span;
            let right = self.expression(strength + 1)?;
            left = self.apply(start, operator, vec![left, right])?;
        }
    }

    fn operand(&mut self) -> Parsed<Expression<'a>> {
        let token = self.peek(0);
        let form = match (token.kind, token.text) {
            (Kind::Number | Kind::Text, _) => Form::Literal(self.literal()?),
            (_, "-") if self.peek(1).kind == Kind::Number => Form::Literal(self.literal()?),
            (_, "-" | "!") => {
                let operator = self.advance();
                let operand = self.expression(PREFIX)?;
                return self.apply(token.span, operator, vec![operand]);
            }
            (_, "(") => {
                self.advance();
                let inner = self.expression(0)?;
                self.expect(")")?;
                return Ok(Expression { span: token.span.to(self.previous()), ..inner });
            }
            (_, "if") => return self.conditional(),
            (_, "true" | "false") => Form::Truth(self.advance().text == "true"),
            (_, "_") => {
                self.advance();
                Form::Wildcard
            }
            (Kind::Lower, _) if self.peek(1).text == "(" => {
                let function = self.advance();
                let arguments = self.parenthesized(|parser| parser.expression(0))?;
                return self.apply(token.span, function, arguments);
            }
            (Kind::Lower, _) if self.fold().is_some() && (self.at_atom(1) || self.peek(2).text == ":") => {
                let error = self.source.error(Mistake::Syntax, token.span, "an aggregate needs a `let` of its own");
                return Err(error.help(format!("write `let x = {} ..` and use `x` here", token.text)));
            }
            (Kind::Lower, text) if !RESERVED.contains(&text) => Form::Name(self.qualified(Kind::Lower, "a param")?),
            (Kind::Upper, _) => {
                return Err(self
                    .expected("a value")
                    .help("variables start in lower case; a relation is a clause of its own"));
            }
            _ => return Err(self.expected("a value")),
        };
        Ok(Expression { form, span: token.span.to(self.previous()), height: 0 })
    }

    fn conditional(&mut self) -> Parsed<Expression<'a>> {
        let keyword = self.advance();
        let condition = self.expression(0)?;
        self.expect("then")?;
        let chosen = self.expression(0)?;
        self.expect("else")?;
        let otherwise = self.expression(0)?;
        self.apply(keyword.span, keyword, vec![condition, chosen, otherwise])
    }

    fn apply(&self, start: Span, operator: Name<'a>, arguments: Vec<Expression<'a>>) -> Parsed<Expression<'a>> {
        let height = arguments.iter().map(|argument| argument.height + 1).max().unwrap_or(0);
        if height > limits::NESTING {
            return Err(self.too_deep(operator.span));
        }
        Ok(Expression { form: Form::Apply(operator, arguments), span: start.to(self.previous()), height })
    }

    fn literal(&mut self) -> Parsed<Literal> {
        if self.peek(0).kind == Kind::Text {
            return Ok(Literal::Text(lexer::unquote(self.advance().text).into()));
        }
        let sign = if self.eat("-") { "-" } else { "" };
        let number = self.take(Kind::Number, "a number or a text")?;
        let digits = format!("{sign}{}", number.text);
        let literal = if digits.contains(['.', 'e', 'E']) {
            digits.parse().ok().filter(|value: &f64| value.is_finite()).map(Literal::Float)
        } else {
            digits.parse().ok().map(Literal::Int)
        };
        literal.ok_or_else(|| self.source.error(Mistake::Limit, number.span, "this number does not fit in 64 bits"))
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth > limits::NESTING {
            return Err(self.too_deep(self.peek(0).span));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn too_deep(&self, span: Span) -> RuleError {
        let message = format!("this is nested more than {} deep", limits::NESTING);
        self.source.error(Mistake::Limit, span, message).help("name a part with `let`")
    }

    fn separated<T>(&mut self, read: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![read(self)?];
        while self.eat(",") {
            if items.len() == limits::CLAUSES {
                let message = format!("a list may have at most {} items", limits::CLAUSES);
                let error = self.source.error(Mistake::Limit, self.peek(0).span, message);
                return Err(error.help("move a part into a relation of its own"));
            }
            items.push(read(self)?);
        }
        Ok(items)
    }

    fn parenthesized<T>(&mut self, read: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.eat(")") {
            items.push(read(self)?);
            if !self.eat(",") && self.peek(0).text != ")" {
                return Err(self.missing("`,` or `)`"));
            }
        }
        Ok(items)
    }

    fn qualified(&mut self, kind: Kind, what: &str) -> Parsed<Name<'a>> {
        if self.peek(0).kind != Kind::Lower || self.peek(1).text != "." || self.peek(2).kind == Kind::End {
            return self.take(kind, what);
        }
        let alias = self.advance();
        self.advance();
        let name = self.take(kind, what)?;
        Ok(Name { alias: Some(alias.text), text: name.text, span: alias.span.to(name.span) })
    }

    fn variable(&mut self, what: &str) -> Parsed<Name<'a>> {
        if RESERVED.contains(&self.peek(0).text) { Err(self.expected(what)) } else { self.take(Kind::Lower, what) }
    }

    fn take(&mut self, kind: Kind, what: &str) -> Parsed<Name<'a>> {
        if self.peek(0).kind == kind { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.missing(&format!("`{text}`"))) }
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek(0).text == text;
        self.at += usize::from(found);
        found
    }

    fn advance(&mut self) -> Name<'a> {
        let token = self.peek(0);
        self.at += 1;
        Name { alias: None, text: token.text, span: token.span }
    }

    fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    fn previous(&self) -> Span {
        self.at.checked_sub(1).map_or(Span::default(), |at| self.tokens[at].span)
    }

    /// The blanks and comments before the next token.
    fn gap(&self) -> Span {
        Span { start: self.previous().end, end: self.peek(0).span.start }
    }

    fn expected(&self, what: &str) -> RuleError {
        let token = self.peek(0);
        if token.kind == Kind::End {
            return self.source.error(Mistake::Syntax, self.previous(), format!("expected {what}, but the file ends"));
        }
        let found: String = token.text.chars().take(40).collect();
        self.source.error(Mistake::Syntax, token.span, format!("expected {what}, found `{found}`"))
    }

    /// Like [`Self::expected`], but punctuation forgotten at the end of a line is shown on that line.
    fn missing(&self, what: &str) -> RuleError {
        let gap = self.gap();
        let mut error = self.expected(what);
        if self.source.slice(gap).contains('\n') {
            error.location = Some(self.source.location(Span { start: gap.start, end: gap.start }));
        }
        error
    }
}
