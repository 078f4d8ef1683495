use super::*;

const PRINTED: &str = "sat\n((true true)\n ((select s 0) (-\n 3)))\nunsat\n(error \"line 9: no model :(\")\nunknown\n((true true) (x 0))\n";

fn problem() -> Problem {
    let query = Query { assertions: vec!["(< (select s 0) 0)".into()], terms: vec!["(select s 0)".into()] };
    Problem { declarations: "(declare-const s (Array Int Int))\n".into(), queries: vec![query; 3] }
}

fn expected() -> Vec<Answer> {
    vec![Answer::Satisfiable(vec!["(- 3)".into()]), Answer::Unsatisfiable, Answer::Unknown]
}

#[test]
fn verdicts_and_values_are_read() {
    let problem = problem();
    assert_eq!(output::read(PRINTED, &problem.queries.iter().collect::<Vec<_>>()), Ok(expected()));
}

#[test]
fn fuzzed_output_is_read_or_refused() {
    crate::fuzz::check(vec![PRINTED.into()], |bytes| {
        let problem = problem();
        let answers = output::read(&String::from_utf8_lossy(bytes), &problem.queries.iter().collect::<Vec<_>>());
        assert!(answers.map_or(true, |all| all.len() == problem.queries.len()));
    });
}

#[test]
fn output_that_is_cut_short_or_rejects_the_script_is_no_answer() {
    let problem = problem();
    let queries: Vec<&Query> = problem.queries.iter().collect();
    for end in 0..PRINTED.find("unknown").unwrap() + "unknown".len() {
        assert!(output::read(&PRINTED[..end], &queries).is_err(), "{end}");
    }
    let rejected = output::read(&format!("(error \"unknown constant s\")\n{PRINTED}"), &queries);
    assert!(rejected.unwrap_err().contains("unknown constant s"));
}

#[cfg(unix)]
#[test]
fn answers_are_replayed_and_failures_are_not() {
    use crate::tools::process::tests::write_script;

    let folder = tempfile::tempdir().unwrap();
    let (cache, executable) = (Cache::new(folder.path().join("cache")), folder.path().join("my z3"));
    let solve = |offline| {
        Solver { executable: &executable, cache: &cache, offline, resources: 9 }.solve(&[problem()], &|| false)
    };
    assert!(matches!(solve(true), Err(SolverError::NotCached(_))));
    assert!(matches!(solve(false), Err(SolverError::Missing(_))));
    write_script(&executable, "echo out of memory >&2; exit 101");
    assert!(matches!(solve(false), Err(SolverError::Unreadable { excerpt, .. }) if excerpt == "out of memory"));
    write_script(&executable, &format!("grep -q 'rlimit 9' && printf '%s' '{PRINTED}'; exit 1"));
    assert_eq!(solve(false), Ok(expected()));
    std::fs::remove_file(&executable).unwrap();
    assert_eq!(solve(true), Ok(expected()));
}
