//! `reigner session`: listing, reading, forking, replaying and checking.

mod durability;
mod redaction;
mod removal;
mod transfer;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::model::{ScriptedModel, Step, call, say};
use crate::project::{Project, Run};

const STORE: &str = ".reigner/sessions";
const NO_KEY: &str = "model: { provider: openai, name: gpt-5.5 }";

/// A project with no documents and no plugins.
fn bare(model: &ScriptedModel) -> Project {
    let project = Project::empty();
    project.write("reigner.yaml", "name: bare\n");
    project.write("REIGNER.md", "Be brief.");
    project.use_model(model);
    project
}

/// Two turns to a question: a tool call with a draft beside it in the private file, then an answer.
fn talker() -> ScriptedModel {
    ScriptedModel::with(|body| match body["messages"].as_array().unwrap().last().unwrap()["role"].as_str() {
        Some("tool") => say("Done."),
        _ => call("save_note", json!({ "text": "café" })),
    })
}

/// A project with one document, and the path that cites it.
fn orchard() -> (Project, String) {
    let project = Project::with_documents(&[("orchard.md", "# Orchard\n\nA crate of pears costs $1,275.\n")]);
    let path = project.search("pears")[0]["path"].as_str().unwrap().to_owned();
    (project, path)
}

fn cite(source: &str) -> Step {
    call("register_citation", json!({ "source": source, "locator": {}, "value": "$1,275" }))
}

fn session(project: &Project, args: &[&str]) -> Run {
    project.run(&[&["session"], args].concat())
}

fn data(project: &Project, args: &[&str]) -> Value {
    session(project, &[args, &["--json"]].concat()).ok().json()
}

fn id_of(value: &Value) -> String {
    value["session_id"].as_str().unwrap().to_owned()
}

fn converse(project: &Project, questions: &[&str]) -> String {
    let id = id_of(&project.chat(questions[0]).ok().events()[0]);
    questions[1..].iter().for_each(|question| drop(resume(project, &id, question).ok()));
    id
}

fn resume(project: &Project, id: &str, question: &str) -> Run {
    session(project, &["resume", id, "--print", question, "--json"])
}

fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn questions(project: &Project, id: &str) -> Vec<Value> {
    column(&data(project, &["show", id])["rounds"], "query")
}

fn file(project: &Project, id: &str, extension: &str) -> PathBuf {
    project.path(&format!("{STORE}/{id}.{extension}"))
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// A log of these events, each given without its envelope.
fn log_of(id: &str, events: &[Value]) -> String {
    let lines = events.iter().enumerate().map(|(seq, event)| {
        let mut line =
            json!({ "seq": seq, "session_id": id, "turn": 0, "ts": "2026-03-01T10:00:00.000000+00:00" });
        line.as_object_mut().unwrap().extend(event.as_object().unwrap().clone());
        format!("{line}\n")
    });
    lines.collect()
}

fn asked(query: &str) -> Value {
    json!({ "type": "user_query", "query": query })
}

fn answered(text: &str) -> Value {
    json!({ "type": "final_answer", "text": text, "metadata": { "usage": { "prompt": 7, "completion": 2, "total": 9 } } })
}

#[test]
fn a_fork_keeps_rounds_one_to_n_and_says_what_it_inherited() {
    let model = talker();
    let project = bare(&model);
    project.write("models.yaml", "models:\n  scripted: { price: { input: 625, output: 6250 } }\n");
    let id = converse(&project, &["First?", "Second?", "Third?"]);
    let before = contents(&project.path(STORE));
    project.configure(NO_KEY);

    let child = id_of(&data(&project, &["fork", &id[..6], "--at-turn", "2"]));
    assert_eq!(questions(&project, &child), ["First?", "Second?"]);
    assert!(!fs::read_to_string(file(&project, &child, "jsonl")).unwrap().contains(&id));
    let drafts = |id| fs::read_to_string(file(&project, id, "private")).unwrap().matches("café").count();
    assert_eq!((drafts(&id), drafts(&child)), (3, 2));
    for round in ["0", "4", "-2"] {
        session(&project, &["fork", &id, "--at-turn", round]).exits(2).says("from 1");
    }
    let whole = data(&project, &["fork", &id, "--at-turn", "-1"]);
    assert_eq!(whole["round_count"], 3);
    let grandchild = id_of(&data(&project, &["fork", &child]));

    let tree = data(&project, &["tree", &grandchild]);
    assert_eq!((id_of(&tree), &tree["marked"]), (id.clone(), &json!(false)));
    assert_eq!(column(&tree["children"], "session_id"), [child.clone(), id_of(&whole)]);
    let leaf = json!({ "session_id": grandchild, "title": "First?", "parent_id": child, "marked": true, "children": [] });
    assert_eq!(tree["children"][0]["children"], json!([leaf]));
    session(&project, &["tree", &id])
        .ok()
        .prints(&format!("├─ {child}"))
        .prints(&format!("│  └─ {grandchild}"));

    project.use_model(&model);
    resume(&project, &child, "Third?").ok();
    assert_eq!(model.requests()[6]["messages"], model.requests()[4]["messages"]);
    let shown = data(&project, &["show", &child]);
    assert_eq!((&shown["usage"]["total"], &shown["cost_usd"]), (&json!(660), &json!(0.75)));
    assert_eq!(
        (&shown["inherited"]["usage"]["total"], &shown["inherited"]["cost_usd"]),
        (&json!(440), &json!(0.5))
    );
    assert!(before.iter().all(|(path, bytes)| fs::read(path).unwrap() == *bytes));

    fs::remove_file(project.path("models.yaml")).unwrap();
    resume(&project, &child, "Fourth?").ok();
    assert_eq!(data(&project, &["show", &child])["cost_usd"], Value::Null);
    session(&project, &["list"]).ok().prints("unpriced").prints("$0.7500");
}

#[test]
fn a_replay_asks_a_round_again_or_leaves_nothing() {
    let model = talker();
    let project = bare(&model);
    let id = converse(&project, &["First?", "Second?"]);
    let before = contents(&project.path(STORE));
    session(&project, &["replay", &id, "--with-role", "absent.md"]).exits(2).says("absent.md");
    session(&project, &["replay", &id, "--at-turn", "3"]).exits(2).says("from 1 to 2");
    session(&project, &["replay", &id, "--model", "openai:gpt-5.5"]).exits(2).says("OPENAI_API_KEY");
    assert_eq!(contents(&project.path(STORE)), before);

    let last = session(&project, &["replay", &id]).ok().says("Done.").stdout;
    assert_eq!(questions(&project, last.trim_end()), ["First?", "Second?"]);
    assert_eq!(model.requests()[4]["messages"], model.requests()[2]["messages"]);

    project.write("notes/ALT.md", "Speak like a pirate.");
    let mut command =
        project.command(&["session", "replay", &id, "--at-turn", "1", "--with-role", "ALT.md", "--json"]);
    let first = Run::of(command.current_dir(project.path("notes"))).ok().json();
    assert_eq!((column(&first["rounds"], "query"), &first["parent_id"]), (vec![json!("First?")], &json!(id)));
    assert!(model.requests()[6]["messages"][0].to_string().contains("pirate"));
    assert!(before.iter().all(|(path, bytes)| fs::read(path).unwrap() == *bytes));
}

#[test]
fn replay_and_resume_keep_the_recorded_profile() {
    let model = talker();
    let project = bare(&model);
    let id =
        id_of(&project.run(&["chat", "--print", "First?", "--json", "--profile", "eval"]).ok().events()[0]);
    session(&project, &["replay", &id]).ok();
    resume(&project, &id, "Second?").ok();
    project.chat("Other?").ok();
    let tools = |request: usize| model.requests()[request]["tools"].clone();
    assert_eq!([tools(2), tools(4)], [tools(0), tools(0)]);
    assert_ne!(tools(6), tools(0));
}

#[test]
fn the_command_to_resume_a_chat_keeps_its_profile_and_model() {
    let project = Project::with_documents(&[("pond.md", "The pond is deep.")]);
    project.write("questions", "How deep is the pond?\n");
    let questions = fs::File::open(project.path("questions")).unwrap();
    let mut chat = project.command(&["chat", "--profile", "read_only", "--model", "offline"]);
    Run::of(chat.stdin(questions)).ok().says("To resume").says(" --profile read_only --model offline");
}

#[test]
fn prefixes_must_be_unambiguous_and_text_stays_inert() {
    let project = bare(&talker());
    assert_eq!(data(&project, &["list"]), json!([]));
    assert!(!project.path(".reigner").exists());
    for id in ["abc", "abcd", "abx"] {
        let events = [asked("Red \u{1b}[31m\u{9b}?"), answered("Bell \u{1b}]0;x\u{7}")];
        project.write(&format!("{STORE}/{id}.jsonl"), log_of(id, &events));
    }
    assert_eq!(id_of(&data(&project, &["show", "abc"])), "abc");
    session(&project, &["show", "ab"]).exits(2).says("ambiguous");
    for unknown in ["zz", "../sessions/abc", ""] {
        session(&project, &["show", unknown]).exits(2).says("not found");
    }
    for args in [&["list"][..], &["show", "abx"], &["tree", "abx"]] {
        let run = session(&project, args).ok().prints("Red");
        assert!(!run.stdout.contains(['\u{1b}', '\u{9b}', '\u{7}']), "{run:?}");
    }
}

#[test]
fn verify_says_which_citation_no_longer_holds() {
    let (project, path) = orchard();
    let model = ScriptedModel::start([cite(&path), say("It costs $1,275. [1]")]);
    project.use_model(&model);
    let id = converse(&project, &["What do pears cost?"]);
    project.configure(NO_KEY);
    assert_eq!(data(&project, &["show", &id])["rounds"][0]["citations"], json!([path]));
    session(&project, &["show", &id]).ok().prints("orchard.md").prints("A crate of pears");
    session(&project, &["verify", &id]).ok().prints("1 found");

    project.edit("library/raw/orchard.md", "1,275", "1,390");
    project.run(&["ingest", "--model", "offline"]).ok();
    session(&project, &["verify", &id]).exits(1).prints(&format!("✗ [1] {path}"));
    let check = &session(&project, &["verify", &id, "--json"]).exits(1).json()["citations"][0];
    assert_eq!((&check["holds"], &check["value"]), (&json!(false), &json!("$1,275")));
    assert!(check["reason"].as_str().unwrap().contains(&path), "{check}");
}

#[test]
fn verify_reads_the_repositories_too() {
    let model = ScriptedModel::start([cite("prices.txt"), say("It costs $1,275. [1]")]);
    let project = bare(&model);
    project.write("repo/prices.txt", "A crate of pears costs $1,275.\n");
    project.configure("tools: { fs: { root: repo } }");
    let id = converse(&project, &["What do pears cost?"]);
    session(&project, &["verify", &id]).ok().prints("1 found");
    project.edit("repo/prices.txt", "1,275", "1,390");
    session(&project, &["verify", &id]).exits(1).prints("✗ [1] prices.txt").prints("prices.txt has changed");
    fs::remove_file(project.path("repo/prices.txt")).unwrap();
    session(&project, &["verify", &id]).exits(1).prints("prices.txt is gone");
}

#[test]
fn a_call_left_as_text_on_the_last_turn_is_neither_shown_nor_saved() {
    let leak = r#"One more. <tool_call> {"name": "save_note"} </tool_call>"#;
    let model = ScriptedModel::start([call("save_note", json!({ "text": "x" })), say(leak)]);
    let project = bare(&model);
    project.configure("settings: { max_iterations: 1, citations: 'off' }");
    let run = project.chat("Well?");
    assert!(run.events_of("error")[0]["error"].as_str().unwrap().starts_with("max_iterations"), "{run:?}");
    assert!(!run.stdout.contains("<tool_call>"), "{run:?}");
}

#[test]
fn sessions_of_the_python_original_work_and_are_not_rewritten() {
    let model = talker();
    let project = bare(&model);
    let citation =
        json!({ "type": "citation", "source": "pears/v1/metadata.json", "locator": {}, "value": 4 });
    let log =
        log_of("old", &[asked("First?"), citation, answered("Four."), asked("Second?"), answered("Five.")]);
    project.write(&format!("{STORE}/old.jsonl"), &log);
    let time = "2026-03-01T10:00:01.000000+00:00";
    let meta = json!({
        "session_id": "old", "parent_id": "gone", "title": "Pears", "created": time, "last_updated": time,
        "event_count": 5, "schema_version": 2,
    });
    project.write(&format!("{STORE}/old.meta.json"), meta.to_string());
    let before = contents(&project.path(STORE));

    let listed = &data(&project, &["list"])[0];
    assert!(meta.as_object().unwrap().iter().all(|(key, value)| listed[key] == *value), "{listed}");
    assert_eq!((&listed["usage"]["total"], &listed["cost_usd"]), (&json!(18), &Value::Null));
    session(&project, &["show", "old"]).ok().prints("not checked");
    assert_eq!(id_of(&data(&project, &["tree", "old"])), "old");
    assert_eq!(contents(&project.path(STORE)), before);
    assert_eq!(data(&project, &["fork", "old", "--at-turn", "1"])["event_count"], 3);
    resume(&project, "old", "Third?").ok();
    assert!(model.requests()[0].to_string().contains("Five."));
    assert!(project.read(&format!("{STORE}/old.jsonl")).starts_with(&log));
    assert_eq!(data(&project, &["show", "old"])["title"], "Pears");
}

#[test]
fn outside_a_project_the_sessions_are_those_of_ask() {
    let project = Project::empty();
    project.write("pears.md", "A crate of pears costs $1,275.\n");
    project.run(&["ask", "What does a crate of pears cost?", "pears.md", "--model", "offline"]).ok();
    let id = id_of(&data(&project, &["list"])[0]);
    session(&project, &["show", &id[..4]]).ok().prints("$1,275").says("reigner ask");
}

#[tokio::test]
async fn the_crate_streams_forks_and_replays_with_or_without_saving() {
    use futures::TryStreamExt;
    for (auto_save, saved) in [(true, 3), (false, 0)] {
        let project = Project::empty();
        let config = format!(
            "name: x\nmodel: {{ provider: offline, name: x }}\nsessions: {{ auto_save: {auto_save} }}\n"
        );
        project.write("reigner.yaml", config);
        let harness = reigner::Harness::from_config(project.path("")).await.unwrap();
        let mut parent = harness.session().unwrap();
        let streamed: Vec<_> = parent.stream("First?").try_collect().await.unwrap();
        assert_eq!(streamed, parent.events());
        assert!(parent.stream(" ").try_next().await.is_err());
        parent.run("Second?").await.unwrap();

        assert_eq!(parent.fork(Some(1)).unwrap().events().len(), streamed.len());
        assert!(matches!(parent.fork(Some(3)), Err(reigner::Error::Usage(_))));
        let (child, _) = parent.replay(None).await.unwrap();
        assert_eq!(child.events()[streamed.len()].kind, parent.events()[streamed.len()].kind);
        assert!(child.events().iter().all(|event| event.session_id == child.id()));
        assert_eq!(reigner::SessionStore::new(project.path(STORE)).list().unwrap().len(), saved);
    }
}
