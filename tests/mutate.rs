//! `faultline mutate` from the outside.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

const PROGRAM: &str = "include \"../shared/larger.dfy\"

method Clamp(n: int, floor: int) returns (r: int)
  ensures r == Larger(n, floor)
{
\t// As it is, unless too small.
\tr := n;
\tif n < floor { r := floor; }
}
";

fn workspace() -> TempDir {
    let folder = TempDir::with_prefix("mutate é ").unwrap();
    let larger = "ghost function Larger(a: int, b: int): int { if a < b then b else a }\n";
    for (name, text) in [("code/clamp.dfy", PROGRAM), ("shared/larger.dfy", larger), ("notes/readme.txt", "")] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// What was printed, results first.
#[track_caller]
fn faultline(folder: &Path, arguments: &str, exit: i32) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_faultline"));
    let output = command.current_dir(folder).args(arguments.split(' ')).args(["--cache", "cache"]).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(exit), "{arguments}: {printed}");
    printed
}

#[test]
#[ignore = "needs Dafny"]
fn makes_a_suite_that_stands_alone_and_can_be_scored() {
    let workspace = workspace();
    let folder = workspace.path();
    faultline(folder, "mutate code -o suite --count 2 --seed 3 --jobs 1", 0);
    faultline(folder, "mutate code -o again --count 2 --seed 3 --jobs 1 --offline", 0);
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    assert_eq!(read("suite/cases.tsv"), read("again/cases.tsv"));
    assert_eq!(read("suite/cases.tsv").lines().count(), 3);
    assert_eq!(read("code/clamp.dfy"), PROGRAM);
    assert!(read("suite/m001.dfy").contains("\n\t// As it is, unless too small.\n"));

    fs::remove_dir_all(folder.join("shared")).unwrap();
    faultline(folder, "suite/fixed/m001.dfy --technique rand", 0);
    let result = faultline(folder, "bench suite --technique rand --format json", 0);
    let result: serde_json::Value = serde_json::from_str(&result).unwrap();
    for case in result["cases"].as_array().unwrap() {
        assert!(case["rows"][0]["any"].is_u64(), "{case}");
    }
}

#[test]
#[ignore = "needs Dafny"]
fn a_program_that_does_not_verify_is_left_out() {
    let folder = workspace();
    fs::write(folder.path().join("code/clamp.dfy"), PROGRAM.replace("n < floor", "n > floor")).unwrap();
    let printed = faultline(folder.path(), "mutate code -o suite", 2);
    assert!(printed.contains("clamp.dfy is left out: it does not verify"), "{printed}");
}

#[test]
fn bad_usage_names_cause_and_remedy() {
    let folder = workspace();
    fs::write(folder.path().join("prose.dfy"), "This is prose.").unwrap();
    for (arguments, exit, message) in [
        ("mutate code -o shared", 2, "shared is not empty"),
        ("mutate nowhere -o suite", 2, "cannot read nowhere"),
        ("mutate notes -o suite", 2, "no .dfy file"),
        ("mutate prose.dfy -o suite", 2, "prose.dfy: line 1"),
        ("mutate shared -o suite", 2, "no mutant was kept of 0 possible"),
        ("mutate code -o suite --operators XYZ", 2, "AOR, ROR"),
        ("mutate code -o suite --no-verifier", 2, "drop --no-verifier"),
        ("mutate code -o suite --dafny no-such-dafny", 3, "no-such-dafny"),
    ] {
        let printed = faultline(folder.path(), arguments, exit);
        assert!(printed.contains(message), "{printed}");
    }
}
