//! Expressions as text that knows how tightly it binds, so that putting it together needs no more brackets than a
//! person would write.

use crate::dafny::syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use crate::dafny::syntax::lexer;

const CONVERSION: u8 = 9;
const PREFIX: u8 = 10;
pub const ATOM: u8 = 11;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Text {
    pub text: String,
    level: u8,
    op: Option<BinaryOp>,
}

/// What a place in an expression accepts without brackets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Room {
    level: u8,
    /// An operator that is accepted although its level is lower: `a && b` may stand before `&& c`, but not `a || b`.
    beside: Option<BinaryOp>,
}

impl Room {
    pub const BEFORE_SUFFIX: Room = Room { level: ATOM, beside: None };

    pub fn of_operand(op: BinaryOp, is_left: bool) -> Room {
        let level = op.precedence();
        let is_arithmetic = (BinaryOp::Add..=BinaryOp::Mod).contains(&op);
        let repeats =
            matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor);
        Room { level: level + u8::from(!(is_left && is_arithmetic)), beside: repeats.then_some(op) }
    }

    pub fn inside(parent: &Expr, child: &Expr) -> Room {
        let level = match &parent.kind {
            ExprKind::Binary(operator, left, _) => return Room::of_operand(operator.op, left.id == child.id),
            ExprKind::Chain(..) => BinaryOp::Eq.precedence() + 1,
            ExprKind::As(..) | ExprKind::Is(..) => CONVERSION,
            ExprKind::Unary(UnaryOp::Negate | UnaryOp::Not, _) => ATOM,
            ExprKind::Select(base, ..) | ExprKind::Index(base, _) | ExprKind::With(base, _) if base.id == child.id => {
                ATOM
            }
            ExprKind::Slice { base, .. } | ExprKind::Store { base, .. } if base.id == child.id => ATOM,
            _ => 0,
        };
        Room { level, beside: None }
    }
}

impl Text {
    pub fn atom(text: impl Into<String>) -> Text {
        let text = text.into();
        Text { level: if text.starts_with('-') { PREFIX } else { ATOM }, text, op: None }
    }

    /// `text` is the expression's own.
    pub fn of(expr: &Expr, text: String) -> Text {
        use ExprKind::*;
        let level = match &expr.kind {
            Binary(operator, ..) => return Text { text, level: operator.op.precedence(), op: Some(operator.op) },
            Chain(..) => BinaryOp::Eq.precedence(),
            As(..) | Is(..) => CONVERSION,
            Unary(UnaryOp::Negate | UnaryOp::Not, _) => PREFIX,
            If(..)
            | Match(..)
            | Quantifier { .. }
            | SetOf { .. }
            | MapOf { .. }
            | Lambda { .. }
            | Let { .. }
            | After(..) => 0,
            _ => ATOM,
        };
        Text { text, level, op: None }
    }

    pub fn within(&self, room: Room) -> String {
        let fits = self.level >= room.level || (self.op.is_some() && self.op == room.beside);
        if fits { self.text.clone() } else { format!("({})", self.text) }
    }

    pub fn binary(&self, op: BinaryOp, right: &Text) -> Text {
        let (left, right) = (self.within(Room::of_operand(op, true)), right.within(Room::of_operand(op, false)));
        Text { text: format!("{left} {} {right}", op.symbol()), level: op.precedence(), op: Some(op) }
    }

    pub fn prefixed(&self, symbol: &str) -> Text {
        Text { text: format!("{symbol}{}", self.within(Room::BEFORE_SUFFIX)), level: PREFIX, op: None }
    }

    pub fn suffixed(&self, suffix: &str) -> Text {
        Text::atom(format!("{}{suffix}", self.within(Room::BEFORE_SUFFIX)))
    }

    pub fn converted(&self, ty: &str) -> Text {
        Text {
            text: format!("{} as {ty}", self.within(Room { level: CONVERSION, beside: None })),
            level: CONVERSION,
            op: None,
        }
    }
}

pub fn tokens(text: &str) -> Vec<&str> {
    let all = lexer::tokenize(text.as_bytes());
    all.iter().filter_map(|token| text.get(token.span.range())).filter(|word| !word.is_empty()).collect()
}
