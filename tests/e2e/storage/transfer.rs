//! `storage push` and `pull`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use reigner_agent::Part;
use serde_json::Value;

use super::team::{entries, entry};
use super::{Backend, elsewhere, open, use_cluster};
use crate::frozen::{files, thaw};
use crate::hybrid::{Log, endpoint};
use crate::model::ScriptedModel;
use crate::project::{Project, Run};

const KINDS: [&str; 6] = ["entities", "raw_files", "sessions", "users", "record", "plugin_state"];

fn copied(run: &Run) -> [u64; 6] {
    let report = run.json();
    KINDS.map(|kind| report[kind]["copied"].as_u64().unwrap())
}

/// The files that hold the project's data, less the locks and marks that a store keeps beside them.
fn data(project: &Project) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut all = BTreeMap::new();
    for folder in ["library", ".reigner/sessions", ".reigner/team"] {
        let found = files(&project.path(folder)).into_iter();
        all.extend(found.map(|(path, bytes)| (PathBuf::from(folder).join(path), bytes)));
    }
    all.retain(|path, bytes| {
        !bytes.is_empty() && !path.file_name().unwrap().to_string_lossy().starts_with('.')
    });
    all
}

/// Runs a command as it would run with no `storage` block.
fn on_files(project: &Project, args: &[&str]) -> Run {
    let config = project.read("reigner.yaml");
    let kept: Vec<&str> = config.lines().filter(|line| !line.starts_with("storage:")).collect();
    project.write("files.yaml", kept.join("\n"));
    project.run(&[&["-c", "files.yaml"], args].concat())
}

fn session_of(run: &Run) -> String {
    run.events()[0]["session_id"].as_str().unwrap().to_owned()
}

fn rounds(run: Run) -> Value {
    run.ok().json()[0]["round_count"].clone()
}

#[test]
fn there_must_be_a_cluster() {
    Backend::Files.project().run(&["storage", "push"]).exits(2).says("postgres_url_env");
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_project_goes_there_and_back_byte_for_byte_with_no_model() {
    let project = thaw("1.0-paid");
    let model = ScriptedModel::start([]);
    project.use_model(&model);
    project.run(&["user", "add", "ann", "--group", "hr"]).ok();
    let twice = entry("ann", "2027-03-02T08:00:00.123456789Z", 1, 0.1 + 0.2);
    let record = open(&project).record();
    for _ in 0..2 {
        record.append(&twice).unwrap();
    }
    let before = data(&project);
    assert!(before.keys().any(|path| path.extension().is_some_and(|it| it == "private")));
    use_cluster(&project);
    project.run(&["ingest"]).exits(2).says("reigner storage push");
    assert_eq!(copied(&project.run(&["storage", "push", "--json"]).ok()), [1, 1, 1, 1, 2, 0]);
    for command in ["push", "pull"] {
        assert_eq!(copied(&project.run(&["storage", command, "--json"]).ok()), [0; 6]);
    }
    assert!(data(&project) == before);

    let other = elsewhere(&project);
    other.write("schema.yaml", project.read("schema.yaml"));
    let id = open(&other).session_store().list().unwrap().remove(0).session_id;
    other.run(&["session", "verify", &id]).ok();
    assert_eq!(entries(&*open(&other).record()), [twice.clone(), twice]);
    for folder in ["library", ".reigner/sessions", ".reigner/team"] {
        fs::remove_dir_all(project.path(folder)).unwrap();
    }
    for copy in [&other, &project] {
        assert_eq!(copied(&copy.run(&["storage", "pull", "--json"]).ok()), [1, 1, 1, 1, 2, 0]);
        let after = data(copy);
        assert_eq!(Vec::from_iter(after.keys()), Vec::from_iter(before.keys()));
        assert!(after == before);
    }
    project.run(&["ingest"]).ok().prints("only loaded again");
    assert!(model.requests().is_empty());
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn newer_work_is_kept_and_a_conflict_is_named() {
    let project =
        Project::with_documents(&[("fees.md", "The late fee is $2.\n"), ("pay.md", "Al earns $900.\n")]);
    let id = session_of(&project.chat("What is the late fee?").ok());
    let deleted = session_of(&project.chat("Is there a fee?").ok());
    for user in ["ann", "bob"] {
        project.run(&["user", "add", user]).ok();
    }
    use_cluster(&project);
    project.run(&["storage", "push"]).ok();
    let again = ["chat", "--print", "And the late fee again?", "--session", &id];
    let list = ["session", "list", "--json"];

    // The cluster moves on, and another push undoes none of it.
    project.run(&again).ok();
    project.run(&["user", "remove", "ann"]).ok();
    project.run(&["session", "delete", &deleted]).ok();
    project.run(&["forget", "--yes", "library/raw/pay.md"]).ok();
    assert!(!project.path("library/artifacts/pay").exists(), "it is forgotten in the files too");
    fs::remove_file(project.path("library/raw/pay.md")).unwrap();
    let push = project.run(&["storage", "push", "--force", "--json"]).ok();
    assert_eq!(copied(&push), [0; 6]);
    push.says("is newer in the cluster").says("was deleted in the cluster").says("user ann");
    assert!(project.search("Al earns").is_empty());

    // A pull that stopped before a session's events is finished by the next.
    let store = open(&project).session_store();
    project.write(&format!(".reigner/sessions/{id}.meta.json"), store.log().read(&id, Part::Meta).unwrap());
    project.run(&["storage", "pull"]).ok().says("the files still have it");
    on_files(&project, &["session", "delete", &deleted]).ok();
    assert_eq!(rounds(on_files(&project, &list)), 2);
    assert!(!on_files(&project, &["user", "list"]).ok().stdout.contains("ann"));

    // Both sides move on.
    project.run(&again).ok();
    for _ in 0..2 {
        on_files(&project, &again).ok();
    }
    for command in ["push", "pull"] {
        project.run(&["storage", command]).exits(1).says(&format!("session {id} was not copied"));
    }
    let running = store.log().lock(&id).unwrap();
    project.run(&["storage", "push", "--force"]).exits(1).says("a run has it open");
    drop(running);
    assert_eq!(rounds(project.run(&list)), 3);
    project.run(&["storage", "push", "--force"]).ok();
    assert_eq!(rounds(project.run(&list)), 4);
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_project_whose_users_were_all_removed_stays_closed() {
    let project = Backend::Files.project();
    project.run(&["user", "add", "ann"]).ok();
    project.run(&["user", "remove", "ann"]).ok();
    use_cluster(&project);
    project.run(&["storage", "push"]).ok();
    let other = elsewhere(&project);
    other.run(&["storage", "pull"]).ok();
    assert!(open(&other).users().is_in_use().unwrap());
    assert!(other.path(".reigner/team/users").is_dir());
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn embeddings_go_there_and_back() {
    let log = Log::new(Mutex::new((Vec::new(), usize::MAX)));
    let (origin, _server) = endpoint(log.clone());
    let embedded = || std::mem::take(&mut log.lock().unwrap().0).len();
    let project =
        Project::with_documents(&[("yard.md", "Park your bicycle."), ("menu.md", "There is soup.")]);
    let words_only = project.read("reigner.yaml");
    let hybrid = format!("type: hybrid\n    embeddings: {{ model: one, base_url: '{origin}/v1' }}");
    project.edit("reigner.yaml", "type: bm25", &hybrid);
    let hits = project.search("bike");
    assert_eq!((hits.len(), embedded()), (1, 2 + 1));
    project.write("words.yaml", words_only);
    project.write("library/raw/hall.md", "The hall is shut.");
    project.run(&["-c", "words.yaml", "ingest"]).ok();

    use_cluster(&project);
    project.run(&["storage", "push"]).ok();
    assert_eq!(embedded(), 0);
    assert_eq!(project.search("bike")[0]["source"], hits[0]["source"]);
    assert_eq!(embedded(), 1 + 1, "the query, and the one document that had no vector");

    let other = elsewhere(&project);
    other.run(&["storage", "pull"]).ok();
    on_files(&other, &["search", "bike"]).ok().prints("yard.md");
    assert_eq!(embedded(), 1, "only the query");
}
