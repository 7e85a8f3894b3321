//! Living knowledge: what a project learns from its runs, and what its agents are then told.

mod files;
mod learning;
mod telemetry;

use serde_json::{Value, json};

use crate::model::{ScriptedModel, Step, call, say};
use crate::project::Project;

const FAILURES: &str = ".reigner/knowledge/common-failures.md";
const PATTERNS: &str = ".reigner/knowledge/success-patterns.md";
const CONVENTIONS: &str = ".reigner/knowledge/project-conventions.md";
const LESSON: &str = "`get_section` failed on an unknown section";

fn project(model: &ScriptedModel) -> Project {
    let project = Project::with_documents(&[("fees.md", "# Fees\n\nThe late fee is $8.\n")]);
    project.use_model(model);
    project
}

fn system(request: &Value) -> &str {
    request["messages"][0]["content"].as_str().unwrap()
}

/// The system prompt of the latest request.
fn prompt(model: &ScriptedModel) -> String {
    system(model.requests().last().unwrap()).to_owned()
}

/// How many tool results the current question has had.
fn results(request: &Value) -> usize {
    let messages = request["messages"].as_array().unwrap().iter().rev();
    messages
        .take_while(|message| message["content"] != "Fee?")
        .filter(|message| message["role"] == "tool")
        .count()
}

fn section(name: &str) -> Step {
    call("get_section", json!({ "entity_id": "fees", "version": "v1", "section": name }))
}

/// It guesses a section twice, lists the documents, reads the right one and answers.
fn guesser() -> ScriptedModel {
    ScriptedModel::with(|request| match results(request) {
        0 | 1 => section("prices"),
        2 => call("list_documents", json!({})),
        3 => section("source.md"),
        _ => say("There is a late fee."),
    })
}

fn talker() -> ScriptedModel {
    ScriptedModel::with(|_| say("Hello."))
}

fn stats(project: &Project) -> Value {
    project.run(&["knowledge", "stats", "--json"]).ok().json()
}
