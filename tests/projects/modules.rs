//! Names across modules and files.

use super::*;

#[test]
fn a_file_gets_what_it_needs_of_its_project_however_it_names_it() {
    let lemma = |call: &str| format!("lemma L(n: int) ensures {call}(n) == 2 * n {{}}\n");
    for (user, others) in [
        (module("A.User", &format!("import Sums\n{}", lemma("Sums.Twice"))), vec![module("A.Sums", RIGHT)]),
        (module("User", &format!("import A\n{}", lemma("A.Sums.Twice"))), vec![module("A.Sums", RIGHT)]),
        (module("A", &lemma("Sums.Twice")), vec![module("A.Sums", RIGHT)]),
        (module("User", &format!("import opened A.B\n{}", lemma("Twice"))), vec![module("A", &module("B", RIGHT))]),
        (lemma("Twice"), vec![RIGHT.to_owned()]),
        (lemma("Twice"), vec!["import opened Sums".to_owned(), module("Sums", RIGHT)]),
        (user_of("Next"), vec![module("Next refines Sums", ""), module("Sums", RIGHT)]),
    ] {
        let tree =
            Tree::new(&[("dfyconfig.toml", ""), ("user.dfy", &user), ("unrelated.dfy", "module Other { const }")]);
        others.iter().enumerate().for_each(|(index, text)| tree.write(&format!("{index}.dfy"), text));
        let report = tree.report("user.dfy");
        assert!(report["runs"]["passed"].as_u64() > Some(0) && report["verdict"] == "not-verified", "{user}{report}");
        assert_eq!(report["notes"].as_array().unwrap().len(), 0, "{user}{report}");
    }
}

#[test]
fn a_name_that_an_export_set_hides_does_not_stand_in_for_another() {
    for (exports, set, is_hidden) in [
        ("export provides x", "", true),
        ("export First provides x\nexport All reveals *", "", true),
        ("export Small provides x\nexport reveals *", "`Small", true),
        ("export Small provides x\nexport Large extends Small reveals Twice", "`Small", true),
        ("export Small provides x\nexport Large reveals Twice", "`{Small, Large}", false),
        ("export Small reveals Twice\nexport extends Small", "", false),
        ("export reveals *", "", false),
    ] {
        let first = module("First", &format!("{exports}\nconst x := 1\n{WRONG}"));
        let second = if is_hidden { module("Second", RIGHT) } else { module("Second", "") };
        let tree =
            Tree::new(&[("a.dfy", &[first, second, user_of(&format!("First{set} import opened Second"))].concat())]);
        assert_eq!(tree.outcome("a.dfy --member User"), [if is_hidden { "" } else { "User.Doubles" }, ""], "{exports}");
    }
}

#[test]
fn what_is_abstract_inherited_or_external_accuses_nobody() {
    let text = "abstract module Base {
          type T
          const limit: int
          function Half(n: int): int requires n > 0 ensures Half(n) >= 0
          method Step(n: int) returns (r: int) requires n > 0 ensures r >= 0 { r := Half(n); }
          method Same(x: T) returns (y: T) ensures y == x { y := x; }
        }
        module Concrete refines Base {
          type T = int
          const limit := 3
          function Half(n: int): int { 100 / n }
          method Wrong(n: int) returns (r: int) ensures r > n { r := n; }
        }
        module Client {
          import Concrete
          method {:extern} Clock() returns (t: int) ensures t > 0
          function {:extern} Secret(): int
          method Reads() { var t := Clock(); assert t > 0; }
          method Guesses() requires Secret() == 7 { assert Secret() > 6; }
          method Uses() { var r := Concrete.Step(4); assert r >= 0 && Concrete.limit == 3; }
        }";
    assert_eq!(Tree::new(&[("a.dfy", text)]).outcome("a.dfy")[0], "Concrete.Wrong");
}

#[test]
fn a_refinement_is_repaired_against_the_contract_that_it_inherits() {
    let text = "abstract module Base {
          function Goal(n: int): int
          method Double(n: int) returns (r: int) requires n > 0 ensures r == Goal(n)
        }
        module Concrete refines Base {
          function Goal(n: int): int { n + n }
          method Double(n: int) returns (r: int) { r := n - n; }
        }";
    let report = Tree::new(&[("a.dfy", text)]).report("a.dfy");
    assert_eq!((&report["failures"][0]["diagnosis"], &report["ranking"][0]["line"]), (&"bug".into(), &7.into()));
    for suspect in report["ranking"].as_array().unwrap() {
        let expected = if suspect["line"] == 7 { "code" } else { "contract" };
        assert!(column(&suspect["fixes"], "kind").iter().all(|kind| kind == expected), "{suspect}");
    }
}

#[test]
fn a_member_that_does_not_check_is_listed_with_the_cause() {
    let report = Tree::new(&[("a.dfy", "method M() returns (y: int) { y := missing; }")]).report("a.dfy");
    assert!(column(&report["not_run"], "reason")[0].contains("missing"), "{report}");
}
