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
        // Right guesses at what the mask hides.
        cite("6789", ""),
        cite("$500", "45-6789 and earns $500"),
    ];
    let model = ScriptedModel::start([Step::Call(citations), say(answer), say(answer)]);
    project.use_model(&model);
    let run = project.chat("What does Jo earn?");
    let results = run.events_of("tool_result");
    let numbers: Value = results.iter().map(|event| event["result"]["number"].clone()).collect();
    assert_eq!(numbers, json!([1, 2, 2, null, null, null, null, null, null]), "{run:#?}");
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

#[test]
fn no_window_lets_a_part_of_a_match_through() {
    // The key is longer than a passage, a quote or a match, and only the whole of it fits its pattern.
    let key = format!("BEGIN\n{}END", "hush cellar hush\n".repeat(150));
    let long_line = format!("{}needle {}", "123-45-6789 ".repeat(60), "123-45-6789 ".repeat(60));
    let text = format!("Jo has SSN 123-45-6789 today.\n\n{key}\n\n{long_line}\n");
    let project = Project::with_documents(&[("pay.md", &text)]);
    project.write("repo/pay.md", &text);
    project.configure("tools: { artifacts: { root: library/artifacts, schema: schema.yaml }, search: {}, fs: { root: repo } }");
    project.configure(
        r"plugins: [{ use: pii_redact, config: { patterns: ['\d{3}-\d{2}-\d{4}', '(?s)BEGIN.*?END'] } }]",
    );
    let path = "pay/v1/source.md";
    let mut calls = vec![
        ("bm25_search", json!({ "query": "cellar needle" })),
        ("register_citation", json!({ "source": path, "value": "needle" })),
        ("register_citation", json!({ "source": path, "value": "needle 5" })),
        ("register_citation", json!({ "source": path, "value": "cellar" })),
        ("register_citation", json!({ "source": path, "value": "cellar door" })),
    ];
    for (read, grep, path) in
        [("read_artifact_file", "grep_artifact", path), ("fs_read", "fs_grep", "pay.md")]
    {
        calls.extend(
            [(0, 15), (15, 12), (99, 20)]
                .map(|(offset, limit)| (read, json!({ "path": path, "offset": offset, "limit": limit }))),
        );
        calls.extend(["needle", "cellar"].map(|query| (grep, json!({ "query": query }))));
    }
    let _model = crate::agent::script(&project, [crate::agent::together(&calls), say("Done.")]);
    let run = project.chat("Who?").ok();

    let results: Vec<Value> =
        run.events_of("tool_result").iter().map(|event| event["result"].clone()).collect();
    for shown in results.iter().chain(&run.events_of("citation")) {
        let words =
            json!([shown["hits"], shown["matches"], shown["content"], shown["quote"], shown["closest"]])
                .to_string();
        assert!(words.contains("[REDACTED]"), "{shown}");
        assert!(
            !["hush", "123-", "-45", "-67", "789 ", "_context"].iter().any(|part| words.contains(part)),
            "{shown}"
        );
    }
    let pages: Vec<_> = results.iter().filter_map(|result| result["content"].as_str()).collect();
    assert_eq!(pages, ["Jo has SSN [REDACTED]", "[REDACTED] toda", "[REDACTED]"].repeat(2));
}
