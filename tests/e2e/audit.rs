//! `plugin audit`.

use serde_json::{Value, json};

use crate::guests::{component, with_manifest};
use crate::project::{Project, Run};

/// The `errand` tools, which ask for state and the library and are granted only state.
fn project() -> Project {
    let project = Project::new();
    install(&project, "1.0.0");
    project.configure("tools: { artifacts: {}, custom: [{ use: ./errand.wasm, grant: { state: true } }] }");
    project
}

fn install(project: &Project, version: &str) {
    let manifest =
        format!("name = 'errand'\nversion = '{version}'\n[requests]\nstate = true\nlibrary = true");
    project.write("errand.wasm", with_manifest(component("errand"), &manifest));
}

fn act(project: &Project, verb: &str, a: &str) -> Run {
    project.tool("act", json!({ "verb": verb, "a": a, "b": "{}" }))
}

/// For each plugin: its name, what it used, and what it was denied.
fn audit(project: &Project) -> Value {
    let report = project.run(&["plugin", "audit", "--json"]).ok().json();
    let counts = |tallies: &Value| -> Value {
        tallies.as_array().unwrap().iter().map(|tally| json!([tally["capability"], tally["count"]])).collect()
    };
    let plugins = report["plugins"].as_array().unwrap().iter();
    plugins
        .map(|plugin| json!([plugin["name"], counts(&plugin["used"]), counts(&plugin["denied"])]))
        .collect()
}

#[test]
fn uses_and_denials_are_summed_over_runs() {
    let project = project();
    assert_eq!(audit(&project), json!([[null, [], []]]));
    project.run(&["plugin", "audit"]).ok().prints("./errand.wasm\nIt has used nothing");

    act(&project, "set", "one").ok();
    act(&project, "set", "two").ok();
    act(&project, "query", "list_documents").exits(1);
    assert_eq!(audit(&project), json!([["errand", [["state", 2]], [["library", 1]]]]));
    project.run(&["plugin", "audit", "errand"]).ok().prints("used     state").prints("denied   library");
    project.run(&["plugin", "audit", "other"]).ok().prints("No use or denial is recorded for `other`.");
}

#[test]
fn each_version_is_counted_apart_and_outlives_its_entry() {
    let project = project();
    act(&project, "set", "one").ok();
    install(&project, "1.1.0");
    act(&project, "set", "one").ok();
    project.configure("tools: {}");
    let once = json!(["errand", [["state", 1]], []]);
    assert_eq!(audit(&project), json!([once, once]));
}
