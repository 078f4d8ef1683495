//! Writes a member's tests as `{:test}` methods that `dafny test` runs.
//!
//! A test is written only if compiled code can be expected to end as the native run did. Otherwise the reason is given.

mod conditions;
mod names;
mod outcome;
mod values;

use self::conditions::Conditions;
use self::outcome::Outcome;
use self::values::Setup;
use crate::dafny::interpreter::{Check, Value, Violation};
use crate::dafny::syntax::ast::{ClauseKind, Expr, MemberKind, clause_exprs};
use crate::dafny::types::Signature;
use crate::dafny::{NodeKind, Place};
use crate::evidence::suite::{Step, Suite, Test};

/// Why a test cannot be written.
pub type Reason = &'static str;

/// How many other sequences of nondeterministic choices must give a test the same label.
const OTHER_SEEDS: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    Passing,
    Failing,
    /// It breaks a run-time check, which compiled code leaves to its target language: it may crash, or go on.
    Crashing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    pub label: Label,
    /// What goes wrong and where, for a test that does not pass.
    pub fault: Option<(Check, Place)>,
    pub statements: Vec<String>,
}

/// `allowed` lists all the results that the contract allows for the test's input, if they are known.
pub fn write(suite: &Suite, test: &Test, allowed: Option<&[Vec<Value>]>) -> Result<Written, Reason> {
    let (code, signature) = (&suite.code, suite.code.world.signature(suite.routine));
    if signature.decl.modifiers.ghost || signature.decl.modifiers.twostate {
        return Err("it is ghost, and so is not compiled");
    }
    let outcome = Outcome::of(suite, test, 0).ok_or(NONDETERMINISTIC)?;
    let violation = outcome.run.violations.iter().min_by_key(|violation| violation.is_hint);
    let label = violation.map_or(Ok(Label::Passing), |violation| label(signature, violation))?;

    let mut setup = Setup::new(suite);
    // The search may have replaced the objects that the history built.
    let built = |step: &Step| Value::Ref(step.input.heap.objects().len() as u32);
    let is_input = |object: Value| test.input.this == object || test.input.args.contains(&object);
    let constructs = |step: &Step| code.world.signature(step.routine).decl.kind == MemberKind::Constructor;
    if test.history.iter().any(|step| is_input(if constructs(step) { built(step) } else { step.input.this.clone() })) {
        test.history.iter().try_for_each(|step| setup.replay(step))?;
    }
    let call = setup.call(&test.input)?;
    let others: Option<Vec<Outcome>> = (1..=OTHER_SEEDS).map(|seed| Outcome::of(suite, test, seed)).collect();
    let others = others.filter(|all| all.iter().all(|other| other.ends_like(&outcome))).ok_or(NONDETERMINISTIC)?;

    // The solver's list is used only where it agrees with the runs.
    let agrees = |allowed: &&[Vec<Value>]| {
        let is_allowed = |outcome: &Outcome| outcome.results.as_ref().map(|results| allowed.contains(results));
        others.iter().chain([&outcome]).all(|outcome| is_allowed(outcome) == Some(label == Label::Passing))
    };
    let mut conditions = Conditions::new(code, suite.routine, &mut setup).ok_or(UNCHECKED)?;
    let expectations = match (label, violation.and_then(|violation| violation.conjunct)) {
        (Label::Crashing, _) => Vec::new(),
        (Label::Passing, _) => expectations(&mut conditions, None, allowed.filter(agrees))?,
        (Label::Failing, broken) => {
            expectations(&mut conditions, Some(broken.ok_or(UNCHECKED)?), allowed.filter(agrees)).or_else(|reason| {
                let is_steady =
                    others.iter().all(|other| (&other.results, &other.arrays) == (&outcome.results, &outcome.arrays));
                let (results, arrays) =
                    outcome.results.as_ref().zip(outcome.arrays.as_ref()).filter(|_| is_steady).ok_or(reason)?;
                conditions.differs(results, arrays).map(|differs| vec![differs]).map_err(|_| reason)
            })?
        }
    };
    let mut statements = setup.statements;
    statements.push(call);
    statements.extend(expectations.iter().map(|condition| format!("expect {condition};")));
    let fault = violation.map(|violation| (violation.check, violation.conjunct.unwrap_or(violation.at)));
    Ok(Written { label, fault, statements })
}

const NONDETERMINISTIC: Reason = "its outcome depends on a nondeterministic choice or on uninitialised memory";
const UNCHECKED: Reason = "what it breaks is not checked in compiled code";

fn label(signature: &Signature, violation: &Violation) -> Result<Label, Reason> {
    let member = signature.member;
    let is_clause =
        |id| member.node(id).is_some_and(|node| matches!(node.kind, NodeKind::Clause(_) | NodeKind::Stmt("assert")));
    match violation.check {
        _ if violation.is_hint => Err("only a step of its proof is false, and proofs are not compiled"),
        Check::Postcondition if signature.decl.by_method.is_none() => Ok(Label::Failing),
        Check::Bounds | Check::Division | Check::Null | Check::Destructor
            if !member.ancestors(violation.at.node).any(is_clause) =>
        {
            Ok(Label::Crashing)
        }
        Check::Endless => Err("it would never end"),
        _ => Err(UNCHECKED),
    }
}

/// The listed results if there are any, else the postconditions that can be compiled, the `broken` one among them.
fn expectations(
    conditions: &mut Conditions,
    broken: Option<Place>,
    allowed: Option<&[Vec<Value>]>,
) -> Result<Vec<String>, Reason> {
    if let Some(listed) = allowed.and_then(|allowed| conditions.one_of(allowed).ok()) {
        return Ok(vec![listed]);
    }
    let member = conditions.signature.member;
    let all: Vec<&Expr> = clause_exprs(&member.decl.clauses, ClauseKind::Ensures).flat_map(Expr::conjuncts).collect();
    let compilable: Vec<&Expr> = all.iter().copied().filter(|expr| conditions.is_compilable(expr)).collect();
    let is_broken = |expr: &&Expr| broken.is_none_or(|part| member.ancestors(part.node).any(|node| node == expr.id));
    if !compilable.iter().any(is_broken) {
        return Err(if all.is_empty() {
            "it has no postcondition to expect"
        } else {
            "its postcondition cannot be compiled"
        });
    }
    Ok(compilable.into_iter().map(|expr| conditions.text(expr)).collect())
}
