//! What the vendors' replies have in common: text that streams, calls, and the ways in which a turn ends.

use reigner_core::model::{RawTurn, Reply, StopReason, TextSink, ToolCall, Turn, Usage};
use serde_json::{Value, json};

use crate::remote::{Cause, RequestError};

/// A reply so far.
#[derive(Default)]
pub struct Draft {
    pub model: String,
    pub text: String,
    calls: Vec<ToolCall>,
}

pub enum Ending {
    /// The model finished. With the turn as it was sent, if that can be replayed.
    Whole(Option<Value>),
    /// The calls may be half written, so none is kept.
    Early(StopReason),
    /// The model or a filter refused, for this reason.
    Declined(String),
}

impl Draft {
    pub fn new(model: &str) -> Self {
        Self { model: model.to_owned(), ..Self::default() }
    }

    pub fn say(&mut self, text: &str, on_text: TextSink<'_>) {
        if !text.is_empty() {
            self.text.push_str(text);
            on_text(text);
        }
    }

    /// Adds a call, with a new id if it has none of its own. `args` is an object or a JSON text.
    pub fn call(&mut self, id: &Value, name: &Value, args: &Value) -> Result<&ToolCall, String> {
        let name = name.as_str().filter(|name| !name.is_empty()).ok_or("a tool call has no name")?.to_owned();
        let id = id.as_str().filter(|id| !id.is_empty() && self.calls.iter().all(|call| call.id != *id));
        let id = id.map_or_else(|| format!("call_{}", uuid::Uuid::new_v4().simple()), str::to_owned);
        let args = match args {
            Value::Object(_) => args.clone(),
            Value::Null => json!({}),
            Value::String(text) if matches!(text.trim(), "" | "null") => json!({}),
            Value::String(text) => serde_json::from_str(text).map_or_else(|_| args.clone(), Value::Object),
            other => other.to_string().into(),
        };
        self.calls.push(ToolCall { id, name, args });
        Ok(&self.calls[self.calls.len() - 1])
    }

    pub fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    pub fn end(self, ending: Ending) -> Result<Reply, RequestError> {
        let Self { model, text, calls } = self;
        let (calls, payload, stop_reason) = match ending {
            Ending::Whole(payload) if calls.is_empty() => (calls, payload, StopReason::EndTurn),
            Ending::Whole(payload) => (calls, payload, StopReason::ToolCalls),
            Ending::Early(reason) => (Vec::new(), None, reason),
            Ending::Declined(why) if text.trim().is_empty() => {
                return Err(RequestError::stated(Cause::Declined, why));
            }
            Ending::Declined(_) => {
                tracing::warn!("{model}: the model refused, or its server ended the reply early");
                (Vec::new(), None, StopReason::Other)
            }
        };
        let raw = payload.map(|payload| RawTurn { model, payload });
        Ok(Reply { turn: Turn { text, calls, raw }, stop_reason, ..Reply::default() })
    }
}

/// A number of tokens, which servers leave out when it is zero.
pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// OpenAI's two formats count alike: the input includes its cached tokens, and the output its reasoning.
pub fn openai_usage(input: &Value, input_details: &Value, output: &Value) -> Usage {
    let input = count(input);
    let read = count(&input_details["cached_tokens"]).min(input);
    let written = count(&input_details["cache_write_tokens"]).min(input - read);
    Usage::new(input - read - written, count(output), read, written)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
