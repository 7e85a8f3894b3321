//! `reigner grid`.

use std::process::Stdio;
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::model::{ScriptedModel, Step, call, say};
use crate::project::{Project, Run};

/// Each turn of the scripted model then costs a cent.
const PRICES: &str = "models:\n  scripted: { price: { input: 100, output: 0 } }\n";
/// A document, the value to cite from it, and the answer to give.
const CASES: [(&str, &str, &str); 7] = [
    ("(In millions)\n\n| | 2024 |\n|---|---|\n| Result | $(1,577) |", "1,577", "$1,577 million [1]"),
    ("The result was €2.5 billion.", "€2.5 billion", "In 2024 the result came to €2.5 billion [1]."),
    ("The result is due in thirty (30) days.", "30", "30 days [1]"),
    ("The result has the code 007.", "007", "007 [1]"),
    ("Result: =HYPERLINK(\"x\")", "=HYPERLINK", "=HYPERLINK(\"x\") [1]"),
    ("The result was 12%.", "12%", "15% [1]"),
    ("No result.", "", "Not found"),
];

fn project() -> Project {
    let documents: Vec<_> =
        CASES.iter().zip('a'..).map(|(case, name)| (format!("{name}.md"), case.0)).collect();
    let project =
        Project::with_documents(&documents.iter().map(|(name, text)| (&**name, *text)).collect::<Vec<_>>());
    project.write("models.yaml", PRICES);
    project
}

/// Searches, cites and answers, as the case of the document that it finds says.
fn step(request: &Value) -> Step {
    let messages = request["messages"].as_array().unwrap().iter();
    let results: Vec<&Value> = messages.filter(|message| message["role"] == "tool").collect();
    let Some(found) = results.first() else { return call("bm25_search", json!({ "query": "result" })) };
    let hit = serde_json::from_str::<Value>(found["content"].as_str().unwrap()).unwrap()["hits"][0].take();
    let letter = hit["source"].as_str().unwrap().strip_prefix("library/raw/").unwrap().as_bytes()[0];
    let (_, value, answer) = CASES[usize::from(letter - b'a')];
    match results.len() {
        1 if !value.is_empty() => call("register_citation", json!({ "source": hit["path"], "value": value })),
        _ => say(answer),
    }
}

fn grid(project: &Project, flags: &[&str]) -> Run {
    project.run(&[&["grid", "What was the result?", "-o", "out.csv", "--json"], flags].concat())
}

/// One field of each row's cell.
fn column(run: &Run, field: &str) -> Value {
    run.json()["rows"].as_array().unwrap().iter().map(|row| row["cells"][0][field].clone()).collect()
}

#[test]
fn cells_are_typed_and_sourced_and_asked_once() {
    let project = project();
    let model = ScriptedModel::with(step);
    project.use_model(&model);
    let estimate = grid(&project, &["--dry-run"]).ok().json()["estimate"].take();
    assert!(estimate["to_ask"] == 7 && estimate["cost_usd"].as_f64() > Some(0.0), "{estimate}");
    assert!(model.requests().is_empty() && !project.path("out.csv").exists());

    let run = grid(&project, &[]).ok();
    assert_eq!(column(&run, "number"), json!([-1577.0, 2.5, 30.0, null, null, 15.0, null]));
    assert_eq!(column(&run, "scale"), json!(["millions", "billions", null, null, null, null, null]));
    assert_eq!(column(&run, "unit"), json!(["$", "€", "days", null, null, "%", null]));
    let csv = project.read("out.csv");
    for part in
        ["a.md\",-1577000000,", "\"'007\"", "\"'=HYPERLINK(", "\"15%: ", "\"not found\"", "thirty (30) days"]
    {
        assert!(csv.contains(part), "{part}:\n{csv}");
    }
    assert_eq!(project.run(&["session", "list", "--json"]).ok().json(), json!([]));
    let session = column(&run, "session_id")[1].as_str().unwrap().to_owned();
    project.run(&["session", "verify", &session]).ok().prints("€2.5 billion");

    project.edit("library/raw/c.md", "due", "owed");
    project.run(&["forget", "library/raw/b.md", "--yes"]).ok();
    project.run(&["session", "show", &session]).exits(2);
    project.run(&["ingest"]).ok();
    assert_eq!(
        column(&grid(&project, &[]).ok(), "reused"),
        json!([true, false, false, true, true, true, true])
    );
    grid(&project, &["--in", "a.md"]).ok();
    assert!(project.read("out.csv").contains("a.md\",-1577,\"millions\",\"$\""));
}

#[test]
fn a_failure_a_budget_or_a_kill_loses_only_the_unfinished_cells() {
    let project = project();
    let (reached, in_fifth_cell) = mpsc::channel();
    let (release, killed) = mpsc::channel();
    let mut requests = 0;
    let model = ScriptedModel::with(move |request| {
        requests += 1;
        match requests {
            1 => return Step::Fail(400, json!({ "error": { "message": "no such luck" } })),
            // After the failure, two cells within the budget, and then one more.
            11 => reached.send(()).map(|()| killed.recv().unwrap()).unwrap(),
            _ => {}
        }
        step(request)
    });
    project.use_model(&model);
    let run = grid(&project, &["--max-cost", "0.08"]).exits(1).says("no such luck").says("budget");
    assert_eq!(
        column(&run, "status").as_array().unwrap()[..4],
        ["failed", "answered", "answered", "not_asked"]
    );
    assert!(project.read("out.csv").contains("not asked yet"));

    let mut command =
        project.command(&["grid", "What was the result?", "-o", "out.csv", "--concurrency", "1"]);
    let mut process = command.stderr(Stdio::null()).spawn().unwrap();
    in_fifth_cell.recv().unwrap();
    process.kill().unwrap();
    process.wait().unwrap();
    release.send(()).unwrap();
    assert_eq!(
        column(&grid(&project, &[]).ok(), "reused"),
        json!([true, true, true, false, false, false, false])
    );
}

#[test]
fn it_works_with_no_model_and_checks_its_flags_first() {
    let documents = [("a.md", "The monthly rent is $1,250."), ("b.md", "Dogs are welcome."), ("c.xyz", "?")];
    let project = Project::with_documents(&documents);
    let run = project.run(&["grid", "What is the monthly rent?", "-o", "out.xlsx", "--json"]).ok();
    assert_eq!(column(&run, "number"), json!([1250.0, null, null]));
    assert_eq!(column(&run, "status"), json!(["answered", "not_found", null]));
    assert!(std::fs::read(project.path("out.xlsx")).unwrap().starts_with(b"PK"));
    for (file, expected) in [("out.pdf", ".xlsx or .csv"), ("no/out.csv", "does not exist")] {
        project.run(&["grid", "Rent?", "-o", file]).exits(2).says(expected);
    }
}
