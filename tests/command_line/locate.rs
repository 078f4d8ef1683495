//! Rankings and reports of single files.

use std::collections::BTreeSet;

use serde_json::json;

use crate::{Ran, Workspace, ranked_lines};

/// The shape of the paper's Listing 1: the branches at lines 4 and 8 each hold a wrong assignment and a `return`.
const TWO_BRANCHES: &str = "cases/two_branches.dfy";

#[test]
fn one_run_shows_one_faulty_branch_and_further_paths_show_the_other() {
    let workspace = Workspace::new();
    for (technique, expected) in [
        ("cntb", &[5, 6][..]),
        ("cnts", &[5, 6, 4]),
        ("cntm", &[5, 6, 9, 10, 4, 8]),
        ("cntm-raw", &[5, 6, 9, 10]),
        ("cntm-nd", &[4, 8, 5, 6, 9, 10]),
    ] {
        assert_eq!(workspace.ranking(&format!("{TWO_BRANCHES} --technique {technique}")), expected, "{technique}");
    }
}

#[test]
fn the_report_names_the_failure_and_the_clause() {
    let workspace = Workspace::new();
    let ran = workspace.run("locate cases/two_branches.dfy --technique cntm --offline --format json");
    assert_eq!((ran.code, ran.stderr.as_str()), (1, ""));
    let report = ran.json();
    for (pointer, expected) in [
        ("/verdict", json!("fails")),
        ("/failures/0/member", json!("Echo")),
        ("/failures/0/body_lines", json!([3, 13])),
        ("/failures/0/diagnosis", json!("unknown")),
        ("/failures/0/input", json!(null)),
        ("/failures/0/obligations/0/kind", json!("postcondition")),
        ("/failures/0/obligations/0/line", json!(2)),
        ("/failures/0/obligations/0/conjunct", json!("y == x")),
        ("/ranking/0/file", json!(TWO_BRANCHES)),
        ("/ranking/0/failures", json!([1])),
        ("/ranking/0/reasons/0", json!("on 1 of 2 failing paths")),
        ("/ranking/1/tied", json!(true)),
        ("/ranking/4/tied", json!(false)),
    ] {
        assert_eq!(report.pointer(pointer), Some(&expected), "{pointer}");
    }
}

#[test]
fn the_text_opens_with_the_verdict_and_shows_the_top_lines() {
    let workspace = Workspace::new();
    let arguments = "cases/two_branches.dfy --technique cntm-nd --offline --top 1";
    let ran = workspace.run(arguments);
    assert!(ran.stdout.starts_with("fails: "), "{ran:?}");
    ran.assert_shows(&["1. cases/two_branches.dfy:4\n   4 |   if x > 1 {\n     |   ^^^^^^^^ on 1 of 2", "--top 6"]);
    assert!(!ran.stdout.contains("\n2. ") && !ran.stdout.contains('\x1b'));
    assert!(
        Ran::of(workspace.command(arguments).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1")).stdout.contains('\x1b')
    );
}

#[test]
fn a_mended_program_is_verified() {
    let ran = Workspace::new().run("cases/fixed/two_branches.dfy --technique cntm --offline");
    assert_eq!((ran.code, ran.stdout.as_str()), (0, "verified: Dafny accepts cases/fixed/two_branches.dfy\n"));
}

#[test]
fn layout_encoding_and_file_names_do_not_change_the_ranking() {
    let workspace = Workspace::new();
    let (text, expected) = (workspace.read(TWO_BRANCHES), workspace.ranking("cases/two_branches.dfy --technique cntm"));
    let variants = [
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{}", text.replace("  ", "\t")).into_bytes(),
        text.replace("y :=", "/* é 漢 😀 */ y :=").into_bytes(),
        [b"/* \xff\xfe */ ", text.as_bytes()].concat(),
    ];
    for variant in variants {
        workspace.write("a folder/é b.dfy", &variant);
        let report =
            Ran::of(workspace.command("--offline --format json --technique cntm").arg("a folder/é b.dfy")).json();
        assert_eq!(ranked_lines(&report), expected);
        let [start, end] = ["start", "end"].map(|key| report["ranking"][0][key].as_u64().unwrap() as usize);
        assert_eq!(&variant[start..end], b"y := x + 1;");
    }
}

#[test]
fn a_line_takes_its_best_node_and_appears_once() {
    let workspace = Workspace::new();
    workspace.write(
        "joined.dfy",
        workspace.read(TWO_BRANCHES).replace("{\n    y", "{ y").replace(";\n    return", "; return"),
    );
    assert_eq!(workspace.ranking("joined.dfy --technique cntm"), [4, 6]);
}

#[test]
fn rand_shuffles_the_lines_of_the_failing_body_by_seed() {
    let workspace = Workspace::new();
    let [first, again, other] =
        [1, 1, 2].map(|seed| workspace.ranking(&format!("cases/share.dfy --technique rand --seed {seed}")));
    assert_eq!(first, again);
    assert_ne!(first, other);
    assert_eq!(first.into_iter().collect::<BTreeSet<_>>(), (11..=16).collect());
}

#[test]
fn a_users_rules_import_the_library_and_take_parameters() {
    let workspace = Workspace::new();
    workspace.write(
        "mine.dl",
        r#"import "cntm.dl" as paper;
           import "schema.dl";
           param weight = 1.0;
           relation Mine(member: Member, node: Node, score: Float);
           Mine(m, n, weight * line) <- paper.Suspect(m, n, _, _, _, _), Line(n, line);
           rank Mine by score desc;"#,
    );
    assert_eq!(workspace.ranking("cases/two_branches.dfy --rules mine.dl"), [10, 9, 8, 6, 5, 4]);
    assert_eq!(workspace.ranking("cases/two_branches.dfy --rules mine.dl --param weight=-1"), [4, 5, 6, 8, 9, 10]);
    // Lines that tie go in the order of the source.
    assert_eq!(workspace.ranking("cases/two_branches.dfy --rules mine.dl --param weight=0"), [4, 5, 6, 8, 9, 10]);
    workspace.run("cases/two_branches.dfy --rules mine.dl --param wieght=2").assert_error(2, &["wieght", "weight"]);
    workspace.run("cases/two_branches.dfy --rules mine.dl --param weight=much").assert_error(2, &["finite number"]);
}

#[test]
fn rules_that_cannot_rank_are_refused_before_any_work() {
    let workspace = Workspace::new();
    let good = "relation S(m: Member, n: Node, s: Int); rank S by s desc;";
    for (rules, part) in [
        ("relation S(n: Node);".to_owned(), "there is no `rank`"),
        ("relation S(n: Node, s: Int); rank S by s desc;".to_owned(), "a failing member and a node"),
        (format!("{good} relation Reason(n: Node);"), "order: Int"),
        (format!("{good} input X(m: Member, n: Node) from tarot; S(m, n, 1) <- X(m, n);"), "`tarot`"),
        (format!("{good} S(m, n, 1) <- NodeOff(n, m);"), "NodeOf"),
    ] {
        workspace.write("mine.dl", format!("import \"schema.dl\";\n{rules}"));
        workspace.run("cases/two_branches.dfy --rules mine.dl").assert_error(2, &["mine", part]);
    }
}

#[test]
fn the_statement_that_fails_is_on_the_path_although_dafny_prints_no_state_for_it() {
    let workspace = Workspace::new();
    assert_eq!(workspace.ranking("cases/average.dfy --technique cntb"), [5, 7]);
    assert_eq!(workspace.ranking("cases/average.dfy --technique cntm"), [7, 8, 6, 5]);
}

#[test]
fn a_path_on_which_two_obligations_fail_counts_once() {
    let report = Workspace::new().report("cases/share.dfy --technique cntm");
    assert_eq!(report["failures"][0]["obligations"].as_array().unwrap().len(), 2);
    assert_eq!(report["ranking"][0]["reasons"][0], "on the only failing path found");
}

#[test]
#[ignore = "needs Dafny"]
fn members_without_states_are_ranked_too() {
    let workspace = Workspace::new();
    workspace.write("lib/sign.dfy", "predicate method Negative(x: int) { x < 0 }");
    let text = "\
include \"lib/sign.dfy\"
function method Sign(x: int): (s: int)
  ensures x > 0 ==> s == 1
{
  if Negative(x) then
    -1
  else if x == 0 then
    0
  else
    2
}
lemma Grows(n: nat)
  ensures n + n > n
{}
";
    workspace.write("a.dfy", text);
    let mut command = workspace.command("a.dfy --technique cntm --function-syntax 3 --format json");
    let report = Ran::of(command.env("PATH", std::env::var_os("PATH").unwrap())).json();
    assert_eq!(ranked_lines(&report), [10, 7, 5, 8, 6, 14]);
    assert_eq!(report["ranking"][5]["failures"], json!([2]));
}
