//! `reigner ingest`: what it writes, skips and refuses.

use std::fs;

use serde_json::{Value, json};

use crate::project::Project;

const REPORT_PDF: &str = include_str!("../../recipes/sample/library/raw/annual-report-2025.pdf");

/// Ingests, and returns how many documents were compiled, skipped and failed.
fn counts(project: &Project, flags: &[&str]) -> [Value; 3] {
    let events = project.run(&[&["ingest", "--json"], flags].concat()).events();
    let report = &events.iter().find(|event| event["report"].is_object()).unwrap()["report"];
    ["succeeded", "skipped", "failed"].map(|key| report[key].clone())
}

#[test]
fn an_entity_keeps_the_documents_own_words() {
    let project = Project::with_documents(&[("lamps.md", "# Lamps\n\nLamps are lit at dusk.\n")]);
    assert!(project.read("library/artifacts/lamps/v1/source.md").contains("Lamps are lit at dusk."));
    let manifest: Value =
        serde_json::from_str(&project.read("library/artifacts/lamps/v1/extraction_meta.json")).unwrap();
    assert_eq!(manifest["identifiers"], json!({ "entity_id": "lamps", "version": "v1" }));
    assert_eq!(manifest["extractor"]["source_hash"].as_str().unwrap().len(), 64);
}

#[test]
fn only_what_changed_is_compiled_again() {
    let project = Project::with_documents(&[("a.md", "Alder.\n"), ("b.md", "Birch.\n")]);
    assert_eq!(counts(&project, &[]), [0, 2, 0]);
    project.write("library/raw/a.md", "Aspen.\n");
    assert_eq!(counts(&project, &[]), [1, 1, 0]);
    assert!(project.search("alder").is_empty());
    project.edit("schema.yaml", "sections:", "# A comment is not content.\nsections:");
    assert_eq!(counts(&project, &[]), [0, 2, 0]);
    project.edit("schema.yaml", "- name: document_summary", "- { name: document_summary, max_chars: 90 }");
    assert_eq!(counts(&project, &[]), [2, 0, 0]);
    assert_eq!(counts(&project, &["--force"]), [2, 0, 0]);
    assert_eq!(counts(&project, &["--source", "library/raw/b.md"]), [0, 1, 0]);
}

#[test]
fn each_bad_file_is_named_with_its_cause_and_costs_only_itself() {
    let lock = format!(
        "/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{0}> /U <{0}> >> /ID [<00> <00>]",
        "ab".repeat(32)
    );
    let bad: [(&str, Vec<u8>, &str); 6] = [
        ("empty.md", vec![], "empty"),
        ("blank.txt", b" \n\n".to_vec(), "no readable text"),
        ("latin.txt", b"caf\xe9 au lait\n".to_vec(), "encoding"),
        ("damaged.pdf", REPORT_PDF.as_bytes()[..60].to_vec(), "damaged"),
        ("locked.pdf", REPORT_PDF.replace("/Root", &format!("{lock} /Root")).into_bytes(), "encrypted"),
        ("scan.pdf", REPORT_PDF.replace(" Tj ", " n  ").into_bytes(), "OCR"),
    ];
    let project = Project::new();
    project.write("library/raw/good.md", "Lamps are lit at dusk.\n");
    project.write("library/raw/photo.xyz", "x");
    bad.iter().for_each(|(name, bytes, _)| project.write(&format!("library/raw/{name}"), bytes));

    let run = project.run(&["ingest"]).exits(1).prints("1 document ingested, 6 failed").says("photo.xyz");
    for (name, _, cause) in bad {
        assert!(
            run.stderr.lines().any(|line| line.contains(name) && line.contains(cause)),
            "{name}: {}",
            run.stderr
        );
    }
    assert_eq!(project.search("lamps")[0]["source"], "library/raw/good.md");
}

#[test]
fn a_file_that_breaks_leaves_its_entity_as_it_was() {
    let project = Project::with_documents(&[("a.md", "Alder.\n")]);
    project.write("library/raw/a.md", b"\xff\xff\xff");
    assert_eq!(counts(&project, &[]), [0, 0, 1]);
    assert!(!project.search("alder").is_empty());
}

#[test]
fn a_pattern_names_entities_or_stops_the_ingest_before_it_starts() {
    let project = Project::new();
    project.write(
        "extractors/pipeline.yaml",
        r"identifiers: { pattern: '(?<entity_id>[A-Z]+)-(?<version>\d{4})' }",
    );
    project.write("library/raw/ELM-2024.md", "Elm.\n");
    for (intruder, cause) in
        [("library/raw/notes.md", "does not match"), ("library/raw/ELM-2024.txt", "ELM/2024")]
    {
        project.write(intruder, "Other.\n");
        project.run(&["ingest"]).exits(2).says(intruder).says(cause);
        assert!(!project.path("library/artifacts/ELM").exists());
        fs::remove_file(project.path(intruder)).unwrap();
    }
    project.run(&["ingest"]).ok();
    assert!(project.path("library/artifacts/ELM/2024/source.md").exists());
}

#[test]
fn a_file_from_another_folder_does_not_replace_its_namesake() {
    let project = Project::with_documents(&[("a.md", "Alder.\n")]);
    project.write("other/a.md", "Aspen.\n");
    project.run(&["ingest", "--source", "other"]).exits(1).says("holds library/raw/a.md");
    assert!(!project.search("alder").is_empty());
}

#[test]
fn an_entity_whose_file_is_gone_stays_until_pruned() {
    let project = Project::with_documents(&[("a.md", "Alder.\n"), ("b.md", "Birch.\n")]);
    fs::remove_file(project.path("library/raw/a.md")).unwrap();
    project.run(&["ingest"]).ok().says("--prune");
    assert!(!project.search("alder").is_empty());
    project.run(&["ingest", "--prune"]).ok().prints("1 pruned");
    assert!(project.search("alder").is_empty());
}

#[test]
fn a_dry_run_writes_nothing() {
    let project = Project::new();
    project.write("library/raw/a.md", "Alder.\n");
    project.run(&["ingest", "--dry-run"]).ok().prints("library/raw/a.md → text");
    assert_eq!(fs::read_dir(project.path("library/artifacts")).unwrap().count(), 0);
}

#[test]
fn each_error_policy_does_what_it_says() {
    let project = Project::new();
    project.write("library/raw/a.pdf", "not a PDF");
    project.write("library/raw/b.md", "Birch.\n");
    assert_eq!(counts(&project, &["--on-error", "raise", "--concurrency", "1"]), [0, 0, 1]);
    let events = project.run(&["ingest", "--json", "--on-error", "dead_letter"]).exits(1).events();
    let letter =
        events.last().unwrap()["report"]["failures"][0]["dead_letter_path"].as_str().unwrap().to_owned();
    assert_eq!(project.read(&format!("{letter}/raw.pdf")), "not a PDF");
    assert!(project.read(&format!("{letter}/error.json")).contains("library/raw/a.pdf"));
    assert!(!project.search("birch").is_empty());
}
