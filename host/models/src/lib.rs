//! Provider adapters, prices and the offline answerer. Internal.
//!
//! This crate knows no index, sandbox or loop: a provider sees only a request's messages.

mod anthropic;
mod catalog;
mod chat;
mod draft;
mod embeddings;
mod endpoint;
pub mod fuzz;
mod gemini;
mod offline;
mod openai;
mod remote;
mod schema;
mod transcript;
mod tuning;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use reigner_core::config::{ConfigError, ModelSpec, Provider};
use reigner_core::env::Env;
use reigner_core::model::Model;

use crate::catalog::{Catalog, Facts};
pub use crate::embeddings::embedder;
use crate::endpoint::Endpoint;
use crate::remote::{Remote, Wire};

/// What a project says about all of its models.
#[derive(Clone, Debug)]
pub struct Options {
    /// For one request, from connecting to the reply's last byte.
    pub timeout: Duration,
    /// A `models.yaml` here overrides the built-in prices and abilities.
    pub project_root: PathBuf,
}

/// Checks that `spec` has the key and address it needs. Nothing is sent until the model is called.
pub fn connect(spec: &ModelSpec, env: &Env, options: &Options) -> Result<Arc<dyn Model>, ConfigError> {
    match spec.provider {
        Provider::Offline => Ok(Arc::new(offline::Offline)),
        Provider::OpenAiCompatible => remote(chat::Chat::new, spec, env, options),
        Provider::OpenAi => remote(openai::Responses::new, spec, env, options),
        Provider::Anthropic => remote(anthropic::Messages::new, spec, env, options),
        Provider::Gemini => remote(gemini::Gemini::new, spec, env, options),
    }
}

fn remote<W: Wire + 'static>(
    wire: fn(&ModelSpec, &Facts) -> W,
    spec: &ModelSpec,
    env: &Env,
    options: &Options,
) -> Result<Arc<dyn Model>, ConfigError> {
    let endpoint = Endpoint::new(spec, env)?;
    // Google's own listings put `models/` before a name.
    let facts = Catalog::for_project(&options.project_root)?.facts(spec.name.trim_start_matches("models/"));
    Ok(Arc::new(Remote::new(spec.to_string(), wire(spec, &facts), endpoint, facts.price, options.timeout)))
}

/// The first provider whose key is set, with its default model, or else `offline`.
pub fn detect(env: &Env) -> ModelSpec {
    let catalog = Catalog::built_in();
    [Provider::OpenAi, Provider::Anthropic, Provider::Gemini]
        .into_iter()
        .filter(|provider| endpoint::key_variables(*provider).iter().any(|name| env.get(name).is_some()))
        .find_map(|provider| Some(ModelSpec::new(provider, catalog.default_model(provider)?)))
        .unwrap_or_else(ModelSpec::offline)
}
