//! A batch reads each project once, and tells of each file what a run on that file alone does.

use super::*;

#[test]
fn a_file_has_the_same_report_in_a_batch_as_alone() {
    let including = |path: &str, text: String| format!("include \"{path}\"\n{text}");
    let user = |name: &str, import: &str| user_of(import).replace("User", name);
    let tree = Tree::new(&[
        ("p/dfyconfig.toml", "excludes = ['z']\n[options]\nlibrary = ['../lib', 'packed.doo']"),
        ("p/a/sums.dfy", &module("Lib.Sums", WRONG)),
        ("p/a/top.dfy", WRONG),
        ("p/b/by_name.dfy", &user("ByName", "Lib.Sums")),
        ("p/b/by_include.dfy", &including("../a/sums.dfy", user("ByInclude", "Lib.Sums"))),
        ("p/b/by_parent.dfy", &module("ByParent", "import Lib\nmethod M() { assert false; }\n")),
        ("p/b/by_default.dfy", "lemma L(n: int) ensures Twice(n) == 2 * n {}"),
        ("p/b/of_library.dfy", &user("OfLibrary", "Far")),
        ("p/b/of_included_library.dfy", &including("../../far.dfy", user("OfIncluded", "Far"))),
        ("p/b/of_archive.dfy", &user("OfArchive", "Packed")),
        ("p/b/of_anothers_include.dfy", &user("OfAnothers", "Outside")),
        ("p/c/includer.dfy", &including("../../outside.dfy", module("Includer", ""))),
        ("p/c/broken.dfy", &including("gone.dfy", module("Broken", RIGHT))),
        ("p/c/of_broken.dfy", &user("OfBroken", "Broken")),
        ("p/inner/dfyconfig.toml", ""),
        ("p/inner/a.dfy", &user("Inner", "Lib.Sums")),
        ("p/z/excluded.dfy", &user("Excluded", "Lib.Sums")),
        ("lib/near.dfy", &including("../far.dfy", module("Near", ""))),
        ("far.dfy", &module("Far", WRONG)),
        ("outside.dfy", &module("Outside", WRONG)),
    ]);
    tree.archive("p/packed.doo", "", &module("Packed", WRONG));
    for project in ["", "--project p/dfyconfig.toml"] {
        let options = format!("--technique ochiai --format json {project}");
        let batch = tree.run(&format!("./p {options}")).stdout;
        let reports: Vec<Value> = batch.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert!(reports.len() == 15 && reports.iter().filter(|it| it["verdict"] == "fails").count() >= 8, "{batch}");
        for report in reports {
            let alone = tree.run(&format!("{} {options}", report["file"].as_str().unwrap()));
            match report["error"].as_str() {
                Some(error) => alone.assert_refused(&[error]),
                None => assert_eq!(report, alone.json()),
            }
        }
    }
}

/// Counts the bytes read, which a busy machine does not change.
#[cfg(target_os = "linux")]
#[test]
fn ten_times_the_files_are_not_read_a_hundred_times_as_much() {
    let [few, many] = [8, 80].map(|count| {
        let tree = Tree::new(&[("dfyconfig.toml", "")]);
        for number in 0..count {
            tree.write(&format!("f{number}.dfy"), format!("module Lib.M{number} {{}}\n// {}", "x".repeat(5000)));
        }
        // A process's counters take in those of the children that it has waited for.
        let script = r#""$0" . --no-verifier --cache .cache >/dev/null 2>&1 && cat /proc/$$/io"#;
        let mut shell = Command::new("/bin/sh");
        let ran = Ran::of(shell.args(["-c", script, env!("CARGO_BIN_EXE_faultline")]).current_dir(tree.path("")));
        ran.stdout.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()
    });
    assert!(many > 80 * 5000 && many < 15 * few, "{few}, then {many}");
}
