//! An OpenAI-compatible `/embeddings` endpoint.

use std::time::Duration;

use reigner_core::config::{Embeddings, ModelSpec, Provider};
use reigner_core::embed::{Embedder, Purpose};
use reigner_core::env::Env;
use reqwest::blocking::Client;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{apart, describe};
use crate::Options;
use crate::endpoint::{Endpoint, OR_OFFLINE};

const ATTEMPTS: u32 = 4;
/// In bytes. A refused text that is no longer than this was not refused for its length.
const SHORT: usize = 256;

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

    fn endpoint(&self) -> Result<Endpoint, String> {
        Endpoint::new(&self.spec, &self.env).map_err(|error| error.to_string().replace(OR_OFFLINE, ""))
    }

    /// Servers refuse a batch or a text that is too long for them, so a refused one is halved.
    fn post(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
        let endpoint = self.endpoint()?;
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
            let mut items = response.json::<Reply>().map_err(describe)?.data;
            items.sort_by_key(|item| item.index);
            return Ok(items.into_iter().map(|item| item.embedding).collect());
        }
        match texts {
            _ if !matches!(status.as_u16(), 400 | 413 | 422) => {}
            [text] if text.len() > SHORT => {
                return self.post(&[text[..text.floor_char_boundary(text.len() / 2)].to_owned()]);
            }
            [] | [_] => {}
            _ => {
                let (first, second) = texts.split_at(texts.len() / 2);
                return Ok([self.post(first)?, self.post(second)?].concat());
            }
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
        let vectors = apart(|| self.post(texts)).map_err(|cause| failed(&cause))?;
        let is_sound = |vector: &Vec<f32>| !vector.is_empty() && vector.len() == vectors[0].len();
        if vectors.len() != texts.len() || !vectors.iter().all(is_sound) {
            return Err(failed("it did not give one vector of one length for each text"));
        }
        Ok(vectors)
    }
}
