//! What happens in a run. The session log, `--json` and the terminal all carry these same events.
#![warn(missing_docs)]

mod answer;
mod citation;

use chrono::{DateTime, SecondsFormat, SubsecRound, Utc};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

pub use self::answer::{AnswerMetadata, Calculation};
pub use self::citation::{Citation, DrewOn, Grounding, Origin};
use crate::finding::Finding;
use crate::model::Usage;
use crate::tool::Profile;
use crate::{CallFailure, Input, Object};

/// One event in its envelope. Later releases may add fields and kinds.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// From 0, through the whole session.
    pub seq: u64,
    /// The session that it belongs to.
    pub session_id: String,
    /// The model call within the current question, from 0.
    pub turn: u32,
    /// When it happened.
    #[serde(serialize_with = "timestamp")]
    pub ts: DateTime<Utc>,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
    #[doc(hidden)]
    #[serde(flatten)]
    pub details: Details,
}

impl Event {
    /// An event stamped with the current time.
    #[doc(hidden)]
    pub fn new(seq: u64, session_id: String, turn: u32, kind: EventKind, details: Details) -> Self {
        Self { seq, session_id, turn, ts: Utc::now().trunc_subsecs(6), kind, details }
    }

    /// How the call failed, if this is the result of one that did.
    #[doc(hidden)]
    pub fn failure(&self) -> Option<CallFailure> {
        self.details.failure.as_ref().map(|word| word.parse().unwrap_or(CallFailure::Failed))
    }

    /// Whether it is the `user_query` that starts a round.
    #[doc(hidden)]
    pub fn starts_round(&self) -> bool {
        matches!(self.kind, EventKind::UserQuery { .. })
    }

    /// The citation, if this is the event of one.
    #[doc(hidden)]
    pub fn citation(&self) -> Option<&Citation> {
        if let EventKind::Citation(citation) = &self.kind { Some(citation) } else { None }
    }

    /// The tokens and the cost of the round, if this is its last event.
    #[doc(hidden)]
    pub fn round_totals(&self) -> (Usage, Option<f64>) {
        match &self.kind {
            EventKind::FinalAnswer { metadata, .. } => (metadata.usage, metadata.cost_usd),
            _ => (self.details.usage.unwrap_or_default(), self.details.cost_usd),
        }
    }

    /// What the user typed, if this is a question or a steering message.
    #[doc(hidden)]
    pub fn typed(&self) -> Option<String> {
        match &self.kind {
            EventKind::UserQuery { query: text } | EventKind::Steering { message: text, .. } => {
                Some(text.clone())
            }
            _ => None,
        }
    }

    /// One line of compact JSON, with `type` as its first key. It is all ASCII, so that no reader takes a
    /// document's character for a line break or a terminal command.
    pub fn to_json(&self) -> String {
        let Ok(Value::Object(mut fields)) = serde_json::to_value(self) else {
            unreachable!("an event is a struct whose keys are all strings")
        };
        if let Some(kind) = fields.shift_remove("type") {
            fields.shift_insert(0, "type".to_owned(), kind);
        }
        ascii_json(fields)
    }
}

crate::keywords! {
    /// Why a round ended with no answer. The message of [`EventKind::Error`] starts with this word and a colon.
    pub enum ErrorCause {
        /// The user stopped it.
        Cancelled = "cancelled",
        /// Too many turns in a row had only failed calls.
        ErrorLimit = "aborted",
        /// It used up its turns.
        TurnLimit = "max_iterations",
        /// The model's provider failed.
        Provider = "adapter",
        /// A hook failed.
        Plugin = "plugin",
        /// The process was killed, or the run was dropped.
        Interrupted = "interrupted",
    }
}

impl ErrorCause {
    /// The cause that an error's `message` starts with.
    pub fn of(message: &str) -> Option<Self> {
        message.split_once(':')?.0.parse().ok()
    }
}

/// Compact JSON in which every character outside ASCII is escaped.
pub fn ascii_json(fields: Object) -> String {
    let json = Value::Object(fields).to_string();
    let mut line = String::with_capacity(json.len());
    for character in json.chars() {
        if character < '\x7f' {
            line.push(character);
        } else {
            line.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    line
}

/// What the host records beside an event's own fields. A log of the Python original has none of it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Details {
    /// On `user_query`: in a session's first round, and whenever it changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup: Option<Box<Setup>>,
    /// On the `tool_result` of a failed call: a [`CallFailure`]. It is stored as a word, so that a kind from a later
    /// release is kept. See [`Event::failure`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// Beside `failure`, if the host knows which part of the call was wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrong: Option<Input>,
    /// On a `tool_call` that the host made for the model: the id of the call that handed it in with an answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    /// On `compaction`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<Kept>,
    /// On `error` and `clarification`, summed over the round. An answer has its own in `metadata`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// Beside `usage`, if every model in the round has a known price.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    /// On `clarification`: the figures and markers in it that nothing backs, as written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unsupported: Vec<String>,
    /// On `clarification`: what did not pass the check, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// On `clarification`: the citations that it marks; or, if it marks none, those of this round.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Citation>,
    /// On any event, in a round of a shared server's user.
    #[serde(skip_serializing_if = "DrewOn::is_empty")]
    pub drew_on: DrewOn,
}

/// What a round ran with.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Setup {
    /// The instructions that the model was given.
    pub role: String,
    /// As `provider:name`.
    pub model: String,
    /// The model that it could escalate to.
    pub oracle: Option<String>,
    /// Which tools it could call.
    pub profile: Profile,
    /// Plugin digests and whatever else the project knows about its own parts.
    pub provenance: Object,
    /// What it was told of past runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub knowledge: Option<Briefing>,
}

/// What a session's agent is told of the project's knowledge.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Briefing {
    /// The name that it runs under.
    pub agent: String,
    /// The end of its system prompt.
    pub text: String,
    /// The same for the oracle's turns.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub oracle_text: String,
    /// The ids of the entries in `text`.
    pub entries: Vec<String>,
}

/// What a compaction left, so that it can be repeated exactly under any settings.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Kept {
    /// Stands for everything dropped. Empty if nothing was.
    pub summary: String,
    /// How many of the model's latest turns stay, with their results.
    pub turns: usize,
    /// The budget for the results of all but the last of those turns.
    pub older_result_chars: Option<usize>,
    /// The budget for the results of the last.
    pub latest_result_chars: Option<usize>,
}

/// Writes a time as every stored file does: UTC, in microseconds, with `+00:00`.
pub fn timestamp<S: Serializer>(time: &DateTime<Utc>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&time.to_rfc3339_opts(SecondsFormat::Micros, false))
}

/// What happened, as the `type` of an event's JSON and the fields that go with it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "programs match on these fields, so none can be boxed")]
pub enum EventKind {
    /// Starts a round.
    UserQuery {
        /// The question.
        query: String,
    },
    /// Progress of an ingest.
    Status {
        /// For people.
        message: String,
    },
    /// The model called a tool.
    ToolCall {
        /// The tool.
        name: String,
        /// Its arguments, after hooks.
        args: Value,
        /// Pairs it with its result.
        call_id: String,
    },
    /// A call ended. Every call has one.
    ToolResult {
        /// Pairs it with its call.
        call_id: String,
        /// What the model saw: after hooks, and cut to fit. A failure has an `error` key.
        result: Value,
        /// Whether it was cut.
        truncated: bool,
        /// Whether an earlier call's result was used again.
        cached: bool,
    },
    /// The host accepted a citation.
    Citation(Citation),
    /// Ends a round with a question for the user.
    Clarification {
        /// What the agent asks.
        question: String,
        /// Replies that it suggests.
        candidates: Vec<String>,
    },
    /// Ends a round with an answer.
    FinalAnswer {
        /// Markdown, with `[n]` for each citation.
        text: String,
        /// What the check found, and what the round cost.
        metadata: AnswerMetadata,
    },
    /// Ends a round with no answer.
    Error {
        /// The cause.
        error: String,
        /// Whether asking again may work.
        recoverable: bool,
    },
    /// The conversation was shortened to fit its budget.
    Compaction {
        /// From 1 to 3, which keeps least.
        level: u8,
        /// An estimate.
        tokens_freed: usize,
    },
    /// The next turn goes to the oracle.
    Oracle {
        /// Why, in the model's words.
        reason: String,
        /// The model that asked.
        from_model: String,
        /// The oracle.
        to_model: String,
    },
    /// The user added to a round that was under way.
    Steering {
        /// What they said.
        message: String,
        /// `queue`. A log of the Python original may have `interrupt`, which means the same.
        mode: String,
    },
    /// A kind that a later release wrote.
    #[serde(other)]
    Unknown,
}

impl EventKind {
    /// The `type` of its JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::UserQuery { .. } => "user_query",
            Self::Status { .. } => "status",
            Self::ToolCall { .. } => "tool_call",
            Self::ToolResult { .. } => "tool_result",
            Self::Citation(_) => "citation",
            Self::Clarification { .. } => "clarification",
            Self::FinalAnswer { .. } => "final_answer",
            Self::Error { .. } => "error",
            Self::Compaction { .. } => "compaction",
            Self::Oracle { .. } => "oracle",
            Self::Steering { .. } => "steering",
            Self::Unknown => "unknown",
        }
    }
}
