//! Finds the groups of members that call each other, within which Dafny checks termination.

use rustc_hash::FxHashMap;

use crate::dafny::interpreter::Code;
use crate::dafny::syntax::ast::MemberKind;
use crate::dafny::types::RoutineId;

impl Code<'_> {
    /// Members compiled before the `first` call none of the later ones, so nothing changes for them.
    pub(super) fn find_recursion(&mut self, first: usize) {
        let groups = self.recursive_groups(&self.compiled[first..]);
        for &id in &self.compiled[first..] {
            let Some(routine) = &mut self.routines[id.0 as usize] else { continue };
            let calls_back = |callee: &RoutineId| groups.get(callee) == groups.get(&id);
            routine.recursive_with = routine.checked_callees.iter().copied().filter(calls_back).collect();
            let decl = self.world.signature(id).decl;
            // A function may build an infinite value by calling itself, anywhere inside its result.
            if decl.kind == MemberKind::Function && self.world.has_codatatypes {
                (routine.may_diverge, routine.measure) = (true, Vec::new());
            }
            let reads_heap =
                self.world.has_reads_clause(id) || decl.modifiers.twostate || routine.undeclared_read.is_some();
            routine.is_memoized =
                decl.kind == MemberKind::Function && !reads_heap && !routine.recursive_with.is_empty();
        }
    }

    /// For each member, one that stands for its strongly connected component (Kosaraju's algorithm).
    fn recursive_groups(&self, members: &[RoutineId]) -> FxHashMap<RoutineId, RoutineId> {
        let callees = |id| self.routine(id).map_or(&[][..], |routine| &routine.checked_callees);
        let mut unvisited: FxHashMap<RoutineId, &[RoutineId]> = members.iter().map(|&id| (id, callees(id))).collect();
        let (mut finished, mut callers) = (Vec::new(), FxHashMap::<RoutineId, Vec<RoutineId>>::default());
        for root in members {
            let mut path = Vec::from_iter(unvisited.remove_entry(root));
            while let Some((id, rest)) = path.pop() {
                let Some((&callee, rest)) = rest.split_first() else {
                    finished.push(id);
                    continue;
                };
                callers.entry(callee).or_default().push(id);
                path.push((id, rest));
                path.extend(unvisited.remove_entry(&callee));
            }
        }
        let mut groups = FxHashMap::default();
        for &root in finished.iter().rev() {
            let mut pending = vec![root];
            while let Some(id) = pending.pop() {
                groups.entry(id).or_insert_with(|| {
                    pending.extend(callers.get(&id).into_iter().flatten());
                    root
                });
            }
        }
        groups
    }
}
