//! Builds a turn from Responses events, or from one whole response.

use reigner_core::model::{Reply, StopReason, TextSink, Usage};
use serde_json::Value;

use crate::draft::{Draft, Ending, list, openai_usage, text};
use crate::remote::{Cause, Fold, RequestError};

pub struct ResponsesFold {
    draft: Draft,
    /// Items as they were announced, with their arguments so far, for servers that never repeat them whole.
    added: Vec<Value>,
    done: Vec<Value>,
    /// The final status, and the response that came with it.
    end: Option<(String, Value)>,
}

impl ResponsesFold {
    pub fn new(model: &str) -> Self {
        Self { draft: Draft::new(model), added: Vec::new(), done: Vec::new(), end: None }
    }

    fn add_arguments(&mut self, event: &Value) {
        let named =
            self.added.iter().rposition(|item| item["id"].is_string() && item["id"] == event["item_id"]);
        let index = named.or(self.added.len().checked_sub(1));
        if let Some(Value::Object(item)) = index.and_then(|index| self.added.get_mut(index))
            && let Value::String(arguments) = item.entry("arguments").or_insert_with(|| "".into())
        {
            arguments.push_str(text(&event["delta"]));
        }
    }
}

impl Fold for ResponsesFold {
    fn event(&mut self, event: Value, on_text: TextSink<'_>) -> Result<(), String> {
        match text(&event["type"]).trim_start_matches("response.") {
            "output_text.delta" if self.added.last().is_some_and(|item| item["phase"] == "commentary") => {}
            "output_text.delta" | "refusal.delta" => self.draft.say(text(&event["delta"]), on_text),
            "function_call_arguments.delta" => self.add_arguments(&event),
            "output_item.added" => {
                if is_answer(&event["item"]) && !self.draft.text.is_empty() {
                    self.draft.say("\n\n", on_text);
                }
                self.added.push(event["item"].clone());
            }
            "output_item.done" => self.done.push(event["item"].clone()),
            status @ ("completed" | "incomplete" | "failed") => {
                let stated = event["response"]["status"].as_str().filter(|_| status == "completed");
                self.end = Some((stated.unwrap_or(status).to_owned(), event["response"].clone()));
            }
            _ => {}
        }
        Ok(())
    }

    fn whole(&mut self, body: Value, _: TextSink<'_>) -> Result<(), String> {
        if !body["output"].is_array() {
            return Err(format!("it has no `output`: {body}"));
        }
        self.end = Some((text(&body["status"]).to_owned(), body));
        Ok(())
    }

    fn is_complete(&self) -> bool {
        self.end.is_some()
    }

    fn usage(&self) -> Usage {
        let Some((_, response)) = &self.end else { return Usage::default() };
        let usage = &response["usage"];
        openai_usage(&usage["input_tokens"], &usage["input_tokens_details"], &usage["output_tokens"])
    }

    fn finish(self, on_text: TextSink<'_>) -> Result<Reply, RequestError> {
        let Self { mut draft, added, done, end } = self;
        let (status, response) = end.ok_or(RequestError::CutOff)?;
        if response["error"].is_object() {
            return Err(RequestError::in_reply(&response));
        }
        let output = list(&response["output"]);
        let finished = if done.len() >= output.len() { &done[..] } else { output };
        let items = if finished.is_empty() { &added[..] } else { finished };
        let written: Vec<_> = items.iter().filter(|item| is_answer(item)).map(words).collect();
        if draft.text.is_empty() {
            draft.say(&written.join("\n\n"), on_text);
        } else if items.iter().any(|item| item["phase"] == "commentary") {
            // The phase may have been given only after the text.
            draft.text = written.join("\n\n");
        }
        let is_refusal =
            items.iter().flat_map(|item| list(&item["content"])).any(|part| part["type"] == "refusal");
        let ending = match (status.as_str(), text(&response["incomplete_details"]["reason"])) {
            ("failed" | "cancelled", _) => {
                return Err(RequestError::stated(Cause::Busy, format!("its status is `{status}`")));
            }
            (_, "content_filter") => Ending::Declined("content_filter".to_owned()),
            (_, "max_output_tokens") => Ending::Early(StopReason::MaxTokens),
            ("incomplete", _) => Ending::Early(StopReason::Other),
            _ if is_refusal => Ending::Declined("refusal".to_owned()),
            _ => {
                // The items can be sent back only if they hold the same text and calls as the turn.
                let mut can_replay =
                    !finished.is_empty() && written.concat().is_empty() == draft.text.is_empty();
                for item in items.iter().filter(|item| item["type"] == "function_call") {
                    let call = draft.call(&item["call_id"], &item["name"], &item["arguments"])?;
                    can_replay &= item["call_id"] == call.id && call.args.is_object();
                }
                // Reasoning without its content would be looked up at OpenAI, where it was not stored.
                let is_lost =
                    |item: &Value| item["type"] == "reasoning" && text(&item["encrypted_content"]).is_empty();
                Ending::Whole((can_replay && !items.iter().any(is_lost)).then(|| items.into()))
            }
        };
        draft.end(ending)
    }
}

fn words(message: &Value) -> String {
    let parts = list(&message["content"])
        .iter()
        .filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()));
    parts.chain(message["content"].as_str()).collect()
}

/// Whether the item is a message for the reader. Commentary is the model talking about its work.
fn is_answer(item: &Value) -> bool {
    item["type"] == "message" && item["phase"] != "commentary"
}
