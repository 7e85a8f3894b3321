//! How the loop runs real tools: at once or in turn, from the cache, under a profile, and page by page.

use std::fs::{self, File};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use axum::Router;
use serde_json::{Value, json};
use tokio::sync::Barrier;

use crate::agent::{QUESTION, harbour, messages, script, session_id, together};
use crate::guests::component;
use crate::model::{ScriptedModel, call, say, serve};
use crate::project::{Project, Run};

/// A server for the `courier` guest, whose tool `look` is read-only and whose `send` is not.
struct Endpoint {
    request: Value,
    visits: Arc<AtomicUsize>,
    _server: tokio::runtime::Runtime,
}

impl Endpoint {
    /// Holds each request until `party` have come or `patience` runs out. Says "met" if another overlapped it.
    fn wire(project: &Project, party: usize, patience: Duration) -> Self {
        let visits = Arc::new(AtomicUsize::new(0));
        let barrier = Arc::new(Barrier::new(party));
        let count = visits.clone();
        let present = Arc::new(AtomicUsize::new(0));
        let (origin, server) = serve(Router::new().fallback(async move || {
            let place = count.fetch_add(1, SeqCst) + 1;
            let found_company = present.fetch_add(1, SeqCst) > 0;
            let _ = tokio::time::timeout(patience, barrier.wait()).await;
            present.fetch_sub(1, SeqCst);
            if found_company || count.load(SeqCst) > place { "met" } else { "alone" }
        }));
        project.write("courier.wasm", component("courier"));
        let entry = format!("{{ use: ./courier.wasm, grant: {{ http: ['{origin}'] }} }}");
        project.edit("reigner.yaml", "custom: []", &format!("custom: [{entry}]"));
        Self { request: json!({ "request": { "url": origin } }), visits, _server: server }
    }

    fn call<'a>(&self, tool: &'a str) -> (&'a str, Value) {
        (tool, self.request.clone())
    }
}

/// One field of every tool result.
fn results(run: &Run, pointer: &str) -> Value {
    run.events_of("tool_result").iter().map(|event| event.pointer(pointer).cloned()).collect()
}

fn search() -> (&'static str, Value) {
    ("bm25_search", json!({ "query": "locker", "top_k": 3 }))
}

#[test]
fn reads_overlap() {
    let project = Project::new();
    let endpoint = Endpoint::wire(&project, 3, Duration::from_secs(20));
    let _model = script(&project, [together(&vec![endpoint.call("look"); 3]), say("Done.")]);
    assert_eq!(results(&project.chat(QUESTION).ok(), "/result/body"), json!(["met", "met", "met"]));
}

#[test]
fn calls_take_turns_if_one_writes_or_parallel_reads_is_off() {
    for (parallel, second) in [(true, "send"), (false, "look")] {
        let project = Project::new();
        project.configure(&format!("settings: {{ parallel_reads: {parallel} }}"));
        let endpoint = Endpoint::wire(&project, 9, Duration::from_millis(500));
        let _model =
            script(&project, [together(&[endpoint.call("look"), endpoint.call(second)]), say("Done.")]);
        assert_eq!(results(&project.chat(QUESTION).ok(), "/result/body"), json!(["alone", "alone"]));
    }
}

#[test]
fn a_repeated_read_is_cached_until_a_write() {
    let (project, _) = harbour();
    let endpoint = Endpoint::wire(&project, 1, Duration::ZERO);
    let reordered = ("bm25_search", json!({ "top_k": 3, "query": "locker" }));
    let turns = [
        together(&[search(), reordered]),
        together(&[endpoint.call("look"), endpoint.call("look"), search()]),
        together(&[endpoint.call("send"), search()]),
        say("Done."),
    ];
    let _model = script(&project, turns);
    let cached = results(&project.chat(QUESTION).ok(), "/cached");
    assert_eq!(cached, json!([false, true, false, false, true, false, false]));
    assert_eq!(endpoint.visits.load(SeqCst), 3);
}

/// Asks two questions in one process.
fn converse(project: &Project) -> Run {
    project.write("questions.txt", "First?\nSecond?\n");
    let questions = File::open(project.path("questions.txt")).unwrap();
    Run::of(project.command(&["chat", "--json"]).stdin(questions)).ok()
}

#[test]
fn the_cache_outlasts_a_question() {
    let (project, _) = harbour();
    let _model = script(&project, (0..2).flat_map(|_| [together(&[search()]), say("Done.")]));
    assert_eq!(results(&converse(&project), "/cached"), json!([false, true]));
}

#[test]
fn a_file_edited_between_two_questions_is_read_again() {
    let project = Project::new();
    project.write("code/tide.txt", "ebb");
    project.configure("role: { file: REIGNER.md }");
    project.configure("tools: { fs: { root: code } }");
    let (file, mut turn) = (project.path("code/tide.txt"), 0);
    let model = ScriptedModel::with(move |_| {
        turn += 1;
        if turn % 2 == 1 {
            return call("fs_read", json!({ "path": "tide.txt" }));
        }
        fs::write(&file, "flood").unwrap();
        say("Done.")
    });
    project.use_model(&model);
    let read = results(&converse(&project), "/result");
    assert!(read[0].to_string().contains("ebb") && read[1].to_string().contains("flood"), "{read}");
}

#[test]
fn an_ingest_clears_the_cache_of_a_running_session() {
    let (project, _) = harbour();
    project.write("library/raw/lockers.md", "# Lockers\n\nA locker is let by the month.\n");
    let (mut ingest, mut turn) = (project.command(&["ingest"]), 0);
    let model = ScriptedModel::with(move |_| {
        turn += 1;
        if turn == 3 {
            Run::of(&mut ingest).ok();
        }
        if turn <= 4 { together(&[search()]) } else { say("Done.") }
    });
    project.use_model(&model);
    let run = project.chat(QUESTION).ok();
    assert_eq!(results(&run, "/cached"), json!([false, true, false, true]));
    assert_eq!(results(&run, "/result/hits/0/path")[1], Value::Null);
    assert_eq!(results(&run, "/result/hits/0/path")[2], "lockers/v1/source.md");
}

#[test]
fn each_round_of_a_resumed_session_has_its_own_profile() {
    let project = Project::new();
    let endpoint = Endpoint::wire(&project, 1, Duration::ZERO);
    let model = script(&project, (0..4).flat_map(|_| [together(&[endpoint.call("send")]), say("Done.")]));
    let id = session_id(&project.chat(QUESTION).ok());
    for (profile, writes, asks) in [("read_only", false, true), ("eval", false, false), ("full", true, true)]
    {
        let before = endpoint.visits.load(SeqCst);
        let run =
            project.run(&["chat", "-p", "Again.", "--json", "--session", &id, "--profile", profile]).ok();
        assert_eq!(run.events()[0]["setup"]["profile"], profile);
        assert_eq!(endpoint.visits.load(SeqCst) > before, writes, "{profile}");
        let tools = model.requests().pop().unwrap()["tools"].as_array().unwrap().clone();
        let offered = |name: &str| tools.iter().any(|tool| tool["function"]["name"] == name);
        assert_eq!(
            [offered("look"), offered("send"), offered("request_clarification")],
            [true, writes, asks]
        );
    }
}

#[test]
fn redacted_pages_join_up_and_leak_no_part_of_a_match() {
    let text: String =
        (0..40).map(|n| format!("Berth {n} is let to holder 123-45-67{n:02} this year.\n\n")).collect();
    let project = Project::with_documents(&[("berths.md", &text)]);
    project.configure(r"plugins: [{ use: pii_redact, config: { patterns: ['holder \d{3}-\d{2}-\d{4}'] } }]");
    let read = |offset: &Value| json!({ "path": "berths/v1/source.md", "offset": offset });
    let whole = project.tool("read_artifact_file", read(&json!(0))).ok().json();
    assert_eq!(whole["content"].as_str().unwrap().matches("[REDACTED]").count(), 40);

    project
        .configure("settings: { nudge_interval: 99, tool_result_char_limits: { read_artifact_file: 450 } }");
    let model = ScriptedModel::with(move |request| {
        let last = request["messages"].as_array().unwrap().last().unwrap();
        match serde_json::from_str::<Value>(last["content"].as_str().unwrap()) {
            Err(_) => call("read_artifact_file", read(&json!(0))),
            Ok(page) if page["has_more"] == true => call("read_artifact_file", read(&page["next_offset"])),
            Ok(_) => say("Done."),
        }
    });
    project.use_model(&model);
    let pages = results(&project.chat(QUESTION).ok(), "/result/content");
    let pages: Vec<_> = pages.as_array().unwrap().iter().map(|page| page.as_str().unwrap()).collect();
    assert!(pages.len() > 4);
    assert_eq!(pages.concat(), whole["content"].as_str().unwrap());
    assert!(!json!(messages(&model, pages.len())).to_string().contains("-45-"));
}
