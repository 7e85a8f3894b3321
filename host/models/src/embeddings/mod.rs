//! The models of a hybrid search: embeddings, made here or at an endpoint, and a reranker that runs here.

#[cfg(feature = "local-embeddings")]
mod local;
mod remote;

use std::sync::Arc;

use reigner_core::config::{ConfigError, Search};
use reigner_core::embed::{Embedder, Reranker};
use reigner_core::env::Env;
use reqwest::blocking::RequestBuilder;

use crate::Options;
use crate::remote::{RequestError, refusal, retry};

/// The embedding model of `search`, if it has one. Nothing is downloaded, loaded or sent until it is used.
pub fn embedder(
    search: &Search,
    env: &Env,
    options: &Options,
) -> Result<Option<Arc<dyn Embedder>>, ConfigError> {
    let Some(config) = search.embedding_model() else { return Ok(None) };
    Ok(Some(match config.base_url {
        Some(_) => Arc::new(remote::RemoteEmbedder::new(&config, env, options)),
        #[cfg(feature = "local-embeddings")]
        None => {
            let mut model = local::Local::new(&config.model, env, &options.project_root)?;
            // Beside a reranker, the vectors of pages take long to make and find nothing more.
            model.embeds_pages = !search.has_default_models();
            Arc::new(model)
        }
        #[cfg(not(feature = "local-embeddings"))]
        None => return Err(needs_full_build("an embedding model", "set tools.search.embeddings.base_url")),
    }))
}

/// The reranker of `search`, if it has one. Nothing is downloaded or loaded until it is used.
#[cfg(feature = "local-embeddings")]
pub fn reranker(
    search: &Search,
    env: &Env,
    options: &Options,
) -> Result<Option<Arc<dyn Reranker>>, ConfigError> {
    let Some(config) = search.reranking_model() else { return Ok(None) };
    Ok(Some(Arc::new(local::CrossEncoder::new(&config.model, env, &options.project_root)?)))
}

/// Fails if `search` has a reranker.
#[cfg(not(feature = "local-embeddings"))]
pub fn reranker(search: &Search, _: &Env, _: &Options) -> Result<Option<Arc<dyn Reranker>>, ConfigError> {
    search
        .reranking_model()
        .map_or(Ok(None), |_| Err(needs_full_build("a reranker", "remove tools.search.reranker")))
}

#[cfg(not(feature = "local-embeddings"))]
fn needs_full_build(model: &str, otherwise: &str) -> ConfigError {
    ConfigError::new(format!(
        "this is the quick build of reigner, which cannot run {model}. Install the full one with \
         `cargo install --locked --path host/cli`, or {otherwise}"
    ))
}

/// Runs `work` on a thread of its own, because a blocking HTTP client cannot run on one of tokio's.
fn off_runtime<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        scope.spawn(work).join().unwrap_or_else(|cause| std::panic::resume_unwind(cause))
    })
}

/// The body of a successful response, after the same retries as a model's turn gets.
fn fetch(request: impl Fn() -> RequestBuilder) -> Result<Vec<u8>, RequestError> {
    let mut tries = 0;
    loop {
        tries += 1;
        match fetch_once(request()) {
            Ok(body) => return Ok(body),
            Err(error) => std::thread::sleep(retry::wait(&error, tries).ok_or(error)?),
        }
    }
}

fn fetch_once(request: RequestBuilder) -> Result<Vec<u8>, RequestError> {
    let mut response = request.send()?;
    let mut body = Vec::new();
    // Unlike `bytes`, this applies the client's time limit to each read and not to the whole transfer.
    response.copy_to(&mut body)?;
    let status = response.status();
    if status.is_success() { Ok(body) } else { Err(refusal(status, response.headers(), &body)) }
}
