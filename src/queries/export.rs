//! Test suites as Dafny methods, and single runs with their printed output.

use std::path::Path;

use super::database::{Db, File};
use super::evidence::{runs, solver};
use super::{Analysis, Error, source};
use crate::dafny::interpreter::{Code, End, Input, Settings};
use crate::dafny::syntax::ast::{ClauseKind, ExprKind, MemberKind, clause_exprs, has_attribute};
use crate::dafny::types::World;
use crate::dafny::{FileId, Member, Place, Program};
pub use crate::evidence::contracts::export::Label;
use crate::evidence::contracts::export::{self, Reason, Written};
use crate::evidence::runs::is_testable;
use crate::evidence::suite::{Suite, Test};

/// How many inputs are tried for one kind of failure, in case the smallest cannot be written.
const CANDIDATES: usize = 8;
/// The budget of a single run, at effort 1.
const RUN_STEPS: f64 = 200e6;
const RUN_CALL_DEPTH: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Export {
    /// Member by member, the shrunk failing tests first.
    pub tests: Vec<ExportedTest>,
    pub omissions: Vec<Omission>,
    /// Whether a run broke anything, even if it could not be written.
    pub fails: bool,
    /// Whether some member has `decreases *`, which its callers must repeat.
    pub may_diverge: bool,
    /// Members without a body, for which Dafny refuses to compile the program.
    pub uncompilable: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExportedTest {
    pub member: String,
    pub label: Label,
    /// What goes wrong, and on which line.
    pub fault: Option<String>,
    pub statements: Vec<String>,
}

/// Tests of one member that cannot be written, for one reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Omission {
    pub member: String,
    pub count: usize,
    pub reason: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    /// What `print` wrote.
    pub output: String,
    /// The checks that were false, each with its line.
    pub faults: Vec<String>,
    /// Why the run stopped before its end, unless a fault stopped it.
    pub obstacle: Option<String>,
}

impl Analysis {
    /// A small test for each way in which a member of the file fails; with `all`, every test that was run.
    pub(crate) fn export(&self, path: &Path, all: bool) -> Result<Export, Error> {
        self.ask(path, |db, root| {
            let (program, failing) =
                (source::program_of_file(db, root, "exporting tests")?, runs::failing(db, root).as_ref()?);
            let mut export = Export::default();
            for member in program
                .members()
                .iter()
                .filter(|member| member.file == FileId::ROOT && program.is_checked(member) && is_testable(member))
            {
                let fails = failing.contains(&member.id);
                if fails || (all && member.decl.kind != MemberKind::Const) {
                    add_member(db, root, member, (fails, all), &mut export)?;
                }
            }
            export.uncompilable = program
                .members()
                .iter()
                .filter(|member| lacks_code(member))
                .map(|member| member.name.clone())
                .collect();
            let mut measures =
                program.members().iter().flat_map(|member| clause_exprs(&member.decl.clauses, ClauseKind::Decreases));
            export.may_diverge = measures.any(|measure| matches!(measure.kind, ExprKind::Any));
            Ok(export)
        })
    }

    /// Runs a member that takes no input, with a large budget.
    pub(crate) fn execute(&self, path: &Path, name: &str) -> Result<Execution, Error> {
        self.ask(path, |db, root| {
            let (program, options) = (source::program(db, root)?, &db.context().options);
            let world = World::new(program);
            let runnable = world
                .routines()
                .filter(|&id| world.signature(id).params.is_empty() && !world.signature(id).has_receiver());
            let (named, others): (Vec<_>, Vec<_>) = runnable.partition(|&id| world.signature(id).member.name == name);
            let Some(&routine) = named.first() else {
                let others: Vec<&str> =
                    others.iter().take(12).map(|&id| world.signature(id).member.name.as_str()).collect();
                let remedy = if others.is_empty() {
                    "write one that calls it".into()
                } else {
                    format!("choose from {}", others.join(", "))
                };
                return Err(Error::Input(format!(
                    "{} has no member `{name}` without parameters or receiver; {remedy}",
                    path.display()
                )));
            };
            let steps = (RUN_STEPS * options.effort) as u64;
            let settings = Settings { steps, call_depth: RUN_CALL_DEPTH, print: true, ..Settings::default() };
            let input = Input { seed: options.seed, ..Input::default() };
            let run = Code::new(world, &[routine], super::project::settings(db, root)?.interpreter)
                .run(routine, &input, settings);
            let mut faults: Vec<String> = run
                .violations
                .iter()
                .map(|fault| at(program, fault.conjunct.unwrap_or(fault.at), fault.check.describe()))
                .collect();
            let obstacle = match run.end {
                End::Returned | End::Failed => None,
                End::Blocked(place) => {
                    faults.push(at(program, place, "a check in a callee is false"));
                    None
                }
                End::Inadmissible(None) => Some("its precondition is false".into()),
                End::Discarded => Some("an `assume` or `expect` is false".into()),
                End::Unknown(place, reason) | End::Inadmissible(Some((place, reason))) => {
                    Some(at(program, place, &format!("it cannot be run: {reason}")))
                }
                End::Exhausted(place) => {
                    Some(at(program, place, "out of steps, which --effort raises, or nested too deeply"))
                }
            };
            Ok(Execution { output: run.output, faults, obstacle })
        })
    }
}

fn lacks_code(member: &Member) -> bool {
    let decl = &member.decl;
    let is_code = matches!(decl.kind, MemberKind::Method | MemberKind::Function)
        && !decl.modifiers.ghost
        && !decl.modifiers.twostate;
    is_code && !member.in_type && decl.body.is_none() && !has_attribute(&decl.attributes, "extern")
}

fn at(program: &Program, place: Place, message: &str) -> String {
    let Some((id, span)) = program.locate(place) else { return message.to_owned() };
    let file = program.file(id);
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    format!("{name}:{}: {message}", file.lines.line(span.start))
}

/// Failing tests count only for a member that `fails`: one that Dafny verifies is never accused.
fn add_member(
    db: &dyn Db,
    root: File,
    member: &Member,
    (fails, all): (bool, bool),
    export: &mut Export,
) -> Result<(), Error> {
    let program = source::program(db, root)?;
    let Some(suite) = Suite::generate(program, runs::recipe(db, root, member.id).as_ref()?) else { return Ok(()) };
    // Each group gives one test: the first of its members that can be written.
    let mut groups: Vec<Vec<&Test>> = Vec::new();
    let kind = |test: &Test| {
        test.run
            .violations
            .iter()
            .min_by_key(|fault| fault.is_hint)
            .map(|fault| (fault.check, fault.at, fault.conjunct))
    };
    for test in suite.failing().filter(|_| fails) {
        export.fails = true;
        match groups.iter_mut().find(|group| !all && kind(group[0]) == kind(test)) {
            Some(group) if group.len() < CANDIDATES => group.push(test),
            Some(_) => {}
            None => groups.push(vec![test]),
        }
    }
    groups.extend(suite.passing().filter(|_| all).map(|test| vec![test]));
    let is_compiled = !member.decl.modifiers.ghost;
    let probed = if is_compiled { groups.concat() } else { Vec::new() };
    let mut allowed = solver::allowed_results(db, &suite, &probed)?.into_iter();
    for group in groups {
        let allowed: Vec<_> = group.iter().map(|_| allowed.next().flatten()).collect();
        let mut attempts =
            group.iter().zip(&allowed).map(|(test, allowed)| export::write(&suite, test, allowed.as_deref()));
        let Some(first) = attempts.next() else { continue };
        export.add(program, member, first.or_else(|reason| attempts.find_map(Result::ok).ok_or(reason)));
    }
    Ok(())
}

impl Export {
    fn add(&mut self, program: &Program, member: &Member, test: Result<Written, Reason>) {
        let member = member.name.clone();
        match test {
            Ok(Written { label, fault, statements }) => {
                let fault = fault.map(|(check, place)| at(program, place, check.describe()));
                let test = ExportedTest { member, label, fault, statements };
                // Inputs that differ only in their seed are written alike.
                if !self.tests.iter().rev().take_while(|other| other.member == test.member).any(|other| *other == test)
                {
                    self.tests.push(test);
                }
            }
            Err(reason) => {
                match self.omissions.iter_mut().find(|known| known.member == member && known.reason == reason) {
                    Some(known) => known.count += 1,
                    None => self.omissions.push(Omission { member, count: 1, reason }),
                }
            }
        }
    }
}
