//! The model service as a real extractor meets it, and what an ingest records and protects of its work.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use axum::{Json, Router, routing};
use serde_json::{Value, json};

use crate::guests::{component, with_manifest};
use crate::model::{ScriptedModel, Step, say, serve};
use crate::project::{Project, Run};

const PIPELINE: &str = "extractors/pipeline.yaml";
const ENTITY: &str = "library/artifacts/doc/v1";
const MANIFEST: &str = "name = 'asker'\nversion = '1.0.0'\ndescription = 'Asks.'\n[requests]\n";

/// A project with one document, whose pages are parted by `|`, and the `asker` extractor with this config.
fn project(model: &ScriptedModel, document: &str, config: Value) -> Project {
    let project = Project::new();
    project.use_model(model);
    project.write("asker.wasm", component("asker"));
    project.write("library/raw/doc.md", document);
    set_entry(&project, json!({ "config": config }));
    project
}

fn set_entry(project: &Project, mut entry: Value) {
    entry["use"] = json!("./asker.wasm");
    project.write(PIPELINE, format!("extractor: {entry}\n"));
}

/// The config for a map-reduce of the section `trees`, with `more` options.
fn map_reduce(more: Value) -> Value {
    let mut options = json!({
        "sections": [{ "name": "trees", "max_chars": 20, "description": "What grows." }, { "name": "notes/*" }],
        "map_prompt": "MAP {section_spec} {other}",
        "reduce_prompt": "REDUCE {section} {max_chars}",
        "chunk_chars": 5,
    });
    options.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({ "map_reduce": options })
}

fn message(request: &Value, at: usize) -> &str {
    request["messages"][at]["content"].as_str().unwrap()
}

fn inputs(model: &ScriptedModel) -> Vec<String> {
    model.requests().iter().map(|request| message(request, 1).to_owned()).collect()
}

/// Maps a window to itself, and reduces fragments to their first letters.
fn echo(request: &Value) -> Value {
    let input = message(request, 1);
    if message(request, 0).starts_with("MAP") {
        json!({ "trees": input, "undeclared": "x" })
    } else {
        json!({ "content": input.split("\n\n").map(|part| &part[..1]).collect::<String>() })
    }
}

fn echoing() -> ScriptedModel {
    ScriptedModel::with(|request| say(&echo(request).to_string()))
}

/// What the service returned to the guest.
fn returned(project: &Project) -> Value {
    extractor_block(project)["returned"].clone()
}

fn extractor_block(project: &Project) -> Value {
    serde_json::from_str::<Value>(&project.read(&format!("{ENTITY}/extraction_meta.json"))).unwrap()["extractor"].clone()
}

fn report(run: &Run) -> Value {
    run.events().into_iter().find_map(|event| event.get("report").cloned()).unwrap()
}

fn refusal(status: u16, message: &str) -> Step {
    Step::Fail(status, json!({ "error": { "message": message } }))
}

/// Makes a server with its own timing and finish reasons the project's model.
fn use_server<F>(project: &Project, reply: impl Fn(Value) -> F + Clone + Send + Sync + 'static) -> impl Sized
where
    F: Future<Output = (String, &'static str)> + Send + 'static,
{
    let complete = async move |Json(request): Json<Value>| {
        let (text, finish) = reply(request).await;
        let chunk = json!({ "choices": [{ "delta": { "content": text }, "finish_reason": finish }] });
        ([("content-type", "text/event-stream")], format!("data: {chunk}\n\ndata: [DONE]\n\n"))
    };
    let (origin, server) = serve(Router::new().route("/chat/completions", routing::post(complete)));
    project.configure(&format!("model: {{ provider: openai_compatible, name: own, base_url: '{origin}' }}"));
    server
}

#[test]
fn a_reply_is_repaired_once_and_its_cost_is_recorded() {
    let model = ScriptedModel::start([say("Sure!"), say("```json\n{\"n\": 2}\n```"), say("{}"), say("{}")]);
    let schema = json!({ "type": "object", "required": ["n"] });
    let project = project(&model, "Ash.", json!({ "complete": { "output_schema": schema } }));
    project.write("models.yaml", "models:\n  scripted: { price: { input: 1000, output: 10000 } }\n");

    let run = project.run(&["ingest", "--json"]).ok();
    let block = extractor_block(&project);
    assert_eq!(block["returned"]["text"], r#"{"n":2}"#);
    assert_eq!(block["returned"]["meta"]["usage"]["total"], 220);
    let bill = ["model", "tokens_in", "tokens_out", "cost_usd"].map(|key| block[key].clone());
    assert_eq!(json!(bill), json!(["openai_compatible:scripted", 200, 20, 0.4]));
    assert_eq!(report(&run)["total_cost_usd"], 0.4);
    let repair = &model.requests()[1];
    assert_eq!([0, 1, 2].map(|at| message(repair, at)), ["Summarise.", "Ash.", "Sure!"]);

    let failed = project.run(&["ingest", "--json", "--force"]).exits(1).prints("does not fit its schema");
    assert_eq!(report(&failed)["total_tokens"], 220);
    assert_eq!(model.requests().len(), 4);
}

#[test]
fn only_a_granted_and_requested_model_is_reached() {
    let model = ScriptedModel::with(|_| say("Fine."));
    let project = project(&model, "Ash.", json!({ "complete": {} }));
    project.write("asker.wasm", with_manifest(component("asker"), MANIFEST));
    project.run(&["ingest"]).exits(1).says("plugin `asker` may not");

    project.write("library/raw/doc.ask", "Ash.");
    project.write("asker.wasm", component("asker"));
    project.write(PIPELINE, "loaders: [{ use: ./asker.wasm, config: { complete: {} } }]");
    let run = project.run(&["ingest"]).exits(1).says("plugin `asker` may not").says("only an extractor");
    assert!(!run.stderr.contains("model: true"), "no grant would help: {}", run.stderr);
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn the_budget_and_the_cap_on_requests_stop_a_call() {
    let model = ScriptedModel::with(|_| say("Fine."));
    let project = project(&model, "Ash.", json!({}));
    let grant = json!({ "model": { "max_tokens": 200 } });
    set_entry(&project, json!({ "config": { "complete": {}, "times": 5 }, "grant": grant }));
    project.run(&["ingest"]).exits(1).says("max_tokens");
    assert_eq!(model.requests().len(), 2);

    set_entry(&project, json!({ "config": { "complete": {}, "times": 5000 } }));
    project.run(&["ingest"]).exits(1).says("1000 requests");
    assert_eq!(model.requests().len(), 1002);

    project.write("library/raw/doc.md", "birch".repeat(2000));
    set_entry(&project, json!({ "config": map_reduce(json!({})) }));
    project.run(&["ingest"]).exits(1).says("chunk_chars");
    assert_eq!(model.requests().len(), 1002);
}

#[test]
fn a_transient_error_is_retried_off_the_guests_clock_and_another_is_not() {
    // The adapter makes three tries of its own.
    let busy = || refusal(503, "busy");
    let model = ScriptedModel::start([busy(), busy(), busy(), say("Fine."), refusal(400, "no such model")]);
    let project = project(&model, "Ash.", json!({}));
    let config = json!({ "complete": { "base_backoff_seconds": 3 } });
    set_entry(&project, json!({ "config": config, "limits": { "timeout_seconds": 2 } }));
    project.run(&["ingest"]).ok();
    assert_eq!(returned(&project)["text"], "Fine.");
    project.run(&["ingest", "--force"]).exits(1).says("no such model");
    assert_eq!(model.requests().len(), 5);
}

#[test]
fn a_cut_off_reply_is_an_error() {
    let project = project(&echoing(), "Ash.", json!({ "complete": {} }));
    let _server = use_server(&project, async |_| ("The first half".to_owned(), "length"));
    project.run(&["ingest"]).exits(1).says("doc.md").says("cut off");
    assert!(!project.path(ENTITY).exists());
}

#[test]
fn every_page_is_read_and_a_long_input_is_reduced_in_stages() {
    let model = echoing();
    let project = project(&model, "ash| |elm fir oak||yew", map_reduce(json!({ "reduce_input_chars": 13 })));
    project.run(&["ingest"]).ok();
    let stages = ["ash\n\nelm\n\nfir", "oak\n\nyew", "aef\n\noy"];
    assert_eq!(inputs(&model), [&["ash", "elm", "fir", "oak", "yew"][..], &stages].concat());
    assert_eq!(returned(&project), json!({ "trees": "ao" }));
    let requests = model.requests();
    assert!(
        message(&requests[0], 0).starts_with("MAP - trees (at most 20 characters): What grows. {other}\n")
    );
    assert!(message(&requests[7], 0).starts_with("REDUCE trees 20\n"));
}

#[test]
fn a_lone_fragment_that_fits_and_an_empty_document_need_no_more_requests() {
    let model = echoing();
    let project = project(&model, "ash", map_reduce(json!({})));
    project.run(&["ingest"]).ok();
    assert_eq!(returned(&project), json!({ "trees": "ash" }));
    project.write("library/raw/doc.md", "| |");
    project.run(&["ingest"]).ok();
    assert_eq!(returned(&project), json!({}));
    assert_eq!(inputs(&model), ["ash"]);
}

#[test]
fn a_long_section_is_asked_for_again_and_then_cut_at_a_word_with_a_warning() {
    let long = "alder birch cedar damson elder";
    let [mapped, merged] = ["trees", "content"].map(|key| json!({ key: long }).to_string());
    let model = ScriptedModel::start([say(&mapped), say(&merged), say(&merged)]);
    let project = project(&model, "ash", map_reduce(json!({})));
    project.run(&["ingest"]).ok().says("doc.md").says("`trees` was cut from 30 to 17");
    assert_eq!(returned(&project), json!({ "trees": "alder birch cedar" }));
    assert!(message(&model.requests()[2], 3).contains("at most 20"));
}

#[test]
fn windows_overlap_in_time_and_keep_their_order() {
    let config = map_reduce(json!({ "map_concurrency": 3, "reduce": false }));
    let project = project(&echoing(), "ash|elm|fir|oak", config);
    let arrived = Arc::new(AtomicUsize::new(0));
    // The first window is answered only once the last has been sent.
    let _server = use_server(&project, move |request| {
        let arrived = Arc::clone(&arrived);
        async move {
            arrived.fetch_add(1, SeqCst);
            while message(&request, 1) == "ash" && arrived.load(SeqCst) < 4 {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            (echo(&request).to_string(), "stop")
        }
    });
    project.run(&["ingest"]).ok();
    assert_eq!(returned(&project), json!({ "trees": ["ash", "elm", "fir", "oak"] }));
}

#[test]
fn after_a_failure_started_windows_are_cached_and_no_other_starts() {
    let config = map_reduce(json!({ "map_concurrency": 3, "map_cache": true }));
    let project = project(&echoing(), "ash|elm|fir|oak", config);
    let requests = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&requests);
    let _server = use_server(&project, move |request| {
        counted.fetch_add(1, SeqCst);
        async move {
            if message(&request, 1) == "fir" {
                return (String::new(), "length");
            }
            tokio::time::sleep(Duration::from_secs(2)).await;
            (
                if message(&request, 1) == "ash" { "No.".to_owned() } else { echo(&request).to_string() },
                "stop",
            )
        }
    });
    project.run(&["ingest"]).exits(1).says("is not JSON");
    assert_eq!(requests.load(SeqCst), 4, "three windows and one repair");
    assert_eq!(fs::read_dir(project.path(".reigner/ingest-cache")).unwrap().count(), 1);
}

#[test]
fn the_map_cache_pays_for_a_window_once_for_each_model() {
    let model = echoing();
    let mut config = map_reduce(json!({ "reduce": false }));
    config["map_cache_dir"] = json!("maps");
    let project = project(&model, "ash|elm", config);
    let requests_after = |args: &[&str]| {
        project.run(&[&["ingest"], args].concat()).ok();
        assert_eq!(returned(&project), json!({ "trees": ["ash", "elm"] }));
        model.requests().len()
    };
    assert_eq!(requests_after(&[]), 2);
    project.edit(PIPELINE, "REDUCE", "MERGE");
    assert_eq!(requests_after(&[]), 2);
    let block = extractor_block(&project);
    assert_eq!((&block["model"], &block["tokens_in"]), (&json!("openai_compatible:scripted"), &json!(0)));
    fs::write(fs::read_dir(project.path("maps")).unwrap().next().unwrap().unwrap().path(), "{\"for").unwrap();
    assert_eq!(requests_after(&["--force"]), 3);
    assert_eq!(requests_after(&["--model", "openai_compatible:other"]), 5);
}

/// The scripted model says that it read 100 tokens, whatever it was sent.
#[test]
fn the_map_cache_keeps_nothing_from_a_prompt_that_the_server_cut() {
    let model = ScriptedModel::with(|_| say(r#"{"trees": "Ash."}"#));
    let mut config = map_reduce(json!({ "chunk_chars": 20_000 }));
    config["map_cache_dir"] = json!("windows");
    let project = project(&model, &"Ash and elm. ".repeat(1000), config);
    project.run(&["ingest"]).ok().says("cut the prompt");
    assert!(!project.path("windows").exists());
}

#[test]
fn paid_work_is_redone_only_for_a_change_that_the_project_made() {
    let model = ScriptedModel::with(|_| say("Fine."));
    let project = project(&model, "Ash.", json!({ "complete": {} }));
    let models_after = |args: &[&str]| {
        let before = model.requests().len();
        project.run(&[&["ingest"], args].concat()).ok();
        json!(model.requests()[before..].iter().map(|request| &request["model"]).collect::<Vec<_>>())
    };
    assert_eq!(models_after(&[]), json!(["scripted"]));
    assert_eq!(models_after(&[]), json!([]));

    let manifest = format!("{ENTITY}/extraction_meta.json");
    let text = serde_json::from_str::<Value>(&project.read(&manifest)).unwrap()["text"].take();
    project.edit(&manifest, text["fingerprint"].as_str().unwrap(), "of an earlier loader");
    assert_eq!(models_after(&[]), json!([]));
    project.write("asker.wasm", with_manifest(component("asker"), &format!("{MANIFEST}model = true\n")));
    assert_eq!(models_after(&[]), json!(["scripted"]));
    project.write(PIPELINE, project.read(PIPELINE) + "model: openai_compatible:second\n");
    assert_eq!(models_after(&[]), json!(["second"]));
    assert_eq!(models_after(&["--model", "openai_compatible:third"]), json!(["third"]));

    project.run(&["ingest", "--model", "offline"]).ok().says("--force");
    assert_eq!(extractor_block(&project)["model"], "openai_compatible:third");
    project.run(&["ingest", "--model", "offline", "--force"]).ok();
    assert_eq!(extractor_block(&project)["model"], Value::Null);
}

#[test]
fn a_missing_key_matters_only_to_an_extractor_that_needs_it() {
    let project = project(&echoing(), "Ash.", json!({}));
    project.configure("model: { provider: openai, name: gpt-5.5 }");
    project.run(&["ingest"]).ok();
    assert_eq!(extractor_block(&project)["model"], Value::Null);
    project.run(&["ingest", "--model", "anthropic:other"]).ok().prints("1 skipped");

    set_entry(&project, json!({ "config": { "complete": {} } }));
    project.run(&["ingest"]).exits(1).says("doc.md").says("OPENAI_API_KEY");
    project.write("asker.wasm", with_manifest(component("asker"), &format!("{MANIFEST}model = true\n")));
    project.run(&["ingest"]).exits(2).says("OPENAI_API_KEY");
    project.run(&["ingest", "--dry-run"]).ok();
    project.configure("model: { provider: offline }");
    project.run(&["ingest"]).exits(1).says("needs a real model");
}
