//! The Chat Completions format, as local and third-party servers speak it: requests and errors.

mod calls;
mod fold;
mod think;

use std::sync::{Arc, Once};

use reigner_core::config::{Effort, ModelSpec};
use reigner_core::model::{Message, Request, ToolCall, Turn};
use reigner_core::tool::ToolSpec;
use reqwest::{Client, RequestBuilder, StatusCode};
use serde_json::{Value, json};

use self::fold::ChatFold;
use crate::catalog::Facts;
use crate::endpoint::Endpoint;
use crate::remote::{Cause, Refusal, Wire};

/// Servers agree on no code for these, so their errors are searched for phrases.
const CAUSES: &[(Cause, &[&str])] = &[
    (Cause::Quota, &["insufficient_quota", "credit_balance_exhausted"]),
    (Cause::Key, &["invalid_api_key", "authentication_error"]),
    (Cause::Busy, &["rate_limit"]),
    (
        Cause::Overflow,
        &["context_length", "context length", "context window", "context size", "context_size"],
    ),
    (Cause::Overflow, &["prompt is too long", "maximum model length"]),
];

pub struct Chat {
    id: String,
    name: String,
    effort: Option<Effort>,
    temperature: Option<f64>,
    cut_warning: Arc<Once>,
}

impl Chat {
    pub fn new(spec: &ModelSpec, facts: &Facts) -> Self {
        Self {
            id: spec.to_string(),
            name: spec.name.clone(),
            effort: spec.effort.and_then(|wanted| facts.effort(wanted)),
            temperature: spec.temperature,
            cut_warning: Arc::new(Once::new()),
        }
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let has_tools = !request.tools.is_empty();
        let format =
            |schema| json!({"type": "json_schema", "json_schema": {"name": "result", "schema": schema}});
        let mut body = json!({
            "model": self.name,
            "messages": self.messages(request),
            "tools": has_tools.then(|| request.tools.iter().map(tool).collect::<Vec<_>>()),
            "tool_choice": (has_tools && request.forbid_tools).then_some("none"),
            "response_format": request.output_schema.map(format),
            "max_tokens": request.max_output_tokens,
            "reasoning_effort": self.effort,
            "temperature": self.temperature,
            "stream": true,
            "stream_options": {"include_usage": true},
        });
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        body
    }

    fn messages(&self, request: &Request<'_>) -> Vec<Value> {
        let system =
            (!request.system.is_empty()).then(|| json!({"role": "system", "content": request.system}));
        let rest = request.messages.iter().map(|message| match message {
            Message::User(text) | Message::Notice(text) => json!({"role": "user", "content": text}),
            Message::Assistant(turn) => self.assistant(turn),
            Message::ToolResult { call_id, result, .. } => {
                let content = result.as_str().map_or_else(|| result.to_string(), str::to_owned);
                json!({"role": "tool", "tool_call_id": call_id, "content": content})
            }
        });
        system.into_iter().chain(rest).collect()
    }

    fn assistant(&self, turn: &Turn) -> Value {
        let mut message = json!({"role": "assistant", "content": turn.text});
        if !turn.calls.is_empty() {
            message["tool_calls"] = turn.calls.iter().map(call).collect();
        }
        let raw = turn.raw.as_ref().filter(|raw| raw.model == self.id);
        for (field, reasoning) in raw.and_then(|raw| raw.payload.as_object()).into_iter().flatten() {
            message[field] = reasoning.clone();
        }
        message
    }
}

impl Wire for Chat {
    type Fold = ChatFold;

    fn post(&self, client: &Client, endpoint: &Endpoint, request: &Request<'_>) -> RequestBuilder {
        let post = client.post(endpoint.url("/chat/completions")).json(&self.body(request));
        match &endpoint.key {
            Some(key) => post.bearer_auth(key.expose()),
            None => post,
        }
    }

    fn fold(&self, request: &Request<'_>) -> ChatFold {
        // No tokenizer averages six visible characters to a token on real text, in any script.
        let messages = self.messages(request);
        let text = messages.iter().filter_map(|message| message["content"].as_str()).flat_map(str::chars);
        let fewest_tokens = text.filter(|c| !c.is_whitespace()).count() as u64 / 6;
        ChatFold::new(self.id.clone(), fewest_tokens, Arc::clone(&self.cut_warning))
    }

    fn classify(&self, status: Option<StatusCode>, body: &Value) -> Refusal {
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").or(body.get("detail")).unwrap_or(body);
        let message =
            error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), str::to_owned);
        let stated = || StatusCode::from_u16(u16::try_from(error["code"].as_u64()?).ok()?).ok();
        let by_status = match status.or_else(stated) {
            Some(status) => Cause::of_status(status),
            None if error["type"] == "invalid_request_error" => Cause::Rejected,
            None => Cause::Busy,
        };
        let words = format!("{} {} {message}", error["code"], error["type"]).to_lowercase();
        let by_words = CAUSES.iter().find(|(_, phrases)| phrases.iter().any(|phrase| words.contains(phrase)));
        Refusal { cause: by_words.map_or(by_status, |(cause, _)| *cause), message, wait: None }
    }
}

fn tool(spec: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "function": {"name": spec.name, "description": spec.description, "parameters": spec.input_schema},
    })
}

fn call(call: &ToolCall) -> Value {
    // Servers parse the history, and llama.cpp answers HTTP 500 to arguments that are not an object.
    let arguments = match &call.args {
        Value::Object(_) => call.args.to_string(),
        other => json!({"invalid_arguments": other}).to_string(),
    };
    json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(status: Option<u16>, body: Value, expected: Cause) {
        let chat = Chat::new(&"ollama:m".parse().unwrap(), &Facts::default());
        let status = status.map(|code| StatusCode::from_u16(code).unwrap());
        assert_eq!(chat.classify(status, &body).cause, expected);
    }

    #[test]
    fn errors() {
        check(Some(400), json!({"error": {"code": "context_length_exceeded"}}), Cause::Overflow);
        check(
            Some(400),
            json!({"error": {"code": 400, "type": "exceed_context_size_error"}}),
            Cause::Overflow,
        );
        check(
            Some(400),
            json!({"object": "error", "message": "Maximum context length is 8"}),
            Cause::Overflow,
        );
        check(Some(400), json!({"error": "no tools here"}), Cause::Rejected);
        check(Some(429), json!({"error": {"type": "insufficient_quota"}}), Cause::Quota);
        check(Some(429), json!([{"error": {"message": "slow down"}}]), Cause::Busy);
        check(Some(502), json!("<html>Bad gateway</html>"), Cause::Busy);
        check(None, json!({"error": {"message": "worker died"}}), Cause::Busy);
        check(None, json!({"error": {"code": 401}}), Cause::Key);
        check(None, json!({"error": {"type": "invalid_request_error"}}), Cause::Rejected);
    }
}
