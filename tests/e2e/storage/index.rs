//! `Index`, on tantivy and on OpenSearch.

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::Backend;
use super::opensearch::data_folder;
use crate::hybrid::{Log, endpoint};
use crate::project::Project;
use crate::serve::Served;

on_both!(
    filters_apply_before_the_best_are_chosen,
    a_scope_ranks_as_if_nothing_else_existed,
    a_user_finds_only_what_the_rules_admit,
    an_updated_index_ranks_as_a_rebuilt_one,
    meaning_is_found_and_no_text_is_embedded_twice,
    forgetting_leaves_nothing_on_disk,
);

pub fn ingest(project: &Project, documents: &[(&str, &str)]) {
    for (name, text) in documents {
        project.write(&format!("library/raw/{name}"), text);
    }
    project.run(&["ingest"]).ok();
}

/// The raw files of the hits in a search's result.
pub fn names(result: &Value) -> Vec<&str> {
    let hits = result["hits"].as_array().unwrap().iter();
    hits.map(|hit| hit["source"].as_str().unwrap().trim_start_matches("library/raw/")).collect()
}

pub fn search(project: &Project, args: &[&str]) -> Value {
    project.run(&[&["search", "--json", "--top-k", "20"], args].concat()).ok().json()
}

fn filters_apply_before_the_best_are_chosen(backend: Backend) {
    let project = backend.project();
    assert!(search(&project, &["weir"])["note"].as_str().unwrap().contains("is empty"));
    let crowd: String = (0..260).map(|part| format!("## Part {part}\n\nThe weir, the weir.\n\n")).collect();
    let aside = format!("One weir. {}", "Nothing else is said. ".repeat(20));
    ingest(&project, &[("crowd.md", &crowd), ("aside.md", &aside)]);
    let many_words: String = (0..1200).map(|number| format!("{number} ")).collect();

    for (tool, args, total, first) in [
        ("bm25_search", json!({ "query": "weir" }), 261, "crowd.md"),
        ("bm25_search", json!({ "query": "weir", "filters": { "entity_id": "as*" } }), 1, "aside.md"),
        (
            "bm25_search",
            json!({ "query": "weir", "filters": { "entity_id": ["x", "aside"] } }),
            1,
            "aside.md",
        ),
        // The numbers are in two of the extractor's files too.
        ("bm25_search", json!({ "query": many_words + "weir" }), 263, "crowd.md"),
        ("section_search", json!({ "query": "said", "section_name": "document_summary" }), 1, "aside.md"),
        ("filtered_search", json!({ "filters": { "version": "v1" } }), 2, "aside.md"),
    ] {
        let result = project.tool(tool, args.clone()).ok().json();
        assert_eq!((&result["total_matches"], names(&result)[0]), (&json!(total), first), "{args}");
    }
    assert!(names(&search(&project, &["aside weir"])).contains(&"aside.md"));
    let health = project.run(&["inspect", "index", "--json"]).ok().json();
    assert_eq!((&health["level"], &health["documents"]), (&json!(true), &json!(2)));
}

fn a_scope_ranks_as_if_nothing_else_existed(backend: Backend) {
    let project = backend.project();
    let german = "Die Schleuse wird im Winter nicht geöffnet, weil das Wasser dann zu hoch ist. The weir.";
    let documents = [
        ("hr/pay.md", "The weir keeper is paid monthly. The weir, the weir."),
        ("hr/old/pay.txt", german),
        ("hr2/a+b (1) [x].md", "A weir and a sluice."),
        ("open/é.md", "The weir was rebuilt."),
        ("open/weir.md", "The keeper opens the sluice."),
    ];
    ingest(&project, &documents);
    for (globs, expected) in [
        (&["hr"][..], &[0, 1][..]),
        (&["hr/*.md"], &[0]),
        (&["**/pay.*", "!hr/old"], &[0]),
        (&["!hr/**"], &[2, 3, 4]),
        (&["hr?"], &[2]),
        (&["hr2/a+b (1) [x].md"], &[2]),
        (&["*/a+b (?) *"], &[2]),
        (&["open/{é,ü}.md"], &[3]),
        (&["[!h]*/[a-z]*"], &[4]),
        (&["**", "!**/*.md"], &[1]),
    ] {
        let args: Vec<&str> = globs.iter().flat_map(|glob| ["--in", glob]).chain(["weir"]).collect();
        let result = search(&project, &args);
        let mut found = names(&result);
        found.sort_by_key(|name| documents.iter().position(|it| it.0 == *name));
        found.dedup();
        assert_eq!(found, Vec::from_iter(expected.iter().map(|at| documents[*at].0)), "{globs:?}");
    }

    let query = "weir keeper pay sluice Schleuse";
    let scoped = search(&project, &["--in", "!hr", query]);
    fs::remove_dir_all(project.path("library/raw/hr")).unwrap();
    ingest(&project, &[]);
    assert_eq!(scoped, search(&project, &[query]));
}

fn a_user_finds_only_what_the_rules_admit(backend: Backend) {
    let project = backend.project();
    project.configure("access: [{ path: 'hr/**', groups: [hr] }]");
    // So many that a filter after the search would leave nothing.
    let crowd: String =
        (0..260).map(|part| format!("## Part {part}\n\nThe weir, the secret weir.\n\n")).collect();
    ingest(&project, &[("HR/pay.md", &crowd), ("open.md", "Once a year somebody paints the old weir.")]);
    let [ann, bob] = [("ann", "hr"), ("bob", "works")].map(|(name, group)| {
        let added = project.run(&["user", "add", name, "--group", group, "--json"]).ok().json();
        added["token"].as_str().unwrap().to_owned()
    });
    let server = Served::start(&project, &[]);
    let ask = |token: &str| {
        let request = server.request("POST", "/run").bearer_auth(token).json(&json!({ "query": "weir" }));
        request.send().unwrap().text().unwrap()
    };
    assert!(ask(&ann).contains("secret"));
    let answer = ask(&bob);
    assert!(answer.contains("paints") && !answer.contains("secret"), "{answer}");
}

fn an_updated_index_ranks_as_a_rebuilt_one(backend: Backend) {
    let project = backend.project();
    ingest(&project, &[("a.md", "Otter, otter and heron."), ("b.md", "An otter."), ("c.md", "A heron.")]);
    fs::remove_file(project.path("library/raw/c.md")).unwrap();
    ingest(&project, &[("a.md", "A heron and a vole."), ("d.md", "Vole and otter.")]);
    assert_eq!(names(&search(&project, &["otter"])), ["b.md", "d.md"]);

    let updated = search(&project, &["otter heron vole"]);
    project.run(&["storage", "reindex"]).ok();
    assert_eq!(search(&project, &["otter heron vole"]), updated);
}

fn meaning_is_found_and_no_text_is_embedded_twice(backend: Backend) {
    let log = Log::new(Mutex::new((Vec::new(), 1)));
    let (origin, _server) = endpoint(log.clone());
    let embedded = || std::mem::replace(&mut *log.lock().unwrap(), (Vec::new(), usize::MAX)).0.len();
    let project = backend.project();
    let hybrid = format!("type: hybrid\n    embeddings: {{ model: one, base_url: '{origin}/v1' }}");
    project.edit("reigner.yaml", "type: bm25", &hybrid);
    let notices: String = (0..38).map(|number| format!("## N{number}\n\nNotice {number}.\n\n")).collect();
    project.write("library/raw/notices.md", notices);
    project.write("library/raw/yard.md", "Park your bicycle in the yard.");
    project.write("library/raw/menu.md", "There is soup on Mondays.");

    project.run(&["ingest"]).exits(1).says("400");
    assert_eq!(embedded(), 32);
    ingest(&project, &[]);
    assert_eq!(embedded(), 8);
    fs::rename(project.path("library/raw/yard.md"), project.path("library/raw/shed.md")).unwrap();
    ingest(&project, &[("menu.md", "There is broth on Mondays.")]);
    project.run(&["storage", "reindex"]).ok();
    assert_eq!(embedded(), 1);
    assert_eq!(names(&search(&project, &["bike"])), ["shed.md"]);
    assert_eq!(names(&search(&project, &["--in", "!shed.md", "bike"])), [""; 0]);
    assert_eq!(embedded(), 2, "only the queries");

    project.edit("reigner.yaml", "model: one", "model: two");
    assert_eq!(names(&search(&project, &["soup"])), ["menu.md"]);
    assert_eq!(embedded(), 41);
}

fn forgetting_leaves_nothing_on_disk(backend: Backend) {
    fn holds(path: &Path, word: &str) -> bool {
        match fs::read_dir(path) {
            Ok(entries) => entries.flatten().any(|entry| holds(&entry.path(), word)),
            Err(_) => fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(word)),
        }
    }
    let project = backend.project();
    // Among this many, OpenSearch would not by itself think a segment worth writing again.
    let others: String = (0..60).map(|part| format!("## Part {part}\n\nThe code is lost.\n\n")).collect();
    ingest(&project, &[("a.md", "The code is qzxjvkwp."), ("b.md", &others)]);
    ingest(&project, &[("a.md", "The code is wvkqjzxg.")]);
    let folder = match backend {
        Backend::Files => project.path("search-index"),
        Backend::Cluster => data_folder(&project),
    };
    assert!(holds(&folder, "qzxjvkwp") && holds(&folder, "wvkqjzxg") && holds(&folder, "a/v1"));

    project.run(&["forget", "library/raw/a.md", "--yes"]).ok();
    assert!(!holds(&folder, "qzxjvkwp") && !holds(&folder, "wvkqjzxg") && !holds(&folder, "a/v1"));
    assert_eq!(search(&project, &["code"])["total_matches"], 60);
}
