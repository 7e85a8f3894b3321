//! The `settings:` block: the limits on the agent's loop.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::model::short_form;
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
    #[serde(deserialize_with = "short_form", serialize_with = "as_short_form")]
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

fn as_short_form<S: Serializer>(model: &Option<ModelSpec>, serializer: S) -> Result<S::Ok, S::Error> {
    model.as_ref().map(ModelSpec::to_string).serialize(serializer)
}

fn thresholds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[f64; 3], D::Error> {
    match Vec::<f64>::deserialize(deserializer)?[..] {
        [a, b, c] if 0.0 < a && a < b && b < c && c < 1.0 => Ok([a, b, c]),
        _ => Err(serde::de::Error::custom(
            "`compaction_thresholds` takes three increasing numbers between 0 and 1, such as [0.80, 0.90, 0.95]",
        )),
    }
}
