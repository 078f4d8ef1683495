//! Tests of the rule language, and what they share.

mod back_ends;
mod explanations;
mod files;
mod mistakes;
mod properties;
mod semantics;

use super::{Facts, Library, Params, RuleError, Rules, Value};

const SAMPLES: Library = Library(&[
    ("alias.dl", include_str!("samples/alias.dl")),
    ("graph.dl", include_str!("samples/graph.dl")),
    ("scores.dl", include_str!("samples/scores.dl")),
]);

/// Loads `text` as `main.dl`, beside the sample files.
fn load(text: &str) -> Result<Rules, RuleError> {
    Rules::load("main.dl", &Library(&[&[("main.dl", text)], SAMPLES.0].concat()))
}

fn loaded(text: &str) -> Rules {
    load(text).unwrap_or_else(|error| panic!("{error}"))
}

/// A relation's rows, as in `1 2; 3 4`.
fn shown(facts: &Facts, relation: &str) -> String {
    facts.to_tsv(relation).trim_end().replace('\t', " ").replace('\n', "; ")
}

fn small_budget() -> Params {
    Params { row_limit: 2000, ..Params::default() }
}

fn graph(edges: &[(u64, u64)]) -> Facts {
    let mut facts = Facts::default();
    edges.iter().for_each(|(from, to)| facts.add("Edge", [Value::Id(*from), Value::Id(*to)]));
    facts
}

/// A few rows for each input, from so few values that joins match. Texts are those that the rules mention.
fn random_facts(rules: &Rules, seed: u64) -> Facts {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut facts = Facts::default();
    let quoted = |text: &'_ str| text.split('"').skip(1).step_by(2).map(Value::from).collect::<Vec<_>>();
    for input in rules.relations().filter(|relation| relation.evidence.is_some()) {
        let opening = format!("{}(", input.name.rsplit('.').next().unwrap());
        let atoms = rules.files().flat_map(|file| file.text.split(&opening).skip(1));
        let mut texts: Vec<_> = atoms.flat_map(|rest| quoted(rest.split(')').next().unwrap())).collect();
        texts.extend(random.choice(rules.files().flat_map(|file| quoted(file.text)).collect::<Vec<_>>()));
        texts.push("other".into());
        for _ in 0..random.usize(0..10) {
            let mut row: Vec<_> = (input.columns.iter())
                .map(|column| match column.type_name {
                    "Int" => Value::Int(random.i64(-1..5)),
                    "Float" => Value::Float(f64::from(random.i32(-3..20)) / 10.0),
                    "Text" => random.choice(&texts).unwrap().clone(),
                    _ => Value::Id(random.u64(0..6)),
                })
                .collect();
            // Rules may count their way down a tree, so most cases have no cycles.
            if let [Value::Id(first), Value::Id(second), ..] = &mut row[..]
                && input.columns[0].type_name == input.columns[1].type_name
                && !seed.is_multiple_of(4)
            {
                (*first, *second) = ((*first).max(*second) + u64::from(first == second), (*first).min(*second));
            }
            facts.add(input.name.rsplit('.').next().unwrap(), row);
        }
    }
    facts
}
