//! Files in every encoding that Dafny reads.

use std::fs;

use serde_json::Value;

use crate::Workspace;

type Encode = fn(&str) -> Vec<u8>;

const ENCODINGS: [Encode; 4] = [
    |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    |text| text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
    |text| text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
];

/// With a mark, Windows line ends, and characters whose width differs between encodings.
fn as_on_windows(text: &str) -> String {
    format!("\u{feff}/* é € 😀 */ {}", text.replace('\n', "\r\n"))
}

/// Puts in the place of each offset the bytes before it.
fn resolve(value: &mut Value, before: &dyn Fn(usize) -> Vec<u8>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| resolve(item, before)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| match field.as_u64() {
            Some(offset) if name == "start" || name == "end" => *field = before(offset as usize).into(),
            _ => resolve(field, before),
        }),
        _ => {}
    }
}

#[test]
fn a_report_is_the_same_but_for_offsets_which_are_into_the_file_as_saved() {
    let workspace = Workspace::new();
    let chooser = "method Pick() returns (y: int) ensures y > 0 { y := *; }\n";
    let text = as_on_windows(&(workspace.read("cases/largest.dfy") + chooser));
    let run = |format| workspace.run(&format!("a.dfy --no-verifier --format {format}"));
    workspace.write("a.dfy", &text);
    let [shown, json, sarif] = ["text", "json", "sarif"].map(run);
    shown.assert_shows(&["temps = [-1]", "best := temps[0]"]);
    for encode in ENCODINGS {
        let saved = encode(&text);
        workspace.write("a.dfy", &saved);
        let (mut expected, mut report) = (json.json(), run("json").json());
        resolve(&mut expected, &|offset| encode(&text[..offset]));
        resolve(&mut report, &|offset| saved[..offset].to_vec());
        assert!(report == expected);
        assert_eq!(run("text").stdout, shown.stdout);
        let log = &run("sarif").json()["runs"][0];
        assert!(log["results"] == sarif.json()["runs"][0]["results"] && log["artifacts"][0]["encoding"].is_string());
    }
}

#[test]
fn a_fix_is_written_in_the_files_encoding_unless_that_would_lose_a_character() {
    let workspace = Workspace::new();
    let [faulty, fixed] =
        ["largest", "fixed/largest"].map(|it| as_on_windows(&workspace.read(&format!("cases/{it}.dfy"))));
    let fix = |saved: &[u8]| {
        workspace.write("a.dfy", saved);
        (workspace.run("fix a.dfy --write --offline").code, fs::read(workspace.0.path().join("a.dfy")).unwrap())
    };
    for encode in ENCODINGS {
        assert_eq!(fix(&encode(&faulty)), (0, encode(&fixed)));
    }
    let with_lone_surrogate = [ENCODINGS[0](&format!("{faulty}// ")), vec![0x00, 0xD8]].concat();
    assert_eq!(fix(&with_lone_surrogate), (2, with_lone_surrogate));
}

#[test]
fn project_rule_suite_and_result_files_are_decoded_too() {
    for encode in ENCODINGS {
        let workspace = Workspace::new();
        let save = |name: &str, text: &str| workspace.write(name, encode(&format!("\u{feff}{text}")));
        save("p/dfyconfig.toml", "[options]\r\nfunction-syntax = 3\r\n");
        save("p/lib.dfy", "function method F(): int { 1 }\r\n");
        save("p/a.dfy", "include \"lib.dfy\"\r\nmethod M() { assert F() == 2; }\r\n");
        workspace.run("p/a.dfy --no-verifier").assert_shows(&["bug: M"]);

        save("mine.dl", &workspace.run("rules cntm --source").stdout);
        let ranking = |technique| workspace.ranking(&format!("cases/share.dfy {technique}"));
        assert_eq!(ranking("--rules mine.dl"), ranking("--technique cntm"));

        save("suite/share.dfy", &workspace.read("cases/share.dfy"));
        save("suite/cases.tsv", "File\tKind\tLines\r\n\"share.dfy\"\tcode-bug\t\"3,4\"\r\n");
        save("other.csv", "Tool,File,Line\r\nother,share.dfy,3\r\n");
        let scored = workspace.run("bench suite --offline --technique cntm --rankings other.csv --format json");
        assert_eq!(scored.code, 0, "{scored:?}");
        save("results.json", &scored.stdout);
        assert_eq!(workspace.run("bench --merge results.json --format json").stdout, scored.stdout);
    }
}
