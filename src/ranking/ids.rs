//! Numbers members and nodes for the rules, and reads the numbers back.

use std::collections::BTreeMap;

use crate::dafny::{Member, MemberId, NodeId, Place};

/// A member takes one number, and its nodes the following ones. No position goes into them, so facts stay equal
/// across edits to layout and to members that are not listed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ids {
    /// In the program's order, each with its number.
    members: Vec<(u64, MemberId)>,
    numbers: BTreeMap<MemberId, u64>,
    end: u64,
}

/// What a number stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    Member(MemberId),
    Node(Place),
}

impl Ids {
    pub fn new<'a>(members: impl IntoIterator<Item = &'a Member>) -> Ids {
        let mut ids = Ids::default();
        for member in members {
            ids.members.push((ids.end, member.id));
            ids.numbers.insert(member.id, ids.end);
            ids.end += 1 + member.nodes().len() as u64;
        }
        ids
    }

    pub fn members(&self) -> impl Iterator<Item = MemberId> + '_ {
        self.members.iter().map(|&(_, member)| member)
    }

    pub fn member(&self, member: MemberId) -> Option<u64> {
        self.numbers.get(&member).copied()
    }

    pub fn node(&self, place: Place) -> Option<u64> {
        Some(self.member(place.member)? + 1 + u64::from(place.node.0))
    }

    /// The first number that names no member or node.
    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn named(&self, id: u64) -> Option<Named> {
        let index = self.members.partition_point(|&(first, _)| first <= id).checked_sub(1).filter(|_| id < self.end)?;
        let (first, member) = self.members[index];
        Some(match (id - first).checked_sub(1) {
            None => Named::Member(member),
            Some(node) => Named::Node(Place { member, node: NodeId(node as u32) }),
        })
    }
}
