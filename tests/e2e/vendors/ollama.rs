//! Ollama's own API, against a server that has its default window and refuses what it would.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::{Json, Router, routing};
use serde_json::{Value, json};

use crate::model::{ScriptedModel, say, serve};
use crate::project::Project;

const QUESTION: &str = "How are the buoys?";

/// A project whose model searches `searches` times and then answers.
struct Ollama {
    project: Project,
    requests: Arc<Mutex<Vec<Value>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Ollama {
    fn start(searches: usize) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&requests);
        let chat = async move |Json(body): Json<Value>| {
            let mut seen = seen.lock().unwrap();
            seen.push(body.clone());
            let search =
                json!({"name": "bm25_search", "arguments": {"query": format!("buoy {}", seen.len())}});
            let message = if seen.len() <= searches {
                json!({"thinking": "Hmm.", "tool_calls": [{"function": search}]})
            } else {
                json!({"content": "Sound."})
            };
            let tokens =
                check(&body).map_err(|why| (StatusCode::BAD_REQUEST, Json(json!({"error": why}))))?;
            let end =
                json!({"done": true, "done_reason": "stop", "prompt_eval_count": tokens, "eval_count": 10});
            Ok::<_, (StatusCode, Json<Value>)>(format!(
                "{}\n{end}\n",
                json!({"message": message, "done": false})
            ))
        };
        let (origin, runtime) = serve(Router::new().route("/api/chat", routing::post(chat)));
        let log = "The buoy was inspected and found sound.\n\n".repeat(200);
        let project = Project::with_documents(&[("log.md", &log)]).with_env("OLLAMA_HOST", &origin);
        // As `init --model ollama:qwen3` writes it, but for the port.
        project.configure(&format!(
            "model: {{ provider: openai_compatible, name: qwen3, base_url: '{origin}/v1' }}"
        ));
        Self { project, requests, _runtime: runtime }
    }
}

/// The prompt's tokens, or why it is refused.
fn check(body: &Value) -> Result<usize, &'static str> {
    let messages = body["messages"].as_array().unwrap();
    let mut calls = messages.iter().filter_map(|message| message["tool_calls"].as_array()).flatten();
    let tokens = json!([messages, body["tools"]]).to_string().len() / 4 + 1;
    if !calls.all(|call| call["function"]["arguments"].is_object()) {
        Err("arguments are not an object")
    } else if body["truncate"] != false {
        Err("a long prompt would be cut")
    } else if tokens as u64 > body["options"]["num_ctx"].as_u64().unwrap_or(4096) {
        Err("the input length exceeds the context length")
    } else {
        Ok(tokens)
    }
}

#[test]
fn a_round_longer_than_the_default_window_keeps_its_question() {
    let ollama = Ollama::start(3);
    let run = ollama.project.chat(QUESTION).ok().prints("Sound.");
    assert_eq!(run.events_of("final_answer")[0]["metadata"]["usage"]["completion"], 40);
    let last = ollama.requests.lock().unwrap().pop().unwrap();
    assert!(check(&last).unwrap() > 4096);
    assert_eq!(last["options"]["num_ctx"], 32_768);
    let [_, question, turn, result, ..] = &last["messages"].as_array().unwrap()[..] else { panic!("{last}") };
    assert_eq!(
        [&question["content"], &turn["thinking"], &result["tool_name"]],
        [QUESTION, "Hmm.", "bm25_search"]
    );
}

#[test]
fn the_agent_budgets_to_the_window() {
    let ollama = Ollama::start(6);
    let run = ollama.project.with_env("OLLAMA_CONTEXT_LENGTH", "10000").chat(QUESTION).ok().prints("Sound.");
    assert!(!run.events_of("compaction").is_empty());
    for request in ollama.requests.lock().unwrap().iter() {
        assert_eq!(request["options"]["num_ctx"], 10_000);
        assert!(check(request).is_ok() && request.to_string().contains(QUESTION));
    }
}

#[test]
fn an_extractor_gets_a_window_that_holds_its_document() {
    let ollama = Ollama::start(0);
    let project = &ollama.project;
    project.write("asker.wasm", crate::guests::component("asker"));
    project.write("extractors/pipeline.yaml", "extractor: { use: ./asker.wasm, config: { complete: {} } }\n");
    project.write("library/raw/log.md", "The buoy was inspected and found sound.\n".repeat(3500));
    project.run(&["ingest"]).ok();
    assert!(check(&ollama.requests.lock().unwrap()[0]).unwrap() > 32_768);
}

#[test]
fn another_server_on_ollamas_port_is_asked_by_chat_completions() {
    let model = ScriptedModel::start([say("Hi.")]);
    let project = Project::new().with_env("OLLAMA_HOST", model.url.trim_end_matches("/v1"));
    project.use_model(&model);
    project.chat("Hello?").ok().prints("Hi.");

    // llama.cpp has `/api/chat` too, as another name for Chat Completions.
    let events = r#"data: {"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop"}]}"#;
    let (origin, _server) = serve(Router::new().fallback(async move || events));
    let project = Project::new().with_env("OLLAMA_HOST", &origin);
    project.configure(&format!("model: {{ provider: openai_compatible, name: m, base_url: '{origin}/v1' }}"));
    project.chat("Hello?").ok().prints("Hi.");
}
