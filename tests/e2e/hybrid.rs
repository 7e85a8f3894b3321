//! Hybrid search against an embeddings endpoint. The local model is in the interop suite.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::{Json, Router, routing};
use serde_json::{Value, json};

use crate::model::serve;
use crate::project::Project;

/// The texts that it has embedded, and how many more requests it will answer.
pub type Log = Arc<Mutex<(Vec<String>, usize)>>;

/// A model that knows two meanings, each by two words.
pub fn endpoint(log: Log) -> (String, tokio::runtime::Runtime) {
    let embed = move |Json(body): Json<Value>| async move {
        let (texts, left) = &mut *log.lock().unwrap();
        *left = left.checked_sub(1).ok_or(StatusCode::BAD_REQUEST)?;
        if body["input"].as_array().unwrap().iter().any(|text| text.as_str().unwrap().len() > 1000) {
            return Err(StatusCode::PAYLOAD_TOO_LARGE);
        }
        let inputs = body["input"].as_array().unwrap().iter().map(|text| text.as_str().unwrap());
        let data: Vec<_> = (inputs.enumerate())
            .map(|(index, text)| {
                texts.push(text.to_owned());
                let has = |words: [&str; 2]| f32::from(u8::from(words.iter().any(|word| text.contains(word))));
                json!({ "index": index, "embedding": [has(["bicycle", "bike"]), has(["soup", "broth"]), 0.1] })
            })
            .collect();
        Ok::<_, StatusCode>(Json(json!({ "data": data })))
    };
    serve(Router::new().route("/v1/embeddings", routing::post(embed)))
}

#[test]
fn it_finds_by_meaning_resumes_and_embeds_only_what_changed() {
    let log = Log::new(Mutex::new((Vec::new(), 1)));
    let (origin, _server) = endpoint(log.clone());
    let embedded = || std::mem::replace(&mut *log.lock().unwrap(), (Vec::new(), usize::MAX)).0.len();
    let project = Project::new();
    project.edit(
        "reigner.yaml",
        "type: bm25",
        &format!("type: hybrid\n    embeddings: {{ model: one, base_url: '{origin}/v1' }}"),
    );
    project.write("library/raw/yard.md", "Park your bicycle in the yard.");
    project.write("library/raw/menu.md", "There is soup on Mondays.");
    (0..38)
        .for_each(|number| project.write(&format!("library/raw/n{number}.md"), format!("Notice {number}.")));

    project.run(&["ingest"]).exits(1).says("Embedding with one").says("400");
    assert_eq!(embedded(), 32);
    project.run(&["ingest"]).ok().says("0 of 8");
    assert_eq!(embedded(), 8);
    let hits = project.search("bike");
    assert_eq!((hits.len(), &hits[0]["source"]), (1, &json!("library/raw/yard.md")));
    assert_eq!(embedded(), 1, "only the query");

    project.write("library/raw/menu.md", "There is broth on Mondays.");
    project.run(&["ingest"]).ok();
    assert_eq!(embedded(), 1);
    project.edit("reigner.yaml", "model: one", "model: two");
    assert_eq!(project.search("soup")[0]["source"], "library/raw/menu.md");
    assert_eq!(embedded(), 41);
    project.edit("reigner.yaml", "model: two", "model: one");
    project.search("soup");
    assert_eq!(embedded(), 1, "a search deletes no other model's vectors");

    project.write("library/raw/long.md", "A bicycle is a fine thing. ".repeat(50));
    project.run(&["ingest"]).ok();
    assert_eq!(project.search("bike").len(), 2, "a text that is too long is embedded by its start");

    log.lock().unwrap().1 = 0;
    project.run(&["search", "yard"]).ok().says("by words alone").prints("yard.md");
}

#[test]
fn pruning_a_document_erases_its_vectors_and_keeps_the_others() {
    let log = Log::new(Mutex::new((Vec::new(), usize::MAX)));
    let (origin, _server) = endpoint(log.clone());
    let project = Project::new();
    let hybrid = format!("type: hybrid\n    embeddings: {{ model: one, base_url: '{origin}/v1' }}");
    project.edit("reigner.yaml", "type: bm25", &hybrid);
    project.write("library/raw/yard.md", "Park your bicycle in the yard.");
    project.write("library/raw/menu.md", "There is soup on Mondays.");
    project.run(&["ingest"]).ok();
    let bytes_of_vectors = || {
        let files =
            std::fs::read_dir(project.path("search-index/documents.index")).unwrap().map(Result::unwrap);
        let vectors = files.filter(|file| file.path().extension().is_some_and(|it| it == "vectors"));
        vectors.map(|file| file.metadata().unwrap().len()).sum::<u64>()
    };
    let before = bytes_of_vectors();

    std::fs::remove_file(project.path("library/raw/menu.md")).unwrap();
    project.run(&["ingest", "--prune"]).ok();
    assert_eq!(bytes_of_vectors() * 2, before);
    assert_eq!(log.lock().unwrap().0.len(), 2, "nothing is embedded again");
    assert_eq!(project.search("bike")[0]["source"], "library/raw/yard.md");
}

#[test]
fn a_model_that_is_no_folder_and_no_name_is_refused() {
    let project = Project::new();
    project.edit("reigner.yaml", "type: bm25", "type: hybrid\n    embeddings: { model: ../nowhere }");
    project.run(&["search", "x"]).exits(2).says("neither a folder nor a name");
}

#[test]
fn a_reranker_needs_nothing_at_ingest_and_a_search_goes_on_without_it() {
    let project = Project::new();
    project.edit("reigner.yaml", "type: bm25", "type: hybrid\n    reranker: { model: ./broken }");
    project.write("broken/config.json", "{}");
    project.write("library/raw/yard.md", "Park in the yard.");
    project.write("library/raw/lane.md", "Do not park in the lane.");
    project.run(&["ingest"]).ok();
    project.run(&["search", "park"]).ok().says("tools.search.reranker.model").prints("yard.md");
}

#[test]
fn a_missing_key_stops_an_ingest_before_it_starts() {
    let project = Project::new();
    let embeddings = "embeddings: { model: m, base_url: 'http://localhost:1', api_key_env: REIGNER_UNSET }";
    project.edit("reigner.yaml", "type: bm25", &format!("type: hybrid\n    {embeddings}"));
    project.run(&["ingest"]).exits(2).says("REIGNER_UNSET is not set");
}
