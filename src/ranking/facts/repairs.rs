//! The `repairs` and `trials` relations.

use super::FactWriter;
use crate::dafny::MemberId;
use crate::evidence::edits::{self, EditKind, Flaw, Roles};
use crate::evidence::repairs::trials::{Outcome, Trial};
use crate::evidence::repairs::{Repairs, Trait};

pub fn write(out: &mut FactWriter, member: MemberId, repairs: &Repairs) {
    for (index, repair) in repairs.complete.iter().enumerate() {
        let role = match repair.role {
            EditKind::Code => "code",
            EditKind::Proof => "proof",
            EditKind::Contract => "contract",
        };
        out.add(
            "Repair",
            [
                member.into(),
                index.into(),
                repair.kind.as_str().into(),
                role.into(),
                repair.added.into(),
                repair.removed.into(),
            ],
        );
        for (order, &place) in repair.places.iter().enumerate() {
            out.add("RepairAt", [member.into(), index.into(), order.into(), place.into()]);
        }
        repair
            .traits
            .iter()
            .for_each(|&observed| out.add("RepairTrait", [member.into(), index.into(), name(observed).into()]));
    }
    repairs
        .partial
        .iter()
        .for_each(|&(place, share)| out.add("PartialRepair", [member.into(), place.into(), share.into()]));
    repairs.angelic.iter().for_each(|&(place, share)| out.add("Angelic", [member.into(), place.into(), share.into()]));
}

pub fn write_roles(out: &mut FactWriter, member: MemberId, roles: &Roles) {
    for (other, role) in roles.others() {
        let name = match role {
            edits::Role::Subject => continue,
            edits::Role::Step => "step",
            edits::Role::Specification => "specification",
            edits::Role::Test => "test",
        };
        out.add("MemberRole", [member.into(), other.into(), name.into()]);
    }
}

pub fn write_trials(out: &mut FactWriter, trials: &[Trial]) {
    for trial in trials {
        let verdict = match trial.outcome {
            Outcome::Verified(_) => "verified",
            Outcome::Refuted => "refuted",
            Outcome::Undecided => "undecided",
        };
        out.add("Trial", [trial.member.into(), trial.index.into(), verdict.into()]);
    }
}

fn name(observed: Trait) -> &'static str {
    match observed {
        Trait::ChangesResults => "changes-results",
        Trait::LeavesDeadCode => "leaves-dead-code",
        Trait::RevivesDeadCode => "revives-dead-code",
        Trait::UsesIdleVariable => "uses-idle-variable",
        Trait::LeavesIdleVariable => "leaves-idle-variable",
        Trait::Familiar => "familiar",
        Trait::Boundary => "boundary",
        Trait::MendsOthers => "mends-others",
        Trait::Untested => "untested",
        Trait::Degenerate => "degenerate",
        Trait::Disputed => "disputed",
        Trait::Flawed(flaw) => match flaw {
            Flaw::Escapes => "escapes",
            Flaw::RestatesConclusion => "restates-conclusion",
            Flaw::CopiesSpecification => "copies-specification",
            Flaw::BendsInvariant => "bends-invariant",
            Flaw::Tautology => "tautology",
            Flaw::DropsLoop => "drops-loop",
            Flaw::SkipsCheck => "skips-check",
            Flaw::Aborts => "aborts",
            Flaw::IgnoresInput => "ignores-input",
            Flaw::DropsWork => "drops-work",
            Flaw::TrivialResult => "trivial-result",
            Flaw::ConstantPart => "constant-part",
            Flaw::DeadCode => "dead-code",
        },
    }
}
