//! Where nothing can be run, Dafny shows whether an edit verifies only because code or checks are no longer reached.

use super::anatomy::Anatomy;
use crate::dafny::syntax::ast::*;
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::{MemberId, Program};
use crate::evidence::verifier::{Judge, VariantResult, VariantVerdict, Variants, VerifyError};

const PROBE: &str = " assert false; ";
/// Each probe is a proof of its own. An edit of a member that needs more is not vouched for.
const MAX_PROBES: usize = 24;
/// Dafny reports no more errors than this for one member, so that of a probe may be missing.
const ERROR_LIMIT: usize = 5;

/// Whether `assert false` passes nowhere in the member that it did not. `edited` differs only in that member.
pub fn keeps_all_reachable(judge: &Judge, edited: &Program, member: MemberId) -> Result<bool, VerifyError> {
    let Some(after) = unreachable_places(judge, edited, member)? else { return Ok(false) };
    if !after.contains(&true) {
        return Ok(true);
    }
    let before = unreachable_places(judge, judge.program, member)?.filter(|before| before.len() == after.len());
    Ok(before.is_some_and(|before| before.iter().zip(after).all(|(&was, is)| was || !is)))
}

/// For each place in order, whether it is unreachable; `None` if Dafny did not say.
fn unreachable_places(judge: &Judge, version: &Program, id: MemberId) -> Result<Option<Vec<bool>>, VerifyError> {
    let (Some(anatomy), Some(member)) = (Anatomy::of(version, id), judge.program.member(id)) else { return Ok(None) };
    let (span, places) = (anatomy.decl.span, places(&anatomy));
    if places.len() > MAX_PROBES {
        return Ok(None);
    }
    let text = version.file(anatomy.member.file).slice(span);
    let offsets: Vec<usize> = places.into_iter().map(|place| (place - span.start) as usize).collect();
    let texts: Vec<Vec<u8>> = offsets.iter().map(|&at| [&text[..at], PROBE.as_bytes(), &text[at..]].concat()).collect();
    let original_cost = judge.before.member(id).map_or(0, |result| result.cost);
    let results = judge.variants(Variants { member, texts: &texts, also: &[], original_cost })?;
    let is_unreachable = |(result, at): (&VariantResult, usize)| {
        // Dafny assumes what it has failed to prove, so an earlier error may hide that of the probe.
        let fails = result.errors.iter().any(|error| error.offset.is_some_and(|it| (it as usize) < at + PROBE.len()));
        match result.verdict {
            VariantVerdict::Verified => Some(true),
            VariantVerdict::Failed => Some(!fails && result.errors.len() < ERROR_LIMIT),
            // The solver finds a contradiction quickly if it finds one at all.
            VariantVerdict::TimedOut => Some(false),
            VariantVerdict::Rejected(_) | VariantVerdict::Unchecked | VariantVerdict::Unrecorded => None,
        }
    };
    Ok(results.iter().zip(offsets).map(is_unreachable).collect())
}

/// The offsets at which a block or a function's branch ends or leaves, and those before each check.
fn places(anatomy: &Anatomy) -> Vec<u32> {
    let mut places = Vec::new();
    let mut visit = |node| match node {
        Syntax::Block(block) => {
            let is_watched =
                |stmt: &&Stmt| matches!(stmt.kind.name(), "assert" | "expect" | "return" | "break" | "continue");
            places.extend(block.stmts.iter().filter(is_watched).map(|stmt| stmt.span.start));
            let last = block.stmts.last();
            if !last.is_some_and(|stmt| matches!(stmt.kind, StmtKind::Return(_) | StmtKind::Jump { .. })) {
                places.push(last.map_or(block.inside, |stmt| stmt.span.end));
            }
        }
        Syntax::Expr(Expr { kind: ExprKind::If(_, then, otherwise), .. }) => {
            places.extend([then.span.start, otherwise.span.start])
        }
        Syntax::Expr(Expr { kind: ExprKind::Match(_, cases), .. }) => {
            places.extend(cases.iter().map(|case| case.body.span.start))
        }
        _ => {}
    };
    anatomy.bodies().for_each(|body| body.for_each(&mut visit));
    places
}
