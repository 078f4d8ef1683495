//! Which members name which others.
//!
//! The graph has a node for each member and one for each name. A member points at the names in it, and a name at the
//! members that bear it, so that many namesakes cost no more than many names.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Member, MemberId, Parts, Program};
use crate::cancellation::checkpoint;

pub(super) struct Mentions {
    /// The members in the program's order, then the names.
    pub edges: Vec<Vec<usize>>,
    pub reversed: Vec<Vec<usize>>,
    pub names: FxHashMap<Box<[u8]>, usize>,
}

impl Mentions {
    fn new(members: &[Member]) -> Mentions {
        let mut edges = vec![Vec::new(); members.len()];
        let mut names = FxHashMap::<Box<[u8]>, usize>::default();
        for (index, member) in members.iter().enumerate() {
            let name = *names.entry(member.decl.name.text.as_bytes().into()).or_insert(edges.len());
            edges.resize(edges.len().max(name + 1), Vec::new());
            edges[name].push(index);
        }
        for (index, member) in members.iter().enumerate() {
            edges[index] = member.whole.words.iter().filter_map(|word| names.get(word).copied()).collect();
        }
        Mentions { reversed: reversed(&edges), edges, names }
    }
}

fn reversed(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&to| reversed[to].push(from));
    }
    reversed
}

/// The groups of nodes that reach each other. Each comes after all that it reaches.
pub(super) fn components(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    // Kosaraju's algorithm, without recursion since chains of calls can be long.
    let (reversed, mut seen, mut finished) = (reversed(edges), vec![false; edges.len()], Vec::new());
    let mut stack: Vec<(usize, bool)> = (0..edges.len()).map(|node| (node, false)).collect();
    while let Some((node, is_done)) = stack.pop() {
        if is_done {
            finished.push(node);
        } else if !std::mem::replace(&mut seen[node], true) {
            stack.push((node, true));
            stack.extend(reversed[node].iter().map(|&next| (next, false)));
        }
    }
    let mut taken = FxHashSet::default();
    let components = finished.into_iter().rev().map(|node| follow(edges, [node], &mut taken));
    components.filter(|nodes| !nodes.is_empty()).collect()
}

/// The starts and what they lead to, without passing through a node that was `seen`.
fn follow(edges: &[Vec<usize>], starts: impl IntoIterator<Item = usize>, seen: &mut FxHashSet<usize>) -> Vec<usize> {
    checkpoint();
    let mut found: Vec<usize> = starts.into_iter().filter(|&node| seen.insert(node)).collect();
    let mut next = 0;
    while let Some(&node) = found.get(next) {
        found.extend(edges[node].iter().filter(|&&node| seen.insert(node)));
        next += 1;
    }
    found
}

impl Parts {
    pub(super) fn mentions(&self) -> &Mentions {
        self.mentions.get_or_init(|| Mentions::new(&self.members))
    }
}

impl Program {
    pub(super) fn mentions(&self) -> &Mentions {
        self.parts.mentions()
    }

    /// The members whose names occur in this one: its callees, and perhaps a few more.
    pub fn mentioned_by(&self, id: MemberId) -> Vec<&Member> {
        let edges = &self.mentions().edges;
        let names = self.index_of(id).into_iter().flat_map(|index| &edges[index]);
        self.in_order(names.flat_map(|&name| edges[name].iter().copied()))
    }

    /// The member, and those that are named in it or in one that it reaches.
    pub fn reached_from(&self, id: MemberId) -> Vec<&Member> {
        self.in_order(follow(&self.mentions().edges, self.index_of(id), &mut FxHashSet::default()))
    }

    /// The members, and those that reach one of them.
    pub fn reaching(&self, ids: &[MemberId]) -> Vec<&Member> {
        let starts = ids.iter().filter_map(|&id| self.index_of(id));
        self.in_order(follow(&self.mentions().reversed, starts, &mut FxHashSet::default()))
    }

    fn in_order(&self, nodes: impl IntoIterator<Item = usize>) -> Vec<&Member> {
        nodes.into_iter().collect::<BTreeSet<_>>().into_iter().filter_map(|node| self.members().get(node)).collect()
    }
}
