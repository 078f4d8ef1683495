//! Finding and reading `dfyconfig.toml`.

use faultline::{Analysis, Options, Technique, ToolUse};

use super::*;

const BROKEN: &str = "method M() { assert false; }\n";

#[test]
fn a_fault_is_ranked_in_the_file_that_holds_it() {
    let (faulty, user) = (module("Lib.Sums", WRONG), user_of("Lib.Sums"));
    let with_include = format!("include \"../lib/sums.dfy\"\n{user}");
    for (config, user) in [("dfyconfig.toml", &user), ("notes.txt", &with_include)] {
        let tree = Tree::new(&[(config, ""), ("lib/sums.dfy", &faulty), ("app/user.dfy", user)]);
        let report = tree.report("app/user.dfy");
        let (first, file) = (&report["ranking"][0], &column(&report["ranking"], "file")[0]);
        assert!(file.ends_with("lib/sums.dfy") && first["line"] == 3, "{report}");
        assert_eq!(first["fixes"][0]["edits"][0]["file"], first["file"]);
        assert_eq!(report["project"].as_str(), config.ends_with("toml").then_some(config));
    }
}

#[test]
fn the_project_is_the_nearest_that_includes_the_file_unless_one_is_named() {
    let tree = Tree::new(&[
        ("dfyconfig.toml", ""),
        ("a/dfyconfig.toml", "excludes = ['out.dfy']"),
        ("other.toml", "includes = []"),
        ("a/b/in.dfy", &module("In", RIGHT)),
        ("a/out.dfy", &module("Out", RIGHT)),
    ]);
    let project = |arguments| tree.report(arguments)["project"].as_str().map(|path| path.replace('\\', "/"));
    assert_eq!(project("a/b/in.dfy").unwrap(), "a/dfyconfig.toml");
    assert_eq!(project("a/out.dfy").unwrap(), "dfyconfig.toml");
    assert_eq!(project("a/out.dfy --project other.toml").unwrap(), "other.toml");
    assert_eq!(project("a/out.dfy --no-project"), None);
    assert!(tree.run("a/out.dfy").stdout.contains("dfyconfig.toml"));
}

#[test]
fn includes_excludes_and_bases_choose_the_files_of_a_project() {
    let tree = Tree::new(&[("shared/base.toml", "includes = ['../p/src/*.dfy']\nexcludes = ['../p/**/b.dfy']")]);
    for (path, name) in [("p/a.dfy", "A"), ("p/src/b.dfy", "B"), ("p/src/c.dfy", "C"), ("p/src/deep/d[1].dfy", "D")] {
        tree.write(path, module(name, BROKEN));
    }
    for (config, failing) in [
        ("", "A.M B.M C.M D.M"),
        ("includes = ['*.dfy']", "A.M"),
        ("includes = ['src/**.dfy']", "B.M C.M D.M"),
        ("includes = ['src/']\nexcludes = ['src/deep']", "B.M C.M"),
        ("includes = ['./src/../a.dfy', 'src/deep/d[1].dfy', 'gone/*.dfy']", "A.M D.M"),
        ("excludes = ['**/SRC/*.dfy']", "A.M D.M"),
        ("base = '../shared/base.toml'", "C.M"),
        ("base = '../shared/base.toml'\nincludes = ['**/b.dfy']", "B.M C.M"),
    ] {
        tree.write("p/dfyconfig.toml", config);
        assert_eq!(tree.outcome("p/dfyconfig.toml")[0], failing, "{config}");
    }
}

#[test]
fn options_that_change_the_language_apply_and_the_command_line_wins() {
    for (option, opposite, text) in [
        (
            "function-syntax = 3",
            "--function-syntax 4",
            "function method F(): int { 1 } method M() { assert F() == 1; }",
        ),
        ("relax-definite-assignment = true", "-- --relax-definite-assignment=false", "method M() returns (r: int) { }"),
        ("unicode-char = false", "-- --unicode-char", "method M() { assert |\"😀\"| == 2; }"),
        ("unicode-char = false", "-- --unicode-char", "lemma M(c: char) ensures forall d | '\\uFFFF' < d :: c == d {}"),
        (
            "quantifier-syntax = '3'",
            "-- --quantifier-syntax:4",
            "method M(y: int) { var pair := (set x | x in {1}, y < 3); }",
        ),
    ] {
        let base = format!("[options]\n{option}");
        let tree = Tree::new(&[("base.toml", &base), ("dfyconfig.toml", "base = 'base.toml'"), ("a.dfy", text)]);
        assert_eq!(tree.outcome("a.dfy"), ["", ""], "{option}");
        let (within, without) = (tree.run("a.dfy"), tree.run(&format!("a.dfy {opposite}")));
        let alone = tree.run("a.dfy --no-project");
        let gist = |ran: &Ran| (ran.code, ran.stderr.clone(), ran.stdout.contains("not run"));
        assert_eq!(gist(&without), gist(&alone), "{option}");
        assert_ne!(gist(&without), gist(&within), "{option}");
    }
}

#[test]
fn a_bad_project_file_is_refused_with_its_place_and_cause() {
    let large = "# padding\n".repeat(110_000);
    let deep = format!("[options]\na = {}", "[".repeat(100_000));
    for (config, parts) in [
        ("\nincludes = [", &["dfyconfig.toml:2", "--no-project"][..]),
        ("\n\ninclude = []", &["dfyconfig.toml:3", "unknown field `include`"]),
        ("includes = 'a.dfy'", &["dfyconfig.toml:1", "invalid type"]),
        ("base = 'gone.toml'", &["dfyconfig.toml", "gone.toml", "no such file"]),
        ("base = 'dfyconfig.toml'", &["dfyconfig.toml", "circle"]),
        ("[options]\nlibrary = ['gone.dfy']", &["gone.dfy", "no such file"]),
        (&large, &["dfyconfig.toml", "1 MiB"]),
        (&deep, &["dfyconfig.toml:2"]),
    ] {
        Tree::new(&[("dfyconfig.toml", config), ("a.dfy", RIGHT)]).run("a.dfy").assert_refused(parts);
    }
    let tree = Tree::new(&[("dfyconfig.toml", "")]);
    tree.run("dfyconfig.toml").assert_refused(&["includes no .dfy file"]);
    tree.write("a.dfy", RIGHT);
    Ran::of(&mut tree.command("tests dfyconfig.toml --no-verifier")).assert_refused(&["is a project"]);
}

#[test]
fn a_member_filter_takes_members_types_and_modules_by_whole_names() {
    let class = format!("class C {{ {BROKEN} }}\n{BROKEN} method MM() {{ assert false; }}\n");
    let tree = Tree::new(&[
        ("a.dfy", &format!("include \"b.dfy\"\n{}", module("A", &class))),
        ("b.dfy", &module("B", BROKEN)),
    ]);
    for (arguments, failing) in [
        ("--member M", "A.C.M A.M"),
        ("--member A.M", "A.M"),
        ("--member C --member MM", "A.C.M A.MM"),
        ("--member A", "A.C.M A.M A.MM"),
        ("--member B.M", "B.M"),
        ("-- --verify-included-files", "A.C.M A.M A.MM B.M"),
    ] {
        assert_eq!(tree.outcome(&format!("a.dfy {arguments}"))[0], failing, "{arguments}");
    }
    assert!(tree.run("a.dfy --member MM").stdout.starts_with("fails: 1 member in a.dfy (only MM)"));
    tree.run("a.dfy --member Z").assert_refused(&["--member Z", "a.dfy"]);
}

#[test]
fn rereading_notices_new_files_and_project_files() {
    let tree = Tree::new(&[("user.dfy", &user_of("Sums"))]);
    let mut options = Options::default();
    (options.tools, options.cache, options.effort) = (ToolUse::Never, Some(tree.path(".cache")), 0.1);
    let (mut analysis, technique) = (Analysis::new(options), Technique::builtin("ochiai").unwrap());
    let mut counts = |is_changed: bool| {
        assert_eq!(analysis.reread(), is_changed);
        let report = analysis.locate(&tree.path("user.dfy"), &technique).unwrap();
        (report.failures.len(), report.not_run.len())
    };
    assert_eq!(counts(false), (0, 1));
    tree.write("dfyconfig.toml", "");
    assert_eq!(counts(true), (0, 1));
    tree.write("new/sums.dfy", module("Sums", WRONG));
    assert_eq!(counts(true), (1, 0));
    tree.write("new/sums.dfy", module("Sums", RIGHT));
    assert_eq!(counts(true), (0, 0));
    assert_eq!(counts(false), (0, 0));
}

#[test]
fn a_broken_include_matters_only_to_the_files_that_need_it() {
    let tree =
        Tree::new(&[("dfyconfig.toml", ""), ("user.dfy", &user_of("Sums")), ("sums.dfy", &module("Sums", WRONG))]);
    tree.write("other.dfy", "include \"gone.dfy\"\nmodule Other {}");
    assert_eq!(tree.outcome("user.dfy")[0], "User.Doubles");
    tree.write("sums.dfy", format!("include \"gone.dfy\"\n{}", module("Sums", WRONG)));
    for root in ["user.dfy", "other.dfy", "dfyconfig.toml"] {
        tree.run(root).assert_refused(&[".dfy:1", "cannot include", "gone.dfy"]);
    }
}

#[test]
fn a_library_is_one_whatever_its_name_and_folder() {
    for (folder, library) in [("p", "a.dfy"), ("p", "z.dfy"), ("p,q", "a.dfy"), ("p", "a/sums.dfy")] {
        let tree = Tree::new(&[]);
        let named = library.split('/').next().unwrap();
        tree.write(&format!("{folder}/dfyconfig.toml"), format!("[options]\nlibrary = ['{named}']"));
        tree.write(&format!("{folder}/{library}"), module("Sums", WRONG));
        tree.write(&format!("{folder}/m.dfy"), user_of("Sums"));
        let files = column(&tree.report(&format!("{folder}/dfyconfig.toml"))["ranking"], "file");
        assert!(!files.is_empty() && files.iter().all(|file| file.ends_with("m.dfy")), "{library}: {files:?}");
    }
}

#[test]
fn a_filter_that_would_match_none_of_the_copies_is_refused() {
    let tree = Tree::new(&[
        ("a.dfy", RIGHT),
        ("p/a.dfy", RIGHT),
        ("p/dfyconfig.toml", "[options]\nfilter-position = 'a.dfy'"),
    ]);
    for arguments in
        ["a.dfy -- --filter-position=a.dfy:1", "a.dfy -- --filter-position a.dfy", "p/a.dfy --trust-project"]
    {
        tree.run(arguments).assert_refused(&["--filter-position", "--member"]);
    }
    // A project that was only found may not set it, so all of the file is checked.
    assert_eq!(tree.run("p/a.dfy").code, 0);
}

#[test]
fn a_diff_names_the_file_that_was_meant_as_git_wants_it() {
    let tree = Tree::new(&[("lib/x.dfy", &module("Sums", WRONG)), ("x.dfy", &module("Other", RIGHT))]);
    tree.write("test/top.dfy", format!("include \"../lib/x.dfy\"\ninclude \"../x.dfy\"\n{}", user_of("Sums")));
    let diff = |options| Ran::of(&mut tree.command(&format!("fix test/top.dfy --no-verifier {options}"))).stdout;
    for options in ["", "--edit-only lib/x.dfy:1-9"] {
        assert!(diff(options).starts_with("--- a/lib/x.dfy\n"), "{options}");
    }
    assert_eq!(diff("--edit-only x.dfy:1-9"), "");
}
