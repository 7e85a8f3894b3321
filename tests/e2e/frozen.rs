//! What each release wrote or built still opens and runs. Nothing in `tests/frozen` is ever edited.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use reigner_core::files::sha256;
use serde_json::{Value, json};

use crate::model::{ScriptedModel, say};
use crate::project::Project;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Every file below `folder`, by its path from there.
pub fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            found.extend(files(&entry.path()).into_iter().map(|(path, content)| (name.join(path), content)));
        } else {
            found.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    found
}

/// A copy of the project `tests/frozen/NAME`.
pub fn thaw(name: &str) -> Project {
    let project = Project::empty();
    for (path, content) in files(&Path::new(ROOT).join("tests/frozen").join(name)) {
        project.write(path.to_str().unwrap(), content);
    }
    project
}

#[test]
fn no_released_wit_file_has_changed() {
    let released = fs::read_to_string(format!("{ROOT}/tests/frozen/wit.sha256")).unwrap();
    assert_ne!(released.lines().count(), 0);
    for (digest, path) in released.lines().map(|line| line.split_once("  ").unwrap()) {
        let now = sha256(&fs::read(Path::new(ROOT).join(path)).unwrap());
        assert_eq!(now, digest, "{path} is released. Put a new interface in a new file");
    }
}

#[test]
fn the_library_of_1_0_is_searched_and_cited_with_its_index_or_without() {
    let project = thaw("1.0");
    for _ in 0..2 {
        assert_eq!(project.search("flour")[0]["source"], "library/raw/monday.notes");
        let citation = &project.chat("What does a sack of flour cost?").ok().events_of("citation")[0];
        assert_eq!((&citation["grounding"], &citation["origin"]["line"]), (&json!("source"), &json!(3)));
        fs::remove_dir_all(project.path("search-index")).unwrap();
    }
    project.run(&["ingest"]).ok().prints("1 skipped");
}

#[test]
fn the_session_of_1_0_is_shown_verified_forked_and_continued() {
    let project = thaw("1.0");
    let listed = project.run(&["session", "list", "--json"]).ok().json();
    let id = listed[0]["session_id"].as_str().unwrap();
    project.run(&["session", "show", id]).ok().prints("$17");
    assert_eq!(project.run(&["session", "verify", id, "--json"]).ok().json()["checked"], 1);
    project.run(&["session", "fork", id]).ok();
    project.run(&["session", "resume", id, "--print", "When does the oven warm up?"]).ok().prints("five");
    assert_eq!(project.run(&["session", "show", id, "--json"]).ok().json()["round_count"], 2);
}

#[test]
fn the_paid_extraction_of_1_0_is_kept_and_its_cited_row_holds_when_the_text_is_loaded_again() {
    let project = thaw("1.0-paid");
    let model = ScriptedModel::with(|_| say("It was $9,340 [1]."));
    project.use_model(&model);
    let entity = "library/artifacts/annual-report-2025-6c8b7882/v1";
    let manifest =
        || serde_json::from_str::<Value>(&project.read(&format!("{entity}/extraction_meta.json"))).unwrap();
    let extraction =
        || ["document_summary", "metadata.json"].map(|name| project.read(&format!("{entity}/{name}")));
    let session_holds = || {
        assert_eq!(project.run(&["session", "verify", "368f258a", "--json"]).ok().json()["checked"], 1);
        let resumed = project.run(&["session", "resume", "368f258a", "--print", "Again?", "--json"]).ok();
        let metadata = &resumed.events_of("final_answer")[0]["metadata"];
        assert_eq!(metadata["unsupported"], json!([]));
        assert_eq!(metadata["sources"][0]["origin"]["page"], 2);
    };
    let paid_for = extraction();
    assert!(manifest()["text"].is_null());
    session_holds();

    let requests = model.requests().len();
    project.run(&["ingest"]).ok();
    assert_eq!(model.requests().len(), requests);
    assert!(manifest()["text"]["fingerprint"].is_string());
    assert_eq!(manifest()["extractor"]["cost_usd"], 0.11);
    assert_eq!(extraction(), paid_for);
    session_holds();
}

#[test]
fn the_library_of_1_1_keeps_its_cells_and_attachments() {
    let project = thaw("1.1/library");
    for _ in 0..2 {
        assert_eq!(project.search("North berth fee")[0]["source"], "library/raw/berths.eml/tariff.csv");
        assert_eq!(project.run(&["session", "verify", "4f3ddea8", "--json"]).ok().json()["checked"], 1);
        let citation =
            &project.chat("How much was spent on new tools in 2024?").ok().events_of("citation")[0];
        assert_eq!((&citation["cell"]["column"], &citation["origin"]["page"]), (&json!("2024"), &json!(2)));
        project.run(&["ingest"]).ok();
    }
}

#[test]
fn the_telemetry_of_1_0_is_read_and_added_to() {
    let project = thaw("1.0");
    let runs = || {
        project.run(&["analyze", "costs", "--since", "36500d", "--stage", "chat", "--json"]).ok().json()["total"]["runs"].take()
    };
    assert_eq!(runs(), 1);
    project.chat("When does the oven warm up?").ok();
    assert_eq!(runs(), 2);
}

#[test]
fn the_lock_file_and_the_components_of_1_0_run() {
    let project = thaw("1.0");
    let lock = project.read("reigner.lock");
    project.run(&["plugin", "sync", "--locked"]).ok();
    let week = json!({ "start": "2025-03-03", "end": "2025-03-09" });
    assert_eq!(project.tool("working_days", week).ok().json()["days"], 5);
    project.tool("load_skill", json!({ "name": "house_style" })).ok().prints("Lead with the figure");
    project.write("library/raw/tuesday.notes", "Sweep the yard.");
    project.run(&["ingest"]).ok().prints("1 document ingested");
    project
        .run(&["chat", "--print", "Sweep what?"])
        .ok()
        .prints("yard")
        .prints("Checked against our documents.");
    assert_eq!(project.read("reigner.lock"), lock);
}

#[test]
fn an_entity_from_a_later_release_is_not_replaced() {
    let project = Project::with_documents(&[("pond.md", "The pond is deep.")]);
    let manifest = "library/artifacts/pond/v1/extraction_meta.json";
    project.write(manifest, r#"{"format": 99}"#);
    project.run(&["ingest"]).exits(1).says("format 99").says("Upgrade reigner");
    assert_eq!(project.read(manifest), r#"{"format": 99}"#);
}
