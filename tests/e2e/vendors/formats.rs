//! Each vendor's side of the wire. Every signature starts with `c2ln`.

use std::collections::{HashSet, VecDeque};

use axum::http::HeaderMap;
use serde_json::{Value, json};

use super::server::{KEY, require};

pub type Calls = Vec<(&'static str, Value)>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vendor {
    OpenAi,
    Anthropic,
    Gemini,
}

use Vendor::{Anthropic, Gemini, OpenAi};

impl Vendor {
    pub const ALL: [Self; 3] = [OpenAi, Anthropic, Gemini];

    pub fn pick<T>(self, openai: T, anthropic: T, gemini: T) -> T {
        match self {
            OpenAi => openai,
            Anthropic => anthropic,
            Gemini => gemini,
        }
    }

    pub fn provider(self) -> &'static str {
        self.pick("openai", "anthropic", "gemini")
    }

    pub fn model(self) -> &'static str {
        self.pick("gpt-5.5", "claude-sonnet-5", "gemini-3.5-flash")
    }

    pub fn key_variable(self) -> &'static str {
        self.pick("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY")
    }

    pub fn path(self) -> &'static str {
        self.pick(
            "/v1/responses",
            "/v1/messages",
            "/v1beta/models/gemini-3.5-flash:streamGenerateContent?alt=sse",
        )
    }

    pub fn has_key(self, headers: &HeaderMap) -> bool {
        let (name, prefix) =
            self.pick(("authorization", "Bearer "), ("x-api-key", ""), ("x-goog-api-key", ""));
        headers.get(name).is_some_and(|value| *value == format!("{prefix}{KEY}"))
            && headers.contains_key("anthropic-version") == (self == Anthropic)
    }

    pub fn error(self, kind: &str, message: &str) -> Value {
        self.pick(
            json!({"error": {"type": kind, "message": message}}),
            json!({"type": "error", "error": {"type": kind, "message": message}}),
            json!({"error": {"message": message}}),
        )
    }

    pub fn wrong_key(self) -> (u16, Value) {
        let message = self.pick("Incorrect API key provided", "invalid x-api-key", "API key not valid.");
        (self.pick(401, 401, 400), self.error("authentication_error", message))
    }

    pub fn overflow(self) -> Value {
        let message = self.pick(
            "Your input exceeds the context window of this model.",
            "prompt is too long: 9 tokens > 8 maximum",
            "The input token count (9) exceeds the maximum number of tokens allowed (8).",
        );
        self.error("invalid_request_error", message)
    }

    /// A request as the flat list that the model reads, if each call is answered at once and in order.
    pub fn prompt(self, body: &Value) -> Result<Vec<Value>, String> {
        let (system, messages, blocks) = self.pick(
            ("instructions", "input", ""),
            ("system", "messages", "content"),
            ("systemInstruction", "contents", "parts"),
        );
        let mut pieces = vec![body[system].clone(), body["tools"].clone()];
        let mut open = VecDeque::new();
        let mut ids = HashSet::new();
        let mut role = &Value::Null;
        for message in body[messages].as_array().ok_or("no messages")? {
            require(self != Anthropic || message["role"] != *role, "roles must alternate")?;
            role = &message["role"];
            let parts = message[blocks].as_array().map_or(std::slice::from_ref(message), Vec::as_slice);
            require(!parts.is_empty(), "a message is empty")?;
            for part in parts {
                let (call, result) = match part["type"].as_str() {
                    Some("function_call") => (&part["call_id"], &Value::Null),
                    Some("function_call_output") => (&Value::Null, &part["call_id"]),
                    Some("tool_use" | "tool_result") => (&part["id"], &part["tool_use_id"]),
                    _ => (&part["functionCall"]["name"], &part["functionResponse"]["name"]),
                };
                if let Some(id) = call.as_str() {
                    let is_valid =
                        id.len() <= 64 && id.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
                    let is_signed = !open.is_empty() || part["thoughtSignature"].is_string();
                    require(
                        is_valid && if self == Gemini { is_signed } else { ids.insert(id) },
                        "a call is invalid",
                    )?;
                    open.push_back(call);
                } else {
                    require(
                        open.pop_front().unwrap_or(&Value::Null) == result,
                        "a call and its result are not paired",
                    )?;
                }
                pieces.push(part.clone());
            }
            require(role != "user" || open.is_empty(), "a turn's results are split")?;
        }
        require(open.is_empty(), "a call has no result").map(|()| pieces)
    }

    /// What must be sent back, and the events. Each turn reads 100 new tokens and 40 cached ones, and writes 10.
    pub fn turn(self, number: usize, text: &str, calls: &Calls) -> (Vec<Value>, Vec<Value>) {
        let write: fn(usize, &str, &str, &Calls) -> _ = self.pick(responses, messages, generated);
        write(number, &format!("c2ln{}{number:03}", &self.provider()[..5]), text, calls)
    }
}

fn responses(number: usize, signature: &str, text: &str, calls: &Calls) -> (Vec<Value>, Vec<Value>) {
    let mut items = vec![
        json!({"type": "reasoning", "id": format!("rs_{number}"), "summary": [], "encrypted_content": signature}),
    ];
    if !text.is_empty() {
        let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
        items.push(json!({"type": "message", "id": format!("msg_{number}"), "role": "assistant", "phase": "final_answer", "content": content}));
    }
    items.extend(calls.iter().enumerate().map(|(index, (name, args))| {
        json!({"type": "function_call", "call_id": format!("call_{number}_{index}"), "name": name, "arguments": args.to_string()})
    }));
    let mut events = vec![json!({"type": "response.created", "response": {"error": null}})];
    for item in &items {
        events.push(json!({"type": "response.output_item.added", "item": {"type": item["type"]}}));
        let words = text.split_inclusive(' ').filter(|_| item["type"] == "message");
        events.extend(words.map(|word| json!({"type": "response.output_text.delta", "delta": word})));
        events.push(json!({"type": "response.output_item.done", "item": item}));
    }
    let usage =
        json!({"input_tokens": 140, "input_tokens_details": {"cached_tokens": 40}, "output_tokens": 10});
    events.push(json!({"type": "response.completed", "response": {"status": "completed", "output": items, "usage": usage}}));
    (items, events)
}

fn messages(number: usize, signature: &str, text: &str, calls: &Calls) -> (Vec<Value>, Vec<Value>) {
    let usage = json!({"input_tokens": 100, "cache_read_input_tokens": 40, "output_tokens": 1});
    let mut events =
        vec![json!({"type": "message_start", "message": {"usage": usage}}), json!({"type": "ping"})];
    let mut blocks = Vec::new();
    let mut add = |whole: Value, start: Value, deltas: Vec<Value>| {
        let index = blocks.len();
        blocks.push(whole);
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events.extend(
            deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    };
    add(
        json!({"type": "thinking", "thinking": "Hmm.", "signature": signature}),
        json!({"type": "thinking", "thinking": ""}),
        vec![
            json!({"type": "thinking_delta", "thinking": "Hmm."}),
            json!({"type": "signature_delta", "signature": signature}),
        ],
    );
    let redacted = json!({"type": "redacted_thinking", "data": signature});
    add(redacted.clone(), redacted, Vec::new());
    if !text.is_empty() {
        let words = text.split_inclusive(' ').map(|word| json!({"type": "text_delta", "text": word}));
        add(json!({"type": "text", "text": text}), json!({"type": "text", "text": ""}), words.collect());
    }
    for (index, (name, args)) in calls.iter().enumerate() {
        let block = |input| json!({"type": "tool_use", "id": format!("toolu_{number}_{index}"), "name": name, "input": input});
        let pieces = args
            .to_string()
            .chars()
            .map(|c| json!({"type": "input_json_delta", "partial_json": c}))
            .collect();
        add(block(args.clone()), block(json!({})), pieces);
    }
    let reason = if calls.is_empty() { "end_turn" } else { "tool_use" };
    events.push(
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 10}}),
    );
    events.push(json!({"type": "message_stop"}));
    (blocks, events)
}

fn generated(_: usize, signature: &str, text: &str, calls: &Calls) -> (Vec<Value>, Vec<Value>) {
    let mut parts = vec![json!({"text": "Hmm.", "thought": true})];
    parts.extend(text.split_inclusive(' ').map(|word| json!({"text": word})));
    let signed = parts.len();
    parts.extend(calls.iter().map(|(name, args)| json!({"functionCall": {"name": name, "args": args}})));
    parts.extend(calls.is_empty().then(|| json!({"text": ""})));
    parts[signed]["thoughtSignature"] = signature.into();
    let mut events: Vec<_> = parts
        .iter()
        .map(|part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]}))
        .collect();
    let usage = json!({"promptTokenCount": 140, "cachedContentTokenCount": 40, "candidatesTokenCount": 4, "thoughtsTokenCount": 6});
    events.push(json!({"candidates": [{"finishReason": "STOP"}], "usageMetadata": usage}));
    (parts, events)
}
