//! What the vendors' replies have in common: text that streams, calls, and the ways in which a turn ends.

use reigner_core::model::{RawTurn, Reply, StopReason, TextSink, ToolCall, Turn, Usage};
use serde_json::{Value, json};

use crate::remote::{Cause, Fault};

/// A reply so far.
#[derive(Default)]
pub struct Draft {
    model: String,
    pub text: String,
    pub usage: Usage,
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
            Value::String(text) if text.trim().is_empty() => json!({}),
            Value::String(text) => serde_json::from_str(text).map_or_else(|_| args.clone(), Value::Object),
            other => other.to_string().into(),
        };
        self.calls.push(ToolCall { id, name, args });
        Ok(&self.calls[self.calls.len() - 1])
    }

    pub fn end(self, ending: Ending) -> Result<Reply, Fault> {
        let Self { model, text, usage, calls } = self;
        let (calls, payload, stop_reason) = match ending {
            Ending::Whole(payload) if calls.is_empty() => (calls, payload, StopReason::EndTurn),
            Ending::Whole(payload) => (calls, payload, StopReason::ToolCalls),
            Ending::Early(reason) => (Vec::new(), None, reason),
            Ending::Declined(why) if text.trim().is_empty() => {
                return Err(Fault::stated(Cause::Declined, why));
            }
            Ending::Declined(_) => {
                tracing::warn!("{model}: the model refused, or a content filter ended its reply early");
                (Vec::new(), None, StopReason::Other)
            }
        };
        let raw = payload.map(|payload| RawTurn { model, payload });
        Ok(Reply { turn: Turn { text, calls, raw }, usage, stop_reason })
    }
}

/// A number of tokens, which servers leave out when it is zero.
pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
