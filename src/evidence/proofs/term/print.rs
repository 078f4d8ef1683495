//! Writes a term as Dafny, with the parentheses that it needs.

use std::fmt::{Display, Formatter, Result};

use super::{Shape, Term};
use crate::dafny::syntax::ast::{BinaryOp, UnaryOp};

const COMPARISON: u8 = 4;
const BITWISE: u8 = 8;
const UNARY: u8 = 9;
const PRIMARY: u8 = 10;

impl Term {
    /// As [`BinaryOp::precedence`]; 0 for a form that reaches as far to the right as it can.
    fn precedence(&self) -> u8 {
        match &self.head {
            Shape::Binary(op) => op.precedence(),
            Shape::Chain(_) => COMPARISON,
            Shape::Unary(UnaryOp::Negate | UnaryOp::Not) | Shape::Int(..0) => UNARY,
            Shape::If | Shape::Quantifier { .. } | Shape::Other { closed: false, .. } => 0,
            _ => PRIMARY,
        }
    }
}

/// A term in a place that asks for at least this precedence.
struct Operand<'a>(&'a Term, u8);

impl Display for Operand<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        if self.0.precedence() < self.1 { write!(out, "({})", self.0) } else { self.0.fmt(out) }
    }
}

fn list(terms: &[Term]) -> String {
    terms.iter().map(Term::to_string).collect::<Vec<_>>().join(", ")
}

impl Display for Term {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match (&self.head, &self.args[..]) {
            (Shape::Name(text) | Shape::Literal(text), _) => out.write_str(text),
            (Shape::Int(number), _) => write!(out, "{number}"),
            (Shape::Select(field), [base]) => write!(out, "{}.{field}", Operand(base, PRIMARY)),
            (Shape::Call, [callee, args @ ..]) => write!(out, "{}({})", Operand(callee, PRIMARY), list(args)),
            (Shape::Index, [base, args @ ..]) => write!(out, "{}[{}]", Operand(base, PRIMARY), list(args)),
            (Shape::Slice { .. }, [base, ..]) => {
                let (_, from, to) = self.as_slice().unwrap_or((base, None, None));
                let [from, to] = [from, to].map(|end| end.map_or(String::new(), |end| Operand(end, 1).to_string()));
                write!(out, "{}[{from}..{to}]", Operand(base, PRIMARY))
            }
            (Shape::Sequence, all) => write!(out, "[{}]", list(all)),
            (Shape::Old, [inner]) => write!(out, "old({inner})"),
            (Shape::Unary(UnaryOp::Negate), [inner]) => write!(out, "-{}", Operand(inner, PRIMARY)),
            (Shape::Unary(UnaryOp::Not), [inner]) => write!(out, "!{}", Operand(inner, PRIMARY)),
            (Shape::Unary(UnaryOp::Size), [inner]) => write!(out, "|{}|", Operand(inner, COMPARISON + 1)),
            (Shape::Unary(UnaryOp::ToMultiset), [inner]) => write!(out, "multiset({inner})"),
            (&Shape::Binary(op), [left, right]) => {
                let level = op.precedence();
                let repeats = |side: &Term| side.head == self.head;
                // Comparisons would form a chain, and `&&` with `||` or two bitwise operators do not mix.
                let (left_joins, right_joins) = match op {
                    BinaryOp::Implies => (false, repeats(right)),
                    BinaryOp::And | BinaryOp::Or => (repeats(left), repeats(right)),
                    _ => (level > COMPARISON && (level < BITWISE || repeats(left)), false),
                };
                let (left, right) =
                    (Operand(left, level + u8::from(!left_joins)), Operand(right, level + u8::from(!right_joins)));
                write!(out, "{left} {} {right}", op.symbol())
            }
            (Shape::Chain(ops), [first, rest @ ..]) => {
                Operand(first, COMPARISON + 1).fmt(out)?;
                let mut links = ops.iter().zip(rest);
                links.try_for_each(|(op, next)| write!(out, " {} {}", op.symbol(), Operand(next, COMPARISON + 1)))
            }
            (Shape::If, [guard, then, otherwise]) => write!(out, "if {guard} then {then} else {otherwise}"),
            (Shape::Quantifier { universal, vars }, [body]) => {
                let typed = |(name, ty): &(String, Option<String>)| match ty {
                    Some(ty) => format!("{name}: {ty}"),
                    None => name.clone(),
                };
                let vars = vars.iter().map(typed).collect::<Vec<_>>().join(", ");
                write!(out, "{} {vars} :: {body}", if *universal { "forall" } else { "exists" })
            }
            (Shape::Other { pieces, .. }, args) => {
                for (index, piece) in pieces.iter().enumerate() {
                    out.write_str(piece)?;
                    let binds_tightly =
                        |next: &String| [" as ", " is ", "[", "."].iter().any(|it| next.starts_with(it));
                    let is_base = piece.is_empty() && pieces.get(index + 1).is_some_and(binds_tightly);
                    args.get(index).map_or(Ok(()), |arg| Operand(arg, if is_base { PRIMARY } else { 1 }).fmt(out))?;
                }
                Ok(())
            }
            (_, all) => write!(out, "({})", list(all)),
        }
    }
}
