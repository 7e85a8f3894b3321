//! The loop and its sessions, through `chat --print` and `tool call`.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::model::{ScriptedModel, Step, call, say};
use crate::project::{Project, Run};

pub const QUESTION: &str = "What does a mooring cost?";

/// A project with one long document, and the path that cites it.
pub fn harbour() -> (Project, String) {
    let log: String = (0..400).map(|n| format!("Buoy {n} was inspected and found sound.\n\n")).collect();
    let project = Project::with_documents(&[(
        "harbour.md",
        &format!("# Harbour\n\nA mooring costs $1,840 a year.\n\n{log}"),
    )]);
    let path = project.search("mooring")[0]["path"].as_str().unwrap().to_owned();
    (project, path)
}

pub fn script(project: &Project, steps: impl IntoIterator<Item = Step>) -> ScriptedModel {
    let model = ScriptedModel::start(steps);
    project.use_model(&model);
    model
}

pub fn together(calls: &[(&str, Value)]) -> Step {
    Step::Call(calls.iter().map(|(name, args)| ((*name).to_owned(), args.clone())).collect())
}

pub fn sum() -> Step {
    call("calculate", json!({ "expression": "2 + 2" }))
}

fn types(events: &[Value]) -> String {
    events.iter().map(|event| event["type"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

pub fn last(run: &Run) -> Value {
    run.events().pop().unwrap()
}

pub fn messages(model: &ScriptedModel, request: usize) -> Vec<Value> {
    model.requests()[request]["messages"].as_array().unwrap().clone()
}

fn last_message(model: &ScriptedModel, request: usize) -> String {
    messages(model, request).pop().unwrap()["content"].as_str().unwrap().to_owned()
}

pub fn session_id(run: &Run) -> String {
    last(run)["session_id"].as_str().unwrap().to_owned()
}

pub fn resume(project: &Project, id: &str) -> Run {
    project.run(&["chat", "--print", "And then?", "--json", "--session", id])
}

/// A saved log, whose `seq` must have no gap.
pub fn saved(project: &Project, id: &str) -> Vec<Value> {
    let log = project.read(&format!(".reigner/sessions/{id}.jsonl"));
    let events: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.iter().enumerate().all(|(index, event)| event["seq"] == index), "{log}");
    events
}

#[test]
fn a_cited_answer_is_reported_and_saved() {
    let (project, path) = harbour();
    let cite = call("register_citation", json!({ "source": path, "locator": {}, "value": "$1,840" }));
    let model = script(&project, [cite, say("It costs $1,840. [1]")]);
    let run = project.chat(QUESTION).ok();
    assert_eq!(types(&run.events()), "user_query tool_call citation tool_result final_answer");
    let metadata = &last(&run)["metadata"];
    assert_eq!((&metadata["unsupported"], &metadata["usage"]["total"]), (&json!([]), &json!(220)));
    assert_eq!(run.events()[0]["setup"]["model"], "openai_compatible:scripted");

    let tools = model.requests()[0]["tools"].clone();
    let names: Vec<_> = (0..5).map(|index| &tools[index]["function"]["name"]).collect();
    assert_eq!(names, ["save_note", "request_clarification", "stop", "register_citation", "calculate"]);
    assert!(messages(&model, 1).starts_with(&messages(&model, 0)));

    let id = session_id(&run);
    assert_eq!(saved(&project, &id), run.events());
    let meta: Value =
        serde_json::from_str(&project.read(&format!(".reigner/sessions/{id}.meta.json"))).unwrap();
    assert_eq!(
        json!([meta["title"], meta["event_count"], meta["usage"]["total"]]),
        json!([QUESTION, 5, 220])
    );
}

#[test]
fn an_unsupported_answer_gets_one_repair_and_then_the_setting_decides() {
    let project = Project::new();
    let stop = || call("stop", json!({ "reason": "It costs $4,250. [7]" }));
    for answer in [|| say("It costs $4,250. [7]"), stop as fn() -> Step] {
        for (mode, requests, flagged, shown) in
            [("warn", 2, 2, true), ("strict", 2, 2, false), ("off", 1, 0, true)]
        {
            project.configure(&format!("settings: {{ citations: {mode} }}"));
            let model = script(&project, [answer(), answer()]);
            let run = project.chat(QUESTION);
            assert_eq!(model.requests().len(), requests, "{mode}");
            assert_eq!(last(&run)["metadata"]["unsupported"].as_array().unwrap().len(), flagged, "{mode}");
            assert_eq!(run.stdout.contains("It costs"), shown, "{mode}");
            assert_eq!(last_message(&model, requests - 1).contains("$4,250"), requests == 2, "{mode}");
        }
    }
}

#[test]
fn calls_after_a_clarification_are_answered_and_the_reply_continues() {
    let project = Project::new();
    let ask = ("request_clarification", json!({ "question": "Which year?", "candidates": [2023, "2024"] }));
    let model = script(&project, [together(&[ask, ("list_documents", json!({}))]), say("Noted.")]);
    let run = project.chat(QUESTION).exits(2);
    assert_eq!(types(&run.events()), "user_query tool_call tool_result tool_call tool_result clarification");
    assert_eq!(
        json!([last(&run)["candidates"], last(&run)["usage"]["total"]]),
        json!([["2023", "2024"], 110])
    );
    resume(&project, &session_id(&run)[..8]).ok();
    assert!(messages(&model, 1)[2].to_string().contains("Which year?"));
}

#[test]
fn the_last_turn_has_no_tools_and_nudges_come_before_it() {
    let project = Project::new();
    project.configure("settings: { max_iterations: 3, nudge_interval: 2 }");
    let model = script(&project, [sum(), sum(), sum(), say("I could not tell.")]);
    assert_eq!(last(&project.chat(QUESTION).ok())["metadata"]["last_turn"], true);
    assert!(last_message(&model, 2).starts_with("[reigner:nudge]"));
    let forbidden: Vec<_> = model.requests().iter().map(|request| request["tool_choice"] == "none").collect();
    assert_eq!(forbidden, [false, false, false, true]);

    let _model = script(&project, [sum(), sum(), sum(), sum()]);
    let run = project.chat(QUESTION).exits(1);
    assert!(last(&run)["error"].as_str().unwrap().starts_with("max_iterations"));
    assert_eq!(run.events_of("tool_result")[3]["failure"], "not_run");
}

#[test]
fn the_oracle_takes_one_turn_at_its_own_price_and_effort() {
    let project = Project::new();
    let escalate = || call("escalate_to_oracle", json!({ "reason": "It is hard." }));
    let model = script(&project, [escalate(), say("Done.")]);
    let oracle = ScriptedModel::start([sum()]);
    let url = &oracle.url;
    project.configure(&format!(
        "oracle: {{ provider: openai_compatible, model: sage, effort: high, base_url: '{url}' }}"
    ));
    let prices = "models:\n  scripted: { price: { input: 10000, output: 0 } }\n";
    project.write("models.yaml", format!("{prices}  sage: {{ price: {{ input: 0, output: 4000000 }} }}\n"));
    let run = project.chat(QUESTION).ok();
    assert_eq!(run.events_of("oracle")[0]["to_model"], "openai_compatible:sage");
    assert_eq!((model.requests().len(), oracle.requests().len()), (2, 1));
    assert_eq!(oracle.requests()[0]["reasoning_effort"], "high");
    assert!(model.requests()[1].get("reasoning_effort").is_none());
    let cost = last(&run)["metadata"]["cost_usd"].as_f64().unwrap();
    assert!((cost - (1.0 + 40.0 + 1.0)).abs() < 1e-9, "{cost}");

    // With no price for the oracle, the main model's is not passed off as the total.
    project.write("models.yaml", prices);
    let both = script(&project, [escalate(), say("Done."), escalate(), say("Done.")]);
    project.configure(&format!(
        "oracle: {{ provider: openai_compatible, model: sage, base_url: '{}' }}",
        both.url
    ));
    assert_eq!(last(&project.chat(QUESTION).ok())["metadata"]["cost_usd"], Value::Null);

    let run = project.run(&["chat", "--print", QUESTION, "--json", "--profile", "eval"]).ok();
    assert_eq!(run.events_of("tool_result")[0]["failure"], "unknown_tool");
    assert_eq!(both.requests()[3]["model"], "scripted");
}

#[test]
fn a_session_is_not_saved_when_auto_save_is_off() {
    let project = Project::new();
    project.configure("sessions: { auto_save: false }");
    let _model = script(&project, [sum(), say("Done.")]);
    assert_eq!(last(&project.chat(QUESTION).ok())["metadata"]["usage"]["total"], 220);
    assert_eq!(fs::read_dir(project.path(".reigner/sessions")).into_iter().flatten().count(), 0);
}

#[test]
fn errors_in_a_row_abort_and_a_success_starts_the_count_again() {
    let project = Project::new();
    let (unknown, invalid) =
        (|| call("calculat", json!({})), || call("calculate", json!({ "expression": 5 })));
    let model = script(&project, [unknown(), invalid(), sum(), unknown(), invalid(), unknown()]);
    let run = project.chat(QUESTION).exits(1);
    assert!(last(&run)["error"].as_str().unwrap().starts_with("aborted: 3 "));
    assert_eq!((model.requests().len(), &last(&run)["usage"]["total"]), (6, &json!(660)));
    assert!(last_message(&model, 2).starts_with("[reigner:nudge]"));
}

#[test]
fn calls_that_fail_in_one_turn_count_once() {
    let project = Project::new();
    let failing = || together(&vec![("calculat", json!({})); 4]);
    let mixed = together(&[("calculate", json!({ "expression": "1 + 1" })), ("calculat", json!({}))]);
    let _model = script(&project, [failing(), failing(), mixed, failing(), failing(), say("Done.")]);
    assert_eq!(last(&project.chat(QUESTION).ok())["text"], "Done.");
}

#[test]
fn every_property_of_every_tool_has_a_type() {
    let project = Project::new();
    let model = script(&project, [say("Done.")]);
    project.chat(QUESTION).ok();
    for tool in model.requests()[0]["tools"].as_array().unwrap() {
        for (name, property) in tool["function"]["parameters"]["properties"].as_object().unwrap() {
            assert!(!property["type"].is_null(), "{name} of {}", tool["function"]["name"]);
        }
    }
}

#[test]
fn tool_call_validates_and_cuts_as_the_loop_does() {
    let (project, path) = harbour();
    project.tool("calculate", json!({ "expression": 5 })).exits(1).prints("`expression`");
    project.tool("calculat", json!({})).exits(1).prints("unknown tool: calculat").prints("`calculate`");
    project
        .tool("register_citation", json!({ "source": path, "value": "$9,999" }))
        .exits(1)
        .prints("closest");

    project.configure("settings: { tool_result_char_limits: { read_artifact_file: 600 } }");
    let page = |offset: &Value| {
        project.tool("read_artifact_file", json!({ "path": path, "offset": offset })).ok().json()
    };
    let first = page(&json!(0));
    let second = page(&first["next_offset"]);
    assert!(first["_truncated"] == true && first.to_string().len() <= 600);
    let joined = format!("{}{}", first["content"].as_str().unwrap(), second["content"].as_str().unwrap());
    assert!(joined.len() > 500 && project.read(&format!("library/artifacts/{path}")).starts_with(&joined));
}

#[test]
fn a_prompt_that_the_provider_refuses_is_compacted_and_sent_again() {
    let (project, path) = harbour();
    let read = |offset| call("read_artifact_file", json!({ "path": path, "offset": offset }));
    let overflow =
        || Step::Fail(400, json!({ "error": { "code": "context_length_exceeded", "message": "too long" } }));
    let note = call("save_note", json!({ "text": "the buoys are sound" }));
    let model = script(
        &project,
        [note, read(0), read(4000), overflow(), say("All is well."), say("Still."), overflow()],
    );
    let run = project.chat(QUESTION).ok();
    assert_eq!(run.events_of("compaction")[0]["level"], 3);
    let refused = json!(messages(&model, 3)).to_string();
    let sent = json!(messages(&model, 4)).to_string();
    assert!(sent.len() < refused.len() && sent.contains(QUESTION) && sent.contains("the buoys are sound"));

    project.configure("settings: { history_keep_recent: 9 }");
    resume(&project, &session_id(&run)).ok();
    assert!(messages(&model, 5).starts_with(&messages(&model, 4)));
    project.chat(QUESTION).exits(1).prints("could not make the prompt fit");
}

#[test]
fn a_running_session_is_locked_and_a_killed_one_continues() {
    let project = Project::new();
    let ((reached, waiting), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let mut first = Some(sum());
    let stalled = ScriptedModel::with(move |_| {
        first.take().unwrap_or_else(|| {
            reached.send(()).unwrap();
            released.recv().ok();
            say("Too late.")
        })
    });
    project.use_model(&stalled);
    let mut child = project.command(&["chat", "--print", QUESTION]).stdout(Stdio::null()).spawn().unwrap();
    waiting.recv_timeout(std::time::Duration::from_secs(120)).unwrap();
    let file = fs::read_dir(project.path(".reigner/sessions")).unwrap().next().unwrap().unwrap().file_name();
    let id = &file.to_str().unwrap()[..32];
    let _model = script(&project, [say("Back again.")]);
    let refused = resume(&project, id);
    child.kill().unwrap();
    child.wait().unwrap();
    drop(release);
    assert_ne!(refused.says("in use").code, 0);

    let log = project.path(&format!(".reigner/sessions/{id}.jsonl"));
    fs::File::options()
        .append(true)
        .open(log)
        .unwrap()
        .write_all(b"{\"type\":\"tool_call\",\"name\":\"\xc3")
        .unwrap();
    assert_eq!(types(&resume(&project, id).ok().events()), "user_query final_answer");
    assert_eq!(types(&saved(&project, id)), "user_query tool_call tool_result error user_query final_answer");
    assert_eq!(saved(&project, id)[3]["usage"]["total"], 110);
    let meta: Value =
        serde_json::from_str(&project.read(&format!(".reigner/sessions/{id}.meta.json"))).unwrap();
    assert_eq!(meta["usage"]["total"], 220);
}

/// As the Python original writes one, with no result for `stop`, and cut off in its second round.
fn original_log() -> Vec<String> {
    let events = [
        (0, json!({ "type": "user_query", "query": "Who runs the harbour?" })),
        (
            0,
            json!({ "type": "tool_call", "name": "stop", "args": { "reason": "Not known." }, "call_id": "a" }),
        ),
        (
            0,
            json!({ "type": "final_answer", "text": "Not known.", "metadata": { "stop": true, "stop_reason": "stop" } }),
        ),
        (0, json!({ "type": "user_query", "query": "Look again." })),
        (0, json!({ "type": "tool_call", "name": "list_documents", "args": {}, "call_id": "b" })),
    ];
    let line = |(seq, (turn, mut event)): (usize, (u32, Value))| {
        let envelope = json!({ "seq": seq, "session_id": "old", "turn": turn, "ts": "2025-03-01T09:00:00.000001+00:00" });
        event.as_object_mut().unwrap().extend(envelope.as_object().unwrap().clone());
        event.to_string()
    };
    events.into_iter().enumerate().map(line).collect()
}

#[test]
fn a_log_of_the_python_original_continues() {
    let project = Project::new();
    project.write(".reigner/sessions/old.jsonl", original_log().join("\r\n"));
    project.write(".reigner/sessions/older.jsonl", "");
    project.write(
        ".reigner/sessions/old.meta.json",
        r#"{"parent_id": "root", "title": null, "schema_version": 2}"#,
    );
    let model = script(&project, [say("Still not known.")]);
    resume(&project, "old").ok();
    assert_eq!(types(&saved(&project, "old")[4..]), "tool_call tool_result error user_query final_answer");
    assert_eq!(messages(&model, 0)[4]["content"], "Not known.");
    assert!(project.read(".reigner/sessions/old.meta.json").contains(r#""parent_id": "root""#));
}

#[test]
fn a_session_that_cannot_be_opened_is_named_and_left_as_it_was() {
    let project = Project::new();
    let mut lines = original_log();
    lines[1].truncate(20);
    project.write(".reigner/sessions/old.jsonl", lines.join("\n"));
    project.write(".reigner/sessions/other.jsonl", "");
    for (id, cause) in
        [("old", "old.jsonl:2:"), ("o", "ambiguous"), ("new", "not found"), ("../sessions/old", "not found")]
    {
        assert_ne!(resume(&project, id).says(cause).code, 0);
    }
    assert_eq!(project.read(".reigner/sessions/old.jsonl"), lines.join("\n"));
}
