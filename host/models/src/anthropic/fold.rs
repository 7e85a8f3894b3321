//! Builds a turn from Messages events, or from one whole message.

use reigner_core::Object;
use reigner_core::model::{Reply, StopReason, TextSink, Usage};
use serde_json::{Value, json};

use crate::draft::{Draft, Ending, count, text};
use crate::remote::{Cause, Fold, RequestError};
use crate::transcript::as_object;

pub struct MessagesFold {
    draft: Draft,
    prompt_digest: String,
    blocks: Vec<Block>,
    /// Running totals: a later count replaces an earlier one.
    usage: Object,
    stop_reason: Option<String>,
    /// The category and explanation of a refusal.
    stop_details: Value,
    has_stopped: bool,
}

struct Block {
    index: Option<u64>,
    fields: Object,
    /// A call's input so far.
    json: String,
}

impl MessagesFold {
    pub fn new(model: &str, prompt_digest: String) -> Self {
        Self {
            draft: Draft::new(model),
            prompt_digest,
            blocks: Vec::new(),
            usage: Object::new(),
            stop_reason: None,
            stop_details: Value::Null,
            has_stopped: false,
        }
    }

    fn start(&mut self, index: Option<u64>, block: &Value, on_text: TextSink<'_>) -> Result<(), String> {
        let fields = block.as_object().ok_or("a content block is not an object")?.clone();
        if block["type"] == "text" {
            self.draft.say(text(&block["text"]), on_text);
        }
        self.blocks.push(Block { index, fields, json: String::new() });
        Ok(())
    }

    fn extend(&mut self, index: Option<u64>, delta: &Value, on_text: TextSink<'_>) -> Result<(), String> {
        let find =
            |blocks: &[Block]| blocks.iter().rposition(|block| index.is_none() || block.index == index);
        if delta["text"].is_string() && find(&self.blocks).is_none() {
            self.start(index, &json!({"type": "text"}), on_text)?;
        }
        let position = find(&self.blocks).ok_or("a delta belongs to no content block")?;
        let block = &mut self.blocks[position];
        block.json.push_str(text(&delta["partial_json"]));
        for field in ["text", "thinking", "signature"] {
            let Some(piece) = delta[field].as_str() else { continue };
            match block.fields.entry(field).or_insert(Value::Null) {
                Value::String(so_far) => so_far.push_str(piece),
                empty => *empty = piece.into(),
            }
        }
        self.draft.say(text(&delta["text"]), on_text);
        Ok(())
    }

    /// Takes the counts in `usage`, and the reason for stopping if `stop` has one.
    fn record(&mut self, usage: &Value, stop: &Value) {
        let counts = usage.as_object().into_iter().flatten().filter(|(_, tokens)| count(tokens) > 0);
        self.usage.extend(counts.map(|(name, tokens)| (name.clone(), tokens.clone())));
        if let Some(reason) = stop["stop_reason"].as_str() {
            self.stop_reason = Some(reason.to_owned());
            self.stop_details = stop["stop_details"].clone();
        }
    }

    /// Takes the calls out of the blocks, and returns the blocks as they are to be sent back.
    fn content(&mut self) -> Result<Vec<Value>, String> {
        let mut content = Vec::new();
        for Block { fields, json, .. } in std::mem::take(&mut self.blocks) {
            let mut block = Value::Object(fields);
            if block["type"] == "tool_use" {
                let input = if json.is_empty() { block["input"].clone() } else { json.into() };
                let call = self.draft.call(&block["id"], &block["name"], &input)?;
                block["id"] = call.id.as_str().into();
                block["input"] = as_object(&call.args);
            }
            // Anthropic sends blank text blocks, but refuses them.
            if block["type"] != "text" || !text(&block["text"]).trim().is_empty() {
                content.push(block);
            }
        }
        Ok(content)
    }
}

impl Fold for MessagesFold {
    fn event(&mut self, event: Value, on_text: TextSink<'_>) -> Result<(), String> {
        let index = event["index"].as_u64();
        match text(&event["type"]) {
            "message_start" => self.record(&event["message"]["usage"], &Value::Null),
            "content_block_start" => self.start(index, &event["content_block"], on_text)?,
            "content_block_delta" => self.extend(index, &event["delta"], on_text)?,
            "message_delta" => self.record(&event["usage"], &event["delta"]),
            "message_stop" => self.has_stopped = true,
            _ => {}
        }
        Ok(())
    }

    fn whole(&mut self, body: Value, on_text: TextSink<'_>) -> Result<(), String> {
        for block in body["content"].as_array().ok_or_else(|| format!("it has no `content`: {body}"))? {
            self.start(None, block, on_text)?;
        }
        self.record(&body["usage"], &body);
        self.has_stopped = true;
        Ok(())
    }

    fn is_complete(&self) -> bool {
        self.has_stopped
    }

    /// `input_tokens` leaves out the cached ones.
    fn usage(&self) -> Usage {
        let [input, output, read, written] =
            ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"]
                .map(|name| self.usage.get(name).map_or(0, count));
        Usage::new(input, output, read, written)
    }

    fn finish(mut self, _: TextSink<'_>) -> Result<Reply, RequestError> {
        if !self.has_stopped {
            return Err(RequestError::CutOff);
        }
        let ending = match self.stop_reason.take().as_deref() {
            None | Some("end_turn" | "tool_use") => {
                Ending::Whole(Some(json!({"content": self.content()?, "after": self.prompt_digest})))
            }
            Some(reason @ "model_context_window_exceeded") if self.draft.text.is_empty() => {
                return Err(RequestError::stated(Cause::Overflow, reason));
            }
            Some(reason @ "schema_enforcement_failed") => {
                return Err(RequestError::stated(Cause::Busy, reason));
            }
            Some("max_tokens" | "model_context_window_exceeded") => Ending::Early(StopReason::MaxTokens),
            Some("stop_sequence") => Ending::Early(StopReason::StopSequence),
            Some("pause_turn") if !self.draft.text.is_empty() => Ending::Early(StopReason::Other),
            Some(reason) => {
                let details = ["category", "explanation"].map(|key| self.stop_details[key].as_str());
                Ending::Declined(
                    [reason].into_iter().chain(details.into_iter().flatten()).collect::<Vec<_>>().join(": "),
                )
            }
        };
        self.draft.end(ending)
    }
}
