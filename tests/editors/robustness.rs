//! What must not end, block or bloat the language server.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::MAGNITUDE;
use crate::client::Client;
use crate::support::Workspace;

const NATIVE: &str = "--no-verifier --technique ochiai";

fn framed(body: impl AsRef<[u8]>) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.as_ref().len()).as_bytes(), body.as_ref()].concat()
}

/// The exit code, and the id and error code of each response.
fn exchange(input: &[u8]) -> (i32, Vec<(Value, Value)>) {
    let workspace = Workspace::new();
    let mut server = workspace.command("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    server.stdin.take().unwrap().write_all(input).unwrap();
    let output = server.wait_with_output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let bodies = text.split("Content-Length: ").filter_map(|part| Some(part.split_once("\r\n\r\n")?.1));
    let responses = bodies.map(|body| serde_json::from_str::<Value>(body).unwrap());
    (output.status.code().unwrap(), responses.map(|it| (it["id"].clone(), it["error"]["code"].clone())).collect())
}

#[test]
fn a_message_that_cannot_be_used_is_refused_and_the_next_is_served() {
    let [start, stop] = ["initialize", "shutdown"].map(|it| framed(json!({"id": it, "method": it}).to_string()));
    let with_length = |length: &str| format!("Content-Length: {length}\r\n\r\n{}", "x".repeat(10_000)).into_bytes();
    for (bad, id, code) in [
        (framed("{"), Value::Null, -32700),
        (framed(b"\xFF\xFE"), Value::Null, -32700),
        (framed("[".repeat(10_000)), Value::Null, -32700),
        (framed("7"), Value::Null, -32600),
        (framed(r#"{"id": 4, "method": 5}"#), json!(4), -32600),
        (with_length("99999999999999"), Value::Null, -32600),
        (with_length("99999999999999999999999"), Value::Null, -32600),
        (with_length("-1"), Value::Null, -32600),
    ] {
        let expected = vec![(json!("initialize"), Value::Null), (id, json!(code)), (json!("shutdown"), Value::Null)];
        assert_eq!(exchange(&[&start[..], &bad, &stop].concat()), (0, expected));
    }
    assert_eq!(exchange(b"hello\n"), (2, Vec::new()));
    assert_eq!(exchange(&start[..start.len() - 1]), (1, Vec::new()));
}

#[test]
fn a_lone_surrogate_moves_no_mark() {
    let mut client = Client::new(NATIVE, json!({}));
    client.open("a.dfy", MAGNITUDE);
    let expected = client.diagnostics("a.dfy", 1);
    let params =
        json!({"textDocument": {"uri": client.uri("a.dfy"), "version": 2}, "contentChanges": [{"text": MAGNITUDE}]});
    let change = json!({"method": "textDocument/didChange", "params": params});
    client.send_bytes(&framed(change.to_string().replace('é', r"\ud83d")));
    assert_eq!(client.diagnostics("a.dfy", 2), expected);
}

#[test]
fn what_is_no_regular_file_is_refused_unopened() {
    let mut client = Client::new(NATIVE, json!({}));
    assert!(Command::new("mkfifo").arg(client.workspace.path("pipe.dfy")).status().unwrap().success());
    for name in ["pipe.dfy", "/dev/stdin", "/dev/zero", "bench"] {
        client.open("a.dfy", &format!("include \"{name}\"\n{MAGNITUDE}"));
        let logged = client.next("window/logMessage")["message"].to_string();
        assert!(logged.contains(name) && logged.contains("no regular file"), "{logged}");
    }
    client.workspace.write("dfyconfig.toml", "base = 'pipe.dfy'");
    client.open("a.dfy", MAGNITUDE);
    while !client.next("window/logMessage")["message"].to_string().contains("cannot read its base") {}
}

#[cfg(target_os = "linux")]
#[test]
fn closed_documents_are_forgotten_and_open_ones_kept() {
    const KILOBYTES: usize = 500;
    let mut client = Client::new(NATIVE, json!({}));
    client.open("kept.dfy", "function One(): int { 1 }");
    let text = format!("include \"kept.dfy\"\nmethod M() {{ assert One() == 2; }}\n// {}", "x".repeat(KILOBYTES << 10));
    let mut memory_after = |numbers: std::ops::Range<usize>| {
        for name in numbers.map(|number| format!("{number}.dfy")) {
            client.open(&name, &text);
            assert!(!client.diagnostics(&name, 1).is_empty());
            client.notify("textDocument/didClose", json!({"textDocument": {"uri": client.uri(&name)}}));
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", client.process_id())).unwrap();
        status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap().parse::<usize>().unwrap()
    };
    let (before, after) = (memory_after(0..20), memory_after(20..80));
    assert!(after < before + 30 * KILOBYTES, "{before} kB, then {after} kB");
}

#[test]
fn new_text_and_an_exit_cancel_a_native_search() {
    let mut client = Client::new(&format!("{NATIVE} --effort 1000000"), json!({}));
    for version in [2, 3] {
        client.open("a.dfy", include_str!("../programs/laborious.dfy"));
        // The test holds without this pause, but would cancel a search that has not begun.
        std::thread::sleep(std::time::Duration::from_millis(500));
        if version == 2 {
            client.change("a.dfy", version, "");
            assert_eq!(client.diagnostics("a.dfy", version), [] as [Value; 0]);
        }
    }
    assert_eq!(client.exit_code(), 1);
}
