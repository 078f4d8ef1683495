//! Exit code 0 means that something was looked at and nothing failed.

use crate::{Ran, Workspace};

const RIGHT: &str = "method Right() returns (y: int) ensures y == 1 { y := 1; }\n";

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let workspace = Workspace::new();
    workspace.write("batch/a.dfy", RIGHT);
    workspace.write("batch/b.dfy", RIGHT);
    workspace.write("batch/z.dfy", RIGHT.replace(":= 1", ":= 2"));
    let batches =
        ["text", "json", "sarif", "html"].map(|it| (format!("batch --no-verifier --jobs 1 --format {it}"), 1));
    let others = [("batch gone.dfy --no-verifier", 2), ("batch/a.dfy --no-verifier", 0), ("doctor --dafny gone", 3)];
    for (arguments, code) in batches.into_iter().chain(others.map(|(arguments, code)| (arguments.into(), code))) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let closed = Ran::of(workspace.command(&arguments).stderr(writer.try_clone().unwrap()).stdout(writer));
        assert_eq!((closed.code, workspace.run(&arguments).code), (code, code), "{arguments}");
    }
}

#[test]
fn a_file_is_refused_if_errors_leave_nothing_to_check() {
    let workspace = Workspace::new();
    for wrong in [
        "method M() returns (y: int) {\n  y := true;\n}\n",
        "function F(x: int): int {\n  z\n}\nmethod Bodiless()\n",
        "lemma L(x: int)\n  ensures x + true\n{}\nmethod Broken() { y := ; }\n",
        "lemma L()\n  ensures nowhere\n",
    ] {
        for command in ["", "fix", "tests"] {
            workspace.write("a.dfy", wrong);
            let ran = workspace.run(&format!("{command} a.dfy --no-verifier"));
            assert!(ran.code == 2 && ran.stderr.contains("error: a.dfy:2: "), "{command} {wrong}: {ran:?}");
            workspace.write("a.dfy", format!("{wrong}{RIGHT}"));
            assert_ne!(workspace.run(&format!("{command} a.dfy --no-verifier")).code, 2, "{command} {wrong}");
        }
    }
    for idle in ["", "datatype D = A | B", "method M(x: int) requires false {}"] {
        workspace.write("a.dfy", idle);
        assert_eq!(workspace.run("a.dfy --no-verifier").code, 0, "{idle}");
    }
}
