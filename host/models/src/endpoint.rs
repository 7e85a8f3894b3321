//! Where a model is served and the key for it, kept out of every message.

use reigner_core::config::{ConfigError, ModelSpec, Provider};
use reigner_core::env::Env;
use reqwest::header::HeaderValue;
use url::{Host, Url};

pub struct Endpoint {
    provider: Provider,
    base: Url,
    pub key: Option<Key>,
}

/// A secret that is fit for a header. It has no `Debug` or `Display`.
pub struct Key {
    pub variable: String,
    value: String,
}

/// The end of the message for a missing key, which is no help with embeddings.
pub const OR_OFFLINE: &str = ", or pass --model offline to work with no model.";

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
    /// `None` if the model needs no key.
    pub fn for_spec(spec: &ModelSpec, env: &Env) -> Result<Option<Self>, ConfigError> {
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
                "{spec} needs a key, and {} is not set. Set it in the environment or in .env{OR_OFFLINE}",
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
    pub fn header(&self) -> Option<HeaderValue> {
        let mut value = HeaderValue::from_str(&self.value).ok()?;
        value.set_sensitive(true);
        Some(value)
    }

    pub fn expose(&self) -> &str {
        &self.value
    }
}

impl Endpoint {
    pub fn new(spec: &ModelSpec, env: &Env) -> Result<Self, ConfigError> {
        let key = Key::for_spec(spec, env)?;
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
        Ok(Self { provider: spec.provider, base, key })
    }

    /// `path` under an API's `version`, unless the base address names a version of its own.
    pub fn versioned_url(&self, version: &str, path: &str) -> Url {
        let base = self.base.path().trim_end_matches('/');
        let has_version = ["/v1", "/v1beta", "/v1alpha"].iter().any(|version| base.ends_with(version));
        if has_version { self.url(path) } else { self.url(&format!("/{version}{path}")) }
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

    pub fn is_encrypted(&self) -> bool {
        self.base.scheme() == "https"
    }

    pub fn is_loopback(&self) -> bool {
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
        let secrets = [self.key.as_ref().map(Key::expose), self.base.password(), self.base.query()];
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

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
