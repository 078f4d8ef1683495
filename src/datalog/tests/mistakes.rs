//! Each mistake is refused with its kind, its place and a remedy.

use super::{graph, load, loaded, small_budget};
use crate::datalog::{Facts, Library, Mistake, Params, RuleError, Rules};

const DECLARATIONS: &str = "import \"graph.dl\"; relation A(x: Int); relation B(x: Int); relation T(t: Text);\n";

/// The text under the carets.
fn marked(error: &RuleError) -> String {
    let at = error.location.as_ref().unwrap_or_else(|| panic!("no place: {error}"));
    at.line_text.chars().skip(at.column - 1).take(at.width).collect()
}

/// Each case is a line, the part to be marked, and words of the message.
fn refuses(kind: Mistake, cases: &[(&str, &str, &str)]) {
    for (line, part, words) in cases {
        let result =
            load(&format!("{DECLARATIONS}{line}")).and_then(|rules| rules.run(&Facts::default(), &small_budget()));
        let error = result.err().unwrap_or_else(|| panic!("accepted: {line}"));
        assert_eq!((error.kind, marked(&error).as_str()), (kind, *part), "{error}");
        assert!(error.to_string().starts_with("rules/main.dl:2:") && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_message_has_file_line_caret_and_help() {
    let error =
        load("import \"graph.dl\";\r\nrelation R(n: Node);\r\tR(n) <- Label(n, \"é\"), Egde(n, _);").unwrap_err();
    let expected = "rules/main.dl:3:25: unknown relation `Egde`
     3 |  R(n) <- Label(n, \"é\"), Egde(n, _);
       |                         ^^^^
  help: did you mean `Edge`?";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn syntax() {
    refuses(
        Mistake::Syntax,
        &[
            ("A(1)\nA(2);", "", "expected `<-` or `;`"),
            ("A(x) <- B(x) B(x);", "B", "expected `,` or `;`"),
            ("A(x) :- B(x).", ":", "a rule reads"),
            ("A(x) <- B(x", "x", "the file ends"),
            ("A(X) <- B(X);", "X", "variables start in lower case"),
            ("relaton C(x: Int);", "relaton", "did you mean `relation`?"),
            ("relation c(x: Int);", "c", "starts with a capital"),
            ("input C(x: Int);", ";", "expected `from`"),
            ("T(\"open);", "\"open);", "not closed"),
            ("T(\"a\\q\");", "\\", "unknown escape"),
            ("A(1); # note", "#", "a comment starts with `//`"),
            ("A(x) <- B(x), 0 < x <= 3;", "<=", "do not chain"),
            ("A(x) <- B(x), count B(_) > 1;", "count", "a `let` of its own"),
            ("A(x) <- let x = sum B(y);", "B", "write `sum x : Relation(x)`"),
            ("A(x) <- let x = max y B(y);", "B", "expected `:`"),
            ("A(if true then 1);", ")", "expected `else`"),
            ("T(format(\"{x}\"));", "\"{x}\"", "not a hole"),
            ("rank A by x;", ";", "`asc` or `desc`"),
        ],
    );
}

#[test]
fn names() {
    refuses(
        Mistake::Name,
        &[
            ("A(1) <- Unheard(1);", "Unheard", "declare it with `relation`"),
            ("A(1) <- edge(1, 2);", "edge", "did you mean `Edge`?"),
            ("relation C(x: Flaot);", "Flaot", "did you mean `Float`?"),
            ("A(flor(1.5));", "flor", "did you mean `floor`?"),
            ("relation A(y: Int);", "A", "already declared"),
            ("relation Sink(n: Node);", "Sink", "with `as other`"),
            ("relation C(x: Int, x: Int);", "x", "already a column"),
            ("type Int;", "Int", "built-in type"),
            ("param p = 1; A(p) <- B(p);", "p", "is a param"),
            ("A(x) <- let x = 1, let x = 2;", "x", "already has a `let`"),
            ("A(1) <- other.B(1);", "other.B", "no file is imported as `other`"),
            ("import \"scores.dl\" as s; A(h) <- Nested(h);", "Nested", "did you mean `s.Nested`?"),
            ("import \"scores.dl\" as s; import \"alias.dl\" as s;", "s", "already imported as"),
            ("import \"scores.dl\"; import \"alias.dl\"; A(1) <- Suspect(_, _);", "Suspect", "declared in both"),
            ("rank Degree by degre desc;", "degre", "did you mean `degree`?"),
        ],
    );
}

#[test]
fn arities() {
    refuses(
        Mistake::Arity,
        &[
            ("A(1, 2);", "A(1, 2)", "has 1 column, not 2"),
            ("A(1) <- !Edge(_);", "Edge(_)", "Edge(from: Node, to: Node)"),
            ("A(min(1));", "min", "takes 2 arguments, not 1"),
            ("T(format(\"{} {}\", 1));", "format(\"{} {}\", 1)", "2 holes but 1 value"),
        ],
    );
}

#[test]
fn types() {
    refuses(
        Mistake::Type,
        &[
            ("A(\"one\");", "\"one\"", "column `x` of `A` is Int, but this is Text"),
            ("A(4 / 2);", "4 / 2", "`floor(..)`"),
            ("A(x) <- B(x), Sink(x);", "x", "is Node, but this is Int"),
            ("A(1) <- Sink(n), n + 1 > 0;", "n", "needs numbers"),
            ("A(1) <- Sink(n), n = 1;", "1", "is Node, but this is Int"),
            ("A(x) <- B(x), x + 1;", "x + 1", "a clause is a condition"),
            ("A(1 < 2);", "1 < 2", "turns a condition into a number"),
            ("A(if true then 1 else \"a\");", "\"a\"", "is Int, but this is Text"),
            ("A(s) <- let s = sum t : T(t);", "t", "`sum` needs numbers"),
            ("T(format(t)) <- T(t);", "format(t)", "starts with a text"),
        ],
    );
}

#[test]
fn unbound_variables() {
    refuses(
        Mistake::Unbound,
        &[
            ("A(x);", "x", "nothing gives `x` a value"),
            ("A(totla) <- B(total);", "totla", "did you mean `total`?"),
            ("A(1) <- !B(x);", "x", "`_` matches anything"),
            ("A(x) <- B(y), x = y + 1;", "x", "`let x = ..`"),
            ("A(1) <- B(x + 1);", "x", "nothing gives"),
            ("A(_) <- B(1);", "_", "has no value"),
            ("A(x) <- let n = count B(x);", "x", "keeps its variables to itself"),
            ("A(x) <- x > 0, let x = y, let y = y + 1;", "y", "defined in terms of itself"),
            ("A(1) <- let x = count B(y), let y = count B(x);", "x", "defined in terms of itself"),
        ],
    );
}

#[test]
fn cycles() {
    refuses(
        Mistake::Cycle,
        &[
            ("A(1) <- !A(2);", "A(2)", "through a negation: A -> A"),
            ("A(1) <- !B(1); B(1) <- T(_); T(\"\") <- A(_);", "B(1)", "A -> B -> T -> A"),
            ("A(n) <- let n = count B(_); B(x) <- A(x);", "B(_)", "through an aggregate: A -> B -> A"),
        ],
    );
}

#[test]
fn ownership() {
    refuses(
        Mistake::Ownership,
        &[
            ("Edge(n, n) <- Sink(n);", "Edge", "is an input"),
            ("Sink(n) <- Vertex(n);", "Sink", "only rules/graph.dl may add rules"),
            ("rank A by x asc; rank B by x asc;", "B", "only one `rank`"),
        ],
    );
}

#[test]
fn rules_that_never_end() {
    let digits = "B(0); B(x + 1) <- B(x), x < 30;";
    let product = "A(1) <- B(a), B(b), B(c), B(d), a + b + c + d < 0;";
    let terms = "A(floor(s)) <- let s = sum 0.5 : { B(_), B(_), B(_) };";
    let doubling = "T(format(\"{}{}\", t, t)) <- T(t);";
    refuses(
        Mistake::Budget,
        &[
            ("A(0); A(x + 1) <- A(x);", "A(x + 1) <- A(x);", "does not seem to end: the run passed 2000 rows"),
            (&format!("{digits} {product}"), product, "search steps"),
            (&format!("{digits} {terms}"), terms, "is too large"),
            (&format!("T(\"a\"); {doubling}"), doubling, "bytes of text"),
        ],
    );
}

#[test]
fn imports() {
    refuses(
        Mistake::Import,
        &[
            ("import \"score.dl\";", "\"score.dl\"", "did you mean `scores.dl`?"),
            ("import \"scores\";", "\"scores\"", "did you mean `scores.dl`?"),
            ("import \"main.dl\";", "\"main.dl\"", "circle: rules/main.dl -> rules/main.dl"),
        ],
    );
}

#[test]
fn sizes_past_a_limit() {
    let many = |piece: &str| piece.repeat(20_000);
    let relations: String = (0..3000).map(|number| format!("relation R{number}();")).collect();
    let columns: String = (0..13).map(|number| format!("c{number}: Int,")).collect();
    for line in [
        format!("A({}1);", many("(")),
        format!("A({}1);", many("- ")),
        format!("A({}1);", many("1 + ")),
        format!("A({}1);", many("abs(")),
        format!("A({}1);", many("if true then 1 else ")),
        format!("A(1) <- {};", many("let x = count { ")),
        format!("A(1) <- {}B(1);", many("B(1), ")),
        format!("A(1) <- {}B(1);", "B(1 + 1), ".repeat(60)),
        format!("A(floor(hash({})));", many("1, ")),
        format!("relation Wide({columns});"),
        many("import \"graph.dl\";"),
        "A(9223372036854775808);".to_owned(),
        "A(floor(1e999));".to_owned(),
        many(&" ".repeat(60)),
        relations,
    ] {
        let error = load(&format!("{DECLARATIONS}{line}")).unwrap_err();
        assert_eq!(error.kind, Mistake::Limit, "{error}");
        assert!(error.to_string().len() < 700, "{error}");
    }
}

#[test]
fn sizes_just_within_the_limits_run() {
    let chain: String = (0..1999).map(|at| format!("relation R{at}(x: Int); R{at}(x) <- R{}(x);", at + 1)).collect();
    let deep = format!("{}1{}", "abs(".repeat(64), ")".repeat(64));
    let aggregates = format!(
        "{}let x0 = 1{}",
        (1..60).rev().map(|at| format!("let x{at} = count {{ ")).collect::<String>(),
        "}".repeat(59)
    );
    let rules = loaded(&format!("{chain} relation R1999(x: Int); R1999({deep}); R1999(x59) <- {aggregates};"));
    let mut trace = rules.trace(&Facts::default(), &Params::default()).unwrap();
    assert!(trace.explain("R0", &[1.into()]).unwrap().to_string().ends_with("not expanded\n"));
}

#[test]
fn a_chain_of_imports_past_the_limit() {
    let files: Vec<_> = (0..300).map(|at| (format!("{at}.dl"), format!("import \"{}.dl\";", at + 1))).collect();
    let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    assert_eq!(Rules::load("0.dl", &Library(&files)).unwrap_err().kind, Mistake::Limit);
}

#[test]
fn params() {
    let rules = loaded("import \"scores.dl\";");
    for (name, value, words) in [
        ("alhpa", "1", "did you mean `alpha`?"),
        ("gamma", "1", "the params are bound, alpha, noun"),
        ("alpha", "high", "param alpha = 0.5;"),
        ("alpha", "NaN", "a finite number"),
        ("bound", "0.5", "a whole number"),
    ] {
        let mut params = Params::default();
        params.set(name, value);
        let error = rules.check_params(&params).unwrap_err();
        assert!(error.kind == Mistake::Param && error.to_string().contains(words), "{error}");
        assert_eq!(rules.run(&Facts::default(), &params), Err(error));
    }
}

#[test]
fn facts_that_do_not_fit() {
    let rules = loaded("input Edge(x: Float) from graph;");
    let mut not_finite = Facts::default();
    not_finite.add("Edge", [f64::NAN.into()]);
    let mut too_long = Facts::default();
    too_long.add("Edge", [1.0.into(), 1.0.into()]);
    for facts in [graph(&[(1, 2)]), not_finite, too_long] {
        let error = rules.run(&facts, &Params::default()).unwrap_err();
        assert_eq!((error.kind, marked(&error).as_str()), (Mistake::Facts, "Edge"));
    }
}
