//! The Chat Completions format, as local and third-party servers speak it: requests.

mod calls;
mod fold;
mod history;
mod markup;
pub mod ollama;
mod reasoning;
mod think;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use reigner_core::config::{Effort, ModelSpec};
use reigner_core::model::{Request, ToolCall, Turn};
use reigner_core::tool::ToolSpec;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use self::fold::ChatFold;
use self::history::{Entry, entries};
use self::reasoning::Reasoning;
use crate::catalog::Facts;
use crate::endpoint::Endpoint;
use crate::gemini::FOREIGN_SIGNATURE;
use crate::remote::{ApiError, Wire};
use crate::schema;
use crate::transcript::{as_object, without_nulls};

/// OpenAI's reasoning models take their cap on output only by this name. Many other servers know only `max_tokens`.
const COMPLETION_CAP: &str = "max_completion_tokens";

pub struct Chat {
    id: String,
    name: String,
    effort: Option<Effort>,
    temperature: Option<f64>,
    structured_output: bool,
    uses_completion_cap: AtomicBool,
}

impl Chat {
    pub fn new(spec: &ModelSpec, facts: &Facts) -> Self {
        Self {
            id: spec.to_string(),
            name: spec.name.clone(),
            effort: spec.effort.and_then(|wanted| facts.effort(wanted)),
            temperature: spec.temperature,
            structured_output: facts.structured_output.unwrap_or(true),
            uses_completion_cap: facts.max_completion_tokens.unwrap_or_default().into(),
        }
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let has_tools = !request.tools.is_empty();
        let format =
            |schema| json!({"type": "json_schema", "json_schema": {"name": "result", "schema": schema}});
        let cap = if self.uses_completion_cap.load(Relaxed) { COMPLETION_CAP } else { "max_tokens" };
        let messages = entries(request.messages, &self.id).into_iter().map(|entry| self.message(entry));
        without_nulls(json!({
            "model": self.name,
            "messages": self.system(request).into_iter().chain(messages).collect::<Value>(),
            "tools": has_tools.then(|| request.tools.iter().map(tool).collect::<Value>()),
            "tool_choice": (has_tools && request.forbid_tools).then_some("none"),
            "response_format": self.enforced_schema(request).map(format),
            cap: request.max_output_tokens,
            "reasoning_effort": self.effort,
            "temperature": self.temperature,
            "stream": true,
            "stream_options": {"include_usage": true},
        }))
    }

    fn enforced_schema<'a>(&self, request: &Request<'a>) -> Option<&'a Value> {
        request.output_schema.filter(|_| self.structured_output)
    }

    fn system(&self, request: &Request<'_>) -> Option<Value> {
        let system = schema::system_prompt(request, self.enforced_schema(request));
        (!system.is_empty()).then(|| json!({"role": "system", "content": system}))
    }

    fn message(&self, entry: Entry<'_>) -> Value {
        match entry {
            Entry::User(text) => json!({"role": "user", "content": text}),
            Entry::Bridge(text) => json!({"role": "assistant", "content": text}),
            Entry::Assistant { turn, reasoning } => self.assistant(turn, reasoning),
            Entry::Result { call_id, content, .. } => {
                json!({"role": "tool", "tool_call_id": call_id, "content": content})
            }
        }
    }

    fn assistant(&self, turn: &Turn, mut reasoning: Reasoning) -> Value {
        // Gemini wants a signature even on calls that another model wrote, or that lost theirs in a compaction.
        let is_unsigned = reasoning.extra_content.is_empty() && reasoning.reasoning_details.is_empty();
        if let Some(first) = turn.calls.first().filter(|_| is_unsigned && self.name.contains("gemini-")) {
            let placeholder = json!({"google": {"thought_signature": FOREIGN_SIGNATURE}});
            reasoning.extra_content.insert(first.id.clone(), placeholder);
        }
        let call = |ToolCall { id, name, args }: &ToolCall| {
            without_nulls(json!({
                "id": id,
                "type": "function",
                "function": {"name": name, "arguments": as_object(args).to_string()},
                "extra_content": reasoning.extra_content.get(id),
            }))
        };
        without_nulls(json!({
            "role": "assistant",
            "content": turn.text,
            "tool_calls": (!turn.calls.is_empty()).then(|| turn.calls.iter().map(call).collect::<Value>()),
            "reasoning": reasoning.reasoning,
            "reasoning_content": reasoning.reasoning_content,
            "reasoning_details": (!reasoning.reasoning_details.is_empty()).then_some(&reasoning.reasoning_details),
        }))
    }
}

impl Wire for Chat {
    type Fold = ChatFold;

    fn post(&self, client: &Client, endpoint: &Endpoint, request: &Request<'_>) -> RequestBuilder {
        client.post(endpoint.url("/chat/completions")).headers(endpoint.bearer()).json(&self.body(request))
    }

    fn fold(&self, request: &Request<'_>) -> ChatFold {
        ChatFold::new(&self.id, request.tools)
    }

    /// A deployment or a gateway may serve a reasoning model under any name, so its refusal is the only sign.
    fn adapts_to(&self, error: &ApiError) -> bool {
        let asks = error.message.contains(COMPLETION_CAP) && error.message.contains("max_tokens");
        self.uses_completion_cap.fetch_or(asks, Relaxed);
        asks
    }
}

fn tool(spec: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "function": {"name": spec.name, "description": spec.description, "parameters": spec.input_schema},
    })
}
