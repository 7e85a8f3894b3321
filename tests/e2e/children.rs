//! Files inside files, through a container of a made-up format. The bundled containers are in `formats.rs`.

use std::fs;

use serde_json::{Value, json};

use crate::guests;
use crate::project::{Project, Run};

const KEY: &str = "-----BEGIN PRIVATE KEY-----\nabc\n";

/// A project with the `scanner` guest as a loader, and `more` in its pipeline.
fn project(more: &str) -> Project {
    let project = Project::new();
    project.write("scanner.wasm", guests::component("scanner"));
    project.write("extractors/pipeline.yaml", format!("loaders: [./scanner.wasm]\n{more}"));
    project
}

fn parcel(project: &Project, name: &str, content: Value) {
    project.write(&format!("library/raw/{name}"), content.to_string());
    // A file that was written a moment ago is always read again.
    let file = fs::File::options().write(true).open(project.path(&format!("library/raw/{name}"))).unwrap();
    file.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(5)).unwrap();
}

pub fn report(run: &Run) -> Value {
    run.events().into_iter().find(|event| event["report"].is_object()).unwrap()["report"].take()
}

/// The `source` of each item of a list in a report, below `library/raw`.
pub fn sources(list: &Value) -> Vec<&str> {
    let source = |item| Value::as_str(item).or(item["source"].as_str()).unwrap();
    list.as_array().unwrap().iter().map(|item| source(item).trim_start_matches("library/raw/")).collect()
}

fn found(project: &Project, word: &str) -> Vec<String> {
    let hits = project.search(word);
    let mut files: Vec<_> =
        hits.iter().map(|hit| hit["source"].as_str().unwrap().replace("library/raw/", "")).collect();
    files.dedup();
    files
}

#[test]
fn each_child_is_a_document_and_a_bad_one_costs_only_itself() {
    let project = project("");
    let mail =
        json!({ "text": "The tariff is attached.", "files": [["tariff.txt", "A berth costs 40 crowns."]] });
    let deep = (0..9).fold(json!("Buried."), |inner, _| json!({ "files": [["d.parcel", inner]] }));
    let files = json!([
        ["inbox/berths.parcel", mail],
        ["../../up.txt", "Gulls nest here."],
        ["/UP.txt", "Terns nest here."],
        ["locked.txt", false],
        ["film.mov", "x"],
        ["id.pem", "x"],
        ["key.txt", KEY],
        [".hidden.txt", "Walrus."],
        ["drafts/a.txt", "Walrus."],
    ]);
    parcel(&project, "export.parcel", json!({ "files": files }));
    parcel(&project, "cut.parcel", json!({ "files": [["first.txt", "Herons wade."], ["second.txt", null]] }));
    parcel(&project, "deep.parcel", deep);
    project.write("library/raw/damaged.parcel", "{");
    project.write("library/raw/.reignerignore", "drafts/\n");

    let report = report(&project.run(&["ingest", "--json"]).exits(1));
    let too_deep = format!("deep.parcel{}", "/d.parcel".repeat(8));
    assert_eq!(
        sources(&report["failures"]),
        ["cut.parcel", "damaged.parcel", &too_deep, "export.parcel/locked.txt"]
    );
    assert_eq!(sources(&report["unsupported"]), ["export.parcel/film.mov"]);
    let passed_over = ["export.parcel/drafts/a.txt", "export.parcel/id.pem", "export.parcel/key.txt"];
    assert_eq!(sources(&report["passed_over"]), passed_over);
    let table = [
        ("crowns", "export.parcel/inbox/berths.parcel/tariff.txt"),
        ("attached", "export.parcel/inbox/berths.parcel"),
        ("gulls", "export.parcel/up.txt"),
        ("terns", "export.parcel/UP (2).txt"),
        ("herons", "cut.parcel/first.txt"),
    ];
    for (word, source) in table {
        assert_eq!(found(&project, word), [source]);
    }
    project.run(&["search", "walrus", "--json"]).prints("5 files");
}

#[test]
fn an_attachment_is_not_hidden_by_a_dot() {
    let project = project("");
    let files = json!([[".tariff.txt", "Forty crowns."], ["._tariff.txt", "Walrus."], [".env", "A=walrus"]]);
    parcel(&project, "mail.parcel", json!({ "text": "See attached.", "files": files }));
    let report = report(&project.run(&["ingest", "--json"]).ok());
    assert_eq!(found(&project, "crowns walrus"), ["mail.parcel/.tariff.txt"]);
    assert_eq!(sources(&report["passed_over"]), ["mail.parcel/.env"]);
    project.run(&["forget", "library/raw/mail.parcel/.tariff.txt", "--yes"]).ok();
    assert!(project.search("crowns").is_empty());
}

#[test]
fn a_container_costs_only_what_changed_in_it() {
    let project = project("");
    let counts = |flags: &[&str]| {
        let run = project.run(&[&["ingest", "--json"], flags].concat());
        let report = report(&run);
        let length = |key: &str| report[key].as_array().unwrap().len();
        json!([
            report["succeeded"],
            report["skipped"],
            length("withdrawn"),
            length("pruned"),
            run.stderr.contains("opened")
        ])
    };
    let write = |files: Value| parcel(&project, "box.parcel", json!({ "files": files }));
    write(json!([["a.txt", "Alder."], ["b.txt", "Birch."], ["c.txt", "Cedar."]]));
    project.run(&["ingest", "--dry-run"]).ok().prints("would ingest 3 sources").prints("box.parcel/b.txt");
    assert_eq!(counts(&["--limit", "1"]), json!([1, 0, 0, 0, true]));
    assert_eq!(counts(&[]), json!([2, 1, 0, 0, true]));
    assert_eq!(counts(&[]), json!([0, 3, 0, 0, false]));
    write(json!([["b.txt", "Beech."], ["a.txt", "Alder."]]));
    assert_eq!(counts(&[]), json!([1, 1, 1, 0, true]));
    assert!(project.search("cedar birch").is_empty());

    // A damaged container has not lost its children for good, so they are not pruned.
    project.write("library/raw/box.parcel", "{");
    assert_eq!(counts(&["--prune"]), json!([0, 0, 2, 0, true]));
    write(json!([["b.txt", "Beech."], ["a.txt", "Alder."]]));
    assert_eq!(counts(&["--prune"]), json!([0, 2, 0, 1, true]));

    project.run(&["forget", "library/raw/box.parcel/a.txt", "--yes"]).ok().prints("box.parcel/a.txt");
    assert_eq!(found(&project, "alder beech"), ["box.parcel/b.txt"]);
    assert_eq!(counts(&[]), json!([1, 1, 0, 0, true]));
    fs::remove_file(project.path("library/raw/box.parcel")).unwrap();
    assert_eq!(counts(&[]), json!([0, 0, 2, 0, false]));
    project.run(&["forget", "library/raw/box.parcel", "--yes"]).ok().prints("a.txt").prints("b.txt");
}

#[test]
fn a_pattern_names_the_children_that_it_fits() {
    let project = project("identifiers: { pattern: '(?<entity_id>[A-Z]+)-(?<version>\\d{4})' }");
    let files = json!([["BETA-2025.txt", "Beta."], ["notes.txt", "Notes."]]);
    parcel(&project, "ACME-2024.parcel", json!({ "text": "Acme.", "files": files }));
    parcel(&project, "others.parcel", json!({ "files": [["GAMMA-2026.txt", "Gamma."]] }));
    let plan = project.run(&["ingest", "--dry-run"]).ok();
    plan.prints("→ ACME/2024")
        .prints("→ BETA/2025")
        .prints("→ GAMMA/2026")
        .prints("→ acme-2024-parcel-notes-");
}

#[test]
fn a_container_with_too_many_files_is_refused_whole() {
    let project = project("");
    parcel(&project, "many.parcel", json!({ "files": vec![json!(["a.txt", false]); 50_001] }));
    project.write("library/raw/good.md", "Lamps are lit at dusk.\n");
    project.run(&["ingest"]).exits(1).says("limit of 50000 files").prints("1 document ingested, 1 failed");
}
