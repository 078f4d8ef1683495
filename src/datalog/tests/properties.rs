//! No text makes the front end or the evaluator panic, and the order of clauses has no meaning.

use super::{SAMPLES, load, loaded, random_facts, small_budget};
use crate::datalog::Params;

#[test]
fn damaged_files_are_refused_or_run() {
    const PIECES: [&str; 24] = [
        "(", ")", "{", "}", ",", ";", ":", ".", "!", "_", "-", "<-", "\"", "\\", "é", "\n", "let", "count", "max",
        "if", "n", "d", "0", "1e9",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let (mut ran, mut refused) = (0, 0);
    for _ in 0..1500 {
        let text = random.choice(SAMPLES.0).unwrap().1;
        let mut words: Vec<_> = text.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
        for _ in 0..random.usize(1..3) {
            let (at, other) = (random.usize(..words.len()), random.usize(..words.len()));
            match random.u8(..10) {
                0..2 => words[at] = "",
                2..5 => words.insert(at, random.choice(PIECES).unwrap()),
                5..9 => words[at] = words[other],
                _ => words.truncate(at + 1),
            }
        }
        let result = load(&words.concat()).and_then(|rules| rules.run(&random_facts(&rules, 1), &small_budget()));
        match result {
            Ok(_) => ran += 1,
            Err(error) => {
                assert!(error.to_string().contains('^'), "{error}");
                refused += 1;
            }
        }
    }
    assert!(ran > 100 && refused > 100, "{ran} ran and {refused} were refused");
}

#[test]
fn shuffled_clauses_derive_the_same_rows() {
    let mut clauses = [
        "Out(a, k)",
        "Edge(a, b)",
        "Count(b, c)",
        "Count(_, c + 1)",
        "!Label(b, \"start\")",
        "let s = sum x : { Count(m, x), m != b }",
        "let t = (s + c + k) % 5",
        "k != t",
        "Reach(a, e)",
        "e = b",
    ];
    let run = |clauses: &[&str]| {
        let body = clauses.join(", ");
        let rules = loaded(&format!(
            "import \"graph.dl\"; relation Out(n: Node, t: Int); Out(n, 9) <- Vertex(n); Out(b, t) <- {body};"
        ));
        (0..8).map(|seed| rules.run(&random_facts(&rules, seed), &Params::default()).unwrap()).collect::<Vec<_>>()
    };
    let expected = run(&clauses);
    assert!(expected.iter().any(|output| output.rows("Out").any(|row| row[1].as_int() != Some(9))));
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..40 {
        random.shuffle(&mut clauses);
        assert_eq!(run(&clauses), expected, "{clauses:?}");
    }
}
