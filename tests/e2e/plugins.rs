//! Components wired into a project: tools, hooks in order, and the bundled hooks.

use serde_json::json;

use crate::guests::{component, with_manifest};
use crate::model::{ScriptedModel, Step, call, say};
use crate::project::Project;

/// A project with `medley.wasm` as a tool, and as a hook once for each of `configs`.
fn medley(configs: &[&str]) -> Project {
    let project = Project::new();
    project.write("medley.wasm", component("medley"));
    project.edit("reigner.yaml", "custom: []", "custom: [medley.wasm]");
    let hooks: Vec<_> =
        configs.iter().map(|config| format!("{{ use: medley.wasm, config: {{ {config} }} }}")).collect();
    project.configure(&format!("plugins: [{}]", hooks.join(", ")));
    project
}

fn script(project: &Project, steps: impl IntoIterator<Item = Step>) -> ScriptedModel {
    let model = ScriptedModel::start(steps);
    project.use_model(&model);
    model
}

#[test]
fn one_component_serves_as_all_five_things() {
    let project = medley(&["tag: a"]);
    project.configure("role: { skills: [medley.wasm] }");
    project.write("extractors/pipeline.yaml", "loaders: [medley.wasm]\nextractor: medley.wasm\n");
    project.write("library/raw/note.backwards", "noreh");
    project.run(&["ingest"]).ok();
    assert_eq!(
        project.tool("grep_artifact", json!({ "query": "HERON" })).ok().json()["matches"][0]["line"],
        "HERON"
    );
    assert_eq!(project.tool("echo", json!({ "text": "hi" })).ok().json()["said"], "hi <a a>");
    assert_eq!(
        project.tool("load_skill", json!({ "name": "echoing" })).ok().json()["instructions"],
        "Call echo."
    );

    // A changed extractor runs again, although the document has not changed.
    project.run(&["ingest"]).ok().prints("1 skipped");
    project.write("medley.wasm", with_manifest(component("medley"), "name = 'medley'\nversion = '2'"));
    project.run(&["ingest"]).ok().prints("1 document ingested");
}

#[test]
fn arguments_are_checked_against_the_schema_and_results_cut_to_the_tools_budget() {
    let project = medley(&[]);
    project.tool("echo", json!({})).exits(1).prints("text");
    project.tool("echo", json!({ "text": "hi", "times": "twice" })).exits(1).prints("times");
    let run = project.tool("echo", json!({ "text": "hi", "times": 1000 })).ok().prints("hihi");
    assert!(run.stdout.len() <= 520, "{}", run.stdout);
}

#[test]
fn a_wiring_mistake_stops_the_start() {
    let project = medley(&[]);
    project.write("twin.wasm", component("medley"));
    project.edit("reigner.yaml", "[medley.wasm]", "[medley.wasm, twin.wasm]");
    project.chat("Anything?").exits(2).says("`echo`").says("medley.wasm").says("twin.wasm");
    project.edit("reigner.yaml", "twin.wasm", "metrics");
    project.chat("Anything?").exits(2).says("belongs under `plugins`");
    medley(&["tag: a, fail_at: start"]).chat("Anything?").exits(2).says("a broke");
}

#[test]
fn a_tools_result_can_be_cited_but_not_its_echo_of_the_model() {
    let project = medley(&[]);
    let cite = |value| call("register_citation", json!({ "source": "echo", "locator": {}, "value": value }));
    let steps = [
        call("echo", json!({ "text": "It is 999 cm wide." })),
        cite("999 cm"),
        cite("140 cm"),
        say("140 cm [1]."),
    ];
    let _model = script(&project, steps);
    let run = project.chat("How deep?").ok();
    let [citation] = &run.events_of("citation")[..] else { panic!("{run:#?}") };
    assert_eq!((&citation["value"], &citation["grounding"]), (&json!("140 cm"), &json!("tool")));
    assert!(run.events_of("user_query")[0].to_string().contains("sha256:"), "the session records the plugin");
}

#[test]
fn hooks_fold_in_list_order_and_a_denial_costs_one_call() {
    let project = medley(&["tag: a", "tag: b"]);
    let echo = |text| call("echo", json!({ "text": text }));
    let _model = script(&project, [echo("forbidden"), echo("hi"), say("Done.")]);
    let run = project.chat("Say hi.").ok();
    let results = run.events_of("tool_result");
    assert!(results[0]["result"]["error"].as_str().unwrap().contains("not that word"));
    assert_eq!(results[1]["result"]["said"], "hi <a <b a> b>");
    assert_eq!(run.events_of("final_answer")[0]["text"], "Done. a b");
}

#[test]
fn a_failed_transform_ends_the_run_and_a_failed_observer_does_not_stop_the_next() {
    for point in ["before_tool_call", "after_tool_call", "on_final_answer"] {
        let project = medley(&["tag: a, fail_at: on_error", &format!("tag: b, fail_at: {point}")]);
        let _model = script(&project, [call("echo", json!({ "text": "hi" })), say("Unseen.")]);
        let run = project.chat("Say hi.").exits(1).says("a broke").says("b saw the error");
        let error = run.events().pop().unwrap();
        assert!(error["error"].as_str().unwrap().starts_with("plugin: "), "{error}");
        assert!(
            !run.stdout.contains("Unseen") && run.stdout.contains("140 cm") == (point == "on_final_answer")
        );
    }
}

#[test]
fn pii_redact_keeps_a_match_from_the_model_the_reader_and_the_log() {
    let project =
        Project::with_documents(&[("staff.md", "The warden, number 123-45-6789, earns $41,000.\n")]);
    project.configure(r"plugins: [{ use: pii_redact, config: { patterns: ['\b\d{3}-\d{2}-\d{4}\b'] } }]");
    let cite = |value| {
        call("register_citation", json!({ "source": "staff/v1/source.md", "locator": {}, "value": value }))
    };
    let search = call("bm25_search", json!({ "query": "warden" }));
    let model =
        script(&project, [search, cite("The warden earns $42,000"), cite("$41,000"), say("$41,000 [1].")]);
    let run = project.chat("What does the warden earn?").ok().prints("[REDACTED]");
    assert_eq!(run.events_of("final_answer")[0]["metadata"]["unsupported"], json!([]));
    let log =
        project.read(&format!(".reigner/sessions/{}.jsonl", run.events()[0]["session_id"].as_str().unwrap()));
    assert!(![run.stdout, log, json!(model.requests()).to_string()].concat().contains("123-45"));

    project.configure("plugins: [pii_redact]");
    project.chat("Anything?").exits(2).says("patterns");
}

#[test]
fn metrics_spans_reach_the_console_only_when_asked() {
    let project = Project::new();
    project.configure("plugins: [metrics]");
    assert!(!project.tool("list_documents", json!({})).ok().stderr.contains("reigner.tool"));
    let project = project.with_env("OTEL_TRACES_EXPORTER", "console");
    project.tool("list_documents", json!({})).ok().says(r#""name":"reigner.tool.list_documents""#);
}
