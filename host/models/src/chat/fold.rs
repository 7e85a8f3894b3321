//! Builds a turn from Chat Completions chunks, or from one whole completion.

use std::collections::BTreeMap;
use std::sync::{Arc, Once};

use reigner_core::model::{RawTurn, Reply, StopReason, TextSink, Turn, Usage};
use reigner_core::tool::ToolSpec;
use serde::Deserialize;
use serde_json::{Value, json};

use super::calls::{Calls, Fragment};
use super::markup::Markup;
use super::think::Visible;
use crate::remote::{Fault, Fold};

/// A prompt that may be shorter than this fits any window that a server starts with.
const SMALLEST_CUT_PROMPT: u64 = 1024;

pub struct ChatFold {
    model: String,
    /// The prompt cannot be fewer tokens than this.
    fewest_tokens: u64,
    cut_warning: Arc<Once>,
    visible: Visible,
    /// `None` if there are no tools to call.
    markup: Option<Markup>,
    text: String,
    /// By the field that it came in, which is the field that the server wants it back in.
    reasoning: BTreeMap<&'static str, String>,
    calls: Calls,
    has_choice: bool,
    finish_reason: Option<String>,
    usage: Usage,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    message: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<Content>,
    refusal: Option<String>,
    reasoning: Option<Value>,
    reasoning_content: Option<Value>,
    tool_calls: Option<Vec<Fragment>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`content` is neither text nor a list of parts")]
enum Content {
    Text(String),
    Parts(Vec<Value>),
}

impl ChatFold {
    pub fn new(model: String, fewest_tokens: u64, cut_warning: Arc<Once>, tools: &[ToolSpec]) -> Self {
        Self {
            model,
            fewest_tokens,
            cut_warning,
            visible: Visible::default(),
            markup: (!tools.is_empty()).then(Markup::default),
            text: String::new(),
            reasoning: BTreeMap::new(),
            calls: Calls::default(),
            has_choice: false,
            finish_reason: None,
            usage: Usage::default(),
        }
    }

    fn take(&mut self, delta: Delta, add_call: fn(&mut Calls, Fragment), on_text: TextSink<'_>) {
        let content = match delta.content {
            Some(Content::Text(text)) => text,
            Some(Content::Parts(parts)) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            None => String::new(),
        };
        let shown = self.visible.push(&(content + delta.refusal.as_deref().unwrap_or_default()));
        self.say(&shown, on_text);
        for (field, value) in [("reasoning", delta.reasoning), ("reasoning_content", delta.reasoning_content)]
        {
            if let Some(Value::String(piece)) = value {
                self.reasoning.entry(field).or_default().push_str(&piece);
            }
        }
        for fragment in delta.tool_calls.unwrap_or_default() {
            add_call(&mut self.calls, fragment);
        }
    }

    fn say(&mut self, text: &str, on_text: TextSink<'_>) {
        let before_call = self.markup.as_mut().map(|markup| markup.push(text));
        let text = before_call.as_deref().unwrap_or(text);
        if !text.is_empty() {
            self.text.push_str(text);
            on_text(text);
        }
    }

    /// Ollama, for one, drops the start of a prompt that does not fit and answers as if nothing were wrong.
    fn warn_if_prompt_was_cut(&self) {
        let read = self.usage.prompt.saturating_add(self.usage.cached);
        if self.fewest_tokens >= SMALLEST_CUT_PROMPT && (1..self.fewest_tokens).contains(&read) {
            self.cut_warning.call_once(|| {
                tracing::warn!(
                    "{}: the server read only {read} tokens of a prompt of at least {}, so it seems to have cut \
                     the prompt to fit its context window. Raise the window (OLLAMA_CONTEXT_LENGTH for Ollama), \
                     or lower `settings.context_budget_tokens`.",
                    self.model,
                    self.fewest_tokens
                );
            });
        }
    }
}

impl Fold for ChatFold {
    fn event(&mut self, event: Value, on_text: TextSink<'_>) -> Result<(), String> {
        if event["usage"].is_object() {
            self.usage = usage(&event["usage"]);
        }
        let Some(choice) = event["choices"].get(0) else { return Ok(()) };
        let choice = Choice::deserialize(choice).map_err(|error| error.to_string())?;
        self.has_choice = true;
        match (choice.delta, choice.message) {
            (Some(delta), _) => self.take(delta, Calls::add, on_text),
            (None, Some(message)) => self.take(message, Calls::add_whole, on_text),
            (None, None) => {}
        }
        if let Some(reason) = choice.finish_reason.filter(|reason| !reason.is_empty()) {
            self.finish_reason = Some(reason);
        }
        Ok(())
    }

    fn whole(&mut self, body: Value, on_text: TextSink<'_>) -> Result<(), String> {
        if !body["choices"][0]["message"].is_object() {
            return Err(format!("it has no message under `choices`: {body}"));
        }
        self.event(body, on_text)
    }

    fn is_complete(&self) -> bool {
        self.finish_reason.is_some()
    }

    fn finish(mut self, on_text: TextSink<'_>) -> Result<Reply, Fault> {
        if !self.has_choice {
            return Err("no event has any `choices`".to_owned().into());
        }
        let rest = self.visible.rest().to_owned();
        self.say(&rest, on_text);
        match self.markup.take().map(Markup::rest) {
            Some(Some(rest)) => self.say(&rest, on_text),
            // What led up to the call is no answer either.
            Some(None) => {
                tracing::warn!(
                    "{}: the server sent a tool call as text, which was dropped. If this happens before the last \
                     turn, check that the server parses this model's calls (`--jinja` for llama.cpp).",
                    self.model
                );
                self.text.clear();
            }
            None => {}
        }
        self.warn_if_prompt_was_cut();
        let (calls, stop_reason) = match self.finish_reason.as_deref() {
            Some("length" | "max_tokens" | "model_length") => (Vec::new(), StopReason::MaxTokens),
            Some("content_filter") => (Vec::new(), StopReason::Other),
            Some(reason @ ("error" | "abort")) => {
                return Err(format!("it ends with the reason `{reason}`").into());
            }
            // Some servers say `stop` after a call, so the calls decide.
            reason => match self.calls.finish()? {
                calls if !calls.is_empty() => (calls, StopReason::ToolCalls),
                calls if matches!(reason, None | Some("stop")) => (calls, StopReason::EndTurn),
                calls => (calls, StopReason::Other),
            },
        };
        // Reasoning is wanted back only where the model goes on from it, after its calls.
        let raw = (!calls.is_empty() && !self.reasoning.is_empty())
            .then(|| RawTurn { model: self.model, payload: json!(self.reasoning) });
        Ok(Reply { turn: Turn { text: self.text, calls, raw }, usage: self.usage, stop_reason })
    }
}

/// `prompt_tokens` includes the cached ones.
fn usage(usage: &Value) -> Usage {
    let count = |value: &Value| value.as_u64().unwrap_or_default();
    let (input, details) = (count(&usage["prompt_tokens"]), &usage["prompt_tokens_details"]);
    let read = count(&details["cached_tokens"]).min(input);
    let written = count(&details["cache_write_tokens"]).min(input - read);
    Usage::new(input - read - written, count(&usage["completion_tokens"]), read, written)
}
