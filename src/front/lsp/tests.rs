//! URIs, and the kinds of fix that are hard to provoke. `tests/editors` drives the server itself.

use std::path::Path;

use gen_lsp_types::Uri;
use serde_json::{Value, json};

use super::actions;
use super::documents::{Document, Documents, path_of, uri_of};
use crate::queries::report::{Edit, Fix, FixKind, FixStatus};
use crate::queries::{Analysis, Options, Technique, ToolUse};

const TEXT: &str = "method M() returns (y: int)\r\n  ensures y == 1\r\n{\r\n  /* 😀 */ y := 2;\r\n}\r\n";

fn fix(kind: FixKind, status: FixStatus, old: &str, new: &str) -> Fix {
    let start = TEXT.find(old).unwrap() as u32;
    let edit = Edit { file: "untitled:1".into(), start, end: start + old.len() as u32, text: new.into() };
    Fix { kind, status, failures: vec![1], edits: vec![edit], warnings: Vec::new(), disputed: false }
}

/// The actions on a line, if the first suspect has these fixes.
fn actions(fixes: Vec<Fix>, line: u32, only: &str, versioned: bool) -> Value {
    let (cache, uri) = (tempfile::tempdir().unwrap(), Uri("untitled:1".into()));
    let options = Options { tools: ToolUse::Never, cache: Some(cache.path().into()), ..Options::default() };
    let (mut analysis, mut document) = (Analysis::new(options), Document::new(uri.clone(), 4));
    analysis.set_text(&document.path, TEXT.into());
    let mut report = analysis.locate(&document.path, &Technique::builtin("ochiai").unwrap()).unwrap();
    report.ranking.retain(|suspect| suspect.location.line == 4);
    report.ranking[0].fixes = fixes;
    document.report = Some(report);
    let mut documents = Documents::default();
    documents.insert(document);
    let (at, context) = (json!({"line": line, "character": 0}), json!({"diagnostics": [], "only": [only]}));
    let params = json!({"textDocument": {"uri": uri}, "range": {"start": at, "end": at}, "context": context});
    json!(actions::offered(&documents.view(&uri).unwrap(), &serde_json::from_value(params).unwrap(), versioned))
}

#[test]
fn a_fix_is_offered_at_its_suspect_and_its_failure_in_the_form_that_the_client_takes() {
    let fixes = || vec![fix(FixKind::Code, FixStatus::Verified, "2", "1")];
    let range = json!({"start": {"line": 3, "character": 16}, "end": {"line": 3, "character": 17}});
    let edits = json!([{"range": range, "newText": "1"}]);
    assert_eq!(actions(fixes(), 3, "quickfix", false)[0]["edit"], json!({"changes": {"untitled:1": edits}}));
    assert_eq!(
        actions(fixes(), 1, "quickfix", true)[0]["edit"],
        json!({"documentChanges": [{"textDocument": {"uri": "untitled:1", "version": 4}, "edits": edits}]})
    );
    assert_eq!(actions(fixes(), 2, "quickfix", true), json!([]));
    assert_eq!(actions(fixes(), 3, "source.fixAll", true), json!([]));
}

#[test]
fn a_title_says_how_far_to_trust_the_fix_and_only_a_safe_one_is_preferred() {
    use {FixKind::*, FixStatus::*};
    let tested = fix(Code, Tested, "  /* 😀 */ y := 2;\r\n", "");
    let with_warning = Fix { warnings: vec!["it makes code dead".into()], ..fix(Code, Verified, "2", "1") };
    let cases = [
        (vec![tested.clone(), fix(Proof, Verified, "}", "  L();\r\n}")], "add `L();` (verified by Dafny)", true),
        (vec![tested], "remove `/* 😀 */ y := 2;` (tested but not verified)", false),
        (vec![with_warning], "change to `/* 😀 */ y := 1;` (verified by Dafny; it makes code dead)", false),
        (
            vec![fix(Contract, Verified, "1", "2")],
            "change to `ensures y == 2` (verified by Dafny; changes the contract)",
            false,
        ),
    ];
    for (fixes, title, is_preferred) in cases {
        let first = actions(fixes, 3, "quickfix", true)[0].take();
        assert_eq!(
            (&first["title"], &first["isPreferred"]),
            (&json!(format!("Line 4: {title}")), &json!(is_preferred))
        );
    }
}

#[test]
#[cfg(unix)]
fn uris_and_paths_convert_both_ways() {
    let path = Path::new("/my files/é 100%#?.dfy");
    let uri = uri_of(path);
    assert_eq!(uri.0, "file:///my%20files/%C3%A9%20100%25%23%3F.dfy");
    assert_eq!(path_of(&uri), path);
    for spelling in ["file:///a%2Bb.dfy", "file:///a+b.dfy", "file:/a%2bb.dfy", "file://localhost/a+b.dfy"] {
        assert_eq!(path_of(&Uri(spelling.into())), Path::new("/a+b.dfy"), "{spelling}");
    }
}
