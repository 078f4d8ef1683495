//! The line that Dafny prints for each finished proof batch. It shows that Dafny is alive, and it is all that is left
//! of the proofs if Dafny is killed, since the log is written last.

use std::collections::BTreeMap;

use super::Batch;
use super::installation::read_version;

/// The option that asks for these lines. Without a version it is the newest spelling.
pub(super) fn option(version: Option<&str>) -> &'static str {
    match version.and_then(read_version).map(|(_, number)| number) {
        Some(number) if number < (4, 9) => "--progress=true",
        Some((4, 9)) => "--progress=VerificationJobs",
        _ => "--progress=Batch",
    }
}

pub(super) fn is_progress(line: &str) -> bool {
    line.starts_with("Verified ") || line.starts_with("Verification part ")
}

/// A batch for each declaration all of whose batches passed, or one of whose batches failed.
pub(super) fn settled(stdout: &str) -> Vec<Batch> {
    let mut by_name = BTreeMap::<&str, Vec<Part>>::new();
    for part in stdout.lines().filter(|line| is_progress(line)).filter_map(part) {
        by_name.entry(part.name).or_default().push(part);
    }
    let batch = |(name, parts): (&str, Vec<Part>)| {
        let passed = parts.iter().all(|part| part.outcome.ends_with("verified successfully") && part.of == parts.len());
        let failed = parts.iter().any(|part| part.outcome.ends_with("could not be verified"));
        let cost = parts.iter().map(|part| part.cost).max()?;
        (passed || failed).then(|| Batch { name: name.into(), passed, cost })
    };
    let mut batches: Vec<Batch> = by_name.iter().filter_map(|(name, parts)| batch((name, parts.clone()))).collect();
    // Dafny waits for each declaration in turn, and one with nothing to prove has no batch.
    let mut awaited: Vec<&str> = stdout
        .lines()
        .filter_map(|line| line.split_once(" symbols. Waiting for ")?.1.strip_suffix(" to verify."))
        .collect();
    awaited.pop();
    let trivial = awaited.into_iter().filter(|name| !by_name.contains_key(name));
    batches.extend(trivial.map(|name| Batch { name: name.into(), passed: true, cost: 0 }));
    batches
}

#[derive(Clone, Copy)]
struct Part<'a> {
    name: &'a str,
    /// How many batches the declaration has.
    of: usize,
    outcome: &'a str,
    cost: u64,
}

/// Reads `Verified 1/2 of NAME: … - OUTCOME (time: …, resource count: 8)`. Before 4.9.1 a comma follows the name.
fn part(line: &str) -> Option<Part<'_>> {
    let (count, rest) = line.split_once(" of ")?;
    let (outcome, figures) = rest.rsplit_once(" (time: ")?;
    let cost = figures.rsplit_once("resource count: ")?.1.strip_suffix(')')?.parse().ok()?;
    Some(Part { name: rest.split([':', ',']).next()?, of: count.rsplit_once('/')?.1.parse().ok()?, outcome, cost })
}
