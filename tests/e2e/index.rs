//! The search index: what it hands to the ranking, and how it follows the library.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::json;

use crate::project::Project;

const INDEX: &str = "search-index/documents.index";

fn index_files(project: &Project) -> BTreeSet<String> {
    let entries = fs::read_dir(project.path(INDEX)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn index_holds(project: &Project, text: &str) -> bool {
    let read = |name: &String| fs::read(project.path(&format!("{INDEX}/{name}"))).unwrap();
    index_files(project).iter().any(|name| String::from_utf8_lossy(&read(name)).contains(text))
}

fn sources(project: &Project, query: &str) -> Vec<String> {
    let source = |hit: &serde_json::Value| hit["source"].as_str().unwrap().replace("library/raw/", "");
    project.search(query).iter().map(source).collect()
}

#[test]
fn a_filter_or_a_name_reaches_past_more_matches_than_are_ranked() {
    let crowd: String =
        (0..260).map(|part| format!("## Part {part}\n\nThe weir, the weir, the weir.\n\n")).collect();
    let aside = format!("One weir. {}", "Nothing else is said. ".repeat(20));
    let project = Project::with_documents(&[("crowd.md", &crowd), ("aside.md", &aside)]);
    let search = |args| project.tool("bm25_search", args).ok().json();

    let all = search(json!({ "query": "weir" }));
    assert_eq!((&all["total_matches"], &all["hits"][0]["id"]), (&json!(261), &json!("crowd/v1")));
    let filtered = search(json!({ "query": "weir", "filters": { "entity_id": "as*" } }));
    assert_eq!((&filtered["total_matches"], &filtered["hits"][0]["id"]), (&json!(1), &json!("aside/v1")));
    assert!(sources(&project, "aside weir").contains(&"aside.md".to_owned()));
}

#[test]
fn a_hit_gives_its_own_line_and_that_of_its_tables_header() {
    let table = |name: &str| {
        let rows: String = (0..400).map(|row| format!("| {name} {row} | shelf |\n")).collect();
        format!("# {name}\n\n| {name} | place |\n|---|---|\n{rows}\n")
    };
    let project = Project::with_documents(&[("stock.md", &(table("bolt") + &table("rivet")))]);
    let hit: reigner::Hit = serde_json::from_value(project.search("rivet 140").remove(0)).unwrap();
    let text = project.read("library/artifacts/stock/v1/source.md");
    let line = |number: usize| text.lines().nth(number - 1);
    let [lead, passage] = [0, 1].map(|at| &hit.snippet[hit.placed_parts().unwrap()[at].1.clone()]);
    assert_eq!(line(hit.line), passage.lines().next());
    assert_eq!(line(hit.tables[0].line), Some("| rivet | place |"));
    assert_eq!(lead, "# rivet\n\n| rivet | place |\n|---|---|");
}

#[test]
fn a_withdrawn_document_is_not_found_and_a_pruned_one_leaves_no_trace() {
    let project =
        Project::with_documents(&[("a.md", "The code is qzxjvkwp."), ("b.md", "The code is lost.")]);
    assert!(index_holds(&project, "qzxjvkwp"));
    fs::remove_file(project.path("library/raw/a.md")).unwrap();
    project.run(&["ingest"]).ok();
    assert_eq!(sources(&project, "code qzxjvkwp"), ["b.md"]);
    project.run(&["ingest", "--prune"]).ok();
    assert!(!index_holds(&project, "qzxjvkwp") && !index_holds(&project, "a/v1"));
    assert_eq!(sources(&project, "code"), ["b.md"]);
}

#[test]
fn adding_a_document_rewrites_no_segment_and_no_change_writes_nothing() {
    let project = Project::with_documents(&[("a.md", "Otters fish.")]);
    let before = index_files(&project);
    project.write("library/raw/b.md", "Herons fish.");
    project.run(&["ingest"]).ok();
    assert!(index_files(&project).is_superset(&before));

    let meta = || project.read(&format!("{INDEX}/meta.json"));
    let committed = meta();
    assert_eq!(sources(&project, "fish"), ["a.md", "b.md"]);
    project.run(&["ingest"]).ok();
    assert_eq!(meta(), committed);
}

#[test]
fn a_search_follows_git_with_no_ingest() {
    let project = Project::with_documents(&[("a.md", "The kiln is hot.")]);
    let git = |args: &[&str]| {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]);
        let output = command.args(args).current_dir(project.path("")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    git(&["init"]);
    git(&["add", "--all"]);
    git(&["commit", "--message", "one"]);
    project.write("library/raw/a.md", "The oven is hot.");
    project.run(&["ingest"]).ok();
    git(&["commit", "--all", "--message", "two"]);
    assert!(sources(&project, "kiln").is_empty());

    git(&["checkout", "HEAD~"]);
    assert_eq!(sources(&project, "kiln"), ["a.md"]);
    assert!(sources(&project, "oven").is_empty());
}

#[test]
fn a_search_counts_the_files_that_could_not_be_read() {
    let project = Project::with_documents(&[("a.md", "Otters fish.")]);
    let unread = || project.tool("bm25_search", json!({ "query": "zeppelin" })).ok().json()["unread"].clone();
    assert!(unread().is_null());
    project.write("library/raw/torn.pdf", "%PDF-1.4 torn");
    project.run(&["ingest"]).exits(1);
    assert!(unread().as_str().unwrap().starts_with("1 file could not be read"));
    project.run(&["search", "zeppelin"]).ok().says("nothing matches").says("1 file could not be read");
}
