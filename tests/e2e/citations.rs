//! The citation check, as a reader of `chat --print --json` meets it.

use serde_json::{Value, json};

use crate::model::{ScriptedModel, Step, call, say};
use crate::project::{Project, Run};

const REPORT: &str = "# Orchard report\n\nA crate costs $8 from September 28, 2024.\n\n\
    Revenue was 52,640 thousand, up from 47,200 thousand.\n\nWe farm 12 fields.\n\nWe own 12 tractors.\n";

struct Orchard {
    project: Project,
    /// The report's path, as a search hit gives it.
    source: Value,
}

impl Orchard {
    fn new() -> Self {
        let project = Project::with_documents(&[("report.md", REPORT)]);
        let source = project.search("crate")[0]["path"].clone();
        Self { project, source }
    }

    fn cite(&self, value: &str) -> Step {
        call("register_citation", json!({"source": self.source, "locator": {}, "value": value}))
    }

    /// Runs a question against a model that takes exactly these steps. Also returns the last request's messages.
    fn chat(&self, steps: Vec<Step>) -> (Run, Value) {
        let turns = steps.len();
        let model = ScriptedModel::start(steps);
        self.project.use_model(&model);
        let run = self.project.chat("How is the orchard doing?");
        let requests = model.requests();
        assert_eq!(requests.len(), turns, "{run:#?}");
        (run, requests[turns - 1]["messages"].clone())
    }
}

fn results(run: &Run) -> Vec<Value> {
    run.events_of("tool_result").into_iter().map(|event| event["result"].clone()).collect()
}

fn answer(run: &Run) -> Value {
    run.events_of("final_answer").pop().unwrap_or_else(|| panic!("no answer: {run:#?}"))
}

#[test]
fn a_citation_is_numbered_and_reaches_the_line_of_the_raw_file() {
    let orchard = Orchard::new();
    let args =
        json!({"source": orchard.source, "locator": {"line": "1"}, "value": 12, "quote": "own 12 tractors"});
    let (run, _) = orchard.chat(vec![call("register_citation", args), say("It has 12 tractors [1].")]);

    let id = format!("{}#line=9", orchard.source.as_str().unwrap());
    assert_eq!(
        results(&run),
        [json!({"ok": true, "citation_id": id, "number": 1, "quote": "We own 12 tractors."})]
    );
    let citation = &run.events_of("citation")[0];
    assert_eq!(citation["grounding"], "source");
    assert_eq!(citation["origin"]["line"], 9);
    assert!(citation["origin"]["file"].as_str().unwrap().ends_with("report.md"), "{citation}");
}

#[test]
fn invented_values_missing_files_and_partial_or_vague_numbers_are_refused() {
    let orchard = Orchard::new();
    let missing =
        call("register_citation", json!({"source": "audit/source.md", "locator": {}, "value": "52,640"}));
    let steps =
        vec![orchard.cite("52,940"), orchard.cite("640"), orchard.cite("12"), missing, say("Not found.")];
    let (run, _) = orchard.chat(steps);

    assert_eq!(run.events_of("citation"), [Value::Null; 0]);
    let results = results(&run);
    assert_eq!(results.len(), 4);
    for (result, cause) in results.iter().zip(["is not in", "is not in", "occurs 2 times", "does not exist"])
    {
        assert_eq!(result["ok"], false);
        assert!(result["error"].as_str().unwrap().contains(cause), "{result}");
    }
    assert!(results[0]["closest"].as_str().unwrap().starts_with("Revenue was 52,640"), "{}", results[0]);
}

#[test]
fn a_marker_after_the_stop_dates_and_rounded_figures_raise_no_alarm() {
    let orchard = Orchard::new();
    let text = "1. From September 28, 2024 a crate costs $8. [1]\n2. FY2024 revenue was $52.6 million [2].";
    let (run, _) = orchard.chat(vec![orchard.cite("$8"), orchard.cite("52,640"), say(text)]);

    let answer = answer(&run.ok());
    assert_eq!(answer["text"], text);
    assert_eq!(answer["metadata"]["unsupported"], json!([]));
}

#[test]
fn the_model_is_told_what_to_repair_and_only_the_repair_is_shown() {
    let orchard = Orchard::new();
    let steps = vec![say("A crate costs $4,250."), orchard.cite("$8"), say("A crate costs $8 [1].")];
    let (run, messages) = orchard.chat(steps);

    assert!(messages.to_string().contains("$4,250: no citation or calculation gives it."), "{messages}");
    assert_eq!(run.events_of("final_answer").len(), 1);
    assert_eq!(answer(&run)["text"], "A crate costs $8 [1].");
    assert_eq!(answer(&run)["metadata"]["unsupported"], json!([]));
}

#[test]
fn what_one_repair_leaves_is_flagged_or_withheld_unless_the_check_is_off() {
    let orchard = Orchard::new();
    let text = "A crate costs $8 [1], and a pallet $4,250 [7].";
    let stubborn = || answer(&orchard.chat(vec![orchard.cite("$8"), say(text), say(text)]).0);

    let flagged = stubborn();
    assert_eq!(flagged["text"], text);
    assert_eq!(flagged["metadata"]["unsupported"], json!(["$4,250", "[7]"]));

    orchard.project.configure("settings: { citations: strict }");
    let withheld = stubborn();
    assert_eq!(withheld["metadata"]["withheld"], true);
    assert!(!withheld["text"].as_str().unwrap().contains("4,250"), "{withheld}");

    orchard.project.configure("settings: { citations: 'off' }");
    let unchecked = answer(&orchard.chat(vec![say(text)]).0);
    assert_eq!(unchecked["text"], text);
    assert_eq!(unchecked["metadata"]["unsupported"], json!([]));
}

#[test]
fn a_calculation_backs_a_figure_only_if_its_operands_are_cited() {
    let orchard = Orchard::new();
    let calculate = |expression: &str| call("calculate", json!({ "expression": expression }));
    let text = "Revenue grew 11.5% [1][2], and will reach 53,570.";
    let (run, _) = orchard.chat(vec![
        orchard.cite("52,640"),
        orchard.cite("47,200"),
        calculate("52640 / 47200 - 1"),
        calculate("52640 + 930"),
        say(text),
        say(text),
    ]);

    assert_eq!(results(&run)[3]["value"], 53570);
    let metadata = &answer(&run)["metadata"];
    assert_eq!(metadata["unsupported"], json!(["53,570"]));
    assert_eq!(metadata["calculations"][0]["expression"], "52640 / 47200 - 1");
}

#[test]
fn a_clarification_is_checked_and_hooked_as_an_answer_is() {
    let orchard = Orchard::new();
    let question = "Do you mean the $8 crate [1] of grower 123-45-6789?";
    let ask = || {
        call("request_clarification", json!({ "question": question, "candidates": ["The $4,250 one [7]"] }))
    };
    let stubborn = || orchard.chat(vec![orchard.cite("$8"), ask(), ask()]).0;
    orchard.project.configure(r"plugins: [{ use: pii_redact, config: { patterns: ['\d{3}-\d{2}-\d{4}'] } }]");

    let run = stubborn().exits(2);
    let asked = run.events_of("clarification").remove(0);
    assert_eq!(asked["question"], "Do you mean the $8 crate [1] of grower [REDACTED]?");
    assert_eq!(json!([asked["unsupported"], asked["sources"][0]["value"]]), json!([["$4,250", "[7]"], "$8"]));
    // As a whole word, since a timestamp or an id may have these digits within it.
    assert!(!run.stdout.split(|c: char| !c.is_alphanumeric()).any(|word| word == "6789"), "{run:#?}");
    assert!(!run.stdout.contains("-45-"), "{run:#?}");
    let id = asked["session_id"].as_str().unwrap();
    orchard.project.run(&["session", "show", id]).ok().prints("unsupported by any citation: $4,250, [7]");

    orchard.project.configure("settings: { citations: strict }");
    let run = stubborn().exits(1);
    assert_eq!(answer(&run)["metadata"]["withheld"], true);
    assert!(!run.stdout.contains("Do you mean"), "{run:#?}");
}

#[test]
fn fields_that_describe_the_file_back_nothing() {
    let project = Project::with_documents(&[("budget 4250.md", "# Plan 730\n\nWe farm pears.\n")]);
    let source = project.search("pears")[0]["path"].as_str().unwrap().replace("source.md", "metadata.json");
    for (value, field) in [("4250", "filename"), ("Plan 730", "title")] {
        let refused = project.tool("register_citation", json!({ "source": source, "value": value })).exits(1);
        assert!(
            refused.json()["error"].as_str().unwrap().contains("describes the file"),
            "{field}: {refused:#?}"
        );
    }
}

#[test]
fn an_earlier_citation_is_checked_again_once_its_document_changes_or_goes() {
    let orchard = Orchard::new();
    let text = "A crate costs $8 [1], and revenue was 52,640 thousand [2].";
    let (run, _) = orchard.chat(vec![orchard.cite("$8"), orchard.cite("52,640"), say(text)]);
    let id = answer(&run)["session_id"].as_str().unwrap().to_owned();
    let project = &orchard.project;
    let again = || {
        project.run(&["ingest", "--model", "offline"]).ok();
        let model = ScriptedModel::start([say(text), say(text)]);
        project.use_model(&model);
        let run = project.run(&["chat", "--session", &id, "--print", "And now?", "--json"]).ok();
        assert!(model.requests()[1].to_string().contains("have changed or gone"));
        answer(&run)["metadata"].clone()
    };

    project.edit("library/raw/report.md", "A crate costs $8", "Prices rose.\n\nA crate costs $9");
    let metadata = again();
    assert_eq!(metadata["unsupported"], json!(["$8", "[1]"]));
    assert_eq!(
        json!([metadata["sources"][0]["number"], metadata["sources"][0]["origin"]["line"]]),
        json!([2, 7])
    );

    project.write("library/raw/other.md", "Plums.");
    std::fs::remove_file(project.path("library/raw/report.md")).unwrap();
    assert_eq!(again()["unsupported"], json!(["$8", "[1]", "52,640 thousand", "[2]"]));
    project.run(&["session", "verify", &id]).exits(1).prints("2 not found");
    project.tool("read_artifact_file", json!({ "path": orchard.source })).exits(1);
    project.tool("register_citation", json!({ "source": orchard.source, "value": "52,640" })).exits(1);
    assert_eq!(
        project.tool("grep_artifact", json!({ "query": "Revenue" })).ok().json()["matches"],
        json!([])
    );
}

#[test]
fn an_answer_that_cites_nothing_says_what_could_not_be_read() {
    let orchard = Orchard::new();
    let project = &orchard.project;
    project.write("library/raw/broken.pdf", "no PDF");
    project.run(&["ingest"]).exits(1);
    let listed = project.tool("list_documents", json!({})).ok().json();
    assert!(listed["unread"][0]["file"].as_str().unwrap().ends_with("broken.pdf"), "{listed}");
    project.run(&["chat", "--print", "Who tunes the organ?"]).ok().says("1 file could not be read");

    let unread = |steps| answer(&orchard.chat(steps).0)["metadata"]["unread"].clone();
    assert_eq!(unread(vec![orchard.cite("$8"), say("Not found.")]), json!({ "files": 1, "pages": 0 }));
    assert_eq!(unread(vec![orchard.cite("$8"), say("It is $8 [1].")]), Value::Null);
}
