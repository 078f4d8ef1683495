//! The settings of one run: the seed, the budget, and values for the rules' params.

use super::facts::Value;
use super::language::error::{Mistake, RuleError};
use super::language::program::{Literal, Param, Program};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Params {
    /// Seeds `hash`.
    pub seed: u64,
    /// How many rows a run may derive. Its search and its text are bounded in proportion.
    pub row_limit: u32,
    /// Names and values as the user wrote them; of two for one param, the later holds.
    pub values: Vec<(String, String)>,
}

impl Default for Params {
    fn default() -> Self {
        Self { seed: 0, row_limit: 4_000_000, values: Vec::new() }
    }
}

impl Params {
    #[cfg(test)]
    pub fn set(&mut self, name: &str, value: &str) {
        self.values.push((name.to_owned(), value.to_owned()));
    }

    /// The value of each of the program's params.
    pub(super) fn resolve(&self, program: &Program) -> Result<Vec<Value>, RuleError> {
        let mut values: Vec<Value> = program.params.iter().map(|param| Value::from(&param.default)).collect();
        for (name, text) in &self.values {
            let named = named(program, name);
            if named.is_empty() {
                return Err(unknown(program, name));
            }
            for id in named {
                values[id] = parse(program, &program.params[id], text)?;
            }
        }
        Ok(values)
    }
}

/// The param that the entry file calls `name`, or else all that are declared under it.
pub(super) fn named(program: &Program, name: &str) -> Vec<usize> {
    match program.params.iter().position(|param| param.declared.full_name == name) {
        Some(id) => vec![id],
        None => (0..program.params.len()).filter(|id| program.params[*id].declared.name == name).collect(),
    }
}

fn unknown(program: &Program, name: &str) -> RuleError {
    let known: Vec<_> = program.params.iter().map(|param| param.declared.full_name.as_str()).collect();
    let help = if known.is_empty() {
        "these rules have no params".to_owned()
    } else {
        format!("the params are {}", known.join(", "))
    };
    RuleError::new(Mistake::Param, format!("unknown param `{name}`")).help(help).suggest(name, known)
}

fn parse(program: &Program, param: &Param, text: &str) -> Result<Value, RuleError> {
    let (value, help) = match param.default {
        Literal::Text(_) => return Ok(Value::from(text)),
        Literal::Int(_) => (
            text.trim().parse().ok().map(Value::Int),
            "give a whole number; a param takes fractions if its default has a decimal point",
        ),
        Literal::Float(_) => (
            text.trim().parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float),
            "give a finite number, such as 0.5",
        ),
    };
    value.ok_or_else(|| {
        let (declared, kind) = (&param.declared, program.type_name(param.default.kind()));
        let message = format!("the param `{}` is {kind}, so it cannot be `{text}`", declared.full_name);
        program.files[declared.file].source.error(Mistake::Param, declared.span, message).help(help)
    })
}
