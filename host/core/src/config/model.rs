//! Which model to use: the `model:` and `oracle:` blocks, and `PROVIDER:NAME`.

use std::fmt;
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use url::Url;

const OLLAMA_URL: &str = "http://localhost:11434/v1";

crate::keywords! {
    /// Who serves a model.
    pub enum Provider {
        OpenAi = "openai",
        Anthropic = "anthropic",
        Gemini = "gemini",
        OpenAiCompatible = "openai_compatible",
        Offline = "offline",
    }
}

crate::keywords! {
    /// How hard a reasoning model should think.
    pub enum Effort {
        Low = "low",
        Medium = "medium",
        High = "high",
        XHigh = "xhigh",
        Max = "max",
    }
}

/// A model, and how to reach it. Parse one from `provider:name`, `ollama:name` or `offline`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ModelSpec {
    #[doc(hidden)]
    pub provider: Provider,
    #[doc(hidden)]
    pub name: String,
    /// `None` leaves the choice to the adapter: medium for a vendor, nothing sent to a local server.
    #[doc(hidden)]
    pub effort: Option<Effort>,
    #[doc(hidden)]
    pub temperature: Option<f64>,
    #[doc(hidden)]
    pub base_url: Option<Url>,
    #[doc(hidden)]
    pub api_key_env: Option<String>,
}

impl ModelSpec {
    #[doc(hidden)]
    pub fn new(provider: Provider, name: impl Into<String>) -> Self {
        Self {
            provider,
            name: name.into(),
            effort: None,
            temperature: None,
            base_url: None,
            api_key_env: None,
        }
    }

    /// The answerer that needs no key: it quotes the sentences that match best.
    pub fn offline() -> Self {
        Self::new(Provider::Offline, "offline")
    }

    /// Whether this is [`Self::offline`].
    pub fn is_offline(&self) -> bool {
        self.provider == Provider::Offline
    }

    /// This choice, keeping the address, key and effort that `configured` gives for the same provider.
    #[doc(hidden)]
    pub fn over(self, configured: &Self) -> Self {
        if self.provider != configured.provider || self.base_url.is_some() {
            return self;
        }
        Self { name: self.name, ..configured.clone() }
    }
}

/// `provider:name`, or `offline`.
impl fmt::Display for ModelSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_offline() { f.write_str("offline") } else { write!(f, "{}:{}", self.provider, self.name) }
    }
}

impl FromStr for ModelSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (provider, name) = text.split_once(':').unwrap_or((text, ""));
        let provider = provider.trim().to_ascii_lowercase();
        let name = name.trim();
        if provider == "offline" {
            return Ok(Self::offline());
        }
        if name.is_empty() {
            return Err(format!(
                "`{text}` is not a model. Write PROVIDER:NAME, such as openai:gpt-5.5, or offline."
            ));
        }
        if provider == "ollama" {
            return Ok(Self {
                base_url: OLLAMA_URL.parse().ok(),
                ..Self::new(Provider::OpenAiCompatible, name)
            });
        }
        let provider = provider.parse().map_err(|_| {
            let known = [Provider::WORDS, &["ollama"]].concat();
            format!("unknown provider `{provider}`. {}", crate::suggest::advice(&provider, &known))
        })?;
        Ok(Self::new(provider, name))
    }
}

/// The two blocks differ only in the key that holds the model's name.
macro_rules! block {
    ($function:ident, $key:ident) => {
        fn $function<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<ModelSpec>, D::Error> {
            #[derive(Deserialize)]
            #[serde(deny_unknown_fields)]
            struct Block {
                provider: Provider,
                $key: Option<String>,
                effort: Option<Effort>,
                temperature: Option<f64>,
                #[serde(default, deserialize_with = "http_url")]
                base_url: Option<Url>,
                api_key_env: Option<String>,
            }

            let Some(Block { provider, $key: name, effort, temperature, base_url, api_key_env }) =
                Option::deserialize(deserializer)?
            else {
                return Ok(None);
            };
            let name = match name.filter(|name| !name.trim().is_empty()) {
                Some(name) => name,
                None if provider == Provider::Offline => "offline".to_owned(),
                None => return Err(D::Error::missing_field(stringify!($key))),
            };
            Ok(Some(ModelSpec { provider, name, effort, temperature, base_url, api_key_env }))
        }
    };
}

block!(named_by_name, name);
block!(named_by_model, model);

pub(super) fn main_block<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ModelSpec, D::Error> {
    named_by_name(deserializer)?.ok_or_else(|| D::Error::missing_field("provider"))
}

pub(super) fn oracle_block<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<ModelSpec>, D::Error> {
    Ok(named_by_model(deserializer)?
        .map(|spec| ModelSpec { effort: spec.effort.or(Some(Effort::High)), ..spec }))
}

pub(super) fn short_form<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<ModelSpec>, D::Error> {
    Option::<String>::deserialize(deserializer)?
        .map(|text| text.parse().map_err(D::Error::custom))
        .transpose()
}

fn http_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    let Some(text) = Option::<String>::deserialize(deserializer)? else { return Ok(None) };
    match Url::parse(&text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(url)),
        _ => Err(D::Error::custom(format!("`{text}` is not an http:// or https:// address"))),
    }
}
