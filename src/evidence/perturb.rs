//! Values near a given one.

use dashu_ratio::RBig;
use fastrand::Rng;

use crate::dafny::interpreter::Value;

/// `numbers` are the integers and lengths in sight, at which conditions tend to turn.
pub fn near(value: &Value, numbers: &[i64], random: &mut Rng) -> Value {
    let step = [1, -1, 1, -1, 2, -2][random.usize(..6)];
    match value {
        Value::Bool(truth) => Value::Bool(!truth),
        Value::Int(number) => Value::Int(match (random.u8(..8), random.choice(numbers)) {
            (0, _) => random.i64(-2..6),
            (1, Some(other)) => *other,
            (2 | 3, Some(other)) => other.saturating_add(step),
            _ => number.saturating_add(step),
        }),
        Value::Big(number) => Value::integer(&**number + step),
        Value::Real(number) => Value::real(&**number + RBig::from(step)),
        Value::Char(_) => Value::Char(u32::from(random.alphanumeric())),
        Value::Seq(elements) => Value::seq(resized(elements, numbers, random)),
        Value::Set(elements) => Value::set(resized(elements, numbers, random)),
        Value::Multiset(counts) => {
            let copies =
                counts.iter().flat_map(|(element, count)| vec![element.clone(); (*count).clamp(0, 16) as usize]);
            Value::multiset(resized(&copies.collect::<Vec<_>>(), numbers, random))
        }
        Value::Map(entries) if !entries.is_empty() => {
            let mut entries = entries.to_vec();
            let (key, value) = entries.remove(random.usize(..entries.len()));
            match random.u8(..3) {
                0 => entries.push((near(&key, numbers, random), value)),
                1 => entries.push((key, near(&value, numbers, random))),
                _ => {}
            }
            Value::map(entries)
        }
        Value::Data(data) => {
            let mut fields = data.fields.clone();
            if !fields.is_empty() {
                let index = random.usize(..fields.len());
                fields[index] = near(&fields[index], numbers, random);
            }
            Value::data(data.variant, fields)
        }
        other => other.clone(),
    }
}

/// As [`rearranged`], or with one element more or less.
pub fn resized(elements: &[Value], numbers: &[i64], random: &mut Rng) -> Vec<Value> {
    let mut changed = elements.to_vec();
    match (random.u8(..5), random.choice(elements)) {
        (0, Some(_)) => changed.truncate(elements.len() - 1),
        (1, Some(_)) => drop(changed.remove(random.usize(..elements.len()))),
        (2, Some(model)) => changed.push(if random.bool() { model.clone() } else { near(model, numbers, random) }),
        _ => return rearranged(elements, numbers, random),
    }
    changed
}

/// With one element changed, or two exchanged.
pub fn rearranged(elements: &[Value], numbers: &[i64], random: &mut Rng) -> Vec<Value> {
    let mut changed = elements.to_vec();
    if !changed.is_empty() {
        let (one, other) = (random.usize(..changed.len()), random.usize(..changed.len()));
        match random.u8(..4) {
            0 if one != other => changed.swap(one, other),
            1 if one != other => changed[one] = changed[other].clone(),
            _ => changed[one] = near(&changed[one], numbers, random),
        }
    }
    changed
}
