//! Where a model is served and the key for it, kept out of every message.

use reigner_core::config::{ConfigError, ModelSpec, Provider};
use reigner_core::env::Env;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, IntoHeaderName};
use reqwest::{Client, ClientBuilder};
use url::{Host, Url};

const OLLAMA_PORT: u16 = 11434;

#[derive(Clone)]
pub struct Endpoint {
    provider: Provider,
    base: Url,
    pub key: Option<Key>,
    /// The address is Ollama's usual one, or the one in `OLLAMA_HOST`.
    pub is_ollama: bool,
}

/// A secret that is fit for a header. It has no `Debug` or `Display`.
#[derive(Clone)]
pub struct Key {
    pub variable: String,
    value: String,
}

/// The variables that may hold a provider's key, in order of precedence.
pub fn key_variables(provider: Provider) -> &'static [&'static str] {
    match provider {
        Provider::OpenAi => &["OPENAI_API_KEY"],
        Provider::Anthropic => &["ANTHROPIC_API_KEY"],
        Provider::Gemini => &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
        Provider::OpenAiCompatible | Provider::Offline => &[],
    }
}

impl Key {
    /// `None` if the model needs no key. `otherwise` ends the message for a key that is not set.
    fn for_spec(spec: &ModelSpec, env: &Env, otherwise: &str) -> Result<Option<Self>, ConfigError> {
        let variables = match spec.api_key_env.as_deref() {
            Some(name) if !is_variable_name(name) => {
                // It is most likely the key itself, so it is not repeated.
                return Err(ConfigError::new(format!(
                    "{spec}: `api_key_env` takes the name of a variable, such as MY_KEY. Put the key itself in .env."
                )));
            }
            Some(name) => vec![name],
            None => key_variables(spec.provider).to_vec(),
        };
        if variables.is_empty() {
            return Ok(None);
        }
        let Some((variable, value)) = variables.iter().find_map(|name| Some((*name, env.get(name)?))) else {
            return Err(ConfigError::new(format!(
                "{spec} needs a key, and {} is not set. Set it in the environment or in .env{otherwise}",
                variables.join(" or ")
            )));
        };
        let value = value.trim().to_owned();
        if !value.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(ConfigError::new(format!(
                "{variable} holds a space, a line break or a character that no key has. Copy the key again."
            )));
        }
        Ok(Some(Self { variable: variable.to_owned(), value }))
    }

    /// The key as a header's value, which is kept out of logs.
    fn header(&self, prefix: &str) -> Option<HeaderValue> {
        let mut value = HeaderValue::from_str(&format!("{prefix}{}", self.value)).ok()?;
        value.set_sensitive(true);
        Some(value)
    }
}

impl Endpoint {
    /// For a model that answers questions.
    pub fn new(spec: &ModelSpec, env: &Env) -> Result<Self, ConfigError> {
        Self::with_key(
            spec,
            env,
            Key::for_spec(spec, env, ", or pass --model offline to work with no model.")?,
        )
    }

    pub fn for_embeddings(spec: &ModelSpec, env: &Env) -> Result<Self, ConfigError> {
        Self::with_key(spec, env, Key::for_spec(spec, env, "")?)
    }

    fn with_key(spec: &ModelSpec, env: &Env, key: Option<Key>) -> Result<Self, ConfigError> {
        let (variable, default) = match spec.provider {
            Provider::OpenAi => ("OPENAI_BASE_URL", Some("https://api.openai.com/v1")),
            Provider::Anthropic => ("ANTHROPIC_BASE_URL", Some("https://api.anthropic.com")),
            Provider::Gemini => ("GOOGLE_GEMINI_BASE_URL", Some("https://generativelanguage.googleapis.com")),
            Provider::OpenAiCompatible | Provider::Offline => ("OPENAI_BASE_URL", None),
        };
        let base = match (&spec.base_url, env.get(variable).or(default.map(str::to_owned))) {
            (Some(url), _) => url.clone(),
            (None, Some(text)) => {
                let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
                url.ok_or_else(|| {
                    let example = default.unwrap_or("http://localhost:8080/v1");
                    ConfigError::new(format!(
                        "{variable} is not an http:// or https:// address, such as {example}"
                    ))
                })?
            }
            (None, None) => {
                return Err(ConfigError::new(format!(
                    "{spec} has no address. Add `base_url: http://localhost:8080/v1` under `model:` in \
                     reigner.yaml, or set OPENAI_BASE_URL. For Ollama, pass --model ollama:{}.",
                    spec.name
                )));
            }
        };
        let endpoint = Self { provider: spec.provider, is_ollama: is_ollama(&base, env), base, key };
        if env.is_without_project() && spec.base_url.is_none() && default != Some(&endpoint.shown()) {
            endpoint.refuse_redirected_key(variable, env)?;
            tracing::info!("address: {} (from {variable})", endpoint.shown());
        }
        Ok(endpoint)
    }

    /// Falling back to the vendor's address would be no safer: the key and the documents may be meant for a gateway.
    fn refuse_redirected_key(&self, address: &str, env: &Env) -> Result<(), ConfigError> {
        match &self.key {
            Some(Key { variable: key, .. }) if env.redirects(key, address) => Err(ConfigError::new(format!(
                "./.env sets {address} to {}, but {key} does not come from that file, so nothing was sent.\n  \
                 If you trust that address, export {address} yourself. If not, run this from another folder.",
                self.shown()
            ))),
            _ => Ok(()),
        }
    }

    /// `path` under an API's `version`, unless the base address names a version of its own.
    pub fn versioned_url(&self, version: &str, path: &str) -> Url {
        let base = self.base.path().trim_end_matches('/');
        let has_version = ["/v1", "/v1beta", "/v1alpha"].iter().any(|version| base.ends_with(version));
        if has_version { self.url(path) } else { self.url(&format!("/{version}{path}")) }
    }

    /// `path` beside the API that the base address names, as `/api/chat` is beside `/v1`.
    pub fn unversioned_url(&self, path: &str) -> Url {
        let base = self.base.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", base.trim_end_matches("/v1")));
        url
    }

    /// A clause on what the base address should look like.
    pub fn hint(&self) -> &'static str {
        match self.provider {
            Provider::Anthropic | Provider::Gemini => "",
            _ => ", which usually ends in /v1",
        }
    }

    /// `path` under the base address, which may already end in it.
    pub fn url(&self, path: &str) -> Url {
        let base = self.base.path().trim_end_matches('/');
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", base.strip_suffix(path).unwrap_or(base)));
        url
    }

    /// The base address without its password or query, which may be secrets.
    pub fn shown(&self) -> String {
        format!("{}{}", self.base.origin().ascii_serialization(), self.base.path().trim_end_matches('/'))
    }

    /// Whether the server is of a kind that may drop part of a long prompt and say nothing.
    pub fn may_cut_prompts(&self) -> bool {
        self.is_ollama || self.provider == Provider::OpenAiCompatible
    }

    /// The key in the usual header, if there is a key.
    pub fn bearer(&self) -> HeaderMap {
        self.key_in(AUTHORIZATION, "Bearer ")
    }

    pub fn key_in(&self, header: impl IntoHeaderName, prefix: &str) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if let Some(value) = self.key.as_ref().and_then(|key| key.header(prefix)) {
            headers.insert(header, value);
        }
        headers
    }

    pub fn client(&self) -> ClientBuilder {
        // A redirect would carry the key and the documents to an address that the project never named.
        let builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("reigner/", env!("CARGO_PKG_VERSION")));
        if !self.is_loopback() {
            builder
        } else if self.base.scheme() == "https" {
            builder.no_proxy()
        } else {
            // A local server must work on a machine that has no certificates.
            builder.no_proxy().tls_certs_only([])
        }
    }

    fn is_loopback(&self) -> bool {
        match self.base.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    /// A server's words as one short, printable line. Servers repeat the keys that they refuse.
    pub fn quote(&self, text: &str) -> String {
        const MAX_CHARS: usize = 400;
        let secrets =
            [self.key.as_ref().map(|key| key.value.as_str()), self.base.password(), self.base.query()];
        let secrets = secrets.into_iter().flatten().filter(|secret| !secret.is_empty());
        let text = secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "[hidden]"));
        let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let mut line = words.collect::<Vec<_>>().join(" ");
        if let Some((end, _)) = line.char_indices().nth(MAX_CHARS) {
            line.replace_range(end.., "…");
        }
        line
    }
}

/// `OLLAMA_HOST` tells the server where to listen, often as `0.0.0.0:PORT`, so only its port is compared.
fn is_ollama(base: &Url, env: &Env) -> bool {
    let named_port = || env.get("OLLAMA_HOST")?.trim().trim_end_matches('/').rsplit_once(':')?.1.parse().ok();
    base.port().is_some_and(|port| port == OLLAMA_PORT || Some(port) == named_port())
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
