//! Citing and verifying what `pii_redact` has masked.

use super::*;

const SEEN: &str = "Jo has SSN [REDACTED] and earns $500 a week.";

fn payroll() -> (Project, String) {
    let text = "# Pay\n\nJo has SSN 123-45-6789 and earns $500 a week.\n\nAl is new and earns $900 a week.\n";
    let project = Project::with_documents(&[("pay.md", text)]);
    project.configure(r"plugins: [{ use: pii_redact, config: { patterns: ['\d{3}-\d{2}-\d{4}'] } }]");
    let path = project.search("earns")[0]["path"].as_str().unwrap().to_owned();
    (project, path)
}

#[test]
fn a_masked_passage_is_cited_as_it_was_seen_and_a_mask_is_no_wildcard() {
    let (project, path) = payroll();
    let cite = |value: &str, quote: &str| {
        ("register_citation".to_owned(), json!({ "source": path, "value": value, "quote": quote }))
    };
    let answer = "Jo earns $500 [1][2], and the code is 6789 [2].";
    let citations = vec![
        cite("$500", SEEN),
        cite(SEEN, ""),
        cite(SEEN, ""),
        cite("$900", "Jo has SSN [REDACTED] and earns $900 a week."),
        cite("$900", "Al is [REDACTED] and earns $900 a week."),
        cite("Jo has SSN 123-[REDACTED] and earns", ""),
        cite("45", SEEN),
    ];
    let model = ScriptedModel::start([Step::Call(citations), say(answer), say(answer)]);
    project.use_model(&model);
    let run = project.chat("What does Jo earn?");
    let results = run.events_of("tool_result");
    let numbers: Value = results.iter().map(|event| event["result"]["number"].clone()).collect();
    assert_eq!(numbers, json!([1, 2, 2, null, null, null, null]), "{run:#?}");
    assert_eq!(run.events_of("final_answer")[0]["metadata"]["unsupported"], json!(["6789"]));
    assert!(!format!("{run:?} {:?}", model.requests()).contains("123-45"));
}

#[test]
fn verify_sees_through_a_mask_but_takes_no_imported_word_for_it() {
    let (project, path) = payroll();
    let run =
        project.run(&["chat", "--print", "What does Jo earn a week?", "--json", "--model", "offline"]).ok();
    assert!(run.events_of("citation").iter().any(|citation| citation["quote"] == SEEN), "{run:#?}");
    let id = id_of(&run.events()[0]);
    session(&project, &["verify", &id]).ok();
    session(&project, &["verify", &id_of(&data(&project, &["fork", &id]))]).ok();
    for file in fs::read_dir(project.path(STORE)).unwrap() {
        assert!(!fs::read_to_string(file.unwrap().path()).unwrap().contains("123-45-6789"));
    }

    project.write("in.jsonl", project.read(&format!("{STORE}/{id}.jsonl")).replace(&id, "theirs"));
    session(&project, &["import", "in.jsonl"]).ok();
    session(&project, &["verify", "theirs"]).exits(1).prints("imported");

    for (old, new) in [("6789", "6780"), ("6780 and earns $500", "6789 and earns $550")] {
        project.edit("library/raw/pay.md", old, new);
        project.run(&["ingest", "--model", "offline"]).ok();
        session(&project, &["verify", &id]).exits(1).prints(&format!("{path} has changed"));
    }
}
