//! Provider adapters, prices and the offline answerer. Internal.
//!
//! This crate knows no index, sandbox or loop: a provider sees only a request's messages.

mod catalog;
mod chat;
mod endpoint;
mod offline;
mod remote;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use reigner_core::config::{ConfigError, ModelSpec, Provider};
use reigner_core::env::Env;
use reigner_core::model::Model;

use crate::catalog::Catalog;
use crate::endpoint::{Endpoint, Key};
use crate::remote::Remote;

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
        Provider::OpenAiCompatible => {
            let endpoint = Endpoint::compatible(spec, env)?;
            let facts = Catalog::for_project(&options.project_root)?.facts(&spec.name);
            let wire = chat::Chat::new(spec, &facts);
            Ok(Arc::new(Remote::new(spec.to_string(), wire, endpoint, facts.price, options.timeout)))
        }
        Provider::OpenAi | Provider::Anthropic | Provider::Gemini => {
            Key::for_spec(spec, env)?;
            Err(ConfigError::new(format!(
                "{spec}: this version has no `{}` adapter. Use `provider: openai_compatible` with the \
                 `base_url` of a Chat Completions server and `api_key_env`, or pass --model offline.",
                spec.provider
            )))
        }
    }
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
