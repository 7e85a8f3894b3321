//! What an ingest pays for: limits, budgets, estimates, and extractions that are kept.

use std::fs;

use serde_json::json;

use crate::model::{ScriptedModel, say};
use crate::project::Project;

const SCHEMA: &str = "version: 1
sections: [{ name: document_summary, required: true }]
json_artifacts: [{ name: metadata.json, fields: { entity_id: str } }]
";
/// Each scripted reply costs $1.
pub const PRICES: &str = "models: { scripted: { price: { input: 0, output: 100000 } } }";

pub fn paid(names: &[&str]) -> (Project, ScriptedModel) {
    let reply =
        json!({ "sections": { "document_summary": "Trees." }, "json_artifacts": { "metadata.json": {} } });
    let model = ScriptedModel::with(move |_| say(&reply.to_string()));
    let project = Project::new();
    project.use_model(&model);
    project.write("schema.yaml", SCHEMA);
    project.write("extractors/pipeline.yaml", "extractor: { use: llm }");
    names.iter().for_each(|name| project.write(&format!("library/raw/{name}.md"), format!("Tree {name}.\n")));
    (project, model)
}

#[test]
fn a_repeated_limit_gets_past_a_damaged_file_and_prunes_last() {
    let project = Project::with_documents(&[("z.md", "Yew.\n")]);
    fs::remove_file(project.path("library/raw/z.md")).unwrap();
    for (name, text) in [("a.md", ""), ("b.md", "Birch.\n"), ("c.md", "Cedar.\n")] {
        project.write(&format!("library/raw/{name}"), text);
    }
    let flags = ["ingest", "--limit", "1", "--prune", "--on-error", "dead_letter"];
    project.run(&flags).exits(1).prints("1 document ingested").prints("1 not reached");
    assert!(project.path("library/artifacts/z").exists() && project.path("dead/a/error.json").exists());
    project.run(&flags).exits(1).prints("1 document ingested").prints("1 pruned");
    project.write("library/raw/a.md", "Alder.\n");
    project.run(&flags).ok();
    assert!(!project.path("dead/a").exists());
}

#[test]
fn a_budget_holds_under_concurrency_and_keeps_what_is_done() {
    let (project, model) = paid(&["a", "b", "c", "d", "e"]);
    project.run(&["ingest", "--max-cost", "2"]).exits(2).says("models.yaml");
    project.write("models.yaml", PRICES);
    project
        .run(&["ingest", "--max-cost", "2"])
        .exits(1)
        .says("budget")
        .prints("3 not reached")
        .prints("$2.00");
    assert_eq!(model.requests().len(), 2);
    project.run(&["ingest"]).ok().prints("3 documents ingested, 2 skipped");
}

#[test]
fn every_ingest_names_the_file_whose_prompt_was_cut() {
    // The scripted model reports that it read 100 tokens, however long the prompt.
    let (project, model) = paid(&[]);
    project.write("library/raw/long.md", "The alder is tall.\n".repeat(1000));
    let warning = "library/raw/long.md: the model's server cut the prompt";
    project.run(&["ingest"]).ok().says(warning);
    project.run(&["ingest"]).ok().prints("1 skipped").says(warning);
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_dry_run_prices_the_work_with_no_key() {
    let (project, _model) = paid(&["a"]);
    let estimate = |model| {
        project.run(&["ingest", "--dry-run", "--json", "--model", model]).ok().events()[0]["estimate"].clone()
    };
    let unpriced = estimate("openai:scripted");
    assert!(unpriced["tokens_in"].as_u64() > Some(0) && unpriced.get("cost_usd").is_none());
    project.write("models.yaml", PRICES);
    assert!(estimate("openai:scripted")["cost_usd"].as_f64() > Some(0.0));
}

#[test]
fn a_rename_or_a_retry_setting_is_not_paid_for() {
    let (project, model) = paid(&["ash"]);
    project.run(&["ingest"]).ok();
    let fields = project.read("library/artifacts/ash/v1/metadata.json");
    project.write("extractors/pipeline.yaml", "extractor: { use: llm, config: { max_retries: 1 } }");
    project.run(&["ingest", "--dry-run"]).ok().prints("skipped as unchanged");
    fs::rename(project.path("library/raw/ash.md"), project.path("library/raw/elm.md")).unwrap();
    project.run(&["ingest", "--prune"]).ok().prints("1 pruned");
    assert_eq!(project.read("library/artifacts/elm/v1/metadata.json"), fields.replace("ash", "elm"));
    project.edit(
        "extractors/pipeline.yaml",
        "extractor:",
        "identifiers: { pattern: '(?<entity_id>el)' }\nextractor:",
    );
    project.run(&["ingest", "--prune"]).ok().prints("1 pruned");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn an_entity_of_the_python_original_keeps_its_name_and_gains_its_text() {
    let (project, model) = paid(&["Old Oak"]);
    let manifest = json!({
        "schema_version": "1", "written_at": "2025-01-01T00:00:00+00:00", "files": ["document_summary"],
        "identifiers": { "entity_id": "old-oak", "version": "v1" },
        "extractor": { "model": "openai:earlier", "source_hash": "5e559b3c204a63fd081a9551fbf508bf446289d738aada47a26f17f36fc4fb7b" },
    });
    project.write("library/artifacts/old-oak/v1/extraction_meta.json", manifest.to_string());
    project.write("library/artifacts/old-oak/v1/document_summary", "Paid for.");
    for _ in 0..2 {
        project.run(&["ingest", "--prune"]).ok().prints("0 documents ingested, 1 skipped as unchanged in");
    }
    assert_eq!(project.read("library/artifacts/old-oak/v1/document_summary"), "Paid for.");
    assert!(project.read("library/artifacts/old-oak/v1/source.md").contains("Tree Old Oak."));
    assert!(model.requests().is_empty());
}

#[test]
fn paid_work_follows_a_rename_whatever_the_extractor_and_is_never_discarded_in_silence() {
    let (project, model) = paid(&["ash", "oak", "yew"]);
    project.write("schema.yaml", "sections: [document_summary]\njson_artifacts: [{ name: metadata.json }]");
    project.write("models.yaml", PRICES);
    project.run(&["ingest"]).ok();
    let rename = |from: &str, to: &str| {
        fs::rename(
            project.path(&format!("library/raw/{from}.md")),
            project.path(&format!("library/raw/{to}.md")),
        )
    };
    rename("ash", "elm").unwrap();
    let run = project.run(&["ingest", "--prune", "--model", "offline"]).ok().prints("pruned ash/v1");
    assert!(!run.stderr.contains("discarded"), "{}", run.stderr);
    assert_eq!(project.read("library/artifacts/elm/v1/document_summary"), "Trees.");
    assert!(!project.read("library/artifacts/elm/v1/metadata.json").contains("ash"));

    // Each takes the name that the other had.
    [("elm", "spare"), ("oak", "elm"), ("spare", "oak")]
        .iter()
        .for_each(|(from, to)| rename(from, to).unwrap());
    project.run(&["ingest"]).ok();
    assert_eq!(model.requests().len(), 3);

    fs::remove_file(project.path("library/raw/yew.md")).unwrap();
    project.run(&["ingest", "--prune"]).ok().says("discarded 1 paid extraction").says("$1.00");
    let force = ["ingest", "--force", "--model", "offline"];
    project.run(&[&force[..], &["--dry-run"]].concat()).ok().prints("would discard 2 paid extractions");
    project.run(&force).ok().says("discarded 2 paid extractions").says("$2.00");
}

#[test]
fn the_text_is_loaded_again_for_free() {
    let (project, model) = paid(&["ash"]);
    project.run(&["ingest"]).ok();
    let path = "library/artifacts/ash/v1/source.md";
    let text = project.read(path);
    project.write("library/artifacts/ash/v1/notes.txt", "Mine.");
    for damaged in [text.replace("ash", "oak"), "\0".repeat(text.len())] {
        let modified = fs::metadata(project.path(path)).unwrap().modified().unwrap();
        project.write(path, damaged);
        fs::File::options().write(true).open(project.path(path)).unwrap().set_modified(modified).unwrap();
        project.run(&["ingest"]).ok().prints("1 of them only loaded again");
        assert_eq!(project.read(path), text);
    }

    project.write("library/raw/ash.md", "Tree ash.\r\n");
    project.run(&["ingest"]).ok().prints("1 skipped");
    project.edit(
        "extractors/pipeline.yaml",
        "extractor:",
        "loaders: [{ use: text, config: { encoding: latin1 } }]\nextractor:",
    );
    project.run(&["ingest", "--dry-run"]).ok().prints("its text is loaded again");
    project.run(&["ingest"]).ok();
    assert_eq!(project.read("library/artifacts/ash/v1/notes.txt"), "Mine.");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_manifest_that_does_not_parse_is_named_and_its_entity_is_kept() {
    let (project, model) = paid(&["ash"]);
    project.run(&["ingest"]).ok();
    let path = "library/artifacts/ash/v1/extraction_meta.json";
    let manifest = project.read(path);
    project.write(path, format!("<<<<<<< HEAD\n{manifest}"));
    project.run(&["ingest", "--prune"]).exits(1).says("ash/v1/extraction_meta.json");
    project.write(path, format!("\u{feff}{}", manifest.replace('\n', "\r\n")));
    project.run(&["ingest"]).ok().prints("1 skipped");
    assert_eq!(model.requests().len(), 1);
}
