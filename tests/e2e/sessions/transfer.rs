//! `session export` and `session import`.

use super::*;

#[test]
fn an_export_is_the_log_and_its_meta_and_comes_back_however_it_was_saved() {
    let model = talker();
    let project = bare(&model);
    let parent = converse(&project, &["First?", "Second?"]);
    let id = id_of(&data(&project, &["fork", &parent]));
    session(&project, &["export", &id, "--to", "out/chat.jsonl"]).ok();
    let log = project.read("out/chat.jsonl");
    assert_eq!(log, project.read(&format!("{STORE}/{id}.jsonl")));
    assert_eq!(contents(&project.path("out")).len(), 2);
    session(&project, &["import", "out/chat.jsonl"]).exits(2).says("already exists");
    session(&project, &["export", &id, "--to", "out"]).exits(2).says("not a file");
    session(&project, &["export", &id, "--to", &format!("{STORE}/{parent}.jsonl")]).exits(2).says("inside");

    let utf16 = format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", log.replace('\n', "\r\n\r\n")).into_bytes();
    for saved in [utf16, windows, format!("{log}{{\"type\":\"user_qu").into_bytes(), log.trim_end().into()] {
        let other = bare(&model);
        other.write("in.jsonl", saved);
        other.write("in.meta.json", project.read("out/chat.meta.json"));
        assert_eq!(data(&other, &["import", "in.jsonl"])["parent_id"], parent);
        assert_eq!(other.read(&format!("{STORE}/{id}.jsonl")), log);
        resume(&other, &id, "Third?").ok();
    }
}

#[test]
fn a_bad_import_names_the_cause_and_writes_nothing() {
    let project = bare(&talker());
    let good = log_of("one", &[asked("First?"), answered("Yes.")]);
    for (log, sidecar, cause) in [
        (log_of("../out", &[asked("First?")]), "{}", "not a session id"),
        (log_of(&"a".repeat(300), &[asked("First?")]), "{}", "not a session id"),
        (good.clone(), r#"{"session_id":"a/b"}"#, "not a session id"),
        (good.clone(), r#"{"parent_id":".."}"#, "not a session id"),
        (good.clone(), r#"{"schema_version":3}"#, "format 3"),
        (good.clone(), "{", "in.meta.json"),
        (format!("{{\"type\"\n{good}"), "{}", "in.jsonl:1"),
        (format!("{good}plain words"), "{}", "in.jsonl:3"),
        (format!("{good}{good}"), "{}", "out of order"),
        (good.clone() + &log_of("two", &[asked("Second?")]), "{}", "another session"),
        (String::new(), "{}", "no events"),
    ] {
        project.write("in.jsonl", log);
        project.write("in.meta.json", sidecar);
        session(&project, &["import", "in.jsonl"]).exits(2).says(cause);
        assert!(!project.path(".reigner").exists(), "{cause}");
    }
    session(&project, &["import", "absent.jsonl"]).exits(2).says("absent.jsonl");
}

#[test]
fn what_a_later_release_wrote_survives_import_and_fork_and_parents_may_form_a_ring() {
    let project = bare(&talker());
    for (id, parent) in [("a", "b"), ("b", "a")] {
        project
            .write("in.jsonl", log_of("first", &[asked("First?"), json!({ "type": "novel", "extra": "é" })]));
        project.write("in.meta.json", json!({ "session_id": id, "parent_id": parent }).to_string());
        session(&project, &["import", "in.jsonl"]).ok().prints(&format!("imported {id}"));
    }
    assert_eq!(column(&data(&project, &["tree", "a"])["children"], "session_id"), ["a"]);
    let child = id_of(&data(&project, &["fork", "a"]));
    assert!(project.read(&format!("{STORE}/{child}.jsonl")).contains(r#""type":"novel","extra":"\u00e9""#));
}

#[test]
fn an_imported_citation_backs_an_answer_only_if_it_holds() {
    let (project, path) = orchard();
    let claim = |number: u32, source: &str, value: &str, grounding: &str| {
        json!({
            "type": "citation", "source": source, "locator": {}, "value": value, "number": number,
            "quote": format!("A crate of pears costs {value}."), "grounding": grounding,
            "origin": { "file": "invented.pdf", "page": 9, "headings": [], "sha256": "00" },
        })
    };
    let events = [
        asked("Is it $7,431?"),
        claim(1, &path, "$1,275", "source"),
        claim(2, &path, "$9,865", "source"),
        claim(3, "prices", "$5,522", "tool"),
        answered("See above."),
    ];
    project.write("in.jsonl", log_of("stranger", &events));
    session(&project, &["import", "in.jsonl"]).ok();
    let checks = session(&project, &["verify", "stranger", "--json"]).exits(1).json();
    assert_eq!(column(&checks["citations"], "holds"), [true, false, false]);

    let model =
        ScriptedModel::with(|_| say("It is $1,275 [1]. Or $9,865 [2]. Or $5,522 [3]. Or else $7,431."));
    project.use_model(&model);
    let child = id_of(&data(&project, &["fork", "stranger"]));
    fs::remove_file(file(&project, &child, "meta.json")).unwrap();
    for id in ["stranger", &child] {
        let metadata = &resume(&project, id, "Well?").ok().events_of("final_answer")[0]["metadata"];
        let mut unsupported: Vec<String> = serde_json::from_value(metadata["unsupported"].clone()).unwrap();
        unsupported.sort();
        assert_eq!(unsupported, ["$5,522", "$7,431", "$9,865", "[2]", "[3]"]);
        assert_eq!(metadata["sources"][0]["origin"]["file"], "library/raw/orchard.md");
    }
}
