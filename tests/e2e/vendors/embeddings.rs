//! How embeddings meet failing servers, and Hugging Face's cache and variables.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use axum::body::Body;
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::model::serve;
use crate::project::{Project, Run};

/// The `config.json` of a model that is well formed, but of a family that cannot be run.
const OTHER_FAMILY: &str = r#"{"model_type": "mpnet", "hidden_act": "gelu", "vocab_size": 1, "hidden_size": 1,
    "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 1, "max_position_embeddings": 1,
    "type_vocab_size": 1, "layer_norm_eps": 0}"#;

fn project(embeddings: &str) -> Project {
    let project = Project::new();
    project.edit("reigner.yaml", "type: bm25", &format!("type: hybrid\n    embeddings: {embeddings}"));
    project.write("library/raw/yard.md", "The bicycles are kept in the shed behind the yard. ".repeat(12));
    project
}

#[test]
fn a_lost_connection_is_retried_and_a_text_that_llama_cpp_finds_too_long_is_halved() {
    let requests = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&requests);
    let embed = async move |Json(body): Json<Value>| {
        if count.fetch_add(1, SeqCst) == 0 {
            let lost = futures::stream::iter([Err::<String, _>(std::io::Error::other("lost"))]);
            Body::from_stream(lost).into_response()
        } else if body["input"][0].as_str().unwrap().len() > 400 {
            let error = json!({"message": "input is too large to process. increase the physical batch size"});
            (StatusCode::INTERNAL_SERVER_ERROR, Json(json!({"error": error}))).into_response()
        } else {
            Json(json!({"data": [{"embedding": [1.0, 0.0]}]})).into_response()
        }
    };
    let (origin, _server) = serve(Router::new().fallback(embed));
    project(&format!("{{ model: m, base_url: '{origin}/v1' }}")).run(&["ingest"]).ok();
    assert_eq!(requests.load(SeqCst), 3);
}

#[test]
fn a_bad_download_is_not_kept_and_the_hubs_variables_are_honoured() {
    let requests = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&requests);
    let hub = async move |uri: Uri| {
        assert!(uri.path().ends_with("/resolve/main/config.json"));
        if count.fetch_add(1, SeqCst) == 0 { "<html>Sign in to the Wi-Fi</html>" } else { OTHER_FAMILY }
    };
    let (origin, _server) = serve(Router::new().fallback(hub));
    let project = project("{ model: tests/never-kept }");
    let ingest = |offline: &str| {
        let mut command = project.command(&["ingest"]);
        command.env("HF_ENDPOINT", &origin).env("HF_HUB_OFFLINE", offline).env("HF_HOME", project.path("hf"));
        Run::of(command.env_remove("HF_HUB_CACHE").env_remove("HF_TOKEN")).exits(1)
    };
    ingest("0").says("config.json: expected value");
    ingest("0").says("of the type `mpnet`");
    ingest("true").says("HF_HUB_OFFLINE");

    let cached = "hf/hub/models--tests--never-kept";
    project.write(&format!("{cached}/refs/main"), "0123");
    for file in ["config.json", "tokenizer.json", "model.safetensors", "modules.json"] {
        project.write(
            &format!("{cached}/snapshots/0123/{file}"),
            OTHER_FAMILY.replace("mpnet", "fetched-before"),
        );
    }
    ingest("0").says("of the type `fetched-before`");
    assert_eq!(requests.load(SeqCst), 2);
}
