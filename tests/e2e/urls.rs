//! URL lists, against a server on loopback.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use axum::Router;
use axum::body::Body;
use axum::http::HeaderMap;
use axum::response::Redirect;
use axum::routing::get;

use crate::model::serve;
use crate::project::Project;

const INGEST: [&str; 3] = ["ingest", "--source", "web.urls"];

#[test]
fn a_list_is_fetched_skipped_and_pruned() {
    let page = || async {
        ([("content-type", "text/html; charset=latin1")], &b"<p>The caf\xe9 sells scones.</p>"[..])
    };
    let private = |headers: HeaderMap| async move {
        if headers.contains_key("authorization") { "Lamps are lit." } else { "" }
    };
    let routes = Router::new()
        .route("/old", get(|| async { Redirect::permanent("/menu") }))
        .route("/menu", get(page))
        .route("/lamps.md", get(private));
    let (origin, _server) = serve(routes);
    let project = Project::new();
    let signed = origin.replace("//", "//ann:hunter2@");
    project.write(
        "web.urls",
        format!("\u{feff}# pages\r\n{origin}/old\r\n\r\n{signed}/lamps.md?token=hunter2\r\n"),
    );
    let events = project.run(&[&INGEST[..], &["--json"]].concat()).ok().events();
    assert!(!format!("{events:?}").contains("hunter2"));
    assert!(format!("{:?}", project.search("scones")).contains("café"));
    assert!(!project.search("lamps").is_empty());
    for entity in std::fs::read_dir(project.path("library/artifacts")).unwrap() {
        let manifest = std::fs::read_to_string(entity.unwrap().path().join("v1/extraction_meta.json"));
        assert!(!manifest.unwrap_or_default().contains("hunter2"));
    }
    project.run(&INGEST).ok().prints("2 skipped");
    project.run(&["ingest", "--prune"]).ok();
    project.write("web.urls", format!("{origin}/old\n"));
    project.run(&[&INGEST[..], &["--prune"]].concat()).ok().prints("1 skipped as unchanged, 1 pruned");
    assert!(project.search("lamps").is_empty());
}

#[test]
fn each_bad_url_is_named_with_its_cause() {
    let routes = Router::new()
        .route("/loop", get(|| async { Redirect::temporary("/loop") }))
        .route("/film", get(|| async { ([("content-type", "video/mp4")], "x") }))
        .route(
            "/big.txt",
            get(|| async { Body::from_stream(Body::from(vec![b'a'; 65 << 20]).into_data_stream()) }),
        );
    let (origin, _server) = serve(routes);
    let project = Project::new();
    project.write(
        "web.urls",
        ["loop", "film", "big.txt", "gone"].map(|path| format!("{origin}/{path}\n")).concat(),
    );
    project
        .run(&INGEST)
        .exits(1)
        .says("redirects more")
        .says("video/mp4")
        .says("64 MiB")
        .says("404 Not Found");
}

#[test]
fn a_dry_run_or_a_stray_line_fetches_nothing() {
    let hits = Arc::new(AtomicUsize::new(0));
    let counted = hits.clone();
    let count = move || async move { counted.fetch_add(1, SeqCst).to_string() };
    let (origin, _server) = serve(Router::new().route("/a", get(count)));
    let project = Project::new();
    project.write("web.urls", format!("{origin}/a\n"));
    project.run(&[&INGEST[..], &["--dry-run"]].concat()).ok().prints("not fetched");
    project.write("web.urls", format!("{origin}/a\nsee above\n"));
    project.run(&INGEST).exits(2).says("line 2");
    assert_eq!(hits.load(SeqCst), 0);
}
