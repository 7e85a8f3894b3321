//! `--in`: a document outside the scope looks exactly like one that does not exist.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::guests::component;
use crate::model::{ScriptedModel, Step, call, say};
use crate::project::Project;

/// Each file, and a word that only it has. No loader takes the last two.
const FILES: [(&str, &str); 8] = [
    ("hr/pay.md", "alder"),
    ("hr/old/pay.md", "birch"),
    ("hr-notes.md", "cedar"),
    ("ops/berths.md", "damson"),
    ("ops/fees [final].md", "elder"),
    ("résumé.md", "fig"),
    ("hr/badge.xyz", "gorse"),
    ("ops/chart.xyz", "hazel"),
];

/// Globs, and the files that they leave.
const SCOPES: [(&[&str], &[usize]); 3] = [
    (&["./hr/"], &[0, 1, 6]),
    (&["ops/fees [final].md", "re\u{301}sume\u{301}.*", "*/old"], &[1, 4, 5]),
    (&["!hr/**"], &[2, 3, 4, 5, 7]),
];

fn project_of(files: impl IntoIterator<Item = usize>) -> Project {
    let text = |at: usize| {
        let word = FILES[at].1;
        format!(
            "# The {word}\n\nThe {word} fee is due each spring.\n\n| Item | Fee |\n|---|---|\n| {word} | {at}1 |\n"
        )
    };
    let documents: Vec<_> = files.into_iter().map(|at| (FILES[at].0, text(at))).collect();
    Project::with_documents(&documents.iter().map(|(name, text)| (*name, text.as_str())).collect::<Vec<_>>())
}

fn flags(globs: &[&'static str]) -> Vec<&'static str> {
    globs.iter().flat_map(|glob| ["--in", glob]).collect()
}

/// Any call that reads the library, by the agent or by a plugin. It is about any of the entities `ids` or of `files`,
/// which are names and words.
pub fn any_call(ids: Vec<String>, files: &'static [(&str, &str)]) -> impl Strategy<Value = (String, Value)> {
    let words = files.iter().map(|(_, word)| *word).chain(["fee", "pay"]).collect::<Vec<_>>();
    (0..12, select(ids), 0..6, select(words), 0..files.len(), 0..4).prop_map(
        move |(tool, id, form, word, file, by)| {
            let entity = id.split('/').next().unwrap();
            let path = match form {
                0 | 1 => format!("{id}/source.md"),
                2 => format!("{id}/sorce.md"),
                3 => format!("{}/v1/source.md", &entity[..entity.floor_char_boundary(entity.len() - 1)]),
                4 => entity.to_owned(),
                _ => format!("library/raw/{}", files[file].0),
            };
            let (name, args) = match tool {
                0 => ("bm25_search", json!({ "query": format!("{word} fee"), "top_k": 20 })),
                1 => ("bm25_search", json!({ "query": word, "filters": { "entity_id": entity } })),
                2 => ("filtered_search", json!({ "filters": { "entity_id": format!("{}*", &entity[..1]) } })),
                3 => ("section_search", json!({ "query": word, "section_name": "document_summary" })),
                4 => ("read_artifact_file", json!({ "path": path })),
                5 => ("grep_artifact", json!({ "query": word, "entity": (form > 2).then_some(path) })),
                6 => ("list_documents", json!({})),
                7 => ("list_versions", json!({ "entity_id": entity })),
                8 => ("get_section", json!({ "entity_id": entity, "version": "v1", "section": "source.md" })),
                9 => {
                    ("get_json_field", json!({ "path": format!("{id}/metadata.json"), "fields": ["title"] }))
                }
                10 => ("query_table", json!({ "path": path, "sql": "SELECT * FROM t" })),
                _ => {
                    return (
                        "register_citation".to_owned(),
                        json!({ "source": path, "value": format!("{word} fee") }),
                    );
                }
            };
            match by {
                0 => ("act".to_owned(), json!({ "verb": "query", "a": name, "b": args.to_string() })),
                _ => (name.to_owned(), args),
            }
        },
    )
}

pub fn entity_ids(project: &Project) -> Vec<String> {
    let listed = project.tool("list_documents", json!({})).ok().json();
    let id = |entity: &Value| format!("{}/v1", entity["entity_id"].as_str().unwrap());
    listed["entities"].as_array().unwrap().iter().map(id).collect()
}

/// What the model is told of `calls`, and what the reader is told of the files that were not read.
fn results(project: &Project, globs: &[&'static str], calls: &[(String, Value)]) -> Vec<Value> {
    let model = ScriptedModel::start([
        Step::Call(calls.to_vec()),
        call("stop", json!({ "reason": "No." })),
        say("No."),
    ]);
    project.use_model(&model);
    project.write("errand.wasm", component("errand"));
    project.configure(
        "tools: { artifacts: {}, search: {}, custom: [{ use: ./errand.wasm, grant: { library: true } }] }",
    );
    let run = project.run(&[&["chat", "--json", "--print", "Well?"], &flags(globs)[..]].concat()).ok();
    let results = run.events_of("tool_result").into_iter().map(|event| event["result"].clone());
    results.chain([run.events_of("final_answer")[0]["metadata"]["unread"].clone()]).collect()
}

#[test]
fn every_tool_answers_as_it_would_if_the_other_documents_did_not_exist() {
    let whole = project_of(0..FILES.len());
    let ids = entity_ids(&whole);
    let mut runner = TestRunner::deterministic();
    for (globs, inside) in SCOPES {
        let calls =
            prop::collection::vec(any_call(ids.clone(), &FILES), 70).new_tree(&mut runner).unwrap().current();
        let scoped = results(&whole, globs, &calls);
        let expected = results(&project_of(inside.iter().copied()), &[], &calls);
        assert_eq!(scoped.len(), expected.len());
        for (at, (scoped, expected)) in scoped.iter().zip(&expected).enumerate() {
            assert_eq!(scoped, expected, "{globs:?}: {:?}", calls.get(at));
        }
        assert!(json!(scoped).to_string().contains(&format!("The {} fee is due", FILES[inside[0]].1)));
    }
}

#[test]
fn a_scope_that_matches_nothing_is_refused() {
    let project = project_of([0, 3, 6]);
    for (glob, expected) in [
        ("library/raw/hr", "Did you mean `hr`?"),
        ("*.md", "Did you mean `**/*.md`?"),
        ("h", "no document matches `h`"),
        ("hr/*.xyz", "`hr/badge.xyz` matches, but was not read"),
        ("hr/[", "not a valid glob"),
        ("", "it is empty"),
    ] {
        project.run(&["search", "fee", "--in", glob]).exits(2).says(expected);
    }
    project.run(&["chat", "-p", "Fee?", "--in", "legal"]).exits(2).says("no document matches `legal`");
    project.run(&["search", "fee", "--in", "ops", "--in", "legal"]).ok().prints("damson").says("`legal`");
}

#[test]
fn a_session_keeps_its_scope_until_it_is_given_another() {
    let project = project_of([0, 3]);
    let model =
        ScriptedModel::with(|request| match request["messages"].as_array().unwrap().last().unwrap() {
            last if last["role"] == "tool" => call("stop", json!({ "reason": "No." })),
            _ => call("bm25_search", json!({ "query": "fee" })),
        });
    project.use_model(&model);
    let found_last = || {
        let request = model.requests().pop().unwrap();
        let result = request["messages"].as_array().unwrap().last().unwrap().to_string();
        ["alder", "damson"].into_iter().filter(|word| result.contains(word)).collect::<Vec<_>>()
    };
    let first = project.run(&["chat", "-p", "Fee?", "--json", "--in", "ops"]).ok();
    let id = first.events()[0]["session_id"].as_str().unwrap().to_owned();
    let fork =
        project.run(&["session", "fork", &id]).ok().stdout.split_whitespace().last().unwrap().to_owned();
    project.run(&["session", "export", &id, "--to", "out.jsonl"]).ok();
    project.run(&["session", "delete", &id]).ok();
    std::fs::remove_file(project.path("out.meta.json")).unwrap();
    project.run(&["session", "import", "out.jsonl"]).ok();

    for (command, expected) in [
        (&["session", "resume", &fork, "-p", "Again?"][..], "damson"),
        (&["chat", "--session", &id, "-p", "Again?"], "damson"),
        (&["chat", "--session", &id, "-p", "Elsewhere?", "--in", "hr"], "alder"),
        (&["session", "replay", &id, "--at-turn", "1"], "damson"),
        (&["session", "replay", &id], "alder"),
    ] {
        project.run(command).ok();
        assert_eq!(found_last(), [expected], "{command:?}");
    }
    assert_eq!(project.run(&["session", "show", &id, "--json"]).json()["scope"], json!(["hr"]));
}
