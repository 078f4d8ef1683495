//! No text makes the front end or the evaluator panic, and the order of clauses has no meaning.

use super::{SAMPLES, load, loaded, random_facts, small_budget};
use crate::datalog::Params;

#[test]
fn fuzzed_rules_are_refused_or_run() {
    crate::fuzz::check(SAMPLES.0.iter().map(|(_, text)| text.as_bytes().to_vec()).collect(), |text| {
        let rules = load(&String::from_utf8_lossy(text));
        if let Err(error) = rules.and_then(|rules| rules.run(&random_facts(&rules, 1), &small_budget())) {
            assert!(error.to_string().contains('^'), "{error}");
        }
    });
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
