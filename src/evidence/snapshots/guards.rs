//! For each statement, the conditions that best tell failing runs from passing ones, to be tried as guards.

use super::observe::Observations;
use crate::dafny::NodeId;
use crate::dafny::syntax::ast::MemberKind;
use crate::evidence::suite::Suite;
use crate::sorting::SharedSort;

/// Every candidate is checked by runs anyway, so a smaller sample of the tests will do.
const EFFORT: f64 = 0.2;

/// For each statement or result of a function that a failing run reaches, at most `most` conditions that are true just
/// before it in many failing runs and few passing ones, best first. They are ghost only in a ghost member.
pub fn separating(suite: &mut Suite, most: usize) -> Vec<(NodeId, Vec<String>)> {
    let indices = || 0..suite.tests.len();
    let failing = indices().filter(|&test| suite.tests[test].fails()).collect();
    let passing = indices().filter(|&test| suite.tests[test].run.passed()).collect();
    let decl = suite.code.world.signature(suite.routine).decl;
    let allows_ghost = decl.modifiers.ghost || decl.kind == MemberKind::Lemma;
    let seen = Observations::of(suite, &[failing, passing], EFFORT * suite.recipe.effort, false);
    let mut found = Vec::new();
    for site in &seen.sites {
        let [failing, passing] = [0, 1].map(|group| i64::from(site.count(group, |_| Some(true))[1]));
        let Some(node) = site.point.before.filter(|_| failing > 0) else { continue };
        let mut scored = Vec::new();
        for predicate in site.predicates.iter().map(|&index| seen.predicates[index]) {
            let terms = predicate.terms().map(|term| &seen.terms.all[term]);
            let mut visits = site.visits.iter().flatten();
            if (terms.iter().any(|term| term.is_ghost) && !allows_ghost)
                || visits.any(|visit| predicate.value(&visit.values).is_none())
            {
                continue;
            }
            let [f, p] = [0, 1].map(|group| site.count(group, |visit| predicate.value(&visit.values)));
            for value in [true, false] {
                // The share of failing runs less that of passing ones, over their common denominator.
                let gain =
                    i64::from(f[usize::from(value)]) * passing.max(1) - i64::from(p[usize::from(value)]) * failing;
                if gain > 0 {
                    scored.push((-gain, terms[0].text.len() + terms[1].text.len(), predicate, value));
                }
            }
        }
        scored.order_by_key(|&(loss, length, ..)| (loss, length));
        let mut texts: Vec<String> = Vec::new();
        for text in scored.iter().map(|&(_, _, predicate, value)| predicate.text(&seen.terms.all, value)) {
            if texts.len() == most {
                break;
            }
            if !texts.contains(&text) {
                texts.push(text);
            }
        }
        found.push((node, texts));
    }
    found
}
