//! What rules mean, against results worked out by hand.

use super::{graph, loaded, shown};
use crate::datalog::{Facts, Params, Rules, Value};

const NUMBERS: &str = "relation N(n: Int); N(1); N(2); N(3);
    relation P(a: Int, b: Int); P(1, 10); P(1, 20); P(2, 10); P(2, 2);";

/// The rows of `Out`.
fn out(columns: &str, rules: &str) -> String {
    let rules = loaded(&format!("{NUMBERS} relation Out({columns}); {rules}"));
    shown(&rules.run(&Facts::default(), &Params::default()).unwrap(), "Out")
}

fn value(kind: &str, expression: &str) -> String {
    out(&format!("x: {kind}"), &format!("Out({expression});"))
}

#[test]
fn expressions() {
    for (kind, expression, expected) in [
        ("Int", "1 + 2 * 3 - 4 - 1", "2"),
        ("Int", "-(1 + 2) * -2", "6"),
        ("Int", "-7 % 3", "2"),
        ("Int", "-9223372036854775808", "-9223372036854775808"),
        ("Int", "floor(-7 / 2) + floor(1)", "-3"),
        ("Int", "abs(-4) + min(2, -3) * max(2, -3)", "-2"),
        ("Float", "7 / 2", "3.5"),
        ("Float", "8 / 2 / 2", "2.0"),
        ("Float", "3", "3.0"),
        ("Float", "1 + 0.5e1", "6.0"),
        ("Float", "0.0 * -1", "0.0"),
        ("Float", "sqrt(16) + pow(2, 3) + log(exp(0)) + abs(-0.5) + float(1)", "13.5"),
        ("Float", "min(1, 0.5) + max(-1.5, -2)", "-1.0"),
        ("Float", "if 1 < 2 then 1 else 0.5", "1.0"),
        ("Int", "if 1 > 2 then 1 else if 2 >= 2 && 2 <= 2 then 2 else 3", "2"),
        ("Int", "if true || false && false then 1 else 0", "1"),
        ("Int", "if !(1 = 1.0) || 1 != 1 then 1 else 0", "0"),
        ("Int", "if 0<-1 then 1 else 0", "0"),
        ("Int", "if 1 == 1 || 1 / 0 > 0 then 5 else floor(1 / 0)", "5"),
        ("Text", r#"min("pear", "apple")"#, "apple"),
        ("Text", r#"format("{{{}}} {:.2} {} {}\"", 1, 2 / 3, 0.5, "é")"#, r#"{1} 0.67 0.5 é""#),
    ] {
        assert_eq!(value(kind, expression), expected, "{expression}");
    }
}

#[test]
fn a_value_that_does_not_exist_gives_no_row() {
    for expression in ["0 / 0", "1 / 0", "sqrt(-1)", "log(0)", "exp(1000)", "pow(-1, 0.5)", "1e308 * 10"] {
        assert_eq!(value("Float", expression), "", "{expression}");
    }
    let (most, least) = (i64::MAX, i64::MIN);
    for expression in [format!("{most} + 1"), format!("{least} - 1"), format!("{most} * 2"), format!("abs({least})")] {
        assert_eq!(value("Int", &expression), "", "{expression}");
    }
    assert_eq!(value("Int", "1 % 0") + &value("Int", "floor(1e19)"), "");
    assert_eq!(out("n: Int", "Out(n) <- N(n), !(1 / (n - 2) > 0);"), "1");
    assert_eq!(out("n: Int", &format!("Out(s) <- let s = sum {most} : N(_);")), "");
}

#[test]
fn joins_and_negation() {
    assert_eq!(out("a: Int", "Out(a) <- P(a, a);"), "2");
    assert_eq!(out("a: Int, c: Int", "Out(a, c) <- P(a, b), P(c, b), a < c;"), "1 2");
    assert_eq!(out("n: Int", "Out(n) <- !P(n, _), N(n);"), "3");
    assert_eq!(out("n: Int", "Out(n) <- P(_, n * 10), N(n);"), "1; 2");
    assert_eq!(out("n: Int", "Out(n) <- N(n), !N(n + 1);"), "3");
    assert_eq!(out("n: Int", "Out(n) <- N(n), N(m), m = n + 2;"), "1");
    assert_eq!(out("n: Int", "Out(z) <- let z = y * 2, let y = x + 1, N(x), x != 2;"), "4; 8");
    assert_eq!(out("n: Int", "Out(n) <- P(n, b), let b = n * 20;"), "1");
    assert_eq!(
        out("n: Int", "Out(rank) <- N(count), N(max), let rank = count * max, let sum = max(rank, 6), sum > 6;"),
        "9"
    );
}

#[test]
fn aggregates() {
    let per_number = |aggregate: &str| out("n: Int, x: Int", &format!("Out(n, x) <- N(n), let x = {aggregate};"));
    assert_eq!(per_number("count P(n, _)"), "1 2; 2 2; 3 0");
    assert_eq!(per_number("sum b : P(n, b)"), "1 30; 2 12; 3 0");
    assert_eq!(per_number("min b : P(n, b)"), "1 10; 2 2");
    assert_eq!(per_number("max (b - n) * 2 : P(n, b)"), "1 38; 2 16");
    assert_eq!(per_number("max x : P(n, x)"), "1 20; 2 10");
    assert_eq!(per_number("count { N(m), m < n }"), "1 0; 2 1; 3 2");
    assert_eq!(per_number("count { P(n, b), !N(b) }"), "1 2; 2 1; 3 0");
    assert_eq!(per_number("max c : { N(m), m >= n, let c = count P(m, _) }"), "1 2; 2 2; 3 0");
    // Equal terms all count, and a match without a value is left out.
    assert_eq!(per_number("sum b : P(_, b)"), "1 42; 2 42; 3 42");
    assert_eq!(per_number("sum 5 % (m - n) : N(m)"), "1 1; 2 0; 3 1");
    assert_eq!(out("x: Float", "Out(x) <- let x = sum 0.5 : P(9, _);"), "0.0");
    assert_eq!(out("x: Int, y: Int", "Out(x, y) <- let x = min b : P(_, b), let y = max b : N(b);"), "2 3");
}

#[test]
fn a_float_sum_does_not_depend_on_the_order_of_rows() {
    let rules = loaded("input F(x: Float) from f; relation Out(x: Float); Out(s) <- let s = sum x : F(x);");
    let sum = |terms: [f64; 3]| {
        let mut facts = Facts::default();
        terms.into_iter().for_each(|term| facts.add("F", [term.into()]));
        shown(&rules.run(&facts, &Params::default()).unwrap(), "Out")
    };
    assert_eq!(sum([0.1, 0.2, 0.3]), sum([0.3, 0.2, 0.1]));
    assert_eq!(sum([1e16, -1e16, 1.0]), sum([1.0, 1e16, -1e16]));
}

#[test]
fn recursion() {
    let mut facts = graph(&[(1, 2), (2, 3), (3, 2), (3, 4)]);
    facts.add("Label", [Value::Id(1), "start".into()]);
    let output = loaded(r#"import "graph.dl";"#).with_all_outputs().run(&facts, &Params::default()).unwrap();
    assert_eq!(shown(&output, "Reach"), "1 2; 1 3; 1 4; 2 2; 2 3; 2 4; 3 2; 3 3; 3 4");
    assert_eq!(shown(&output, "OnCycle"), "2; 3");
    assert_eq!(shown(&output, "Even"), "1 0; 3 2; 3 4");
    assert_eq!(shown(&output, "Odd"), "2 1; 2 3; 4 3");
    assert_eq!(shown(&output, "Busiest"), "3");
    assert_eq!((output.rows("Cyclic").count(), output.rows("Acyclic").count()), (1, 0));
}

#[test]
fn a_long_chain_is_closed_within_a_budget_that_only_indexed_joins_meet() {
    let edges: Vec<_> = (0..3000).map(|node| (node, node + 1)).collect();
    let mut facts = graph(&edges);
    facts.add("Label", [Value::Id(0), "start".into()]);
    let rules =
        loaded(r#"import "graph.dl"; relation Seen(n: Node); Seen(n) <- Label(n, _); Seen(m) <- Edge(n, m), Seen(n);"#);
    let output = rules.run(&facts, &Params { row_limit: 3001, ..Params::default() }).unwrap();
    assert_eq!(output.rows("Seen").count(), 3001);
}

#[test]
fn hash_is_seeded_uniform_and_goes_by_content() {
    let rules = loaded(
        r#"input T(t: Text) from t; relation N(n: Int); N(0); N(n + 1) <- N(n), n < 999;
        relation H(n: Int, h: Float); H(n, hash(n, "x")) <- N(n); relation K(t: Text, h: Float); K(t, hash(t)) <- T(t);"#,
    );
    let run = |seed, texts: [&str; 2]| {
        let mut facts = Facts::default();
        texts.into_iter().for_each(|text| facts.add("T", [text.into()]));
        rules.run(&facts, &Params { seed, ..Params::default() }).unwrap()
    };
    let output = run(1, ["a", "b"]);
    assert_eq!(output, run(1, ["b", "a"]));
    assert!(output.rows("H").zip(run(2, ["a", "b"]).rows("H")).all(|(one, other)| one != other));
    let mut quarters = [0; 4];
    output.rows("H").for_each(|row| quarters[(row[1].as_float().unwrap() * 4.0).floor() as usize] += 1);
    assert!(quarters.iter().all(|count| (200..300).contains(count)), "{quarters:?}");
}

#[test]
fn ranking_follows_the_declared_keys() {
    let rules = loaded(
        r#"relation S(name: Text, score: Float, depth: Int); rank S by score desc, depth asc;
        S("d", 1, 2); S("a", -1, 0); S("c", 1, 1); S("b", 1, 2); S("e", 2, 9);"#,
    );
    let (output, ranking) = (rules.run(&Facts::default(), &Params::default()).unwrap(), rules.ranking().unwrap());
    let rows = ranking.sort(&output);
    assert_eq!(rows.iter().filter_map(|row| row[0].as_text()).collect::<String>(), "ecbda");
    assert!(ranking.compare(rows[2], rows[3]).is_eq() && ranking.compare(rows[1], rows[2]).is_lt());
}

#[test]
fn only_what_the_outputs_need_counts_as_evidence() {
    let rules = loaded(r#"import "scores.dl"; rank Degree by degree desc;"#);
    assert_eq!(Vec::from_iter(rules.evidence()), ["graph"]);
    assert!(rules.uses("Edge") && !rules.uses("Label") && !rules.uses("Suspect"));
    let output = rules.run(&graph(&[(1, 2)]), &Params::default()).unwrap();
    assert_eq!(Vec::from_iter(output.names()), ["Degree"]);
    assert_eq!(Vec::from_iter(rules.with_outputs(&["Mass"]).unwrap().evidence()), ["graph", "scales"]);
    assert_eq!(loaded(r#"import "scores.dl";"#).ranking(), None);
}

#[test]
fn params_replace_their_defaults() {
    let rules = loaded(
        r#"import "graph.dl"; param weight = 0.5; param word = "a"; relation Out(a: Float, b: Text, c: Int);
        Out(weight, word, bound); relation N(n: Int); N(7); Out(0, "", bound) <- N(bound);"#,
    );
    let mut params = Params::default();
    assert_eq!(shown(&rules.run(&Facts::default(), &params).unwrap(), "Out"), "0.0  7; 0.5 a 4");
    for (name, value) in [("weight", "9"), ("weight", "2"), ("word", "b"), ("bound", "-1")] {
        params.set(name, value);
    }
    assert_eq!(shown(&rules.run(&Facts::default(), &params).unwrap(), "Out"), "0.0  7; 2.0 b -1");
    assert!(rules.has_param("bound") && !rules.has_param("other"));
}

#[test]
fn one_loaded_program_serves_many_threads() {
    let rules: Rules = loaded(r#"import "graph.dl"; rank Degree by degree desc;"#);
    std::thread::scope(|scope| {
        for node in 1..4 {
            let rules = &rules;
            scope.spawn(move || {
                let output = rules.run(&graph(&[(0, node)]), &Params::default()).unwrap();
                assert_eq!(shown(&output, "Degree"), format!("0 1; {node} 0"));
            });
        }
    });
}

#[test]
fn tsv_keeps_a_row_on_one_line() {
    let mut facts = Facts::default();
    facts.add("R", ["a\tb\r\n\\".into(), 1.into(), 2.0.into(), Value::Id(3)]);
    assert_eq!(facts.to_tsv("R"), "a\\tb\\r\\n\\\\\t1\t2.0\t3\n");
}
