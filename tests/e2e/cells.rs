//! Claims checked against their cells, and answers handed in with `submit_answer`.

use serde_json::{Value, json};

use crate::model::{ScriptedModel, Step, call, say};
use crate::project::{Project, Run};

const ACCOUNTS: &str = "# Accounts\n\n(In millions)\n\n| | 2024 | 2023 |\n|---|---|---|\n\
    | Sales of pears | $8,140 | $7,215 |\n| Loan to Quillon | (1,685) | (1,420) |\n\nPears keep for a month.\n";
const SALES: &str = "Sales of pears $8,140 $7,215";

fn project() -> Project {
    Project::with_documents(&[("accounts.md", ACCOUNTS)])
}

/// Each citation is a value and its quote.
fn submit(answer: &str, citations: &[(&str, &str)], calculations: &[&str]) -> Step {
    let citation = |(number, (value, quote)): (u32, &(&str, &str))| json!({ "number": number, "source": "accounts.md", "value": value, "quote": quote });
    let citations: Vec<Value> = (1..).zip(citations).map(citation).collect();
    call("submit_answer", json!({ "answer": answer, "citations": citations, "calculations": calculations }))
}

/// Runs a model that takes exactly these steps. Also returns the answer's event and the last request.
fn chat(project: &Project, steps: Vec<Step>) -> (Run, Value, String) {
    let turns = steps.len();
    let model = ScriptedModel::start(steps);
    project.use_model(&model);
    let run = project.chat("How are the pears doing?");
    let requests = model.requests();
    assert_eq!(requests.len(), turns, "{run:#?}");
    let answer = run.events_of("final_answer").pop().unwrap_or_else(|| panic!("no answer: {run:#?}"));
    (run, answer, requests[turns - 1].to_string())
}

#[test]
fn an_answer_is_handed_in_with_its_citations_and_calculations_in_one_turn() {
    let project = project();
    let text = "Sales rose 12.8% [1], from $7.2 billion in 2023 to $8.1 billion in 2024 [1].";
    let (run, answer, _) = chat(&project, vec![submit(text, &[("", SALES)], &["8140 / 7215 - 1"])]);

    assert_eq!(json!([answer["text"], answer["metadata"]["findings"]]), json!([text, []]));
    let cell = json!({
        "row": "Sales of pears", "column": "2024; 2023", "scale": "millions", "unit": "$", "text": "$8,140; $7,215",
    });
    assert_eq!(run.events_of("citation")[0]["cell"], cell);
    let id = answer["session_id"].as_str().unwrap();
    project
        .run(&["session", "verify", id])
        .ok()
        .prints("Sales of pears · 2024; 2023 · millions: $8,140; $7,215");
}

#[test]
fn a_finding_says_what_the_source_has_and_the_repair_is_numbered_afresh() {
    let wrong = submit("Sales were $7,215 million in 2024 [1].", &[("7,215", SALES)], &[]);
    let right = submit("Sales were $8,140 million in 2024 [1].", &[("8,140", SALES)], &[]);
    let (_, answer, request) = chat(&project(), vec![wrong, right]);

    assert!(request.contains("the claim names Sales of pears · 2024, which has $8,140"), "{request}");
    assert_eq!(answer["text"], "Sales were $8,140 million in 2024 [2].");
}

#[test]
fn cells_and_reasons_pass_the_hooks_and_are_forgotten() {
    let project = project();
    let wrong = || submit("Über all, the loan to it was $1,420 billion [1].", &[("1,420", "")], &[]);
    let (_, answer, _) = chat(&project, vec![wrong(), wrong()]);
    let id = answer["session_id"].as_str().unwrap();
    let shown =
        "line 1, column 30: $1,420 billion: the source has Loan to Quillon · 2023 · millions: (1,420)";
    project.run(&["session", "show", id]).ok().prints(shown);

    project.configure("plugins: [{ use: pii_redact, config: { patterns: [Quillon] } }]");
    let (run, answer, request) = chat(&project, vec![wrong(), wrong()]);
    assert_eq!(answer["metadata"]["findings"][0]["kind"], "scale");
    assert!(!run.stdout.contains("Quillon") && !request.contains("Quillon"), "{run:#?}");

    project.run(&["forget", "library/raw/accounts.md", "--yes"]).ok();
    assert!(!project.read(&format!(".reigner/sessions/{id}.jsonl")).contains("Quillon"));
}

#[test]
fn an_answer_that_cites_nothing_says_so_and_strict_withholds_it() {
    let project = project();
    let (_, answer, _) = chat(&project, vec![say("Pears may be returned.")]);
    let metadata = &answer["metadata"];
    assert_eq!(json!([metadata["findings"][0]["kind"], metadata["unsupported"]]), json!(["uncited", []]));

    project.configure("settings: { citations: strict }");
    let (run, answer, _) = chat(&project, vec![say("Pears may be returned."), say("Pears may be returned.")]);
    assert_eq!(answer["metadata"]["withheld"], true);
    assert!(!run.stdout.contains("may be returned"), "{run:#?}");
}

#[test]
fn a_reviewer_flags_a_claim_with_no_figure_as_its_opinion() {
    let project = project();
    let reviewer =
        ScriptedModel::start([say(r#"{"unsupported": [{"claim": 1, "reason": "it says a month"}]}"#)]);
    let block = json!({ "provider": "openai_compatible", "name": "second", "base_url": reviewer.url });
    project.configure(&format!("settings: {{ review: {block} }}"));
    let stubborn = || submit("Pears keep for ever [1].", &[("", "Pears keep for a month.")], &[]);
    let (_, answer, _) = chat(&project, vec![stubborn(), stubborn()]);

    let finding = &answer["metadata"]["findings"][0];
    assert_eq!(json!([finding["kind"], finding["text"]]), json!(["review", "Pears keep for ever"]));
    assert!(finding["reason"].as_str().unwrap().starts_with("in the opinion of"), "{finding}");
    assert_eq!(reviewer.requests().len(), 1);
}
