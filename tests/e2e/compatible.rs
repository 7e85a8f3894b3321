//! The `openai_compatible` provider, against loopback servers that answer with exact bytes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use crate::model::{ScriptedModel, call, say};
use crate::project::{Project, Run};

const KEY: &str = "sk-test-0123456789abcdef";
/// In place of a response: the server keeps the connection open and says nothing.
const SILENCE: &str = "";
/// Inside a response: the server waits a moment before it goes on.
const PAUSE: char = '\0';

/// A project whose model gives `responses` in order, and then stops listening.
struct Exchange {
    project: Project,
    /// Each request's head, in lower case, and its body.
    requests: Arc<Mutex<Vec<(String, Value)>>>,
}

impl Exchange {
    fn new(model_keys: &str, responses: Vec<String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let project = Project::new().with_env("MY_KEY", KEY).with_env("OPENAI_API_KEY", KEY);
        project.configure(&format!(
            "model: {{ provider: openai_compatible, name: m, base_url: '{url}', {model_keys} }}"
        ));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&requests);
        std::thread::spawn(move || {
            for response in responses {
                let mut stream = listener.accept().unwrap().0;
                let request = read_request(&stream);
                seen.lock().unwrap().push(request);
                for piece in response.split_inclusive(PAUSE) {
                    // The client may hang up first.
                    let _ = stream.write_all(piece.trim_end_matches(PAUSE).as_bytes());
                    if piece.ends_with(PAUSE) {
                        std::thread::sleep(Duration::from_millis(250));
                    }
                }
                if response == SILENCE {
                    let _ = stream.read(&mut [0]);
                }
            }
        });
        Self { project, requests }
    }

    fn ask(&self) -> Run {
        self.project.run(&["chat", "--print", "Hello?"])
    }

    /// Ingests one document with an extractor that calls `model` with these options.
    fn extract(&self, model: &str, options: Value) {
        let extractor = json!({"use": "./asker.wasm", "config": {"complete": options}});
        self.project.write("asker.wasm", crate::guests::component("asker"));
        self.project.write("extractors/pipeline.yaml", format!("extractor: {extractor}\n"));
        self.project.write("library/raw/doc.md", "Ash.");
        self.project.run(&["ingest", "--model", &format!("openai_compatible:{model}")]).ok();
    }

    fn requests(&self) -> Vec<(String, Value)> {
        self.requests.lock().unwrap().clone()
    }
}

fn read_request(stream: &TcpStream) -> (String, Value) {
    let mut reader = BufReader::new(stream);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert!(reader.read_line(&mut head).unwrap() > 0);
    }
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    (head.clone(), serde_json::from_reader(reader.take(length.parse().unwrap())).unwrap())
}

/// `status` may be followed by header lines.
fn http(status: &str, body: impl std::fmt::Display) -> String {
    format!("HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{body}")
}

fn stream(events: &[Value]) -> String {
    http("200 OK", events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>())
}

fn chunk(delta: Value, finish_reason: Option<&str>) -> Value {
    json!({"choices": [{"delta": delta, "finish_reason": finish_reason}]})
}

fn says(text: &str) -> String {
    stream(&[chunk(json!({"content": text}), Some("stop"))])
}

fn calculates(arguments: &str, finish_reason: Option<&str>) -> Value {
    chunk(json!({"tool_calls": [{"function": {"name": "calculate", "arguments": arguments}}]}), finish_reason)
}

#[test]
fn a_key_is_sent_only_when_it_is_named() {
    for (keys, expected) in [("", None), ("api_key_env: MY_KEY", Some(format!("bearer {KEY}")))] {
        let exchange = Exchange::new(keys, vec![says("Hi.")]);
        exchange.ask().ok().prints("Hi.");
        let (head, body) = exchange.requests().remove(0);
        assert!(head.starts_with("post /v1/chat/completions "), "{head}");
        assert_eq!(head.lines().find_map(|line| line.strip_prefix("authorization: ")), expected.as_deref());
        assert_eq!((&body["stream"], body.get("reasoning_effort")), (&json!(true), None));
    }
}

#[test]
fn missing_settings_are_named_before_any_call() {
    let project = Project::new();
    let ask = |model| project.run(&["chat", "--print", "Hello?", "--model", model]).exits(2);
    ask("openai_compatible:m").says("base_url").says("OPENAI_BASE_URL");
    ask("anthropic:claude-sonnet-5").says("ANTHROPIC_API_KEY").says("--model offline");
    project.configure(&format!("model: {{ provider: openai, name: m, api_key_env: {KEY} }}"));
    assert!(!ask("openai:m").says("name of a variable").stderr.contains(KEY));
}

#[test]
fn failures_name_their_cause_and_never_the_key() {
    let error = |message: &str| json!({"error": {"message": message}});
    let relayed =
        |raw: &str| json!({"error": {"message": "Provider returned error", "metadata": {"raw": raw}}});
    let cases = [
        (http("401 No", error(&format!("bad key {KEY}"))), 1, "Check MY_KEY"),
        (http("404 No", "nothing here"), 1, "usually ends in /v1"),
        (http("307 Moved\r\nlocation: /elsewhere", ""), 1, "redirect"),
        (http("429 No", json!({"error": {"type": "insufficient_quota"}})), 1, "quota"),
        (http("429 No\r\nretry-after: 900", error("slow down")), 1, "wait of 900s"),
        (http("503 No\r\nretry-after: 0", error("loading")), 3, "loading"),
        (http("200 OK", "<html>Sign in</html>"), 1, "not JSON"),
        (http("200 OK", "data: {oops}\n\n"), 1, "malformed"),
        (http("200 OK", "{}"), 1, "no message"),
        (http("200 OK", "x".repeat(65 << 20)), 1, "over the limit"),
        (stream(&[chunk(json!({"content": "It"}), None), error("worker died")]), 3, "worker died"),
        (stream(&[chunk(json!({"content": "It"}), None)]), 3, "cut off"),
        (stream(&[chunk(json!({}), Some("content_filter"))]), 1, "refused to answer"),
        (http("400 No", relayed(&error("no such tool type").to_string())), 1, "no such tool type"),
        (http("502 No", relayed("This is over the maximum context limit")), 1, "does not fit"),
    ];
    for (response, tries, cause) in cases {
        let mut responses = vec![response; tries];
        responses.push(says("One try too many."));
        let exchange = Exchange::new("api_key_env: MY_KEY", responses);
        let run = exchange.ask().exits(1).says(cause);
        assert!(!run.stderr.contains(KEY), "{}", run.stderr);
        assert_eq!(exchange.requests().len(), tries, "{cause}");
    }
    Exchange::new("", Vec::new()).ask().exits(1).says("could not connect").says("server is running");
}

#[test]
fn a_silent_server_times_out() {
    let exchange = Exchange::new("", vec![SILENCE.into(), SILENCE.into()]);
    exchange.project.configure("settings: { timeout_seconds: 1 }");
    exchange.ask().exits(1).says("timed out").says("timeout_seconds");
}

#[test]
fn a_reply_that_keeps_coming_may_outlast_the_timeout() {
    let word = format!("data: {}\n\n{PAUSE}", chunk(json!({"content": "la "}), None));
    let exchange = Exchange::new("", vec![http("200 OK", word.repeat(10) + "data: [DONE]\n\n")]);
    exchange.project.configure("settings: { timeout_seconds: 2 }");
    assert_eq!(exchange.ask().ok().stdout.matches("la").count(), 10);
}

#[test]
fn a_stream_that_breaks_is_asked_for_again_and_both_tries_are_counted() {
    let usage = json!({"usage": {"prompt_tokens": 70, "completion_tokens": 5}});
    let overloaded = json!({"error": {"type": "overloaded_error"}});
    let broken = stream(&[chunk(json!({"content": "Half a"}), None), usage.clone(), overloaded]);
    let whole = stream(&[chunk(json!({"content": "Hi."}), Some("stop")), usage]);
    let answer = Exchange::new("", vec![broken, whole])
        .project
        .chat("Hello?")
        .ok()
        .events_of("final_answer")
        .remove(0);
    assert_eq!((&answer["text"], &answer["metadata"]["usage"]["total"]), (&json!("Hi."), &json!(150)));
}

#[test]
fn the_hosts_notices_never_follow_a_tools_result() {
    let sum = || call("calculate", json!({"expression": "2 + 2"}));
    let model = ScriptedModel::start([sum(), sum(), say("Done.")]);
    let project = Project::new();
    project.use_model(&model);
    project.configure("settings: { nudge_interval: 1, max_iterations: 2 }");
    project.chat("Add them.").ok().prints("Done.");
    let requests = model.requests();
    let [nudged, last] = [1, 2].map(|number| requests[number]["messages"].as_array().unwrap());
    assert!(last.starts_with(nudged));
    assert_eq!(
        (&nudged.last().unwrap()["role"], &last.last().unwrap()["role"]),
        (&json!("user"), &json!("user"))
    );
}

#[test]
fn signed_reasoning_goes_back_whole() {
    let details = |block: Value| chunk(json!({"reasoning_details": [block]}), None);
    let encrypted = json!({"type": "reasoning.encrypted", "index": 0, "id": "c1", "data": "c2VjcmV0"});
    let extra = json!({"google": {"thought_signature": "c2ln"}});
    let function = json!({"name": "calculate", "arguments": r#"{"expression": "2+2"}"#});
    let first = stream(&[
        details(json!({"type": "reasoning.text", "index": 0, "text": "Let me", "signature": ""})),
        details(json!({"type": "reasoning.text", "index": 0, "text": " add."})),
        details(json!({"type": "reasoning.text", "index": 0, "signature": "c2ln"})),
        details(encrypted.clone()),
        chunk(json!({"tool_calls": [{"index": 0, "id": "c1", "function": function}]}), None),
        chunk(json!({"tool_calls": [{"index": 0, "extra_content": extra}]}), Some("stop")),
    ]);
    let exchange = Exchange::new("", vec![first, says("Hi.")]);
    assert!(!exchange.project.chat("Hello?").ok().stdout.contains("c2ln"));
    let body = exchange.requests().remove(1).1;
    let [.., turn, _] = &body["messages"].as_array().unwrap()[..] else { panic!("{body}") };
    let joined = json!({"type": "reasoning.text", "index": 0, "text": "Let me add.", "signature": "c2ln"});
    assert_eq!(turn["reasoning_details"], json!([joined, encrypted]));
    assert_eq!(turn["tool_calls"][0]["extra_content"], extra);
}

#[test]
fn a_cap_on_output_goes_by_the_name_that_the_model_takes() {
    let message =
        "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.";
    let refusal = http("400 No", json!({"error": {"message": message}}));
    let busy = http("429 No\r\nretry-after: 0", "slow down");
    for (model, responses, expected) in [
        ("m", vec![says("Hi.")], vec!["max_tokens"]),
        ("gpt-5.5", vec![says("Hi.")], vec!["max_completion_tokens"]),
        ("my-deployment", vec![refusal.clone(), says("Hi.")], vec!["max_tokens", "max_completion_tokens"]),
        (
            "my-deployment",
            vec![busy, refusal, says("Hi.")],
            vec!["max_tokens", "max_tokens", "max_completion_tokens"],
        ),
    ] {
        let exchange = Exchange::new("", responses);
        exchange.extract(model, json!({"max_output_tokens": 50}));
        let requests = exchange.requests();
        let keys = requests.iter().flat_map(|(_, body)| body.as_object().unwrap().keys());
        assert_eq!(keys.filter(|key| key.starts_with("max_")).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_schema_goes_in_the_prompt_of_a_model_without_structured_output() {
    let exchange = Exchange::new("", vec![says(r#"{"leaves": 2}"#)]);
    exchange.project.write("models.yaml", "models: { m: { structured_output: false } }");
    exchange.extract("m", json!({"output_schema": {"type": "object", "required": ["leaves"]}}));
    let body = exchange.requests().remove(0).1;
    assert_eq!(body.get("response_format"), None);
    assert!(body["messages"][0]["content"].as_str().unwrap().contains("leaves"), "{body}");
}

#[test]
fn calls_from_a_cut_off_turn_are_never_run() {
    let calling = |finish_reason| stream(&[calculates(r#"{"expression": "2+2"}"#, finish_reason)]);
    for first in [calling(None), calling(Some("length"))] {
        let exchange = Exchange::new("", vec![first, says("Hi."), says("Hi.")]);
        assert_eq!(exchange.project.chat("Hello?").events_of("tool_call"), [] as [Value; 0]);
        assert!(!exchange.requests().is_empty());
    }
    let run = Exchange::new("", vec![calling(Some("stop")), says("Hi.")]).project.chat("Hello?").ok();
    assert_eq!(run.events_of("tool_result")[0]["result"]["value"], 4.0);
}

#[test]
fn broken_arguments_are_refused_and_replayed_as_valid_json() {
    let first =
        stream(&[chunk(json!({"reasoning_content": "Hmm."}), None), calculates("{2+", Some("tool_calls"))]);
    let exchange = Exchange::new("", vec![first, says("Hi.")]);
    exchange.ask().ok().prints("Hi.");
    let body = exchange.requests().remove(1).1;
    let [.., turn, result] = &body["messages"].as_array().unwrap()[..] else { panic!("{body}") };
    let call = &turn["tool_calls"][0];
    assert_eq!(call["function"]["arguments"], r#"{"invalid_arguments":"{2+"}"#);
    assert_eq!(turn["reasoning_content"], "Hmm.");
    assert_eq!(result["tool_call_id"], call["id"]);
    assert!(result["content"].as_str().unwrap().contains("error"), "{result}");
}

#[test]
fn odd_but_whole_replies_are_read() {
    let text = |text| chunk(json!({"content": text, "reasoning": "secret"}), None);
    let whole =
        json!({"choices": [{"message": {"content": "<think>secret</think>Hi.", "tool_calls": null}}]});
    let noise = "\u{feff}: hello\r\n\r\nevent: ping\ndata: x\n\ndata: {\"new\": 1}\n\n";
    for response in [
        http("200 OK", format!("{whole:#}")),
        http("200 OK", format!("{noise}data: {}\n\ndata: [DONE]", text("Hi."))),
        stream(&[text("<thi"), text("nk>secret</th"), text("ink>\nHi."), chunk(json!({}), Some("stop"))]),
    ] {
        assert_eq!(Exchange::new("", vec![response]).ask().ok().stdout.trim(), "Hi.");
    }
}

#[test]
fn usage_is_priced_from_the_projects_own_file() {
    let usage = json!({"prompt_tokens": 3000, "completion_tokens": 500, "prompt_tokens_details": {"cached_tokens": 1000}});
    let reply =
        stream(&[chunk(json!({"content": "Hi."}), Some("stop")), json!({"choices": [], "usage": usage})]);
    let exchange = Exchange::new("", vec![reply.clone(), reply]);
    let metadata = || exchange.project.chat("Hello?").ok().events_of("final_answer")[0]["metadata"].clone();
    let unpriced = metadata();
    assert_eq!((&unpriced["usage"]["prompt"], &unpriced["usage"]["total"]), (&json!(2000), &json!(3500)));
    assert_eq!(unpriced["cost_usd"], Value::Null);
    exchange.project.write("models.yaml", "models:\n  m:\n    price: { input: 100, output: 400 }\n");
    assert_eq!(metadata()["cost_usd"], 0.5);
    exchange.project.write("models.yaml", "models:\n  m:\n    prise: {}\n");
    exchange.ask().exits(2).says("models.yaml:3");
}

#[test]
fn a_prompt_that_the_server_cut_gets_a_warning() {
    for (prompt_tokens, warns) in [(4096, true), (14_000, false)] {
        let usage = json!({"usage": {"prompt_tokens": prompt_tokens}});
        let exchange =
            Exchange::new("", vec![stream(&[chunk(json!({"content": "Hi."}), Some("stop")), usage])]);
        exchange.project.write("REIGNER.md", "Answer briefly and politely. ".repeat(2000));
        assert_eq!(exchange.ask().ok().stderr.contains("OLLAMA_CONTEXT_LENGTH"), warns);
    }
}
