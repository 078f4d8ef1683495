//! What the first release stored still opens. That release made all in `released/`; none of it may be made again.

use super::*;

const OLD_KEY: &str = "an earlier release recorded";

fn released() -> Folder {
    let (folder, root) = (Folder::with(""), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/verdicts/released"));
    for file in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file()) {
        folder.write(file.path().strip_prefix(&root).unwrap(), fs::read(file.path()).unwrap());
    }
    folder
}

#[test]
fn a_verified_from_an_old_key_has_a_note() {
    let report = released().run("cases/fixed/next.dfy --offline --format json").json();
    assert!(report["verdict"] == "verified" && has_note(&report, OLD_KEY), "{report}");

    let report = released().run("cases/next.dfy --offline --format json").json();
    assert!(fix_statuses(&report).contains(&"verified") && has_note(&report, OLD_KEY), "{report}");

    let report = released().run("cases/next.dfy --offline --format json --technique cntm").json();
    assert!(report["verdict"] == "fails" && !has_note(&report, OLD_KEY), "{report}");
}

#[test]
fn a_fix_without_a_recorded_run_stays_tested() {
    let folder = released();
    let report = folder.run("cases/sign.dfy --offline --format json").json();
    assert!(fix_statuses(&report).contains(&"tested") && !fix_statuses(&report).contains(&"verified"), "{report}");
    assert!(has_note(&report, "not recorded"), "{report}");

    let text = folder.read("cases/sign.dfy");
    assert_eq!(folder.run("fix cases/sign.dfy --offline --write").code, 1);
    assert_eq!(folder.read("cases/sign.dfy"), text);
}

#[cfg(unix)]
#[test]
fn an_old_key_is_never_trusted_while_dafny_can_be_asked() {
    let (folder, dafny) = (released(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mocks/recorded-dafny"));
    let ran = Ran::of(folder.command("cases/fixed/next.dfy --dafny").arg(dafny));
    assert!(ran.code == 3 && ran.stderr.contains("not among the recorded"), "{ran:?}");
}

#[test]
fn its_rule_file_ranks_its_runs_as_its_result_says() {
    let folder = released();
    let stored: Value = serde_json::from_str(&folder.read("result.json")).unwrap();
    let replayed = folder.run("bench cases --offline --technique cntm --rules mine.dl --format json").json();
    let merged = folder.run("bench --merge result.json --format json").json();
    assert_eq!(stored["cases"][1]["rows"][1]["first"]["rank"], 1);
    for result in [replayed, merged] {
        for (case, stored) in result["cases"].as_array().unwrap().iter().zip(stored["cases"].as_array().unwrap()) {
            assert_eq!(case["rows"], stored["rows"]);
        }
        assert_eq!(result["cases"].as_array().unwrap().len(), 2);
    }
}
