//! The databases: shared, locked, damaged, expired and turned off.

use std::fs;

use rusqlite::Connection;

use super::*;

const DATABASE: &str = ".reigner/chesstrace.db";

fn count(project: &Project, event: &str) -> i64 {
    let database = Connection::open(project.path(DATABASE)).unwrap();
    database.query_row("SELECT count(*) FROM events WHERE event = ?", [event], |row| row.get(0)).unwrap()
}

#[test]
fn concurrent_first_runs_are_each_counted_once() {
    let model = guesser();
    let project = project(&model);
    fs::remove_dir_all(project.path(".reigner")).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert!(!project.chat("Fee?").ok().stderr.contains("warning")));
        }
    });
    assert_eq!(count(&project, "pipeline.end"), 6);
    assert_eq!(project.read(FAILURES).matches("**Occurrences**: 6 runs").count(), 1);
}

#[test]
fn a_locked_damaged_or_later_database_only_warns() {
    let model = talker();
    let project = project(&model);
    let database = Connection::open(project.path(DATABASE)).unwrap();
    database.execute_batch("BEGIN EXCLUSIVE").unwrap();
    project.chat("Hi").ok().says("is locked");
    database.execute_batch("COMMIT; PRAGMA user_version = 2").unwrap();
    project.chat("Hi").ok().says("a later release");
    drop(database);
    project.write(DATABASE, "not a database ".repeat(100));
    project.chat("Hi").ok().says("is damaged");
    project.run(&["analyze", "failures"]).exits(1).says("is damaged");
    assert_eq!(
        project.run(&["analyze", "failures", "--global", "--stage", "chat", "--json"]).ok().json()["runs"],
        3
    );
}

#[test]
fn old_events_leave_the_window_and_then_the_database() {
    let model = talker();
    let project = project(&model);
    project.write(CONVENTIONS, "Be brief.");
    let aged = "UPDATE events SET timestamp = timestamp - 40 * 86400000";
    Connection::open(project.path(DATABASE)).unwrap().execute(aged, []).unwrap();
    let runs =
        |since| project.run(&["analyze", "failures", "--since", since, "--json"]).ok().json()["runs"].clone();
    assert_eq!([runs("30d"), runs("6w")], [0, 1]);
    project.configure("knowledge: { retention_days: 30 }");
    project.chat("Hi").ok();
    assert_eq!(
        ["pipeline.end", "knowledge.consulted", "knowledge.success"].map(|event| count(&project, event)),
        [1; 3]
    );
}

#[test]
fn it_can_be_turned_off_in_whole_or_in_part() {
    let model = guesser();
    let project = project(&model);
    project.write(CONVENTIONS, "Answer in Welsh.");
    project.configure("knowledge: { auto_update: false }");
    project.chat("Fee?").ok();
    assert!(!project.read(FAILURES).contains(LESSON));
    project.run(&["analyze", "failures", "--update-knowledge"]).ok().prints("1 added");

    let project = project.with_env("REIGNER_KNOWLEDGE", "False");
    project.chat("Fee?").ok();
    assert!(!prompt(&model).contains("Welsh") && count(&project, "error.task") == 1);
    project.run(&["analyze", "failures"]).exits(1).says("turned off");
}

#[test]
fn ask_writes_nothing_into_the_project_that_it_is_run_in() {
    let project = Project::empty();
    project.write("package.json", "{}");
    project.write("fees.md", "The late fee is $8.");
    project.run(&["ask", "What is the late fee?", "fees.md"]).ok();
    assert!(!project.path(".reigner").exists());
    assert_eq!(
        project.run(&["analyze", "success", "--global", "--json"]).ok().json()["agents"][0]["runs"],
        1
    );
}
