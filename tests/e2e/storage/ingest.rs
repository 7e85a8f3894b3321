//! Ingest, uploads and `forget`, where several machines share one library.

use std::fs;
use std::process::{Child, Stdio};
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use reigner_cluster::postgres::Postgres;
use serde_json::{Value, json};

use super::relay::{Link, Relay};
use super::{Backend, OPENSEARCH, POSTGRES, elsewhere, open, use_cluster, variable};
use crate::children::report;
use crate::frozen::files;
use crate::ingest_cost::paid;
use crate::model::{ScriptedModel, call, say};
use crate::office::zip;
use crate::project::Project;
use crate::serve::{Served, eventually, id_of};

on_both!(files_that_come_and_go_are_followed);

fn ingest(project: &Project, flags: &[&str]) -> Value {
    report(&project.run(&[&["ingest", "--json"], flags].concat()).ok())
}

fn sources_of(project: &Project, query: &str) -> Vec<String> {
    let name = |hit: &Value| hit["source"].as_str().unwrap().replace("library/raw/", "");
    let mut names: Vec<String> = project.search(query).iter().map(name).collect();
    names.sort();
    names.dedup();
    names
}

/// Another machine with the same config, schema and pipeline, and no source folder.
fn worker(project: &Project) -> Project {
    let other = elsewhere(project);
    for file in ["schema.yaml", "extractors/pipeline.yaml"] {
        other.write(file, project.read(file));
    }
    fs::remove_dir_all(other.path("library")).unwrap();
    other
}

/// Has the project's model call `before` with the number of each request, from 1, and then extract.
fn extracting(project: &Project, mut before: impl FnMut(usize) + Send + 'static) -> ScriptedModel {
    let reply =
        json!({ "sections": { "document_summary": "Trees." }, "json_artifacts": { "metadata.json": {} } });
    let mut count = 0;
    let model = ScriptedModel::with(move |_| {
        count += 1;
        before(count);
        say(&reply.to_string())
    });
    project.use_model(&model);
    model
}

/// Whether any of the library's rows in PostgreSQL has `word`.
fn is_in_database(project: &Project, word: &str) -> bool {
    let name = open(project).config().name.clone();
    let postgres = Postgres::new(&variable(POSTGRES), &name, Duration::from_secs(20)).unwrap();
    let sql = "SELECT FROM (SELECT project, content FROM reigner_entity_files
        UNION ALL SELECT project, content FROM reigner_raw_pieces UNION ALL SELECT project, note FROM reigner_notes) AS kept
        WHERE project = $1 AND position($2 IN content) > 0";
    !postgres.connection().unwrap().query(sql, &[&name, &word.as_bytes()]).unwrap().is_empty()
}

fn files_that_come_and_go_are_followed(backend: Backend) {
    let (project, model) = paid(&["ash", "birch", "cedar"]);
    if backend == Backend::Cluster {
        use_cluster(&project);
    }
    let raw = |name: &str| project.path("library/raw").join(name);
    project.write("library/raw/more.zip", zip(&[("elm.md", "Tree elm.")]));
    project.write("library/raw/song.xyz", "la");
    assert_eq!(ingest(&project, &[])["succeeded"], 4);
    assert_eq!(ingest(&project, &[])["skipped"], 4);

    fs::rename(raw("ash.md"), raw("rowan.md")).unwrap();
    fs::rename(raw("birch.md"), project.path("birch.md")).unwrap();
    assert_eq!(ingest(&project, &[])["withdrawn"], json!(["ash/v1", "birch/v1"]));
    assert_eq!(sources_of(&project, "tree"), ["cedar.md", "more.zip/elm.md", "rowan.md"]);
    fs::rename(project.path("birch.md"), raw("birch.md")).unwrap();
    assert_eq!(ingest(&project, &["--prune"])["pruned"], json!(["ash/v1"]));
    assert_eq!(model.requests().len(), 4);

    project.run(&["forget", "library/raw/cedar.md", "--yes"]).ok().prints("from the library and its index");
    assert_eq!(sources_of(&project, "tree"), ["birch.md", "more.zip/elm.md", "rowan.md"]);
    assert!(
        backend == Backend::Files || is_in_database(&project, "birch") && !is_in_database(&project, "cedar")
    );
    assert_eq!(ingest(&project, &[])["succeeded"], 1);
    let listed = project.tool("list_documents", json!({})).ok().json();
    assert_eq!((&listed["count"], &listed["unread"][0]["file"]), (&json!(4), &json!("library/raw/song.xyz")));
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_machine_changes_only_what_it_has_changed_itself() {
    let first = Backend::Cluster.project();
    for name in ["ash", "birch", "cedar"] {
        first.write(&format!("library/raw/{name}.md"), format!("Tree {name}."));
    }
    first.write(
        "library/raw/key.md",
        "-----BEGIN PRIVATE KEY-----\nMIIhushhushhushhushhushhushhushhushhushhushhushhush\n",
    );
    first.write("library/raw/more.zip", zip(&[("pay.md", "Tree pay."), ("elm.md", "Tree elm.")]));
    first.write("library/raw/.reignerignore", "pay.md\n");
    ingest(&first, &[]);
    assert!(!is_in_database(&first, "hush"));
    let all = ["ash.md", "birch.md", "cedar.md", "more.zip/elm.md"];

    // With none of the files, it can still make every document again, and the ignore file binds it too.
    let second = worker(&first);
    assert_eq!(ingest(&second, &["--prune"])["skipped"], 4);
    assert_eq!(ingest(&second, &["--force"])["succeeded"], 4);
    second.write("library/raw/ash.md", "Tree ash, pollarded.");
    second.write("library/raw/birch.md", "Tree birch, from an old backup.");
    let old = fs::File::options().write(true).open(second.path("library/raw/birch.md")).unwrap();
    old.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    second
        .run(&["ingest", "--prune"])
        .ok()
        .prints("1 document ingested")
        .says("birch.md: the shared library has a later");
    first.run(&["ingest", "--prune"]).ok().prints("4 skipped").says("ash.md: the shared library has a later");
    assert_eq!(sources_of(&first, "pollarded backup"), ["ash.md"]);
    assert_eq!(sources_of(&second, "tree"), all);

    fs::remove_file(second.path("library/raw/ash.md")).unwrap();
    assert_eq!(ingest(&second, &[])["withdrawn"], json!(["ash/v1"]));
    first.run(&["ingest"]).ok().says("ash.md: it has been removed from the shared library");
    assert_eq!(sources_of(&first, "tree"), all[1..]);
    ingest(&first, &["--source", "library/raw/ash.md"]);

    fs::remove_dir_all(first.path("library/raw")).unwrap();
    first.write("library/raw/yew.md", "Tree yew.");
    first.run(&["ingest", "--prune"]).ok().says("stay in the shared library");
    assert_eq!(sources_of(&first, "tree"), [&all[..], &["yew.md"]].concat());
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_name_too_long_for_the_database_stops_no_ingest() {
    let project = Backend::Cluster.project();
    // Random, since PostgreSQL compresses a key.
    let name: String = (0..150).map(|_| format!("{}/", uuid::Uuid::new_v4().simple())).collect();
    project.write("library/raw/more.zip", zip(&[(&format!("{name}elm.md"), "Tree elm.")]));
    assert_eq!(ingest(&project, &[])["succeeded"], 1);
    assert_eq!(ingest(&worker(&project), &[])["skipped"], 1);
}

#[test]
#[cfg(unix)]
#[ignore = "needs servers: tests/cluster/run"]
fn a_link_that_gets_round_an_access_rule_is_not_shared() {
    let project = Backend::Cluster.project();
    project.configure("access: [{ path: 'hr/**', groups: [hr] }]");
    project.write("library/raw/hr/pay.md", "Al earns $900.");
    std::os::unix::fs::symlink("hr/pay.md", project.path("library/raw/open.md")).unwrap();
    project.run(&["ingest"]).exits(2).says("by way of a link");
    project.run(&["storage", "push"]).exits(2).says("by way of a link");
    assert!(!is_in_database(&project, "earns"));
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn ingests_share_the_documents_and_take_up_those_of_one_that_is_killed() {
    let (project, _) = paid(&["a", "b", "c", "d", "e", "f", "g", "h"]);
    use_cluster(&project);
    let (called, third_call) = mpsc::channel();
    let (release, released) = mpsc::channel::<()>();
    let model = extracting(&project, move |number| {
        if number == 3 {
            called.send(()).unwrap();
            released.recv().ok();
        }
    });
    let start = |project: &Project| -> Child {
        let mut command = project.command(&["ingest", "--json", "--concurrency", "1"]);
        command.stdout(Stdio::piped()).spawn().unwrap()
    };
    let mut killed = start(&project);
    third_call.recv().unwrap();
    let bare = worker(&project);
    let mut others = [start(&project), start(&bare)];
    // Each has passed over the document that is claimed, and taken another, before the kill.
    let postgres = Postgres::new(&variable(POSTGRES), &open(&project).config().name, Duration::from_secs(20));
    let postgres = postgres.unwrap();
    let is_claimed = |entity| {
        let sql = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND (classid::bigint << 32 | objid::bigint) = $1";
        postgres
            .connection()
            .unwrap()
            .query_opt(sql, &[&postgres.lock_key("entity", entity)])
            .unwrap()
            .is_some()
    };
    eventually(|| ["c/v1", "d/v1", "e/v1"].into_iter().all(is_claimed));
    killed.kill().unwrap();
    killed.wait().unwrap();
    drop(release);
    assert!(others.iter_mut().all(|other| other.wait().unwrap().success()));
    // The one reply that came after the kill is lost.
    assert_eq!(model.requests().len(), 8 + 1);
    assert_eq!(ingest(&bare, &[])["skipped"], 8);
    assert_eq!(bare.run(&["inspect", "index", "--json"]).ok().json()["state"], "level");
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn what_was_paid_for_during_an_outage_is_kept() {
    let relay = Arc::new(Relay::to(&variable(POSTGRES)));
    let project = paid(&["a", "b", "c"]).0.with_env(POSTGRES, &relay.url);
    use_cluster(&project);
    let cut = Arc::downgrade(&relay);
    let model = extracting(&project, move |number| {
        if number == 2 {
            cut.upgrade().unwrap().set(Link::Down);
        }
    });
    for _ in 0..2 {
        let run =
            project.run(&["ingest", "--on-error", "dead_letter"]).exits(1).says("PostgreSQL at 127.0.0.1:");
        assert!(!run.stderr.contains(&variable("TEST_PASSWORD")) && !project.path("dead").exists());
    }
    project.run(&["search", "tree"]).exits(1).says("PostgreSQL at");
    relay.set(Link::Up);
    ingest(&project, &[]);
    assert_eq!((model.requests().len(), sources_of(&project, "tree").len()), (3, 3));
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_server_with_no_files_serves_originals_and_takes_uploads_and_removals() {
    let project = Backend::Cluster.project();
    let report = include_bytes!("../../../recipes/sample/library/raw/annual-report-2025.pdf");
    let servers = [worker(&project), worker(&project)];
    let [first, second] = servers.each_ref().map(|server| Served::start(server, &["--allow-upload"]));
    let send = |server: &Served, method, path: &str, body: &[u8]| {
        server.request(method, &format!("/documents/{path}")).body(body.to_vec()).send().unwrap().status()
    };
    let is_ready = |count: usize| {
        let documents = second.get("/documents").is(200)["documents"].take();
        documents.as_array().unwrap().iter().filter(|it| it["status"] == "ready").count() == count
            && second.get("/ingest").is(200)["revision"].is_string()
    };
    assert_eq!(send(&first, "PUT", "2025/report.pdf", report), 201);
    // The server that took the upload dies, most likely before it has read it.
    drop(first);
    assert_eq!(send(&second, "PUT", "2025/report.pdf", b"other"), 409);
    assert_eq!(send(&second, "PUT", "2025", b"other"), 422);
    assert_eq!(send(&second, "PUT", "2025/report.pdf/a.md", b"other"), 422);
    eventually(|| is_ready(1));

    let source = project.search("spent on new tools")[0]["path"].take();
    let cite = call("register_citation", json!({ "source": source, "value": "9,340" }));
    let model = ScriptedModel::start([cite, say("See [1].")]);
    project.use_model(&model);
    let route = format!("/sessions/{}/citations/1", id_of(&project.chat("Where?").ok().events()[0]));
    let fetch = |rest: &str| second.request("GET", &format!("{route}/{rest}")).send().unwrap();
    assert!(fetch("original").bytes().unwrap() == report[..]);
    assert!(fetch("page.png").bytes().unwrap().starts_with(b"\x89PNG"));

    assert_eq!(send(&second, "DELETE", "2025/report.pdf", b""), 200);
    assert_eq!(send(&second, "DELETE", "2025/report.pdf", b""), 404);
    assert!(is_ready(0) && fetch("page.png").status() == 404 && !is_in_database(&project, "%PDF"));
    assert!(servers.iter().all(|server| !server.path("library").exists()));
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_forget_that_an_outage_stops_is_finished_by_the_next_and_reaches_other_machines() {
    let relay = Relay::to(&variable(OPENSEARCH));
    let project = Backend::Cluster.project().with_env(OPENSEARCH, &relay.url);
    project.write("library/raw/pay.md", "Al earns $900.");
    for name in ["pay", "other"] {
        project.write(&format!("library/raw/{name}-scan.pdf"), "%PDF-1.4 damaged");
    }
    let other = worker(&project);
    for machine in [&project, &other] {
        machine.run(&["ingest", "--on-error", "dead_letter"]).exits(1);
    }
    let dead_letters = || {
        let names = files(&other.path("")).into_keys().filter(|path| path.ends_with("raw.pdf"));
        Vec::from_iter(names.map(|path| path.parent().unwrap().file_name().unwrap().to_owned()))
    };
    assert_eq!(dead_letters().len(), 2);

    // It waits for the index's lock once the entity is gone.
    let postgres = Postgres::new(&variable(POSTGRES), &open(&project).config().name, Duration::from_secs(20));
    let postgres = postgres.unwrap();
    let lock = postgres.dedicated().unwrap();
    lock.lock(postgres.lock_key("index", "")).unwrap();
    let forget = ["forget", "--yes", "library/raw/pay.md", "library/raw/pay-scan.pdf"];
    let mut stopped = project.command(&forget).spawn().unwrap();
    eventually(|| !is_in_database(&project, "earns"));
    relay.set(Link::Down);
    drop(lock);
    assert_eq!(stopped.wait().unwrap().code(), Some(1));
    relay.set(Link::Up);
    project.run(&forget).ok().prints("pay.md from the index");

    other.run(&["ingest", "--on-error", "dead_letter"]).exits(1);
    assert!(matches!(&dead_letters()[..], [left] if left.to_string_lossy().starts_with("other-scan")));
}
