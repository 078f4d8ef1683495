//! Writes a rule file as crepe programs. Only the build script uses this; `compiled.rs` runs the result.
//!
//! crepe has no aggregates, so a file is cut into stages: an aggregate reads only relations of earlier stages,
//! and is folded in Rust. Within a stage crepe derives the relations, with their recursion and negation.
//!
//! A stage reads inputs, imports and earlier stages through `for` clauses over their finished, indexed tables.
//! As crepe inputs they would be copied and indexed again in every stage, by code that rustc compiles anew
//! on every build, because crepe's expansion comes in hash order.

use std::collections::{BTreeMap, BTreeSet};

use super::language::program::{
    Access, Expression, File, Lookup, Mode, Operand, Operation, Program, RelationId, Rule, Step,
};

/// The Rust expression for the `CompiledFile` of the program's entry file. Its stages are added to `modules`.
pub fn entry_file(program: &Program, modules: &mut Vec<String>) -> String {
    let Some(file) = program.files.last() else { return String::new() };
    let mut descriptions = Vec::new();
    for relations in stages(program, file).values() {
        let mut stage = Stage { program, file, relations, functions: Vec::new() };
        let name = format!("stage{}", modules.len());
        modules.push(format!("// {}\nmod {name} {{\n{}}}\n", file.source.name, stage.module()));
        let derives = list(relations.iter().map(|relation| stage.number(*relation).to_string()));
        descriptions.push(format!("Stage {{ derives: &[{derives}], run: {name}::run }}"));
    }
    format!("CompiledFile {{ path: {:?}, stages: &[{}] }}", file.source.identity, descriptions.join(", "))
}

/// The file's relations that have rules, by the number of aggregates on the longest way to them.
fn stages(program: &Program, file: &File) -> BTreeMap<usize, Vec<RelationId>> {
    let mut levels = BTreeMap::new();
    let mut stages: BTreeMap<usize, Vec<RelationId>> = BTreeMap::new();
    for stratum in &program.strata[file.strata.clone()] {
        let reads = stratum.iter().flat_map(|relation| &program.relations[*relation].reads);
        let after =
            reads.filter_map(|read| Some(levels.get(&read.relation)? + usize::from(read.mode == Mode::Aggregated)));
        let level = after.max().unwrap_or(0);
        for &relation in stratum.iter().filter(|relation| !program.relations[**relation].rules.is_empty()) {
            levels.insert(relation, level);
            stages.entry(level).or_default().push(relation);
        }
    }
    stages
}

struct Stage<'a> {
    program: &'a Program,
    file: &'a File,
    relations: &'a [RelationId],
    /// One function for each expression, since `?` cannot be used inside crepe's rules.
    functions: Vec<String>,
}

impl Stage<'_> {
    fn module(&mut self) -> String {
        let mut uses = vec!["use super::*;".to_owned()];
        // The `cfg` swaps crepe's struct for a type that all stages share.
        let mut crepe = vec!["@input #[cfg(any())] struct World<'a>(Context<'a>);".to_owned()];
        let mut tables = Vec::new();
        for &relation in self.relations {
            let (name, arity) = (self.name(relation), self.program.relations[relation].columns.len());
            uses.push(format!("use super::Row{arity} as {name};"));
            crepe.push(format!("@output #[cfg(any())] struct {name}({});", vec!["Cell"; arity].join(", ")));
            tables.push(format!("table{arity}(rows.{})", tables.len()));
        }
        for &rule in self.relations.iter().flat_map(|relation| &self.program.relations[*relation].rules) {
            crepe.push(self.rule(&self.program.rules[rule]));
        }
        format!(
            "{}\ncrepe::crepe! {{\n    {}\n}}\n{}pub fn run(context: Context) -> Vec<Table> {{\n    \
             let rows = Crepe {{ world: vec![World(context)] }}.run_with_hasher::<FxBuildHasher>();\n    vec![{}]\n}}\n",
            uses.join("\n"),
            crepe.join("\n    "),
            self.functions.concat(),
            tables.join(", "),
        )
    }

    /// crepe keeps the order of clauses, and indexes each atom by the arguments that are bound before it.
    fn rule(&mut self, rule: &Rule) -> String {
        let mut clauses = vec!["World(context)".to_owned(), format!("(context.needs({}))", self.number(rule.relation))];
        for step in &rule.plans[0] {
            match step {
                Step::Match(lookup) => self.atom(lookup, false, &mut clauses),
                Step::Absent(lookup) => self.atom(lookup, true, &mut clauses),
                Step::Test(condition) => clauses.push(format!("let Some(1) = {}", self.call(condition))),
                Step::Bind(slot, value) => clauses.push(format!("let Some(v{slot}) = {}", self.call(value))),
            }
        }
        if rule.recursive {
            clauses.push("(context.may_grow())".to_owned());
        }
        let head = list(rule.head.iter().map(|operand| self.operand(*operand)));
        format!(
            "{}({head}) <- {}; // line {}",
            self.name(rule.relation),
            clauses.join(", "),
            self.file.source.line(rule.span)
        )
    }

    fn atom(&self, lookup: &Lookup, negated: bool, clauses: &mut Vec<String>) {
        let (mut arguments, mut pattern, mut key, mut repeats) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (column, access) in lookup.columns.iter().enumerate() {
            let binding = match *access {
                Access::Any | Access::Key(_) => "_".to_owned(),
                Access::Bind(slot) => format!("v{slot}"),
                // Neither crepe nor a Rust pattern can bind one variable twice.
                Access::Repeat(slot) => {
                    let again = format!("again{}_{column}", clauses.len());
                    repeats.push(format!("({again} == v{slot})"));
                    again
                }
            };
            if let Access::Key(operand) = *access {
                // Without parentheses crepe would take a variable from a `for` clause for a new one.
                arguments.push(format!("({})", self.operand(operand)));
                key.push(self.operand(operand));
            } else {
                arguments.push(binding.clone());
                key.push("0".to_owned());
            }
            pattern.push(binding);
        }
        let sign = if negated { "!" } else { "" };
        let search = format!("{}, {:#b}, [{}]", self.number(lookup.relation), lookup.key, key.join(", "));
        clauses.push(if self.relations.contains(&lookup.relation) {
            format!("{sign}{}({})", self.name(lookup.relation), arguments.join(", "))
        } else if pattern.iter().all(|binding| binding == "_") {
            format!("({sign}context.has({search}))")
        } else {
            format!("for &[{}] in context.find({search})", pattern.join(", "))
        });
        clauses.append(&mut repeats);
    }

    fn call(&mut self, expression: &Expression) -> String {
        let mut slots = BTreeSet::new();
        expression.visit_slots(&mut |slot| slots.extend([slot]));
        let name = format!("expression{}", self.functions.len());
        let parameters = list(slots.iter().map(|slot| format!("v{slot}: Cell")));
        let body = self.expression(expression);
        self.functions.push(format!("fn {name}(context: Context, {parameters}) -> Option<Cell> {{ Some({body}) }}\n"));
        format!("{name}(context, {})", list(slots.iter().map(|slot| format!("v{slot}"))))
    }

    fn expression(&self, expression: &Expression) -> String {
        match expression {
            Expression::Operand(operand) => self.operand(*operand),
            Expression::Apply(operation, operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.expression(operand));
                match operation {
                    Operation::Equal => format!("Cell::from({left} == {right})"),
                    Operation::Not => format!("({left} ^ 1)"),
                    _ => {
                        let path = format!("{operation:?}").replace('(', "(Ordered::");
                        format!("context.apply(Operation::{path}, {left}, {right})?")
                    }
                }
            }
            Expression::If(parts) => {
                let [condition, chosen, otherwise] = parts.each_ref().map(|part| self.expression(part));
                format!("(if {condition} != 0 {{ {chosen} }} else {{ {otherwise} }})")
            }
            Expression::Format(template, arguments) => {
                let arguments = list(arguments.iter().map(|argument| self.expression(argument)));
                format!("context.format({}, &[{arguments}])?", template - self.file.first.template)
            }
            Expression::Aggregate(id, group) => {
                let group = list(group.iter().map(|slot| format!("v{slot}")));
                format!("context.aggregate({}, &[{group}])?", id - self.file.first.aggregate)
            }
        }
    }

    fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Slot(slot) => format!("v{slot}"),
            Operand::Cell(cell) => format!("{cell}u64"),
            Operand::Constant(constant) => format!("context.constant({})", constant - self.file.first.constant),
        }
    }

    /// The number keeps apart names that differ only in case or in their alias.
    fn name(&self, relation: RelationId) -> String {
        format!("{}_{}", self.program.relations[relation].declared.name, self.number(relation))
    }

    fn number(&self, relation: RelationId) -> usize {
        let mentions = &self.file.mentions;
        mentions
            .iter()
            .position(|mention| *mention == relation)
            .expect("the checker notes every relation that a rule names")
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
