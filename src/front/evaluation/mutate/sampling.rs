//! Draws mutants in a seeded order and keeps the first that Dafny rejects.
//!
//! Every failing mutant is as likely to be kept as any other. Verdicts are fetched in parallel waves but taken in order,
//! so the sample does not depend on the number of threads.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::Path;

use super::mutation::Mutation;
use super::original::Original;
use crate::front::evaluation::{printable, workers};
use crate::queries::Error;
use crate::sorting::SharedSort;

pub struct Limits {
    pub seed: u64,
    pub count: usize,
    pub per_program: usize,
    pub jobs: Option<NonZeroUsize>,
}

/// What Dafny made of a file.
pub enum Verdict {
    Verified,
    Fails,
    /// The solver ran out of time or resources on some member.
    Undecided,
    Invalid(String),
    /// Dafny hung or crashed.
    Broke(String),
}

/// Gives the verdict on these bytes in the place of this file.
pub type Judge<'a> = dyn Fn(&Path, &[u8]) -> Result<Verdict, Error> + Sync + 'a;

pub struct Mutant<'a> {
    pub original: &'a Original,
    pub mutation: &'a Mutation,
}

/// The mutants kept, and how many were dropped for each reason.
#[derive(Default)]
pub struct Sample<'a> {
    pub mutants: Vec<Mutant<'a>>,
    pub verified: usize,
    pub invalid: usize,
    pub undecided: usize,
}

pub fn draw<'a>(originals: &'a [Original], limits: &Limits, judge: &Judge) -> Result<Sample<'a>, Error> {
    let mut order = shuffled(originals, limits.seed).into_iter();
    let mut sample = Sample::default();
    // How many more mutants each program may give. A program is verified when it is first drawn.
    let mut room: BTreeMap<usize, usize> = BTreeMap::new();
    let mut seen = BTreeSet::new();
    let mut breakage = None;
    let progress = workers::progress(limits.count, "mutants");
    while sample.mutants.len() < limits.count {
        let size = (limits.count - sample.mutants.len())
            .clamp(workers::count(limits.jobs), workers::count(limits.jobs).saturating_mul(4));
        let wave: Vec<_> = order.by_ref().filter(|(program, _)| room.get(program) != Some(&0)).take(size).collect();
        if wave.is_empty() {
            break;
        }
        let new: BTreeSet<usize> =
            wave.iter().map(|&(program, _)| program).filter(|program| !room.contains_key(program)).collect();
        let new = Vec::from_iter(new);
        let verdicts = workers::map(&new, limits.jobs, |&program| {
            judge(&originals[program].root().path, &originals[program].root().bytes)
        });
        for (program, verdict) in new.into_iter().zip(verdicts) {
            let reason = match verdict? {
                Verdict::Verified => None,
                Verdict::Fails => Some("it does not verify".to_owned()),
                Verdict::Undecided => Some("Dafny gave no verdict".to_owned()),
                Verdict::Invalid(message) => Some(message),
                Verdict::Broke(message) => Some(breakage.insert(message).clone()),
            };
            room.insert(program, if reason.is_none() { limits.per_program } else { 0 });
            if let Some(reason) = reason {
                let note = printable(&format!("{} is left out: {reason}", originals[program].name));
                progress.suspend(|| eprintln!("note: {note}"));
            }
        }

        let verdicts = workers::map(&wave, limits.jobs, |&(program, mutation)| {
            let root = originals[program].root();
            let bytes = mutation.apply(root);
            (room[&program] > 0).then(|| (blake3::hash(&bytes), judge(&root.path, &bytes)))
        });
        for ((program, mutation), verdict) in wave.into_iter().zip(verdicts) {
            let room = room.entry(program).or_default();
            let Some((hash, verdict)) = verdict.filter(|_| *room > 0 && sample.mutants.len() < limits.count) else {
                continue;
            };
            // Two operators can make the same edit, and two files can hold the same program.
            if !seen.insert(*hash.as_bytes()) {
                continue;
            }
            match verdict? {
                Verdict::Fails => {
                    *room -= 1;
                    sample.mutants.push(Mutant { original: &originals[program], mutation });
                    progress.inc(1);
                }
                Verdict::Verified => sample.verified += 1,
                Verdict::Invalid(_) => sample.invalid += 1,
                Verdict::Undecided | Verdict::Broke(_) => sample.undecided += 1,
            }
        }
    }
    progress.finish_and_clear();
    match breakage {
        Some(message) if sample.mutants.is_empty() => Err(Error::ToolBroke(message)),
        _ => Ok(sample),
    }
}

/// Each program has its own stream of numbers, so adding a program leaves the order of the others' mutants alone.
fn shuffled(originals: &[Original], seed: u64) -> Vec<(usize, &Mutation)> {
    let mut keyed = Vec::new();
    for (program, original) in originals.iter().enumerate() {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&seed.to_le_bytes());
        for token in &original.root().tokens {
            hasher.update(original.root().slice(token.span));
        }
        let mut numbers = hasher.finalize_xof();
        keyed.extend(original.mutations.iter().map(|mutation| {
            let mut key = [0; 8];
            numbers.fill(&mut key);
            (key, program, mutation)
        }));
    }
    keyed.order_by_key(|&(key, program, _)| (key, program));
    keyed.into_iter().map(|(_, program, mutation)| (program, mutation)).collect()
}
