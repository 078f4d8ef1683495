//! A random sequence of edits gives the reports of cold runs.

use std::path::Path;

use fastrand::Rng;
use faultline::{Analysis, Error, Options, Report, Technique, ToolUse};

const SEEDS: u64 = 3;
const STEPS: usize = 20;

/// `A¦B` between `«` and `»` is a choice; the first makes the program right.
const FILES: [(&str, &str); 2] = [
    (
        "main.dfy",
        "include \"library.dfy\"
method Larger(a: int, b: int) returns (m: int)
  ensures m >= a && m >= b && «(m == a || m == b)¦m == a»
{
  if a «<¦>¦<=» b { m := b; } else { m := «a¦b¦a + Limit()»; }
}
method Raise(x: int) returns (y: int)
  ensures y >= Limit() && y >= x
{
  y := Larger(x, «3¦Limit()¦0¦»);
}
«¦method Halve(n: int) returns (h: int) { h := 10 / n; }¦method Typing(»
method «Count¦Tally»(n: Small) returns (c: int)
  ensures c == n
{
  c := «0¦1¦true»;
  for i := 0 to n invariant c == «i¦i + 1» { «c := c + 1;¦» }
}
",
    ),
    ("library.dfy", "type Small = n: int | «0¦-1» <= n < 5\nfunction Limit(): int { «3¦4¦1 / 0» }\n"),
];

/// What may stand where the text has a space or a line break.
const GAPS: [&str; 8] = [" ", "\n", "\r\n", "\t", "   ", " /* é { */ ", " // method M() {\n", "\n\n"];

/// A file as a row of places, each with the texts that can stand there and the one that does.
#[derive(Clone)]
struct Draft(Vec<(Vec<&'static str>, usize)>);

impl Draft {
    fn new(template: &'static str) -> Draft {
        let mut places = Vec::new();
        for (index, part) in template.split(['«', '»']).enumerate() {
            if index % 2 == 1 {
                places.push((part.split('¦').collect(), 0));
                continue;
            }
            for word in part.split_inclusive([' ', '\n']) {
                places.push((vec![word.trim_end()], 0));
                places.extend(GAPS.iter().position(|gap| word.ends_with(gap)).map(|gap| (GAPS.to_vec(), gap)));
            }
        }
        Draft(places)
    }

    fn edit(&mut self, rng: &mut Rng, is_layout: bool) {
        let places = self.0.iter_mut().filter(|(texts, _)| texts.len() > 1 && (*texts == GAPS) == is_layout);
        let (texts, chosen) = rng.choice(places.collect::<Vec<_>>()).unwrap();
        *chosen = (*chosen + rng.usize(1..texts.len())) % texts.len();
    }

    fn text(&self) -> String {
        self.0.iter().map(|(texts, chosen)| texts[*chosen]).collect()
    }
}

fn analysis(cache: &Path) -> Analysis {
    let mut options = Options::default();
    (options.tools, options.cache, options.effort) = (ToolUse::Never, Some(cache.into()), 0.1);
    Analysis::new(options)
}

fn report(analysis: &mut Analysis, drafts: &[Draft], technique: &Technique) -> Result<Report, Error> {
    for ((name, _), draft) in FILES.iter().zip(drafts) {
        analysis.set_text(Path::new(name), draft.text().into_bytes());
    }
    analysis.locate(Path::new(FILES[0].0), technique)
}

#[test]
fn a_report_after_edits_equals_a_cold_one() {
    let technique = Technique::builtin("auto").unwrap();
    let mut failing = std::collections::BTreeSet::new();
    for seed in 0..SEEDS {
        let (mut rng, cache) = (Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let (mut drafts, mut history) = (FILES.map(|(_, template)| Draft::new(template)), Vec::new());
        let mut edited = analysis(cache.path());
        for step in 0..STEPS {
            let cold = report(&mut analysis(tempfile::tempdir().unwrap().path()), &drafts, &technique);
            let context = format!("seed {seed}, step {step}:\n{}\n{}", drafts[0].text(), drafts[1].text());
            assert_eq!(report(&mut edited, &drafts, &technique), cold, "{context}");
            assert_eq!(report(&mut analysis(cache.path()), &drafts, &technique), cold, "from disk, {context}");
            failing.extend(cold.unwrap().failures.into_iter().map(|failure| failure.member));

            let (action, file) = (rng.usize(..5), usize::from(rng.usize(..4) == 0));
            if let Some(earlier) = history.pop_if(|_| action == 0) {
                drafts = earlier;
                continue;
            }
            history.push(drafts.clone());
            let is_layout = action <= 2;
            (0..if is_layout { 8 } else { 1 }).for_each(|_| drafts[file].edit(&mut rng, is_layout));
        }
    }
    assert!(failing.len() >= 3, "the edits broke only {failing:?}");
}
