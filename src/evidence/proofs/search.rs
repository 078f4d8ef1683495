//! Has Dafny choose among hints: all plans in one batch, then without the hints that it cannot prove (Houdini), then
//! with as few as will do.

use super::hint::{self, Hint, Plan};
use super::term::distinct;
use crate::dafny::syntax::ast::ClauseKind;
use crate::dafny::{Member, MemberId, NodeKind, Program, Span};
use crate::evidence::change;
use crate::evidence::verifier::{
    Judge, Location, Obligation, ObligationKind, Ruling, VariantResult, VariantVerdict, Variants, VerifyError,
};
use crate::sorting::SharedSort;

/// Dafny reports a few errors a run, so a large set takes several rounds to prune.
const MAX_ROUNDS: u32 = 4;

/// Hints with which Dafny accepts the real text.
#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    pub plan: Plan,
    /// The members that failed before and verify now.
    pub mended: Vec<MemberId>,
}

/// Dafny's view of a plan.
pub struct Judgement {
    pub verdict: VariantVerdict,
    /// For each hint, whether Dafny has an error in it.
    pub unproved: Vec<bool>,
}

pub struct Search<'a> {
    pub judge: &'a Judge<'a>,
    pub failing: MemberId,
}

impl Search<'_> {
    /// Earlier plans are preferred, and among those that verify the smaller.
    pub fn prove(&self, plans: Vec<Plan>) -> Result<Option<Proof>, VerifyError> {
        let mut plans = plans;
        // A single hint needs no shortening, so if it is right one run will do.
        if let Some(first) = plans.first().filter(|plan| plan.len() == 1)
            && let Some(proof) = self.confirm(first.clone())?
        {
            return Ok(Some(proof));
        }
        for _ in 0..MAX_ROUNDS {
            plans = distinct(plans.into_iter().filter(|plan| !plan.is_empty()));
            let mut next = Vec::new();
            // A process judges versions of one member, so the others wait until those have failed.
            for member in distinct(plans.iter().map(|plan| plan[0].change.member())) {
                let own: Vec<Plan> = plans.iter().filter(|plan| plan[0].change.member() == member).cloned().collect();
                let judged: Vec<(&Plan, Judgement)> = own.iter().zip(self.weigh(&own)?).collect();
                let verified = judged.iter().filter(|(_, it)| it.verdict == VariantVerdict::Verified);
                if let Some((plan, _)) = verified.min_by_key(|(plan, _)| plan.len()) {
                    let shortest = self.shorten(plan)?;
                    for plan in distinct([shortest, (*plan).clone()]) {
                        if let Some(proof) = self.confirm(plan)? {
                            return Ok(Some(proof));
                        }
                    }
                }
                next.extend(judged.iter().flat_map(|(plan, judgement)| pruned(plan, judgement)));
            }
            plans = next;
        }
        Ok(None)
    }

    /// The plans all edit one member.
    pub fn weigh(&self, plans: &[Plan]) -> Result<Vec<Judgement>, VerifyError> {
        let edited = plans.iter().flatten().next().and_then(|hint| self.judge.program.member(hint.change.member()));
        let Some(member) = edited else { return Ok(Vec::new()) };
        let programs: Vec<Option<Program>> =
            plans.iter().map(|plan| change::applied(self.judge.program, &hint::changes(plan))).collect();
        let text = |edited: &Option<Program>| {
            let (edited, own) = edited.as_ref().and_then(|edited| Some((edited, edited.member(member.id)?)))?;
            Some(edited.file(own.file).slice(own.decl.span).to_vec())
        };
        let texts: Vec<Vec<u8>> = programs.iter().map(|edited| text(edited).unwrap_or_default()).collect();
        let also = Vec::from_iter((member.id != self.failing).then_some(self.failing));
        let costs = [member.id, self.failing]
            .into_iter()
            .filter_map(|id| self.judge.before.member(id))
            .map(|result| result.cost);
        let variants = Variants { member, texts: &texts, also: &also, original_cost: costs.max().unwrap_or(0) };
        let results = self.judge.variants(variants)?;
        let judgement = |((result, plan), edited): ((VariantResult, &Plan), &Option<Program>)| {
            let faulty: Vec<Span> = edited
                .iter()
                .flat_map(|edited| result.errors.iter().filter_map(|it| culprit(edited, member, &it.obligation)))
                .collect();
            let spans = self.spans(plan);
            let is_unproved = |span: &Span| faulty.iter().any(|error| span.contains(error.start));
            Judgement { verdict: result.verdict, unproved: spans.iter().map(is_unproved).collect() }
        };
        Ok(results.into_iter().zip(plans).zip(&programs).map(judgement).collect())
    }

    /// Where each hint is in the edited file.
    fn spans(&self, plan: &[Hint]) -> Vec<Span> {
        // A hint is one edit.
        let edits = change::edits(self.judge.program, &hint::changes(plan)).unwrap_or_default();
        let mut order: Vec<usize> = (0..plan.len()).collect();
        order.order_by_key(|&index| edits.get(index).map(|(_, edit)| edit.span));
        let (mut spans, mut shift) = (vec![Span::default(); plan.len()], 0_u32);
        for (index, edit) in order.into_iter().filter_map(|index| Some((index, &edits.get(index)?.1))) {
            let (start, length) = (edit.span.start.wrapping_add(shift), edit.text.len() as u32);
            spans[index] = Span::new(start, start + length);
            shift = shift.wrapping_add(length).wrapping_sub(edit.span.end - edit.span.start);
        }
        spans
    }

    /// Tries each hint alone, and failing that leaves out what the others can do without.
    fn shorten(&self, plan: &Plan) -> Result<Plan, VerifyError> {
        if plan.len() == 1 {
            return Ok(plan.clone());
        }
        let first_verified = |plans: Vec<Plan>| -> Result<Option<Plan>, VerifyError> {
            let judged = self.weigh(&plans)?;
            Ok(plans.into_iter().zip(judged).find(|(_, it)| it.verdict == VariantVerdict::Verified).map(|it| it.0))
        };
        if let Some(single) = first_verified(plan.iter().map(|hint| vec![hint.clone()]).collect())? {
            return Ok(single);
        }
        if plan.len() == 2 {
            return Ok(plan.clone());
        }
        let keeping = |is_kept: &dyn Fn(usize) -> bool| -> Plan {
            plan.iter().enumerate().filter(|(index, _)| is_kept(*index)).map(|(_, hint)| hint.clone()).collect()
        };
        let without: Vec<Plan> = (0..plan.len()).map(|left_out| keeping(&|index| index != left_out)).collect();
        let is_needed: Vec<bool> =
            self.weigh(&without)?.iter().map(|it| it.verdict != VariantVerdict::Verified).collect();
        // Hints that stand in for each other all look needless, so some of those are put back.
        let with_one = (0..plan.len()).map(|extra| keeping(&|index| is_needed[index] || index == extra));
        let with_first = (0..plan.len()).map(|end| keeping(&|index| is_needed[index] || index < end));
        let mut shorter = distinct(with_one.chain(with_first).filter(|it| (2..plan.len()).contains(&it.len())));
        shorter.order_by_key(Vec::len);
        shorter.truncate(plan.len());
        Ok(first_verified(shorter)?.unwrap_or_else(|| plan.clone()))
    }

    fn confirm(&self, plan: Plan) -> Result<Option<Proof>, VerifyError> {
        let Some(edited) = change::applied(self.judge.program, &hint::changes(&plan)) else { return Ok(None) };
        let hearing = self.judge.hear(&edited)?;
        Ok((hearing.ruling(self.failing) == Ruling::Verified).then_some(Proof { plan, mended: hearing.mended }))
    }
}

/// What is still worth trying of a plan that failed.
fn pruned(plan: &Plan, judgement: &Judgement) -> Vec<Plan> {
    match judgement.verdict {
        // One bad hint spoils the rest, and Dafny does not say which.
        VariantVerdict::TimedOut | VariantVerdict::Rejected(_) if plan.len() > 3 => {
            plan.chunks(plan.len().div_ceil(2)).map(<[Hint]>::to_vec).collect()
        }
        VariantVerdict::Failed if judgement.unproved.contains(&true) => {
            vec![
                plan.iter()
                    .zip(&judgement.unproved)
                    .filter(|(_, unproved)| !**unproved)
                    .map(|it| it.0.clone())
                    .collect(),
            ]
        }
        _ => Vec::new(),
    }
}

/// The place in the member that an error is about: for a postcondition, the clause.
fn culprit(edited: &Program, member: &Member, error: &Obligation) -> Option<Span> {
    let is_clause = |at: &Location| {
        let owner = edited.member(at.place.member);
        owner.is_some_and(|it| {
            it.ancestors(at.place.node)
                .any(|id| it.node(id).is_some_and(|node| node.kind == NodeKind::Clause(ClauseKind::Ensures)))
        })
    };
    let clause = error
        .related
        .first()
        .map(|related| related.at)
        .filter(|at| error.kind == ObligationKind::Postcondition && is_clause(at));
    let at = clause.unwrap_or(error.at);
    at.span(edited).filter(|_| at.place.member == member.id).map(|(_, span)| span)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::change::Change;
    use crate::evidence::verifier::script::{Answers, with_judge};

    const TEXT: &str = "method Fill(n: nat) returns (sum: int) ensures sum == 2 * n
        { sum := 0; var i := 0; while i < n { i, sum := i + 1, sum + 2; } }";
    const BOUND: &str = "invariant i <= n";
    const SUM: &str = "invariant sum == 2 * i";
    const NEEDLESS: &str = "invariant sum % 2 == 0";
    const FALSE: &str = "invariant i != 1";

    fn dafny_says(text: &str) -> Vec<&'static str> {
        let is_proved = text.contains(BOUND) && text.contains(SUM);
        [text.contains(FALSE).then_some("!= 1"), (!is_proved).then_some("{ sum := 0")].into_iter().flatten().collect()
    }

    fn prunes_shortens_and_confirms(answers: Option<Answers>) {
        with_judge(TEXT, answers, |judge| {
            let member = &judge.program.members()[0];
            let body = member.place(member.node_at(TEXT.find("{ i, sum").unwrap() as u32));
            let hint =
                |&text: &&str| Hint { at: body, text: text.into(), change: Change::Clause { body, text: text.into() } };
            let plan = |texts: &[&str]| texts.iter().map(hint).collect::<Plan>();
            let search = Search { judge, failing: member.id };
            let proof = search.prove(vec![plan(&[BOUND]), plan(&[NEEDLESS, FALSE, BOUND, SUM])]).unwrap();
            assert_eq!(proof, Some(Proof { plan: plan(&[BOUND, SUM]), mended: vec![member.id] }));
            assert_eq!(search.prove(vec![plan(&[FALSE, SUM, NEEDLESS])]).unwrap(), None);
        });
    }

    #[test]
    fn false_and_needless_hints_are_left_out_of_a_proof() {
        prunes_shortens_and_confirms(Some(dafny_says));
    }

    #[test]
    #[ignore = "needs Dafny"]
    fn dafny_leads_the_search_to_the_same_proof() {
        prunes_shortens_and_confirms(None);
    }
}
