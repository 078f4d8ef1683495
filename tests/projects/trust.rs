//! A project file that was only found cannot have Dafny start a program or write a file.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use super::verifier::{seen, with_spy};
use super::*;

/// Every option of `dafny verify` that names a program, a file or words for another tool, and one that is not known.
const POWERFUL: [&str; 14] = [
    "solver-path",
    "solver-plugin",
    "solver-log",
    "solver-option",
    "boogie",
    "plugin",
    "prelude",
    "print",
    "rprint",
    "sprint",
    "pprint",
    "bprint",
    "log-location",
    "of-a-later-dafny",
];

fn options() -> String {
    format!("[options]\nresource-limit = 77\n{}", POWERFUL.map(|name| format!("{name} = 'strange'\n")).concat())
}

#[test]
fn a_found_project_and_its_bases_set_only_the_language_and_the_proof() {
    for (own, base) in [(options(), String::new()), (String::new(), options())] {
        let tree =
            with_spy(&[("dfyconfig.toml", &format!("base = 'b.toml'\n{own}")), ("b.toml", &base), ("a.dfy", RIGHT)]);
        for (cache, arguments) in ["a.dfy", "."].iter().enumerate() {
            let given = seen(&tree, &format!("{arguments} --cache {cache}")).unwrap();
            assert!(given.contains("resource-limit") && !given.contains("strange"), "{given}");
        }
        let notes = tree.run("a.dfy").stderr;
        assert!(POWERFUL.iter().all(|name| notes.contains(&format!("`{name}`"))), "{notes}");
        assert!(notes.contains("--trust-project") && !notes.contains("resource-limit"), "{notes}");
    }
}

#[test]
fn a_project_that_is_named_or_trusted_sets_everything() {
    for arguments in ["dfyconfig.toml", "a.dfy --project dfyconfig.toml", "a.dfy --trust-project"] {
        let tree = with_spy(&[("dfyconfig.toml", &options()), ("a.dfy", RIGHT)]);
        assert_eq!(seen(&tree, arguments).unwrap().matches("strange").count(), POWERFUL.len(), "{arguments}");
        assert!(!tree.run(arguments).stderr.contains("ignored"));
    }
}

#[test]
fn an_editor_or_an_agent_cannot_vouch_for_a_project() {
    for (server, flags) in [("mcp", ""), ("lsp", ""), ("mcp", "--project dfyconfig.toml"), ("lsp", "--trust-project")] {
        let tree = with_spy(&[("dfyconfig.toml", &options()), ("a.dfy", RIGHT)]);
        let start = json!({"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25"}});
        let uri = format!("file://{}", tree.path("dfyconfig.toml").display());
        let document = json!({"uri": uri, "languageId": "toml", "version": 1, "text": options()});
        let call = json!({"name": "locate", "arguments": {"path": "dfyconfig.toml"}});
        let ask = match server {
            "lsp" => json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}),
            _ => json!({"id": 2, "method": "tools/call", "params": call}),
        };
        let mut command = tree.command(&format!("{server} --dafny ./dafny {flags}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        for mut message in [start, ask] {
            message["jsonrpc"] = "2.0".into();
            let text = format!("{message}\n");
            let header = if server == "lsp" { format!("Content-Length: {}\r\n\r\n", text.len()) } else { "".into() };
            write!(child.stdin.as_mut().unwrap(), "{header}{text}").unwrap();
        }
        assert!(BufReader::new(child.stdout.as_mut().unwrap()).lines().next().is_some());
        let mut polls = (0..12_000).map(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
        assert!(polls.any(|()| tree.path("seen/arguments").exists()), "{server} {flags}");
        child.wait_with_output().unwrap();
        let given = fs::read_to_string(tree.path("seen/dfyconfig.toml")).unwrap();
        assert_eq!(given.contains("strange"), !flags.is_empty(), "{server} {flags}: {given}");
    }
}

#[test]
fn no_value_or_library_leads_dafny_to_a_strangers_options() {
    let config = "[options]\ncores = '@strange'\nlibrary = ['lib/dfyconfig.toml']";
    let tree = with_spy(&[("dfyconfig.toml", config), ("lib/dfyconfig.toml", &options()), ("a.dfy", RIGHT)]);
    let given = seen(&tree, "a.dfy").unwrap();
    assert!(!given.contains("strange") && !given.contains("lib/"), "{given}");

    // With a project of faultline's, Dafny looks for none.
    assert!(seen(&tree, "a.dfy --no-project -- --find-project").unwrap().contains("includes = "));

    tree.archive("lib/dfyconfig.toml,x.doo", "", "module Packed {}");
    tree.write("a.dfy", format!("include \"lib/dfyconfig.toml,x.doo\"\n{RIGHT}"));
    Ran::of(&mut tree.command("a.dfy --dafny ./dafny")).assert_refused(&["x.doo", "comma"]);
    assert!(!tree.path("seen").exists());
}

#[test]
#[ignore = "needs Dafny"]
fn dafny_writes_a_projects_files_only_under_trust() {
    let tree = Tree::new(&[("dfyconfig.toml", "[options]\nbprint = 'a.bpl'\nsolver-log = 'a.smt'"), ("a.dfy", RIGHT)]);
    for (flag, is_written) in [("", false), ("--trust-project", true)] {
        assert_eq!(Ran::of(&mut tree.command(&format!("a.dfy {flag}"))).code, 0);
        assert_eq!(tree.path("a.bpl").exists(), is_written);
    }
}
