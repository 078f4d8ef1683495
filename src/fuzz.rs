//! Feeds a reader damaged versions of good inputs. By default it makes a few hundred, the same each time; with
//! `FAULTLINE_FUZZ_SECONDS=600 cargo test fuzzed` it goes on for that long.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use fastrand::Rng;

const DEFAULT_INPUTS: u64 = 300;
const MAX_LENGTH: usize = 1 << 16;
/// No reader takes a hundredth of this on an input of that length.
const HANG: Duration = Duration::from_secs(60);
const ODD_TEXTS: &[&str] =
    &["0", "-1", "4294967296", "9223372036854775808", "1e999", "é", "\u{1F600}", "\u{FEFF}", "\r", "\0", "\"", "\\"];

/// Panics, naming a file that holds the input, if `read` panics or hangs.
pub fn check(seeds: Vec<Vec<u8>>, read: impl Fn(&[u8]) + Send + 'static) {
    let seconds = std::env::var("FAULTLINE_FUZZ_SECONDS").ok().map(|text| text.parse().unwrap());
    let (started, (inputs, announced)) = (Instant::now(), mpsc::channel());
    let work = move || {
        let mut random = Rng::with_seed(seconds.unwrap_or(0));
        let goes_on = |&count: &u64| seconds.map_or(count < DEFAULT_INPUTS, |all| started.elapsed().as_secs() < all);
        let try_one = |_: &u64| {
            let input = damaged(&seeds, &mut random);
            inputs.send(input.clone()).unwrap();
            read(&input);
        };
        (0..).take_while(goes_on).inspect(try_one).count()
    };
    let worker = std::thread::Builder::new().stack_size(64 << 20).spawn(work).unwrap();
    let mut last = Vec::new();
    let count = loop {
        match announced.recv_timeout(HANG) {
            Ok(input) => last = input,
            Err(RecvTimeoutError::Disconnected) => break worker.join().ok(),
            Err(RecvTimeoutError::Timeout) => break None,
        }
    };
    let Some(count) = count else {
        let (_, path) = tempfile::NamedTempFile::new().unwrap().keep().unwrap();
        std::fs::write(&path, last).unwrap();
        panic!("the reader panics or hangs on {}", path.display());
    };
    println!("{count} inputs");
}

/// The contents of the files below a folder of the project whose names end so.
pub fn seeds(folder: &str, ending: &str) -> Vec<Vec<u8>> {
    let files = walkdir::WalkDir::new(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    let files = files.sort_by_file_name().into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    let chosen = files.filter(|file| file.file_name().to_string_lossy().ends_with(ending));
    chosen.map(|file| std::fs::read(file.path()).unwrap()).collect()
}

fn damaged(seeds: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
    let mut input = random.choice(seeds).unwrap().clone();
    for _ in 0..1 << random.u32(..3) {
        let (removed, donor) = (piece(&input, random), random.choice(seeds).unwrap());
        let (removed, added) = match random.u32(..12) {
            0 => (removed.start..input.len(), Vec::new()),
            1 => (removed.clone(), input[removed].repeat(1 << random.u32(..12))),
            2 => (removed, random.choice(ODD_TEXTS).unwrap().as_bytes().to_vec()),
            3 => (removed.start..input.len().min(removed.start + 1), vec![random.u8(..)]),
            4 | 5 => (removed, Vec::new()),
            6 | 7 => (removed.start..removed.start, donor[piece(donor, random)].to_vec()),
            8 | 9 => (removed, donor[piece(donor, random)].to_vec()),
            _ => (removed, input[piece(&input, random)].to_vec()),
        };
        input.splice(removed, added);
        input.truncate(MAX_LENGTH);
    }
    input
}

/// A few whole words or signs, so that the damage often gets past a lexer.
fn piece(text: &[u8], random: &mut Rng) -> std::ops::Range<usize> {
    let is_edge = |&at: &usize| {
        at == 0 || at == text.len() || !(text[at - 1].is_ascii_alphanumeric() && text[at].is_ascii_alphanumeric())
    };
    let mut edges = (random.usize(..=text.len())..=text.len()).filter(is_edge);
    let (start, most) = (edges.next().unwrap_or(text.len()), 1 << random.u32(..5));
    start..edges.nth(random.usize(..most)).unwrap_or(text.len())
}

#[test]
#[should_panic(expected = "panics or hangs")]
fn a_reader_that_panics_is_caught() {
    check(vec![b"a = 12;".to_vec()], |input| assert!(input.ends_with(b";")));
}
