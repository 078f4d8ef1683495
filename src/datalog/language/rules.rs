//! Checks one rule: that its variables are bound and its types agree. The order of clauses has no meaning.

use super::error::{Mistake, RuleError, counted};
use super::expressions::Typed;
use super::names::{Names, Sort};
use super::program::{
    Aggregate, Atom, Clause, Expression, Fold, Mode, Operand, Program, Read, RelationId, Rule, Slot, Type,
};
use super::source::{Source, Span};
use super::syntax::{self, Form, Name};
use super::{limits, plan};

pub type Checked<T> = Result<T, RuleError>;

pub fn check(program: &mut Program, names: &Names, source: &Source, rule: &syntax::Rule) -> Checked<()> {
    let mut checker = Checker {
        program,
        names,
        source,
        rule,
        variables: Vec::new(),
        slots: 0,
        reads: Vec::new(),
        nesting: 0,
        size: 0,
    };
    let relation = checker.derived_relation()?;
    let mut body = checker.body(&rule.body)?;
    let mut head = Vec::with_capacity(rule.head.arguments.len());
    for (column, argument) in rule.head.arguments.iter().enumerate() {
        head.push(checker.argument(relation, column, argument, &mut body)?);
    }
    let Checker { slots, reads, .. } = checker;
    program.relations[relation].reads.extend(reads);
    program.relations[relation].rules.push(program.rules.len());
    program.rules.push(Rule { relation, head, body, slots, span: rule.span, plans: Vec::new(), recursive: false });
    Ok(())
}

pub struct Checker<'a> {
    pub program: &'a mut Program,
    pub names: &'a Names,
    pub source: &'a Source,
    rule: &'a syntax::Rule<'a>,
    /// The variables in scope, outermost first.
    variables: Vec<Variable<'a>>,
    slots: usize,
    reads: Vec<Read>,
    /// How many aggregates enclose the clause being checked.
    nesting: usize,
    size: usize,
}

#[derive(Clone, Copy)]
struct Variable<'a> {
    name: &'a str,
    slot: Slot,
    /// Unknown until its `let` is checked.
    kind: Option<Type>,
}

impl<'a> Checker<'a> {
    fn derived_relation(&mut self) -> Checked<RelationId> {
        let name = self.rule.head.relation;
        let id = self.relation(&self.rule.head)?;
        let relation = &self.program.relations[id];
        let message = if relation.evidence.is_some() {
            format!("`{}` is an input, so no rule may add to it", name.text)
        } else if relation.declared.file != self.names.current() {
            format!("only {} may add rules to `{}`", self.program.source_of(id).name, name.text)
        } else {
            return Ok(id);
        };
        let error = self.source.error(Mistake::Ownership, name.span, message);
        Err(error.help(format!("declare a relation of your own, with one rule that copies `{}`", name.text)))
    }

    fn relation(&mut self, atom: &syntax::Atom) -> Checked<RelationId> {
        let id = self.names.relation(self.program, atom.relation)?;
        let (declared, given) = (self.program.relations[id].columns.len(), atom.arguments.len());
        if declared != given {
            let message = format!("`{}` has {}, not {given}", atom.relation.text, counted(declared, "column"));
            let help = format!("it is declared as `{}`", self.program.signature(id));
            return Err(self.source.error(Mistake::Arity, atom.span, message).help(help));
        }
        let mentions = &mut self.program.files[self.names.current()].mentions;
        if !mentions.contains(&id) {
            mentions.push(id);
        }
        Ok(id)
    }

    /// Checks a conjunction and leaves its variables in scope.
    fn body(&mut self, clauses: &'a [syntax::Clause<'a>]) -> Checked<Vec<Clause>> {
        self.declare_variables(clauses)?;
        let mut checked: Vec<Option<Vec<Clause>>> = clauses.iter().map(|_| None).collect();
        while let Some(first) = checked.iter().position(Option::is_none) {
            let mut waiting = (first..clauses.len()).filter(|at| checked[*at].is_none());
            let Some(ready) = waiting.find(|at| self.untyped_name(&clauses[*at]).is_none()) else {
                return Err(self.circular(clauses, first));
            };
            checked[ready] = Some(self.clause(&clauses[ready])?);
        }
        Ok(checked.into_iter().flatten().flatten().collect())
    }

    fn declare_variables(&mut self, clauses: &'a [syntax::Clause<'a>]) -> Checked<()> {
        for clause in clauses {
            self.grow()?;
            let syntax::Clause::Atom(atom) = clause else { continue };
            let relation = self.relation(atom)?;
            for (column, argument) in atom.arguments.iter().enumerate() {
                if let Some(name) = argument.plain_name() {
                    self.declare(name, Some(self.program.relations[relation].columns[column].1))?;
                }
            }
        }
        let targets = || clauses.iter().filter_map(syntax::Clause::target);
        for (at, target) in targets().enumerate() {
            if targets().take(at).any(|earlier| earlier.text == target.text) {
                let message = format!("`{}` already has a `let` in this rule", target.text);
                return Err(self.source.error(Mistake::Name, target.span, message).help("choose another name"));
            }
            self.declare(target, None)?;
        }
        Ok(())
    }

    fn declare(&mut self, name: Name<'a>, kind: Option<Type>) -> Checked<()> {
        if self.variable(name.text).is_some() {
            return Ok(());
        }
        // An imported param is hidden instead, so that a library can gain params without breaking its users.
        let file = self.names.current();
        if self.names.visible(file, Sort::Param, name.text).any(|param| param.file == file) {
            let message = format!("`{}` is a param, so it cannot also be a variable", name.text);
            let help = format!("use another name; to match the param, add a condition such as `x = {}`", name.text);
            return Err(self.source.error(Mistake::Name, name.span, message).help(help));
        }
        let slot = self.new_slot();
        self.variables.push(Variable { name: name.text, slot, kind });
        Ok(())
    }

    fn variable(&self, name: &str) -> Option<Variable<'a>> {
        self.variables.iter().find(|variable| variable.name == name).copied()
    }

    /// The value of a variable in scope.
    pub fn bound(&self, name: Name) -> Option<Typed> {
        let variable = self.variable(name.text).filter(|_| name.alias.is_none())?;
        Some(Typed { value: Expression::slot(variable.slot), kind: variable.kind?, span: name.span })
    }

    pub fn unbound(&self, name: Name) -> RuleError {
        let text = name.text;
        let in_aggregate = |clause: &syntax::Clause| {
            let mut found = false;
            clause.visit_names(&mut |other| found |= other.text == text);
            found && matches!(clause, syntax::Clause::Aggregate(..))
        };
        let error = self.source.error(Mistake::Unbound, name.span, format!("nothing gives `{text}` a value"));
        if self.nesting == 0 && self.rule.body.iter().any(in_aggregate) {
            return error.help(format!(
                "an aggregate keeps its variables to itself; to group by `{text}`, bind it in an atom outside"
            ));
        }
        let known = self.variables.iter().map(|variable| variable.name);
        error
            .help(format!("bind it in a positive atom or with `let {text} = ..`; in a negation, `_` matches anything"))
            .suggest(text, known.chain(self.names.all_visible(self.names.current(), Sort::Param)))
    }

    /// A variable that the clause reads and whose `let` is not checked yet.
    fn untyped_name(&self, clause: &syntax::Clause<'a>) -> Option<Name<'a>> {
        let mut found = None;
        clause.visit_names(&mut |name| {
            if self.variable(name.text).is_some_and(|variable| variable.kind.is_none()) {
                found.get_or_insert(name);
            }
        });
        found
    }

    /// Follows what a stuck clause waits for until that leads round in a circle.
    fn circular(&self, clauses: &[syntax::Clause<'a>], stuck: usize) -> RuleError {
        let mut span = self.rule.span;
        let mut clause = clauses.get(stuck);
        for _ in clauses {
            let Some(name) = clause.and_then(|clause| self.untyped_name(clause)) else { break };
            span = name.span;
            clause = clauses.iter().find(|clause| clause.target().is_some_and(|target| target.text == name.text));
        }
        let message = format!("`{}` is defined in terms of itself", self.source.slice(span));
        self.source
            .error(Mistake::Unbound, span, message)
            .help("a variable has one value; give the new value a new name")
    }

    fn clause(&mut self, clause: &'a syntax::Clause<'a>) -> Checked<Vec<Clause>> {
        let mut checked = Vec::with_capacity(1);
        let last = match clause {
            syntax::Clause::Atom(atom) => Clause::Atom(self.atom(atom, Mode::Positive, &mut checked)?),
            syntax::Clause::Negation(atom) => Clause::Negation(self.atom(atom, Mode::Negated, &mut checked)?),
            syntax::Clause::Condition(condition) => {
                let condition = self.expression(condition)?;
                plan::condition(self.convert(condition, Type::Bool, || "a clause".to_owned())?)
            }
            syntax::Clause::Let(target, value) => {
                let value = self.expression(value)?;
                self.assign(*target, value)?
            }
            syntax::Clause::Aggregate(target, aggregate) => {
                let mut group = Vec::new();
                clause.visit_names(&mut |name| group.extend(self.variable(name.text).map(|outer| outer.slot)));
                group.sort_unstable();
                group.dedup();
                let value = self.aggregate(aggregate, group)?;
                self.assign(*target, value)?
            }
        };
        checked.push(last);
        Ok(checked)
    }

    fn assign(&mut self, target: Name, value: Typed) -> Checked<Clause> {
        let Some(variable) = self.variables.iter_mut().find(|variable| variable.name == target.text) else {
            return Err(self.unbound(target));
        };
        let (slot, kind) = (variable.slot, *variable.kind.get_or_insert(value.kind));
        Ok(Clause::Assign(slot, self.convert(value, kind, || format!("`{}`", target.text))?))
    }

    fn aggregate(&mut self, aggregate: &'a syntax::Aggregate<'a>, group: Vec<Slot>) -> Checked<Typed> {
        let inner = self.variables.iter().filter(|variable| group.contains(&variable.slot)).copied().collect();
        let outer = std::mem::replace(&mut self.variables, inner);
        self.nesting += 1;
        let body = self.body(&aggregate.body)?;
        let Typed { value, kind, .. } = match &aggregate.value {
            None => Typed { value: Expression::cell(1), kind: Type::Int, span: aggregate.span },
            Some(value) => {
                let value = self.expression(value)?;
                if aggregate.fold == Fold::Sum { self.number(value, "sum")? } else { value }
            }
        };
        self.nesting -= 1;
        self.variables = outer;

        let (fold, span, slots) = (aggregate.fold, aggregate.span, self.slots);
        let plan = plan::order(&body, slots, &group, None);
        let result = Expression::Aggregate(self.program.aggregates.len(), group.clone());
        self.program.aggregates.push(Aggregate { fold, value, kind, group, body, plan, slots, span });
        Ok(Typed { value: result, kind, span })
    }

    fn atom(&mut self, atom: &syntax::Atom, mode: Mode, before: &mut Vec<Clause>) -> Checked<Atom> {
        let relation = self.relation(atom)?;
        // In an aggregate each row counts, so `_` is a variable of its own there.
        let counts_rows = self.nesting > 0 && mode == Mode::Positive;
        let mode = if self.nesting > 0 { Mode::Aggregated } else { mode };
        self.reads.push(Read { relation, mode, span: atom.span });
        let mut arguments = Vec::with_capacity(atom.arguments.len());
        for (column, argument) in atom.arguments.iter().enumerate() {
            arguments.push(match argument.form {
                Form::Wildcard => counts_rows.then(|| Operand::Slot(self.new_slot())),
                _ => Some(self.argument(relation, column, argument, before)?),
            });
        }
        Ok(Atom { relation, arguments })
    }

    /// A computed argument becomes a variable of its own, defined by a clause added to `body`.
    fn argument(
        &mut self,
        relation: RelationId,
        column: usize,
        argument: &syntax::Expression,
        body: &mut Vec<Clause>,
    ) -> Checked<Operand> {
        let value = self.expression(argument)?;
        let target = &self.program.relations[relation];
        let (name, kind) = &target.columns[column];
        match self.convert(value, *kind, || format!("column `{name}` of `{}`", target.declared.name))? {
            Expression::Operand(operand) => Ok(operand),
            computed => {
                self.grow()?;
                let slot = self.new_slot();
                body.push(Clause::Assign(slot, computed));
                Ok(Operand::Slot(slot))
            }
        }
    }

    fn new_slot(&mut self) -> Slot {
        self.slots += 1;
        self.slots - 1
    }

    fn grow(&mut self) -> Checked<()> {
        self.size += 1;
        if self.size <= limits::CLAUSES {
            return Ok(());
        }
        let message = format!("a rule may have at most {} clauses and computed arguments", limits::CLAUSES);
        Err(self.error(Mistake::Limit, self.rule.head.span, message).help("move a part into a relation of its own"))
    }

    pub fn error(&self, kind: Mistake, span: Span, message: impl Into<String>) -> RuleError {
        self.source.error(kind, span, message)
    }
}
