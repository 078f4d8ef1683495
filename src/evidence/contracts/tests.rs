use std::path::Path;

use super::symbolic::terms::read_value;
use super::*;
use crate::dafny::interpreter::testing::{compiled, program, routine};
use crate::dafny::interpreter::{Heap, Input, Shower, Value};
use crate::dafny::syntax::ast::Expr;
use crate::dafny::types::Head;
use crate::evidence::suite::classes::Literal;
use crate::evidence::suite::{Recipe, Suite};
use crate::tools::cache::Cache;
use crate::tools::solver::{Answer, Problem, Solver};

fn shown_classes(contract: &str) -> Vec<String> {
    let text = format!("method M(p: bool, q: bool, r: bool, i: int, n: int) {contract} {{}}");
    let program = program(&text);
    let source = |expr: &Expr| &text[expr.span.range()];
    let literal = |literal: &Literal| {
        let atom = match literal.operation().filter(|_| literal.link.is_some()) {
            Some((op, left, right)) => format!("{}{}{}", source(left), op.symbol(), source(right)),
            None => source(literal.expr).to_owned(),
        };
        if literal.truth { atom } else { format!("!{atom}") }
    };
    let all = crate::evidence::suite::classes::classes(&program.members()[0].decl);
    all.iter().map(|class| class.iter().map(literal).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_guard_stays_before_what_it_guards() {
    for (contract, expected) in [
        ("", &[""][..]),
        ("ensures p ==> q", &["!p", "p q"]),
        ("ensures q <== p", &["!p", "p q"]),
        ("requires p || q ensures r", &["p r", "!p q r"]),
        ("ensures p && q ==> r", &["!p", "p !q", "p q r"]),
        ("ensures !(p ==> q)", &["p !q"]),
        ("ensures p <==> q", &["p q", "!p !q"]),
        ("ensures if p then q else !r", &["p q", "!p !r"]),
        ("ensures 0 <= i < n ==> p", &["!0<=i", "0<=i !i<n", "0<=i i<n p"]),
    ] {
        assert_eq!(shown_classes(contract), expected, "{contract}");
    }
}

#[test]
fn large_contracts_give_few_classes() {
    let many: String = (0..10).map(|k| format!(" ensures i == {k} ==> p")).collect();
    let split_singly = shown_classes(&many);
    assert_eq!(split_singly.len(), 20);
    assert!(split_singly.iter().any(|class| class.ends_with("i == 9 p")), "{split_singly:?}");
    let nested = (0..40).fold("p".to_owned(), |inner, _| format!("({inner}) <==> q"));
    assert!((1..=24).contains(&shown_classes(&format!("ensures {nested}")).len()));
}

#[test]
fn values_are_read_as_z3_writes_them() {
    let program = program("");
    let code = compiled(&program);
    for (text, head, expected) in [
        ("(- 12)", Head::Int, Some("-12")),
        ("(- (/ 1.0 4.0))", Head::Real, Some("-0.25")),
        ("3.0", Head::Real, Some("3.0")),
        ("#xff", Head::Bits(8), Some("255")),
        ("#b101", Head::Bits(3), Some("5")),
        ("97", Head::Char, Some("'a'")),
        ("55296", Head::Char, None),
        ("(/ 1.0 0.0)", Head::Real, None),
        ("(root-obj (+ (^ x 2) (- 2)) 1)", Head::Real, None),
    ] {
        let shown = read_value(text, head).map(|value| Shower::new(&code.world, &Heap::default()).value(&value));
        assert_eq!(shown.as_deref(), expected, "{text}");
    }
}

#[test]
fn a_goal_takes_its_first_model() {
    let program = program("method M(n: int, s: seq<bool>) {}");
    let code = compiled(&program);
    let goals = Goals::new(&code, routine(&code, "M"), 1.0);
    let model = |number: &str| {
        let values = [number, "2", "true"].into_iter().chain(["false"; 7]);
        Answer::Satisfiable(values.map(str::to_owned).collect())
    };
    let answers = [model("(- 3)"), model("4"), Answer::Unknown, model("(- 3)"), model("5")];
    assert_eq!(goals.problem.queries.len(), answers.len());
    assert_eq!(goals.examples(&code, &answers), ["-3 == n && [true, false] == s", "5 == n && [true, false] == s"]);
}

fn solve(problem: &Problem) -> Vec<Answer> {
    let folder = tempfile::tempdir().unwrap();
    let solver =
        Solver { executable: Path::new("z3"), cache: &Cache::new(&folder), offline: false, resources: 500_000 };
    solver.solve(std::slice::from_ref(problem), &|| false).unwrap()
}

const PRELUDE: &str = "
    type Big = n: int | n > 70000 witness 70001
    class Box { var count: nat  var cells: array<int>  ghost predicate Valid() reads * { count == cells.Length + 900 && allocated(this) } }
    function Sum(s: seq<int>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }
    function Fib(n: nat): nat { if n < 2 then n else Fib(n - 1) + Fib(n - 2) }
    function Reversed(s: seq<int>): seq<int> { if |s| == 0 then [] else Reversed(s[1..]) + [s[0]] }
    function Mystery(n: int): int";

fn examples(member: &str) -> Vec<String> {
    let program = program(&format!("{PRELUDE} {member}"));
    let code = compiled(&program);
    let goals = Goals::new(&code, routine(&code, "M"), 1.0);
    goals.examples(&code, &solve(&goals.problem))
}

#[test]
#[ignore = "needs Z3"]
fn solved_inputs_meet_hard_preconditions() {
    for (params, condition) in [
        ("x: int, y: Big", "3 * x + y == 7 && x / -5 % 4 == 3"),
        ("r: real", "r * 3.0 == 1000.0 && r.Floor == 333"),
        ("c: char, p: bool", "c as int == 955 && p"),
        ("w: bv16", "(w << 3) ^ !w == 0x1234 || w as int == 40001"),
        ("s: seq<int>", "|s| == 5 && Sum(s) == 4321 && forall i, j :: 0 <= i < j < |s| ==> 100 < s[i] < s[j]"),
        ("s: seq<int>", "|s| == 3 && Reversed(s)[1 := 0] == [900, 0, 700] && 801 in s"),
        ("s: string, t: string", "\"xy\" < s && s + t == \"xyzzy\" && |t| == 2"),
        ("a: array<nat>", "a.Length == 3 && multiset(a[..]) == multiset{500, 500, 612} && a[0] > a[1]"),
        ("s: set<int>, t: set<int>", "|s| == 3 && s * t == {777} && s - t <= {888, 999} && exists x <- t :: x < -50"),
        ("b: Box", "b.count == b.cells.Length + 900 && b.cells.Length == 2 && b.cells[1] == 321"),
    ] {
        let member = format!("method M({params}) requires {condition} {{}}");
        let program = program(&format!("{PRELUDE} {member}"));
        let id = program.members().last().unwrap().id;
        let examples = examples(&member);
        // With no effort left for its own search, the suite holds only the examples.
        let suite =
            Suite::generate(&program, &Recipe { examples: examples.clone(), effort: 0.0, ..Recipe::new(id) }).unwrap();
        assert!(suite.passing().next().is_some(), "{condition}: {examples:?}");
    }
}

#[test]
#[ignore = "needs Z3"]
fn classes_boundaries_and_relevant_literals_get_inputs() {
    let found = examples("method M(n: int) returns (r: int) ensures 100 < n <= 200 ==> r == Mystery(n) {}");
    for edge in [100, 101, 200, 201] {
        assert!(found.contains(&format!("{edge} == n")), "{found:?}");
    }
    // The second literal rules out a result that the first allows only if `n` is 5000.
    let found =
        examples("method M(n: int) returns (r: int) ensures r in {0, 1} && r in {0, if n == 5000 then 0 else 1} {}");
    assert!(found.contains(&"5000 == n".to_owned()), "{found:?}");
    let found = examples("method M(s: seq<int>, b: Box) requires b.Valid() {}");
    assert!(
        found.iter().any(|example| example.starts_with("[] == s")) && !found[0].starts_with("[] == s"),
        "{found:?}"
    );
    assert!(found.iter().all(|example| example.contains("&& 90")), "{found:?}");
}

#[test]
#[ignore = "needs Z3"]
fn results_are_listed_only_if_the_list_is_complete() {
    for (results, condition, expected) in [
        ("r: int", "r == Fib(n + 17)", Some("6765")),
        ("r: int", "r * r == n * n", Some("-3; 3")),
        ("r: nat, p: bool", "r < n && (p <==> r == 1)", Some("0 false; 1 true; 2 false")),
        ("r: seq<int>", "|r| == n && forall i :: 0 <= i < n ==> r[i] == s[n - 1 - i]", Some("[6, 5, 4]")),
        ("r: nat", "r <= n", None),
        ("r: int", "r == Mystery(n)", None),
        ("r: seq<int>", "r == [] || |r| == 50", None),
        ("r: int", "r < r", None),
    ] {
        let program =
            program(&format!("{PRELUDE} method M(n: nat, s: seq<int>) returns ({results}) ensures {condition} {{}}"));
        let code = compiled(&program);
        let input =
            Input { args: vec![Value::Int(3), Value::seq([4, 5, 6].map(Value::Int).into())], ..Input::default() };
        let probe = Probe::new(&code, routine(&code, "M"), &input).unwrap();
        let show = |value| Shower::new(&code.world, &input.heap).value(value);
        let allowed = probe.allowed(&code, &solve(&probe.problem));
        let lists = allowed
            .as_ref()
            .map(|all| all.iter().map(|results| results.iter().map(show).collect::<Vec<_>>().join(" ")));
        assert_eq!(lists.map(|lists| lists.collect::<Vec<_>>().join("; ")).as_deref(), expected, "{condition}");
    }
}
