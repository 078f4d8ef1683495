//! Writes a rule file as crepe programs. Only the build script uses this; `compiled.rs` runs the result.
//!
//! crepe does the joins, the recursion and the negation. It has no aggregates, so a file is cut into stages:
//! an aggregate reads only relations of earlier stages, and is folded in Rust over their tables.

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
        descriptions.push(stage.description(&name));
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
        let read = self.relations.iter().flat_map(|relation| self.joined(*relation));
        let earlier: BTreeSet<_> = read.filter(|relation| !self.relations.contains(relation)).collect();
        let mut uses = vec!["use super::*;".to_owned()];
        let mut crepe = vec!["@input #[cfg(any())] struct World<'a>(Context<'a>);".to_owned()];
        // The `cfg` swaps crepe's struct for a shared row type. crepe accepts it only after `@input` or `@output`.
        for &relation in self.relations.iter().chain(&earlier) {
            let (name, arity) = (self.name(relation), self.arity(relation));
            uses.push(format!("use super::Row{arity} as {name};"));
            crepe.push(format!("@output #[cfg(any())] struct {name}({});", vec!["Cell"; arity].join(", ")));
        }
        // crepe wants a type for each `@input`, so earlier relations come in through the context instead.
        for &relation in &earlier {
            let cells = list((0..self.arity(relation)).map(|column| format!("v{column}")));
            let (name, number) = (self.name(relation), self.number(relation));
            crepe.push(format!("{name}({cells}) <- World(context), for [{cells}] in context.rows({number});"));
        }
        for &rule in self.relations.iter().flat_map(|relation| &self.program.relations[*relation].rules) {
            crepe.push(self.rule(&self.program.rules[rule]));
        }
        let tables = self
            .relations
            .iter()
            .enumerate()
            .map(|(at, relation)| format!("table{}(rows.{at})", self.arity(*relation)));
        format!(
            "{}\ncrepe::crepe! {{\n    {}\n}}\n{}pub fn run(context: Context) -> Vec<Table> {{\n    \
             let rows = Crepe {{ world: vec![World(context)] }}.run_with_hasher::<FxBuildHasher>();\n    vec![{}]\n}}\n",
            uses.join("\n"),
            crepe.join("\n    "),
            self.functions.concat(),
            list(tables),
        )
    }

    fn description(&self, module: &str) -> String {
        let derives = self.relations.iter().map(|&relation| {
            let reads: BTreeSet<_> = self.joined(relation).map(|read| self.number(read)).collect();
            format!("({}, &{:?})", self.number(relation), Vec::from_iter(reads))
        });
        let mut aggregates = Vec::new();
        for &relation in self.relations {
            for step in
                self.program.relations[relation].rules.iter().flat_map(|rule| &self.program.rules[*rule].plans[0])
            {
                if let Step::Test(value) | Step::Bind(_, value) = step {
                    aggregates
                        .extend(value.aggregate().map(|id| (self.number(relation), id - self.file.first.aggregate)));
                }
            }
        }
        format!("Stage {{ derives: &[{}], aggregates: &{aggregates:?}, run: {module}::run }}", list(derives))
    }

    /// The relations that a relation's rules read outside aggregates.
    fn joined(&self, relation: RelationId) -> impl Iterator<Item = RelationId> {
        self.program.relations[relation]
            .reads
            .iter()
            .filter(|read| read.mode != Mode::Aggregated)
            .map(|read| read.relation)
    }

    /// crepe keeps the order of clauses, and indexes each atom by the arguments that are bound before it.
    fn rule(&mut self, rule: &Rule) -> String {
        let mut clauses = vec!["World(context)".to_owned(), format!("(context.uses({}))", self.number(rule.relation))];
        for step in &rule.plans[0] {
            match step {
                Step::Match(lookup) => self.atom(lookup, "", &mut clauses),
                Step::Absent(lookup) => self.atom(lookup, "!", &mut clauses),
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

    fn atom(&self, lookup: &Lookup, sign: &str, clauses: &mut Vec<String>) {
        let mut repeats = Vec::new();
        let arguments = list(lookup.columns.iter().enumerate().map(|(column, access)| match *access {
            Access::Any => "_".to_owned(),
            Access::Key(operand) => self.operand(operand),
            Access::Bind(slot) => format!("v{slot}"),
            // crepe cannot bind one variable twice in an atom.
            Access::Repeat(slot) => {
                let again = format!("v{slot}_{}_{column}", clauses.len());
                repeats.push(format!("({again} == v{slot})"));
                again
            }
        }));
        clauses.push(format!("{sign}{}({arguments})", self.name(lookup.relation)));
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

    fn arity(&self, relation: RelationId) -> usize {
        self.program.relations[relation].columns.len()
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
