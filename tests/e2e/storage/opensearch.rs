//! What only an index on a server can do, or suffer.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use axum::http::StatusCode;
use reigner_cluster::opensearch::OpenSearch;
use reigner_cluster::postgres::Postgres;
use reigner_library::Scope;
use reigner_library::index::{Boosts, Clause, Field, Filter, Index, Query, QueryVector};
use reqwest::Method;
use serde_json::{Value, json};

use super::index::{ingest, names, search};
use super::relay::{Link, Relay};
use super::{Backend, OPENSEARCH, POSTGRES, elsewhere, open, variable};
use crate::project::{Project, Run};

#[track_caller]
fn request(method: Method, path: &str, body: impl ToString) -> Value {
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let request = client.request(method, format!("{}/{path}", variable(OPENSEARCH)));
    let reply = request.header("content-type", "application/json").body(body.to_string()).send().unwrap();
    assert!(reply.status().is_success(), "{path}: {}", reply.text().unwrap());
    reply.json().unwrap()
}

/// The index of the project with this `name`, for calling the trait directly.
pub fn index_of(name: &str) -> Arc<dyn Index> {
    let timeout = Duration::from_secs(60);
    let postgres = Postgres::new(&variable(POSTGRES), name, timeout).unwrap();
    OpenSearch::new(&variable(OPENSEARCH), postgres, timeout).unwrap().index(PathBuf::new(), |_, _| false)
}

fn alias(project: &Project) -> String {
    let health = project.run(&["inspect", "index", "--json"]).ok().json();
    health["path"].as_str().unwrap().rsplit('/').next().unwrap().to_owned()
}

/// The names of all the project's indexes, in use or not.
fn indexes(project: &Project) -> Vec<String> {
    let found = request(Method::GET, &format!("{}-*/_alias", alias(project)), "");
    found.as_object().unwrap().keys().cloned().collect()
}

/// Where the server keeps the files of the project's index.
pub fn data_folder(project: &Project) -> PathBuf {
    let index = &request(Method::GET, &format!("_cat/indices/{}?format=json", alias(project)), "")[0];
    let nodes = request(Method::GET, "_nodes/stats/fs", "");
    let node = nodes["nodes"].as_object().unwrap().values().next().unwrap();
    Path::new(node["fs"]["data"][0]["path"].as_str().unwrap())
        .join("indices")
        .join(index["uuid"].as_str().unwrap())
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn hits_and_scores_are_those_of_one_machine() {
    // More sections match than are ranked, and names, years and subjects favour some documents.
    let words =
        ["weir", "sluice", "toll", "barge", "keeper", "flood", "stone", "gate", "winter", "KX-4410-B"];
    let report = |subject: &str, seed: usize| -> String {
        let word = |at: usize| words[(at * at * seed + at / 7) % 97 % words.len()];
        let text = |part: usize| Vec::from_iter((0..4 + part % 23).map(|at| word(part * 31 + at))).join(" ");
        (0..90).map(|part| format!("## {} {part}\n\n{subject} {}.\n\n", word(part), text(part))).collect()
    };
    let reports =
        [("Mill_2020.md", "Ouse"), ("Mill_2021.md", "Ouse"), ("Forge_2021.md", "Wear"), ("x.md", "Tees")];
    let queries =
        "weir\nmill toll 2021\nflood gate on the Tees\n\"stone gate\" keeper\nKX-4410-B\nforge\nzeppelin\n";
    let [files, cluster] = [Backend::Files, Backend::Cluster].map(|backend| {
        let project = backend.project();
        for (seed, (name, subject)) in (3..).zip(reports) {
            project.write(&format!("library/raw/{name}"), report(subject, seed));
        }
        ingest(&project, &[]);
        project.write("queries.txt", queries);
        project.run(&["search", "--json", "--top-k", "20", "--queries", "queries.txt"]).ok().events()
    });
    assert_eq!(names(&files[1])[0], "Mill_2021.md");
    assert_eq!(files, cluster);
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn searches_go_on_through_ingests_and_rebuilds_elsewhere() {
    let project = Backend::Cluster.project();
    ingest(&project, &[("a.md", "The otter, version 0."), ("b.md", "Another otter.")]);
    let reader = elsewhere(&project);
    reader.write("queries.txt", "otter\n".repeat(20));
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for version in 1..4 {
                ingest(&project, &[("a.md", &format!("The otter, version {version}."))]);
                project.run(&["storage", "reindex"]).ok();
            }
        });
        while !writer.is_finished() {
            let run = reader.run(&["search", "--json", "--queries", "queries.txt"]).ok();
            assert_eq!(run.stderr, "");
            run.events().iter().for_each(|result| assert_eq!(names(result).len(), 2, "{result}"));
        }
    });
    assert_eq!(indexes(&project).len(), 1);
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn an_outage_is_named_and_work_resumes_after_it() {
    let relay = Relay::to(&variable(OPENSEARCH));
    let project = Backend::Cluster.project().with_env(OPENSEARCH, &relay.url);
    ingest(&project, &[("a.md", "An otter.")]);
    let index = indexes(&project);
    let server = format!("OpenSearch at {}", relay.url.trim_end_matches('/'));

    relay.set(Link::Down);
    project.write("library/raw/b.md", "Another otter.");
    for command in [&["ingest"][..], &["search", "otter"], &["inspect", "index"], &["storage", "reindex"]] {
        project.run(command).exits(1).says(&format!("{server} cannot be reached"));
    }
    relay.set(Link::Stalled);
    let patient = project.read("reigner.yaml");
    project.edit("reigner.yaml", "storage: {", "storage: { timeout_seconds: 2,");
    project.run(&["search", "otter"]).exits(1).says(&format!("{server} did not answer within 2 s"));
    project.write("reigner.yaml", patient);

    relay.set(Link::Up);
    assert_eq!(names(&search(&project, &["otter"])).len(), 2);
    assert_eq!(indexes(&project), index);
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn what_a_busy_server_turns_away_is_sent_again() {
    // A proxy that turns away the first bulk request, then each document of the second, and then the first search.
    let [bulks, searches] = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
    let counts = [bulks.clone(), searches.clone()];
    let answer = move |method: Method, uri: axum::http::Uri, body: String| async move {
        let count = |end: &str, at: usize| {
            uri.path().ends_with(end).then(|| counts[at].fetch_add(1, Ordering::Relaxed))
        };
        let busy = json!({ "status": 429, "error": { "type": "rejected_execution_exception" } });
        let each = |item: Value| vec![item; body.lines().count() / 2];
        match (count("_bulk", 0), count("_msearch", 1)) {
            (Some(0), _) => (StatusCode::TOO_MANY_REQUESTS, busy.to_string()),
            (Some(1), _) => (StatusCode::OK, json!({ "items": each(json!({ "index": busy })) }).to_string()),
            (_, Some(0)) => (StatusCode::OK, json!({ "responses": each(busy) }).to_string()),
            _ => {
                let client = reqwest::Client::builder().no_proxy().build().unwrap();
                let request = client.request(method, format!("{}{uri}", variable(OPENSEARCH)));
                let reply =
                    request.header("content-type", "application/json").body(body).send().await.unwrap();
                (reply.status(), reply.text().await.unwrap())
            }
        }
    };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(async { axum::serve(listener, axum::Router::new().fallback(answer)).await });

    let project = Backend::Cluster.project().with_env(OPENSEARCH, &url);
    ingest(&project, &[("a.md", "An otter.")]);
    assert_eq!([bulks, searches].map(|count| count.load(Ordering::Relaxed)), [3, 2]);
    assert_eq!(names(&search(&project, &["otter"])), ["a.md"]);
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_bulk_request_that_partly_fails_commits_nothing() {
    let project = Backend::Cluster.project();
    ingest(&project, &[("a.md", "An otter.")]);
    let alias = alias(&project);
    let treat_b = |processor: &str| {
        let step = json!({ processor: { "if": "ctx.content?.source?.endsWith('b.md') == true" } });
        let mut pipeline = json!({ "processors": [step] });
        if processor == "fail" {
            pipeline["processors"][0]["fail"]["message"] = "no room".into();
        }
        request(Method::PUT, &format!("_ingest/pipeline/{alias}"), pipeline);
    };
    let use_pipeline =
        |name: &str| request(Method::PUT, &format!("{alias}/_settings"), json!({ "default_pipeline": name }));
    treat_b("fail");
    use_pipeline(&alias);
    project.write("library/raw/b.md", "A second otter.");
    project.write("library/raw/c.md", "A third otter.");
    project.run(&["ingest"]).exits(1).says("OpenSearch at").says("documents: no room");
    project.run(&["search", "otter"]).exits(1).says("no room");

    // The chunks of `c.md` were taken twice, by updates that never ended.
    use_pipeline("_none");
    assert_eq!(search(&project, &["otter"])["total_matches"], 3);

    // A server that says yes and keeps nothing is noticed too.
    treat_b("drop");
    use_pipeline(&alias);
    ingest(&project, &[("b.md", "A fourth otter.")]);
    assert_eq!(names(&search(&project, &["fourth"])), ["b.md"]);
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn an_index_is_built_again_with_its_vectors_unless_a_later_release_made_it() {
    let project = Backend::Cluster.project();
    ingest(&project, &[("a.md", "An otter."), ("birds/heron.md", "A heron stands in the river.")]);
    let alias = alias(&project);
    let check = || assert_eq!(names(&search(&project, &["otter"])), ["a.md"]);
    let delete = || request(Method::DELETE, &indexes(&project)[0], "");
    delete();
    check();

    delete();
    let frozen = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/frozen/1.1/opensearch");
    let [definition, documents] =
        ["index.json", "documents.ndjson"].map(|it| fs::read_to_string(frozen.join(it)).unwrap());
    let index = format!("{alias}-frozen");
    request(Method::PUT, &index, definition);
    request(Method::POST, &format!("{index}/_bulk?refresh=true"), documents);
    request(Method::PUT, &format!("{index}/_alias/{alias}"), "");
    check();
    assert!(!indexes(&project).contains(&index));
    assert_eq!(project.run(&["inspect", "index", "--json"]).ok().json()["documents"], 2);
    // The project embeds nothing, so only the frozen index had this vector.
    let whole = index_of(&open(&project).config().name).snapshot().unwrap();
    let birds = whole.within(&Scope::new(&["b*/*.md".to_owned()]).unwrap()).unwrap();
    let found = birds.candidates(&Query {
        clauses: &[Clause { field: Field::Words, terms: vec!["river".to_owned()], weight: 1.0 }],
        filter: &Filter { file: Some("source.md".to_owned()), ..Filter::default() },
        boosts: &Boosts::default(),
        vector: Some(&QueryVector {
            model: "one at http://127.0.0.1:40977/v1".to_owned(),
            vector: vec![1.0, 0.0],
        }),
        limit: 10,
        unboosted_limit: 0,
    });
    let [heron] = &found.unwrap().best[..] else { panic!("one chunk is in the scope") };
    assert!(heron.has(0, 0) && heron.similarities[0].unwrap() > 0.99);
    assert!(birds.content(heron.id).unwrap().passages[0].body.text.starts_with("A heron"));

    let set_format = |format: u32| {
        request(Method::PUT, &format!("{alias}/_doc/state"), json!({ "state": { "format": format } }))
    };
    set_format(0);
    check();
    set_format(999);
    project.run(&["search", "otter"]).exits(1).says("a later release");
    project.run(&["storage", "reindex"]).ok();
    check();
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn projects_are_told_apart_by_any_name() {
    let unique = uuid::Uuid::new_v4();
    let projects = ["A b*", "a_b,", "_Ünï/..\"<?>"].map(|name| {
        let project = Backend::Cluster.project();
        project.configure(&format!("name: {}", json!(format!("{name}{}{unique}", "x".repeat(300)))));
        project
    });
    for (project, name) in projects.iter().zip(["a.md", "b.md", "c.md"]) {
        ingest(project, &[(name, "An otter.")]);
    }
    let mut all: Vec<String> = projects.iter().flat_map(indexes).collect();
    all.dedup();
    assert_eq!(all.len(), 3);
    assert_eq!(names(&search(&projects[0], &["otter"])), ["a.md"]);
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn tls_and_a_password_work_and_the_password_is_never_shown() {
    let url = variable("TEST_OPENSEARCH_TLS_URL");
    let password = variable("TEST_PASSWORD");
    let trusted = format!("{url}?sslrootcert={}", variable("TEST_CA_FILE"));
    let project = Backend::Cluster.project().with_env(OPENSEARCH, &trusted);
    ingest(&project, &[("a.md", "An otter.")]);

    let escaped: String = password.bytes().map(|byte| format!("%{byte:02x}")).collect();
    for (url, code, message) in [
        (trusted.replace(&password, &escaped), 0, "a.md"),
        (url.clone(), 1, "add ?sslrootcert=FILE"),
        (trusted.replace("localhost", "127.0.0.1"), 1, "not valid for name"),
        (trusted.replace(&password, &format!("{password}x")), 1, "did not accept the user and password"),
        (url.replace("https:", "http:"), 1, "answered 400"),
        (url.replace(&password, &format!("1/{password}")), 2, "write / as %2F"),
        (format!("{url}?password={password}"), 2, "its only option"),
    ] {
        let run = Run::of(project.command(&["search", "otter"]).env(OPENSEARCH, &url)).exits(code);
        let output = run.stdout + &run.stderr;
        assert!(output.contains(message) && !output.contains(&password), "{message}: {output}");
    }
    let health = project.run(&["inspect", "index", "--json"]).ok();
    assert!(health.stdout.contains("https://localhost") && !health.stdout.contains(&password));
}
