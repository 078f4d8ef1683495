//! The keys under which evidence about a member is stored. What they have in common is hashed once for a program.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::{Key, Member, MemberId, Program, Summary};
use crate::dafny::syntax::ast::MemberKind;

pub(super) struct Keys {
    /// For each node of the graph of mentions, the index of its component.
    component: Vec<usize>,
    /// For each component, a hash of its members and of all that they reach.
    reach: Vec<Key>,
    /// The members that constrain types. They matter wherever a field or constructor has such a type.
    constraints: Vec<usize>,
    constraints_reach: Key,
    mentioned_by_constraints: OnceLock<FxHashSet<usize>>,
    /// Of the members of types, which build the objects among inputs.
    builders_reach: Key,
    proof_keys: Vec<OnceLock<Key>>,
    /// Of the declarations outside members, and of the grammar that gave the tokens their meaning.
    context: Key,
    whole: Key,
    callable: Key,
}

impl Keys {
    fn new(program: &Program) -> Keys {
        let (members, mentions) = (program.members(), program.mentions());
        let (mut component, mut reach) = (vec![0; mentions.edges.len()], Vec::new());
        for nodes in mentions.components() {
            nodes.iter().for_each(|&node| component[node] = reach.len());
            let own = nodes.iter().filter_map(|&node| members.get(node)).map(identity);
            let next = nodes.iter().flat_map(|&node| &mentions.edges[node]);
            let key = hash_set(own.chain(next.filter_map(|&node| reach.get(component[node]).copied())));
            reach.push(key);
        }
        let indices = |wanted: fn(&Member) -> bool| (0..members.len()).filter(move |&index| wanted(&members[index]));
        let reach_of = |wanted| hash_set(indices(wanted).map(|index| reach[component[index]]));
        let is_constraint = |member: &Member| member.decl.kind == MemberKind::Constraint;
        let callable = members.iter().filter(|member| member.decl.kind != MemberKind::Lemma);
        let dialects = program.files().iter().map(|file| file.dialect);
        let grammar =
            dialects.flat_map(|it| [it.function_syntax_3, it.quantifier_syntax_3, it.utf16_chars].map(u8::from));
        let context = blake3::keyed_hash(&program.context.hash, &grammar.collect::<Vec<_>>()).into();
        Keys {
            context,
            constraints: indices(is_constraint).collect(),
            constraints_reach: reach_of(is_constraint),
            mentioned_by_constraints: OnceLock::new(),
            builders_reach: reach_of(|member| member.in_type && member.decl.block().is_some()),
            proof_keys: vec![OnceLock::new(); members.len()],
            whole: hash_list(members.iter().map(identity).chain([context])),
            callable: hash_list(callable.map(|member| member.interface.hash)),
            component,
            reach,
        }
    }
}

fn identity(member: &Member) -> Key {
    blake3::Hasher::new().update(&member.id.0.to_le_bytes()).update(&member.whole.hash).finalize().into()
}

fn hash_list(keys: impl IntoIterator<Item = Key>) -> Key {
    blake3::hash(Vec::from_iter(keys).as_flattened()).into()
}

/// Ignores order, so that moving a member changes no key.
fn hash_set(keys: impl Iterator<Item = Key>) -> Key {
    hash_list(keys.collect::<std::collections::BTreeSet<Key>>())
}

impl Program {
    fn keys(&self) -> &Keys {
        self.keys.get_or_init(|| Keys::new(self))
    }

    /// Changes whenever Dafny's verdict on the member can: with its tokens, its callees' contracts,
    /// the bodies of the functions that it sees, and the declarations around them.
    pub fn proof_key(&self, id: MemberId) -> Key {
        let (keys, Some(own)) = (self.keys(), self.index_of(id)) else { return self.whole_key() };
        *keys.proof_keys[own].get_or_init(|| {
            let in_constraint = keys.mentioned_by_constraints.get_or_init(|| self.closure(None, &|_| true).1);
            // Whether a call needs a proof of termination depends on the callee's body.
            let calls_back = |other: usize| {
                self.members()[other].decl.block().is_some()
                    && (in_constraint.contains(&own) || keys.component[other] == keys.component[own])
            };
            self.closure(Some(&self.members()[own]), &|other| other == own || calls_back(other)).0
        })
    }

    /// Changes whenever a run of the member can: as [`Program::proof_key`], and with its callees' bodies.
    /// If its inputs may hold objects, the members of types count too, since they build those objects.
    pub fn run_key(&self, id: MemberId) -> Key {
        let (keys, Some(index)) = (self.keys(), self.index_of(id)) else { return self.whole_key() };
        let member = &self.members()[index];
        let takes_objects =
            member.in_type || member.interface.words.iter().any(|word| self.parts.type_names.contains(word));
        let shared = [identity(member), keys.context, keys.reach[keys.component[index]], keys.constraints_reach];
        hash_list(shared.into_iter().chain(takes_objects.then_some(keys.builders_reach)))
    }

    /// Changes with what any member could be made to call: all of each function, and each method's contract.
    pub fn callable_key(&self) -> Key {
        self.keys().callable
    }

    /// Changes with any token.
    pub fn whole_key(&self) -> Key {
        self.keys().whole
    }

    /// Hashes all that a member and the constraints mention by name, transitively, and lists the members so mentioned.
    /// Stored runs of Dafny depend on the order of this walk.
    fn closure(&self, start: Option<&Member>, with_body: &dyn Fn(usize) -> bool) -> (Key, FxHashSet<usize>) {
        let (members, mentions) = (self.members(), self.mentions());
        let mut hasher = blake3::Hasher::new();
        hasher.update(&start.map_or(0, |member| member.id.0).to_le_bytes()).update(&self.context.hash);
        let starts = start.into_iter().chain(self.keys().constraints.iter().map(|&index| &members[index]));
        let mut pending: Vec<(MemberId, &Summary)> = starts.map(|member| (member.id, &*member.whole)).collect();
        let (mut mentioned, mut exhausted) = (FxHashSet::default(), FxHashSet::default());
        while let Some((owner, summary)) = pending.pop() {
            hasher.update(&summary.hash);
            for &name in summary.words.iter().filter_map(|word| mentions.names.get(word)) {
                if !exhausted.insert(name) {
                    continue;
                }
                for &index in &mentions.edges[name] {
                    let member = &members[index];
                    if member.id == owner && !mentioned.contains(&index) {
                        // Each member spells its own name once, which is no call.
                        exhausted.remove(&name);
                    } else if mentioned.insert(index) {
                        hasher.update(&member.id.0.to_le_bytes());
                        pending.push((member.id, if with_body(index) { &member.whole } else { &member.interface }));
                    }
                }
            }
        }
        (hasher.finalize().into(), mentioned)
    }
}
