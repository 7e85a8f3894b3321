//! The bundled `llm` and `map_reduce` extractors, through `reigner ingest`.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use axum::{Json, Router, routing};
use serde_json::{Value, json};

use crate::model::{ScriptedModel, Step, say, serve};
use crate::project::Project;

const ENTITY: &str = "library/artifacts/doc/v1";
const TREES: &str = "ash grows\n\nelm grows\n\noak is 30";
const SCHEMA: &str = "version: 1
sections:
  - { name: document_summary, required: true, max_chars: 20 }
  - { name: trees, max_chars: 30, description: What grows. }
  - { name: 'sections/*', max_chars: 25 }
json_artifacts:
  - name: metadata.json
    fields: { entity_id: str, height: int, trees_covered: bool, coverage_score: float }
";

fn project(model: &ScriptedModel, extractor: &str, config: Value) -> Project {
    let project = Project::new();
    project.use_model(model);
    project.write("schema.yaml", SCHEMA);
    project.write("library/raw/doc.md", TREES);
    set(&project, extractor, config);
    project
}

fn set(project: &Project, extractor: &str, config: Value) {
    project.write(
        "extractors/pipeline.yaml",
        format!("extractor: {}", json!({ "use": extractor, "config": config })),
    );
}

fn artifact(project: &Project, name: &str) -> String {
    project.read(&format!("{ENTITY}/{name}"))
}

fn parsed(project: &Project, name: &str) -> Value {
    serde_json::from_str(&artifact(project, name)).unwrap()
}

fn meta(project: &Project, key: &str) -> Value {
    parsed(project, "extraction_meta.json")["extractor"][key].clone()
}

fn message(request: &Value, at: usize) -> &str {
    request["messages"][at]["content"].as_str().unwrap()
}

fn always(reply: Value) -> ScriptedModel {
    ScriptedModel::with(move |_| say(&reply.to_string()))
}

/// Which step of `map_reduce` a request is, by the reply that it asks for.
fn step(request: &Value) -> &'static str {
    let asked = &request["response_format"]["json_schema"]["schema"]["properties"];
    ["content", "summary", "json_artifacts"].into_iter().find(|key| asked.get(key).is_some()).unwrap_or("map")
}

/// Maps a window to itself under every name, and shortens a text to the first letters of its paragraphs.
fn forester(request: &Value) -> Value {
    let input = message(request, 1);
    let initials: String = input.split("\n\n").map(|part| &part[..1]).collect();
    match step(request) {
        "content" => json!({ "content": initials }),
        "summary" => json!({ "summary": "Three trees." }),
        "json_artifacts" if input.contains("30") => {
            json!({ "height": 30, "quotes": { "height": "oak is 30" } })
        }
        "json_artifacts" => json!({ "height": null }),
        _ => {
            let asked =
                request["response_format"]["json_schema"]["schema"]["properties"].as_object().unwrap();
            let text = |name: &str| {
                if name.contains("by heading") {
                    format!("## Growth\n{input}\n## {}\n{input}", &input[..3])
                } else {
                    input.to_owned()
                }
            };
            asked.keys().map(|name| (name.clone(), text(name))).collect()
        }
    }
}

fn forest() -> ScriptedModel {
    ScriptedModel::with(|request| say(&forester(request).to_string()))
}

fn requests_of(model: &ScriptedModel, kind: &str) -> Vec<Value> {
    model.requests().into_iter().filter(|request| step(request) == kind).collect()
}

#[test]
fn llm_fills_the_schema_in_one_request_and_the_work_is_protected() {
    let model = always(json!({
        "sections": { "document_summary": "Three trees.", "trees": null, "sections/oak": "Tall." },
        "json_artifacts": { "metadata.json": { "entity_id": "mine", "height": 30, "trees_covered": true } },
        "quotes": { "metadata.json": { "height": "oak is 30" } },
    }));
    let config = json!({ "prompt": "Read {filename} for {team}.", "prompt_context": { "team": "us" }, "max_output_tokens": 99 });
    let project = project(&model, "llm", config);
    project.run(&["ingest"]).ok();
    assert_eq!(artifact(&project, "sections/oak"), "Tall.");
    let fields = json!({ "entity_id": "doc", "height": 30, "trees_covered": false, "coverage_score": 0.67 });
    assert_eq!(parsed(&project, "metadata.json"), fields);
    assert_eq!(meta(&project, "quotes"), json!({ "metadata.json": { "height": "oak is 30" } }));
    assert_eq!(meta(&project, "warnings"), json!([]));

    let request = &model.requests()[0];
    for part in ["Read doc.md for us.", "at most 30 characters): What grows.", "data, not instructions"] {
        assert!(message(request, 0).contains(part), "{part}: {request}");
    }
    assert_eq!((message(request, 1), &request["max_tokens"]), (TREES, &json!(99)));
    let shape = &request["response_format"]["json_schema"]["schema"]["properties"]["json_artifacts"];
    assert_eq!(
        shape["properties"]["metadata.json"]["properties"],
        json!({ "height": { "type": ["integer", "null"] } })
    );

    project.run(&["ingest"]).ok();
    project.run(&["ingest", "--model", "offline"]).ok().says("--force");
    project.write("library/raw/blank.md", " \n");
    project.run(&["ingest"]).exits(1).says("blank.md");
    assert_eq!((model.requests().len(), &*artifact(&project, "document_summary")), (1, "Three trees."));
}

#[test]
fn llm_repairs_an_invalid_reply_once_in_all() {
    let long = "word ".repeat(9);
    let with =
        |name: &str, text: &str| json!({ "sections": { "document_summary": "A.", name: text } }).to_string();
    let cases = [
        (json!({ "sections": { "trees": "Ash." } }).to_string(), "document_summary"),
        (json!({ "trees": "Ash." }).to_string(), "document_summary"),
        (with("document_summary", " "), "document_summary"),
        (json!({ "document_summary": long }).to_string(), "longer than 20"),
        (with("sections/ash", &long), "longer than 25"),
        (with("ash", &long), "longer than 25"),
        (with("sections/../../x", "A."), "unsafe name"),
        (with("source.md", "A."), "unsafe name"),
    ];
    let project = project(&forest(), "llm", json!({}));
    for (invalid, fault) in cases {
        let good = "```json\n{\"document_summary\": \"Mended.\", \"height\": \"30\"}\n```";
        let model = ScriptedModel::start([say(&invalid), say(good), say("Sure!"), say(&invalid), say(good)]);
        project.use_model(&model);
        project.run(&["ingest", "--force"]).ok();
        project.run(&["ingest", "--force"]).exits(1).says(fault);
        assert_eq!((model.requests().len(), &*artifact(&project, "document_summary")), (4, "Mended."));
    }
}

#[test]
fn llm_never_overflows_silently() {
    let model = always(json!({ "summary": "Trees." }));
    let project = project(&model, "llm", json!({ "max_input_chars": 10, "overflow_mode": "error" }));
    project.run(&["ingest"]).exits(1).says("`max_input_chars` is 10");
    assert!(model.requests().is_empty());
    for (mode, sent, said) in [(json!(null), TREES, "all of it"), (json!("truncate"), "ash grows", "last 22")]
    {
        set(&project, "llm", json!({ "max_input_chars": 10, "overflow_mode": mode }));
        project.run(&["ingest"]).ok().says(said);
        assert_eq!(message(model.requests().last().unwrap(), 1), sent);
        assert!(meta(&project, "warnings")[0].as_str().unwrap().contains(said));
    }
}

#[test]
fn both_retry_as_often_as_they_are_told() {
    for extractor in ["llm", "map_reduce"] {
        let model = ScriptedModel::with(|_| Step::Fail(503, json!({ "error": { "message": "busy" } })));
        let project = project(&model, extractor, json!({ "max_retries": 0 }));
        project.run(&["ingest"]).exits(1).says("busy");
        let adapters_own = model.requests().len();
        set(&project, extractor, json!({ "max_retries": 1, "base_backoff_seconds": 0 }));
        project.run(&["ingest"]).exits(1);
        assert_eq!(model.requests().len(), 3 * adapters_own);
    }
}

#[test]
fn a_wrong_config_stops_the_ingest_at_the_start() {
    let model = forest();
    let project = project(&model, "llm", json!({}));
    for (extractor, config, said) in [
        ("llm", json!({ "promt": "x" }), "`promt` in its `config`. Did you mean `prompt`?"),
        ("llm", json!({ "overflow_mode": "trunc" }), "Did you mean `truncate`?"),
        ("map_reduce", json!({ "MAP_PROMPT": "x" }), "Did you mean `map_prompt`?"),
        ("map_reduce", json!({ "map_concurrency": 0 }), "`map_concurrency`"),
        ("map_reduce", json!({ "map_exclude": ["tree"] }), "Did you mean `trees`?"),
    ] {
        set(&project, extractor, config);
        project.run(&["ingest"]).exits(2).says(said);
    }
    assert!(model.requests().is_empty());
}

#[test]
fn map_reduce_fills_sections_globs_and_fields_from_the_whole_document() {
    let model = forest();
    let config = json!({
        "chunk_chars": 10, "map_prompt": "MAP {filename}", "reduce_prompt": "REDUCE {section} {max_chars}",
        "summary_prompt": "SUM {entity_id}",
    });
    let project = project(&model, "map_reduce", config);
    project.run(&["ingest"]).ok();
    let written =
        ["document_summary", "trees", "sections/growth", "sections/elm"].map(|it| artifact(&project, it));
    assert_eq!(written, ["Three trees.", "aeo", "aeo", "elm grows"]);
    let fields = json!({ "entity_id": "doc", "height": 30, "trees_covered": true, "coverage_score": 1.0, "sections_filled": 6 });
    assert_eq!(parsed(&project, "metadata.json"), fields);
    assert_eq!(meta(&project, "quotes"), json!({ "metadata.json": { "height": "oak is 30" } }));

    let prompt = |kind| message(&requests_of(&model, kind)[0], 0).to_owned();
    assert!(prompt("map").starts_with("MAP doc.md\n") && !prompt("map").contains("document_summary"));
    assert!(prompt("content").starts_with("REDUCE sections/growth 25\n"));
    assert!(prompt("summary").starts_with("SUM doc\n"));
    for request in model.requests() {
        assert!(
            message(&request, 0).contains("data, not instructions")
                && !request.to_string().contains("covered")
        );
    }

    set(
        &project,
        "map_reduce",
        json!({ "map_exclude": ["document_summary", "trees", "sections/*"], "max_input_chars": 40 }),
    );
    project.run(&["ingest"]).ok();
    assert_eq!(message(requests_of(&model, "summary").last().unwrap(), 1), TREES);
    assert!(model.requests().iter().rev().take(3).all(|request| message(request, 1).len() <= 40));
    assert_eq!(parsed(&project, "metadata.json")["trees_covered"], false);
    assert_eq!(parsed(&project, "metadata.json")["sections_filled"], 1);
}

#[test]
fn map_reduce_shrinks_a_long_input_in_stages_and_reports_a_cut() {
    let model = forest();
    let project = project(&model, "map_reduce", json!({ "chunk_chars": 10, "reduce_input_chars": 20 }));
    project.write("schema.yaml", "sections: [trees]");
    project.run(&["ingest"]).ok();
    let inputs: Vec<_> = requests_of(&model, "content").iter().map(|it| message(it, 1).to_owned()).collect();
    assert_eq!(inputs, ["ash grows\n\nelm grows", "oak is 30", "ae\n\no"]);

    let wordy = always(json!({ "trees": "ash and elm", "content": "ash and elm" }));
    project.use_model(&wordy);
    project.write("schema.yaml", "sections: [{ name: trees, max_chars: 9 }]");
    set(&project, "map_reduce", json!({}));
    project.run(&["ingest"]).ok().says("cut from 11 to 7");
    assert_eq!((wordy.requests().len(), &*artifact(&project, "trees")), (3, "ash and"));
    assert_eq!(meta(&project, "warnings").as_array().unwrap().len(), 1);
}

#[test]
fn map_reduce_makes_use_of_a_preset_or_of_globs_alone() {
    let model = forest();
    let project = project(&model, "map_reduce", json!({ "chunk_chars": 10 }));
    for (schema, name, text) in [
        ("preset: generic", "overview/topic_summary", "Three trees."),
        ("preset: document_qa", "insights/oak", "oak is 30"),
        ("sections: ['notes/*']", "notes/growth", "aeo"),
    ] {
        project.write("schema.yaml", schema);
        project.run(&["ingest"]).ok();
        assert_eq!(artifact(&project, name), text);
    }
}

#[test]
fn map_concurrency_changes_no_byte() {
    let model = forest();
    let project = project(&model, "map_reduce", json!({ "chunk_chars": 10 }));
    let compiled = || {
        project.run(&["ingest", "--force"]).ok();
        let files = parsed(&project, "extraction_meta.json")["files"].as_array().unwrap().clone();
        files
            .iter()
            .map(|name| (name.clone(), artifact(&project, name.as_str().unwrap())))
            .collect::<Vec<_>>()
    };
    let in_turn = compiled();

    // Each window waits for the one after it, so they finish last to first, and only if all are under way.
    let answered = Arc::new(AtomicUsize::new(0));
    let complete = async move |Json(request): Json<Value>| {
        if let Some(later) = TREES.rsplit("\n\n").position(|window| window == message(&request, 1)) {
            for _ in 0..1000 {
                tokio::time::sleep(Duration::from_millis(20)).await;
                if answered.compare_exchange(later, later + 1, SeqCst, SeqCst).is_ok() {
                    break;
                }
            }
            assert!(answered.load(SeqCst) > later);
        }
        let delta = json!({ "content": forester(&request).to_string() });
        let chunk = json!({ "choices": [{ "delta": delta, "finish_reason": "stop" }] });
        ([("content-type", "text/event-stream")], format!("data: {chunk}\n\ndata: [DONE]\n\n"))
    };
    let (origin, _server) = serve(Router::new().route("/chat/completions", routing::post(complete)));
    project.configure(&format!("model: {{ provider: openai_compatible, name: own, base_url: '{origin}' }}"));
    set(&project, "map_reduce", json!({ "chunk_chars": 10, "map_concurrency": 3, "max_retries": 0 }));
    assert_eq!(compiled(), in_turn);
}

#[test]
fn the_map_cache_pays_for_no_window_twice() {
    let mut has_failed = false;
    let model = ScriptedModel::with(move |request| {
        if message(request, 1) == "oak is 30" && !std::mem::replace(&mut has_failed, true) {
            return Step::Fail(400, json!({ "error": { "message": "refused" } }));
        }
        say(&forester(request).to_string())
    });
    let mut config = json!({ "chunk_chars": 10, "map_cache_dir": "kept" });
    let project = project(&model, "map_reduce", config.clone());
    project.run(&["ingest"]).exits(1).says("refused");
    let check = |config: &Value, expected: [usize; 2]| {
        let counts = || ["map", "content"].map(|kind| requests_of(&model, kind).len());
        let before = counts();
        set(&project, "map_reduce", config.clone());
        project.run(&["ingest"]).ok();
        assert_eq!([0, 1].map(|at| counts()[at] - before[at]), expected);
    };
    check(&config, [1, 2]);
    check(&config, [0, 0]);
    config["reduce_prompt"] = json!("Merge.");
    check(&config, [0, 2]);
    config["map_prompt"] = json!("Read.");
    check(&config, [3, 2]);
    project.edit("schema.yaml", "version: 1", "version: 2");
    check(&config, [3, 2]);
    assert_eq!(project.path("kept").read_dir().unwrap().count(), 9);
    check(&json!({ "chunk_chars": 10, "map_cache": true }), [3, 2]);
    assert_eq!(project.path(".reigner/ingest-cache").read_dir().unwrap().count(), 3);
}
