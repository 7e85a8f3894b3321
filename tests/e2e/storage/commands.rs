//! Commands give on a machine that has only the project's config what they gave on its files.

use std::fs;

use serde_json::json;

use super::{elsewhere, use_cluster};
use crate::project::Project;

/// What each command that reads the library prints or writes.
fn results(project: &Project) -> Vec<String> {
    let mut results = Vec::new();
    let tools = [
        ("bm25_search", json!({ "query": "new tools" })),
        ("list_documents", json!({})),
        ("grep_artifact", json!({ "query": "membership" })),
        ("read_artifact_file", json!({ "path": "membership/v1/source.md" })),
        ("query_table", json!({ "path": "orders.csv", "sql": "SELECT sum(Amount) FROM t" })),
    ];
    results.extend(tools.map(|(name, args)| project.tool(name, args).ok().stdout));
    let commands: [&[&str]; 2] = [
        &["search", "--json", "--in", "*.md", "membership"],
        &["chat", "--print", "What does membership cost?"],
    ];
    results.extend(commands.map(|args| project.run(args).ok().stdout));
    project.run(&["grid", "What does membership cost?", "--in", "membership.md", "-o", "grid.csv"]).ok();
    results.push(project.read("grid.csv"));
    results
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_machine_with_only_the_config_answers_as_the_one_with_the_files_did() {
    let project = Project::empty();
    project.run(&["init", ".", "--recipe", "document_qa", "--model", "offline", "--sample"]).ok();
    project.write("library/raw/orders.csv", "Item,Amount\nSaw,12\nAwl,30\n");
    project.run(&["ingest"]).ok();
    let on_files = results(&project);
    use_cluster(&project);
    project.run(&["ingest"]).ok();

    let other = elsewhere(&project);
    other.write("eval/cases.yaml", project.read("eval/cases.yaml"));
    for folder in ["library", "search-index"] {
        fs::remove_dir_all(other.path(folder)).unwrap();
    }
    for (there, here) in results(&other).iter().zip(&on_files) {
        assert_eq!(there, here);
    }
    other.run(&["eval"]).ok();
    other.run(&["inspect", "artifacts"]).ok().prints("PostgreSQL at");
    assert!(["library", "search-index", ".reigner/sessions"].iter().all(|it| !other.path(it).exists()));
}

#[test]
fn a_url_that_is_pasted_into_the_config_is_not_repeated() {
    let project = Project::new();
    let url = "postgres://ann:hunter2@db/x";
    let blocks = [
        format!("storage: {{ postgres_url_env: '{url}', opensearch_url_env: SEARCH }}"),
        format!("storage: {{ postgres_url: '{url}', opensearch_url: 'https://bob:hunter2@search' }}"),
        format!("storage: {url}"),
    ];
    for block in blocks {
        project.configure(&block);
        let refusal = project.run(&["search", "fee"]).exits(2).says("storage");
        assert!(!refusal.stderr.contains("hunter2"), "{refusal:?}");
    }
}
