//! The `settings:` block: the limits on the agent's loop.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::model::main_block;
use super::{ModelSpec, positive};

crate::keywords! {
    /// What happens to an answer that still has findings after its one repair.
    pub enum CitationMode {
        /// It is shown, with its findings.
        Warn = "warn",
        /// It is withheld.
        Strict = "strict",
        /// Answers are not checked. Citations still are.
        Off = "off",
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "positive")]
    pub max_iterations: u32,
    #[serde(deserialize_with = "positive")]
    pub context_budget_tokens: usize,
    #[serde(deserialize_with = "positive")]
    pub max_tool_result_chars: usize,
    pub tool_result_char_limits: BTreeMap<String, NonZeroUsize>,
    #[serde(deserialize_with = "positive")]
    pub nudge_interval: u32,
    #[serde(deserialize_with = "positive")]
    pub max_consecutive_errors: u32,
    #[serde(deserialize_with = "positive")]
    pub max_session_notes: usize,
    #[serde(deserialize_with = "positive")]
    pub history_keep_recent: usize,
    #[serde(deserialize_with = "thresholds")]
    pub compaction_thresholds: [f64; 3],
    pub parallel_reads: bool,
    /// How long a model's server may stay silent.
    #[serde(deserialize_with = "positive")]
    pub timeout_seconds: u64,
    pub citations: CitationMode,
    /// A model that reads each claim that has no figure beside its quote.
    #[serde(deserialize_with = "reviewer")]
    pub review: Option<ModelSpec>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_iterations: 25,
            context_budget_tokens: 100_000,
            max_tool_result_chars: 4000,
            tool_result_char_limits: BTreeMap::new(),
            nudge_interval: 3,
            max_consecutive_errors: 3,
            max_session_notes: 20,
            history_keep_recent: 3,
            compaction_thresholds: [0.80, 0.90, 0.95],
            parallel_reads: true,
            timeout_seconds: 120,
            citations: CitationMode::Warn,
            review: None,
        }
    }
}

/// `PROVIDER:NAME`, or a block like that of `model`.
fn reviewer<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<ModelSpec>, D::Error> {
    struct Either;

    impl<'de> Visitor<'de> for Either {
        type Value = Option<ModelSpec>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a model, as PROVIDER:NAME or as a block with `provider` and `name`")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(None)
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
            text.parse().map(Some).map_err(E::custom)
        }

        fn visit_map<A: MapAccess<'de>>(self, block: A) -> Result<Self::Value, A::Error> {
            let block = serde_json::Value::deserialize(MapAccessDeserializer::new(block))?;
            main_block(block).map(Some).map_err(Error::custom)
        }
    }

    match deserializer.deserialize_any(Either)? {
        Some(model) if model.is_offline() => {
            Err(Error::custom("`review` needs a real model, and `offline` only quotes"))
        }
        model => Ok(model),
    }
}

fn thresholds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[f64; 3], D::Error> {
    match Vec::<f64>::deserialize(deserializer)?[..] {
        [a, b, c] if 0.0 < a && a < b && b < c && c < 1.0 => Ok([a, b, c]),
        _ => Err(Error::custom(
            "`compaction_thresholds` takes three increasing numbers between 0 and 1, such as [0.80, 0.90, 0.95]",
        )),
    }
}
