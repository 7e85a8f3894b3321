//! What happens in a run. The session log, `--json` and the terminal all carry these same events.

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::Object;
use crate::model::{StopReason, Usage};
use crate::source_map::Position;

/// One event in its envelope. Later releases may add fields and kinds.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Event {
    /// From 0, through the whole session.
    pub seq: u64,
    pub session_id: String,
    /// The model call within the current question, from 0.
    pub turn: u32,
    #[serde(serialize_with = "timestamp")]
    pub ts: DateTime<Utc>,
    #[serde(flatten)]
    pub kind: EventKind,
}

impl Event {
    /// One line of compact JSON, with `type` as its first key.
    pub fn to_json(&self) -> String {
        let Ok(Value::Object(mut fields)) = serde_json::to_value(self) else {
            unreachable!("an event is a struct whose keys are all strings")
        };
        if let Some(kind) = fields.shift_remove("type") {
            fields.shift_insert(0, "type".to_owned(), kind);
        }
        Value::Object(fields).to_string()
    }
}

/// Writes a time as every stored file does: UTC, in microseconds, with `+00:00`.
pub fn timestamp<S: Serializer>(time: &DateTime<Utc>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&time.to_rfc3339_opts(SecondsFormat::Micros, false))
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventKind {
    /// Starts a round.
    UserQuery {
        query: String,
    },
    /// Progress of an ingest.
    Status {
        message: String,
    },
    ToolCall {
        name: String,
        args: Value,
        call_id: String,
    },
    /// `result` is what the model saw: after hooks, and cut to fit.
    ToolResult {
        call_id: String,
        result: Value,
        truncated: bool,
        cached: bool,
    },
    Citation(Citation),
    /// Ends a round with a question for the user.
    Clarification {
        question: String,
        candidates: Vec<String>,
    },
    /// Ends a round.
    FinalAnswer {
        text: String,
        metadata: AnswerMetadata,
    },
    /// Ends a round.
    Error {
        error: String,
        recoverable: bool,
    },
    Compaction {
        level: u8,
        tokens_freed: usize,
    },
    Oracle {
        reason: String,
        from_model: String,
        to_model: String,
    },
    Steering {
        message: String,
        mode: String,
    },
    /// A kind that a later release wrote.
    #[serde(other)]
    Unknown,
}

/// A value that the host found in its source.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Citation {
    pub source: String,
    pub locator: Object,
    pub value: Value,
    /// Its `[n]`. 0 in a log of the Python original, which did not number citations.
    #[serde(default)]
    pub number: u32,
    /// The line that matched, in the source's own spelling.
    #[serde(default)]
    pub quote: String,
    /// `None` in a log of the Python original, which did not check citations.
    #[serde(default)]
    pub grounding: Option<Grounding>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

crate::keywords! {
    /// Whose words a citation was found in.
    pub enum Grounding {
        /// The document's own.
        Source = "source",
        /// Only an extractor's.
        Artifact = "artifact",
        /// What a custom tool returned in this session.
        Tool = "tool",
    }
}

/// The place in the raw file that a citation reaches.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Origin {
    pub file: String,
    #[serde(flatten)]
    pub position: Position,
    pub sha256: String,
}

/// A `calculate` call whose operands were all backed.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Calculation {
    pub expression: String,
    pub value: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct AnswerMetadata {
    /// Summed over the round.
    pub usage: Usage,
    pub stop_reason: Option<StopReason>,
    /// `None` if a model in the round has no known price.
    pub cost_usd: Option<f64>,
    /// The figures and `[n]` markers that nothing backs, as written.
    pub unsupported: Vec<String>,
    /// The citations that the answer marks; or, if it marks none, those of this round.
    pub sources: Vec<Citation>,
    /// The formulas that back its derived figures.
    pub calculations: Vec<Calculation>,
    /// The answer is the reason given to the `stop` tool.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stop: bool,
    /// The model gave neither an answer nor a call.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_progress: bool,
    /// `settings.citations` is `strict`, and the text is a notice in place of the answer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub withheld: bool,
}
