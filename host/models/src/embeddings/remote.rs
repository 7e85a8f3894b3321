//! An OpenAI-compatible `/embeddings` endpoint.

use std::time::Duration;

use reigner_core::config::{Embeddings, ModelSpec, Provider};
use reigner_core::embed::{Embedder, Purpose};
use reigner_core::env::Env;
use reqwest::blocking::{Client, ClientBuilder};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::{fetch, off_runtime};
use crate::Options;
use crate::endpoint::Endpoint;
use crate::remote::{Cause, RequestError};

/// A text this short fits any model, so if it is refused, the cause is not its length.
const SHORT_BYTES: usize = 256;

pub struct RemoteEmbedder {
    spec: ModelSpec,
    env: Env,
    timeout: Duration,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl RemoteEmbedder {
    pub fn new(config: &Embeddings, env: &Env, options: &Options) -> Self {
        let spec = ModelSpec {
            base_url: config.base_url.clone(),
            api_key_env: config.api_key_env.clone(),
            ..ModelSpec::new(Provider::OpenAiCompatible, &config.model)
        };
        Self { spec, env: env.clone(), timeout: options.timeout }
    }

    fn endpoint(&self) -> Result<Endpoint, String> {
        Endpoint::for_embeddings(&self.spec, &self.env).map_err(|error| error.to_string())
    }

    /// Servers refuse a batch or a text that is too long for them, so a refused one is halved.
    fn post(
        &self,
        client: &Client,
        endpoint: &Endpoint,
        texts: &[String],
    ) -> Result<Vec<Vec<f32>>, RequestError> {
        let body = json!({"model": self.spec.name, "input": texts});
        let error =
            match fetch(|| client.post(endpoint.url("/embeddings")).headers(endpoint.bearer()).json(&body)) {
                Ok(reply) => {
                    let mut items =
                        serde_json::from_slice::<Reply>(&reply).map_err(|error| error.to_string())?.data;
                    items.sort_by_key(|item| item.index);
                    return Ok(items.into_iter().map(|item| item.embedding).collect());
                }
                Err(error) if matches!(error.cause(), Some(Cause::Overflow | Cause::Rejected)) => error,
                Err(error) => return Err(error),
            };
        let post = |texts: &[String]| self.post(client, endpoint, texts);
        match texts {
            [text] if text.len() > SHORT_BYTES => {
                post(&[text[..text.floor_char_boundary(text.len() / 2)].to_owned()])
            }
            [] | [_] => Err(error),
            _ => {
                let (first, second) = texts.split_at(texts.len() / 2);
                Ok([post(first)?, post(second)?].concat())
            }
        }
    }
}

impl Embedder for RemoteEmbedder {
    fn name(&self) -> &str {
        &self.spec.name
    }

    fn id(&self) -> String {
        let address = |url: &Url| url.origin().ascii_serialization() + url.path().trim_end_matches('/');
        format!("{} at {}", self.spec.name, self.spec.base_url.as_ref().map(address).unwrap_or_default())
    }

    fn check(&self) -> Result<(), String> {
        self.endpoint().map(drop).map_err(|cause| format!("tools.search.embeddings: {cause}"))
    }

    fn is_multilingual(&self) -> Result<bool, String> {
        Ok(true)
    }

    fn embed(&self, texts: &[String], _: Purpose) -> Result<Vec<Vec<f32>>, String> {
        let failed = |cause: &str| format!("{} failed: {cause}. Check tools.search.embeddings", self.id());
        let endpoint = self.endpoint().map_err(|cause| failed(&cause))?;
        let post = || {
            let client = ClientBuilder::from(endpoint.client()).timeout(self.timeout).build()?;
            self.post(&client, &endpoint, texts)
        };
        let vectors = off_runtime(post).map_err(|error| failed(&error.describe(&endpoint)))?;
        let is_sound = |vector: &Vec<f32>| !vector.is_empty() && vector.len() == vectors[0].len();
        if vectors.len() != texts.len() || !vectors.iter().all(is_sound) {
            return Err(failed("it did not give one vector of one length for each text"));
        }
        Ok(vectors)
    }
}
