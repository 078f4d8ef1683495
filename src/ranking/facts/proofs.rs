//! The `proofs` relations.

use super::FactWriter;
use crate::dafny::{MemberId, Place};
use crate::evidence::change::Change;
use crate::evidence::proofs::{Findings, Hint, Proof, Slowness};

fn quoted(plan: &[Hint]) -> String {
    plan.iter().map(|hint| format!("`{}`", hint.text)).collect::<Vec<_>>().join(" and ")
}

pub fn write_findings(out: &mut FactWriter, member: MemberId, findings: &Findings) {
    if findings.is_hint_at_fault {
        out.add("HintAtFault", [member.into()]);
    }
    findings.calls.iter().for_each(|&(call, callee)| out.add("ProofCall", [member.into(), call.into(), callee.into()]));
    findings.sites.iter().for_each(|&site| out.add("GoalSite", [member.into(), site.into()]));
    for trial in &findings.trials {
        out.add("Forgetting", [member.into(), trial.at.into(), trial.states.into(), trial.harmful.into()]);
        if trial.is_tight {
            out.add("Tight", [member.into(), trial.at.into()]);
        }
        if let Some(example) = &trial.example {
            out.add(
                "HarmfulState",
                [member.into(), trial.at.into(), example.state.as_str().into(), example.broken.into()],
            );
        }
        if let Some(plan) = trial.plans.first().filter(|_| trial.is_closed) {
            out.add("Lacks", [member.into(), trial.at.into(), quoted(plan).as_str().into()]);
        }
    }
    for hint in findings.corrections.iter().take(1).flatten() {
        out.add("Correction", [member.into(), hint.at.into(), hint.text.as_str().into()]);
    }
    for &(clause, is_broken) in findings.conflict.iter().flat_map(|conflict| &conflict.clauses) {
        out.add("Conflicting", [member.into(), clause.into(), if is_broken { "broken" } else { "held" }.into()]);
    }
    if let Some(separator) = &findings.separator {
        let (kind, hint) = (if separator.is_aliasing { "aliasing" } else { "accumulator" }, &separator.hint);
        out.add("MissingRequires", [member.into(), hint.at.into(), kind.into(), hint.text.as_str().into()]);
    }
}

pub fn write_unproved(out: &mut FactWriter, member: MemberId, parts: &[Hint]) {
    for hint in parts {
        let site: Place = if let Change::Insert { at, .. } = hint.change { at.anchor() } else { hint.at };
        out.add("UnprovedPart", [member.into(), site.into(), hint.text.as_str().into()]);
    }
}

pub fn write_slowness(out: &mut FactWriter, member: MemberId, slowness: &Slowness) {
    slowness.costly.iter().for_each(|&place| out.add("Costly", [member.into(), place.into()]));
}

pub fn write_proof(out: &mut FactWriter, proof: &Proof) {
    let Some(first) = proof.plan.first() else { return };
    let kind = if matches!(first.change, Change::Replace { .. }) { "corrected" } else { "added" };
    for &member in &proof.mended {
        out.add("ClosedBy", [member.into(), first.at.into(), kind.into(), quoted(&proof.plan).as_str().into()]);
    }
}
