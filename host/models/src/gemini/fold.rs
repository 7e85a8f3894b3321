//! Builds a turn from Gemini's responses, each of which adds parts to it.

use reigner_core::model::{Reply, StopReason, TextSink, Usage};
use serde_json::{Value, json};

use crate::draft::{Draft, Ending, count, list, text};
use crate::remote::{Cause, Fold, RequestError};

pub struct GeminiFold {
    draft: Draft,
    /// As they came: a signature must stay on its own part.
    parts: Vec<Value>,
    usage: Usage,
    finish_reason: Option<String>,
    /// The reason in words, if the server gave any.
    finish_message: String,
    /// Why the prompt or the reply failed, if a response said so.
    error: Option<RequestError>,
}

impl GeminiFold {
    pub fn new(model: &str) -> Self {
        Self {
            draft: Draft::new(model),
            parts: Vec::new(),
            usage: Usage::default(),
            finish_reason: None,
            finish_message: String::new(),
            error: None,
        }
    }
}

impl Fold for GeminiFold {
    fn event(&mut self, event: Value, on_text: TextSink<'_>) -> Result<(), String> {
        if event["usageMetadata"].is_object() {
            self.usage = usage(&event["usageMetadata"]);
        }
        if let Some(reason) = event["promptFeedback"]["blockReason"].as_str() {
            self.error =
                Some(RequestError::stated(Cause::Declined, format!("the prompt was blocked ({reason})")));
        }
        let candidate = &event["candidates"][0];
        for part in list(&candidate["content"]["parts"]).iter().filter(|part| **part != json!({"text": ""})) {
            if part["thought"] != true {
                self.draft.say(text(&part["text"]), on_text);
            }
            self.parts.push(part.clone());
        }
        self.finish_message += text(&candidate["finishMessage"]);
        match text(&candidate["finishReason"]) {
            "" | "FINISH_REASON_UNSPECIFIED" => {}
            reason => self.finish_reason = Some(reason.to_owned()),
        }
        Ok(())
    }

    /// A server that ignores `alt=sse` sends the responses as one array.
    fn whole(&mut self, body: Value, on_text: TextSink<'_>) -> Result<(), String> {
        let responses = body.as_array().map_or(std::slice::from_ref(&body), Vec::as_slice);
        for response in responses {
            if response["error"].is_object() {
                self.error = Some(RequestError::in_reply(response));
            }
            self.event(response.clone(), on_text)?;
        }
        if self.parts.is_empty() && !self.is_complete() {
            return Err(format!("it has no `candidates`: {body}"));
        }
        self.finish_reason.get_or_insert_with(|| "STOP".to_owned());
        Ok(())
    }

    fn is_complete(&self) -> bool {
        self.finish_reason.is_some() || self.error.is_some()
    }

    fn usage(&self) -> Usage {
        self.usage
    }

    fn finish(self, _: TextSink<'_>) -> Result<Reply, RequestError> {
        let Self { mut draft, parts, finish_reason, finish_message, error, .. } = self;
        if let Some(error) = error {
            return Err(error);
        }
        let reason = finish_reason.ok_or(RequestError::CutOff)?;
        let ending = match reason.as_str() {
            "STOP" => {
                for call in parts.iter().filter_map(|part| part.get("functionCall")) {
                    draft.call(&call["id"], &call["name"], &call["args"])?;
                }
                Ending::Whole(Some(parts.into()))
            }
            "MAX_TOKENS" | "CONTINUATION" => Ending::Early(StopReason::MaxTokens),
            // The model wrote something unusable by chance, so another try may work.
            "MALFORMED_FUNCTION_CALL"
            | "MALFORMED_RESPONSE"
            | "UNEXPECTED_TOOL_CALL"
            | "TOO_MANY_TOOL_CALLS" => {
                return Err(RequestError::stated(
                    Cause::Busy,
                    format!("the model's reply was unusable ({reason})"),
                ));
            }
            "MISSING_THOUGHT_SIGNATURE" => return Err(RequestError::stated(Cause::Rejected, reason)),
            // The other reasons are filters and limits on the account, and Google keeps adding to them.
            _ => Ending::Declined(format!("{reason} {finish_message}")),
        };
        draft.end(ending)
    }
}

/// The prompt's count includes the cached tokens, and the candidates' leaves out the thoughts.
fn usage(usage: &Value) -> Usage {
    let input = count(&usage["promptTokenCount"]);
    let read = count(&usage["cachedContentTokenCount"]).min(input);
    let output = count(&usage["candidatesTokenCount"]).saturating_add(count(&usage["thoughtsTokenCount"]));
    Usage::new((input - read).saturating_add(count(&usage["toolUsePromptTokenCount"])), output, read, 0)
}
