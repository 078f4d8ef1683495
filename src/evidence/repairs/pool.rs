//! The ready-made expressions at a place: what is in scope, what the member says elsewhere, and their simplest uses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sites::{Named, Subject, siblings};
use super::statements::argument_lists;
use super::text::{Text, tokens};
use crate::dafny::NodeId;
use crate::dafny::interpreter::{Code, ExprId};
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::types::{Head, Ty};
use crate::evidence::suite::terms::canonical;
use crate::sorting::SharedSort;

const MAX_ATOMS: usize = 360;
/// In tokens.
const MAX_QUOTED: usize = 24;

pub struct Atom {
    pub text: Text,
    pub expr: ExprId,
    /// Without constraints.
    pub ty: Ty,
    /// Lower for what a person is likelier to have meant.
    pub cost: u16,
    pub is_constant: bool,
    /// It calls the member itself, whose results are not to be trusted.
    pub is_recursive: bool,
}

/// Compiles the atoms that make sense at a node, cheapest first.
pub fn atoms(code: &mut Code, subject: &Subject, node: NodeId, is_ghost: bool) -> Vec<Atom> {
    let all_names = subject.names(code, node);
    let ghost_members = subject
        .program
        .members()
        .iter()
        .filter(|member| member.decl.modifiers.ghost)
        .map(|member| member.decl.name.text.clone());
    let ghost_fields = code
        .world
        .types
        .iter()
        .flat_map(|info| &info.fields)
        .map(|&id| code.world.field(id))
        .filter(|field| field.ghost)
        .map(|field| field.name.to_owned());
    let ghosts = all_names
        .iter()
        .filter(|name| name.ghost)
        .map(|name| name.name.clone())
        .chain(ghost_members)
        .chain(ghost_fields);
    let mut barred: FxHashSet<String> = ghosts.filter(|_| !is_ghost).collect();
    barred.extend(["old", "fresh", "unchanged", "forall", "exists", "new"].map(str::to_owned));
    let names: Vec<Named> = all_names.into_iter().filter(|name| is_ghost || !name.ghost).collect();
    let mut wanted = Wanted { all: Vec::new(), seen: FxHashMap::default(), barred };
    wanted.basics(code, &names);
    wanted.quotations(code, subject, &names);
    wanted.uses(code, subject, &names);
    let mut seen: FxHashSet<String> = wanted.seen.into_keys().collect();
    wanted.all.order_by_key(|(_, cost)| *cost);
    let mut atoms: Vec<Atom> = Vec::new();
    for (text, cost) in wanted.all.into_iter().take(3 * MAX_ATOMS) {
        let Some((expr, ty)) = code.add_expr(subject.routine, node, &text.text, &Ty::UNKNOWN) else { continue };
        let words = tokens(&text.text);
        let is_constant = !words.iter().any(|word| *word == "this" || names.iter().any(|name| name.name == *word));
        let is_recursive = words.contains(&subject.member.decl.name.text.as_str());
        atoms.push(Atom { expr, ty: code.world.erase(&ty), cost, is_constant, is_recursive, text });
        if atoms.len() == MAX_ATOMS {
            break;
        }
    }
    // A list or set with one element is the usual thing to add to another.
    for collection in names.iter().map(|name| code.world.erase(&name.ty)).collect::<Vec<_>>() {
        let elements = atoms.iter().filter(|atom| atom.ty == *collection.arg(0)).take(24);
        let singletons: Vec<_> = elements
            .filter_map(|atom| {
                Some((display(&collection, &atom.text.text)?, atom.cost + 1, atom.is_constant, atom.is_recursive))
            })
            .collect();
        for (text, cost, is_constant, is_recursive) in
            singletons.into_iter().filter(|(text, ..)| seen.insert(text.text.clone()))
        {
            let compiled = code.add_expr(subject.routine, node, &text.text, &collection);
            atoms.extend(compiled.map(|(expr, _)| Atom {
                text,
                expr,
                ty: collection.clone(),
                cost,
                is_constant,
                is_recursive,
            }));
        }
    }
    atoms.order_by_key(|atom| atom.cost);
    atoms
}

fn display(collection: &Ty, inside: &str) -> Option<Text> {
    Some(Text::atom(match collection.head {
        Head::Seq => format!("[{inside}]"),
        Head::Set { infinite: false } => format!("{{{inside}}}"),
        Head::Multiset => format!("multiset{{{inside}}}"),
        _ => return None,
    }))
}

struct Wanted {
    all: Vec<(Text, u16)>,
    /// Positions in `all`.
    seen: FxHashMap<String, usize>,
    /// Words that may not occur here.
    barred: FxHashSet<String>,
}

impl Wanted {
    fn add(&mut self, text: Text, cost: usize) {
        if let Some(&index) = self.seen.get(&text.text) {
            self.all[index].1 = self.all[index].1.min(cost as u16);
        } else if !tokens(&text.text).iter().any(|word| self.barred.contains(*word)) {
            self.seen.insert(text.text.clone(), self.all.len());
            self.all.push((text, cost as u16));
        }
    }

    fn word(&mut self, text: impl Into<String>, cost: usize) {
        self.add(Text::atom(text), cost);
    }

    fn basics(&mut self, code: &Code, names: &[Named]) {
        names.iter().rev().for_each(|name| self.word(&name.name, 2));
        [("0", 2), ("1", 2), ("2", 3), ("-1", 3), ("true", 2), ("false", 2), ("[]", 2), ("{}", 2), ("this", 3)]
            .into_iter()
            .for_each(|(text, cost)| self.word(text, cost));
        for Named { name, ty, .. } in names {
            let ty = code.world.carrier(ty);
            let texts = match ty.head {
                Head::Array { dimensions: 1, .. } => vec![format!("{name}.Length")],
                Head::Array { .. } => vec![format!("{name}.Length0"), format!("{name}.Length1")],
                Head::Seq | Head::Set { .. } => vec![format!("|{name}|")],
                Head::Multiset => vec![format!("|{name}|"), "multiset{}".into()],
                Head::Map { .. } => vec![format!("|{name}|"), "map[]".into()],
                Head::Real => vec!["0.0".into(), "1.0".into(), "2.0".into()],
                Head::Tuple => vec![format!("{name}.0"), format!("{name}.1")],
                _ => siblings(&code.world, &ty).into_iter().map(|(field, _)| format!("{name}.{field}")).collect(),
            };
            texts.into_iter().chain(ty.is_nullable().then(|| "null".into())).for_each(|text| self.word(text, 3));
            for &variant in code.world.declaration(&ty).iter().flat_map(|info| &info.variants) {
                let variant = code.world.variant(variant);
                for list in argument_lists(&code.world, &variant.fields, names, 8) {
                    let name = &variant.decl.name.text;
                    self.word(
                        if list.is_empty() { name.clone() } else { format!("{name}({list})") },
                        2 + 2 * variant.fields.len(),
                    );
                }
            }
        }
    }

    /// The member's own expressions, those of its contracts included, and those of the functions that it calls.
    /// A variable that is not in scope, such as a quantifier's, is tried as each that is.
    fn quotations(&mut self, code: &Code, subject: &Subject, names: &[Named]) {
        let world = &code.world;
        let callees = code
            .reachable(subject.routine)
            .into_iter()
            .filter(|&id| id == subject.routine || world.signature(id).decl.kind == MemberKind::Function);
        for (distance, id) in callees.take(5).enumerate() {
            let (member, Some(routine)) =
                (world.signature(id).member, code.routine(id).filter(|routine| routine.obstacle.is_none()))
            else {
                continue;
            };
            Syntax::Member(&member.decl).for_each(&mut |syntax| {
                let Syntax::Expr(expr) = syntax else { return };
                let size = subject.program.file(member.file).tokens_in(expr.span).len();
                let ty = routine.checked.ty(expr.id);
                if size > MAX_QUOTED
                    || matches!(ty.head, Head::Arrow | Head::Unknown)
                    || matches!(expr.kind, ExprKind::Paren(_) | ExprKind::Any)
                {
                    return;
                }
                let mut foreign: Vec<(&str, &Ty)> = Vec::new();
                syntax.for_each(&mut |inner| {
                    if let Syntax::Expr(Expr { kind: ExprKind::Name(name, _), id, .. }) = inner
                        && matches!(routine.checked.meaning(*id), crate::dafny::types::Meaning::Local(_))
                        && names.iter().all(|known| known.name != name.text)
                        && foreign.iter().all(|(known, _)| *known != name.text)
                    {
                        foreign.push((&name.text, routine.checked.ty(*id)));
                    }
                });
                let cost = 2 + size.div_ceil(3) + usize::from(distance > 0) + foreign.len();
                let mut texts = vec![canonical(subject.program, member, syntax)];
                for (old, ty) in foreign.iter().filter(|_| foreign.len() <= 2 && size > 1) {
                    let alike = names.iter().rev().filter(|name| world.erase(&name.ty) == world.erase(ty)).take(4);
                    texts = alike.flat_map(|new| texts.iter().map(|text| renamed(text, old, &new.name))).collect();
                }
                if foreign.len() <= 2 && (size > 1 || foreign.is_empty()) {
                    texts.into_iter().for_each(|text| self.add(Text::of(expr, text), cost));
                }
            });
        }
    }

    fn uses(&mut self, code: &Code, subject: &Subject, names: &[Named]) {
        let world = &code.world;
        let of_type = |ty: &Ty| {
            names
                .iter()
                .rev()
                .filter(|name| world.erase(&name.ty) == world.erase(ty))
                .take(5)
                .map(|name| name.name.clone())
                .collect::<Vec<_>>()
        };
        let indices = of_type(&Ty::INT);
        for Named { name, ty, .. } in names {
            let ty = world.carrier(ty);
            let length = if ty.head == Head::Seq { format!("|{name}|") } else { format!("{name}.Length") };
            let mut suffixes: Vec<(String, usize)> = Vec::new();
            match ty.head {
                Head::Seq | Head::Array { dimensions: 1, .. } => {
                    suffixes.extend([
                        ("[0]".into(), 4),
                        (format!("[{length} - 1]"), 5),
                        ("[..]".into(), 4),
                        ("[1..]".into(), 4),
                        (format!("[..{length} - 1]"), 6),
                    ]);
                    for i in &indices {
                        suffixes.extend([
                            (format!("[{i}]"), 4),
                            (format!("[{i} - 1]"), 6),
                            (format!("[{i} + 1]"), 6),
                            (format!("[..{i}]"), 6),
                            (format!("[{i}..]"), 6),
                        ]);
                    }
                }
                Head::Array { .. } => suffixes
                    .extend(indices.iter().flat_map(|i| indices.iter().map(move |j| (format!("[{i}, {j}]"), 6)))),
                Head::Map { .. } => {
                    for key in of_type(ty.arg(0)) {
                        suffixes.push((format!("[{key}]"), 4));
                        suffixes.extend(of_type(ty.arg(1)).into_iter().map(|value| (format!("[{key} := {value}]"), 6)));
                    }
                }
                _ => {}
            }
            suffixes.into_iter().for_each(|(suffix, cost)| self.word(format!("{name}{suffix}"), cost));
        }
        for id in world.neighbours(subject.routine).into_iter().filter(|&id| code.routine(id).is_some()) {
            let callee = world.signature(id);
            match callee.decl.kind {
                MemberKind::Const => self.word(&callee.decl.name.text, 3),
                MemberKind::Function => {
                    for list in argument_lists(world, &callee.params, names, 8) {
                        self.word(format!("{}({list})", callee.decl.name.text), 5 + callee.params.len());
                    }
                }
                _ => {}
            }
        }
    }
}

fn renamed(text: &str, old: &str, new: &str) -> String {
    let is_part = |c: char| c.is_alphanumeric() || "_'?".contains(c);
    let pieces = text.split_inclusive(|c| !is_part(c));
    pieces
        .map(|piece| {
            piece
                .strip_prefix(old)
                .filter(|rest| !rest.starts_with(is_part))
                .map_or(piece.to_owned(), |rest| format!("{new}{rest}"))
        })
        .collect()
}
