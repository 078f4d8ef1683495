//! The keys of proofs in the first release, which missed what a member depends on without naming it. They serve only to
//! replay what that release recorded, so nothing here may change, not even the order of the walk.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::{Key, Member, MemberId, Program, Summary, mentions};
use crate::dafny::syntax::ast::MemberKind;

pub struct OldKeys<'a> {
    program: &'a Program,
    /// For each node of the graph of mentions, the index of its component.
    component: Vec<usize>,
    mentioned_by_constraints: OnceCell<FxHashSet<usize>>,
}

impl<'a> OldKeys<'a> {
    pub fn new(program: &'a Program) -> Self {
        let edges = &program.mentions().edges;
        let mut component = vec![0; edges.len()];
        for (index, nodes) in mentions::components(edges).iter().enumerate() {
            nodes.iter().for_each(|&node| component[node] = index);
        }
        Self { program, component, mentioned_by_constraints: OnceCell::new() }
    }

    pub fn proof_key(&self, id: MemberId) -> Key {
        let (members, Some(own)) = (self.program.members(), self.program.index_of(id)) else {
            return self.program.whole_key();
        };
        let in_constraint = self.mentioned_by_constraints.get_or_init(|| self.closure(None, &|_| true).1);
        let calls_back = |other: usize| {
            members[other].decl.block().is_some()
                && (in_constraint.contains(&own) || self.component[other] == self.component[own])
        };
        self.closure(Some(&members[own]), &|other| other == own || calls_back(other)).0
    }

    /// Hashes all that a member and the constraints mention by name, transitively, and lists the members so mentioned.
    fn closure(&self, start: Option<&Member>, with_body: &dyn Fn(usize) -> bool) -> (Key, FxHashSet<usize>) {
        let (members, mentions) = (self.program.members(), self.program.mentions());
        let mut hasher = blake3::Hasher::new();
        hasher.update(&start.map_or(0, |member| member.id.0).to_le_bytes()).update(&self.program.parts.context.hash);
        let starts = start.into_iter().chain(members.iter().filter(|it| it.decl.kind == MemberKind::Constraint));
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
