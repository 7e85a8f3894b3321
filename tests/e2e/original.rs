//! A project that the Python original wrote opens as it is, and loses nothing.

use serde_json::{Value, json};

use crate::frozen::{files, thaw};
use crate::model::{ScriptedModel, call, say};
use crate::project::Project;

const ENTITY: &str = "library/artifacts/plot-rules/v1";

/// The session of three rounds, and its fork.
fn sessions(project: &Project) -> [String; 2] {
    let mut listed = project.run(&["session", "list", "--json"]).ok().json().as_array().unwrap().clone();
    listed.sort_by_key(|meta| meta["parent_id"].is_string());
    assert_eq!(listed[1]["parent_id"], listed[0]["session_id"]);
    [0, 1].map(|at| listed[at]["session_id"].as_str().unwrap().to_owned())
}

#[test]
fn it_is_read_searched_and_forked_with_no_key_and_no_file_changed() {
    let project = thaw("python-0.10");
    let before = files(&project.path(""));
    project.run(&["inspect", "config"]).ok().prints("openai:gpt-5.5");
    project.run(&["inspect", "artifacts"]).ok().prints("plot-rules");
    let hit = &project.search("yearly rents")[0];
    assert_eq!([&hit["path"], &hit["source"]], ["plot-rules/v1/sections/rent", "library/raw/Plot_Rules.md"]);
    project.run(&["chat", "--model", "offline", "--print", "What is the yearly rent?"]).ok().prints("£38");

    let project = thaw("python-0.10");
    let [id, fork] = sessions(&project);
    project.run(&["session", "show", &id]).ok().prints("The rent is £38").prints("Which plot?");
    project.run(&["session", "tree", &fork]).ok().prints(&id[..8]);
    project.run(&["session", "verify", &id]).ok();
    assert_eq!(
        project.run(&["session", "fork", &id, "--at-turn", "2", "--json"]).ok().json()["round_count"],
        2
    );
    project.search("rent");
    let after = files(&project.path(""));
    assert!(before.iter().all(|(path, content)| after.get(path) == Some(content)));
}

#[test]
fn a_session_goes_on_below_its_old_lines() {
    let project = thaw("python-0.10");
    let [id, _] = sessions(&project);
    let log = format!(".reigner/sessions/{id}.jsonl");
    let before = project.read(&log);
    let cite =
        json!({ "source": "plot-rules/v1/metadata.json", "locator": { "field": "rent" }, "value": "£38" });
    let model = ScriptedModel::start([call("register_citation", cite), say("Still £38 [1].")]);
    project.use_model(&model);
    let run = project.run(&["session", "resume", &id, "--print", "And next year?", "--json"]).ok();
    assert_eq!(run.events_of("citation")[0]["grounding"], "artifact");
    assert_eq!(run.events_of("final_answer")[0]["metadata"]["unsupported"], json!([]));
    assert!(model.requests()[0].to_string().contains("How big is it?"));
    assert!(project.read(&log).starts_with(&before));
}

#[test]
fn an_ingest_adds_the_documents_own_words_and_keeps_what_was_paid_for() {
    let project = thaw("python-0.10");
    let manifest = || serde_json::from_str::<Value>(&project.read(&format!("{ENTITY}/extraction_meta.json")));
    let before = files(&project.path(""));
    let paid = manifest().unwrap()["extractor"].take();
    project.run(&["ingest"]).ok().prints("1 skipped");
    assert_eq!(project.search("bonfires")[0]["path"], "plot-rules/v1/source.md");

    let after = files(&project.path(""));
    let changed: Vec<_> = before.keys().filter(|path| after.get(*path) != before.get(*path)).collect();
    assert_eq!(changed, [&std::path::Path::new(ENTITY).join("extraction_meta.json")]);
    let now = manifest().unwrap();
    assert!(paid.as_object().unwrap().iter().all(|(key, value)| now["extractor"][key] == *value), "{now}");
}

#[test]
fn an_entity_follows_its_file_when_that_has_changed_or_gone() {
    let project = thaw("python-0.10");
    project.write("extractors/pipeline.py", "");
    project.write("library/raw/Plot_Rules.md", "A plot costs £40 a year.");
    project.run(&["ingest"]).exits(1).says("it has changed").says("pipeline.py is not run");
    assert!(project.search("yearly rents").is_empty() && project.path(ENTITY).exists());
    project.write("library/raw/shed.md", "The shed is green.");
    std::fs::remove_file(project.path("library/raw/Plot_Rules.md")).unwrap();
    project.run(&["ingest"]).ok().says("gone or renamed: plot-rules/v1");
    project.run(&["ingest", "--prune"]).ok().prints("1 pruned");
}

#[test]
fn a_pattern_names_new_files_in_one_case_and_old_entities_keep_theirs() {
    let project = thaw("python-0.10");
    project.write(
        "extractors/pipeline.yaml",
        "identifiers: { pattern: '(?<entity_id>[A-Za-z]+)', case: upper }",
    );
    project.write("library/raw/shed.md", "The shed is green.");
    project.run(&["ingest"]).ok();
    let entities = project.tool("list_documents", json!({})).ok().json()["entities"].take();
    assert_eq!([&entities[0]["entity_id"], &entities[1]["entity_id"]], ["SHED", "plot-rules"]);
}

#[test]
fn its_escaped_json_is_shown_and_searched_as_text() {
    let args = json!({ "query": "£38", "file_path": "plot-rules/v1/metadata.json" });
    thaw("python-0.10").tool("grep_artifact", args).ok().prints("line_no");
}

#[test]
fn a_version_that_it_adds_later_is_searched() {
    let project = thaw("python-0.10");
    project.write("library/artifacts/.staging/1/sections/rent", "Beehives are free.");
    let manifest = project.read(&format!("{ENTITY}/extraction_meta.json")).replace("v1", "v2");
    project.write("library/artifacts/.staging/1/extraction_meta.json", manifest);
    assert!(project.search("beehives").is_empty());
    let [staged, live] = [".staging/1", "plot-rules/v2"].map(|it| project.path("library/artifacts").join(it));
    std::fs::rename(staged, live).unwrap();
    assert_eq!(project.search("beehives")[0]["path"], "plot-rules/v2/sections/rent");
}
