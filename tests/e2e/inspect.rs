//! `inspect`, with no key set.

use std::fs;

use serde_json::{Value, json};

use crate::project::Project;

const DOCUMENTS: [(&str, &str); 2] = [
    ("fees.md", "# Fees\n\nMembership costs $48.\n"),
    ("hours.md", "# Hours\n\nThe shed opens on Saturday.\n"),
];

fn inspect(project: &Project, args: &[&str]) -> Value {
    project.run(&[&["inspect", "--json"], args].concat()).ok().json()
}

fn blank() -> Project {
    let project = Project::empty();
    project.run(&["init", ".", "--blank"]).ok();
    project
}

/// The words of the line of `text` that starts with `first`.
fn row<'a>(text: &'a str, first: &str) -> Vec<&'a str> {
    let mut rows = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.find(|words| words.first() == Some(&first)).unwrap_or_else(|| panic!("no {first} in:\n{text}"))
}

#[test]
fn config_says_where_each_value_came_from() {
    let project = blank();
    project.configure("settings: { max_iterations: 25, tool_result_char_limits: { bm25_search: 8000 } }");
    project.configure("oracle: { provider: anthropic, model: big }");
    let report = inspect(&project, &["config"]);
    let check = |key: &str, value: Value, source: &str| {
        let found = report["settings"].as_array().unwrap().iter().find(|setting| setting["key"] == key);
        assert_eq!(found, Some(&json!({ "key": key, "value": value, "source": source })));
    };
    check("settings.max_iterations", json!(25), "file");
    check("settings.nudge_interval", json!(3), "default");
    check("settings.tool_result_char_limits.bm25_search", json!(8000), "file");
    check("oracle.model", json!("big"), "file");
    check("oracle.effort", json!("high"), "default");
    check("tools.search", json!(null), "default");
    check("knowledge.injection.max_patterns_per_agent", json!(5), "default");

    let run = project.run(&["inspect", "config"]).ok().prints("model: openai:gpt-5.5 (effort=medium)");
    assert_eq!(row(&run.stdout, "max_iterations"), ["max_iterations", "25", "file"]);
    assert_eq!(row(&run.stdout, "timeout_seconds"), ["timeout_seconds", "120", "default"]);
}

#[test]
fn config_shows_no_secret() {
    let project = blank();
    project.write(".env", "MY_KEY=hush-1\n");
    project.configure(
        "model: { provider: openai_compatible, name: m, api_key_env: MY_KEY, base_url: 'http://me:hush-2@localhost/v1?key=hush-3' }",
    );
    project.configure("oracle: { provider: openai, model: m, api_key_env: hush_4 }");
    let reach = "api_key_env: hush_8, base_url: 'http://me:hush-9@localhost/v2?key=hush-10'";
    project.configure(&format!("settings: {{ review: {{ provider: openai, name: m, {reach} }} }}"));
    project
        .configure(&format!("tools: {{ search: {{ type: hybrid, embeddings: {{ model: m, {reach} }} }} }}"));
    project.configure("plugins: [{ use: metrics, config: { Api_Token: hush-5, team: ops, dsn: 'pg://me:hush-6@db/x', hook: 'https://h/?k=hush-7' } }]");
    for args in [&["inspect", "config"][..], &["inspect", "config", "--json"]] {
        let run = project.run(args).ok().prints("MY_KEY").prints("http://localhost/v1").prints("ops");
        assert!(!run.stdout.contains("hush"), "{}", run.stdout);
    }
}

#[test]
fn role_shows_the_menu_and_no_skills_body() {
    let project = blank();
    project.run(&["inspect", "role"]).ok().prints("# Identity").prints("No skills");
    project
        .write("house.md", "---\nname: house\ndescription: Use the house voice.\n---\nLead with the number.");
    project.configure("role: { skills: [citation_strict, house.md] }");
    let run = project.run(&["inspect", "role"]).ok().prints("citation_strict").prints("2 skill(s)");
    assert!(
        run.stdout.contains("Use the house voice.") && !run.stdout.contains("Lead with"),
        "{}",
        run.stdout
    );
    let report = inspect(&project, &["role"]);
    assert_eq!(
        (&report["role"], &report["skills"][1]["name"]),
        (&json!(project.read("REIGNER.md")), &json!("house"))
    );
}

#[test]
fn tools_follow_the_config() {
    let project = blank();
    let run = project.run(&["inspect", "tools"]).ok();
    assert_eq!(row(&run.stdout, "save_note"), ["save_note", "✓", "✓", "builtin"]);
    assert!(!run.stdout.contains("bm25_search") && !run.stdout.contains("load_skill"), "{}", run.stdout);

    project.configure("tools: { search: {} }");
    let report = inspect(&project, &["tools"]);
    let tool = report["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "bm25_search").unwrap();
    let flags = ["readonly", "pseudo", "cache", "source"].map(|key| tool[key].clone());
    assert_eq!(json!(flags), json!([true, false, true, "search:bm25"]));
    assert_eq!(tool["input_schema"]["properties"]["query"]["type"], "string");
}

#[test]
fn a_block_that_is_not_configured_or_not_filled_gets_a_hint() {
    let project = blank();
    project.run(&["inspect", "index"]).ok().prints(
        "no tools.search configured in reigner.yaml\n\
         hint: add tools.search.index_path (and `reigner ingest` to populate it).\n",
    );
    project.run(&["inspect", "artifacts"]).ok().prints("no tools.artifacts configured");
    assert_eq!(inspect(&project, &["index"])["configured"], false);

    let project = Project::new();
    project.run(&["inspect", "index"]).ok().prints("has not been built").prints("reigner ingest");
    project.run(&["inspect", "artifacts"]).ok().prints("no entities").prints("reigner ingest");
    assert_eq!(fs::read_dir(project.path("search-index")).unwrap().count(), 0);
}

#[test]
fn artifacts_lists_entities_and_opens_one() {
    let project = Project::with_documents(&DOCUMENTS);
    project.run(&["inspect", "artifacts"]).ok().prints("├── fees/\n│   └── v1\n└── hours/\n    └── v1\n");
    assert_eq!(
        inspect(&project, &["artifacts"])["entities"],
        json!([{ "id": "fees/v1" }, { "id": "hours/v1" }])
    );

    project.write("library/artifacts/fees/v1/metadata.json", r#"{"title": "Fees", "year": 2025}"#);
    let length = project.read("library/artifacts/fees/v1/source.md").chars().count();
    for id in ["fees/v1", "fees/v1/", "fees"] {
        let run = project.run(&["inspect", "artifacts", "--entity", id]).ok();
        let run = run.prints(&format!("source.md ({length} characters)")).prints("(fields: title, year)");
        assert!(run.stdout.contains("document_summary") && !run.stdout.contains("hours"), "{}", run.stdout);
    }
    project.run(&["inspect", "artifacts", "--entity", "fee/v1"]).exits(2).says("Did you mean `fees/v1`?");
    project.run(&["inspect", "artifacts", "--entity", "../raw"]).exits(2).says("no entity");
}

#[test]
fn index_counts_what_is_live_and_repairs_nothing() {
    let project = Project::with_documents(&DOCUMENTS[..1]);
    let counts = || {
        let report = inspect(&project, &["index"]);
        assert_eq!(report["level"], true, "{report}");
        ["documents", "passages", "vocabulary", "sections"].map(|key| report[key].as_u64().unwrap())
    };
    let one = counts();

    let project = Project::with_documents(&DOCUMENTS);
    let report = |key: &str| inspect(&project, &["index"])[key].clone();
    project.run(&["inspect", "index"]).ok().prints("docs: 2 · vocab: ").prints("is level");
    assert!(report("vocabulary").as_u64().unwrap() > one[2] && one.iter().all(|count| *count > 0));
    fs::remove_file(project.path("library/raw/hours.md")).unwrap();
    project.run(&["ingest", "--prune"]).ok();
    assert_eq!(json!(["documents", "passages", "vocabulary", "sections"].map(report)), json!(one));

    project.write("library/artifacts/fees/v1/document_summary", "Edited by hand.");
    assert_eq!([report("state"), report("state")], ["stale", "stale"]);
    project.run(&["ingest"]).ok();
    assert_eq!(report("state"), "level");
    project.write("search-index/documents.index/meta.json", "{");
    assert_eq!([report("state"), report("state")], ["damaged", "damaged"]);
    project.run(&["ingest"]).ok();
    assert_eq!(report("state"), "level");
}

#[test]
fn session_shows_a_saved_one() {
    let project = Project::with_documents(&DOCUMENTS);
    let events = project.chat("What does membership cost?").ok().events();
    let id = events[0]["session_id"].as_str().unwrap();
    let run = project.run(&["inspect", "session", id]).ok().prints("What does membership cost?");
    assert_eq!(run.stdout, project.run(&["session", "show", id]).ok().stdout);
}

#[test]
fn output_is_inert_and_fits_a_narrow_terminal() {
    let mut project = Project::with_documents(&DOCUMENTS);
    project.configure("name: \"文档文档文档文档文档文档文档文档文档文档文档文档 \\e[2J\"");
    project.write("REIGNER.md", format!("\u{1b}]0;title\u{7} {}", "word ".repeat(40)));
    project.write(
        "library/artifacts/fees/v1/metadata.json",
        r#"{"\u001b[31m a rather long name for a field": 1}"#,
    );
    for columns in [30, 40, 60, 80] {
        project = project.with_env("COLUMNS", &columns.to_string());
        for command in ["config", "role", "tools", "index", "artifacts", "artifacts --entity fees"] {
            let args: Vec<_> = ["inspect"].into_iter().chain(command.split(' ')).collect();
            let stdout = project.run(&args).ok().stdout;
            let fits = stdout.lines().all(|line| console::measure_text_width(line) <= columns);
            assert!(fits && !stdout.contains(['\u{1b}', '\u{7}']), "{command} in {columns}:\n{stdout}");
        }
    }
}
