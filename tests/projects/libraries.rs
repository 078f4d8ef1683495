//! Libraries are run, and never blamed or edited.

use super::*;

#[test]
fn every_kind_of_library_is_run_and_never_blamed() {
    for (sums, failing) in [(module("Sums", RIGHT), ""), (module("Sums", WRONG), "User.Doubles")] {
        let tree = Tree::new(&[
            ("app/user.dfy", &user_of("Sums")),
            ("app/both.dfy", &format!("include \"../lib/sums.dfy\"\n{}", user_of("Sums"))),
            ("app/packed.toml", "includes = []\n[options]\nlibrary = ['../sums.doo']"),
            ("lib/sums.dfy", &sums),
            ("lib/index.dfy", "include \"sums.dfy\""),
            ("lib/library.toml", ""),
        ]);
        tree.archive("sums.doo", "", &format!("module Unused {{ const x := }}\n{sums}"));
        for arguments in [
            "app/user.dfy -- --library lib/sums.dfy",
            "app/user.dfy -- --library=lib/index.dfy",
            "app/user.dfy -- --library lib",
            "app/user.dfy -- --library lib/library.toml",
            "app/user.dfy -- --library sums.doo",
            "app/user.dfy --project app/packed.toml",
            "app/both.dfy -- --library lib/index.dfy,lib/sums.dfy --verify-included-files",
        ] {
            let report = tree.report(arguments);
            assert_eq!(column(&report["failures"], "member").join(" "), failing, "{arguments}");
            assert!(report["runs"]["passed"].as_u64() > Some(0), "{arguments}: {report}");
            let rest = format!("{}{}", report["ranking"], report["notes"]);
            assert!(!rest.contains("sums."), "{arguments}: {rest}");
        }
    }
}

#[test]
fn an_archive_is_read_in_its_own_dialect() {
    let tree = Tree::new(&[("user.dfy", &user_of("Sums"))]);
    tree.archive("old.doo", "function-syntax = '3'", &module("Sums", &RIGHT.replace("function", "function method")));
    assert_eq!(tree.outcome("user.dfy -- --library old.doo"), ["", ""]);
}

#[test]
fn a_bad_archive_is_refused_by_name() {
    let tree = Tree::new(&[("user.dfy", &user_of("Sums")), ("text.doo", RIGHT)]);
    tree.archive("bomb.doo", "", &" ".repeat((8 << 20) + 1));
    tree.archive("manifest.doo", "= =", RIGHT);
    tree.archive("whole.doo", "", RIGHT);
    let whole = fs::read(tree.path("whole.doo")).unwrap();
    tree.write("cut.doo", &whole[..whole.len() / 2]);
    for (name, cause) in [
        ("text.doo", "not a library"),
        ("cut.doo", "not a library"),
        ("manifest.doo", "manifest.toml"),
        ("bomb.doo", "limit of 8 MiB"),
        ("gone.doo", "no such file"),
    ] {
        tree.run(&format!("user.dfy -- --library {name}")).assert_refused(&[name, cause]);
    }
}

#[test]
fn without_its_source_the_standard_library_is_unknown_and_the_rest_works() {
    let text = "import opened Std.Wrappers\nimport Std.BoundedInts\ntype Even = x: BoundedInts.uint8 | x % 2 == 0\n\
        method Calls() returns (r: int) ensures r == 1 { r := Some(1).value; }\n\
        method Takes(x: BoundedInts.uint8) { assert x as int < 256; }\n\
        method Refined(x: Even) { assert x as int >= 0; }\n\
        method Own(n: int) returns (r: int) ensures r > n { r := n; }\n";
    let tree = Tree::new(&[("a.dfy", text), ("dfyconfig.toml", "[options]\nstandard-libraries = true")]);
    assert_eq!(tree.outcome("a.dfy"), ["Own", "Calls Takes Refined"]);
    assert!(tree.run("a.dfy").stderr.contains("standard library was not found"));
}

#[cfg(unix)]
#[test]
fn the_standard_library_is_found_in_each_kind_of_installation() {
    use std::os::unix::fs::PermissionsExt;
    for folder in ["bin", "libexec", "bin/.store/dafny/4.11.0/dafny/4.11.0/tools/net8.0/any"] {
        let tree = Tree::new(&[("user.dfy", &user_of("Std.Sums"))]);
        tree.write("bin/dafny", format!("#!/bin/sh\nexec dotnet \"{}\"\n", tree.path("libexec/Dafny.dll").display()));
        fs::set_permissions(tree.path("bin/dafny"), fs::Permissions::from_mode(0o755)).unwrap();
        tree.archive(&format!("{folder}/DafnyStandardLibraries.doo"), "", &module("Std.Sums", RIGHT));
        assert_eq!(tree.outcome("user.dfy --dafny bin/dafny -- --standard-libraries"), ["", ""], "{folder}");
    }
}
