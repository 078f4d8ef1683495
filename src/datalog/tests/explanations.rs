//! Derivations, and the descriptions used in listings.

use super::{SAMPLES, graph, loaded, random_facts};
use crate::datalog::{Derivation, Params, Premise, Rules, Support, Value};

#[test]
fn a_derivation_shows_rules_and_premises() {
    let rules = loaded(
        "import \"graph.dl\";\nrelation Top(n: Node, all: Int, most: Int);
Top(n, all, most) <- Vertex(n), !Edge(_, n), Vertex(n),
  let all = count Edge(n, _), let most = max d : Degree(_, d);",
    );
    let mut trace = rules.trace(&graph(&[(1, 2), (1, 3), (1, 4), (1, 5)]), &Params::default()).unwrap();
    let text = trace.explain("Top", &[Value::Id(1), 4.into(), 4.into()]).unwrap().to_string();
    let expected = "Top(#1, 4, 4)  by rules/main.dl:3
  | Top(n, all, most) <- Vertex(n), !Edge(_, n), Vertex(n),
  |   let all = count Edge(n, _), let most = max d : Degree(_, d);
  Vertex(#1)  by rules/graph.dl:12
    | Vertex(n) <- Edge(n, _);
    Edge(#1, #2)  from graph
  no Edge(_, #1)
  Vertex(#1)  see above
  4 = count Edge(n, _)
    Edge(#1, #5)  from graph
    Edge(#1, #4)  from graph
    Edge(#1, #3)  from graph
    and 1 more
  4 = max d : Degree(_, d)
    Degree(#1, 4)  by rules/graph.dl:";
    assert!(text.starts_with(expected), "{text}");
    assert_eq!(trace.explain("Top", &[Value::Id(2), 4.into(), 4.into()]), None);
    assert_eq!(trace.explain("Top", &[]), None);
    assert_eq!(trace.explain("Other", &[]), None);
}

#[test]
fn no_row_is_explained_by_itself() {
    fn check<'a>(derivation: &'a Derivation, above: &mut Vec<(&'a str, &'a [Value])>) {
        assert!(!above.contains(&(&derivation.relation, &derivation.row)), "{derivation}");
        above.push((&derivation.relation, &derivation.row));
        if let Support::Rule { premises, .. } = &derivation.support {
            for premise in premises {
                if let Premise::Row(row) = premise {
                    check(row, above);
                }
            }
        }
        above.pop();
    }
    let rules = Rules::load("scores.dl", &SAMPLES).unwrap().with_all_outputs();
    for seed in 0..8 {
        let mut trace = rules.trace(&random_facts(&rules, seed), &Params::default()).unwrap();
        let outputs = trace.outputs().clone();
        for name in outputs.names() {
            outputs.rows(name).for_each(|row| check(&trace.explain(name, row).unwrap(), &mut Vec::new()));
        }
    }
}

#[test]
fn documentation_stays_with_declarations() {
    let rules = loaded(
        "//! A technique.\n//!\n//! More.\nimport \"alias.dl\" as other;\n// An aside.\n/// The rows\n/// that count.
        input Row(at: other.Node, weight: Float) from runs;\n/// How much.\nparam beta = -2;\nrelation Bare();",
    );
    assert_eq!(rules.documentation(), "A technique.\n\nMore.");
    let files: Vec<_> = rules.files().map(|file| file.name).collect();
    assert_eq!(files, ["rules/graph.dl", "rules/scores.dl", "rules/alias.dl", "rules/main.dl"]);
    let row = rules.relation("Row").unwrap();
    assert_eq!((row.signature.as_str(), row.evidence, row.line), ("Row(at: Node, weight: Float)", Some("runs"), 8));
    assert_eq!(row.documentation, "The rows\nthat count.");
    assert_eq!(rules.relation("Bare").unwrap().documentation, "");
    assert_eq!(rules.relation("other.Suspect").unwrap().file, "rules/alias.dl");
    assert_eq!(rules.relation("scores.Suspect").unwrap().file, "rules/scores.dl");
    let beta = rules.params().last().unwrap();
    assert_eq!((beta.name, beta.default, beta.documentation.as_str()), ("beta", Value::Int(-2), "How much."));
}
