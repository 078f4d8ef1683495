//! The declarations of a program: modules, types, fields and signatures.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Checked, Head, ParamId, Substitution, Ty};
use crate::cancellation::checkpoint;
use crate::dafny::syntax::ast::{
    self, Attribute, Decl, MemberDecl, MemberKind, TypeDecl, TypeDeclKind, attribute_setting, has_attribute,
};
use crate::dafny::{Member, SourceFile};
use crate::sorting::SharedSort;

const MAX_TYPE_PARTS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(pub u32);

/// An index into the program's members; after them come the copies that refining modules inherit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RoutineId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariantId(pub u32);

/// What a name can stand for outside a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Module(ModuleId),
    Type(TypeId),
    Routine(RoutineId),
    Field(FieldId),
    Variant(VariantId),
}

#[derive(Default)]
pub(super) struct Module<'p> {
    pub parent: Option<ModuleId>,
    pub name: &'p str,
    pub attributes: &'p [Attribute],
    pub items: FxHashMap<&'p str, Item>,
    pub variants: FxHashMap<&'p str, Vec<VariantId>>,
    pub imports: Vec<&'p ast::Import>,
    pub exports: Vec<&'p ast::Export>,
    /// Each with the export sets through which it is seen.
    pub opened: Vec<(ModuleId, &'p [ast::Name])>,
    pub refines: Option<&'p [ast::Name]>,
    pub base: Option<ModuleId>,
    /// Whether it has its copies of what is in the base.
    pub has_inherited: bool,
}

pub struct TypeInfo<'p> {
    pub decl: &'p TypeDecl,
    pub(super) module: ModuleId,
    pub params: Vec<ParamId>,
    /// What a newtype, subset type or synonym stands on.
    pub base: Option<Ty>,
    /// Its definition is past the limit of size, so its base is unknown.
    pub is_too_large: bool,
    pub constraint: Option<RoutineId>,
    pub parents: Vec<Ty>,
    /// In the order of an object's cells, inherited ones included.
    pub fields: Vec<FieldId>,
    pub variants: Vec<VariantId>,
    pub routines: Vec<RoutineId>,
    /// The other types that extend it.
    pub implementations: Vec<TypeId>,
    /// The traits that it extends, nearest first, in terms of its own parameters.
    ancestors: Vec<Ty>,
    pub(super) items: FxHashMap<&'p str, Item>,
}

impl TypeInfo<'_> {
    pub fn is_reference(&self) -> bool {
        matches!(self.decl.kind, TypeDeclKind::Class | TypeDeclKind::Trait)
    }

    pub fn is_newtype(&self) -> bool {
        matches!(self.decl.kind, TypeDeclKind::Newtype(_))
    }

    pub fn has_autocontracts(&self) -> bool {
        has_attribute(&self.decl.attributes, "autocontracts")
    }
}

/// A `var` of a class, or a `const` that its constructors set.
#[derive(Clone)]
pub struct Field<'p> {
    pub name: &'p str,
    pub owner: TypeId,
    pub ty: Ty,
    pub ghost: bool,
    pub mutable: bool,
    pub attributes: &'p [Attribute],
    pub(super) written: Option<&'p ast::Type>,
}

pub struct Variant<'p> {
    pub decl: &'p ast::Variant,
    pub owner: TypeId,
    pub fields: Vec<Ty>,
}

#[derive(Clone)]
pub struct Signature<'p> {
    pub member: &'p Member,
    pub decl: &'p MemberDecl,
    pub(super) module: ModuleId,
    pub owner: Option<TypeId>,
    pub type_params: Vec<ParamId>,
    pub params: Vec<Ty>,
    pub results: Vec<Ty>,
    /// Its module's copy of the member whose place it takes.
    pub refines: Option<RoutineId>,
}

impl Signature<'_> {
    pub fn has_receiver(&self) -> bool {
        self.owner.is_some() && !self.decl.modifiers.is_static
    }
}

pub struct Declarations<'p> {
    members: &'p [Member],
    pub(super) modules: Vec<Module<'p>>,
    pub types: Vec<TypeInfo<'p>>,
    pub signatures: Vec<Signature<'p>>,
    fields: Vec<Field<'p>>,
    variants: Vec<Variant<'p>>,
    pub(super) param_names: Vec<&'p str>,
    pub has_codatatypes: bool,
    pub has_constraints: bool,
    /// Whether all synonyms are defined, so that a type's size can be told.
    pub(super) has_bases: bool,
}

impl<'p> Declarations<'p> {
    pub(in crate::dafny) fn new(files: &'p [Arc<SourceFile>], members: &'p [Member]) -> Declarations<'p> {
        let (types, signatures, fields, variants, param_names, has_codatatypes, has_constraints) = Default::default();
        let modules = vec![Module::default()];
        let mut world = Declarations {
            members,
            modules,
            types,
            signatures,
            fields,
            variants,
            param_names,
            has_codatatypes,
            has_constraints,
            has_bases: false,
        };
        for file in files {
            world.declare(&file.tree.decls, ModuleId(0), None);
        }
        world.link_modules();
        world.inherit();
        world.resolve_types();
        world.resolve_signatures();
        world
    }

    pub fn signature(&self, id: RoutineId) -> &Signature<'p> {
        &self.signatures[id.0 as usize]
    }

    pub fn info(&self, id: TypeId) -> &TypeInfo<'p> {
        &self.types[id.0 as usize]
    }

    pub fn field(&self, id: FieldId) -> &Field<'p> {
        &self.fields[id.0 as usize]
    }

    pub fn variant(&self, id: VariantId) -> &Variant<'p> {
        &self.variants[id.0 as usize]
    }

    pub fn routines(&self) -> impl Iterator<Item = RoutineId> + use<> {
        (0..self.signatures.len() as u32).map(RoutineId)
    }

    /// The routines that are members of the program, and no copies.
    pub fn written(&self) -> impl Iterator<Item = RoutineId> + use<> {
        (0..self.members.len() as u32).map(RoutineId)
    }

    pub(super) fn module(&self, id: ModuleId) -> &Module<'p> {
        &self.modules[id.0 as usize]
    }

    /// Whether the attribute is on for a member. Its own setting comes first, then its type's, then its modules'.
    pub fn is_set_for(&self, id: RoutineId, attribute: &str) -> bool {
        let Signature { decl, owner, module, .. } = *self.signature(id);
        let modules = std::iter::successors(Some(module), |&id| self.module(id).parent);
        let of_type = owner.map(|owner| &self.info(owner).decl.attributes[..]);
        let of_modules = modules.map(|id| self.module(id).attributes);
        let mut levels = std::iter::once(&decl.attributes[..]).chain(of_type).chain(of_modules);
        levels.find_map(|level| attribute_setting(level, attribute)).unwrap_or(false)
    }

    pub fn share_module(&self, a: RoutineId, b: RoutineId) -> bool {
        self.signature(a).module == self.signature(b).module
    }

    /// The type of `this` inside the declaration.
    pub fn own_type(&self, id: TypeId) -> Ty {
        let params = self.info(id).params.iter().map(|&param| Ty::plain(Head::Param(param)));
        Ty { head: Head::Declared { id, nullable: false }, args: params.collect() }
    }

    pub fn declaration(&self, ty: &Ty) -> Option<&TypeInfo<'p>> {
        if let Head::Declared { id, .. } = ty.head { Some(self.info(id)) } else { None }
    }

    /// What the type's arguments put in the place of its declaration's parameters.
    pub fn arguments_of(&self, ty: &Ty) -> Substitution {
        self.declaration(ty).iter().flat_map(|info| info.params.iter().copied().zip(ty.args.iter().cloned())).collect()
    }

    /// One step down from a newtype, subset type or synonym.
    pub fn base_of(&self, ty: &Ty) -> Option<Ty> {
        Some(self.declaration(ty)?.base.as_ref()?.substitute(&self.arguments_of(ty)))
    }

    /// The type without its outermost subset constraints; a newtype stays.
    pub fn widen(&self, ty: &Ty) -> Ty {
        match self.declaration(ty) {
            Some(info) if !info.is_newtype() => self.base_of(ty).map_or_else(|| ty.clone(), |base| self.widen(&base)),
            None if ty.head == Head::Nat => Ty::INT,
            _ => ty.clone(),
        }
    }

    /// The built-in type, class or datatype that holds the type's values.
    pub fn carrier(&self, ty: &Ty) -> Ty {
        self.base_of(ty).map_or_else(|| self.widen(ty), |base| self.carrier(&base))
    }

    pub fn is_reference(&self, ty: &Ty) -> bool {
        matches!(ty.head, Head::Array { .. } | Head::Object { .. })
            || self.declaration(ty).is_some_and(TypeInfo::is_reference)
    }

    /// The type itself, then the traits that it extends, transitively.
    pub fn lineage(&self, ty: &Ty) -> Vec<Ty> {
        let mut all = vec![ty.clone()];
        let mut next = 0;
        while let Some(current) = all.get(next).cloned() {
            for parent in self.declaration(&current).iter().flat_map(|info| &info.parents) {
                if all.iter().all(|known| known.head != parent.head) {
                    all.push(parent.substitute(&self.arguments_of(&current)));
                }
            }
            next += 1;
        }
        all
    }

    pub fn extends(&self, class: TypeId, ancestor: TypeId) -> bool {
        class == ancestor || self.info(ancestor).implementations.binary_search(&class).is_ok()
    }

    /// A field or member of the type, with the arguments of the type that declares it.
    pub fn find_in_type(&self, ty: &Ty, name: &str) -> Option<(Item, Substitution)> {
        let (item, ancestor) = self.item_in(ty, name)?;
        let arguments = self.arguments_of(ty);
        Some((item, ancestor.map(|it| self.arguments_of(&it.substitute(&arguments))).unwrap_or(arguments)))
    }

    /// A field or member of the type, with the trait that it comes from, if any.
    pub(super) fn item_in(&self, ty: &Ty, name: &str) -> Option<(Item, Option<&Ty>)> {
        let find = |ty: &Ty| self.declaration(ty)?.items.get(name).copied();
        let inherited = || self.declaration(ty)?.ancestors.iter().find_map(|it| Some((find(it)?, Some(it))));
        find(ty).map(|item| (item, None)).or_else(inherited)
    }

    fn declare(&mut self, decls: &'p [Decl], module: ModuleId, owner: Option<TypeId>) {
        for decl in decls {
            checkpoint();
            match decl {
                Decl::Module(inner) => {
                    let id = inner.path.iter().fold(module, |parent, name| self.submodule(parent, &name.text));
                    self.modules[id.0 as usize].refines = inner.refines.as_deref();
                    self.modules[id.0 as usize].attributes = &inner.attributes;
                    self.declare(&inner.decls, id, None);
                }
                Decl::Import(import) => self.modules[module.0 as usize].imports.push(import),
                Decl::Export(export) => self.modules[module.0 as usize].exports.push(export),
                Decl::Type(decl) => self.declare_type(decl, module),
                Decl::Field(ast::FieldDecl { variable, attributes }) => {
                    let Some(owner) = owner else { continue };
                    let (name, written, ghost) = (variable.name.text.as_str(), variable.ty.as_ref(), variable.ghost);
                    self.declare_field(Field {
                        name,
                        owner,
                        ty: Ty::UNKNOWN,
                        ghost,
                        mutable: true,
                        attributes,
                        written,
                    });
                }
                Decl::Member(decl) => self.declare_member(decl, module, owner),
            }
        }
    }

    fn submodule(&mut self, parent: ModuleId, name: &'p str) -> ModuleId {
        if let Some(&Item::Module(id)) = self.module(parent).items.get(name) {
            return id;
        }
        let id = ModuleId(self.modules.len() as u32);
        self.modules.push(Module { parent: Some(parent), name, ..Module::default() });
        self.modules[parent.0 as usize].items.insert(name, Item::Module(id));
        id
    }

    fn declare_type(&mut self, decl: &'p TypeDecl, module: ModuleId) {
        let id = self.new_type(decl, module);
        let constraint = decl.constraint.as_ref().map(|_| self.new_signature(module, None, Vec::new()));
        self.define_type(id, decl, constraint);
        self.declare(&decl.decls, module, Some(id));
        if self.info(id).has_autocontracts() && !self.info(id).items.contains_key("Repr") {
            let ty = Ty::new(Head::Set { infinite: false }, [Ty::plain(Head::Object { nullable: true })]);
            let (attributes, written) = Default::default();
            self.declare_field(Field { name: "Repr", owner: id, ty, ghost: true, mutable: true, attributes, written });
        }
    }

    pub(super) fn new_type(&mut self, decl: &'p TypeDecl, module: ModuleId) -> TypeId {
        let id = TypeId(self.types.len() as u32);
        let params = self.new_params(decl.type_params.iter().map(|name| name.text.as_str()));
        let (base, constraint, parents, fields, variants, routines, implementations, ancestors, items) =
            Default::default();
        self.modules[module.0 as usize].items.insert(&decl.name.text, Item::Type(id));
        self.types.push(TypeInfo {
            decl,
            module,
            params,
            base,
            is_too_large: false,
            constraint,
            parents,
            fields,
            variants,
            routines,
            implementations,
            ancestors,
            items,
        });
        id
    }

    /// Says which values the type has.
    pub(super) fn define_type(&mut self, id: TypeId, decl: &'p TypeDecl, constraint: Option<RoutineId>) {
        let info = &mut self.types[id.0 as usize];
        (info.decl, info.constraint) = (decl, constraint);
        if let Some(constraint) = constraint {
            self.has_constraints = true;
            self.signatures[constraint.0 as usize].type_params.clone_from(&info.params);
        }
        if let TypeDeclKind::Datatype { variants, coinductive } = &decl.kind {
            self.has_codatatypes |= coinductive;
            for decl in variants {
                let variant = VariantId(self.variants.len() as u32);
                info.variants.push(variant);
                self.modules[info.module.0 as usize].variants.entry(&decl.name.text).or_default().push(variant);
                self.variants.push(Variant { decl, owner: id, fields: Vec::new() });
            }
        }
    }

    pub(super) fn declare_field(&mut self, field: Field<'p>) {
        let (id, info) = (FieldId(self.fields.len() as u32), &mut self.types[field.owner.0 as usize]);
        info.items.insert(field.name, Item::Field(id));
        info.fields.push(id);
        self.fields.push(field);
    }

    fn declare_member(&mut self, decl: &'p MemberDecl, module: ModuleId, owner: Option<TypeId>) {
        // Dafny supplies type parameters to a member that leaves out type arguments, as in `s: seq`.
        let params = match decl.type_params.as_slice() {
            [] => self.new_params(["_T0", "_T1"].into_iter()),
            names => self.new_params(names.iter().map(|name| name.text.as_str())),
        };
        let id = self.new_signature(module, owner, params);
        let name = decl.name.text.as_str();
        let set_by_constructor = decl.kind == MemberKind::Const && decl.body.is_none() && !decl.modifiers.is_static;
        let Some(owner) = owner.filter(|&owner| set_by_constructor && self.info(owner).is_reference()) else {
            return self.name_routine(name, id);
        };
        let (written, ghost) = (decl.results.first().and_then(|result| result.ty.as_ref()), decl.modifiers.ghost);
        let attributes = &decl.attributes;
        self.declare_field(Field { name, owner, ty: Ty::UNKNOWN, ghost, mutable: false, attributes, written });
    }

    pub(super) fn name_routine(&mut self, name: &'p str, id: RoutineId) {
        let Signature { module, owner, .. } = *self.signature(id);
        if let Some(owner) = owner {
            self.types[owner.0 as usize].items.insert(name, Item::Routine(id));
            self.types[owner.0 as usize].routines.push(id);
        } else {
            self.modules[module.0 as usize].items.insert(name, Item::Routine(id));
        }
    }

    fn new_params(&mut self, names: impl Iterator<Item = &'p str>) -> Vec<ParamId> {
        let first = self.param_names.len() as u32;
        self.param_names.extend(names);
        (first..self.param_names.len() as u32).map(ParamId).collect()
    }

    /// Declarations are met in the order of the program's members.
    fn new_signature(&mut self, module: ModuleId, owner: Option<TypeId>, type_params: Vec<ParamId>) -> RoutineId {
        let member = &self.members[self.signatures.len()];
        let (decl, (params, results, refines)) = (&member.decl, Default::default());
        self.signatures.push(Signature { member, decl, module, owner, type_params, params, results, refines });
        RoutineId(self.signatures.len() as u32 - 1)
    }

    fn resolve_types(&mut self) {
        for index in 0..self.types.len() {
            let info = &self.types[index];
            let resolve = |ty| self.declared_type(ty, info.module, &info.params);
            let parents = info.decl.extends.iter().map(|ty| resolve(Some(ty))).collect();
            let base = match &info.decl.kind {
                TypeDeclKind::Newtype(None) | TypeDeclKind::Synonym(None) => Some(Ty::INT),
                TypeDeclKind::Newtype(base) | TypeDeclKind::Synonym(base) => Some(resolve(base.as_ref())),
                _ => None,
            };
            (self.types[index].parents, self.types[index].base) = (parents, base);
        }
        self.has_bases = true;
        let ids = (0..self.types.len() as u32).map(TypeId).inspect(|_| checkpoint());
        for id in ids.filter(|&id| !self.is_small(&self.own_type(id))).collect::<Vec<_>>() {
            let info = &mut self.types[id.0 as usize];
            (info.base, info.is_too_large) = (Some(Ty::UNKNOWN), true);
        }
        for index in 0..self.fields.len() {
            let (info, written) = (self.info(self.fields[index].owner), self.fields[index].written);
            if written.is_some() {
                self.fields[index].ty = self.declared_type(written, info.module, &info.params);
            }
        }
        for index in 0..self.variants.len() {
            let (decl, info) = (self.variants[index].decl, self.info(self.variants[index].owner));
            let fields =
                decl.fields.iter().map(|field| self.declared_type(field.ty.as_ref(), info.module, &info.params));
            self.variants[index].fields = fields.collect();
        }
        for id in (0..self.types.len() as u32).map(TypeId) {
            let ancestors = self.lineage(&self.own_type(id)).split_off(1);
            self.types[id.0 as usize].ancestors.clone_from(&ancestors);
            for ancestor in ancestors {
                let Head::Declared { id: ancestor, .. } = ancestor.head else { continue };
                self.types[ancestor.0 as usize].implementations.push(id);
                let inherited = self.info(ancestor).fields.clone();
                let fields = &mut self.types[id.0 as usize].fields;
                fields.extend(inherited);
                fields.order();
                fields.dedup();
            }
        }
    }

    /// Whether the type is within the limit once its synonyms, subset types and newtypes are spelt out. Each synonym
    /// can double it, and one that is defined by itself never ends.
    pub(super) fn is_small(&self, ty: &Ty) -> bool {
        let (mut pending, mut parts) = (vec![ty.clone()], 0);
        while let Some(ty) = pending.pop().filter(|_| parts <= MAX_TYPE_PARTS) {
            match self.base_of(&ty) {
                Some(base) => {
                    parts += base.size();
                    pending.push(base);
                }
                None => pending.extend(ty.args),
            }
        }
        parts <= MAX_TYPE_PARTS
    }

    fn resolve_signatures(&mut self) {
        for id in self.routines() {
            let (signature, visible) = (self.signature(id), self.visible_params(id));
            let resolve = |variables: &[ast::Variable]| -> Vec<Ty> {
                variables
                    .iter()
                    .map(|variable| self.declared_type(variable.ty.as_ref(), signature.module, &visible))
                    .collect()
            };
            let (mut params, results) = (resolve(&signature.decl.params), resolve(&signature.decl.results));
            if signature.decl.kind == MemberKind::Constraint && signature.decl.params[0].ty.is_none() {
                params = vec![Ty::INT];
            }
            (self.signatures[id.0 as usize].params, self.signatures[id.0 as usize].results) = (params, results);
        }
        // A constant without a written type has that of its value, which may name a later constant.
        for id in self.routines().chain(self.routines()) {
            let signature = self.signature(id);
            if let (MemberKind::Const, Some(value)) = (signature.decl.kind, signature.decl.expr())
                && signature.results[0].mentions(&|head| head == Head::Unknown)
            {
                self.signatures[id.0 as usize].results[0] = Checked::new(self, id).ty(value.id).clone();
            }
        }
    }

    /// The member's type parameters, then its owner's.
    pub(super) fn visible_params(&self, id: RoutineId) -> Vec<ParamId> {
        let signature = self.signature(id);
        let outer = signature.owner.iter().flat_map(|&owner| &self.info(owner).params);
        signature.type_params.iter().chain(outer).copied().collect()
    }

    fn declared_type(&self, ty: Option<&ast::Type>, module: ModuleId, params: &[ParamId]) -> Ty {
        let mut omitted = |index: usize| params.get(index).map_or(Ty::UNKNOWN, |&param| Ty::plain(Head::Param(param)));
        ty.map_or(Ty::UNKNOWN, |ty| self.resolve_type(ty, module, params, &mut omitted))
    }
}
