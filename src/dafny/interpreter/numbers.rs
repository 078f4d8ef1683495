//! Exact arithmetic on integers, reals, characters and bit vectors.

use std::cmp::Ordering;

use dashu_int::IBig;
use dashu_int::ops::{BitTest, DivEuclid, RemEuclid};
use dashu_ratio::RBig;

use super::Value;
use crate::dafny::syntax::ast::BinaryOp;

/// `None` on overflow and on division by zero, which [`arithmetic`] then sorts out.
#[inline(always)]
pub fn small(op: BinaryOp, a: i64, b: i64) -> Option<Value> {
    Some(match op {
        BinaryOp::Add => Value::Int(a.checked_add(b)?),
        BinaryOp::Sub => Value::Int(a.checked_sub(b)?),
        BinaryOp::Mul => Value::Int(a.checked_mul(b)?),
        BinaryOp::Div => Value::Int(a.checked_div_euclid(b)?),
        BinaryOp::Mod => Value::Int(a.checked_rem_euclid(b)?),
        BinaryOp::Eq => Value::Bool(a == b),
        BinaryOp::Ne => Value::Bool(a != b),
        BinaryOp::Lt => Value::Bool(a < b),
        BinaryOp::Le => Value::Bool(a <= b),
        BinaryOp::Gt => Value::Bool(a > b),
        BinaryOp::Ge => Value::Bool(a >= b),
        _ => return None,
    })
}

pub fn is_zero(value: &Value) -> bool {
    matches!(value, Value::Int(0)) || matches!(value, Value::Real(real) if real.is_zero())
}

pub fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        (Value::Char(a), Value::Char(b)) => Some(a.cmp(b)),
        (Value::Real(a), Value::Real(b)) => Some(a.cmp(b)),
        _ => Some(left.as_big()?.cmp(&right.as_big()?)),
    }
}

/// The machine words of a number, by which its operations are charged.
pub fn words(value: &Value) -> usize {
    match value {
        Value::Big(number) => number.bit_len() / 64 + 1,
        Value::Real(real) => (real.numerator().bit_len() + real.denominator().bit_len()) / 64 + 2,
        _ => 1,
    }
}

/// The divisor must not be zero. Characters give the integer, which the caller checks and converts.
pub fn arithmetic(op: BinaryOp, left: &Value, right: &Value) -> Option<Value> {
    use BinaryOp::*;
    match (left, right) {
        (Value::Char(a), Value::Char(b)) => return small(op, (*a).into(), (*b).into()),
        (Value::Real(a), Value::Real(b)) => {
            let (a, b) = (&**a, &**b);
            return Some(Value::real(match op {
                Add => a + b,
                Sub => a - b,
                Mul => a * b,
                Div => a / b,
                _ => return None,
            }));
        }
        _ => {}
    }
    let (a, b) = (left.as_big()?, right.as_big()?);
    Some(Value::integer(match op {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        Div => a.div_euclid(b),
        Mod => a.rem_euclid(b).into(),
        BitAnd => a & b,
        BitOr => a | b,
        BitXor => a ^ b,
        ShiftLeft => a << usize::from(u16::try_from(&b).ok()?),
        ShiftRight => a >> usize::from(u16::try_from(&b).ok()?),
        _ => return None,
    }))
}

/// The low `width` bits.
pub fn wrap(value: &Value, width: u32) -> Option<Value> {
    match value {
        Value::Int(number) if width < 63 => Some(Value::Int(number & ((1 << width) - 1))),
        _ => Some(Value::integer(value.as_big()? & ((IBig::ONE << width as usize) - 1))),
    }
}

pub fn is_scalar(code: i64) -> bool {
    u32::try_from(code).ok().and_then(char::from_u32).is_some()
}

pub fn parse_integer(digits: &str) -> Option<IBig> {
    digits.strip_prefix("0x").map_or_else(|| digits.parse().ok(), |hex| IBig::from_str_radix(hex, 16).ok())
}

pub fn parse_real(digits: &str) -> Option<RBig> {
    let (whole, fraction) = digits.split_once('.')?;
    Some(RBig::from(parse_integer(&format!("{whole}{fraction}"))?) / RBig::from(IBig::from(10).pow(fraction.len())))
}
