//! The result of checking one member, and the state while doing so.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::declarations::ModuleId;
use super::unify::{MAX_TYPE_SIZE, Variables};
use super::{Declarations, FieldId, Head, ParamId, RoutineId, Signature, Substitution, Ty, VariantId};
use crate::cancellation::checkpoint;
use crate::dafny::NodeId;
use crate::dafny::syntax::ast::{self, Clause, ClauseKind, Expr, Stmt, Variable};

/// A use such as `x.f` may come before what settles the type of `x`, so a member is gone over again.
const MAX_PASSES: usize = 3;

/// Searches draw on the first and the last variables in scope alone, so that their cost does not grow with the others.
const FIRST_VARIABLES: usize = 24;
const LAST_VARIABLES: usize = 40;

/// What a name, a selection, an allocation or a name in a pattern refers to.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Meaning {
    #[default]
    None,
    /// The variable declared at that node.
    Local(NodeId),
    Field(FieldId),
    Routine(RoutineId),
    Variant(VariantId),
    IsVariant(VariantId),
    /// The constructors that have the field, each with its position there.
    Destructor(Vec<(VariantId, usize)>),
    Builtin(Builtin),
    Module(ModuleId),
    Type(Ty),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Component(usize),
    Length(usize),
    Keys,
    Values,
    Items,
    Floor,
    RotateLeft,
    RotateRight,
    /// `f.requires`
    Requires,
    /// `f.reads`, and the members of `ORDINAL`.
    Unsupported,
}

#[derive(Debug)]
pub struct Local {
    /// A statement's label is kept under its name with `@` before it.
    pub name: String,
    pub node: NodeId,
    pub ghost: bool,
    pub mutable: bool,
    outer: Scope,
    /// How many come before it, and the scope after the first few of them.
    position: usize,
    first_few: Scope,
}

/// The variables visible at a place.
#[derive(Clone, Debug, Default)]
pub struct Scope(Option<Rc<Local>>);

impl Scope {
    /// Innermost first, those that are hidden included.
    pub fn all(&self) -> impl Iterator<Item = &Local> {
        std::iter::successors(self.0.as_deref(), |local| local.outer.0.as_deref())
    }

    pub fn find(&self, name: &str) -> Option<&Local> {
        self.all().find(|local| local.name == name)
    }

    fn with(&self, name: String, node: NodeId, ghost: bool, mutable: bool) -> Scope {
        let position = self.0.as_ref().map_or(0, |outer| outer.position + 1);
        let first_few =
            self.0.as_ref().filter(|_| position > FIRST_VARIABLES).map_or(self, |outer| &outer.first_few).clone();
        Scope(Some(Rc::new(Local { name, node, ghost, mutable, outer: self.clone(), position, first_few })))
    }

    /// The variables that can be named, in the order of their declarations; of very many, the first and the last.
    pub fn visible(&self) -> Vec<&Local> {
        let nameable = |local: &&Local| !local.name.starts_with(['@', '_']) && !local.name.is_empty();
        let mut visible: Vec<&Local> = Vec::new();
        let first_few = self.0.iter().flat_map(|last| last.first_few.all());
        for local in self.all().take(LAST_VARIABLES).chain(first_few).filter(nameable) {
            if visible.iter().all(|inner| inner.name != local.name) {
                visible.push(local);
            }
        }
        visible.reverse();
        visible
    }
}

#[derive(Clone, Debug)]
struct Entry {
    ty: Ty,
    meaning: Meaning,
    scope: Scope,
    is_typed: bool,
}

/// Types, meanings and scopes of one member's nodes.
#[derive(Debug, Default)]
pub struct Checked {
    entries: Vec<Entry>,
    /// The type arguments with which a name refers to a generic member or constructor.
    instances: FxHashMap<NodeId, Substitution>,
    /// The first thing that does not resolve or type-check.
    pub error: Option<(NodeId, String)>,
}

impl Checked {
    pub fn new(world: &Declarations, routine: RoutineId) -> Checked {
        let mut checked = Checked::default();
        let count = world.signature(routine).decl.nodes.len() as u32;
        checked.extend(world, routine, count, &|checker| checker.member());
        // An iterator's history and frame variables are not declared here, so what seems a mistake need be none.
        checked.error.take_if(|_| world.signature(routine).decl.kind == ast::MemberKind::Iterator);
        checked
    }

    pub fn ty(&self, node: NodeId) -> &Ty {
        &self.entries[node.index()].ty
    }

    pub fn meaning(&self, node: NodeId) -> &Meaning {
        &self.entries[node.index()].meaning
    }

    /// The scope just before a statement, block, expression or closing brace.
    pub fn scope(&self, node: NodeId) -> &Scope {
        &self.entries[node.index()].scope
    }

    /// Whether all of the type of a variable or an allocation is written rather than inferred.
    pub fn is_typed(&self, node: NodeId) -> bool {
        self.entries[node.index()].is_typed
    }

    pub fn instance(&self, node: NodeId) -> &[(ParamId, Ty)] {
        self.instances.get(&node).map_or(&[], Vec::as_slice)
    }

    /// The types of all nodes, and the type arguments of all calls.
    pub fn types(&self) -> impl Iterator<Item = &Ty> {
        let named = self.entries.iter().filter_map(|entry| match &entry.meaning {
            Meaning::Type(ty) => Some(ty),
            _ => None,
        });
        let arguments = self.instances.values().flatten().map(|(_, ty)| ty);
        self.entries.iter().map(|entry| &entry.ty).chain(named).chain(arguments)
    }

    /// The next free id, for text that is to join the member.
    pub fn node_count(&self) -> u32 {
        self.entries.len() as u32
    }

    /// Checks a new expression, whose ids end before `count`, as if it stood at the node `at`.
    pub fn add_expr(
        &mut self,
        world: &Declarations,
        site: (RoutineId, NodeId),
        expr: &Expr,
        ty: &Ty,
        count: u32,
    ) -> bool {
        let scope = self.scope(site.1).clone();
        self.extend(world, site.0, count, &|checker| {
            checker.scope = scope.clone();
            checker.expect(expr, ty);
        })
    }

    /// Checks new statements to stand in the place of one, whose variables `declared` they may declare again.
    pub fn add_stmts(
        &mut self,
        world: &Declarations,
        site: (RoutineId, NodeId),
        stmts: &[Stmt],
        declared: &[Variable],
        count: u32,
    ) -> bool {
        let scope = self.scope(site.1).clone();
        self.extend(world, site.0, count, &|checker| {
            checker.scope = scope.clone();
            for stmt in stmts {
                if let ast::StmtKind::Var { vars, .. } = &stmt.kind {
                    let same =
                        |new: &Variable| Some((new.id, declared.iter().find(|old| old.name.text == new.name.text)?.id));
                    checker.redeclared.extend(vars.iter().filter_map(same));
                }
                checker.stmt(stmt);
            }
        })
    }

    /// Forgets what was added since there were `count` nodes.
    pub fn truncate(&mut self, count: u32) {
        self.entries.truncate(count as usize);
        self.instances.retain(|node, _| node.0 < count);
    }

    fn extend(&mut self, world: &Declarations, routine: RoutineId, count: u32, visit: &dyn Fn(&mut Checker)) -> bool {
        let first = self.entries.len();
        self.entries.resize(
            count as usize,
            Entry { ty: Ty::UNKNOWN, meaning: Meaning::None, scope: Scope::default(), is_typed: false },
        );
        let mut checker = Checker {
            world,
            signature: world.signature(routine),
            routine,
            variables: Variables::new(world),
            checked: self,
            scope: Scope::default(),
            redeclared: Vec::new(),
            stuck: false,
            error: None,
        };
        for _ in 0..MAX_PASSES {
            (checker.stuck, checker.error) = (false, None);
            visit(&mut checker);
            if !checker.stuck {
                break;
            }
        }
        let Checker { variables, error, checked, .. } = checker;
        for entry in &mut checked.entries[first..] {
            entry.ty = variables.settle(&entry.ty);
        }
        for (_, instance) in checked.instances.iter_mut().filter(|(node, _)| node.index() >= first) {
            instance.iter_mut().for_each(|(_, ty)| *ty = variables.settle(ty));
        }
        let is_fine = error.is_none();
        if first == 0 {
            checked.error = error;
        }
        is_fine
    }
}

pub(super) struct Checker<'a, 'p> {
    pub world: &'a Declarations<'p>,
    pub signature: &'a Signature<'p>,
    routine: RoutineId,
    pub variables: Variables<'a, 'p>,
    checked: &'a mut Checked,
    pub scope: Scope,
    /// New declarations that stand for old ones, so that the code after them needs no change.
    redeclared: Vec<(NodeId, NodeId)>,
    /// Whether something had to be skipped for want of a type.
    pub stuck: bool,
    error: Option<(NodeId, String)>,
}

impl Checker<'_, '_> {
    fn member(&mut self) {
        let Signature { decl, params, results, .. } = self.signature;
        self.scope = Scope::default();
        for (param, ty) in decl.params.iter().zip(params) {
            self.bind(param, ty.clone(), false);
        }
        for (param, ty) in decl.params.iter().zip(params) {
            param.value.iter().for_each(|default| self.expect(default, ty));
        }
        let inputs = self.scope.clone();
        for (result, ty) in decl.results.iter().zip(results) {
            self.bind(result, ty.clone(), true);
        }
        self.enter(NodeId::MEMBER);
        let everything = self.scope.clone();
        for clause in &decl.clauses {
            self.scope = if matches!(clause.kind, ClauseKind::Ensures | ClauseKind::Yield) {
                everything.clone()
            } else {
                inputs.clone()
            };
            self.clause(clause);
        }
        self.scope = inputs;
        if let Some(body) = decl.expr() {
            self.expect(body, results.first().unwrap_or(&Ty::BOOL));
        }
        self.scope = everything;
        decl.block().into_iter().chain(&decl.by_method).for_each(|body| self.block(body));
    }

    pub fn clause(&mut self, clause: &Clause) {
        self.enter(clause.id);
        let is_condition = matches!(clause.kind, ClauseKind::Requires | ClauseKind::Ensures | ClauseKind::Invariant);
        for expr in &clause.exprs {
            self.expect(expr, &if is_condition { Ty::BOOL } else { Ty::UNKNOWN });
        }
    }

    pub fn enter(&mut self, node: NodeId) {
        checkpoint();
        self.checked.entries[node.index()].scope = self.scope.clone();
    }

    pub fn type_at(&self, node: NodeId) -> Ty {
        self.checked.ty(node).clone()
    }

    pub fn meaning_at(&self, node: NodeId) -> Meaning {
        self.checked.meaning(node).clone()
    }

    pub fn set_type(&mut self, node: NodeId, ty: Ty) {
        self.checked.entries[node.index()].ty = ty;
    }

    pub fn set_meaning(&mut self, node: NodeId, meaning: Meaning) {
        self.checked.entries[node.index()].meaning = meaning;
    }

    pub fn set_instance(&mut self, node: NodeId, instance: Substitution) {
        self.checked.instances.insert(node, instance);
    }

    /// A written type may still leave its arguments to inference, as `seq` does.
    pub fn note_written(&mut self, node: NodeId, ty: &Ty) {
        self.checked.entries[node.index()].is_typed = !ty.mentions(&|head| matches!(head, Head::Variable(_)));
    }

    pub fn fail(&mut self, node: NodeId, message: impl Into<String>) -> Ty {
        self.error.get_or_insert_with(|| (node, message.into()));
        Ty::UNKNOWN
    }

    pub fn agree(&mut self, node: NodeId, found: &Ty, expected: &Ty) {
        if !self.variables.unify(found, expected) {
            if [found, expected].iter().any(|ty| self.variables.is_too_large(ty)) {
                self.fail(node, format!("a type here has more than {MAX_TYPE_SIZE} parts, which is past the limit"));
                return;
            }
            let [found, expected] = [found, expected].map(|ty| self.world.show(&self.variables.settle(ty)));
            self.fail(node, format!("expected a value of type {expected}, found {found}"));
        }
    }

    pub fn written_type(&mut self, ty: &ast::Type) -> Ty {
        let params = self.world.visible_params(self.routine);
        self.world.resolve_type(ty, self.signature.module, &params, &mut |_| self.variables.fresh())
    }

    /// A variable's type: the written one, or else a type variable that lasts over all passes.
    pub fn variable_type(&mut self, variable: &Variable) -> Ty {
        let node = self.original(variable.id);
        if self.checked.ty(node).head == Head::Unknown {
            let ty = match &variable.ty {
                Some(ty) => self.written_type(ty),
                None => self.variables.fresh(),
            };
            if ty.head == Head::Unknown {
                self.fail(variable.id, format!("the type of `{}` is not declared", variable.name.text));
            }
            self.set_type(node, ty);
        }
        self.type_at(node)
    }

    fn original(&self, node: NodeId) -> NodeId {
        self.redeclared.iter().find(|(new, _)| *new == node).map_or(node, |(_, old)| *old)
    }

    pub fn declare(&mut self, variable: &Variable, mutable: bool) -> Ty {
        let ty = self.variable_type(variable);
        self.bind(variable, ty.clone(), mutable);
        ty
    }

    fn bind(&mut self, variable: &Variable, ty: Ty, mutable: bool) {
        let node = self.original(variable.id);
        if variable.ty.is_some() {
            self.note_written(variable.id, &ty);
        }
        self.set_type(variable.id, ty);
        self.set_meaning(variable.id, Meaning::Local(node));
        self.scope = self.scope.with(variable.name.text.clone(), node, variable.ghost, mutable);
    }

    pub fn declare_label(&mut self, name: &str, node: NodeId) {
        self.scope = self.scope.with(format!("@{name}"), node, true, false);
    }

    pub fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = check(self);
        self.scope = outer;
        result
    }
}
