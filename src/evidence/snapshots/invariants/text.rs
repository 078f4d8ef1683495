//! Invariants as Dafny expressions.

use super::{Elements, Invariant, Order, Sort, Term, Variable};

impl Invariant {
    /// `variables` are those of the samples that it was found in.
    pub fn text(&self, variables: &[Variable]) -> String {
        let names = Names(variables);
        let term = |term: &Term| names.term(*term);
        let factor = |term: &Term| names.factor(*term);
        match self {
            Invariant::Truth(variable, value) => format!("{}{}", if *value { "" } else { "!" }, names.of(*variable)),
            Invariant::Agree(left, right, equal) => {
                format!("{} {} {}", names.of(*left), if *equal { "==" } else { "!=" }, names.of(*right))
            }
            Invariant::Compare(left, order, right) => format!("{} {} {}", term(left), order.symbol(), term(right)),
            Invariant::OneOf(one, values) => format!("{} in {{{}}}", term(one), list(values)),
            Invariant::Linear(terms, constant) => names.equation(terms, *constant),
            Invariant::Modulus { term, modulus, remainder } => format!("{} % {modulus} == {remainder}", factor(term)),
            Invariant::Multiple(one, of) => format!("{} % {} == 0", factor(one), factor(of)),
            Invariant::Square(one, of) => format!("{} == {1} * {1}", term(one), factor(of)),
            Invariant::Member(one, elements) => format!("{} in {}", term(one), names.collection(*elements)),
            Invariant::Sorted(elements, order) => {
                let (j, k, of, end) = (names.fresh("j"), names.fresh("k"), names.of(elements.of), names.end(*elements));
                format!("forall {j}, {k} :: 0 <= {j} < {k} < {end} ==> {of}[{j}] {} {of}[{k}]", order.symbol())
            }
            Invariant::Each(elements, order, bound) => {
                format!("{} {} {}", names.each(*elements), order.symbol(), term(bound))
            }
            Invariant::EachOneOf(elements, values) => format!("{} in {{{}}}", names.each(*elements), list(values)),
            Invariant::Contents(of, values) if names.sort(*of) == Sort::Set => {
                format!("{} == {{{}}}", names.of(*of), list(values))
            }
            Invariant::Contents(of, values) => format!("{} == [{}]", names.whole(*of), list(values)),
            Invariant::Pairwise(left, Order::Equal, right) => {
                format!("{} == {}", names.whole(*left), names.whole(*right))
            }
            Invariant::Pairwise(left, order, right) => names.aligned(*left, *order, *right, ""),
            Invariant::Reversed(left, right) => {
                names.aligned(*left, Order::Equal, *right, &format!("{} - 1 - ", names.size(*right)))
            }
            Invariant::Permutation(left, right) => {
                format!("multiset({}) == multiset({})", names.whole(*left), names.whole(*right))
            }
        }
    }
}

fn list(values: &[i64]) -> String {
    values.iter().map(i64::to_string).collect::<Vec<_>>().join(", ")
}

struct Names<'a>(&'a [Variable]);

impl Names<'_> {
    fn of(&self, variable: usize) -> &str {
        &self.0[variable].name
    }

    fn sort(&self, variable: usize) -> Sort {
        self.0[variable].sort
    }

    /// A name for a bound variable that hides no other.
    fn fresh(&self, stem: &str) -> String {
        let is_separator = |c: char| !c.is_alphanumeric() && !"_'?".contains(c);
        let mut name = stem.to_owned();
        while self.0.iter().any(|variable| variable.name.split(is_separator).any(|word| word == name)) {
            name.push('\'');
        }
        name
    }

    fn size(&self, of: usize) -> String {
        if self.sort(of) == Sort::Array { format!("{}.Length", self.of(of)) } else { format!("|{}|", self.of(of)) }
    }

    fn term(&self, term: Term) -> String {
        match term {
            Term::Variable(variable) => self.of(variable).to_owned(),
            Term::Size(of) => self.size(of),
            Term::LastIndex(of) => format!("{} - 1", self.size(of)),
            Term::Element { of, index, previous } => {
                format!("{}[{}{}]", self.of(of), self.of(index), if previous { " - 1" } else { "" })
            }
            Term::Constant(number) => number.to_string(),
        }
    }

    fn factor(&self, term: Term) -> String {
        if matches!(term, Term::LastIndex(_)) { format!("({})", self.term(term)) } else { self.term(term) }
    }

    fn whole(&self, of: usize) -> String {
        self.collection(Elements::all(of))
    }

    fn collection(&self, Elements { of, below }: Elements) -> String {
        match (below, self.sort(of)) {
            (Some(end), _) => format!("{}[..{}]", self.of(of), self.of(end)),
            (None, Sort::Array) => format!("{}[..]", self.of(of)),
            (None, _) => self.of(of).to_owned(),
        }
    }

    fn end(&self, elements: Elements) -> String {
        elements.below.map_or_else(|| self.size(elements.of), |end| self.of(end).to_owned())
    }

    /// A quantifier up to and including the element that it speaks of.
    fn each(&self, elements: Elements) -> String {
        let (k, of) = (self.fresh("k"), self.of(elements.of));
        if self.sort(elements.of) == Sort::Set {
            format!("forall {k} :: {k} in {of} ==> {k}")
        } else {
            format!("forall {k} :: 0 <= {k} < {} ==> {of}[{k}]", self.end(elements))
        }
    }

    fn aligned(&self, left: usize, order: Order, right: usize, offset: &str) -> String {
        let (each, sizes) = (self.each(Elements::all(left)), [left, right].map(|of| self.size(of)).join(" == "));
        format!("{sizes} && {each} {} {}[{offset}{}]", order.symbol(), self.of(right), self.fresh("k"))
    }

    /// Negative factors go to the other side, so that the only subtraction is of the constant.
    fn equation(&self, terms: &[(Term, i64)], constant: i64) -> String {
        let side = |sign: i64| {
            let product = |&(term, factor): &(Term, i64)| match factor.unsigned_abs() {
                1 => self.term(term),
                factor => format!("{factor} * {}", self.factor(term)),
            };
            terms.iter().filter(|(_, factor)| factor.signum() == sign).map(product).collect::<Vec<_>>().join(" + ")
        };
        let (left, right) = (side(1), side(-1));
        match constant {
            _ if right.is_empty() => format!("{left} == {constant}"),
            0 => format!("{left} == {right}"),
            1.. => format!("{left} == {right} + {constant}"),
            _ => format!("{left} == {right} - {}", constant.unsigned_abs()),
        }
    }
}
