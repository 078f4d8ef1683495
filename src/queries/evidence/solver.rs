//! What Z3 finds from a contract alone: inputs for its classes, and the results that it allows for an input.

use crate::dafny::MemberId;
use crate::dafny::interpreter::{Code, Value};
use crate::dafny::types::World;
use crate::evidence::contracts::{Goals, Probe};
use crate::evidence::suite::{Suite, Test};
use crate::queries::database::{Db, File, with_tools};
use crate::queries::{Error, ToolUse, views};
use crate::tools::process::ProcessError;
use crate::tools::solver::{Answer, Problem, Solver, SolverError};

/// Z3's resources for one query, at effort 1.
const RESOURCES: f64 = 200_000.0;

/// In the spelling of Dafny's counterexamples. Asked for only under `--solver`.
pub fn examples(db: &dyn Db, root: File, member: MemberId) -> Result<Vec<String>, Error> {
    let (program, options) = (views::run_view(db, root, member)?, &db.context().options);
    let world = World::new(&program);
    let Some(routine) = world.routine_of(member) else { return Ok(Vec::new()) };
    let code = Code::new(world, &[routine], crate::queries::project::settings(db, root)?.interpreter);
    let goals = Goals::new(&code, routine, options.effort);
    Ok(goals.examples(&code, &solve(db, std::slice::from_ref(&goals.problem))?))
}

/// For each test, all the lists of results that the contract allows, where they are few. None without `--solver`.
pub fn allowed_results(db: &dyn Db, suite: &Suite, tests: &[&Test]) -> Result<Vec<Option<Vec<Vec<Value>>>>, Error> {
    let is_wanted = db.context().options.solver.is_some();
    let probe = |test: &&Test| is_wanted.then(|| Probe::new(&suite.code, suite.routine, &test.input))?;
    let probes: Vec<Option<Probe>> = tests.iter().map(probe).collect();
    let answers = solve(db, &probes.iter().flatten().map(|probe| probe.problem.clone()).collect::<Vec<_>>())?;
    let mut answers = &answers[..];
    let allowed = |probe: Option<Probe>| {
        let probe = probe?;
        probe.allowed(&suite.code, answers.split_off(..probe.problem.queries.len())?)
    };
    Ok(probes.into_iter().map(allowed).collect())
}

fn solve(db: &dyn Db, problems: &[Problem]) -> Result<Vec<Answer>, Error> {
    let context = db.context();
    let Some(executable) = &context.options.solver else { return Ok(Vec::new()) };
    if context.options.tools == ToolUse::Never {
        return Err(Error::Input("--solver starts Z3, which --no-verifier rules out; drop one of the two".into()));
    }
    let (offline, resources) =
        (context.options.tools == ToolUse::Offline, (RESOURCES * context.options.effort).ceil() as u32);
    with_tools(db, |cancelled| {
        Solver { executable, cache: &context.cache, offline, resources }.solve(problems, cancelled)
    })
}

impl From<SolverError> for Error {
    fn from(error: SolverError) -> Error {
        match error {
            SolverError::NotCached(_) => Error::NotCached(error.to_string()),
            SolverError::Process { cause: ProcessError::Cancelled, .. } => Error::Cancelled,
            // Z3 was asked for by name, so its absence is not one that a technique may pass over.
            SolverError::Missing(_) | SolverError::Process { .. } | SolverError::Unreadable { .. } => {
                Error::ToolBroke(error.to_string())
            }
        }
    }
}
