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
    let bad: [(&str, Vec<u8>, &str); 5] = [
        ("empty.md", vec![], "empty"),
        ("blank.txt", b" \n\n".to_vec(), "no readable text"),
        ("damaged.pdf", REPORT_PDF.as_bytes()[..60].to_vec(), "damaged"),
        ("locked.pdf", REPORT_PDF.replace("/Root", &format!("{lock} /Root")).into_bytes(), "encrypted"),
        ("scan.pdf", REPORT_PDF.replace(" Tj ", " n  ").into_bytes(), "OCR"),
    ];
    let project = Project::new();
    project.write("library/raw/good.md", "Lamps are lit at dusk.\n");
    project.write("library/raw/photo.xyz", "x");
    bad.iter().for_each(|(name, bytes, _)| project.write(&format!("library/raw/{name}"), bytes));

    let run = project.run(&["ingest"]).exits(1).prints("1 document ingested, 5 failed").says("photo.xyz");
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
fn the_old_text_of_a_file_that_breaks_is_withdrawn_until_it_is_mended() {
    let project = Project::with_documents(&[("a.md", "Alder.\n")]);
    for broken in [&b" \n"[..], b""] {
        project.write("library/raw/a.md", broken);
        project.run(&["ingest", "--prune"]).exits(1).says("withdrawn").says(".reignerignore");
        assert!(project.search("alder").is_empty());
        project.write("library/raw/a.md", "Alder.\n");
        assert_eq!(counts(&project, &[]), [0, 1, 0]);
        assert!(!project.search("alder").is_empty());
    }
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
fn an_entity_whose_file_is_gone_is_withdrawn_until_pruned() {
    let project = Project::with_documents(&[("a.md", "The alder is 12 m tall.\n"), ("b.md", "Birch.\n")]);
    let session = project.chat("How tall is the alder?").ok().events_of("citation")[0]["session_id"].take();
    let verify = || project.run(&["session", "verify", session.as_str().unwrap()]);
    fs::remove_file(project.path("library/raw/a.md")).unwrap();
    project.run(&["ingest"]).ok().says("--prune").prints("1 withdrawn");
    assert!(project.search("alder").is_empty());
    verify().exits(1);
    project.tool("read_artifact_file", json!({ "path": "a/v1/source.md" })).exits(1);
    assert_eq!(project.tool("grep_artifact", json!({ "query": "alder" })).ok().json()["matches"], json!([]));
    assert_eq!(project.tool("list_documents", json!({})).ok().json()["count"], 1);

    project.write("library/raw/a.md", "The alder is 12 m tall.\n");
    assert_eq!(counts(&project, &[]), [0, 2, 0]);
    verify().ok();
    fs::remove_file(project.path("library/raw/a.md")).unwrap();
    project.run(&["ingest", "--prune"]).ok().prints("pruned a/v1").prints("1 pruned");
    assert!(!project.path("library/artifacts/a").exists());
}

#[test]
fn deleting_most_files_or_the_last_one_withdraws_them() {
    let project =
        Project::with_documents(&[("a.md", "Alder.\n"), ("b.md", "Birch.\n"), ("c.md", "Cedar.\n")]);
    let delete = |name: &str| fs::remove_file(project.path(&format!("library/raw/{name}"))).unwrap();
    // As in a clone, or after an upgrade, nothing shows which files were here.
    fs::remove_dir_all(project.path("search-index")).unwrap();
    delete("a.md");
    delete("b.md");
    project.run(&["ingest"]).ok().prints("2 withdrawn");
    delete("c.md");
    project.run(&["ingest"]).ok().prints("1 withdrawn");
    assert!(project.search("alder birch cedar").is_empty());
}

#[test]
fn a_library_without_its_raw_files_stays_whole() {
    let project = Project::with_documents(&[("a.md", "Alder.\n"), ("b.md", "Birch.\n")]);
    fs::remove_dir_all(project.path("library/raw")).unwrap();
    fs::create_dir(project.path("library/raw")).unwrap();
    project.run(&["ingest", "--prune"]).exits(2).says("empty");
    project.run(&["ingest"]).ok().says("stay as they are");
    assert_eq!(project.search("alder birch").len(), 2);

    // As in a clone, which has no index either.
    fs::remove_dir_all(project.path("search-index")).unwrap();
    for name in ["c", "d", "e", "f"] {
        project.write(&format!("library/raw/{name}.md"), "Cedar.\n");
        project.run(&["ingest"]).ok().says("stay as they are");
    }
    fs::remove_file(project.path("library/raw/f.md")).unwrap();
    project.run(&["ingest"]).ok().prints("1 withdrawn");
    assert_eq!(project.search("alder birch").len(), 2);
}

#[cfg(unix)]
#[test]
fn what_is_on_a_share_that_is_offline_is_neither_withdrawn_nor_pruned() {
    let project = Project::with_documents(&[("a.md", "Alder.\n")]);
    project.write("mount/b.md", "Birch.\n");
    std::os::unix::fs::symlink(project.path("mount"), project.path("library/raw/share")).unwrap();
    assert_eq!(counts(&project, &[]), [1, 1, 0]);
    fs::remove_file(project.path("mount/b.md")).unwrap();
    project.run(&["ingest", "--prune"]).ok().says("stay as they are");
    fs::remove_dir(project.path("mount")).unwrap();
    project.run(&["ingest", "--prune"]).exits(1).says("library/raw/share");
    assert!(!project.search("birch").is_empty());
}

#[test]
fn an_ignore_file_passes_over_files_however_it_was_saved() {
    let project = Project::with_documents(&[("a.md", "Alder.\n"), ("drafts/b.md", "Birch.\n")]);
    project.write("library/raw/drafts/bad.pdf", "not a PDF");
    project.write("library/raw/drafts/c.md", "Cedar.\n");
    let rules = "\u{feff}*.pdf\r\n\r\n# Not yet\r\ndrafts/*.md\r\n!c.md\r\n";
    for saved in [rules.as_bytes().to_vec(), rules.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        project.write("library/raw/.reignerignore", saved);
        project.run(&["ingest"]).ok().says("2 ignored");
        project.run(&["ingest", "--source", "library/raw/drafts"]).ok().says("2 ignored");
    }
    assert!(project.search("birch").is_empty() && !project.search("cedar").is_empty());
    project.write("library/raw/.reignerignore", "*.pdf\n{a\n");
    project.run(&["ingest"]).exits(2).says(".reignerignore").says("line 2");
}

#[test]
fn secrets_are_never_ingested() {
    let project = Project::new();
    project.write("library/raw/a.md", "Alder.\n");
    project.write("library/raw/account.json", r#"{"private_key": "-----BEGIN PRIVATE KEY-----\nhunter2"}"#);
    project.write(".env", "TOKEN=hunter2\n");
    #[cfg(unix)]
    std::os::unix::fs::symlink("../../.env", project.path("library/raw/env.txt")).unwrap();
    project.run(&["ingest"]).ok().says(if cfg!(unix) { "2 secret files" } else { "1 secret file" });
    let stored = crate::frozen::files(&project.path("library/artifacts"));
    assert!(stored.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("hunter2")));
}

#[test]
fn what_could_not_be_read_is_stored_until_it_is_mended_or_gone() {
    let project = Project::with_documents(&[("a.md", "Alder.\n")]);
    let unread = || {
        let listed = project.tool("list_documents", json!({})).ok().json();
        let files = listed["unread"].as_array().into_iter().flatten();
        Vec::from_iter(files.map(|it| format!("{} {}", it["file"], it["status"]).replace('"', "")))
    };
    project.write("library/raw/b.md", "");
    project.write("library/raw/c.xyz", "x");
    project.run(&["ingest"]).exits(1);
    project.run(&["ingest", "--source", "library/raw/a.md"]).ok();
    assert_eq!(unread(), ["library/raw/b.md failed", "library/raw/c.xyz unsupported"]);
    project.write("library/raw/b.md", "Birch.\n");
    fs::remove_file(project.path("library/raw/c.xyz")).unwrap();
    project.run(&["ingest"]).ok();
    assert_eq!(unread(), [""; 0]);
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
