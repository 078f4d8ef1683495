//! Names types and members as code outside every module must. Type parameters become `int`, as they do in runs.

use super::Reason;
use crate::dafny::syntax::ast::{Decl, TypeDecl, TypeDeclKind};
use crate::dafny::types::{Head, Ty, TypeId, VariantId, World};

pub fn declaration(world: &World, id: TypeId) -> String {
    fn path_to(wanted: &TypeDecl, decls: &[Decl]) -> Option<String> {
        decls.iter().find_map(|decl| match decl {
            Decl::Type(found) if std::ptr::eq(&**found, wanted) => Some(found.name.text.clone()),
            Decl::Module(module) => {
                let inner = path_to(wanted, &module.decls)?;
                Some(module.path.iter().rev().fold(inner, |path, name| format!("{}.{path}", name.text)))
            }
            _ => None,
        })
    }
    let decl = world.info(id).decl;
    world
        .program
        .files()
        .iter()
        .find_map(|file| path_to(decl, &file.tree.decls))
        .unwrap_or_else(|| decl.name.text.clone())
}

pub fn variant(world: &World, id: VariantId) -> String {
    let variant = world.variant(id);
    format!("{}.{}", declaration(world, variant.owner), variant.decl.name.text)
}

pub fn ty(world: &World, of: &Ty) -> Result<String, Reason> {
    let args: Vec<String> = of.args.iter().map(|arg| ty(world, arg)).collect::<Result<_, _>>()?;
    let name = match (of.head, args.split_last()) {
        (Head::Param(_), _) => return Ok("int".to_owned()),
        (Head::Tuple, _) => return Ok(format!("({})", args.join(", "))),
        (Head::Arrow, Some((result, params))) => return Ok(format!("({}) -> {result}", params.join(", "))),
        (Head::Declared { id, nullable }, _) if !matches!(world.info(id).decl.kind, TypeDeclKind::Abstract) => {
            declaration(world, id) + if nullable { "?" } else { "" }
        }
        (Head::Declared { .. } | Head::Ordinal | Head::Unknown, _) => {
            return Err("it takes a type that has no compiled values");
        }
        _ => world.show(&Ty::plain(of.head)),
    };
    Ok(if args.is_empty() { name } else { format!("{name}<{}>", args.join(", ")) })
}

/// Whether compiled code can compare values of the type.
pub fn has_equality(world: &World, of: &Ty) -> bool {
    let (mut pending, mut seen) = (vec![of.clone()], Vec::new());
    while let Some(next) = pending.pop() {
        let ty = world.carrier(&next);
        if matches!(ty.head, Head::Arrow | Head::Set { infinite: true } | Head::Map { infinite: true })
            || world.is_coinductive(&ty)
        {
            return false;
        }
        if let Some(info) = world.declaration(&ty).filter(|_| !seen.contains(&ty.head)) {
            seen.push(ty.head);
            for variant in info.variants.iter().map(|&id| world.variant(id)) {
                if variant.decl.fields.iter().any(|field| field.ghost) {
                    return false;
                }
                pending.extend(variant.fields.iter().cloned());
            }
        }
        if !world.is_reference(&ty) {
            pending.extend(ty.args);
        }
    }
    true
}
