//! What a `final_answer` event says besides its text.

use serde::{Deserialize, Serialize};

use super::Citation;
use crate::evidence::Unread;
use crate::finding::Finding;
use crate::model::{StopReason, Usage};

/// A `calculate` call whose operands were all backed.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Calculation {
    /// The formula, as the model wrote it.
    pub expression: String,
    /// Its result.
    pub value: f64,
}

impl Calculation {
    #[doc(hidden)]
    pub fn new(expression: String, value: f64) -> Self {
        Self { expression, value }
    }
}

/// What the host found of an answer, and what its round cost.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AnswerMetadata {
    /// Summed over the round.
    pub usage: Usage,
    /// Why the model's last turn ended.
    pub stop_reason: Option<StopReason>,
    /// `None` if a model in the round has no known price.
    pub cost_usd: Option<f64>,
    /// The text of each finding, as written and without repeats. An answer that only cites nothing has none.
    pub unsupported: Vec<String>,
    /// What did not pass the check and why, in the order of the answer.
    pub findings: Vec<Finding>,
    /// The citations that the answer marks; or, if it marks none, those of this round.
    pub sources: Vec<Citation>,
    /// The formulas that back its derived figures.
    pub calculations: Vec<Calculation>,
    /// What the library lacks, if the answer cites nothing or came from the `stop` tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread: Option<Unread>,
    /// The answer is the reason given to the `stop` tool.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stop: bool,
    /// The model gave neither an answer nor a call.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_progress: bool,
    /// `settings.citations` is `strict`, and the text is a notice in place of the answer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub withheld: bool,
    /// The model was asked to repair an earlier answer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub repaired: bool,
    /// The round reached `max_iterations`, and the model answered from what it had.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub last_turn: bool,
}
