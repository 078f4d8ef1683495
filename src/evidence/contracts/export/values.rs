//! Writes the statements that make an input: literals, arrays, objects, and the calls that built them.

use std::ops::Range;

use super::{Reason, names};
use crate::dafny::interpreter::{Code, End, Function, Heap, Input, Settings, Shape, Shower, Value};
use crate::dafny::syntax::ast::{MemberKind, Variable};
use crate::dafny::types::{Head, RoutineId, Signature, Ty, World};
use crate::evidence::suite::{Step, Suite, Test};

/// Enough of a search to find arguments that a constructor accepts.
const CONSTRUCTOR_EFFORT: f64 = 0.03;
const MAX_REPEATS: usize = 1000;
const UNWRITABLE: Reason = "it needs a value that has no literal";
const UNBUILT: Reason = "it takes an object in a state that no known calls lead to";

pub struct Setup<'a> {
    code: &'a Code<'a>,
    suite: &'a Suite<'a>,
    signature: &'a Signature<'a>,
    pub statements: Vec<String>,
    /// The variable that stands for `this`.
    pub receiver: String,
    /// The variables that hold objects.
    objects: Vec<(u32, String)>,
    /// Objects that calls have allocated, which the test has no name for unless they are in `objects`.
    hidden: Vec<Range<u32>>,
    taken: Vec<String>,
}

impl<'a> Setup<'a> {
    pub fn new(suite: &'a Suite<'a>) -> Setup<'a> {
        let (code, signature) = (&suite.code, suite.code.world.signature(suite.routine));
        // A new name must not hide one that the contract uses.
        let file = code.world.program.file(signature.member.file);
        let taken =
            file.tokens_in(signature.decl.span).iter().map(|token| file.text(token.span).into_owned()).collect();
        let (statements, receiver, objects, hidden) = Default::default();
        let mut setup = Setup { code, suite, signature, statements, receiver, objects, hidden, taken };
        setup.receiver = setup.fresh_name("receiver");
        setup
    }

    pub fn fresh_name(&mut self, stem: &str) -> String {
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        let name = std::iter::once(stem.to_owned())
            .chain(numbered)
            .find(|name| !self.taken.contains(name))
            .unwrap_or_default();
        self.taken.push_mut(name).clone()
    }

    /// A function's result need not have a name.
    pub fn result_name(&self, result: &Variable) -> String {
        let free =
            || (1..).map(|primes| format!("result{}", "'".repeat(primes - 1))).find(|name| !self.taken.contains(name));
        Some(result.name.text.clone()).filter(|name| !name.is_empty()).or_else(free).unwrap_or_default()
    }

    pub fn replay(&mut self, step: &Step) -> Result<(), Reason> {
        let (signature, Input { heap, this, args, .. }) = (self.code.world.signature(step.routine), &step.input);
        let args = self.list(args.iter().zip(&signature.params), heap)?;
        let first_new = heap.objects().len() as u32;
        let statement = if signature.decl.kind == MemberKind::Constructor {
            let name = self.fresh_name("built");
            self.objects.push((first_new, name.clone()));
            format!("var {name} := {}({args});", self.callee(signature, "")?)
        } else {
            let receiver = self.receiver_value(signature, this, heap)?;
            let ignored = vec!["_"; signature.results.len()].join(", ");
            let store = if ignored.is_empty() { ignored } else { format!("var {ignored} := ") };
            format!("{store}{}({args});", self.callee(signature, &receiver)?)
        };
        self.statements.push(statement);
        let after = self.code.run(step.routine, &step.input, Settings::default()).heap;
        self.hidden.push(first_new..after.objects().len() as u32);
        Ok(())
    }

    /// Declares the receiver and the parameters under their own names, and gives the statement that calls the member.
    pub fn call(&mut self, input: &Input) -> Result<String, Reason> {
        let (world, signature, receiver) = (&self.code.world, self.signature, self.receiver.clone());
        let is_constructor = signature.decl.kind == MemberKind::Constructor;
        if let Some(owner) = signature.owner.filter(|_| signature.has_receiver() && !is_constructor) {
            self.declare(&receiver, false, &input.this, &world.own_type(owner), &input.heap)?;
        }
        for ((param, ty), value) in signature.decl.params.iter().zip(&signature.params).zip(&input.args) {
            self.declare(&param.name.text, param.ghost, value, ty, &input.heap)?;
        }
        // Naming the parameters also suits those that may only be passed by name.
        let file = world.program.file(signature.member.file);
        let is_name_only =
            file.tokens_in(signature.decl.span).iter().any(|token| file.slice(token.span) == b"nameonly");
        let pass = |Variable { name, .. }: &Variable| {
            if is_name_only { format!("{0} := {0}", name.text) } else { name.text.clone() }
        };
        let args: Vec<String> = signature.decl.params.iter().map(pass).collect();
        let mut targets: Vec<String> = signature.decl.results.iter().map(|result| self.result_name(result)).collect();
        targets.extend(is_constructor.then(|| receiver.clone()));
        let store = if targets.is_empty() { String::new() } else { format!("var {} := ", targets.join(", ")) };
        Ok(format!("{store}{}({});", self.callee(signature, &receiver)?, args.join(", ")))
    }

    fn receiver_value(&mut self, signature: &Signature, this: &Value, heap: &Heap) -> Result<String, Reason> {
        self.value(this, &self.code.world.own_type(signature.owner.ok_or(UNBUILT)?), heap)
    }

    fn callee(&self, signature: &Signature, receiver: &str) -> Result<String, Reason> {
        let (world, decl) = (&self.code.world, signature.decl);
        let owner = signature.owner.map(|owner| names::ty(world, &world.own_type(owner))).transpose()?;
        let name = match (owner, decl.kind) {
            (Some(class), MemberKind::Constructor) if decl.name.text == "_ctor" => return Ok(format!("new {class}")),
            (Some(class), MemberKind::Constructor) => return Ok(format!("new {class}.{}", decl.name.text)),
            (Some(_), _) if signature.has_receiver() => format!("{receiver}.{}", decl.name.text),
            (Some(class), _) => format!("{class}.{}", decl.name.text),
            (None, _) => signature.member.name.clone(),
        };
        let types = vec!["int"; decl.type_params.len()].join(", ");
        Ok(if types.is_empty() { name } else { format!("{name}<{types}>") })
    }

    fn declare(&mut self, name: &str, ghost: bool, value: &Value, ty: &Ty, heap: &Heap) -> Result<(), Reason> {
        let written = names::ty(&self.code.world, ty)?;
        if let (&Value::Ref(reference), false) = (value, ghost)
            && !self.objects.iter().any(|(known, _)| *known == reference)
        {
            return self.allocate(name, reference, ty, heap);
        }
        let value = self.value(value, ty, heap)?;
        self.statements.push(format!("{}var {name}: {written} := {value};", if ghost { "ghost " } else { "" }));
        Ok(())
    }

    fn list<'v>(
        &mut self,
        values: impl IntoIterator<Item = (&'v Value, &'v Ty)>,
        heap: &Heap,
    ) -> Result<String, Reason> {
        let texts: Vec<String> =
            values.into_iter().map(|(value, ty)| self.value(value, ty, heap)).collect::<Result<_, _>>()?;
        Ok(texts.join(", "))
    }

    /// An expression for the value, after any statements that its objects need.
    pub fn value(&mut self, value: &Value, written: &Ty, heap: &Heap) -> Result<String, Reason> {
        let world = &self.code.world;
        let ty = world.carrier(written);
        let each = std::iter::repeat(ty.arg(0));
        let infinite =
            if matches!(ty.head, Head::Set { infinite: true } | Head::Map { infinite: true }) { "i" } else { "" };
        Ok(match value {
            Value::Seq(all) if world.carrier(ty.arg(0)).head == Head::Char => {
                let letters = all.iter().map(|letter| scalar(world, letter)).collect::<Result<Vec<_>, _>>()?;
                format!("\"{}\"", letters.iter().filter_map(|text| text.get(1..text.len() - 1)).collect::<String>())
            }
            Value::Seq(all) => format!("[{}]", self.list(all.iter().zip(each), heap)?),
            Value::Set(all) if infinite.is_empty() => format!("{{{}}}", self.list(all.iter().zip(each), heap)?),
            Value::Set(all) => format!("iset{{{}}}", self.list(all.iter().zip(each), heap)?),
            Value::Multiset(counts) if value.size() < Some(MAX_REPEATS) => {
                let all = counts.iter().flat_map(|(element, count)| std::iter::repeat_n(element, *count as usize));
                format!("multiset{{{}}}", self.list(all.zip(each), heap)?)
            }
            Value::Map(entries) => {
                let entry = |(key, value): &(Value, Value)| {
                    Ok(format!("{} := {}", self.value(key, ty.arg(0), heap)?, self.value(value, ty.arg(1), heap)?))
                };
                format!("{infinite}map[{}]", entries.iter().map(entry).collect::<Result<Vec<_>, Reason>>()?.join(", "))
            }
            Value::Data(data) => {
                let fields = self.list(data.fields.iter().zip(&world.field_types(data.variant, &ty)), heap)?;
                match data.variant.map(|id| names::variant(world, id)) {
                    Some(name) if fields.is_empty() => name,
                    name => format!("{}({fields})", name.unwrap_or_default()),
                }
            }
            Value::Function(function) => self.function(&function.0, &ty, heap)?,
            &Value::Ref(reference) => match self.objects.iter().find(|(known, _)| *known == reference) {
                Some((_, name)) => name.clone(),
                None => {
                    let name = self.fresh_name("part");
                    self.allocate(&name, reference, &ty, heap).map(|()| name)?
                }
            },
            _ => scalar(world, value)?,
        })
    }

    fn function(&mut self, function: &Function, ty: &Ty, heap: &Heap) -> Result<String, Reason> {
        let (result, params) = ty.args.split_last().ok_or(UNWRITABLE)?;
        let named = ["x", "y"].into_iter().chain(std::iter::repeat("_")).zip(params);
        let params = named.map(|(name, ty)| Ok(format!("{name}: {}", names::ty(&self.code.world, ty)?)));
        let params = params.collect::<Result<Vec<_>, Reason>>()?.join(", ");
        let body = match function {
            Function::Formula { text, .. } if !ty.mentions(&|head| matches!(head, Head::Declared { .. })) => {
                (*text).to_owned()
            }
            Function::Table { results, .. } => {
                match (self.list(results.iter().zip(std::iter::repeat(result)), heap)?, results.len()) {
                    (only, 1) => only,
                    (all, count) => format!("[{all}][x as int % {count}]"),
                }
            }
            _ => return Err(UNWRITABLE),
        };
        Ok(format!("({params}) => {body}"))
    }

    fn allocate(&mut self, name: &str, reference: u32, ty: &Ty, heap: &Heap) -> Result<(), Reason> {
        let (world, ty) = (&self.code.world, self.code.world.carrier(ty));
        let object = heap
            .get(reference)
            .filter(|_| !self.hidden.iter().any(|range| range.contains(&reference)))
            .ok_or(UNBUILT)?;
        let Shape::Instance(class) = object.shape else {
            let (element, cells) =
                (names::ty(world, ty.arg(0))?, self.list(object.cells.iter().zip(std::iter::repeat(ty.arg(0))), heap)?);
            let creation = match &object.shape {
                Shape::Grid(lengths) => {
                    let flat = self.fresh_name("cells");
                    self.statements.push(format!("var {flat}: seq<{element}> := [{cells}];"));
                    let indices: Vec<String> = (0..lengths.len()).map(|dimension| format!("i{dimension}")).collect();
                    let steps = indices.iter().zip(lengths.iter()).skip(1);
                    let position =
                        steps.fold("i0".to_owned(), |outer, (index, length)| format!("({outer}) * {length} + {index}"));
                    format!("{lengths:?}(({}) => {flat}[{position}])", indices.join(", "))
                }
                _ => format!("[{}] [{cells}]", object.cells.len()),
            };
            self.statements.push(format!("var {name} := new {element}{creation};"));
            self.objects.push((reference, name.to_owned()));
            return Ok(());
        };
        // The name comes first, since the fields may lead back to the object.
        self.objects.push((reference, name.to_owned()));
        let Some(class) = class else {
            self.statements.push(format!("var {name} := new object;"));
            return Ok(());
        };
        let info = world.info(class);
        if info.fields.iter().any(|&field| !world.field(field).mutable) {
            return Err(UNBUILT);
        }
        let args = if info.params.is_empty() { Vec::new() } else { ty.args.clone() };
        let own = Ty { args, ..world.own_type(class) };
        let creation = self.creation(&own)?;
        self.statements.push(format!("var {name} := {creation};"));
        for (field, value) in info.fields.iter().map(|&field| world.field(field)).zip(object.cells.iter()) {
            let value = self.value(value, &field.ty.substitute(&world.arguments_of(&own)), heap)?;
            self.statements.push(format!("{name}.{} := {value};", field.name));
        }
        Ok(())
    }

    /// Any object of the class will do, since all its fields are then set.
    fn creation(&mut self, class: &Ty) -> Result<String, Reason> {
        let world = &self.code.world;
        let is_constructor = |id: &RoutineId| world.signature(*id).decl.kind == MemberKind::Constructor;
        let constructors: Vec<RoutineId> =
            world.declaration(class).iter().flat_map(|info| &info.routines).copied().filter(is_constructor).collect();
        if constructors.is_empty() {
            return Ok(format!("new {}", names::ty(world, class)?));
        }
        // Calls are made with `int` for every type parameter.
        let fits = class.args.iter().all(|arg| matches!(arg.head, Head::Int | Head::Param(_)));
        let is_plain = |test: &Test| test.run.end == End::Returned && !test.input.args.iter().any(holds_object);
        let call = |id| Some((id, self.suite.tests_of(id, CONSTRUCTOR_EFFORT).into_iter().find(is_plain)?.input));
        let (constructor, input) = constructors.into_iter().filter(|_| fits).find_map(call).ok_or(UNBUILT)?;
        let signature = world.signature(constructor);
        let args = self.list(input.args.iter().zip(&signature.params), &input.heap)?;
        Ok(format!("{}({args})", self.callee(signature, "")?))
    }
}

pub fn holds_object(value: &Value) -> bool {
    let mut found = matches!(value, Value::Ref(_));
    value.for_each_part(|part| found = found || holds_object(part));
    found
}

fn scalar(world: &World, value: &Value) -> Result<String, Reason> {
    let is_scalar =
        matches!(value, Value::Null | Value::Bool(_) | Value::Int(_) | Value::Big(_) | Value::Real(_) | Value::Char(_));
    // A very long number is shown cut short.
    Some(Shower::new(world, &Heap::default()).value(value))
        .filter(|text| is_scalar && !text.ends_with("..."))
        .ok_or(UNWRITABLE)
}
