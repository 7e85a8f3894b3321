//! The main job: documents in, a checked and cited answer out.

use std::fs;

use serde_json::json;

use crate::model::{ScriptedModel, call, say};
use crate::project::{Project, Run};

fn sample() -> Project {
    let project = Project::empty();
    project.run(&["init", ".", "--recipe", "document_qa", "--sample"]).ok();
    project
}

#[test]
fn the_readme_command_gives_the_answer_that_the_readme_shows() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let readme = fs::read_to_string(format!("{root}/README.md")).unwrap();
    let command = readme.lines().find_map(|line| line.split_once("&& reigner ask \"")).unwrap().1;
    let (question, path) = command.split_once("\" ").unwrap();
    let shown = readme.split_once("```text\n").unwrap().1.split_once("```").unwrap().0;

    let run =
        Run::of(Project::empty().command(&["ask", question, path, "--model", "offline"]).current_dir(root))
            .ok();
    assert_eq!(run.stdout, shown);
}

#[test]
fn ask_says_which_model_it_chose_and_writes_nothing_beside_the_files() {
    let project = Project::empty();
    project.write("notes/pond.md", "# Pond\n\nThe pond pump is cleaned every 14 days.\n");
    let run = project.run(&["ask", "How often is the pond pump cleaned?", "notes"]).ok();
    run.says("model: offline").prints("[1] notes/pond.md, line 3").prints("every 14 days");

    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 1);
    assert_eq!(fs::read_dir(project.path("notes")).unwrap().count(), 1);
    let saved = fs::read_dir(project.home().join("sessions")).unwrap();
    assert!(saved.flatten().any(|entry| entry.path().extension().is_some_and(|e| e == "jsonl")));
}

#[test]
fn ask_follows_files_that_change_break_or_go() {
    let project = Project::empty();
    let ask = || project.run(&["ask", "How often is the pond pump cleaned?", "."]);
    project.write("gate.md", "The gate is locked at dusk.\n");
    project.write("pond.md", "The pond pump is cleaned every 14 days.\n");
    ask().ok().prints("14 days");
    project.write("pond.md", "The pond pump is cleaned every 21 days.\n");
    ask().ok().prints("21 days");
    project.write("pond.md", "");
    assert!(!ask().exits(1).says("pond.md: the file is empty").stdout.contains("21 days"));
    project.write("pond.md", "The pond pump is cleaned every 28 days.\n");
    ask().ok().prints("28 days");
    fs::remove_file(project.path("pond.md")).unwrap();
    assert!(ask().ok().stdout.to_lowercase().contains("not found"));
}

#[test]
fn ask_reads_nothing_secret_ignored_or_outside_unless_it_is_named() {
    let project = Project::empty();
    let text = |days| format!("The pond pump is cleaned every {days} days.\n");
    project.write("notes/gate.md", "The gate is locked at dusk.\n");
    project.write("notes/.gitignore", "private/\n");
    project.write("notes/private/pond.md", text(14));
    project.write(
        "notes/account.json",
        json!({ "private_key": "-----BEGIN PRIVATE KEY-----", "note": text(21) }).to_string(),
    );
    project.write("elsewhere/pond.md", text(28));
    #[cfg(unix)]
    std::os::unix::fs::symlink("../elsewhere", project.path("notes/more")).unwrap();
    let ask = |path| project.run(&["ask", "How often is the pond pump cleaned?", path]).ok();
    let run = ask("notes").says("1 secret file").says("1 ignored");
    assert!(!run.stdout.contains("days"), "{}", run.stdout);
    ask("notes/private/pond.md").prints("14 days");
    ask("notes/private").prints("14 days");
}

#[test]
fn ask_names_a_path_that_it_cannot_use() {
    let project = Project::empty();
    project.run(&["ask", "Anything?", "nowhere"]).exits(2).says("nowhere");
    project.write("photo.xyz", "not a document");
    project.run(&["ask", "Anything?", "photo.xyz"]).exits(1).says("no loader takes 1 file: photo.xyz");
}

#[test]
fn the_sample_project_cites_a_page_of_its_pdf() {
    let project = sample();
    project.run(&["ingest", "--model", "offline"]).ok().prints("4 documents ingested");
    let run =
        project.run(&["chat", "--model", "offline", "--print", "How much was spent on new tools in 2025?"]);
    let run = run.ok().prints("9,340").says("[1] library/raw/annual-report-2025.pdf, page 2 (quote found)");
    assert!(!run.stdout.contains("Sources"), "stdout is the answer alone");
}

#[test]
fn a_missing_key_is_named_before_anything_is_asked() {
    let project = sample();
    project.run(&["chat", "--print", "Anything?"]).exits(2).says("OPENAI_API_KEY").says("--model offline");
    project.run(&["search", "anything"]).ok();
    project.tool("list_documents", json!({})).ok();
}

#[test]
fn document_and_model_text_cannot_drive_the_terminal() {
    let project = Project::with_documents(&[("sign.md", "The gate \u{1b}[2J opens \u{9b}31m at 7.\n")]);
    let model = ScriptedModel::start([
        call("register_citation", json!({ "source": "sign/v1/source.md", "locator": {}, "value": "at 7" })),
        say("It opens at 7 [1].\u{1b}]l;title\u{7}"),
    ]);
    project.use_model(&model);
    for args in [&["chat", "--print", "When?"][..], &["search", "gate"], &["search", "gate", "--json"]] {
        let run = project.run(args).ok().prints("opens");
        assert!(!(run.stdout + &run.stderr).contains(['\u{1b}', '\u{9b}', '\u{7}']), "{args:?}");
    }
}

#[test]
fn ask_passes_over_the_withdrawn_text_of_a_library() {
    let project =
        Project::with_documents(&[("a.md", "The fee is due in May."), ("b.md", "The fee is due in June.")]);
    fs::remove_file(project.path("library/raw/a.md")).unwrap();
    project.run(&["ingest"]).ok().says("withdrawn");
    let run = project.run(&["ask", "When is the fee due?", "library/artifacts", "--json"]);
    assert!(run.stdout.contains("in June") && !run.stdout.contains("in May"), "{run:?}");
}

#[test]
fn only_a_projects_question_back_can_be_replied_to() {
    let model = ScriptedModel::with(|_| call("request_clarification", json!({ "question": "Which pond?" })));
    let project = Project::with_documents(&[("pond.md", "The pond is deep.\n")]);
    let project = project.with_env("OPENAI_BASE_URL", &model.url);
    let run =
        |args: &[&str]| project.run(&[args, &["--model", "openai_compatible:scripted"]].concat()).exits(2);
    run(&["chat", "--print", "How deep?"]).says("reigner chat --session");
    let asked = run(&["ask", "How deep?", "library/raw"]).says("Ask again");
    assert!(!asked.stderr.contains("--session"), "{}", asked.stderr);
}
