//! What a run must leave as it found it.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::process::{Command, Stdio};

use crate::{Ran, Workspace};

#[test]
fn a_written_fix_keeps_the_owner_the_permissions_and_hard_links() {
    for is_linked in [false, true] {
        let workspace = Workspace::new();
        workspace.write("own/a.dfy", workspace.read("cases/largest.dfy"));
        let [file, link] = ["own/a.dfy", "link"].map(|name| workspace.0.path().join(name));
        if is_linked {
            fs::hard_link(&file, &link).unwrap();
        }
        // Only the superuser can give a file away.
        chown(&file, Some(4321), Some(8765)).ok();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o664)).unwrap();
        let traits = || file.metadata().map(|it| (it.uid(), it.gid(), it.mode(), it.nlink())).unwrap();
        let before = traits();
        assert_eq!(workspace.run("fix own/a.dfy --write --offline").code, 0);
        assert_eq!(
            workspace.read(if is_linked { "link" } else { "own/a.dfy" }),
            workspace.read("cases/fixed/largest.dfy")
        );
        assert_eq!((traits(), fs::read_dir(file.with_file_name("")).unwrap().count()), (before, 1));
    }
}

#[test]
fn a_pipe_is_read_if_it_is_named_and_never_if_it_is_found() {
    let workspace = Workspace::new();
    workspace.write("own/a.dfy", "method M() {}");
    assert!(Command::new("mkfifo").arg(workspace.0.path().join("own/pipe.dfy")).status().unwrap().success());
    assert_eq!(workspace.run("own --no-verifier").code, 0);
    let mut command = workspace.command("/dev/stdin --no-verifier");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"method M() { assert false; }").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
#[ignore = "needs Python"]
fn a_diff_keeps_its_escapes_in_a_pipe_and_loses_them_on_a_terminal() {
    let workspace = Workspace::new();
    workspace.write("a.dfy", workspace.read("cases/largest.dfy").replace("best := 0;", "best := 0; // \x1b[2J"));
    workspace.run("fix a.dfy --no-verifier").assert_shows(&["// \x1b[2J"]);
    let mut python = Command::new("python3");
    python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", env!("CARGO_BIN_EXE_faultline")]);
    python.args(["fix", "a.dfy", "--no-verifier", "--cache", "cache"]).current_dir(workspace.0.path());
    Ran::of(&mut python).assert_shows(&["// \u{fffd}[2J"]);
}
