//! `reigner eval`.

use std::sync::Arc;

use axum::{Json, Router, routing};
use serde_json::{Value, json};

use crate::model::{ScriptedModel, Step, call, say, serve};
use crate::project::{Project, Run};

const PRICES: &str = "prices/v1/source.md";

fn orchard() -> Project {
    Project::with_documents(&[
        ("prices.md", "# Prices\n\nA crate of apples costs $8.\n\nRevenue was 52,640 thousand.\n"),
        ("staff.md", "# Staff\n\nThe pickers eat apples, and start at dawn.\n"),
    ])
}

fn cite(source: &str, value: &str) -> Step {
    call("register_citation", json!({ "source": source, "locator": {}, "value": value }))
}

fn read(path: &str) -> Step {
    call("read_artifact_file", json!({ "path": path }))
}

fn ask_back() -> Step {
    call("request_clarification", json!({ "question": "Which fruit?", "candidates": [] }))
}

fn outage() -> Step {
    Step::Fail(400, json!({ "error": { "message": "out of order" } }))
}

/// Runs the case `one`, with these further keys, against a model that takes these steps.
fn eval(project: &Project, keys: &str, steps: Vec<Step>, flags: &[&str]) -> Run {
    project.write("eval/cases.yaml", format!("cases:\n- {{ id: one, query: 'What is the price?', {keys} }}"));
    let model = ScriptedModel::start(steps);
    project.use_model(&model);
    project.run(&[&["eval"], flags].concat())
}

/// Asserts which checks fail, and that the exit code agrees. Returns the case.
#[track_caller]
fn check(project: &Project, keys: &str, steps: Vec<Step>, failing: &[&str]) -> Value {
    let run = eval(project, keys, steps, &["--json", "--profile", "read_only"]);
    let case = run.exits(i32::from(!failing.is_empty())).json()["cases"][0].clone();
    let failed = case["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "fail");
    assert_eq!(failed.map(|check| check["name"].as_str().unwrap()).collect::<Vec<_>>(), failing, "{case:#}");
    case
}

fn verdict<'a>(case: &'a Value, name: &str) -> &'a Value {
    case["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap()
}

#[test]
fn the_sample_passes_offline() {
    let project = Project::empty();
    project.run(&["init", ".", "--recipe", "document_qa", "--sample"]).ok();
    project.run(&["eval", "--model", "offline"]).exits(1).prints(" 0 passed");
    project.run(&["ingest", "--model", "offline"]).ok();
    project
        .run(&["eval", "--model", "offline"])
        .ok()
        .prints("## Eval results — ")
        .prints("| coverage | entity_resolution | faithfulness | latency_cost | repeated_calls |\n")
        .prints("5 cases · 5 passed · 0 failed")
        .says("Running 5 eval cases…")
        .says("✓ late_fee");
}

#[test]
fn faithfulness_is_the_answer_check_in_every_mode() {
    let project = orchard();
    let invented = || vec![cite("nowhere.md", "$9"), say("$9. [1]"), say("$9. [1]")];
    let case = check(&project, "", vec![cite(PRICES, "$8"), say("$8. [1]")], &[]);
    assert_eq!(verdict(&case, "faithfulness")["status"], "pass");
    let case = check(&project, "", vec![say("It varies.")], &[]);
    assert_eq!(verdict(&case, "faithfulness")["status"], "na");
    let case = check(&project, "", invented(), &["faithfulness"]);
    assert_eq!(verdict(&case, "faithfulness")["detail"], "nothing backs: $9; [1]");

    project.configure("settings: { citations: 'off' }");
    check(&project, "", invented(), &["faithfulness"]);
    let double = call("calculate", json!({ "expression": "8 * 2" }));
    check(&project, "", vec![cite(PRICES, "$8"), double, say("A pair costs $16.")], &[]);
    project.configure("settings: { citations: strict }");
    assert_eq!(check(&project, "", invented(), &["run", "faithfulness"])["answer"], Value::Null);
}

#[test]
fn a_run_with_no_answer_fails_whatever_is_checked() {
    let project = orchard();
    check(&project, "", vec![say("")], &["run"]);
    check(&project, "", vec![ask_back()], &["run"]);
    assert_eq!(check(&project, "", vec![read(PRICES), outage()], &["run"])["tokens"], 110);
    eval(&project, "", vec![outage()], &["--check", "coverage"])
        .exits(1)
        .prints("out of order")
        .says("✗ one");
}

#[test]
fn coverage_counts_only_what_the_model_was_shown() {
    let project = orchard();
    let keys = format!("expected_citations: ['{PRICES}#line=3']");
    let after = |step, failing| check(&project, &keys, vec![step, say("It varies.")], failing);
    after(read(PRICES), &[]);
    after(call("bm25_search", json!({ "query": "crate" })), &[]);
    after(call("grep_artifact", json!({ "query": "crate" })), &[]);
    after(call("bm25_search", json!({ "query": "pickers" })), &["coverage"]);
    after(call("grep_artifact", json!({ "query": "pears", "file_path": PRICES })), &["coverage"]);
    after(call("read_artifact_file", json!({ "path": PRICES, "page": 4 })), &["coverage"]);
    after(call("read_artifact_file", json!({ "path": PRICES, "offset": 9000 })), &["coverage"]);
    after(call("list_documents", json!({})), &["coverage"]);
    let unread =
        [("read_artifact_file", json!({ "path": PRICES })), ("stop", json!({ "reason": "It varies." }))];
    after(Step::Call(unread.map(|(name, args)| (name.to_owned(), args)).into()), &["coverage"]);

    let raw = "expected_citations: [library/raw/prices.md]";
    check(&project, raw, vec![read(PRICES), cite(PRICES, "$8"), say("$8 [1]")], &[]);
    check(&project, raw, vec![cite(PRICES, "$8"), say("$8 [1]")], &["coverage"]);
    let copied = format!("expected_citations: [./library/artifacts/{PRICES}]");
    check(&project, &copied, vec![read(PRICES), say("It varies.")], &[]);
    eval(&project, raw, vec![say("It varies.")], &["--check", "faithfulness"]).ok().says("has no effect");

    let search = || call("bm25_search", json!({ "query": "pickers dawn apples" }));
    after(search(), &[]);
    project.configure("settings: { tool_result_char_limits: { bm25_search: 500 } }");
    after(search(), &["coverage"]);
}

#[test]
fn each_expectation_can_pass_and_fail() {
    let project = orchard();
    let revenue = || vec![cite(PRICES, "52,640 thousand"), say("I think revenue was $52.6 million [1].")];
    check(&project, "expected_answer: [52640, Revenue], forbidden_phrases: [maybe]", revenue(), &[]);
    let keys = "expected_answer: [1], forbidden_phrases: [i THINK]";
    check(&project, keys, revenue(), &["expected_answer", "forbidden_phrases"]);
    check(&project, "max_tokens: 220, max_seconds: 600", revenue(), &[]);
    check(&project, "max_tokens: 219", revenue(), &["latency_cost"]);
    check(&project, "max_seconds: 0.000001", revenue(), &["latency_cost"]);

    check(&project, "expected_clarification: true", vec![ask_back()], &[]);
    check(&project, "expected_clarification: false", vec![ask_back()], &["expected_clarification"]);
    check(
        &project,
        "expected_clarification: true",
        revenue(),
        &["expected_clarification", "entity_resolution"],
    );
    eval(&project, "expected_clarification: true", vec![ask_back(), say("Apples.")], &[])
        .exits(1)
        .says("--profile read_only");

    let search = |args| call("bm25_search", args);
    let twice =
        [json!({ "query": "crate", "top_k": 2 }), json!({ "top_k": 2, "query": "crate" })].map(search);
    check(&project, "", twice.into_iter().chain([say("It varies.")]).collect(), &["repeated_calls"]);
}

#[test]
fn a_usage_error_costs_no_model_call() {
    let project = Project::new();
    let model = ScriptedModel::start([]);
    project.use_model(&model);
    project.run(&["eval"]).exits(2).says("has no cases");
    project.write("eval/cases.yaml", "\u{feff}- id: price\r\n  query: How much?\r\n");
    for (flags, message) in [
        (["--case", "prices"], "`price`"),
        (["--check", "faithfullness"], "faithfulness"),
        (["--profile", "all"], "read_only"),
        (["--concurrency", "0"], "--concurrency"),
        (["--baseline", "absent.json"], "absent.json"),
        (["--baseline", "reigner.yaml"], "cannot be a baseline"),
        (["--junit", "eval"], "cannot write"),
    ] {
        assert_eq!(project.run(&[&["eval"], &flags[..]].concat()).exits(2).says(message).stdout, "");
    }
    project.write("eval/cases.yaml", "- { id: a, query: b }\n- { id: a, query: c }");
    project.run(&["eval"]).exits(2).says("duplicate id `a`");
    project.configure("eval: { cases: other.yaml }");
    project.run(&["eval"]).exits(2).says("other.yaml does not exist");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn flags_outrank_the_configured_checks_and_a_priced_model_shows_its_cost() {
    let project = orchard();
    project.configure("eval: { checks: [repeated_calls, coverage] }");
    eval(&project, "", vec![say("It varies.")], &[]).ok().prints("| Case | repeated_calls | coverage |\n");

    let model = ScriptedModel::start([say("It varies.")]);
    project.use_model(&model);
    project.edit("reigner.yaml", "name: scripted", "name: gpt-5.5");
    let run = project.run(&["eval", "--check", "latency_cost", "--check", "latency_cost"]).ok();
    run.prints("| Case | latency_cost |\n").prints("✓ (110 tok · ").prints("s · $0.0008)");
}

#[test]
fn cases_run_together_and_are_shown_in_order() {
    // Neither request is answered until both have come, so one case at a time would time out.
    let both = Arc::new(tokio::sync::Barrier::new(2));
    let reply = move |Json(body): Json<Value>| async move {
        both.wait().await;
        let question = &body["messages"].as_array().unwrap().last().unwrap()["content"];
        if question == "slow" {
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        }
        let chunk =
            json!({ "choices": [{ "index": 0, "delta": { "content": question }, "finish_reason": "stop" }] });
        ([("content-type", "text/event-stream")], format!("data: {chunk}\n\ndata: [DONE]\n\n"))
    };
    let (origin, _server) = serve(Router::new().route("/chat/completions", routing::post(reply)));
    let project = Project::new();
    project.configure(&format!("model: {{ provider: openai_compatible, name: echo, base_url: '{origin}' }}"));
    project.write(
        "eval/cases.yaml",
        "[{ id: a, query: slow }, { id: b, query: unasked }, { id: c, query: quick }]",
    );

    let results =
        project.run(&["eval", "--json", "--concurrency", "2", "--case", "c", "--case", "a"]).ok().json();
    let answers: Vec<_> = results["cases"].as_array().unwrap().iter().map(|case| &case["answer"]).collect();
    assert_eq!(answers, ["slow", "quick"]);
    assert_ne!(results["cases"][0]["session_id"], results["cases"][1]["session_id"]);
}

#[test]
fn the_report_and_the_junit_file_keep_text_as_text() {
    let project = orchard();
    let steps = vec![read("absent.md"), cite(PRICES, "$8"), say("$8 [1]\n```\n# <b>\u{1b}[m & ]]>")];
    let run = eval(&project, "expected_answer: ['a|<i>\"']", steps, &["--report", "--junit", "out/eval.xml"])
        .exits(1)
        .prints("| one | ✗ — the answer lacks: a\\|\\<i>\" |")
        .prints("````text\n$8 [1]\n```\n# <b>")
        .prints("1. read_artifact_file {\"path\":\"absent.md\"}\n   failed: ")
        .prints("quote found: A crate of apples costs $8.")
        .prints("**Cost**: 330 tok");
    let xml = project.read("out/eval.xml");
    assert!(!run.stdout.contains('\u{1b}') && !xml.contains('\u{1b}'));
    for part in [
        r#"tests="1" failures="1""#,
        r#"message="expected_answer: the answer lacks: a|&lt;i&gt;&quot;""#,
        "# &lt;b&gt;\u{fffd}[m &amp; ]]&gt;</system-out>",
    ] {
        assert!(xml.contains(part), "{part}\n{xml}");
    }
}

#[test]
fn a_baseline_shows_what_got_better_or_worse() {
    let project = Project::new();
    let run = |ids: [&str; 4], steps: [Step; 4], flags: &[&str]| {
        let cases =
            ids.map(|id| format!("- {{ id: {id}, query: Which fruit, expected_answer: [apples] }}\n"));
        project.write("eval/cases.yaml", cases.concat());
        let model = ScriptedModel::start(steps);
        project.use_model(&model);
        project.run(&[&["eval"], flags].concat()).exits(1)
    };
    let right = || say("Apples.");
    let wrong = || say("Pears.");
    let before = run(["up", "down", "same", "old"], [outage(), right(), wrong(), right()], &["--json"]);
    project.write("before.json", &before.stdout);

    let ids = ["up", "down", "same", "young"];
    run(ids, [right(), wrong(), wrong(), right()], &["--baseline", "before.json"])
        .prints("1 better · 1 worse · 1 unchanged")
        .prints("- worse: down (✓ → ✗) · now fails expected_answer")
        .prints("- better: up (✗ → ✓) · no longer fails run, expected_answer")
        .prints("- new: young\n- not run: old");
    let after =
        run(ids, [right(), wrong(), wrong(), right()], &["--baseline", "before.json", "--json"]).json();
    assert_eq!(
        (&after["passed"], &after["n_passed"], &after["n_failed"]),
        (&json!(false), &json!(2), &json!(2))
    );
    assert_eq!(after["baseline"]["worse"][0]["id"], "down");
    assert_eq!(after["baseline"]["before"]["tokens"], 220);
    assert_eq!(after["baseline"]["after"]["tokens"], 330);
}

#[cfg(unix)]
#[test]
fn a_run_that_is_stopped_reports_what_finished_and_keeps_the_old_file_until_then() {
    let project = orchard();
    project
        .write("eval/cases.yaml", "cases:\n- { id: one, query: 'First?' }\n- { id: two, query: 'Second?' }");
    project.write("eval.xml", "the last run");
    let (reached, stalled) = std::sync::mpsc::channel();
    let (release, released) = std::sync::mpsc::channel::<()>();
    let model = ScriptedModel::with(move |body| {
        if body["messages"].to_string().contains("Second?") {
            reached.send(()).unwrap();
            released.recv().ok();
        }
        say("I cannot say.")
    });
    project.use_model(&model);
    let mut command = project.command(&["eval", "--json", "--junit", "eval.xml"]);
    let running =
        command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::null()).spawn().unwrap();
    stalled.recv().unwrap();
    let during = project.read("eval.xml");
    Run::of(std::process::Command::new("kill").args(["-INT", &running.id().to_string()])).ok();
    let output = running.wait_with_output().unwrap();
    drop(release);

    assert_eq!(during, "the last run");
    let results: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        json!([results["cases"][0]["id"], results["not_run"], results["passed"]]),
        json!(["one", ["two"], false])
    );
    assert_eq!(output.status.code(), Some(1));
    assert!(
        project.read("eval.xml").contains(r#"tests="2""#) && project.read("eval.xml").contains("<error ")
    );
}
