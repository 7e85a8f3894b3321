//! Extracted fields are traced at ingest, and their citations reach the document.

use serde_json::{Value, json};

use crate::model::{ScriptedModel, call, say};
use crate::project::{Project, Run};

const REPORT_PDF: &str = include_str!("../../recipes/sample/library/raw/annual-report-2025.pdf");
const FARM: &str = "# Farm\n\nWe farm 12 fields.\n\nWe own 12 tractors.\n\nSales were $31,370.\n\n\
    Barns stand at Elm Lane and Oak Hill.\n";
const FACTS: &str = "library/artifacts/doc/v1/facts.json";

/// Ingests one document, for which the model gives `facts` and `quotes`.
fn ingest(name: &str, text: &str, facts: Value, quotes: Value) -> (Project, Run) {
    let reply = json!({ "json_artifacts": { "facts.json": facts }, "quotes": { "facts.json": quotes } });
    let model = ScriptedModel::with(move |_| say(&reply.to_string()));
    let project = Project::new();
    project.use_model(&model);
    project.write(
        "schema.yaml",
        "version: 1\njson_artifacts: [{ name: facts.json }, { name: metadata.json }]\n",
    );
    project.write("extractors/pipeline.yaml", "extractor: { use: llm }");
    project.write(&format!("library/raw/{name}"), text);
    let run = project.run(&["ingest", "--json"]).ok();
    let listed = untraced(&run);
    let for_people = project.run(&["ingest", "--force"]).ok();
    listed
        .iter()
        .take(20)
        .fold(for_people, |run, field| run.says(&format!("not traced: facts.json {field} = ")));
    (project, run)
}

fn untraced(run: &Run) -> Vec<String> {
    let events = run.events();
    let report = events.iter().find_map(|event| event.get("report")).unwrap();
    report["untraced"].as_array().unwrap().iter().map(|it| it["field"].as_str().unwrap().to_owned()).collect()
}

/// The path that a citation or a hit gives for the one document's facts.
fn facts_path(project: &Project) -> String {
    let listing = project.run(&["inspect", "artifacts", "--json"]).ok().json();
    format!("{}/facts.json", listing["entities"][0]["id"].as_str().unwrap())
}

fn cite(project: &Project, fields: &[(&str, Value)]) -> Vec<Value> {
    let source = facts_path(project);
    let steps = fields.iter().map(|(field, value)| {
        let args = json!({ "source": source, "locator": { "field": field }, "value": value });
        call("register_citation", args)
    });
    let model = ScriptedModel::start(steps.chain([say("Done.")]).collect::<Vec<_>>());
    project.use_model(&model);
    let run = project.chat("What are the facts?");
    let citations = run.events_of("citation");
    assert_eq!(citations.len(), fields.len(), "{run:#?}");
    citations
}

/// The raw line that each field's citation reaches, or `None` if it is grounded only in the artifact.
fn lines(project: &Project, fields: &[(&str, Value)]) -> Vec<Option<u64>> {
    let line = |citation: &Value| {
        let line = citation["origin"]["line"].as_u64();
        assert_eq!(citation["grounding"], if line.is_some() { "source" } else { "artifact" });
        line
    };
    cite(project, fields).iter().map(line).collect()
}

#[test]
fn values_are_traced_through_a_true_quote_or_alone_and_the_rest_are_reported() {
    let facts = json!({
        "tractors": 12, "sales": 31370, "barns": [{ "at": "elm lane" }, { "at": "Ash Road" }],
        "vague": 12, "invented_quote": 12, "other_quote": 40, "organic": true, "owner": null,
    });
    let quotes = json!({
        "tractors": "own 12 tractors", "invented_quote": "We keep 12 goats", "other_quote": "We farm 12 fields",
    });
    let (project, run) = ingest("doc.md", FARM, facts, quotes);
    let mut listed = untraced(&run);
    listed.sort();
    assert_eq!(listed, ["barns.1.at", "invented_quote", "other_quote", "vague"]);
    let fields = [
        ("tractors", json!(12)),
        ("sales", json!(31370)),
        ("barns[0].at", json!("Elm Lane")),
        ("barns[1].at", json!("Ash Road")),
        ("invented_quote", json!(12)),
    ];
    assert_eq!(lines(&project, &fields), [Some(5), Some(7), Some(9), None, None]);
    assert_eq!(cite(&project, &fields[..1])[0]["quote"], "We own 12 tractors.");
    let shown = project.run(&["inspect", "artifacts", "--entity", "doc"]).ok();
    shown.prints("tractors = 12, line 5: We own 12 tractors.").prints("not traced: facts.json vague = 12");
}

#[test]
fn a_trace_is_dropped_when_its_value_or_the_document_is_edited() {
    let quotes = json!({ "tractors": "own 12 tractors", "plots": "farm 12 fields" });
    let (project, _) = ingest("doc.md", FARM, json!({ "tractors": 12, "plots": 12 }), quotes);
    project.write(FACTS, r#"{"tractors": "12 or so", "plots": 12}"#);
    assert_eq!(lines(&project, &[("tractors", json!(12)), ("plots", json!(12))]), [None, Some(3)]);
    project.edit("library/artifacts/doc/v1/source.md", "12 fields", "12 horses");
    let field = json!({ "source": facts_path(&project), "locator": { "field": "plots" }, "value": 12 });
    project.tool("register_citation", field).exits(1).prints("changed since it was loaded");
    project
        .run(&["inspect", "artifacts", "--entity", "doc"])
        .ok()
        .prints("no longer traced: facts.json plots");
}

#[test]
fn citations_and_hits_of_a_pdfs_fields_carry_their_pages() {
    let facts = json!({ "headcount": 612, "premises": 14400, "mascot": "otter" });
    let (project, run) = ingest("doc.pdf", REPORT_PDF, facts, json!({ "premises": "Spent on rent 14,400" }));
    assert_eq!(untraced(&run), ["mascot"]);
    let citation = &cite(&project, &[("premises", json!(14400))])[0];
    assert_eq!((&citation["grounding"], &citation["origin"]["page"]), (&json!("source"), &json!(2)));
    assert!(citation["quote"].as_str().unwrap().contains("Spent on rent"), "{citation}");
    for (field, page) in [("headcount", json!(1)), ("premises", json!(2)), ("mascot", Value::Null)] {
        let hit = &project.search(field)[0];
        assert_eq!((&hit["path"], &hit["page"]), (&json!(facts_path(&project)), &page), "{field}");
    }
}

#[test]
fn a_long_document_is_traced_up_to_the_limit() {
    let text: String =
        (10_000..24_000).map(|n| format!("Crate {n} {}\n\n", "holds pears, ".repeat(5))).collect();
    let facts = json!({ "crates": (21_000..23_005).collect::<Vec<_>>() });
    let (project, run) = ingest("doc.md", &text, facts, json!({}));
    assert_eq!(untraced(&run), ["crates.2000"]);
    let manifest: Value =
        serde_json::from_str(&project.read("library/artifacts/doc/v1/extraction_meta.json")).unwrap();
    assert_eq!(manifest["traces"]["found"][1999]["line"], 2 * 12_999 + 1);
}
