//! `init`, and the files that people write: `reigner.yaml`, `schema.yaml`, the pipeline and `.env`.

use crate::model::{ScriptedModel, say};
use crate::project::{Project, Run};

/// Asserts that `file`, holding `text`, is refused with exit 2 and a message that has each of `words`.
#[track_caller]
fn refused(file: &str, text: &str, words: &[&str]) {
    let project = Project::new();
    project.write(file, text);
    let run = project.run(&["ingest"]).exits(2);
    assert!(words.iter().all(|word| run.stderr.contains(word)), "{words:?} in {}", run.stderr);
}

#[test]
fn a_mistake_in_the_config_is_named_with_its_line() {
    let cases: &[(&str, &[&str])] = &[
        ("setings: {}", &["reigner.yaml:3:", "`setings`", "`settings`"]),
        (
            "settings:\n  nudge_interval: 2\n  max_iteratons: 5",
            &["reigner.yaml:5:", "`max_iteratons`", "`max_iterations`"],
        ),
        (
            "settings:\n  nudge_interval: 2\n  max_iterations: 0",
            &["reigner.yaml:5:", "max_iterations", "above 0"],
        ),
        ("settings:\n  parallel_reads: yes", &["reigner.yaml:4:", "parallel_reads"]),
        ("settings:\n  citations: strcit", &["reigner.yaml:4:", "`strict`"]),
        ("settings:\n  compaction_thresholds: [0.9, 0.8, 0.95]", &["reigner.yaml:4:", "increasing"]),
        ("oracle:\n  provider: openai\n  name: x", &["reigner.yaml:5:", "`name`", "model"]),
        ("role:\n  cascade: true", &["reigner.yaml:4:", "`cascade`"]),
        ("tools:\n  artifacts:\n    schema_path: s.yaml", &["reigner.yaml:5:", "`schema`"]),
        ("tools:\n  fs: { root: ., roots: { a: . } }", &["exactly one"]),
        ("tools:\n  custom:\n    - my.tools:count", &["reigner.yaml:5:", "docs/porting.md"]),
        ("plugins:\n  - use: metrics\n    grnat: {}", &["reigner.yaml:5:", "`grant`"]),
        (
            "plugins:\n  - use: a\n    grant: { http: ['https://a.example/v1'] }",
            &["reigner.yaml:5:", "origin"],
        ),
        ("eval:\n  checks: [faithfullness]", &["reigner.yaml:4:", "`faithfulness`"]),
        ("name: twice", &["reigner.yaml:3:", "name"]),
    ];
    for (rest, words) in cases {
        refused("reigner.yaml", &format!("name: p\nmodel: {{ provider: offline }}\n{rest}\n"), words);
    }
    refused("reigner.yaml", "name: p\n", &["reigner.yaml", "`model`"]);
    refused(
        "reigner.yaml",
        "name: p\nmodel: { provider: opnai, name: x }\n",
        &["reigner.yaml:2:", "`openai`"],
    );
}

#[test]
fn a_mistake_in_the_schema_or_pipeline_is_named() {
    refused("schema.yaml", "sections: []\nsectons: []\n", &["schema.yaml:2:", "`sections`"]);
    refused("schema.yaml", "sections:\n  - { name: 'a/*', required: true }\n", &["schema.yaml:2:", "glob"]);
    refused("schema.yaml", "sections: [../up]\n", &["schema.yaml", "../up"]);
    refused("schema.yaml", "sections: [source.md]\n", &["schema.yaml", "source.md"]);
    refused("schema.yaml", "entity_path: docs\n", &["schema.yaml:1:", "placeholder"]);
    refused(
        "schema.yaml",
        "json_artifacts:\n  - name: a.json\n    fields: { n: integr }\n",
        &["schema.yaml:3:", "`int`"],
    );
    refused("extractors/pipeline.yaml", "on_eror: skip\n", &["pipeline.yaml:1:", "`on_error`"]);
    refused("extractors/pipeline.yaml", "extractor: outlin\n", &["`outline`"]);
    refused(
        "extractors/pipeline.yaml",
        "identifiers: { pattern: '(?<year>.+)' }\n",
        &["pipeline.yaml", "entity_id"],
    );
}

#[test]
fn files_saved_on_windows_read_the_same() {
    let project = Project::with_documents(&[("a.md", "Lamps are lit at dusk.\n")]);
    for file in ["reigner.yaml", "schema.yaml", "extractors/pipeline.yaml"] {
        project.write(file, format!("\u{feff}{}", project.read(file).replace('\n', "\r\n")));
    }
    project.run(&["ingest"]).ok().prints("1 skipped");
}

#[test]
fn dotenv_supplies_variables_and_the_process_overrides_them() {
    let (from_file, from_process) =
        (ScriptedModel::start([say("File.")]), ScriptedModel::start([say("Process.")]));
    let project = Project::new();
    project.configure("model: { provider: openai_compatible, name: m }");
    project.write(".env", format!("\u{feff}OPENAI_BASE_URL={}\r\n", from_file.url));
    project.run(&["chat", "--print", "Which?"]).ok().prints("File.");
    let project = project.with_env("OPENAI_BASE_URL", &from_process.url);
    project.run(&["chat", "--print", "Which?"]).ok().prints("Process.");
}

#[test]
fn a_broken_dotenv_is_named_without_showing_its_line() {
    let project = Project::new();
    project.write(".env", "A=1\nOPENAI_API_KEY sk-very-secret\n");
    assert!(!project.run(&["ingest"]).exits(2).says(".env:2").stderr.contains("very-secret"));
}

#[test]
fn the_project_is_found_from_below_or_named() {
    let project = Project::with_documents(&[("a.md", "Lamps are lit at dusk.\n")]);
    Run::of(project.command(&["search", "lamps"]).current_dir(project.path("library/raw")))
        .ok()
        .prints("dusk");
    let elsewhere = Project::empty();
    let config = project.path("reigner.yaml");
    elsewhere.run(&["search", "lamps", "-c", config.to_str().unwrap()]).ok().prints("dusk");
    elsewhere.run(&["search", "lamps"]).exits(2).says("reigner init");
}

#[test]
fn init_overwrites_only_when_forced() {
    let project = Project::empty();
    project.run(&["init", "my: docs #1", "--blank"]).ok();
    project.run(&["ingest", "-c", "my: docs #1/reigner.yaml"]).ok().says("no documents");
    project.write("my: docs #1/REIGNER.md", "Mine.");
    project.run(&["init", "my: docs #1", "--blank"]).exits(2).says("--force");
    assert_eq!(project.read("my: docs #1/REIGNER.md"), "Mine.");
    project.run(&["init", "my: docs #1", "--blank", "--force"]).ok();
    assert_ne!(project.read("my: docs #1/REIGNER.md"), "Mine.");
    project.run(&["init", "x", "--recipe", "nope"]).exits(2).says("document_qa");
}
