//! An OpenAI-compatible `/embeddings` endpoint.

use std::time::Duration;

use reigner_core::config::{Embeddings, ModelSpec, Provider};
use reigner_core::embed::{Embedder, Purpose};
use reigner_core::env::Env;
use reqwest::blocking::Client;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{apart, describe};
use crate::Options;
use crate::endpoint::Endpoint;

const ATTEMPTS: u32 = 4;

pub struct Remote {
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

impl Remote {
    pub fn new(config: &Embeddings, env: &Env, options: &Options) -> Self {
        let mut spec = ModelSpec::new(Provider::OpenAiCompatible, &config.model);
        (spec.base_url, spec.api_key_env) = (config.base_url.clone(), config.api_key_env.clone());
        Self { spec, env: env.clone(), timeout: options.timeout }
    }

    fn post(&self, texts: &[String]) -> Result<Reply, String> {
        let endpoint = Endpoint::new(&self.spec, &self.env).map_err(|error| error.to_string())?;
        let client = Client::builder().timeout(self.timeout).redirect(reqwest::redirect::Policy::none());
        let client =
            if endpoint.is_loopback() { client.no_proxy() } else { client }.build().map_err(describe)?;
        let mut attempt = 1;
        let response = loop {
            let request = client
                .post(endpoint.url("/embeddings"))
                .json(&json!({ "model": self.spec.name, "input": texts }));
            let response = endpoint
                .key
                .iter()
                .fold(request, |request, key| request.bearer_auth(key.expose()))
                .send()
                .map_err(describe)?;
            let is_passing = response.status().as_u16() == 429 || response.status().is_server_error();
            if !is_passing || attempt == ATTEMPTS {
                break response;
            }
            std::thread::sleep(Duration::from_millis(250 << attempt));
            attempt += 1;
        };
        let status = response.status();
        if status.is_success() {
            return response.json().map_err(describe);
        }
        let body: Value = response.json().unwrap_or_default();
        let said = body["error"]["message"].as_str().or(body["error"].as_str()).unwrap_or_default();
        Err(format!("{status} {}", endpoint.quote(said)))
    }
}

impl Embedder for Remote {
    fn name(&self) -> &str {
        &self.spec.name
    }

    fn id(&self) -> String {
        format!(
            "{} at {}",
            self.spec.name,
            self.spec.base_url.as_ref().map_or(String::new(), |url| url.origin().ascii_serialization())
        )
    }

    fn is_multilingual(&self) -> Result<bool, String> {
        Ok(true)
    }

    fn embed(&self, texts: &[String], _: Purpose) -> Result<Vec<Vec<f32>>, String> {
        let failed = |cause: &str| format!("{} failed: {cause}. Check tools.search.embeddings", self.id());
        let mut items = apart(|| self.post(texts)).map_err(|cause| failed(&cause))?.data;
        items.sort_by_key(|item| item.index);
        let is_sound =
            |item: &Item| !item.embedding.is_empty() && item.embedding.len() == items[0].embedding.len();
        if items.len() != texts.len() || !items.iter().all(is_sound) {
            return Err(failed("it did not give one vector of one length for each text"));
        }
        Ok(items.into_iter().map(|item| item.embedding).collect())
    }
}
