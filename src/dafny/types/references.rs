//! Resolves names, selections, calls and allocations inside a member.

use super::check::Checker;
use super::{Builtin, Declarations, Head, Item, Meaning, ParamId, RoutineId, Substitution, Ty, VariantId};
use crate::dafny::NodeId;
use crate::dafny::syntax::ast::*;

impl Checker<'_, '_> {
    pub(super) fn this(&mut self, node: NodeId) -> Ty {
        match self.signature.owner {
            Some(owner) => self.world.own_type(owner),
            None => self.fail(node, "there is no `this` here"),
        }
    }

    /// What a name means if no local has it.
    pub(super) fn outer_item(&self, name: &str) -> Option<(Item, Substitution)> {
        let member = self.signature.owner.and_then(|owner| self.world.find_in_type(&self.world.own_type(owner), name));
        member.or_else(|| Some((self.world.lookup(self.signature.module, name)?, Vec::new())))
    }

    /// A name or selection whose value is used, so that a constructor is preferred to a type of the same name.
    pub(super) fn named_value(&mut self, expr: &Expr) -> Ty {
        let ty = self.reference(expr, Some(0));
        match self.meaning_at(expr.id) {
            Meaning::Module(_) | Meaning::Type(_) => self.fail(expr.id, "a module or type is not a value"),
            Meaning::Variant(_) => ty.args.last().cloned().unwrap_or(Ty::UNKNOWN),
            _ => ty,
        }
    }

    /// Members and constructors get an arrow type. `arity` is `None` before a dot.
    fn reference(&mut self, expr: &Expr, arity: Option<usize>) -> Ty {
        let node = expr.id;
        self.enter(node);
        self.set_meaning(node, Meaning::None);
        let ty = match &expr.kind {
            ExprKind::Name(name, arguments) => self.name(node, &name.text, arguments, arity),
            ExprKind::Select(base, name, arguments) => {
                let ty = self.reference(base, None);
                match self.meaning_at(base.id) {
                    Meaning::Module(module) => {
                        let variant = arity.and_then(|_| self.world.exported_variant(module, &name.text));
                        match variant.map(Item::Variant).or_else(|| self.world.exported(module, &name.text)) {
                            Some(item) => self.item(node, item, Vec::new(), arguments),
                            None => self.fail(node, format!("the module has no `{}`", name.text)),
                        }
                    }
                    Meaning::Type(ty) => self.static_member(node, &ty, &name.text, arguments),
                    Meaning::Variant(_) => {
                        self.select(node, ty.args.last().unwrap_or(&Ty::UNKNOWN), &name.text, arguments)
                    }
                    _ => self.select(node, &ty, &name.text, arguments),
                }
            }
            _ => return self.expr(expr),
        };
        self.set_type(node, ty.clone());
        ty
    }

    fn name(&mut self, node: NodeId, name: &str, arguments: &[Type], arity: Option<usize>) -> Ty {
        if let Some(local) = self.scope.find(name) {
            let declared = local.node;
            self.set_meaning(node, Meaning::Local(declared));
            return self.type_at(declared);
        }
        let own = self.signature.owner.map(|owner| self.world.own_type(owner));
        if let Some(own) = own.filter(|own| self.world.datatype_member(own, name).is_some()) {
            return self.select(node, &own, name, arguments);
        }
        if let Some(id) = arity.and_then(|arity| self.variant_named(name, arity)) {
            return self.item(node, Item::Variant(id), Vec::new(), &[]);
        }
        match self.outer_item(name) {
            Some((item, instance)) => self.item(node, item, instance, arguments),
            // `reveal_F()` is a lemma that Dafny declares for an opaque `F`.
            None if name.starts_with("reveal_") => Ty::UNKNOWN,
            None => self.fail(node, format!("`{name}` is not declared")),
        }
    }

    /// The datatype constructor that a bare name means. Only a member of the enclosing class comes before it, and for
    /// members outside any type that class is their module.
    pub(super) fn variant_named(&self, name: &str, arity: usize) -> Option<VariantId> {
        let (world, signature) = (self.world, self.signature);
        let sibling = match signature.owner {
            Some(owner) => world.item_in(&world.own_type(owner), name).map(|(item, _)| item),
            None if signature.decl.kind == MemberKind::Constraint => None,
            None => world.exported(signature.module, name),
        };
        if matches!(sibling, Some(Item::Routine(_) | Item::Field(_))) {
            return None;
        }
        let variants = world.visible_variants(signature.module, name);
        let own = variants.iter().find(|&&id| Some(world.variant(id).owner) == signature.owner);
        let fitting = variants.iter().find(|&&id| world.variant(id).fields.len() == arity);
        own.or(fitting).or(variants.first()).copied()
    }

    /// `Type.name`
    fn static_member(&mut self, node: NodeId, ty: &Ty, name: &str, arguments: &[Type]) -> Ty {
        let shape = self.variables.shape(ty);
        if let Some(id) = self.world.variant_of(&shape, name) {
            let is_own = shape.args.iter().all(|arg| matches!(arg.head, Head::Param(_)));
            let instance = if is_own { Vec::new() } else { self.world.arguments_of(&shape) };
            return self.item(node, Item::Variant(id), instance, &[]);
        }
        self.select(node, ty, name, arguments)
    }

    fn item(&mut self, node: NodeId, item: Item, mut instance: Substitution, arguments: &[Type]) -> Ty {
        let world = self.world;
        let (meaning, ty) = match item {
            Item::Module(id) => (Meaning::Module(id), Ty::UNKNOWN),
            Item::Field(id) => (Meaning::Field(id), world.field(id).ty.clone()),
            Item::Type(id) => {
                self.instantiate(&world.info(id).params, arguments, &mut instance);
                (Meaning::Type(world.own_type(id).substitute(&instance)), Ty::UNKNOWN)
            }
            Item::Variant(id) => {
                let variant = world.variant(id);
                self.instantiate(&world.info(variant.owner).params, &[], &mut instance);
                (
                    Meaning::Variant(id),
                    Ty::new(Head::Arrow, [&variant.fields[..], &[world.own_type(variant.owner)]].concat()),
                )
            }
            Item::Routine(id) => {
                let signature = world.signature(id);
                self.instantiate(&signature.type_params, arguments, &mut instance);
                let ty = match (signature.decl.kind, &signature.results[..]) {
                    (MemberKind::Const, [result]) => result.clone(),
                    (_, results) => Ty::new(Head::Arrow, [&signature.params, results].concat()),
                };
                (Meaning::Routine(id), ty)
            }
        };
        let ty = ty.substitute(&instance);
        self.set_meaning(node, meaning);
        self.set_instance(node, instance);
        ty
    }

    fn instantiate(&mut self, params: &[ParamId], arguments: &[Type], instance: &mut Substitution) {
        for (index, &param) in params.iter().enumerate() {
            if instance.iter().all(|(known, _)| *known != param) {
                let ty = match arguments.get(index) {
                    Some(written) => self.written_type(written),
                    None => self.variables.fresh(),
                };
                instance.push((param, ty));
            }
        }
    }

    /// `value.name`
    pub(super) fn select(&mut self, node: NodeId, receiver: &Ty, name: &str, arguments: &[Type]) -> Ty {
        let mut ty = self.variables.shape(receiver);
        self.stuck |= self.variables.is_open(&ty);
        loop {
            if let Some((item, instance)) = self.world.find_in_type(&ty, name) {
                return self.item(node, item, instance, arguments);
            }
            let built_in = || built_in(&ty, name).map(|(builtin, ty)| (Meaning::Builtin(builtin), ty));
            if let Some((meaning, ty)) = self.world.datatype_member(&ty, name).or_else(built_in) {
                self.set_meaning(node, meaning);
                return ty;
            }
            match self.world.base_of(&ty) {
                Some(base) => ty = self.variables.shape(&base),
                None => return self.fail(node, format!("`{name}` is no member of {}", self.world.show(&ty))),
            }
        }
    }

    /// The types of a call's results, and whether it calls a method or lemma.
    pub(super) fn call(&mut self, node: NodeId, callee: &Expr, args: &[Argument]) -> (Vec<Ty>, bool) {
        let ty = self.reference(callee, Some(args.len()));
        let ty = self.variables.shape(&ty);
        let (formals, is_method) = match self.meaning_at(callee.id) {
            Meaning::Variant(id) => (&self.world.variant(id).decl.fields[..], false),
            Meaning::Routine(id) if self.world.signature(id).decl.kind != MemberKind::Const => {
                let decl = self.world.signature(id).decl;
                (&decl.params[..], decl.kind != MemberKind::Function)
            }
            _ => {
                let mut parts: Vec<Ty> = args.iter().map(|arg| self.expr(&arg.value)).collect();
                let result = if ty.head == Head::Unknown { Ty::UNKNOWN } else { self.variables.fresh() };
                parts.push(result.clone());
                self.agree(node, &Ty::new(Head::Arrow, parts), &ty);
                return (vec![result], false);
            }
        };
        self.arguments(node, formals, &ty, args);
        (ty.args.get(formals.len()..).unwrap_or_default().to_vec(), is_method)
    }

    fn arguments(&mut self, node: NodeId, formals: &[Variable], arrow: &Ty, args: &[Argument]) {
        let mut used = 0;
        for (index, formal) in formals.iter().enumerate() {
            match Argument::for_formal(args, index, formal) {
                Some(value) => {
                    self.expect(value, arrow.arg(index));
                    used += 1;
                }
                None if formal.value.is_some() => {}
                None => drop(self.fail(node, "an argument is missing")),
            }
        }
        if used != args.len() {
            self.fail(node, "there are too many arguments");
        }
    }

    /// `new C`, `new C(..)` or `new C.Init(..)`; the node means the constructor.
    pub(super) fn allocation(&mut self, node: NodeId, written: &Type, args: Option<&[Argument]>) -> Ty {
        let (mut ty, mut constructor) = (self.written_type(written), "_ctor");
        if let (Head::Unknown, Type::Named(path, arguments)) = (ty.head, written)
            && let [class @ .., last] = &path[..]
        {
            (ty, constructor) = (self.written_type(&Type::Named(class.to_vec(), arguments.clone())), &last.text);
        }
        self.note_written(node, &ty);
        let ty = self.variables.shape(&ty);
        match (self.world.find_in_type(&ty, constructor), args) {
            (Some((item @ Item::Routine(id), instance)), Some(args)) => {
                let arrow = self.item(node, item, instance, &[]);
                self.arguments(node, &self.world.signature(id).decl.params, &arrow, args);
                ty
            }
            (_, None) if self.world.is_reference(&ty) => ty,
            _ => self.fail(node, "no such class or constructor is declared"),
        }
    }
}

impl Declarations<'_> {
    pub fn variant_of(&self, datatype: &Ty, name: &str) -> Option<VariantId> {
        self.declaration(datatype)?.variants.iter().copied().find(|&id| self.variant(id).decl.name.text == name)
    }

    /// The destructor or `Variant?` of that name, with its type.
    pub fn datatype_member(&self, datatype: &Ty, name: &str) -> Option<(Meaning, Ty)> {
        if let Some(id) = name.strip_suffix('?').and_then(|name| self.variant_of(datatype, name)) {
            return Some((Meaning::IsVariant(id), Ty::BOOL));
        }
        let position =
            |&id: &VariantId| Some((id, self.variant(id).decl.fields.iter().position(|f| f.name.text == name)?));
        let holders: Vec<(VariantId, usize)> =
            self.declaration(datatype)?.variants.iter().filter_map(position).collect();
        let &(first, index) = holders.first()?;
        Some((Meaning::Destructor(holders), self.variant(first).fields[index].substitute(&self.arguments_of(datatype))))
    }

    pub fn routine_in(&self, ty: &Ty, name: &str) -> Option<RoutineId> {
        if let (Item::Routine(id), _) = self.item_in(ty, name)? { Some(id) } else { None }
    }
}

fn built_in(ty: &Ty, name: &str) -> Option<(Builtin, Ty)> {
    let set = |infinite, element: Ty| Ty::new(Head::Set { infinite }, [element]);
    let returning = |result: Ty| Ty::new(Head::Arrow, [&ty.args[..ty.args.len() - 1], &[result]].concat());
    let rotation = || Ty::new(Head::Arrow, [Ty::INT, ty.clone()]);
    Some(match (ty.head, name) {
        (Head::Array { .. }, "Length") => (Builtin::Length(0), Ty::INT),
        (Head::Array { .. }, _) => (Builtin::Length(name.strip_prefix("Length")?.parse().ok()?), Ty::INT),
        (Head::Tuple, _) => name.parse().ok().and_then(|i| Some((Builtin::Component(i), ty.args.get(i)?.clone())))?,
        (Head::Map { infinite }, "Keys") => (Builtin::Keys, set(infinite, ty.arg(0).clone())),
        (Head::Map { infinite }, "Values") => (Builtin::Values, set(infinite, ty.arg(1).clone())),
        (Head::Map { infinite }, "Items") => (Builtin::Items, set(infinite, Ty::new(Head::Tuple, ty.args.clone()))),
        (Head::Real, "Floor") => (Builtin::Floor, Ty::INT),
        (Head::Bits(_), "RotateLeft") => (Builtin::RotateLeft, rotation()),
        (Head::Bits(_), "RotateRight") => (Builtin::RotateRight, rotation()),
        (Head::Arrow, "requires") => (Builtin::Requires, returning(Ty::BOOL)),
        (Head::Arrow, "reads") => {
            (Builtin::Unsupported, returning(set(false, Ty::plain(Head::Object { nullable: true }))))
        }
        (Head::Ordinal, "IsLimit" | "IsSucc" | "IsNat" | "Offset") | (Head::Unknown, _) => {
            (Builtin::Unsupported, Ty::UNKNOWN)
        }
        _ => return None,
    })
}
