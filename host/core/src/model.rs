//! A language model, in terms that are no vendor's.

use std::ops::AddAssign;
use std::sync::Mutex;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::tool::ToolSpec;

/// Receives a reply's text as it arrives.
pub type TextSink<'a> = &'a mut (dyn FnMut(&str) + Send);

/// The id of the provider that has no model behind it.
pub const OFFLINE: &str = "offline";

#[async_trait]
pub trait Model: Send + Sync {
    /// `provider:name`, or [`OFFLINE`].
    fn id(&self) -> &str;

    /// One turn. Retries and timeouts are the adapter's business; dropping the future cancels it.
    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError>;

    /// In US dollars, or `None` if the price is not known.
    fn cost(&self, usage: &Usage) -> Option<f64>;

    /// How many tokens the model holds, prompt and reply together, if that is known.
    fn context_window(&self) -> Option<usize> {
        None
    }

    /// `configured`, lowered if need be to leave a quarter of the window for the reply and for errors of estimation.
    fn prompt_budget(&self, configured: usize) -> usize {
        self.context_window().map_or(configured, |window| configured.min(window - window / 4))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    pub system: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    /// The model must answer in words. The tools are still described, so that the prompt's prefix is unchanged.
    pub forbid_tools: bool,
    /// The reply's text must be JSON that satisfies this schema.
    pub output_schema: Option<&'a Value>,
    pub max_output_tokens: Option<u64>,
    /// The caller shows text as it arrives, so a reply that breaks off after some text cannot be asked for again.
    /// Otherwise the text is passed on in one piece, when the reply is complete.
    pub shows_text: bool,
    /// If the call fails, the tokens that the server reported for its tries are added here.
    pub failed_usage: Option<&'a Mutex<Usage>>,
}

impl Request<'_> {
    /// About how many tokens the model must read.
    pub fn estimate_tokens(&self) -> usize {
        let of_json = |value: &Value| estimate_tokens(&value.to_string());
        let of_message = |message: &Message| match message {
            Message::User(text) | Message::Notice(text) => estimate_tokens(text),
            Message::Assistant(turn) => {
                estimate_tokens(&turn.text) + turn.calls.iter().map(|call| of_json(&call.args)).sum::<usize>()
            }
            Message::ToolResult { result, .. } => of_json(result),
        };
        let of_tool = |tool: &ToolSpec| estimate_tokens(&tool.description) + of_json(&tool.input_schema);
        estimate_tokens(self.system)
            + self.messages.iter().map(of_message).sum::<usize>()
            + self.tools.iter().map(of_tool).sum::<usize>()
            + self.output_schema.map_or(0, of_json)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// What the person typed.
    User(String),
    /// What the host tells the model: a nudge, a summary, a request to repair. Sent as a user's turn.
    Notice(String),
    Assistant(Turn),
    /// Every call gets exactly one, in the order of the calls, before any other message.
    ToolResult {
        call_id: String,
        name: String,
        result: Value,
        is_error: bool,
    },
}

/// What a model said and asked for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turn {
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub raw: Option<RawTurn>,
}

/// A turn as its provider sent it, with any signed reasoning, to be replayed to the same model.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct RawTurn {
    /// The [`Model::id`] that wrote it.
    pub model: String,
    pub payload: Value,
}

/// A call of a tool. Hooks at `before_tool_call` get it as JSON, in this shape.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolCall {
    /// Never empty, and unique in its turn.
    pub id: String,
    pub name: String,
    /// An object; or, if the model's arguments were not one, a string of what it wrote.
    pub args: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// It has no calls if it was cut off.
    pub turn: Turn,
    /// Includes what the server reported for any tries that failed before this one.
    pub usage: Usage,
    pub stop_reason: StopReason,
    /// The server read far fewer tokens than it was sent, so the model did not see the whole prompt.
    pub prompt_was_cut: bool,
}

impl Default for Reply {
    fn default() -> Self {
        Self {
            turn: Turn::default(),
            usage: Usage::default(),
            stop_reason: StopReason::EndTurn,
            prompt_was_cut: false,
        }
    }
}

crate::keywords! {
    /// Why a turn ended.
    #[non_exhaustive]
    pub enum StopReason {
        /// The model finished.
        EndTurn = "end_turn",
        /// It called tools.
        ToolCalls = "tool_calls",
        /// It reached its limit on output.
        MaxTokens = "max_tokens",
        /// It wrote a stop sequence.
        StopSequence = "stop_sequence",
        /// A reason of the provider's own.
        Other = "other",
        /// The agent's `stop` tool was called.
        Stop = "stop",
    }
}

/// Tokens, counted the same way for every provider.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// Input that was neither read from nor written to a cache.
    pub prompt: u64,
    /// Output, reasoning included.
    pub completion: u64,
    /// `cache_read` plus `cache_write`.
    pub cached: u64,
    /// Input that was read from the provider's cache.
    pub cache_read: u64,
    /// Input that was written to it.
    pub cache_write: u64,
    /// All input and output.
    pub total: u64,
}

impl Usage {
    #[doc(hidden)]
    pub fn new(prompt: u64, completion: u64, cache_read: u64, cache_write: u64) -> Self {
        let cached = cache_read.saturating_add(cache_write);
        let total = prompt.saturating_add(completion).saturating_add(cached);
        Self { prompt, completion, cached, cache_read, cache_write, total }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        *self = Self::new(
            self.prompt.saturating_add(other.prompt),
            self.completion.saturating_add(other.completion),
            self.cache_read.saturating_add(other.cache_read),
            self.cache_write.saturating_add(other.cache_write),
        );
    }
}

/// Why a model gave no turn. Each message names the cause and, where there is one, the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    /// The prompt does not fit. A shorter one may.
    #[error("{0}")]
    ContextOverflow(String),
    /// A rate limit, timeout, lost connection or server fault that outlasted the retries.
    #[error("{0}")]
    Transient(String),
    /// Asking again will not help: a wrong key, a refused request, a malformed reply.
    #[error("{0}")]
    Fatal(String),
}

/// About how many tokens `text` is, for any tokenizer: four ASCII characters, or one of any other script, to a token.
pub fn estimate_tokens(text: &str) -> usize {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    ascii.div_ceil(4) + (text.chars().count() - ascii)
}
