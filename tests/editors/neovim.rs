//! The manual's set-up in a real editor.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::MAGNITUDE;
use crate::support::Workspace;

#[test]
#[ignore = "needs Neovim 0.11 or later"]
fn neovim_shows_the_suspect_and_the_input_and_applies_the_fix() {
    let workspace = Workspace::new();
    let manual = include_str!("../../docs/editors.md");
    workspace.write("init.lua", manual.split("```lua\n").nth(1).unwrap().split("```").next().unwrap());
    workspace.write("my file é.dfy", MAGNITUDE.replace('\n', "\r\n"));
    workspace.write("session.lua", include_str!("session.lua"));
    // The server is found as the manual says, and Dafny is not, so that the results are the native ones everywhere.
    let mut neovim = Command::new(which::which("nvim").expect("nvim is on PATH"));
    neovim.env("PATH", Path::new(env!("CARGO_BIN_EXE_faultline")).parent().unwrap()).env("FAULTLINE_CACHE", "cache");
    for folder in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"] {
        neovim.env(folder, workspace.path("home"));
    }
    neovim.current_dir(workspace.path("")).args(["--headless", "-u", "init.lua", "-l", "session.lua", "my file é.dfy"]);
    let output = neovim.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let seen: Value = serde_json::from_slice(&fs::read(workspace.path("seen.json")).unwrap()).unwrap();
    assert_eq!(seen["failure"], json!({"line": 2, "text": "y >= 0"}), "{seen}");
    assert!(
        seen["suspect"]["line"] == 5 && ["y := x;", "x"].map(Value::from).contains(&seen["suspect"]["text"]),
        "{seen}"
    );
    assert_eq!(seen["mended"], "    /* é😀 */ y := -x;");
    assert!(seen["hover"].as_str().unwrap().contains("x = -1"), "{seen}");
}
