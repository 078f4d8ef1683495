//! Where `faultline mcp` may write.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::Workspace;
use crate::agents::{Client, call};

/// A server that works in `in`, beside the faulty `in-not/a.dfy`.
fn start(workspace: &Workspace) -> Client {
    for name in ["in/a.dfy", "in/a.txt", "in-not/a.dfy"] {
        workspace.write(name, workspace.read("cases/largest.dfy"));
    }
    Client::start(workspace.command("mcp --offline --cache ../cache").current_dir(workspace.0.path().join("in")))
}

fn is_fixed(workspace: &Workspace, name: &str) -> bool {
    workspace.read(name) != workspace.read("cases/largest.dfy")
}

fn roots(workspace: &Workspace, name: &str) -> Value {
    json!({"roots": [{"uri": format!("file://{}/{name}", workspace.0.path().display())}]})
}

#[test]
fn no_path_or_link_leads_a_write_out_of_the_working_directory_or_to_another_kind_of_file() {
    let workspace = Workspace::new();
    let (mut client, top) = (start(&workspace), workspace.0.path());
    for (target, link) in
        [("../in-not/a.dfy", "out.dfy"), ("../in-not", "door"), ("a.txt", "text.dfy"), ("a.dfy", "b.dfy")]
    {
        symlink(target, top.join("in").join(link)).unwrap();
    }
    let absolute = top.join("in-not/a.dfy").display().to_string();
    let outside =
        ["../in-not/a.dfy", &absolute, "out.dfy", "door/a.dfy", "door/../in-not/a.dfy"].map(|it| (it, "outside"));
    for (path, cause) in outside.into_iter().chain([("a.txt", "not a .dfy"), ("text.dfy", "not a .dfy")]) {
        let refusal = client.call("fix", json!({"path": path, "write": true})).unwrap_err();
        assert!(refusal.contains(cause) && refusal.contains("nothing was written"), "{path}: {refusal}");
    }
    assert!(client.call("fix", json!({"path": "out.dfy"})).unwrap().contains("+  best := temps[0];"));
    client.call("fix", json!({"path": "../in/b.dfy", "write": true})).unwrap();
    assert_eq!(["in/a.dfy", "in/a.txt", "in-not/a.dfy"].map(|name| is_fixed(&workspace, name)), [true, false, false]);
}

#[test]
fn a_client_with_a_handshake_is_asked_for_its_roots_at_each_write() {
    let workspace = Workspace::new();
    let mut client = start(&workspace);
    client.request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {"roots": {}}}));
    for (field, answer, is_written) in [
        ("error", json!({"code": -32601, "message": "no roots"}), false),
        ("result", roots(&workspace, "cases"), false),
        ("result", roots(&workspace, "in%2Dnot"), true),
    ] {
        let params = json!({"name": "fix", "arguments": {"path": "../in-not/a.dfy", "write": true}});
        client.send(json!({"jsonrpc": "2.0", "id": "fix", "method": "tools/call", "params": params}));
        let question = client.receive();
        assert_eq!(question["method"], "roots/list");
        client.send(json!({"jsonrpc": "2.0", "id": question["id"], field: answer}));
        assert_eq!(client.receive()["result"]["isError"], !is_written);
        assert_eq!(is_fixed(&workspace, "in-not/a.dfy"), is_written);
    }
}

#[test]
fn a_stateless_client_repeats_the_call_with_its_roots() {
    let workspace = Workspace::new();
    let mut client = start(&workspace);
    let mut params = call("fix", json!({"path": "../in-not/a.dfy", "write": true}));
    params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({"roots": {}});
    let asked = &client.request("tools/call", params.clone())["result"];
    assert!(asked["resultType"] == "input_required" && asked["inputRequests"]["roots"]["method"] == "roots/list");
    params["inputResponses"] = json!({"roots": roots(&workspace, "in-not")});
    assert_eq!(client.request("tools/call", params)["result"]["isError"], false);
    assert!(is_fixed(&workspace, "in-not/a.dfy"));
}
