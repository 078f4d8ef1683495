//! Turns checked members into [`Code`].

mod bounds;
mod expressions;
mod ghost;
mod statements;
mod updates;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::code::*;
use crate::dafny::syntax::ast::{Clause, ClauseKind, Expr, ExprKind, MemberKind, Name, clause_exprs, has_attribute};
use crate::dafny::types::{Checked, Head, Meaning, RoutineId, Signature, Ty, TypeId, World};
use crate::dafny::{NodeId, Place};

impl<'p> Code<'p> {
    /// Compiles `roots`, what they call, and the classes whose objects they take.
    pub fn new(world: World<'p>, roots: &[RoutineId], options: Options) -> Code<'p> {
        let routines = world.routines().map(|_| None).collect();
        let mut pending: Vec<RoutineId> = roots.iter().flat_map(|&root| world.builders_for(root)).collect();
        pending.extend(roots);
        let (exprs, slots_read, stmts, compiled, types_met) = Default::default();
        let mut code = Code { world, options, exprs, slots_read, stmts, routines, compiled, types_met };
        code.add_routines(pending);
        code
    }

    /// Compiles further members, what they call, and the constraints of their types. No patch may be in place.
    pub fn add_routines(&mut self, mut pending: Vec<RoutineId>) {
        let (first, mut constraints) = (self.compiled.len(), BTreeSet::new());
        while let Some(id) = pending.pop().or_else(|| constraints.pop_last()) {
            let base = self.world.signature(id).refines;
            if let Some(base) = base.filter(|&base| self.routine(base).is_none()) {
                pending.extend([id, base]);
            } else if self.routine(id).is_none() {
                let inherited = base.and_then(|base| self.routine(base)).map(Routine::contract).unwrap_or_default();
                let checked = Checked::new(&self.world, id);
                self.routines[id.0 as usize] = Some(Box::new(Routine { checked, ..inherited }));
                self.compiled.push(id);
                let first_op = self.exprs.len();
                self.compile_in(id, |compiler| compiler.member(id));
                pending.extend(self.routine(id).iter().flat_map(|routine| &routine.callees));
                constraints.extend(self.new_constraints(id, first_op));
            }
        }
        self.find_recursion(first);
    }

    /// The constraints of the types whose values a member can meet, and that no earlier member could.
    fn new_constraints(&mut self, id: RoutineId, first_op: usize) -> Vec<RoutineId> {
        let Code { world, routines, types_met, exprs, .. } = self;
        let signature = world.signature(id);
        let receiver = signature.owner.map(|owner| world.own_type(owner));
        let mut pending: Vec<&Ty> = routines[id.0 as usize].iter().flat_map(|it| it.checked.types()).collect();
        pending.extend(signature.params.iter().chain(&signature.results).chain(&receiver));
        pending.extend(exprs[first_op..].iter().filter_map(|(op, _)| match op {
            Op::Is(_, ty) | Op::Within(_, ty) | Op::Convert(_, ty) => Some(&**ty),
            _ => None,
        }));
        let (mut declared, mut constraints) = (Vec::new(), Vec::new());
        loop {
            while let Some(ty) = pending.pop() {
                pending.extend(&ty.args);
                if let Head::Declared { id, .. } = ty.head {
                    declared.push(id);
                }
            }
            let Some(id) = declared.pop() else { return constraints };
            if types_met.insert(id) {
                let info = world.info(id);
                constraints.extend(info.constraint);
                declared.extend(&info.implementations);
                pending.extend(info.base.iter().chain(&info.parents));
                pending.extend(info.fields.iter().map(|&field| &world.field(field).ty));
                pending.extend(info.variants.iter().flat_map(|&variant| &world.variant(variant).fields));
            }
        }
    }

    /// Members compiled before the `first` call none of the later ones, so nothing changes for them.
    fn find_recursion(&mut self, first: usize) {
        let has_codatatypes = self.world.has_codatatypes;
        let reach = |&id: &RoutineId| (id, self.reachable(id));
        let reached: FxHashMap<RoutineId, Vec<RoutineId>> = self.compiled[first..].iter().map(reach).collect();
        for &id in &self.compiled[first..] {
            let Some(routine) = &mut self.routines[id.0 as usize] else { continue };
            let calls_back = |callee: &RoutineId| reached.get(callee).is_some_and(|reached| reached.contains(&id));
            routine.recursive_with = routine.callees.iter().copied().filter(calls_back).collect();
            let decl = self.world.signature(id).decl;
            let reads_implicitly =
                self.world.signature(id).owner.is_some_and(|owner| self.world.info(owner).has_autocontracts());
            // A function may build an infinite value by calling itself, anywhere inside its result.
            if decl.kind == MemberKind::Function && has_codatatypes {
                (routine.may_diverge, routine.measure) = (true, Vec::new());
            }
            let reads_heap =
                reads_implicitly
                    || decl.modifiers.twostate
                    || self.world.refined_by(id).chain([id]).any(|id| {
                        clause_exprs(&self.world.signature(id).decl.clauses, ClauseKind::Reads).next().is_some()
                    });
            routine.is_memoized =
                decl.kind == MemberKind::Function && !reads_heap && !routine.recursive_with.is_empty();
        }
    }

    /// Adds operations to a member that has been checked.
    pub(super) fn compile_in<T>(
        &mut self,
        id: RoutineId,
        compile: impl FnOnce(&mut Compiler<'_, 'p>) -> T,
    ) -> Option<T> {
        let Code { world, exprs, slots_read, stmts, routines, .. } = self;
        let routine = routines[id.0 as usize].as_mut()?;
        let checked = std::mem::take(&mut routine.checked);
        let signature = world.signature(id);
        let (read, in_proof, labels) = Default::default();
        let mut compiler =
            Compiler { world, signature, checked: &checked, routine, exprs, slots_read, stmts, read, in_proof, labels };
        let result = compile(&mut compiler);
        routines[id.0 as usize].as_mut()?.checked = checked;
        Some(result)
    }
}

impl Routine {
    /// What a member that refines this one starts from. Both have their inputs and results in the same slots, so
    /// these clauses can be evaluated in its frame.
    fn contract(&self) -> Routine {
        Routine {
            obstacle: self.obstacle.map(|_| (NodeId::MEMBER, "the contract that it inherits cannot be run")),
            callees: self.callees.clone(),
            requires: self.requires.clone(),
            ensures: self.ensures.clone(),
            frame_size: self.frame_size,
            modifies: self.modifies.clone(),
            measure: self.measure.clone(),
            may_diverge: self.may_diverge,
            uses_old: self.uses_old,
            ..Routine::default()
        }
    }
}

impl World<'_> {
    /// The members of the classes that occur in a member's inputs, with which such inputs can be built.
    pub fn builders_for(&self, id: RoutineId) -> Vec<RoutineId> {
        let signature = self.signature(id);
        let mut pending = signature.params.clone();
        pending.extend(signature.owner.filter(|_| signature.has_receiver()).map(|owner| self.own_type(owner)));
        let (mut seen, mut builders) = (Vec::new(), Vec::new());
        while let Some(ty) = pending.pop() {
            if let Head::Declared { id, .. } = ty.head
                && !seen.contains(&id)
            {
                seen.push(id);
                let info = self.info(id);
                pending.extend(info.base.clone());
                pending.extend(info.fields.iter().map(|&field| self.field(field).ty.clone()));
                pending.extend(info.variants.iter().flat_map(|&variant| self.variant(variant).fields.clone()));
                pending.extend(self.implementations(id).map(|class| self.own_type(class)));
                for &routine in info.routines.iter().filter(|_| info.is_reference()) {
                    builders.push(routine);
                    pending.extend(self.signature(routine).params.clone());
                }
            }
            pending.extend(ty.args);
        }
        builders
    }

    /// The other types that extend a trait.
    pub fn implementations(&self, id: TypeId) -> impl Iterator<Item = TypeId> + '_ {
        self.info(id).implementations.iter().copied()
    }

    /// Whether some values of the type's carrier are not of the type.
    pub fn is_constrained(&self, ty: &Ty) -> bool {
        match self.base_of(ty) {
            Some(base) => {
                self.declaration(ty).is_some_and(|info| info.constraint.is_some()) || self.is_constrained(&base)
            }
            None if self.is_reference(ty) => !ty.is_nullable(),
            None => {
                ty.head == Head::Nat || (ty.head != Head::Arrow && ty.args.iter().any(|arg| self.is_constrained(arg)))
            }
        }
    }
}

pub(super) struct Compiler<'a, 'p> {
    world: &'a World<'p>,
    signature: &'a Signature<'p>,
    checked: &'a Checked,
    routine: &'a mut Routine,
    exprs: &'a mut Vec<(Op, Place)>,
    slots_read: &'a mut Vec<u128>,
    stmts: &'a mut Vec<(Action, Place)>,
    /// The slots read so far by the expression being compiled.
    read: u128,
    in_proof: bool,
    /// The labels just before the statement being compiled.
    labels: Vec<Slot>,
}

impl<'a> Compiler<'a, '_> {
    fn member(&mut self, id: RoutineId) {
        let Signature { decl, params, results, .. } = self.signature;
        let inherited_slots = std::mem::replace(&mut self.routine.frame_size, 1);
        for variable in decl.params.iter().chain(&decl.results) {
            self.slot(variable.id);
        }
        self.routine.first_result = 1 + params.len() as Slot;
        self.routine.old_heap = self.temporary();
        self.routine.frame_size = self.routine.frame_size.max(inherited_slots);
        self.routine.obstacle = self.obstacle(id).or(self.routine.obstacle);
        if self.routine.obstacle.is_some() {
            return;
        }
        self.routine.is_trusted = decl.is_assumed()
            || has_attribute(&decl.attributes, "extern")
            || (decl.kind == MemberKind::Lemma && self.world.program.rests_on_assumption(self.signature.member.id));
        self.routine.defaults = decl.params.iter().map(|param| param.value.as_ref().map(|e| self.expr(e))).collect();
        let [requires, ensures] =
            [ClauseKind::Requires, ClauseKind::Ensures].map(|kind| self.conditions(&decl.clauses, kind));
        let modifies = self.frames(clause_exprs(&decl.clauses, ClauseKind::Modifies));
        self.routine.requires.extend(requires);
        self.routine.ensures.extend(ensures);
        self.routine.modifies.get_or_insert_default().extend(modifies);
        if clause_exprs(&decl.clauses, ClauseKind::Decreases).next().is_some() {
            (self.routine.measure, self.routine.may_diverge) = self.measure(&decl.clauses);
        }
        self.add_autocontracts();
        self.routine.value = decl.expr().map(|body| self.coerced(body, results.first().unwrap_or(&Ty::BOOL)));
        self.routine.body = decl.block().or(decl.by_method.as_ref()).map(|body| self.block(body));
        self.routine.solutions = match (decl.kind, self.routine.value) {
            (MemberKind::Constraint, Some(condition)) => Some(self.search(&decl.params, vec![condition], None)),
            (MemberKind::Method | MemberKind::Lemma, _) if decl.body.is_none() => {
                Some(self.search(&decl.results, self.routine.ensures.clone(), None))
            }
            _ => None,
        };
    }

    fn obstacle(&self, id: RoutineId) -> Option<(NodeId, &'static str)> {
        let (world, Signature { decl, results, .. }) = (self.world, self.signature);
        let reason = if !decl.readable {
            "its syntax could not be read"
        } else if !world.inherits_only_clauses(id) {
            "it inherits more than a contract from the module that it refines"
        } else if decl.kind == MemberKind::Iterator {
            "it is an iterator"
        } else if decl.modifiers.extreme {
            "it is a `least` or `greatest` declaration"
        } else if decl.expr().is_some() && results.iter().any(|ty| world.is_coinductive(ty)) {
            "it builds a codatatype, which may be infinite"
        } else {
            return self.checked.error.as_ref().map(|(node, _)| (*node, "a name or type in it is not understood"));
        };
        Some((NodeId::MEMBER, reason))
    }

    /// `{:autocontracts}` makes `Valid()` a precondition, and a postcondition of what may change the object.
    fn add_autocontracts(&mut self) {
        let Signature { decl, owner, .. } = self.signature;
        let Some(owner) = owner.filter(|&owner| self.world.info(owner).has_autocontracts()) else { return };
        let opted_out = decl.attributes.iter().any(|a| a.name == "autocontracts" && a.arguments == ["false"]);
        if opted_out || !self.signature.has_receiver() || decl.kind == MemberKind::Const {
            return;
        }
        self.routine.modifies = None;
        self.routine.has_autocontracts = matches!(decl.kind, MemberKind::Constructor | MemberKind::Method);
        let valid = self.world.routine_in(&self.world.own_type(owner), "Valid").filter(|_| decl.name.text != "Valid");
        let Some(valid) = valid else { return };
        let this = self.emit(NodeId::MEMBER, Op::Local(0));
        let holds = self.plain_call(NodeId::MEMBER, valid, Some(this));
        if decl.kind != MemberKind::Constructor {
            self.routine.requires.insert(0, holds);
        }
        if self.routine.has_autocontracts {
            self.routine.ensures.insert(0, holds);
        }
    }

    fn conditions(&mut self, clauses: &[Clause], kind: ClauseKind) -> Vec<ExprId> {
        clause_exprs(clauses, kind).map(|condition| self.expr(condition)).collect()
    }

    /// The written measure, and whether it is `*`.
    fn measure(&mut self, clauses: &[Clause]) -> (Vec<ExprId>, bool) {
        let is_any = clause_exprs(clauses, ClauseKind::Decreases).any(|part| matches!(part.kind, ExprKind::Any));
        (if is_any { Vec::new() } else { self.conditions(clauses, ClauseKind::Decreases) }, is_any)
    }

    fn frames<'e>(&mut self, exprs: impl Iterator<Item = &'e Expr>) -> Vec<Frame> {
        let frame = |expr: &Expr| match (&expr.kind, self.meaning(expr.id)) {
            (ExprKind::FieldFrame(object, _), &Meaning::Field(field)) => {
                Frame { objects: self.receiver(expr.id, object.as_deref()), field: Some(field) }
            }
            _ => Frame { objects: self.expr(expr), field: None },
        };
        exprs.map(frame).collect()
    }

    fn ty(&self, node: NodeId) -> &'a Ty {
        self.checked.ty(node)
    }

    fn meaning(&self, node: NodeId) -> &'a Meaning {
        self.checked.meaning(node)
    }

    fn place(&self, node: NodeId) -> Place {
        self.signature.member.place(node)
    }

    fn temporary(&mut self) -> Slot {
        self.routine.frame_size += 1;
        self.routine.frame_size - 1
    }

    /// The slot of the variable that a node declares or names.
    fn slot(&mut self, node: NodeId) -> Slot {
        let declared = if let &Meaning::Local(declared) = self.meaning(node) { declared } else { node };
        self.routine.slots.get(&declared).copied().unwrap_or_else(|| {
            let slot = self.temporary();
            self.routine.slots.insert(declared, slot);
            slot
        })
    }

    /// The slot with the heap at a label, or at entry.
    fn heap_slot(&mut self, at: NodeId, label: Option<&Name>) -> Slot {
        match label.and_then(|label| self.checked.scope(at).find(&format!("@{}", label.text))) {
            Some(label) => self.slot(label.node),
            None => {
                self.routine.uses_old = true;
                self.routine.old_heap
            }
        }
    }

    fn emit(&mut self, node: NodeId, op: Op) -> ExprId {
        if let Op::Local(slot) = op {
            self.read |= bounds::bit(slot);
        }
        self.exprs.push((op, self.place(node)));
        self.slots_read.push(self.read);
        ExprId(self.exprs.len() as u32 - 1)
    }

    fn emit_stmt(&mut self, node: NodeId, action: Action) -> StmtId {
        self.stmts.push((action, self.place(node)));
        StmtId(self.stmts.len() as u32 - 1)
    }
}

/// The type to make up values from where Dafny infers one: it may take `nat` for what is `int` here.
fn narrowest(ty: &Ty) -> Ty {
    if ty.head == Head::Int { Ty::plain(Head::Nat) } else { ty.map_args(narrowest) }
}
