//! Builds a turn from Chat Completions chunks, or from one whole completion.

use reigner_core::model::{Reply, StopReason, TextSink, Usage};
use reigner_core::tool::ToolSpec;
use serde::Deserialize;
use serde_json::{Value, json};

use super::calls::{Calls, Fragment};
use super::markup::Markup;
use super::reasoning::Reasoning;
use super::think::{Visible, after_unopened_block};
use crate::draft::{Draft, Ending, list, openai_usage};
use crate::remote::{Cause, Fold, RequestError};

pub struct ChatFold {
    draft: Draft,
    visible: Visible,
    /// `None` if there are no tools to call.
    markup: Option<Markup>,
    reasoning: Reasoning,
    calls: Calls,
    has_choice: bool,
    finish_reason: Option<String>,
    /// An error that came inside a choice.
    error: Option<Value>,
    usage: Usage,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    message: Option<Delta>,
    finish_reason: Option<String>,
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Delta {
    content: Option<Content>,
    refusal: Option<String>,
    reasoning: Value,
    reasoning_content: Value,
    reasoning_details: Value,
    tool_calls: Option<Vec<Fragment>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`content` is neither text nor a list of parts")]
enum Content {
    Text(String),
    Parts(Vec<Value>),
}

/// Whether the calls and reasoning blocks of a [`Delta`] are complete.
#[derive(Clone, Copy)]
enum Arrival {
    InPieces,
    Whole,
}

impl ChatFold {
    pub fn new(model: &str, tools: &[ToolSpec]) -> Self {
        Self {
            draft: Draft::new(model),
            visible: Visible::default(),
            markup: (!tools.is_empty()).then(Markup::default),
            reasoning: Reasoning::default(),
            calls: Calls::default(),
            has_choice: false,
            finish_reason: None,
            error: None,
            usage: Usage::default(),
        }
    }

    fn take(&mut self, delta: Delta, arrival: Arrival, on_text: TextSink<'_>) {
        let content = match delta.content {
            Some(Content::Text(text)) => text,
            Some(Content::Parts(parts)) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            None => String::new(),
        };
        let shown = self.visible.push(&(content + delta.refusal.as_deref().unwrap_or_default()));
        self.say(&shown, on_text);
        if let Value::String(piece) = delta.reasoning {
            self.reasoning.reasoning.get_or_insert_default().push_str(&piece);
        }
        if let Value::String(piece) = delta.reasoning_content {
            self.reasoning.reasoning_content.get_or_insert_default().push_str(&piece);
        }
        let details = list(&delta.reasoning_details).iter().filter_map(Value::as_object).cloned();
        let calls = delta.tool_calls.into_iter().flatten();
        match arrival {
            Arrival::InPieces => {
                details.for_each(|piece| self.reasoning.add_detail(piece));
                calls.for_each(|fragment| self.calls.add(fragment));
            }
            Arrival::Whole => {
                self.reasoning.reasoning_details.extend(details);
                calls.for_each(|call| self.calls.add_whole(call));
            }
        }
    }

    fn say(&mut self, text: &str, on_text: TextSink<'_>) {
        let before_call = self.markup.as_mut().map(|markup| markup.push(text));
        self.draft.say(before_call.as_deref().unwrap_or(text), on_text);
    }

    /// Passes on the text that was held back in case it began a tag.
    fn flush(&mut self, on_text: TextSink<'_>) {
        let rest = self.visible.rest().to_owned();
        self.say(&rest, on_text);
        let Some(markup) = self.markup.take() else { return };
        if let Some(rest) = markup.rest() {
            return self.draft.say(&rest, on_text);
        }
        tracing::warn!(
            "{}: the server sent a tool call as text, which was dropped. If this happens before the last turn, \
             check that the server parses this model's calls (`--jinja` for llama.cpp).",
            self.draft.model
        );
        // What led up to the call is no answer either.
        self.draft.text.clear();
    }
}

impl Fold for ChatFold {
    fn event(&mut self, event: Value, on_text: TextSink<'_>) -> Result<(), String> {
        let usage = &event["usage"];
        if usage.is_object() {
            self.usage = openai_usage(
                &usage["prompt_tokens"],
                &usage["prompt_tokens_details"],
                &usage["completion_tokens"],
            );
        }
        let Some(choice) = event["choices"].get(0) else { return Ok(()) };
        let choice = Choice::deserialize(choice).map_err(|error| error.to_string())?;
        self.has_choice = true;
        match (choice.delta, choice.message) {
            (Some(delta), _) => self.take(delta, Arrival::InPieces, on_text),
            (None, Some(message)) => self.take(message, Arrival::Whole, on_text),
            (None, None) => {}
        }
        if let Some(reason) = choice.finish_reason.filter(|reason| !reason.is_empty()) {
            self.finish_reason = Some(reason);
        }
        self.error = self.error.take().or(choice.error);
        Ok(())
    }

    fn whole(&mut self, body: Value, on_text: TextSink<'_>) -> Result<(), String> {
        if !body["choices"][0]["message"].is_object() {
            return Err(format!("it has no message under `choices`: {body}"));
        }
        self.event(body, on_text)
    }

    fn is_complete(&self) -> bool {
        self.finish_reason.is_some() || self.error.is_some()
    }

    fn usage(&self) -> Usage {
        self.usage
    }

    fn finish(mut self, on_text: TextSink<'_>) -> Result<Reply, RequestError> {
        if let Some(error) = &self.error {
            return Err(RequestError::in_reply(error));
        }
        if !self.has_choice {
            return Err("no event has any `choices`".to_owned().into());
        }
        self.flush(on_text);
        self.draft.text = after_unopened_block(&self.draft.text).to_owned();
        let Self { mut draft, mut reasoning, calls, finish_reason, .. } = self;
        let ending = match finish_reason.as_deref().unwrap_or("stop") {
            "length" | "max_tokens" | "model_length" => Ending::Early(StopReason::MaxTokens),
            reason @ "content_filter" => Ending::Declined(reason.to_owned()),
            reason @ ("error" | "abort") => {
                return Err(RequestError::stated(Cause::Busy, format!("its reply ends with `{reason}`")));
            }
            // Some servers say `stop` after a call, so the calls decide.
            reason => {
                reasoning.extra_content = calls.finish(&mut draft)?;
                if draft.has_calls() {
                    Ending::Whole((reasoning != Reasoning::default()).then(|| json!(reasoning)))
                } else if reason == "stop" {
                    // Reasoning is wanted back only where the model goes on from it, after its calls.
                    Ending::Whole(None)
                } else {
                    Ending::Early(StopReason::Other)
                }
            }
        };
        draft.end(ending)
    }
}
