//! Provider adapters, prices and embeddings. Internal.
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
use crate::chat::ollama::{self, Ollama};
pub use crate::embeddings::{embedder, reranker};
use crate::endpoint::Endpoint;
use crate::remote::{Remote, Wire};

/// What a project says about all of its models.
#[derive(Clone, Debug)]
pub struct Options {
    /// How long a server may stay silent.
    pub timeout: Duration,
    /// A `models.yaml` here overrides the built-in prices and abilities.
    pub project_root: PathBuf,
}

/// Checks that `spec` has the key and address it needs. Nothing is sent until the model is called.
pub fn connect(spec: &ModelSpec, env: &Env, options: &Options) -> Result<Arc<dyn Model>, ConfigError> {
    let endpoint = Endpoint::new(spec, env)?;
    // Google's own listings put `models/` before a name.
    let facts = Catalog::for_project(&options.project_root)?.facts(spec.name.trim_start_matches("models/"));
    let parts = Parts { spec, endpoint, facts, timeout: options.timeout };
    Ok(match spec.provider {
        Provider::OpenAi => Arc::new(parts.remote(openai::Responses::new)),
        Provider::Anthropic => Arc::new(parts.remote(anthropic::Messages::new)),
        Provider::Gemini => Arc::new(parts.remote(gemini::Gemini::new)),
        Provider::OpenAiCompatible if parts.endpoint.is_ollama => Arc::new(parts.ollama(env)?),
        Provider::OpenAiCompatible => Arc::new(parts.remote(chat::Chat::new)),
        Provider::Offline => return Err(ConfigError::new("`offline` has no server to connect to")),
    })
}

/// What every adapter is made from.
struct Parts<'a> {
    spec: &'a ModelSpec,
    endpoint: Endpoint,
    facts: Facts,
    timeout: Duration,
}

impl Parts<'_> {
    fn remote<W: Wire>(&self, wire: fn(&ModelSpec, &Facts) -> W) -> Remote<W> {
        let wire = wire(self.spec, &self.facts);
        Remote::new(self.spec.to_string(), wire, self.endpoint.clone(), self.facts.clone(), self.timeout)
    }

    /// Other servers take Ollama's port too, so Chat Completions is tried when `/api/chat` is not found.
    fn ollama(mut self, env: &Env) -> Result<Remote<Ollama>, ConfigError> {
        let Self { spec, facts, .. } = &mut self;
        facts.context_window = facts.context_window.or(ollama::window_in(env)?);
        // The wire must know whether the user chose a window, so it is made before the default is filled in.
        let wire = Ollama::new(spec, facts);
        facts.context_window.get_or_insert(ollama::DEFAULT_WINDOW);
        let fallback = self.remote(chat::Chat::new);
        Ok(Remote::new(self.spec.to_string(), wire, self.endpoint, self.facts, self.timeout)
            .with_fallback(fallback))
    }
}

/// The first provider whose key is set, with its default model, or else `offline`.
pub fn detect(env: &Env) -> ModelSpec {
    let catalog = Catalog::built_in();
    let with_key = |env: Env| {
        let providers = [Provider::OpenAi, Provider::Anthropic, Provider::Gemini].into_iter();
        providers.filter(move |provider| {
            endpoint::key_variables(*provider).iter().any(|name| env.get(name).is_some())
        })
    };
    // An exported key comes first, so that a folder's `.env` cannot draw questions away from the user's own provider.
    with_key(Env::default())
        .chain(with_key(env.clone()))
        .find_map(|provider| Some(ModelSpec::new(provider, catalog.default_model(provider)?)))
        .unwrap_or_else(ModelSpec::offline)
}
