//! The models of a hybrid search: one that runs here, or an endpoint.

#[cfg(feature = "local-embeddings")]
mod local;
mod remote;

use std::sync::Arc;

use reigner_core::config::{ConfigError, Embeddings};
use reigner_core::embed::Embedder;
use reigner_core::env::Env;
use reqwest::blocking::RequestBuilder;

use crate::Options;
use crate::remote::{ApiError, RequestError, retry};

/// Nothing is downloaded, loaded or sent until it is used.
pub fn embedder(config: &Embeddings, env: &Env, options: &Options) -> Result<Arc<dyn Embedder>, ConfigError> {
    Ok(match config.base_url {
        Some(_) => Arc::new(remote::Remote::new(config, env, options)),
        #[cfg(feature = "local-embeddings")]
        None => Arc::new(local::Local::new(&config.model, env, &options.project_root)?),
        #[cfg(not(feature = "local-embeddings"))]
        None => {
            return Err(ConfigError::new(
                "this is the quick build of reigner, which cannot run an embedding model. Install the full one with \
                 `cargo install --locked --path host/cli`, or set tools.search.embeddings.base_url",
            ));
        }
    })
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
    if status.is_success() {
        return Ok(body);
    }
    let body = serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into());
    let mut error = ApiError::read(Some(status), &body);
    retry::read_hints(response.headers(), &mut error);
    Err(RequestError::Refused { status: Some(status), error })
}
