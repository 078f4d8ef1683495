//! The operators of sequences, sets, multisets and maps.

use std::rc::Rc;

use super::Value;
use crate::dafny::syntax::ast::BinaryOp;

pub fn contains(collection: &Value, element: &Value) -> Option<bool> {
    Some(match collection {
        Value::Seq(elements) => elements.contains(element),
        Value::Set(elements) => elements.binary_search(element).is_ok(),
        Value::Multiset(counts) => count(counts, element) > 0,
        Value::Map(entries) => lookup(entries, element).is_some(),
        _ => return None,
    })
}

pub fn lookup<'a, T>(entries: &'a [(Value, T)], key: &Value) -> Option<&'a T> {
    entries.binary_search_by(|(other, _)| other.cmp(key)).ok().map(|index| &entries[index].1)
}

pub fn count(counts: &[(Value, i64)], element: &Value) -> i64 {
    lookup(counts, element).copied().unwrap_or(0)
}

/// Sets the key's entry, or with `None` removes it.
pub fn with_entry<T: Clone>(entries: &[(Value, T)], key: Value, value: Option<T>) -> Rc<Vec<(Value, T)>> {
    let mut entries = entries.to_vec();
    let found = entries.binary_search_by(|(other, _)| other.cmp(&key));
    let (Ok(index) | Err(index)) = found;
    entries.splice(index..index + usize::from(found.is_ok()), value.map(|value| (key, value)));
    Rc::new(entries)
}

/// How many entries an operation on the collection goes through.
pub fn entries(value: &Value) -> usize {
    if let Value::Multiset(counts) = value { counts.len() } else { value.size().unwrap_or(0) }
}

/// Prefix, subset or sub-multiset.
fn is_within(small: &Value, large: &Value) -> Option<bool> {
    Some(match (small, large) {
        (Value::Seq(a), Value::Seq(b)) => b.starts_with(a),
        (Value::Set(a), Value::Set(b)) => a.iter().all(|element| b.binary_search(element).is_ok()),
        (Value::Multiset(a), Value::Multiset(b)) => a.iter().all(|(element, n)| *n <= count(b, element)),
        _ => return None,
    })
}

pub fn binary(op: BinaryOp, left: &Value, right: &Value) -> Option<Value> {
    use BinaryOp::*;
    let keep = |all: &[Value], others: &[Value], shared: bool| {
        Value::Set(Rc::new(all.iter().filter(|e| others.binary_search(e).is_ok() == shared).cloned().collect()))
    };
    Some(match (op, left, right) {
        (Le, ..) => Value::Bool(is_within(left, right)?),
        (Lt, ..) => Value::Bool(is_within(left, right)? && left != right),
        (Ge, ..) => return binary(Le, right, left),
        (Gt, ..) => return binary(Lt, right, left),
        (Disjoint, ..) => Value::Bool(left.members()?.iter().all(|element| contains(right, element) == Some(false))),
        (Add, Value::Seq(a), Value::Seq(b)) => Value::seq([&a[..], &b[..]].concat()),
        (Add, Value::Set(a), Value::Set(b)) => Value::set([&a[..], &b[..]].concat()),
        (Sub | Mul, Value::Set(a), Value::Set(b)) => keep(a, b, op == Mul),
        (Add, Value::Map(a), Value::Map(b)) => Value::map([&a[..], &b[..]].concat()),
        (Sub, Value::Map(a), Value::Set(keys)) => {
            Value::Map(Rc::new(a.iter().filter(|(key, _)| keys.binary_search(key).is_err()).cloned().collect()))
        }
        (Add | Sub | Mul, Value::Multiset(a), Value::Multiset(b)) => {
            let mut elements: Vec<&Value> = a.iter().chain(b.iter()).map(|(element, _)| element).collect();
            elements.sort();
            elements.dedup();
            let mut counts = Vec::with_capacity(elements.len());
            for element in elements {
                let (m, n) = (count(a, element), count(b, element));
                let combined = match op {
                    Add => m.checked_add(n)?,
                    Sub => m - n,
                    _ => m.min(n),
                };
                if combined > 0 {
                    counts.push((element.clone(), combined));
                }
            }
            Value::Multiset(Rc::new(counts))
        }
        _ => return None,
    })
}
