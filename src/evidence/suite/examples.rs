//! Reads input states in the spelling of Dafny's counterexamples. What they leave open is made up, and what cannot be
//! read is passed over: an example only suggests an input, which is then run like any other.

use super::inputs::Generator;
use super::spots::{Root, Spot, is_well_typed, parts, spots, with_parts};
use crate::dafny::interpreter::{Input, Value, numbers};
use crate::dafny::syntax::ast::{BinaryOp, Collection, Expr, ExprKind, UnaryOp};
use crate::dafny::syntax::parser::parse_expr;
use crate::dafny::types::{Head, RoutineId, Ty, World};
use crate::sorting::SharedSort;

impl Generator<'_> {
    pub fn example(&mut self, routine: RoutineId, text: &str) -> Option<Input> {
        let mut conjuncts: Vec<Expr> =
            text.split(" && ").take(400).filter_map(|part| parse_expr(part, &mut 0)).collect();
        // Lengths first, since elements need room.
        conjuncts.order_by_key(
            |conjunct| !matches!(&conjunct.kind, ExprKind::Binary(_, _, right) if measured(right).is_some()),
        );
        let (mut input, _) = (0..4).find_map(|_| self.fresh(routine, 0))?;
        for conjunct in &conjuncts {
            if let Some(changed) = self.impose(routine, &input, conjunct) {
                input = changed;
            }
        }
        is_well_typed(self.code, routine, &input).then_some(input)
    }

    fn impose(&mut self, routine: RoutineId, input: &Input, conjunct: &Expr) -> Option<Input> {
        let ExprKind::Binary(operator, left, right) = &conjunct.kind else { return None };
        let world = &self.code.world;
        let all = spots(world, routine, input);
        let find = |path| find(world, routine, input, &all, path);
        let mut input = input.clone();
        let (spot, value) = match (operator.op, measured(right)) {
            (BinaryOp::Eq, Some(collection)) => {
                let (spot, Value::Int(length)) = (contents(&all, find(collection)?), literal(world, left, &Ty::INT)?)
                else {
                    return None;
                };
                (spot, self.resized(routine, spot, length, &mut input)?)
            }
            (BinaryOp::Eq, None) => {
                let spot = find(right)?;
                match (find(left), literal(world, left, &spot.ty)?) {
                    (Some(other), _) => (spot, other.value.clone()),
                    (_, sequence @ Value::Seq(_)) => (contents(&all, spot), sequence),
                    (_, value) => (spot, value),
                }
            }
            (BinaryOp::In, None) => {
                let (spot, mut members) = find(right).map(|spot| (spot, parts(&spot.value)))?;
                let ty = world.carrier(&spot.ty);
                members.push(literal(world, left, ty.arg(0))?);
                for value in ty.args.iter().skip(1) {
                    members.push(self.value(routine, value, &mut input.heap, &mut self.palette(1))?);
                }
                (spot, with_parts(&spot.value, members))
            }
            _ => return None,
        };
        Some(spot.set(&input, value)).filter(|input| is_well_typed(self.code, routine, input))
    }
}

/// The `a` of `a.Length` or `|a|`.
fn measured(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Select(array, name, _) if name.text == "Length" => Some(array),
        ExprKind::Unary(UnaryOp::Size, collection) => Some(collection),
        _ => None,
    }
}

/// An array's elements, or else the spot itself.
fn contents<'a>(all: &'a [Spot], spot: &'a Spot) -> &'a Spot {
    let is_inside = |other: &&Spot| matches!(spot.value, Value::Ref(array) if other.root == Root::Elements(array));
    all.iter().find(is_inside).unwrap_or(spot)
}

fn find<'a>(world: &World, routine: RoutineId, input: &Input, all: &'a [Spot], path: &Expr) -> Option<&'a Spot> {
    let at = |root: Root, path: &[usize]| all.iter().find(|spot| spot.root == root && spot.path == path);
    match &path.kind {
        ExprKind::This => at(Root::This, &[]),
        ExprKind::Name(name, _) => {
            at(Root::Argument(world.signature(routine).decl.params.iter().position(|p| p.name.text == name.text)?), &[])
        }
        ExprKind::Select(base, name, _) => {
            let base = find(world, routine, input, all, base)?;
            let (&Value::Ref(object), info) = (&base.value, world.declaration(&base.ty)?) else { return None };
            input.heap.get(object)?;
            at(Root::Cell(object, info.fields.iter().position(|&field| world.field(field).name == name.text)?), &[])
        }
        ExprKind::Index(base, indices) if indices.len() == 1 => {
            let base = contents(all, find(world, routine, input, all, base)?);
            let position = match (&base.value, literal(world, &indices[0], world.carrier(&base.ty).arg(0))?) {
                (Value::Map(entries), key) => 2 * entries.iter().position(|(other, _)| *other == key)? + 1,
                (_, Value::Int(index)) => usize::try_from(index).ok()?,
                _ => return None,
            };
            at(base.root, &[&base.path[..], &[position]].concat())
        }
        _ => None,
    }
}

/// The value of a literal. Anything else that is a name stands for no value here, and is given as unset.
fn literal(world: &World, expr: &Expr, ty: &Ty) -> Option<Value> {
    let ty = world.carrier(ty);
    let all = |exprs: &mut dyn Iterator<Item = &Expr>, types: &[Ty]| -> Option<Vec<Value>> {
        exprs.zip(types.iter().cycle()).map(|(expr, ty)| literal(world, expr, ty)).collect()
    };
    let variant = |name: &Expr| match &name.kind {
        ExprKind::Name(name, _) | ExprKind::Select(_, name, _) => world.variant_of(&ty, &name.text),
        _ => None,
    };
    Some(match &expr.kind {
        ExprKind::Int(digits) => Value::integer(numbers::parse_integer(digits)?),
        ExprKind::Real(digits) => Value::real(numbers::parse_real(digits)?),
        ExprKind::Bool(truth) => Value::Bool(*truth),
        ExprKind::Char(code) => Value::Char(*code),
        ExprKind::String(codes) => Value::seq(codes.iter().copied().map(Value::Char).collect()),
        ExprKind::Null => Value::Null,
        ExprKind::Paren(inner) | ExprKind::As(inner, _) => literal(world, inner, &ty)?,
        ExprKind::Unary(UnaryOp::Negate, inner) => {
            let zero = if ty.head == Head::Real { Value::real(Default::default()) } else { Value::Int(0) };
            numbers::arithmetic(BinaryOp::Sub, &zero, &literal(world, inner, &ty)?)?
        }
        ExprKind::Binary(operator, left, right) if operator.op == BinaryOp::Div => {
            let divisor = literal(world, right, &ty).filter(|divisor| !numbers::is_zero(divisor))?;
            numbers::arithmetic(BinaryOp::Div, &literal(world, left, &ty)?, &divisor)?
        }
        ExprKind::Display(Collection::Seq, elements) => Value::seq(all(&mut elements.iter(), &ty.args)?),
        ExprKind::Display(Collection::Multiset, elements) => Value::multiset(all(&mut elements.iter(), &ty.args)?),
        ExprKind::Display(_, elements) => Value::set(all(&mut elements.iter(), &ty.args)?),
        ExprKind::Tuple(elements) => Value::data(None, all(&mut elements.iter(), &ty.args)?),
        ExprKind::Call { callee, args, .. } => {
            let variant = Some(variant(callee)?);
            Value::data(variant, all(&mut args.iter().map(|arg| &arg.value), &world.field_types(variant, &ty))?)
        }
        _ => variant(expr).map_or(Value::Unset, |variant| Value::data(Some(variant), Vec::new())),
    })
}
