//! `reigner forget`, and what the cache of `ask` drops by itself.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::frozen::files;
use crate::model::{ScriptedModel, call, say};
use crate::project::Project;

/// It repeats no run of letters, so the index's compression leaves it as it is.
const WORD: &str = "qzxjvkwp";
const SECRET: &str = "# Vault\n\nThe vault opens with qzxjvkwp after 4,817 turns.\n";
const POND: &str = "# Pond\n\nThe pond is 140 cm deep.\n";

/// The files of the project, of `$REIGNER_HOME` and of its cache that have [`WORD`].
fn holders(project: &Project) -> Vec<String> {
    let has_word = |content: &[u8]| content.windows(WORD.len()).any(|window| window == WORD.as_bytes());
    let roots = [project.path(""), project.home()];
    let all = roots.iter().filter(|root| root.exists()).flat_map(|root| files(root));
    all.filter(|(_, content)| has_word(content)).map(|(path, _)| path.display().to_string()).collect()
}

fn session_of(project: &Project, question: &str) -> String {
    project.chat(question).ok().events()[0]["session_id"].as_str().unwrap().to_owned()
}

#[test]
fn the_words_stay_only_in_the_raw_file() {
    let project = Project::with_documents(&[("hr/vault.md", SECRET), ("pond.md", POND)]).with_own_cache();
    let about_vault = session_of(&project, "What does the vault open with?");
    let about_pond = session_of(&project, "How deep is the pond?");
    project.run(&["session", "fork", &about_vault]).ok();
    project.run(&["ask", "What does the vault open with?", "library/raw"]).ok().prints(WORD);
    let before = holders(&project);
    for place in ["library/artifacts", "search-index", ".reigner/sessions", "cache/reigner/ask", "sessions"] {
        assert!(before.iter().any(|file| Path::new(file).starts_with(place)), "{place}: {before:?}");
    }

    project.run(&["forget", "library/raw/hr"]).exits(2).says("--yes");
    assert_eq!(holders(&project), before);
    let forgotten = project.run(&["forget", "library/raw/hr", "--yes", "--json"]).ok().json();
    assert_eq!(holders(&project), ["library/raw/hr/vault.md"]);
    assert_eq!(forgotten["documents"], json!(["library/raw/hr/vault.md"]));
    assert_eq!(forgotten["sessions"].as_array().unwrap().len(), 3);

    project.run(&["session", "verify", &about_pond]).ok();
    project.run(&["session", "verify", &about_vault]).exits(1);
    project
        .run(&["session", "resume", &about_vault, "--print", "How deep is the pond?"])
        .ok()
        .prints("140 cm");
}

#[test]
fn a_document_that_was_renamed_and_one_that_was_pruned_are_forgotten_too() {
    let project = Project::with_documents(&[("old.md", SECRET), ("pond.md", POND)]);
    session_of(&project, "What does the vault open with?");
    fs::rename(project.path("library/raw/old.md"), project.path("library/raw/new.md")).unwrap();
    project.run(&["ingest"]).ok().prints("1 withdrawn");
    project.run(&["forget", "new.md", "--yes"]).ok().prints("library/raw/old.md").says(".reignerignore");
    assert_eq!(holders(&project), ["library/raw/new.md"]);

    project.run(&["ingest"]).ok().prints("1 document ingested");
    session_of(&project, "What does the vault open with?");
    // This session never names the raw file.
    let model = ScriptedModel::start([
        call("read_artifact_file", json!({ "path": "new//v1/document_summary" })),
        say("I have read it."),
    ]);
    project.use_model(&model);
    project.chat("Read it.").ok().prints(WORD);
    fs::remove_file(project.path("library/raw/new.md")).unwrap();
    project.run(&["ingest", "--prune", "--model", "offline"]).ok();
    project.run(&["forget", "library/raw/new.md", "--yes"]).ok().prints("rewrote session");
    assert_eq!(holders(&project), [""; 0]);
}

#[test]
fn a_document_is_recognised_by_its_content_wherever_it_has_an_older_name() {
    let project = Project::with_documents(&[("a.md", SECRET), ("pond.md", POND)]).with_own_cache();
    let ask = |path: &str| project.run(&["ask", "What does the vault open with?", path]).ok();
    let replace = |old: &str, new: &str, text: &str| {
        fs::remove_file(project.path(old)).unwrap();
        project.write(new, text);
    };
    ask("library/raw/a.md");
    ask("library");
    replace("library/raw/a.md", "library/raw/b.md", SECRET);
    project.run(&["forget", "library/raw/b.md", "--yes"]).ok();
    assert_eq!(holders(&project), ["library/raw/b.md"]);

    project.run(&["ingest"]).ok();
    ask("library/raw");
    replace("library/raw/b.md", "library/raw/c.md", &format!("{SECRET}\nIt shuts at six.\n"));
    project.run(&["ingest"]).ok();
    project.run(&["forget", "library/raw/c.md", "--yes"]).ok();
    assert_eq!(holders(&project), ["library/raw/c.md"]);

    project.run(&["ingest"]).ok();
    project.write("library/artifacts/c/v1/extraction_meta.json", "<<<<<<< HEAD");
    project.run(&["forget", "library/raw/c.md", "--yes"]).ok();
    assert_eq!(holders(&project), ["library/raw/c.md"]);
    assert_eq!(project.search("pond").len(), 1);
}

#[test]
fn what_a_model_repeated_and_what_failed_are_forgotten() {
    let project = Project::with_documents(&[("vault.md", SECRET)]);
    let model = ScriptedModel::start([
        call("read_artifact_file", json!({ "path": "vault/v1/source.md" })),
        call("save_note", json!({ "text": format!("Remember {WORD}.") })),
        call("bm25_search", json!({ "query": WORD })),
        say(&format!("It is {WORD}.")),
    ]);
    project.use_model(&model);
    project.configure("settings: { citations: off }");
    session_of(&project, "What opens it?");
    project.write("library/raw/torn.pdf", format!("%PDF-1.4 {WORD}"));
    project.run(&["ingest", "--model", "offline", "--on-error", "dead_letter"]).exits(1);

    let forget = ["forget", "library/raw/vault.md", "library/raw/torn.pdf", "--yes"];
    project.run(&forget).ok().prints("removed library/raw/torn.pdf from the dead letters");
    assert_eq!(holders(&project), ["library/raw/torn.pdf", "library/raw/vault.md"]);
}

#[test]
fn the_subject_that_names_a_mail_is_forgotten_with_its_mailbox() {
    let mailbox = format!(
        "From a@example.com Tue Jun  3 10:00:00 2025\nFrom: a@example.com\nSubject: Plan {WORD}\n\nThe vault shuts at six.\n"
    );
    let project = Project::with_documents(&[("inbox.mbox", &mailbox), ("pond.md", POND)]).with_own_cache();
    let session = session_of(&project, "When does the vault shut?");
    project.run(&["ask", "When does the vault shut?", "library/raw"]).ok().prints(WORD);
    project.run(&["forget", "library/raw/inbox.mbox", "--yes"]).ok();
    assert_eq!(holders(&project), ["library/raw/inbox.mbox"]);
    project.run(&["session", "resume", &session, "--print", "How deep is the pond?"]).ok().prints("140 cm");
}

#[test]
fn a_mailbox_of_the_same_name_elsewhere_keeps_its_subjects() {
    let mailbox =
        |text: &str| format!("From a@example.com Tue Jun  3 10:00:00 2025\nSubject: Plan\n\n{text}\n");
    let project = Project::with_documents(&[("inbox.mbox", &mailbox(POND))]).with_own_cache();
    let session = session_of(&project, "How deep is the pond?");
    let shown = || project.run(&["session", "show", &session, "--json"]).ok().stdout;
    let before = shown();
    project.write("old/inbox.mbox", mailbox("The vault shuts at six."));
    project.run(&["ask", "When does the vault shut?", "old"]).ok();
    project.run(&["forget", "old/inbox.mbox", "--yes"]).ok();
    assert_eq!(shown(), before);
}

#[test]
fn a_mistyped_path_changes_nothing_and_a_second_copy_is_named() {
    let project = Project::with_documents(&[("vault.md", SECRET), ("copy.md", SECRET)]);
    let session = session_of(&project, "What does the vault open with?");
    for path in ["vault", "library/raw/vault", "library/raw/vaul.md"] {
        project.run(&["forget", path, "--yes"]).exits(1).says("has anything of it");
    }
    project.run(&["session", "verify", &session]).ok();
    project.run(&["forget", "library/raw/vault.md", "--yes"]).ok().says("library/raw/copy.md");
    assert_eq!(project.search(WORD).len(), 1);
}

#[test]
fn the_cache_of_ask_drops_what_is_gone_and_keeps_twenty_sets() {
    let folder = Project::empty().with_own_cache();
    let cached = || holders(&folder).iter().filter(|file| file.starts_with("cache")).count();
    let ask = |path: &str| folder.run(&["ask", "How deep is the pond?", path]).ok();
    folder.write("docs/pond.md", POND);
    for (path, gone) in [("docs", "docs/vault.md"), ("vault.md", "vault.md")] {
        folder.write(gone, format!("{SECRET}\n{POND}"));
        ask(path);
        assert_ne!(cached(), 0);
        fs::remove_file(folder.path(gone)).unwrap();
        ask("docs");
        assert_eq!(cached(), 0);
    }
    for number in 0..21 {
        folder.write(&format!("{number}.md"), POND);
        ask(&format!("{number}.md"));
    }
    assert_eq!(fs::read_dir(folder.home().join("cache/reigner/ask")).unwrap().count(), 20);
}
