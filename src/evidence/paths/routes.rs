//! Which paths can reach a failing obligation, and which of them no counterexample has shown yet.

use std::collections::BTreeSet;

use super::graph::{EXIT, Graph, PointId};
use crate::dafny::{Member, NodeKind};
use crate::evidence::verifier::{Obligation, ObligationKind};

/// The paths that are worth a look.
#[derive(Debug, Default)]
pub(super) struct Routes {
    /// Each runs from the entry to an obligation, and none is the start of another.
    pub unseen: Vec<Vec<PointId>>,
    /// Whether there are more.
    pub capped: bool,
}

impl Graph {
    /// At most `limit` paths that could give one of the obligations a new trace.
    pub fn routes(&self, member: &Member, obligations: &[Obligation], limit: usize) -> Routes {
        let sited: Vec<_> =
            obligations.iter().filter_map(|failed| Some((self.site(member, failed)?, failed))).collect();
        let mut routes = Routes::default();
        // Lower points come later in the body, and a path to one may serve an earlier obligation on its way.
        for site in sited.iter().map(|(site, _)| *site).collect::<BTreeSet<_>>() {
            let here = || sited.iter().filter(move |(other, _)| *other == site).map(|(_, failed)| *failed);
            let (paths, more) = self.paths_to(site, limit.saturating_add(obligations.len()));
            routes.capped |= more;
            if paths.len() < 2 {
                continue;
            }
            for path in paths {
                let shown = self.visible(site, path.iter().copied());
                let shows = |known: &Obligation| self.visible(site, self.witnessed(member, known)) == shown;
                let is_seen = |failed| here().any(|known| super::same_obligation(known, failed) && shows(known));
                if !here().all(is_seen) && !routes.unseen.iter().any(|longer| longer.starts_with(&path)) {
                    routes.unseen.push(path);
                }
            }
        }
        routes.capped |= routes.unseen.len() > limit;
        routes.unseen.truncate(limit);
        routes
    }

    /// Where the verifier checks the obligation; `None` if that is in the contract, which has no paths.
    fn site(&self, member: &Member, obligation: &Obligation) -> Option<PointId> {
        use ObligationKind::{InvariantMaintained, NoVerdict, Postcondition, Termination};
        let at = obligation.at.place;
        if at.member != member.id || obligation.kind == NoVerdict {
            return None;
        }
        let Some((node, point)) = member.ancestors(at.node).find_map(|id| Some((id, *self.by_node.get(&id)?))) else {
            let at_end = matches!(member.node(at.node)?.kind, NodeKind::Block | NodeKind::Close);
            return at_end.then_some(EXIT);
        };
        Some(match obligation.kind {
            Postcondition => EXIT,
            InvariantMaintained | Termination => self.iteration_ends.get(&node).copied().unwrap_or(point),
            _ => point,
        })
    }

    /// The points that a counterexample is known to have passed.
    fn witnessed(&self, member: &Member, obligation: &Obligation) -> impl Iterator<Item = PointId> {
        let nodes = obligation.trace.iter().map(|state| state.place.node).chain([obligation.at.place.node]);
        nodes.filter_map(|node| member.ancestors(node).find_map(|id| self.by_node.get(&id).copied()))
    }

    /// Paths that agree in this give the same trace.
    fn visible(&self, site: PointId, points: impl Iterator<Item = PointId>) -> BTreeSet<PointId> {
        points.filter(|&point| point != site && self.points[point].visible).collect()
    }

    /// The first `limit` paths from the entry to `site`, and whether there are more.
    fn paths_to(&self, site: PointId, limit: usize) -> (Vec<Vec<PointId>>, bool) {
        let mut leads_there = vec![false; self.points.len()];
        for (id, point) in self.points.iter().enumerate() {
            leads_there[id] = id == site || point.next.iter().any(|&next| leads_there[next]);
        }
        let (mut paths, mut path) = (Vec::new(), Vec::new());
        let mut pending = vec![(0, self.entry)];
        while let Some((depth, point)) = pending.pop() {
            path.truncate(depth);
            path.push(point);
            if point != site {
                let onward = self.points[point].next.iter().rev().filter(|&&next| leads_there[next]);
                pending.extend(onward.map(|&next| (depth + 1, next)));
            } else if paths.len() < limit {
                paths.push(path.clone());
            } else {
                return (paths, true);
            }
        }
        (paths, false)
    }

    /// The innermost arm or loop body around the last part of a counterexample that lies in one.
    pub fn last_arm(&self, member: &Member, obligation: &Obligation) -> Option<PointId> {
        let places = obligation.trace.iter().map(|state| state.place).chain([obligation.at.place]);
        let arms = places.filter(|place| place.member == member.id);
        arms.filter_map(|place| member.ancestors(place.node).find_map(|id| self.arms.get(&id).copied())).next_back()
    }
}
