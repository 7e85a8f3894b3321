//! The library as `search` and the nine tools show it.

use std::fs;

use serde_json::{Value, json};

use crate::project::Project;

const REPORT_PDF: &str = include_str!("../../recipes/sample/library/raw/annual-report-2025.pdf");

fn call(project: &Project, tool: &str, args: Value) -> Value {
    project.tool(tool, args).ok().json()
}

#[track_caller]
fn refused(project: &Project, tool: &str, args: Value, cause: &str) {
    project.tool(tool, args).exits(1).prints(cause);
}

fn paths(hits: &Value) -> Vec<&str> {
    hits.as_array().unwrap().iter().map(|hit| hit["path"].as_str().unwrap()).collect()
}

#[test]
fn words_find_their_document_however_they_are_written() {
    let project = Project::with_documents(&[
        ("kiln.md", "# Firing\n\nThe kilns were cooling in FY2031, at a cost of 12,480.\n"),
        ("tea.md", "茶馆每天早上七点开门。\n"),
        ("guests.md", "Renée visited from Málaga.\n"),
        ("2031-03-09.md", "Nothing happened.\n"),
        ("2031-09-03.md", "Nothing happened.\n"),
    ]);
    for (query, file) in [
        ("cooled KILN", "kiln.md"),
        ("12480", "kiln.md"),
        ("title:(\"cooling\" AND -cost^2 [* TO", "kiln.md"),
        ("几点开门", "tea.md"),
        ("茶", "tea.md"),
        ("rene\u{301}e malaga", "guests.md"),
        ("guests", "guests.md"),
        ("2031-09-03", "2031-09-03.md"),
    ] {
        assert_eq!(project.search(query)[0]["source"], format!("library/raw/{file}"), "{query}");
    }
    assert_eq!(project.search("cooling").len(), 1, "a section that excerpts the document is no second hit");
    assert_eq!(project.search("2031-09-03")[0]["path"], "2031-09-03/v1/source.md");
    assert!(project.search("what is the zeppelin?").is_empty());
}

#[test]
fn a_hit_leads_to_its_passage_and_shows_its_tables_header() {
    let rows: String = (0..300).map(|row| format!("| pièce {row} | shelf{row} |\n")).collect();
    let project =
        Project::with_documents(&[("stock.md", &format!("# Stock\n\n| part | place |\n|---|---|\n{rows}"))]);
    let hit = &project.search("pièce 250")[0];
    let parts: Vec<&str> = hit["snippet"].as_str().unwrap().split("\n…\n").collect();
    let [header, passage, ..] = parts[..] else { panic!("{hit}") };
    assert_eq!(header, "# Stock\n\n| part | place |\n|---|---|");
    assert!(passage.contains("| pièce 250 |"));
    assert_eq!((&hit["page"], &hit["headings"]), (&Value::Null, &json!(["Stock"])));
    let read = call(&project, "read_artifact_file", json!({ "path": hit["path"], "offset": hit["offset"] }));
    assert!(read["content"].as_str().unwrap().starts_with(passage));

    let (mut text, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let args = json!({ "entity_id": "stock", "version": "v1", "section": "source.md", "offset": offset });
        let part = call(&project, "get_section", args);
        text += part["content"].as_str().unwrap();
        offset = part["next_offset"].clone();
    }
    assert_eq!(text, project.read("library/artifacts/stock/v1/source.md"));
}

#[test]
fn search_grep_and_read_agree_on_the_page() {
    let project = Project::with_documents(&[("report.pdf", REPORT_PDF)]);
    let path = &project.search("report")[0]["path"];
    let page = call(&project, "read_artifact_file", json!({ "path": path, "page": 2 }));
    assert_eq!(page["has_more"], false);
    let line = page["content"].as_str().unwrap().lines().max_by_key(|line| line.len()).unwrap();
    assert_eq!(project.search(line)[0]["page"], 2);
    assert_eq!(call(&project, "grep_artifact", json!({ "query": line }))["matches"][0]["page"], 2);
    refused(&project, "read_artifact_file", json!({ "path": path, "page": 99 }), "last page");
}

#[test]
fn filters_and_listings_select_entities() {
    let project = Project::with_documents(&[
        ("oak.md", "Timber.\n"),
        ("oats.md", "Timber.\n"),
        ("yew.md", "Timber.\n"),
    ]);
    let found =
        call(&project, "bm25_search", json!({ "query": "timber", "filters": { "entity_id": "oa*" } }));
    assert_eq!(paths(&found["hits"]), ["oak/v1/source.md", "oats/v1/source.md"]);
    let found =
        call(&project, "filtered_search", json!({ "filters": { "entity_id": ["yew", "oak"] }, "top_k": 1 }));
    assert_eq!((paths(&found["hits"]), &found["has_more"]), (vec!["oak/v1/source.md"], &json!(true)));
    let found =
        call(&project, "section_search", json!({ "query": "timber", "section_name": "document_summary" }));
    assert_eq!(paths(&found["hits"])[0], "oak/v1/document_summary");
    project
        .tool("section_search", json!({ "query": "timber", "section_name": "nil" }))
        .ok()
        .prints("document_summary");
    project.tool("filtered_search", json!({ "filters": { "entity": "oak" } })).ok().prints("`entity_id`");

    let listed = call(&project, "list_documents", json!({ "offset": 2 }));
    assert_eq!(
        (&listed["entities"], &listed["count"]),
        (&json!([{ "entity_id": "yew", "version": "v1" }]), &json!(3))
    );
    assert_eq!(call(&project, "list_versions", json!({ "entity_id": "oak" })), json!(["v1"]));
    assert_eq!(call(&project, "list_versions", json!({ "entity_id": "elm" })), json!([]));
}

#[test]
fn grep_skips_bookkeeping_and_trims_a_huge_line() {
    let filler = "lorem ".repeat(20_000);
    let project = Project::with_documents(&[("log.md", &format!("{filler}Needle (a.*) {filler}\n"))]);
    let found = call(&project, "grep_artifact", json!({ "query": "needle (a.*)", "case_insensitive": true }));
    let line = found["matches"][0]["line"].as_str().unwrap();
    assert!(line.contains("Needle (a.*)") && line.len() < 600, "{line}");
    assert_eq!(call(&project, "grep_artifact", json!({ "query": "schema_version" }))["matches"], json!([]));
    refused(&project, "grep_artifact", json!({ "query": "x", "entity": "lag/v1" }), "log/v1");
}

#[test]
fn paths_stay_in_the_library_and_errors_say_what_exists() {
    let project = Project::with_documents(&[("oak.md", "Timber.\n")]);
    project.write("private.txt", "hush");
    project.write("library/artifacts/.staging/left/note.txt", "hush");
    let read = |path: &str, cause| refused(&project, "read_artifact_file", json!({ "path": path }), cause);
    read("../../private.txt", "outside the library");
    read(".staging/left/note.txt", "outside the library");
    read("oak/v1/nothing", "oak/v1/source.md");
    read("elm/v1/source.md", "oak/v1");
    #[cfg(unix)]
    for (link, target) in [("out.txt", "../../../../private.txt"), ("in.txt", "../../.staging/left/note.txt")]
    {
        std::os::unix::fs::symlink(target, project.path(&format!("library/artifacts/oak/v1/{link}")))
            .unwrap();
        refused(
            &project,
            "read_artifact_file",
            json!({ "path": format!("oak/v1/{link}") }),
            "cannot be read",
        );
    }
    assert_eq!(call(&project, "grep_artifact", json!({ "query": "hush" }))["matches"], json!([]));
}

#[test]
fn a_deleted_index_or_entity_is_noticed() {
    let project = Project::with_documents(&[("oak.md", "Timber.\n"), ("yew.md", "Timber.\n")]);
    let before = project.search("timber");
    fs::remove_dir_all(project.path("search-index")).unwrap();
    assert_eq!(project.search("timber"), before);
    fs::remove_dir_all(project.path("library/artifacts/oak")).unwrap();
    assert_eq!(paths(&project.search("timber").into()), ["yew/v1/source.md"]);
}

#[test]
fn a_library_that_the_python_original_wrote_is_searched_as_it_is() {
    let project = Project::new();
    let identifiers = json!({ "entity_id": "bells", "version": "v1" });
    let manifest = json!({
        "schema_version": "1", "identifiers": identifiers, "written_at": "2025-01-01T00:00:00+00:00",
        "files": ["metadata.json", "sections/peals"], "extractor": null
    });
    let documents =
        json!([{ "id": "bells/v1", "identifiers": identifiers, "source": "raw/bells.md" }]).to_string();
    project.write("library/artifacts/bells/v1/extraction_meta.json", manifest.to_string());
    project.write("library/artifacts/bells/v1/sections/peals", "The tenor is rung on Fridays.");
    project.write("library/artifacts/bells/v1/metadata.json", r#"{"founder": "Whitlow", "cast": 1804}"#);
    project.write("search-index/documents.json", &documents);

    let hit = &project.search("tenor")[0];
    assert_eq!([&hit["path"], &hit["source"]], ["bells/v1/sections/peals", "raw/bells.md"]);
    assert_eq!(project.search("whitlow")[0]["path"], "bells/v1/metadata.json");
    assert_eq!(
        call(
            &project,
            "get_json_field",
            json!({ "path": "bells/v1/metadata.json", "fields": ["cast", "note"] })
        ),
        json!({ "fields": { "cast": 1804 }, "available_keys": ["cast", "founder"], "missing_keys": ["note"] })
    );
    assert_eq!(project.read("search-index/documents.json"), documents);
}

#[test]
fn what_git_brings_is_searched_with_no_ingest() {
    let project = Project::with_documents(&[("oak.md", "Timber.\n")]);
    let git = |args: &[&str]| {
        let mut git = std::process::Command::new("git");
        git.args(["-c", "user.name=Ann", "-c", "user.email=ann@example.com", "-c", "commit.gpgsign=false"]);
        assert!(git.args(args).current_dir(project.path("")).output().unwrap().status.success(), "{args:?}");
    };
    git(&["init"]);
    for text in ["Acorns.\n", "Bark.\n"] {
        project.write("library/raw/oak.md", text);
        project.run(&["ingest"]).ok();
        git(&["add", "."]);
        git(&["commit", "-m", text]);
    }
    assert_eq!(project.search("bark").len(), 1);
    git(&["checkout", "HEAD~"]);
    assert_eq!(project.search("acorns").len(), 1);
    assert!(project.search("bark").is_empty());
}
