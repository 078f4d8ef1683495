//! What Dafny is given for a project. The ignored tests need a real Dafny on `PATH`.

use std::os::unix::fs::PermissionsExt;

use super::*;

/// Accepts everything, and keeps a copy of its arguments and of the folder that it is to verify.
const SPY: &str = r#"#!/bin/sh
if [ "$1" = --version ]; then echo 4.11.0; exit 0; fi
rm -rf seen
cp -R "$(dirname "$2")" seen
echo "$@" > seen/arguments
echo 'Dafny program verifier finished with 1 verified, 0 errors'
"#;

pub fn with_spy(files: &[(&str, &str)]) -> Tree {
    let tree = Tree::new(files);
    tree.write("dafny", SPY);
    fs::set_permissions(tree.path("dafny"), fs::Permissions::from_mode(0o755)).unwrap();
    tree
}

/// The names and texts of what Dafny was given; `None` if it was not started.
pub fn seen(tree: &Tree, arguments: &str) -> Option<String> {
    let ran = Ran::of(&mut tree.command(&format!("--dafny ./dafny {arguments}")));
    assert_eq!(ran.code, 0, "{ran:?}");
    let files = fs::read_dir(tree.path("seen")).ok()?.map(Result::unwrap);
    let all =
        files.map(|file| format!("{:?}\n{}", file.file_name(), fs::read_to_string(file.path()).unwrap())).collect();
    fs::remove_dir_all(tree.path("seen")).unwrap();
    Some(all)
}

#[test]
fn dafny_gets_the_options_and_only_the_files_that_are_needed() {
    let config = "[options]\nresource-limit = 77\njson-output = true\nlibrary = ['p.doo']";
    let (user, sums) = (user_of("Sums"), module("Sums", RIGHT));
    let tree =
        with_spy(&[("dfyconfig.toml", config), ("user.dfy", &user), ("sums.dfy", &sums), ("x.dfy", "module Far {}")]);
    tree.archive("p.doo", "", "module Packed {}");
    let given = seen(&tree, "user.dfy").unwrap();
    assert!(["\"resource-limit\" = [\"77\"]", "p.doo\"]", "n + n"].iter().all(|part| given.contains(part)), "{given}");
    assert!(["json-output", "Far", "Packed"].iter().all(|part| !given.contains(part)), "{given}");

    tree.write("x.dfy", "module Far { const x := 1 }");
    assert_eq!(seen(&tree, "user.dfy"), None);
    tree.write("sums.dfy", module("Sums", WRONG));
    assert!(seen(&tree, "user.dfy").is_some());
    tree.write("dfyconfig.toml", config.replace("77", "78"));
    assert!(seen(&tree, "user.dfy").is_some());
    assert!(!seen(&tree, "user.dfy --no-project").unwrap().contains("dfyconfig"));
}

#[test]
fn a_member_filter_narrows_what_dafny_proves_and_vouches_for_nothing_else() {
    for extra in ["", "module A {} module B refines A {}"] {
        let tree = with_spy(&[("a.dfy", &format!("method One() {{}}\nmethod Two() {{}}\n{extra}"))]);
        let given = seen(&tree, "a.dfy --member One").unwrap();
        assert!(given.contains("method One") && given.contains("{:verify false} Two"), "{given}");
        assert!(seen(&tree, "a.dfy").unwrap().contains("method Two"));
    }
}

#[test]
#[ignore = "needs Dafny"]
fn a_fix_in_another_file_of_the_project_is_verified_and_written() {
    let sums = |body: &str| module("Lib.Sums", &body.replace("function", "function method"));
    let caller = "import opened Lib.Sums\nimport opened Std.Wrappers\n\
        method Run(n: int) returns (r: Option<int>)\n  ensures r == Some(2 * n)\n{\n  r := Some(Twice(n) + 0);\n}\n";
    let config = "[options]\nfunction-syntax = 3\nstandard-libraries = true\ntarget = 'java'";
    let tree =
        Tree::new(&[("dfyconfig.toml", config), ("lib/sums.dfy", &sums(WRONG)), ("user.dfy", &module("User", caller))]);
    let ran = Ran::of(&mut tree.command("fix user.dfy --write --edit-only Twice"));
    assert_eq!(ran.code, 0, "{ran:?}");
    assert_ne!(fs::read_to_string(tree.path("lib/sums.dfy")).unwrap(), sums(WRONG));
    assert_eq!(Ran::of(&mut tree.command("dfyconfig.toml --format json")).json()["verdict"], "verified");
}

#[test]
#[ignore = "needs Dafny"]
fn a_whole_project_fails_in_each_file_and_in_a_refinement() {
    let tree = Tree::new(&[
        ("dfyconfig.toml", ""),
        ("a.dfy", "abstract module Base {\n  function F(n: nat): int ensures F(n) > 0\n}\n"),
        ("b.dfy", "module Concrete refines Base {\n  function F(n: nat): int {\n    n\n  }\n}\n"),
        ("c.dfy", "module Other {\n  method M(n: int) returns (r: int) ensures r > n {\n    r := n - 1;\n  }\n}\n"),
    ]);
    let report = Ran::of(&mut tree.command("dfyconfig.toml --format json")).json();
    assert_eq!(column(&report["failures"], "member"), ["Concrete.F", "Other.M"]);
    let ranked = report["ranking"].as_array().unwrap();
    assert!(ranked.iter().any(|it| it["file"] == "b.dfy" && it["line"] == 3), "{report}");
    assert!(ranked.iter().any(|it| it["file"] == "c.dfy" && it["fixes"][0]["status"] == "verified"), "{report}");
}
