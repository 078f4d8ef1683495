//! A rule file as written, borrowing its names from the source.

use super::program::{Fold, Literal};
use super::source::Span;

#[derive(Default)]
pub struct File<'a> {
    /// The comments before the first token.
    pub opening: Span,
    pub imports: Vec<Import<'a>>,
    pub declarations: Vec<Declaration<'a>>,
    pub rules: Vec<Rule<'a>>,
    pub ranks: Vec<Rank<'a>>,
}

/// `Suspect`, or `cntm.Suspect`.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub alias: Option<&'a str>,
    pub text: &'a str,
    pub span: Span,
}

pub struct Import<'a> {
    pub path: String,
    pub span: Span,
    pub alias: Option<Name<'a>>,
}

pub struct Declaration<'a> {
    pub name: Name<'a>,
    /// The comments before it.
    pub comments: Span,
    pub kind: Declared<'a>,
}

pub enum Declared<'a> {
    Type,
    Param(Literal),
    /// Columns are a name and a type. An input has `evidence`.
    Relation {
        columns: Vec<(Name<'a>, Name<'a>)>,
        evidence: Option<&'a str>,
    },
}

pub struct Rank<'a> {
    pub relation: Name<'a>,
    /// A column, and whether larger values come first.
    pub keys: Vec<(Name<'a>, bool)>,
}

pub struct Rule<'a> {
    pub head: Atom<'a>,
    pub body: Vec<Clause<'a>>,
    pub span: Span,
}

pub struct Atom<'a> {
    pub relation: Name<'a>,
    pub arguments: Vec<Expression<'a>>,
    pub span: Span,
}

pub enum Clause<'a> {
    Atom(Atom<'a>),
    Negation(Atom<'a>),
    Condition(Expression<'a>),
    Let(Name<'a>, Expression<'a>),
    Aggregate(Name<'a>, Aggregate<'a>),
}

pub struct Aggregate<'a> {
    pub fold: Fold,
    /// Absent for `count`.
    pub value: Option<Expression<'a>>,
    pub body: Vec<Clause<'a>>,
    pub span: Span,
}

pub struct Expression<'a> {
    pub form: Form<'a>,
    pub span: Span,
    /// The length of the longest path to a leaf.
    pub height: usize,
}

pub enum Form<'a> {
    Wildcard,
    Name(Name<'a>),
    Literal(Literal),
    Truth(bool),
    /// An operator, a function or `if`, by its spelling.
    Apply(Name<'a>, Vec<Expression<'a>>),
}

impl<'a> Expression<'a> {
    /// The name, if the expression is just an unqualified one.
    pub fn plain_name(&self) -> Option<Name<'a>> {
        match self.form {
            Form::Name(name) if name.alias.is_none() => Some(name),
            _ => None,
        }
    }

    fn visit_names(&self, visit: &mut dyn FnMut(Name<'a>)) {
        match &self.form {
            Form::Name(name) if name.alias.is_none() => visit(*name),
            Form::Apply(_, arguments) => arguments.iter().for_each(|argument| argument.visit_names(visit)),
            _ => {}
        }
    }
}

impl<'a> Clause<'a> {
    /// Visits the unqualified names that the clause reads, and those that an aggregate's body defines.
    pub fn visit_names(&self, visit: &mut dyn FnMut(Name<'a>)) {
        match self {
            Clause::Atom(atom) | Clause::Negation(atom) => {
                atom.arguments.iter().for_each(|argument| argument.visit_names(visit));
            }
            Clause::Condition(value) | Clause::Let(_, value) => value.visit_names(visit),
            Clause::Aggregate(target, aggregate) => {
                // In `let d = max d : ..` the inner `d` is the aggregate's own.
                let mut visit = |name: Name<'a>| {
                    if name.text != target.text {
                        visit(name);
                    }
                };
                aggregate.value.iter().for_each(|value| value.visit_names(&mut visit));
                for clause in &aggregate.body {
                    clause.target().into_iter().for_each(&mut visit);
                    clause.visit_names(&mut visit);
                }
            }
        }
    }

    /// The variable that a `let` defines.
    pub fn target(&self) -> Option<Name<'a>> {
        match self {
            Clause::Let(target, _) | Clause::Aggregate(target, _) => Some(*target),
            _ => None,
        }
    }
}
