//! The techniques that ask a language model, against a scripted endpoint on the loopback interface.

#![cfg(unix)]

mod support;

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Value, json};
use support::Workspace;

const KEY: &str = "test-key-0123456789";
const LARGEST: &str = "bench/cases/largest.dfy";

struct Request {
    head: String,
    body: Value,
}

/// Gives each connection the next of its responses, and closes when they run out.
struct Endpoint {
    url: String,
    requests: Receiver<Request>,
}

impl Endpoint {
    fn new(responses: Vec<String>) -> Endpoint {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1/", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::channel();
        thread::spawn(move || {
            for (response, stream) in responses.into_iter().zip(listener.incoming()) {
                let mut stream = stream.unwrap();
                sender.send(Request::read(&stream)).unwrap();
                stream.write_all(response.as_bytes()).unwrap();
            }
        });
        Endpoint { url, requests }
    }

    fn saying(answers: &[&str]) -> Endpoint {
        Endpoint::new(answers.iter().map(|answer| completion(answer)).collect())
    }

    fn requests(&self) -> Vec<Request> {
        self.requests.try_iter().collect()
    }

    fn ask(&self, workspace: &Workspace, arguments: &str) -> Ran {
        run(workspace, &format!("{arguments} --model-url {} --model tiny", self.url))
    }
}

impl Request {
    fn read(stream: &TcpStream) -> Request {
        let (mut reader, mut head) = (BufReader::new(stream), String::new());
        while reader.read_line(&mut head).unwrap() > 2 {}
        let head = head.to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
        Request { body: serde_json::from_reader(reader.take(length)).unwrap(), head }
    }

    fn prompt(&self) -> &str {
        self.body["messages"][0]["content"].as_str().unwrap()
    }
}

/// `head` is the status, and perhaps more header lines.
fn response(head: &str, body: impl ToString) -> String {
    let body = body.to_string();
    format!("HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn completion(text: &str) -> String {
    response("200 OK", json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}))
}

#[derive(Debug)]
struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

fn run(workspace: &Workspace, arguments: &str) -> Ran {
    let mut command = workspace.command(arguments);
    command.args(["--format", "json", "--dafny", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mocks/recorded-dafny")]);
    let output = command.env("FAULTLINE_MODEL_KEY", KEY).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!stdout.contains(KEY) && !stderr.contains(KEY), "{stdout}{stderr}");
    Ran { code: output.status.code().unwrap(), stdout, stderr }
}

impl Ran {
    #[track_caller]
    fn lines(&self) -> Vec<u64> {
        assert_eq!(self.code, 1, "{self:?}");
        let report: Value = serde_json::from_str(&self.stdout).unwrap();
        report["ranking"].as_array().unwrap().iter().map(|entry| entry["line"].as_u64().unwrap()).collect()
    }

    #[track_caller]
    fn assert_says(&self, code: i32, part: &str) {
        assert!(self.code == code && self.stderr.contains(part), "expected {code} and {part:?}: {self:?}");
    }
}

#[test]
fn the_answer_is_the_ranking_and_the_request_has_the_papers_settings() {
    let (workspace, endpoint) = (Workspace::new(), Endpoint::saying(&["[11, 5, 3]", "[5]"]));
    assert_eq!(endpoint.ask(&workspace, &format!("{LARGEST} --technique llm")).lines(), [11, 5, 3]);
    let other = "--temperature 0 --top-p 0.5 --top-k 0 --max-tokens 0";
    assert_eq!(endpoint.ask(&workspace, &format!("{LARGEST} --technique llm {other}")).lines(), [5]);
    let [first, second] = &endpoint.requests()[..] else { panic!("two requests were expected") };
    assert!(first.head.starts_with("post /v1/chat/completions "), "{}", first.head);
    assert!(first.head.contains(&format!("authorization: bearer {KEY}\r\n")), "{}", first.head);
    let messages = json!([{"role": "user", "content": first.prompt()}]);
    assert_eq!(
        first.body,
        json!({"model": "tiny", "messages": messages, "temperature": 1.0, "top_p": 0.95, "top_k": 40, "max_tokens": 66000})
    );
    assert_eq!(second.body, json!({"model": "tiny", "messages": messages, "temperature": 0.0, "top_p": 0.5}));
}

#[test]
fn each_variant_shows_the_model_more() {
    let (workspace, endpoint) = (Workspace::new(), Endpoint::saying(&["[5]", "[8]", "[10]"]));
    for (technique, line) in [("llm", 5), ("llm-er", 8), ("llm-er-cn", 10)] {
        assert_eq!(endpoint.ask(&workspace, &format!("{LARGEST} --technique {technique}")).lines(), [line]);
    }
    let cntm = run(&workspace, &format!("{LARGEST} --technique cntm")).lines();
    let ranking = format!("first: {}\n", cntm.iter().map(u64::to_string).collect::<Vec<_>>().join(", "));
    let shown = |request: &Request| {
        ["\n5|   best := 0;\n", "\n- line 8: ", &ranking, "largest.dfy"].map(|part| request.prompt().contains(part))
    };
    assert_eq!(
        endpoint.requests().iter().map(shown).collect::<Vec<_>>(),
        [[true, false, false, false], [true, true, false, false], [true, true, true, false]]
    );
}

#[test]
fn the_hybrid_prefers_the_models_lines_on_failing_paths_and_goes_on_as_cntm() {
    let (workspace, endpoint) = (Workspace::new(), Endpoint::saying(&["[12, 9]"]));
    let file = "bench/cases/two_branches.dfy";
    let cntm = run(&workspace, &format!("{file} --technique cntm")).lines();
    assert!(cntm.contains(&9) && !cntm.contains(&12), "{cntm:?}");
    let expected: Vec<u64> = [9, 12].into_iter().chain(cntm.into_iter().filter(|&line| line != 9)).collect();
    assert_eq!(endpoint.ask(&workspace, &format!("{file} --technique llm-cntm")).lines(), expected);
    assert_eq!(endpoint.ask(&workspace, &format!("{file} --technique llm")).lines(), [12, 9]);
}

#[test]
fn without_dafny_a_failing_run_is_enough_and_the_model_may_blame_any_member() {
    let (workspace, endpoint) = (Workspace::new(), Endpoint::saying(&["[2, 1]"]));
    workspace.write("two.dfy", "method Bad() returns (y: int) ensures y == 1 { y := 2; }\nmethod Good() {}\n");
    let mut command = workspace.command(&format!("two.dfy --technique llm --model tiny --model-url {}", endpoint.url));
    let stdout = String::from_utf8(command.env("PATH", "").output().unwrap().stdout).unwrap();
    assert!(stdout.contains("1. two.dfy:2") && stdout.contains("2. two.dfy:1"), "{stdout}");
    assert!(!endpoint.requests()[0].head.contains("authorization"));
}

#[test]
fn answers_are_cached_without_the_key_and_replayed_offline() {
    let (workspace, endpoint) = (Workspace::new(), Endpoint::saying(&[&format!("{KEY} [5]"), "[6]"]));
    let replay = format!("{LARGEST} --technique llm --offline --model tiny");
    run(&workspace, &replay).assert_says(3, "run once without --offline");
    for (seed, line) in [(0, 5), (0, 5), (1, 6)] {
        assert_eq!(endpoint.ask(&workspace, &format!("{LARGEST} --technique llm --seed {seed}")).lines(), [line]);
    }
    assert_eq!(run(&workspace, &replay).lines(), [5]);
    run(&workspace, &format!("{replay}-other")).assert_says(3, "no answer of tiny-other");
    for entry in walkdir::WalkDir::new(workspace.path("cache")).into_iter().map(Result::unwrap) {
        assert!(!String::from_utf8_lossy(&fs::read(entry.path()).unwrap_or_default()).contains(KEY), "{entry:?}");
    }
}

#[test]
fn nothing_is_sent_unless_a_model_technique_has_a_failure_to_explain() {
    let (workspace, endpoint) = (Workspace::new(), Endpoint::saying(&["[5]"]));
    assert!(!endpoint.ask(&workspace, &format!("{LARGEST} --technique cntm")).lines().is_empty());
    assert_eq!(endpoint.ask(&workspace, "bench/cases/fixed/largest.dfy --technique llm").code, 0);
    endpoint.ask(&workspace, &format!("{LARGEST} --technique llm --offline")).assert_says(3, "--offline");
    endpoint.ask(&workspace, &format!("{LARGEST} --technique llm --no-verifier")).assert_says(2, "--no-verifier");
    assert_eq!(endpoint.requests().len(), 0);
}

#[test]
fn there_is_no_default_endpoint() {
    let workspace = Workspace::new();
    run(&workspace, &format!("{LARGEST} --technique llm --model tiny")).assert_says(3, "--model-url");
    let paper = run(&workspace, "bench bench/cases --paper --shard 1/21");
    for technique in ["llm", "llm-er", "llm-er-cn"] {
        paper.assert_says(0, &format!("the rows of {technique} stay empty: no language model is named"));
    }
    for url in ["127.0.0.1/v1", "ftp://127.0.0.1", "http://", &format!("http://me:{KEY}@127.0.0.1/v1")] {
        let arguments = format!("{LARGEST} --technique llm --model tiny --model-url {url}");
        run(&workspace, &arguments).assert_says(2, "--model-url");
    }
}

#[test]
fn a_busy_endpoint_is_asked_again_but_not_for_ever() {
    let busy = |status| response(&format!("{status} Busy\r\nRetry-After: 0"), "slow down");
    let in_body = response("200 OK\r\nRetry-After: 0", json!({"error": {"code": 502, "message": "provider down"}}));
    let (workspace, arguments) = (Workspace::new(), format!("{LARGEST} --technique llm"));
    let endpoint = Endpoint::new(vec![busy(429); 6]);
    endpoint.ask(&workspace, &arguments).assert_says(3, "status 429: slow down; try again later");
    assert_eq!(endpoint.requests().len(), 5);
    let endpoint = Endpoint::new(vec![busy(429), busy(503), in_body, completion("[5]")]);
    assert_eq!(endpoint.ask(&workspace, &arguments).lines(), [5]);
}

#[test]
fn an_endpoints_failure_is_explained_and_neither_repeated_nor_stored() {
    let (workspace, arguments) = (Workspace::new(), format!("{LARGEST} --technique llm"));
    let elsewhere = Endpoint::saying(&["[5]"]);
    let failures = [
        (response("401 No", json!({"error": {"message": format!("bad key {KEY}")}})), "check the key in FAULTLINE_"),
        (response("400 No", json!({"error": "unknown argument top_k"})), "unknown argument top_k; check --model"),
        (response("404 No", ""), "status 404: nothing"),
        (response("429 No\r\nRetry-After: 86400", "no quota"), "no quota"),
        (response(&format!("307 Moved\r\nLocation: {}", elsewhere.url), ""), "follows no redirect"),
        (response("200 OK", "<html>\x1b[2J</html>"), "It sent: <html> [2J</html>"),
        (response("200 OK", json!({"choices": []})), "other than a chat completion"),
        ("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{".into(), "no answer came from 127.0.0.1:"),
        (String::new(), "no answer came from 127.0.0.1:"),
    ];
    for (failure, message) in failures {
        Endpoint::new(vec![failure, completion("[5]")]).ask(&workspace, &arguments).assert_says(3, message);
    }
    assert_eq!(elsewhere.requests().len(), 0);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    run(&workspace, &format!("{arguments} --model tiny --model-url {url} --model-timeout 1"))
        .assert_says(3, "--model-timeout");
}

#[test]
fn an_https_endpoint_is_greeted_with_tls() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let first_bytes = thread::spawn(move || {
        let mut bytes = [0; 2];
        listener.accept().unwrap().0.read_exact(&mut bytes).unwrap();
        bytes
    });
    run(&Workspace::new(), &format!("{LARGEST} --technique llm --model tiny --model-url {url}"))
        .assert_says(3, "no answer came from 127.0.0.1:");
    assert_eq!(first_bytes.join().unwrap(), [22, 3], "a TLS handshake record");
}

#[test]
fn a_poor_answer_gives_what_can_be_had_with_a_note() {
    let cut_short = json!({"choices": [{"message": {"content": null}, "finish_reason": "length"}]});
    let answers: [(_, &[u64], _); 4] = [
        (completion("Sure! `temps[0]` is skipped.\n```json\n[99, 5, 5, 0]\n```"), &[5], "left out: 99, 0"),
        (completion("I cannot help with that."), &[], "no list of lines"),
        (completion("[]"), &[], "suspects no line"),
        (response("200 OK", cut_short), &[], "--max-tokens"),
    ];
    let workspace = Workspace::new();
    for (seed, (answer, lines, note)) in answers.into_iter().enumerate() {
        let ran = Endpoint::new(vec![answer]).ask(&workspace, &format!("{LARGEST} --technique llm --seed {seed}"));
        assert_eq!(ran.lines(), lines);
        ran.assert_says(1, note);
    }
}

#[test]
fn a_reasoning_model_gets_only_the_settings_that_it_takes() {
    let unsupported = |name: &str, advice: &str| {
        let message = format!("Unsupported parameter: '{name}' is not supported with this model.{advice}");
        response("400 No", json!({"error": {"message": message, "param": name, "code": "unsupported_parameter"}}))
    };
    let (workspace, arguments) = (Workspace::new(), format!("{LARGEST} --technique llm --top-k 0"));
    let rename = || unsupported("max_tokens", " Use 'max_completion_tokens' instead.");
    Endpoint::new(vec![rename(), unsupported("top_p", "")]).ask(&workspace, &arguments).assert_says(3, "--top-p none");
    let endpoint = Endpoint::new(vec![rename(), completion("[5]")]);
    assert_eq!(endpoint.ask(&workspace, &format!("{arguments} --top-p none --temperature none")).lines(), [5]);
    let last = &endpoint.requests()[1].body;
    assert_eq!(*last, json!({"model": "tiny", "messages": last["messages"], "max_completion_tokens": 66000}));
}

#[test]
fn a_refusal_is_an_error_and_is_not_stored() {
    for (choice, reason) in [
        (json!({"message": {"content": null, "refusal": "I will not."}, "finish_reason": "stop"}), "I will not."),
        (json!({"message": {"content": [{"type": "refusal", "refusal": "No."}]}}), "No."),
        (json!({"message": {"content": "[3"}, "finish_reason": "content_filter"}), "content_filter"),
    ] {
        let (workspace, arguments) = (Workspace::new(), format!("{LARGEST} --technique llm"));
        let answer = json!({"message": {"content": "[5]", "refusal": null}});
        let endpoint = Endpoint::new([choice, answer].map(|it| response("200 OK", json!({"choices": [it]}))).into());
        endpoint.ask(&workspace, &arguments).assert_says(3, &format!("refused to answer: {reason}"));
        assert_eq!(endpoint.ask(&workspace, &arguments).lines(), [5]);
    }
}
