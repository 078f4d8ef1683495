//! `faultline bench` from the outside. Dafny's runs are replayed from `cache/`.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_faultline");
const HEADER: &str = "file\tkind\tlines\tclass\toptions\tsource\n";

/// Dafny's run on it is recorded. Its body is lines 4 to 14.
const RECORDED: &str = include_str!("../bench/cases/largest.dfy");
const STATEMENTS: [usize; 4] = [5, 6, 10, 11];

/// Twenty-one lines.
fn program() -> String {
    format!("{}\n{}", RECORDED.trim_end(), "// padding\n".repeat(7))
}

/// Ranks statements by their line, in the given direction.
fn rules(direction: &str) -> String {
    format!(
        "import \"schema.dl\";
        relation Suspect(member: Member, node: Node, line: Int);
        Suspect(m, n, line) <- Failing(m), NodeOf(n, m), Statement(n, _), Line(n, line);
        rank Suspect by line {direction};"
    )
}

/// A folder with the rules `down.dl` and `up.dl`, and a suite whose cases are labelled at each statement in turn.
fn workspace(cases: usize) -> TempDir {
    let folder = TempDir::with_prefix("bench é ").unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir_all(folder.path().join("suite/fixed")).unwrap();
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    for entry in walkdir::WalkDir::new(repository.join("cache")).into_iter().map(Result::unwrap) {
        let copy = folder.path().join(entry.path().strip_prefix(repository).unwrap());
        if entry.file_type().is_dir() { fs::create_dir(copy) } else { fs::copy(entry.path(), copy).map(drop) }.unwrap();
    }
    let mut table = HEADER.to_owned();
    for case in 0..cases {
        write(&format!("suite/c{case}.dfy"), &program());
        write(&format!("suite/fixed/c{case}.dfy"), &format!("// program {}", case / 2));
        table += &format!("c{case}.dfy\tcode-bug\t{}\t{}\t\t\n", STATEMENTS[case % 4], ["SDL", "ROR"][case % 2]);
    }
    write("suite/cases.tsv", &table);
    write("down.dl", &rules("asc"));
    write("up.dl", &rules("desc"));
    folder
}

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.current_dir(folder).args(["bench", "--offline", "--cache", "cache"]).args(arguments.split(' '));
    command
}

#[track_caller]
fn bench(folder: &TempDir, arguments: &str, exit: i32) -> (String, String) {
    let Output { status, stdout, stderr } = command(folder.path(), arguments).output().unwrap();
    let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
    assert_eq!(status.code(), Some(exit), "{arguments}: {stderr}");
    (stdout, stderr)
}

#[track_caller]
fn result(folder: &TempDir, arguments: &str, exit: i32) -> Value {
    serde_json::from_str(&bench(folder, &format!("{arguments} --format json"), exit).0).unwrap()
}

fn rows<'a>(result: &'a Value, table: &str) -> &'a [Value] {
    let tables = result["tables"].as_array().unwrap();
    tables.iter().find(|found| found["name"] == table).unwrap()["rows"].as_array().unwrap()
}

/// The named figures of a row, to three decimals.
fn figures<const N: usize>(row: &Value, names: [&str; N]) -> [f64; N] {
    names.map(|name| (row[name].as_f64().unwrap() * 1000.0).round() / 1000.0)
}

fn write(folder: &TempDir, name: &str, text: &str) {
    fs::write(folder.path().join(name), text).unwrap();
}

#[test]
fn compares_rules_in_one_pass() {
    // Over the seven cases, 9 lines are read in vain from the top and 12 from the bottom.
    let folder = workspace(7);
    let result = result(&folder, "suite --rules down.dl --rules up.dl", 0);
    let names = ["exam_file", "exam_method", "top1", "top3", "top5", "found", "empty"];
    assert_eq!(figures(&rows(&result, "figures")[0], names), [0.064, 0.129, 28.571, 85.714, 100.0, 100.0, 0.0]);
    assert_eq!(figures(&rows(&result, "figures")[1], names), [0.086, 0.171, 14.286, 71.429, 100.0, 100.0, 0.0]);
    assert_eq!(figures(&rows(&result, "more")[0], ["exam_file_executable"]), [0.429]);
    assert_eq!(figures(&rows(&result, "suites")[0], ["cases", "programs", "lines"]), [7.0, 4.0, 147.0]);
    assert_eq!(figures(&rows(&result, "classes")[2], ["cases", "top1"]), [4.0, 50.0]);
    let test = &rows(&result, "mcnemar")[0];
    assert_eq!(
        [&test["a"], &test["b"], &test["only_a"], &test["only_b"]],
        [&json!("up"), &json!("down"), &json!(1), &json!(2)]
    );
    assert!(rows(&result, "wilcoxon")[0]["rank_biserial"].as_f64().unwrap() > 0.0);

    let (text, _) = bench(&folder, "suite --rules down.dl --limit 2 --tables figures,misses", 0);
    let lines: Vec<String> = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert!(lines.contains(&"down 0.025 0.050 50.0 100.0 100.0 100.0 0.0".into()), "{text}");
    assert!(lines.contains(&"suite/c1.dfy ROR down 6 5,6,10,11 2".into()), "{text}");
}

#[test]
fn hashes_follow_the_suite_and_the_rules() {
    let folder = workspace(2);
    let hashes = || {
        let setup = &result(&folder, "suite --rules down.dl --seed 7", 0)["setup"];
        assert_eq!((&setup["seed"], &setup["faultline"]), (&json!(7), &json!(env!("CARGO_PKG_VERSION"))));
        (setup["suites"][0]["hash"].clone(), setup["techniques"][0]["hash"].clone())
    };
    let first = hashes();
    write(&folder, "suite/c1.dfy", &program().replace("padding", "filler"));
    let second = hashes();
    write(&folder, "down.dl", &rules("desc"));
    let third = hashes();
    assert!(first.0 != second.0 && first.1 == second.1 && second.0 == third.0 && second.1 != third.1);
}

#[test]
fn scores_other_tools_with_ties_and_gaps() {
    let folder = workspace(2);
    write(
        &folder,
        "other.csv",
        "\u{feff}tool,file,line,score\r\nx,c0.dfy,9,0.1\r\nx,c0.dfy,7,0.5\r\nx,c0.dfy,5,0.5\r\n",
    );
    let result = result(&folder, "suite --rules down.dl --rankings other.csv", 0);
    assert_eq!(result["cases"][0]["rows"][1]["first"], json!({"rank": 2, "best": 1, "worst": 2}));
    assert_eq!(figures(&rows(&result, "figures")[1], ["exam_file", "found", "empty"]), [0.275, 50.0, 50.0]);
    assert_eq!(figures(&rows(&result, "answered")[1], ["exam_file", "empty"]), [0.05, 0.0]);
    let top1: Vec<_> = rows(&result, "ties")[3..].iter().map(|row| figures(row, ["exam_file", "top1"])).collect();
    assert_eq!(top1, [[0.25, 50.0], [0.263, 0.0], [0.275, 0.0]]);
}

#[test]
fn a_bad_case_is_reported_and_the_batch_goes_on() {
    let folder = workspace(4);
    fs::remove_file(folder.path().join("suite/c1.dfy")).unwrap();
    write(&folder, "suite/c2.dfy", &"This is prose.\n".repeat(11));
    let (json, errors) = bench(&folder, "suite --rules down.dl --format json", 3);
    for expected in ["suite/c1.dfy: cannot read", "suite/c2.dfy: the cache", "2 of 4 cases had errors"] {
        assert!(errors.contains(expected), "{errors}");
    }
    let result = serde_json::from_str(&json).unwrap();
    assert_eq!(figures(&rows(&result, "figures")[0], ["exam_file", "found", "empty"]), [0.288, 50.0, 50.0]);
    assert_eq!(rows(&result, "errors")[0]["cases"], 2);
}

#[test]
fn merged_shards_equal_the_whole_in_every_format() {
    let folder = workspace(7);
    fs::remove_file(folder.path().join("suite/c4.dfy")).unwrap();
    // Another machine keeps the suite somewhere else.
    let elsewhere = workspace(7);
    fs::remove_file(elsewhere.path().join("suite/c4.dfy")).unwrap();
    let techniques = "--rules down.dl --rules up.dl --baseline up";
    bench(&folder, &format!("suite {techniques} --shard 1/3 -o 1.json --jobs 1"), 0);
    write(&folder, "2.json", &bench(&elsewhere, &format!("./suite/ {techniques} --shard 2/3 --format json"), 2).0);
    bench(&folder, &format!("suite {techniques} --shard 3/3 -o 3.json"), 0);
    for format in ["text", "csv", "json", "html"] {
        let whole = bench(&folder, &format!("suite {techniques} --jobs 4 --format {format}"), 2).0;
        assert_eq!(bench(&folder, &format!("--merge 3.json 1.json 2.json --format {format}"), 2).0, whole);
    }
}

#[test]
fn shards_that_do_not_belong_together_are_refused() {
    let folder = workspace(1);
    bench(&folder, "suite --rules down.dl --shard 1/2 -o 1.json", 0);
    bench(&folder, "suite --rules down.dl --shard 2/2 -o 2.json", 0);
    bench(&folder, "suite --rules down.dl --shard 2/2 --seed 1 -o seed.json", 0);
    bench(&folder, "suite --rules down.dl --shard 2/3 -o third.json", 0);
    let first = fs::read_to_string(folder.path().join("1.json")).unwrap();
    write(&folder, "newer.json", &first.replace("\"schema\":1", "\"schema\":2"));
    write(&folder, "cut.json", &first[..first.len() / 2]);
    bench(&folder, "--merge 1.json 2.json", 0);
    for (files, message) in [
        ("1.json", "shard 2/2 is missing"),
        ("1.json 1.json", "given twice"),
        ("1.json seed.json", "`seed` differs"),
        ("1.json third.json", "`shard` differs"),
        ("newer.json 2.json", "schema 2"),
        ("cut.json 2.json", "cut.json: EOF"),
    ] {
        let errors = bench(&folder, &format!("--merge {files}"), 2).1;
        assert!(errors.contains(message), "{errors}");
    }
}

#[test]
#[ignore = "needs GNU parallel"]
fn shards_run_under_gnu_parallel() {
    let folder = workspace(20);
    let job = "bench suite --offline --cache cache --rules down.dl --rules up.dl --shard {}/4 -o {}.json ::: 1 2 3 4";
    let parallel = Command::new("parallel").current_dir(&folder).args(["-q", BINARY]).args(job.split(' ')).output();
    assert!(parallel.unwrap().status.success());
    let whole = bench(&folder, "suite --rules down.dl --rules up.dl --format json", 0).0;
    assert_eq!(bench(&folder, "--merge 1.json 2.json 3.json 4.json --format json", 0).0, whole);
}

#[test]
#[ignore = "needs Dafny"]
fn gathered_evidence_serves_any_technique_offline() {
    let folder = workspace(1);
    fs::remove_dir_all(folder.path().join("cache")).unwrap();
    // Its second failing path takes a second run of Dafny.
    write(&folder, "suite/c0.dfy", include_str!("../bench/cases/two_branches.dfy"));
    let online = |more: &[&str]| {
        let arguments = ["bench", "suite", "--cache", "cache", "--rules", "down.dl"];
        assert!(
            Command::new(BINARY).current_dir(&folder).args(arguments).args(more).output().unwrap().status.success()
        );
    };
    online(&[]);
    bench(&folder, "suite --technique cntm", 3);
    online(&["--gather", "all"]);
    assert_eq!(rows(&result(&folder, "suite --technique cntm", 0), "figures")[0]["found"], 100.0);
}

#[test]
fn a_killed_batch_resumes() {
    // The CSV is larger than a pipe holds, so the batch cannot end while nobody reads it.
    let folder = workspace(400);
    let arguments = "suite --rules down.dl --format csv --jobs 1";
    let mut child = command(folder.path(), arguments).stdout(Stdio::piped()).spawn().unwrap();
    let journal = || {
        let entry = fs::read_dir(folder.path().join("cache/batches-v1")).ok()?.next()?.ok()?;
        Some((entry.path(), fs::read_to_string(entry.path()).ok()?))
    };
    let has_begun = (0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        journal().is_some_and(|(_, text)| text.lines().count() >= 10)
    });
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(has_begun);
    // As if the kill had come in the middle of a write.
    let (path, text) = journal().unwrap();
    fs::write(path, &text[..text.len() - 20]).unwrap();

    let (resumed, notes) = bench(&folder, arguments, 0);
    assert!(notes.contains("resuming"), "{notes}");
    assert_eq!(journal(), None);
    assert_eq!(bench(&folder, arguments, 0), (resumed, String::new()));
}

#[test]
fn names_stay_text() {
    let folder = workspace(1);
    write(&folder, "suite/cases.tsv", &format!("{HEADER}c0.dfy\tcode-bug\t4\t=<b>\u{1b}[2J\n"));
    write(&folder, "other.csv", "tool,file,line\n\"@<script>,\",c0.dfy,4\n");
    let (text, _) = bench(&folder, "suite --rankings other.csv -o page.html -o rows.csv --tables figures,classes", 0);
    assert!(text.contains("=<b>") && !text.contains('\u{1b}'));
    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert!(
        page.contains("<svg") && page.contains("@&lt;script&gt;") && !page.contains("<script") && !page.contains("<b>")
    );
    let csv = fs::read_to_string(folder.path().join("rows.csv")).unwrap();
    assert!(csv.contains(",'=<b>") && csv.contains(",\"'@<script>,\","), "{csv}");
}

#[test]
fn the_papers_tables_keep_empty_rows_for_what_cannot_run() {
    let folder = workspace(3);
    let (json, notes) = bench(&folder, "suite --no-verifier --paper --rules down.dl --format json", 0);
    assert!(notes.contains("the rows of cntm stay empty") && notes.contains("the rows of llm stay empty"), "{notes}");
    let result = serde_json::from_str(&json).unwrap();
    let sizes: Vec<_> = (1..=7).map(|number| rows(&result, &format!("paper-{number}")).len()).collect();
    assert_eq!(sizes, [23, 6, 5, 3, 4, 15, 15]);
    assert_eq!(rows(&result, "paper-1")[1]["cases"], 1);
    assert!(rows(&result, "paper-5").iter().all(|row| row["top1"].is_null()));
}

#[test]
fn bad_usage_names_cause_and_remedy() {
    let folder = workspace(1);
    write(&folder, "unknown.csv", "tool,file,line\nx,c0.dfy,1\nx,c9.dfy,1\n");
    write(&folder, "columns.csv", "tool,case,line\nx,c0.dfy,1\n");
    for (arguments, message) in [
        ("suite/fixed", "has no cases.tsv"),
        ("suite suite", "two suites are called `suite`"),
        ("suite --rules down.dl --rules down.dl", "two techniques are called `down`"),
        ("suite --rules down.dl --baseline up", "choose one of down"),
        ("suite --technique none-such", "none-such"),
        ("suite --shard 0/2", "I from 1 to N"),
        ("suite -o result.xlsx", "must end in"),
        ("suite -o nowhere/result.json", "cannot write nowhere/result.json"),
        ("suite --rankings unknown.csv", "unknown.csv:3: no case is called `c9.dfy`"),
        ("suite --rankings columns.csv", "columns.csv:2: missing field `file`"),
    ] {
        let errors = bench(&folder, arguments, 2).1;
        assert!(errors.contains(message), "{errors}");
    }
}
