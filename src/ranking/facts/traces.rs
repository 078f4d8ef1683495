//! The `counterexamples` and `paths` relations, which have one shape.

use super::FactWriter;
use crate::dafny::MemberId;
use crate::evidence::paths::MemberPaths;
use crate::evidence::verifier::{MemberResult, Obligation, ObligationKind, Verdict};

pub fn write_counterexamples(out: &mut FactWriter, results: &[MemberResult]) {
    for result in results.iter().filter(|result| result.verdict == Verdict::TimedOut) {
        out.add("TimedOut", [result.member.into()]);
    }
    let relations = ["Counterexample", "CounterexampleStep", "CounterexampleEnd", "CounterexampleClause"];
    write(out, relations, results.iter().map(|result| (result.member, result.obligations.as_slice())));
}

pub fn write_paths(out: &mut FactWriter, members: &[MemberPaths]) {
    let relations = ["Path", "PathStep", "PathEnd", "PathClause"];
    write(out, relations, members.iter().map(|found| (found.member, found.paths.as_slice())));
}

fn write<'a>(
    out: &mut FactWriter,
    [traces, steps, ends, clauses]: [&'static str; 4],
    members: impl Iterator<Item = (MemberId, &'a [Obligation])>,
) {
    let mut step = 0_i64;
    for (member, obligations) in members {
        for obligation in obligations.iter().filter(|obligation| obligation.kind != ObligationKind::NoVerdict) {
            let trace = out.fresh_id();
            out.add(traces, [trace.clone(), member.into()]);
            for state in &obligation.trace {
                out.add(steps, [trace.clone(), step.into(), state.place.into()]);
                step += 1;
            }
            out.add(ends, [trace.clone(), step.into(), obligation.kind.name().into(), obligation.at.place.into()]);
            step += 1;
            for related in &obligation.related {
                out.add(clauses, [trace.clone(), related.at.place.into()]);
            }
        }
    }
}
