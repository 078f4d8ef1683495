//! Programs on which faultline once said that Dafny accepts what it does not.

use super::*;

fn dafny_accepts(folder: &Folder) -> bool {
    let mut command = Command::new("dafny");
    command
        .args(["verify", "a.dfy", "--allow-warnings"])
        .current_dir(folder.0.path())
        .output()
        .unwrap()
        .status
        .success()
}

#[test]
#[ignore = "needs Dafny"]
fn a_stored_verdict_does_not_outlive_an_edit_to_what_its_member_never_names() {
    for template in [
        "class Log { constructor() {} } class Account { «¦const log: Log» constructor() {} }",
        "const Port := «80¦8080» datatype C = C(port: int := Port) method M() { var c := C(); assert c.port == 80; }",
        "class {:autocontracts} C { var n: int ghost predicate Valid() { n >= «0¦1» } constructor() { n := 0; } }",
        "iterator It() yields (x: int) yield ensures x > «1¦0» { x := 2; yield; }
         type Counter = It
         method M(c: Counter) requires c.Valid() modifies c, c._new, c._modifies
         { var more := c.MoveNext(); assert more ==> c.x > 1; }",
    ] {
        let [start, old, new, end] = template.split(['«', '¦', '»']).collect::<Vec<_>>()[..] else { panic!() };
        let folder = Folder::with(&[start, old, end].concat());
        assert_eq!(folder.run("a.dfy --technique cntb").code, 0, "{template}");
        folder.write("a.dfy", [start, new, end].concat());
        assert_eq!(folder.run("a.dfy --technique cntb").code, 1, "{template}");
    }
}

#[test]
#[ignore = "needs Dafny"]
fn a_fix_that_breaks_a_default_argument_or_its_user_is_not_verified() {
    let breaks_a_type = "type Small = x: int | x <= 10\ndatatype Config = Config(size: Small := Limit())\n";
    let breaks_a_user = "datatype Config = Config(size: int := Limit())\n\
                         method Make() returns (c: Config) ensures c.size == 10 { c := Config(); }\n";
    for rest in [breaks_a_type, breaks_a_user] {
        let text = format!("function Limit(): (r: int) ensures r > 10 {{ 10 }}\n{rest}");
        let folder = Folder::with(&text);
        let ran = folder.run("fix a.dfy --write");
        assert!(if ran.code == 0 { dafny_accepts(&folder) } else { folder.read("a.dfy") == text }, "{ran:?}");
        assert!(ran.code <= 1 && !ran.stderr.contains("whole result"), "{ran:?}");
    }
}

#[test]
#[ignore = "needs Dafny"]
fn only_hides_members_as_far_as_it_does_in_dafny() {
    let folder = Folder::with(
        "module A { lemma {:only} Fine() {} lemma Hidden(x: int) ensures x > 0 {} }
         module Apart { lemma Proved(x: int) ensures x * x >= 0 {} }
         module Above { import A lemma HiddenToo(x: int) ensures x + 1 > x {} }",
    );
    let report = folder.run("a.dfy --format json").json();
    assert_eq!(members(&report, "not_proved"), ["A.Hidden", "Above.HiddenToo"]);
    assert_eq!(members(&report, "failures"), ["A.Hidden"]);
    assert!(has_note(&report, "a.dfy:1: Dafny warns: "), "{report}");
}

#[test]
#[ignore = "needs Dafny"]
fn dafnys_warnings_are_those_of_the_users_text() {
    let text = "method A(x: int) { assume x > 0; }\nmethod B() { assert 1 < 2; }\n";
    let folder = Folder::with(text);
    let warning = "a.dfy:1: Dafny warns: assume statement has no {:axiom} annotation";
    let remark = "faultline lets warnings pass; `dafny verify` does so only with --allow-warnings";
    for text in [text.to_owned(), text.replace("1 < 2", "1 < 3")] {
        folder.write("a.dfy", text);
        let report = folder.run("a.dfy --format json").json();
        assert_eq!(report["notes"], Value::from([warning, remark]));
    }
}
