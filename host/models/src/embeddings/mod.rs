//! The models of a hybrid search: one that runs here, or an endpoint.

mod bert;
mod hub;
mod kernels;
mod local;
mod remote;

use std::sync::Arc;

use reigner_core::config::{ConfigError, Embeddings};
use reigner_core::embed::Embedder;
use reigner_core::env::Env;

use crate::Options;

/// Nothing is downloaded, loaded or sent until it is used.
pub fn embedder(config: &Embeddings, env: &Env, options: &Options) -> Result<Arc<dyn Embedder>, ConfigError> {
    Ok(match config.base_url {
        Some(_) => Arc::new(remote::Remote::new(config, env, options)),
        None => Arc::new(local::Local::new(&config.model, env, &options.project_root)?),
    })
}

/// Runs `work` on a thread of its own, because a blocking HTTP client cannot run on one of tokio's.
fn apart<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        scope.spawn(work).join().unwrap_or_else(|cause| std::panic::resume_unwind(cause))
    })
}

/// An HTTP error with its causes, and without its address, which may hold a key.
fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
