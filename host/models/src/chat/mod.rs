//! The Chat Completions format, as local and third-party servers speak it: requests.

mod calls;
mod fold;
mod markup;
mod think;

use std::sync::{Arc, Once};

use reigner_core::config::{Effort, ModelSpec};
use reigner_core::model::{Message, Request, ToolCall, Turn};
use reigner_core::tool::ToolSpec;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use self::fold::ChatFold;
use crate::catalog::Facts;
use crate::endpoint::Endpoint;
use crate::remote::Wire;
use crate::transcript::without_nulls;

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
        without_nulls(json!({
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
        }))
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
        ChatFold::new(self.id.clone(), fewest_tokens, Arc::clone(&self.cut_warning), request.tools)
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
