//! After each of many random edits, the verdict from a warm cache is that of a plain `dafny verify`.

use std::collections::BTreeSet;

use fastrand::Rng;
use faultline::{Analysis, Options};

use super::*;

const DEFAULT_EDITS: usize = 20;
/// More at once would leave few members that verify, and so few verdicts that could be stale.
const MAX_CHANGES: usize = 2;

/// Programs that verify, a declaration a line. `«A¦B»` is a choice, and so is each digit and comparison after a space.
/// Every choice must leave the program well typed, so comparisons are not chained.
const SCENES: &str = include_str!("scenes.dfy");

/// A text as a row of places, each with the texts that can stand there. The first is the original.
struct Scene(Vec<Vec<&'static str>>);

impl Scene {
    fn new(template: &'static str) -> Scene {
        let mut places = Vec::new();
        for (index, part) in template.split(['«', '»']).enumerate() {
            if index % 2 == 1 {
                places.push(part.split('¦').collect());
                continue;
            }
            for word in part.split_inclusive([' ', '\n', ';']) {
                let (word, gap) = word.split_at(word.trim_end_matches([' ', '\n', ';']).len());
                let kinds: [&[&str]; 2] = [&["0", "1", "2", "3", "5"], &["<", "<=", ">", ">="]];
                let others = kinds.into_iter().filter(|kind| kind.contains(&word)).flatten().filter(|&&it| it != word);
                places.extend([[word].into_iter().chain(others.copied()).collect(), vec![gap]]);
            }
        }
        Scene(places)
    }

    /// The original, then texts that each differ from those before, and by one place from an earlier one.
    fn edits(&self, count: usize, rng: &mut Rng) -> Vec<String> {
        let open: Vec<usize> = (0..self.0.len()).filter(|&place| self.0[place].len() > 1).collect();
        let mut versions = vec![vec![0; self.0.len()]];
        for _ in 0..count * 100 {
            // Most edits start from the original, where each can turn a verdict.
            let mut next = versions[if rng.bool() { 0 } else { rng.usize(..versions.len()) }].clone();
            let place = *rng.choice(&open).unwrap();
            next[place] = rng.usize(..self.0[place].len());
            let is_near = next.iter().filter(|&&choice| choice > 0).count() <= MAX_CHANGES;
            if versions.len() <= count && is_near && !versions.contains(&next) {
                versions.push(next);
            }
        }
        let text = |choices: &Vec<usize>| self.0.iter().zip(choices).map(|(texts, &choice)| texts[choice]).collect();
        versions.iter().map(text).collect()
    }
}

/// The lines that fail in each text. One process serves all: a module sees nothing of its siblings.
fn plain_verdicts(texts: &[String]) -> Vec<BTreeSet<usize>> {
    let wrapped = texts.iter().enumerate().map(|(index, text)| format!("module Copy{index} {{ {text}}}\n"));
    let folder = Folder::with(&wrapped.collect::<String>());
    let mut command = Command::new("dafny");
    command.args(["verify", "a.dfy", "--allow-warnings", "--show-snippets=false"]).current_dir(folder.0.path());
    let ran = Ran::of(&mut command);
    assert!(ran.stdout.contains("verifier finished") && !ran.stdout.contains("time out"), "{}", ran.stdout);
    let line = |error: &str| error.split_once('(')?.1.split_once(',')?.0.parse::<usize>().ok();
    let errors = ran.stdout.lines().filter(|line| line.contains("): Error: "));
    let lines: BTreeSet<usize> = errors.map(|error| line(error).unwrap()).collect();
    let mut before = 0;
    let own = |text: &String| {
        let start = before;
        before += text.lines().count() + 1;
        lines.range(start + 1..=before).map(|line| line - start).collect()
    };
    texts.iter().map(own).collect()
}

#[test]
#[ignore = "needs Dafny"]
fn a_warm_verdict_is_that_of_a_plain_run() {
    let number = |name: &str| std::env::var(name).ok().map(|text| text.parse::<usize>().expect(name));
    let edits = number("FAULTLINE_EDITS").unwrap_or(DEFAULT_EDITS);
    let mut rng = Rng::with_seed(number("FAULTLINE_EDITS_SEED").unwrap_or(0) as u64);
    let scenes: Vec<&str> = SCENES.split("\n\n").collect();
    let (mut made, mut failing, mut differences) = (0, 0, Vec::new());
    for (index, &template) in scenes.iter().enumerate() {
        let texts = Scene::new(template).edits((edits + index) / scenes.len(), &mut rng);
        let texts: Vec<String> = texts.iter().map(|text| format!("{}\n", text.trim_end())).collect();
        let (cache, plain) = (tempfile::tempdir().unwrap(), plain_verdicts(&texts));
        assert!(plain[0].is_empty(), "lines {:?} fail before any edit:\n{}", plain[0], texts[0]);
        let mut options = Options::default();
        options.cache = Some(cache.path().into());
        let (mut analysis, path) = (Analysis::new(options), cache.path().join("a.dfy"));
        for (text, plain) in texts.iter().zip(&plain) {
            analysis.set_text(&path, text.clone().into());
            let failures = analysis.verify(&path).unwrap().failures;
            let warm: BTreeSet<usize> = failures.iter().map(|failure| failure.location.line as usize).collect();
            if warm != *plain {
                differences.push(format!("lines {warm:?} fail, but in a plain run {plain:?}:\n{text}"));
                eprintln!("{}", differences[differences.len() - 1]);
            }
        }
        made += texts.len() - 1;
        failing += plain.iter().filter(|lines| !lines.is_empty()).count();
        eprintln!("{made} edits, of which {failing} do not verify and {} differ", differences.len());
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(made == edits && failing > 0, "{made} edits, {failing} failing");
}
