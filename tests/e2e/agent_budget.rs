//! What the model is sent as a session outgrows its budget.

use serde_json::{Value, json};

use crate::agent::{QUESTION, harbour, last, messages, saved, script, session_id, together};
use crate::model::{Step, call, say};
use crate::project::Run;

const NOTE: &str = "the warden keeps the list";

/// As documented: four characters to a token. It counts the wire format too, so it errs high.
fn tokens(request: &Value) -> usize {
    (request["messages"].to_string().len() + request["tools"].to_string().len()) / 4
}

fn read(path: &str, offset: usize, limit: usize) -> (&'static str, Value) {
    ("read_artifact_file", json!({ "path": path, "offset": offset, "limit": limit }))
}

fn note_and_cite(path: &str) -> Step {
    let cite = json!({ "source": path, "locator": {}, "value": "$1,840" });
    together(&[("save_note", json!({ "text": NOTE })), ("register_citation", cite)])
}

#[test]
fn each_tier_keeps_less_and_all_keep_the_question_the_notes_and_the_citations() {
    let (project, path) = harbour();
    // Each pair of thresholds puts the first compaction, at 6,000 tokens, in another tier.
    for (level, thresholds, whole, stubs) in
        [(1, "0.3, 0.8, 0.9", 2, 0), (2, "0.2999, 0.3, 0.9", 1, 1), (3, "0.2998, 0.2999, 0.3", 1, 0)]
    {
        project.configure(&format!(
            "settings: {{ context_budget_tokens: 20000, history_keep_recent: 2, compaction_thresholds: [{thresholds}] }}"
        ));
        let reads = (0..7).map(|n| together(&[read(&path, 100 + n * 1500, 3000)]));
        let turns = [note_and_cite(&path)].into_iter().chain(reads).chain([say("It costs $1,840. [1]")]);
        let model = script(&project, turns);
        let run = project.chat(QUESTION).ok();
        let first = &run.events_of("compaction")[0];
        assert_eq!(first["level"], level);
        assert_eq!(last(&run)["metadata"]["unsupported"], json!([]));

        let sent = messages(&model, first["turn"].as_u64().unwrap() as usize);
        let results = sent.iter().filter(|message| message["role"] == "tool");
        let sizes: Vec<_> = results.map(|result| result["content"].as_str().unwrap().len()).collect();
        let count = |range: std::ops::Range<usize>| sizes.iter().filter(|size| range.contains(size)).count();
        assert_eq!((count(3000..4000), count(1..401), sizes.len()), (whole, stubs, whole + stubs), "{level}");
        let sent = json!(sent).to_string();
        assert!([QUESTION, NOTE, "[1] \\\"$1,840"].iter().all(|kept| sent.contains(kept)), "{sent}");
    }
}

#[test]
fn one_turn_that_reads_more_than_the_budget_is_cut_to_fit() {
    let (project, path) = harbour();
    project.configure("settings: { context_budget_tokens: 6000 }");
    let reads: Vec<_> = (0..10).map(|n| read(&path, n * 1000, 3500)).collect();
    let model = script(&project, [together(&reads), say("Done.")]);
    assert_eq!(project.chat(QUESTION).ok().events_of("compaction")[0]["level"], 3);
    assert!(tokens(&model.requests()[1]) <= 6000);
    let pages = messages(&model, 1).into_iter().filter(|message| message["role"] == "tool");
    assert_eq!(pages.filter(|page| page.to_string().contains("call again with offset=")).count(), 10);
}

#[test]
fn only_the_newest_notes_outlast_a_compaction() {
    let (project, path) = harbour();
    project
        .configure("settings: { max_session_notes: 2, context_budget_tokens: 5000, history_keep_recent: 1 }");
    let notes = ["first note", "second note", " ", "third note"]
        .map(|text| call("save_note", json!({ "text": text })));
    let reads = (0..4).map(|n| together(&[read(&path, n * 3000, 3000)]));
    let model = script(&project, notes.into_iter().chain(reads).chain([say("Done.")]));
    let run = project.chat(QUESTION).ok();
    assert_eq!(run.events_of("tool_result")[2]["failure"], "invalid_input");
    let sent = json!(messages(&model, 8)).to_string();
    assert_eq!(
        ["first note", "second note", "third note"].map(|note| sent.contains(note)),
        [false, true, true]
    );
}

#[test]
fn two_hundred_rounds_stay_in_budget_and_keep_the_question_the_notes_and_the_citations() {
    const BUDGET: usize = 8000;
    let (project, path) = harbour();
    project.configure(&format!("settings: {{ context_budget_tokens: {BUDGET} }}"));
    project.configure("role: { file: REIGNER.md }");
    let round = |n: usize| {
        let work = if n == 0 { note_and_cite(&path) } else { together(&[read(&path, 100 + n * 50, 2000)]) };
        [work, say("It costs $1,840. [1]")]
    };
    let model = script(&project, (0..200).flat_map(round));
    let id = session_id(&project.chat(QUESTION).ok());
    // Every twentieth round starts from the saved session, and the others go on in one process.
    for count in [19].into_iter().chain([20; 9]) {
        project.write("questions", "And then?\n".repeat(count));
        let questions = std::fs::File::open(project.path("questions")).unwrap();
        let run = Run::of(project.command(&["chat", "--session", &id, "--json"]).stdin(questions)).ok();
        for answer in run.events_of("final_answer") {
            assert_eq!(answer["metadata"]["unsupported"], json!([]));
            assert_eq!(answer["metadata"]["sources"][0]["value"], "$1,840");
        }
    }
    assert!(saved(&project, &id).iter().filter(|event| event["type"] == "compaction").count() > 10);
    let requests = model.requests();
    assert_eq!(requests.len(), 400);
    for request in &requests[2..] {
        assert!(tokens(request) <= BUDGET, "{}", tokens(request));
        let sent = request["messages"].to_string();
        assert!([QUESTION, "And then?", NOTE].iter().all(|kept| sent.contains(kept)), "{sent}");
        assert!(sent.contains("citation_id") || sent.contains("[1] \\\"$1,840"), "{sent}");
    }
}
