//! Files, modules, types and members. An error costs the innermost declaration around it.

use std::sync::Arc;

use super::expressions::Context;
use super::{MAX_MEMBER_TOKENS, Parsed, Parser, SyntaxError};
use crate::cancellation::checkpoint;
use crate::dafny::Span;
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::lexer::TokenKind;
use crate::dafny::syntax::nodes;

/// Words that start a declaration and occur nowhere inside a body.
#[rustfmt::skip]
const STARTERS: &[&str] = &[
    "module", "import", "export", "class", "trait", "datatype", "codatatype", "newtype", "type", "iterator",
    "method", "constructor", "lemma", "function", "predicate", "const", "static", "abstract", "twostate",
];

/// More errors than these mean that the file is not Dafny.
const MAX_ERRORS: usize = 100;

/// What precedes a declaration's keyword.
struct Prefix {
    first_token: usize,
    modifiers: Modifiers,
    attributes: Vec<Attribute>,
}

impl Parser<'_> {
    pub(super) fn file(&mut self) -> File {
        let mut file = File::default();
        while self.at("include") && self.token(1).kind == TokenKind::String {
            self.bump();
            let path = self.string_value().into_iter().filter_map(char::from_u32).collect();
            file.includes.push(Include { path, span: self.bump() });
        }
        loop {
            file.decls.extend(self.decls());
            if self.kind() == TokenKind::End {
                return file;
            }
            self.errors.extend(self.expected::<()>("a declaration").err().map(|error| *error));
            self.bump();
        }
    }

    fn decls(&mut self) -> Vec<Decl> {
        let mut decls = Vec::new();
        loop {
            if self.errors.len() >= MAX_ERRORS {
                self.position = self.tokens.len() - 1;
            }
            if self.at("}") || self.kind() == TokenKind::End {
                return decls;
            }
            let first = self.position;
            if let Err(error) = self.nested(|parser| parser.decl(&mut decls)) {
                self.errors.push(*error);
                self.skip_declaration(first);
            }
        }
    }

    /// Moves to the next declaration after a broken one that began at token `first`.
    fn skip_declaration(&mut self, first: usize) {
        let failed = self.position.max(first + 1);
        self.position = first;
        let mut open = 0;
        while self.kind() != TokenKind::End {
            checkpoint();
            let by_method = self.at("method") && self.position > 0 && {
                matches!(&self.bytes[self.tokens[self.position - 1].span.range()], b"by" | b"function" | b"predicate")
            };
            let modified = self.at_any(&["ghost", "opaque", "least", "greatest"])
                && STARTERS.iter().any(|word| word.as_bytes() == self.peek(1));
            let next_begins = (self.at_any(STARTERS) && !by_method) || modified;
            if self.position >= failed && (next_begins || (open <= 0 && self.at_any(&["}", "var"]))) {
                return;
            }
            open += i32::from(self.at_any(&["{", "{:"])) - i32::from(self.at("}"));
            self.bump();
        }
    }

    fn decl(&mut self, decls: &mut Vec<Decl>) -> Parsed<()> {
        self.next_id = 1;
        let prefix = self.prefix()?;
        match self.peek(0) {
            b"module" => decls.push(Decl::Module(self.module(prefix)?)),
            b"import" => decls.push(Decl::Import(self.import()?)),
            b"export" => decls.push(Decl::Export(self.export()?)),
            b"class" | b"trait" | b"datatype" | b"codatatype" | b"newtype" | b"type" => {
                decls.push(Decl::Type(Arc::new(self.type_decl(prefix)?)));
            }
            b"var" => {
                self.bump();
                let attributes = [prefix.attributes, self.attributes()?].concat();
                let fields = self.separated(",", |parser| parser.field(prefix.modifiers.ghost))?;
                let field = |variable| Decl::Field(FieldDecl { variable, attributes: attributes.clone() });
                decls.extend(fields.into_iter().map(field));
            }
            b"method" => decls.push(self.member(prefix, MemberKind::Method)),
            b"constructor" => decls.push(self.member(prefix, MemberKind::Constructor)),
            b"lemma" | b"colemma" => decls.push(self.member(prefix, MemberKind::Lemma)),
            b"function" | b"predicate" | b"copredicate" => decls.push(self.member(prefix, MemberKind::Function)),
            b"const" => decls.push(self.member(prefix, MemberKind::Const)),
            b"iterator" => decls.push(self.member(prefix, MemberKind::Iterator)),
            _ => return self.expected("a declaration"),
        }
        self.eat(";");
        Ok(())
    }

    fn prefix(&mut self) -> Parsed<Prefix> {
        let first_token = self.position;
        let attributes = self.at_attributes()?;
        let mut modifiers = Modifiers::default();
        loop {
            match self.peek(0) {
                b"ghost" => modifiers.ghost = true,
                b"static" => modifiers.is_static = true,
                b"opaque" => modifiers.opaque = true,
                b"twostate" => (modifiers.twostate, modifiers.ghost) = (true, true),
                b"least" | b"greatest" | b"inductive" => (modifiers.extreme, modifiers.ghost) = (true, true),
                b"abstract" | b"replaceable" => {}
                _ => return Ok(Prefix { first_token, modifiers, attributes }),
            }
            self.bump();
        }
    }

    fn module(&mut self, prefix: Prefix) -> Parsed<Module> {
        self.bump();
        let attributes = [prefix.attributes, self.attributes()?].concat();
        let path = self.path()?;
        let refines = if self.eat("refines") || self.eat("replaces") { Some(self.path()?) } else { None };
        let outer = self.dialect;
        for attribute in attributes.iter().filter(|attribute| attribute.name == "options") {
            let options = attribute.arguments.concat().to_lowercase().replace(['-', ' ', ':', '='], "");
            if let Some((_, version)) = options.split_once("functionsyntax") {
                self.dialect.function_syntax_3 = version.starts_with('3');
            }
            if let Some((_, version)) = options.split_once("quantifiersyntax") {
                self.dialect.quantifier_syntax_3 = version.starts_with('3');
            }
        }
        let decls = self.braced_decls();
        self.dialect = outer;
        Ok(Module { path, attributes, refines, decls, span: self.since(self.tokens[prefix.first_token].span.start) })
    }

    fn braced_decls(&mut self) -> Vec<Decl> {
        if !self.eat("{") {
            return Vec::new();
        }
        let decls = self.decls();
        // A missing brace must not lose the members that were read.
        let unclosed = self.expect("}").err();
        self.errors.extend(unclosed.map(|error| *error));
        decls
    }

    fn path(&mut self) -> Parsed<Vec<Name>> {
        self.separated(".", Self::name)
    }

    /// `` import opened A = B.C`{X, Y} ``
    fn import(&mut self) -> Parsed<Import> {
        self.bump();
        let opened = self.eat("opened");
        self.attributes()?;
        let mut path = self.path()?;
        let alias = path.last().cloned().unwrap_or_default();
        if self.eat("=") || self.eat(":") {
            path = self.path()?;
        }
        let sets = match self.eat("`") {
            true if self.at("{") => self.enclosed("{", "}", Self::name_or_digits)?,
            true => vec![self.name_or_digits()?],
            false => Vec::new(),
        };
        Ok(Import { opened, alias, path, sets })
    }

    /// `export Name extends Other provides A, T.m reveals *`
    fn export(&mut self) -> Parsed<Export> {
        const LISTS: &[&str] = &["provides", "reveals", "extends"];
        let mut export = Export::default();
        self.bump();
        self.attributes()?;
        let modifier = self.at_any(&["opaque", "least", "greatest"]) && !self.is_name(1);
        if (self.is_name(0) || self.kind() == TokenKind::Int) && !self.at_any(LISTS) && !modifier {
            export.name = Some(self.name_or_digits()?.text);
        }
        self.eat("...");
        loop {
            let list = match self.peek(0) {
                b"provides" => &mut export.provides,
                b"reveals" => &mut export.reveals,
                b"extends" => &mut export.extends,
                _ => return Ok(export),
            };
            self.bump();
            if self.eat("*") {
                list.push("*".into());
            } else {
                let paths = self.separated(",", |parser| parser.separated(".", Self::name_or_digits))?;
                list.extend(paths.into_iter().filter(|path| path.len() == 1).flatten().map(|name| name.text));
            }
        }
    }

    fn type_decl(&mut self, prefix: Prefix) -> Parsed<TypeDecl> {
        let keyword = self.peek(0);
        self.bump();
        let attributes = [prefix.attributes, self.attributes()?].concat();
        let name = self.name()?;
        self.characteristics()?;
        let type_params = self.type_params()?;
        let extends = if self.eat("extends") { self.separated(",", Self::ty)? } else { Vec::new() };
        self.eat("...");
        let defined = self.eat("=") && !self.eat("...");
        let mut constraint = None;
        let kind = match keyword {
            b"class" => TypeDeclKind::Class,
            b"trait" => TypeDeclKind::Trait,
            _ if !defined => TypeDeclKind::Abstract,
            b"datatype" | b"codatatype" => {
                TypeDeclKind::Datatype { variants: self.variants()?, coinductive: keyword == b"codatatype" }
            }
            _ => {
                let constrained = self.is_name(0) && matches!(self.peek(1), b":" | b"|");
                let base = if constrained {
                    let member = self.constraint(prefix.first_token, &name)?;
                    constraint.insert(member).params[0].ty.clone()
                } else {
                    let base = self.ty()?;
                    self.witness()?;
                    Some(base)
                };
                if keyword == b"newtype" { TypeDeclKind::Newtype(base) } else { TypeDeclKind::Synonym(base) }
            }
        };
        Ok(TypeDecl { name, attributes, type_params, extends, kind, constraint, decls: self.braced_decls() })
    }

    fn variants(&mut self) -> Parsed<Vec<Variant>> {
        self.at_attributes()?;
        self.eat("|");
        self.separated("|", |parser| {
            parser.at_attributes()?;
            parser.attributes()?;
            parser.eat("ghost");
            parser.attributes()?;
            let name = parser.name_or_digits()?;
            Ok(Variant { name, fields: if parser.at("(") { parser.formals()? } else { Vec::new() } })
        })
    }

    fn constraint(&mut self, first_token: usize, name: &Name) -> Parsed<Arc<MemberDecl>> {
        let mut decl = blank(MemberKind::Constraint, name.clone());
        decl.params.push(self.variable(false)?);
        self.expect("|")?;
        decl.body = Some(Body::Expr(self.expr(Context::STATEMENT)?));
        decl.clauses.extend(self.witness()?);
        self.check_size(first_token)?;
        Ok(self.complete(decl, first_token))
    }

    fn witness(&mut self) -> Parsed<Option<Clause>> {
        if self.at("ghost") && self.peek(1) == b"witness" {
            self.bump();
        }
        let start = self.start();
        if !self.eat("witness") {
            return Ok(None);
        }
        let exprs = vec![self.expr_or_any(Context::STATEMENT)?];
        Ok(Some(Clause { id: self.id(), kind: ClauseKind::Witness, span: self.since(start), exprs }))
    }

    fn member(&mut self, prefix: Prefix, kind: MemberKind) -> Decl {
        let mut decl = blank(kind, Name { text: "_ctor".to_owned(), span: self.token(0).span });
        (decl.modifiers, decl.attributes) = (prefix.modifiers, prefix.attributes);
        if let Err(mut error) = self.member_parts(&mut decl).and_then(|()| self.check_size(prefix.first_token)) {
            error.member = Some(decl.name.text.clone());
            self.errors.push(*error);
            self.skip_declaration(prefix.first_token);
            decl = MemberDecl { readable: false, ..blank(kind, decl.name) };
            self.next_id = 1;
        }
        Decl::Member(self.complete(decl, prefix.first_token))
    }

    fn check_size(&self, first_token: usize) -> Parsed<()> {
        if self.position - first_token <= MAX_MEMBER_TOKENS {
            return Ok(());
        }
        let message = format!("this member is larger than the limit of {MAX_MEMBER_TOKENS} tokens");
        Err(Box::new(SyntaxError { span: self.tokens[first_token].span, message, member: None, is_limit: true }))
    }

    fn complete(&self, mut decl: MemberDecl, first_token: usize) -> Arc<MemberDecl> {
        decl.span = self.since(self.tokens[first_token].span.start);
        decl.tokens = first_token..self.position;
        decl.nodes = nodes::table(&decl, self.next_id);
        Arc::new(decl)
    }

    fn member_parts(&mut self, decl: &mut MemberDecl) -> Parsed<()> {
        let is_predicate = self.at_any(&["predicate", "copredicate"]);
        decl.modifiers.extreme |= self.at_any(&["copredicate", "colemma"]);
        self.bump();
        if decl.kind == MemberKind::Function && self.dialect.function_syntax_3 {
            decl.modifiers.ghost = !self.eat("method");
        } else if decl.kind == MemberKind::Function && self.at("method") {
            return self.expected("a name (`function method` needs `--function-syntax 3`)");
        }
        decl.modifiers.ghost |= decl.kind == MemberKind::Lemma;
        decl.attributes.extend(self.attributes()?);
        decl.modifiers.opaque |= has_attribute(&decl.attributes, "opaque");
        if decl.kind != MemberKind::Constructor || self.is_name(0) || self.kind() == TokenKind::Int {
            decl.name = self.name_or_digits()?;
        }
        if decl.kind == MemberKind::Const {
            let ty = if self.eat(":") { Some(self.ty()?) } else { None };
            decl.results.push(self.unnamed_result(&decl.name, ty));
            if self.eat(":=") {
                decl.body = Some(Body::Expr(self.expr(Context::STATEMENT)?));
            }
            return Ok(());
        }
        if !self.eat("...") {
            self.signature(decl, is_predicate)?;
        }
        decl.clauses = self.clauses(Context::CLAUSE)?;
        if decl.kind != MemberKind::Function {
            decl.body = self.optional_block()?.map(Body::Block);
        } else if self.eat("{") {
            decl.body = Some(Body::Expr(self.enclosed_expr()?));
            self.expect("}")?;
            if self.eat("by") {
                self.expect("method")?;
                decl.by_method = Some(self.block()?);
            }
        }
        Ok(())
    }

    fn signature(&mut self, decl: &mut MemberDecl, is_predicate: bool) -> Parsed<()> {
        decl.type_params = self.type_params()?;
        if self.at("[") {
            self.enclosed("[", "]", Self::ty)?;
        }
        decl.params = self.formals()?;
        if decl.kind != MemberKind::Function {
            if self.eat("returns") || self.eat("yields") {
                decl.results = self.formals()?;
            }
        } else if is_predicate && !self.at(":") {
            let bool = Type::Named(vec![Name { text: "bool".to_owned(), span: decl.name.span }], Vec::new());
            decl.results.push(self.unnamed_result(&decl.name, Some(bool)));
        } else {
            self.expect(":")?;
            if self.at("(") && self.peek(2) == b":" {
                decl.results = self.formals()?;
            } else {
                let ty = self.ty()?;
                decl.results.push(self.unnamed_result(&decl.name, Some(ty)));
            }
        }
        Ok(())
    }

    fn unnamed_result(&mut self, member: &Name, ty: Option<Type>) -> Variable {
        let name = Name { text: String::new(), span: Span::at(member.span.end) };
        Variable { id: self.id(), name, ghost: false, is_assumption: false, ty, value: None }
    }

    /// The specification of a member, loop, lambda or `forall` statement.
    pub(super) fn clauses(&mut self, context: Context) -> Parsed<Vec<Clause>> {
        let mut clauses = Vec::new();
        loop {
            let start = self.start();
            let kind = match self.peek(0) {
                b"requires" => ClauseKind::Requires,
                b"ensures" => ClauseKind::Ensures,
                b"invariant" => ClauseKind::Invariant,
                b"decreases" => ClauseKind::Decreases,
                b"modifies" => ClauseKind::Modifies,
                b"reads" => ClauseKind::Reads,
                b"yield" if matches!(self.peek(1), b"requires" | b"ensures") => {
                    self.bump();
                    ClauseKind::Yield
                }
                _ => return Ok(clauses),
            };
            self.bump();
            self.attributes()?;
            let exprs = match kind {
                ClauseKind::Decreases | ClauseKind::Modifies | ClauseKind::Reads => {
                    self.separated(",", |parser| parser.frame(context))?
                }
                _ => {
                    self.skip_label();
                    vec![self.expr(context)?]
                }
            };
            self.eat(";");
            clauses.push(Clause { id: self.id(), kind, span: self.since(start), exprs });
        }
    }

    /// The `Name:` by which a precondition or assertion is revealed.
    pub(super) fn skip_label(&mut self) {
        if self.peek(1) == b":" && (self.is_name(0) || self.kind() == TokenKind::Int) {
            self.position += 2;
        }
    }
}

fn blank(kind: MemberKind, name: Name) -> MemberDecl {
    MemberDecl {
        kind,
        name,
        modifiers: Modifiers::default(),
        attributes: Vec::new(),
        type_params: Vec::new(),
        params: Vec::new(),
        results: Vec::new(),
        clauses: Vec::new(),
        body: None,
        by_method: None,
        readable: true,
        span: Span::default(),
        tokens: 0..0,
        nodes: Vec::new(),
    }
}
