//! Types expressions and picks the operation for each operator and function.

use super::error::{Mistake, counted};
use super::limits;
use super::names::Sort;
use super::program::{Constant, Expression, Hole, Literal, Operand, Operation, Template, Type, float_cell};
use super::rules::{Checked, Checker};
use super::source::Span;
use super::syntax::{self, Form, Name};

const FUNCTIONS: [&str; 11] = ["abs", "exp", "float", "floor", "format", "hash", "log", "max", "min", "pow", "sqrt"];

pub struct Typed {
    pub value: Expression,
    pub kind: Type,
    pub span: Span,
}

type Lowered = Checked<(Expression, Type)>;

impl Checker<'_> {
    pub fn expression(&mut self, expression: &syntax::Expression) -> Checked<Typed> {
        let span = expression.span;
        let (value, kind) = match &expression.form {
            Form::Wildcard => {
                let error = self.error(Mistake::Unbound, span, "`_` has no value");
                return Err(error.help("it may only be a whole argument of an atom in a rule's body"));
            }
            Form::Name(name) => match self.bound(*name) {
                Some(variable) => return Ok(variable),
                None => self.param(*name)?,
            },
            Form::Truth(truth) => (Expression::cell(u64::from(*truth)), Type::Bool),
            Form::Literal(Literal::Int(number)) => (Expression::cell(number.cast_unsigned()), Type::Int),
            Form::Literal(Literal::Float(number)) => (Expression::cell(float_cell(*number)), Type::Float),
            Form::Literal(Literal::Text(text)) => (self.constant(Constant::Text(text.clone())), Type::Text),
            Form::Apply(name, arguments) if arguments.len() > limits::ARGUMENTS => {
                let message = format!("a function takes at most {} arguments", limits::ARGUMENTS);
                return Err(self.error(Mistake::Limit, name.span, message).help("name a part with `let`"));
            }
            Form::Apply(name, arguments) if name.text == "format" => self.format(span, arguments)?,
            Form::Apply(name, arguments) => {
                let mut typed = Vec::with_capacity(arguments.len());
                for argument in arguments {
                    typed.push(self.expression(argument)?);
                }
                self.apply(*name, typed)?
            }
        };
        Ok(Typed { value, kind, span })
    }

    fn param(&mut self, name: Name) -> Lowered {
        if name.alias.is_none() && self.names.visible(self.names.current(), Sort::Param, name.text).next().is_none() {
            return Err(self.unbound(name));
        }
        let id = self.names.resolve(self.program, Sort::Param, name)?;
        Ok((self.constant(Constant::Param(id)), self.program.params[id].default.kind()))
    }

    fn constant(&mut self, constant: Constant) -> Expression {
        self.program.constants.push(constant);
        Expression::Operand(Operand::Constant(self.program.constants.len() - 1))
    }

    fn apply(&mut self, name: Name, arguments: Vec<Typed>) -> Lowered {
        match name.text {
            "hash" => Ok(self.hash(arguments)),
            "if" => {
                let [condition, chosen, otherwise] = self.exactly(name, arguments)?;
                let condition = self.convert(condition, Type::Bool, || "what follows `if`".to_owned())?;
                let (chosen, otherwise, kind) = self.alike(name, chosen, otherwise)?;
                Ok((Expression::If(Box::new([condition, chosen, otherwise])), kind))
            }
            "-" if arguments.len() == 1 => {
                let [operand] = self.exactly(name, arguments)?;
                self.arithmetic(name, Typed { value: Expression::cell(0), kind: Type::Int, span: name.span }, operand)
            }
            "!" | "abs" | "exp" | "float" | "floor" | "log" | "sqrt" => {
                let [operand] = self.exactly(name, arguments)?;
                self.unary(name, operand)
            }
            "+" | "-" | "*" | "/" | "%" | "pow" => {
                let [left, right] = self.exactly(name, arguments)?;
                self.arithmetic(name, left, right)
            }
            "&&" | "||" => {
                let [left, right] = self.exactly(name, arguments)?;
                let (left, right) = (self.operand(name, left, Type::Bool)?, self.operand(name, right, Type::Bool)?);
                let parts = if name.text == "&&" {
                    [left, right, Expression::cell(0)]
                } else {
                    [left, Expression::cell(1), right]
                };
                Ok((Expression::If(Box::new(parts)), Type::Bool))
            }
            "=" | "==" | "!=" | "<" | "<=" | ">" | ">=" | "min" | "max" => {
                let [left, right] = self.exactly(name, arguments)?;
                self.comparison(name, left, right)
            }
            unknown => Err(self
                .error(Mistake::Name, name.span, format!("unknown function `{unknown}`"))
                .help(format!("the functions are {}; a relation starts with a capital", FUNCTIONS.join(", ")))
                .suggest(
                    unknown,
                    FUNCTIONS.into_iter().chain(self.names.all_visible(self.names.current(), Sort::Relation)),
                )),
        }
    }

    fn unary(&self, name: Name, operand: Typed) -> Lowered {
        let (operation, takes, gives) = match (name.text, operand.kind) {
            ("floor", Type::Int) => return Ok((operand.value, Type::Int)),
            ("float", _) => return Ok((self.operand(name, operand, Type::Float)?, Type::Float)),
            ("!", _) => (Operation::Not, Type::Bool, Type::Bool),
            ("abs", Type::Int) => (Operation::AbsInt, Type::Int, Type::Int),
            ("abs", _) => (Operation::Abs, Type::Float, Type::Float),
            ("floor", _) => (Operation::Floor, Type::Float, Type::Int),
            ("exp", _) => (Operation::Exp, Type::Float, Type::Float),
            ("log", _) => (Operation::Log, Type::Float, Type::Float),
            _ => (Operation::Sqrt, Type::Float, Type::Float),
        };
        Ok((Expression::unary(operation, self.operand(name, operand, takes)?), gives))
    }

    fn arithmetic(&self, name: Name, left: Typed, right: Typed) -> Lowered {
        let (left, right) = (self.number(left, name.text)?, self.number(right, name.text)?);
        let whole = left.kind == Type::Int && right.kind == Type::Int;
        let (operation, kind) = match name.text {
            "+" if whole => (Operation::AddInt, Type::Int),
            "-" if whole => (Operation::SubtractInt, Type::Int),
            "*" if whole => (Operation::MultiplyInt, Type::Int),
            "%" => (Operation::Remainder, Type::Int),
            "+" => (Operation::Add, Type::Float),
            "-" => (Operation::Subtract, Type::Float),
            "*" => (Operation::Multiply, Type::Float),
            "/" => (Operation::Divide, Type::Float),
            _ => (Operation::Pow, Type::Float),
        };
        Ok((Expression::binary(operation, self.operand(name, left, kind)?, self.operand(name, right, kind)?), kind))
    }

    fn comparison(&self, name: Name, left: Typed, right: Typed) -> Lowered {
        let (left, right, kind) = self.alike(name, left, right)?;
        let less = |left, right| Expression::binary(Operation::Less(kind.ordered()), left, right);
        let not = |condition| Expression::unary(Operation::Not, condition);
        let condition = match name.text {
            "min" => return Ok((Expression::binary(Operation::Min(kind.ordered()), left, right), kind)),
            "max" => return Ok((Expression::binary(Operation::Max(kind.ordered()), left, right), kind)),
            "<" => less(left, right),
            ">" => less(right, left),
            "<=" => not(less(right, left)),
            ">=" => not(less(left, right)),
            "!=" => not(Expression::binary(Operation::Equal, left, right)),
            _ => Expression::binary(Operation::Equal, left, right),
        };
        Ok((condition, Type::Bool))
    }

    fn hash(&mut self, arguments: Vec<Typed>) -> (Expression, Type) {
        let mixed = arguments.into_iter().fold(self.constant(Constant::Seed), |mixed, argument| {
            let operation = if argument.kind == Type::Text { Operation::MixText } else { Operation::Mix };
            Expression::binary(operation, mixed, argument.value)
        });
        (Expression::unary(Operation::Fraction, mixed), Type::Float)
    }

    fn format(&mut self, span: Span, arguments: &[syntax::Expression]) -> Lowered {
        let [syntax::Expression { form: Form::Literal(Literal::Text(text)), span: text_span, .. }, arguments @ ..] =
            arguments
        else {
            let error = self.error(Mistake::Type, span, "`format` starts with a text in double quotes");
            return Err(error.help("write `format(\"{} of {}\", a, b)`"));
        };
        let mut template = template(text).ok_or_else(|| {
            let error = self.error(Mistake::Syntax, *text_span, "this text has a brace that is not a hole");
            error.help("a hole is `{}` or, with decimals, `{:.2}`; write `{{` and `}}` for braces")
        })?;
        if template.holes.len() != arguments.len() {
            let (holes, values) = (counted(template.holes.len(), "hole"), counted(arguments.len(), "value"));
            let error = self.error(Mistake::Arity, span, format!("this `format` has {holes} but {values}"));
            return Err(error.help("give one value for each `{}`"));
        }
        let mut values = Vec::with_capacity(arguments.len());
        for (hole, argument) in template.holes.iter_mut().zip(arguments) {
            let argument = self.expression(argument)?;
            hole.kind = if hole.decimals.is_some() { Type::Float } else { argument.kind };
            values.push(self.convert(argument, hole.kind, || "a hole with decimals".to_owned())?);
        }
        self.program.templates.push(template);
        Ok((Expression::Format(self.program.templates.len() - 1, values), Type::Text))
    }

    fn exactly<const COUNT: usize>(&self, name: Name, arguments: Vec<Typed>) -> Checked<[Typed; COUNT]> {
        arguments.try_into().map_err(|given: Vec<Typed>| {
            let message = format!("`{}` takes {}, not {}", name.text, counted(COUNT, "argument"), given.len());
            self.error(Mistake::Arity, name.span, message)
        })
    }

    /// Brings two values to one type.
    fn alike(&self, name: Name, left: Typed, right: Typed) -> Checked<(Expression, Expression, Type)> {
        let kind = if (left.kind, right.kind) == (Type::Int, Type::Float) { Type::Float } else { left.kind };
        let place = || format!("the other side of `{}`", name.text);
        Ok((self.convert(left, kind, place)?, self.convert(right, kind, place)?, kind))
    }

    pub fn number(&self, value: Typed, operator: &str) -> Checked<Typed> {
        if matches!(value.kind, Type::Int | Type::Float) {
            return Ok(value);
        }
        let message = format!("`{operator}` needs numbers, but this is {}", self.program.type_name(value.kind));
        let error = self.error(Mistake::Type, value.span, message);
        Err(if value.kind == Type::Text { error.help("`format` joins texts") } else { error })
    }

    fn operand(&self, operator: Name, value: Typed, kind: Type) -> Checked<Expression> {
        self.convert(value, kind, || format!("an operand of `{}`", operator.text))
    }

    /// The only implicit conversion is from Int to Float.
    pub fn convert(&self, typed: Typed, wanted: Type, place: impl Fn() -> String) -> Checked<Expression> {
        match (typed.kind, wanted, typed.value) {
            (found, _, value) if found == wanted => Ok(value),
            (Type::Int, Type::Float, Expression::Operand(Operand::Cell(cell))) => {
                Ok(Expression::cell(float_cell(cell.cast_signed() as f64)))
            }
            (Type::Int, Type::Float, value) => Ok(Expression::unary(Operation::ToFloat, value)),
            (found, ..) => {
                let [wanted_name, found_name] = [wanted, found].map(|kind| self.program.type_name(kind));
                let message = format!("{} is {wanted_name}, but this is {found_name}", place());
                let error = self.error(Mistake::Type, typed.span, message);
                Err(match (found, wanted) {
                    (Type::Float, Type::Int) => error.help("`floor(..)` gives an Int; `/` always gives a Float"),
                    (Type::Bool, _) => error.help("`if .. then 1 else 0` turns a condition into a number"),
                    (_, Type::Bool) => error.help("compare it with something"),
                    _ if wanted_name == found_name => error.help("two files declare a type of this name; keep one"),
                    _ => error.help("check the order of the arguments, and that no name is used for two things"),
                })
            }
        }
    }
}

/// Finds the holes of a `format` text. Their types are filled in later.
fn template(mut text: &str) -> Option<Template> {
    let mut template = Template::default();
    while let Some(at) = text.find(['{', '}']) {
        template.tail.push_str(&text[..at]);
        let (decimals, length) = match text.as_bytes()[at..] {
            [b'{', b'{', ..] | [b'}', b'}', ..] => {
                template.tail.push_str(&text[at..=at]);
                text = &text[at + 2..];
                continue;
            }
            [b'{', b'}', ..] => (None, 2),
            [b'{', b':', b'.', digit @ b'0'..=b'9', b'}', ..] => (Some(usize::from(digit - b'0')), 5),
            _ => return None,
        };
        template.holes.push(Hole { before: std::mem::take(&mut template.tail), kind: Type::Text, decimals });
        text = &text[at + length..];
    }
    template.tail.push_str(text);
    Some(template)
}
