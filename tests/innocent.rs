//! Right programs that use rare features of Dafny. No run may accuse them.

use std::path::{Path, PathBuf};
use std::process::Command;

use faultline::{Analysis, Options, Technique, ToolUse};

/// Each program with the options of Dafny that its first line asks for.
fn programs() -> Vec<(PathBuf, Vec<String>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/run/innocent");
    let with_options = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let options = text.lines().next().and_then(|line| line.strip_prefix("// Options:")).unwrap_or_default();
        (path, options.split_whitespace().map(str::to_owned).collect())
    };
    let all: Vec<_> = folder.read_dir().unwrap().map(|entry| with_options(entry.unwrap().path())).collect();
    assert!(all.len() > 10);
    all
}

#[test]
fn each_program_is_read_and_run_and_nothing_is_accused() {
    let (cache, technique) = (tempfile::tempdir().unwrap(), Technique::builtin("ochiai").unwrap());
    let mut faults = Vec::new();
    for (path, dafny_options) in programs() {
        let mut options = Options::default();
        (options.tools, options.cache) = (ToolUse::Never, Some(cache.path().into()));
        options.dafny_options = dafny_options;
        let report = Analysis::new(options).locate(&path, &technique).unwrap();
        let unread = report.not_run.iter().filter(|member| member.reason.contains("syntax")).map(|it| &it.member);
        let named = report.failures.iter().map(|failure| &failure.member).chain(unread);
        faults.extend(named.map(|member| format!("{}: {member}", path.display())));
        assert!(report.runs.passed > 0, "nothing in {} was run", path.display());
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
#[ignore = "needs Dafny"]
fn dafny_accepts_each_program() {
    for (path, options) in programs() {
        let output =
            Command::new("dafny").args(["verify", "--allow-warnings"]).args(options).arg(path).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
}
