//! Anthropic's Messages format: requests.

mod fold;

use reigner_core::config::ModelSpec;
use reigner_core::files::sha256;
use reigner_core::model::Request;
use reigner_core::tool::ToolSpec;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use self::fold::MessagesFold;
use crate::catalog::Facts;
use crate::endpoint::Endpoint;
use crate::remote::Wire;
use crate::schema;
use crate::transcript::{ModelTurn, Outcome, Step, steps, without_nulls};
use crate::tuning::Tuning;

/// The version that gateways know, and the last under which older models take a temperature.
const VERSION: &str = "2023-06-01";
const DEFAULT_MAX_TOKENS: u64 = 8192;
const MIN_THINKING_TOKENS: u64 = 1024;

pub struct Messages {
    id: String,
    name: String,
    tuning: Tuning,
    max_tokens: u64,
    structured_output: bool,
}

/// What the model reads.
struct Prompt {
    system: String,
    tools: Vec<Value>,
    messages: Vec<Value>,
    format: Option<Value>,
    /// A hash of the system prompt, tools and messages. Anthropic takes a thinking block back only if all that
    /// came before it is unchanged.
    digest: String,
    /// The prompt ends in a run of tool calls whose thinking blocks cannot be sent back.
    lacks_thinking: bool,
}

impl Messages {
    pub fn new(spec: &ModelSpec, facts: &Facts) -> Self {
        Self {
            id: spec.to_string(),
            name: spec.name.clone(),
            tuning: Tuning::of(spec, facts),
            max_tokens: facts.max_output_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
            structured_output: facts.structured_output.unwrap_or(true),
        }
    }

    fn prompt(&self, request: &Request<'_>) -> Prompt {
        let format = request.output_schema.filter(|_| self.structured_output).and_then(schema::for_anthropic);
        let system = schema::system_prompt(request, format.as_ref());
        let tools: Vec<_> = request.tools.iter().map(tool).collect();
        let mut digest = sha256(json!([system, tools]).to_string().as_bytes());
        let mut messages = Vec::new();
        let mut lacks_thinking = false;
        for step in steps(request.messages, &self.id) {
            let message = match step {
                Step::User { results, texts } => {
                    let blocks = results.iter().map(tool_result).chain(texts.into_iter().map(text_block));
                    json!({"role": "user", "content": blocks.collect::<Value>()})
                }
                Step::Model(turn) => {
                    let raw = turn.raw.filter(|raw| raw["after"] == digest).map(|raw| raw["content"].clone());
                    lacks_thinking = !turn.calls.is_empty() && (lacks_thinking || raw.is_none());
                    json!({"role": "assistant", "content": raw.unwrap_or_else(|| rebuilt(&turn))})
                }
            };
            digest = sha256(format!("{digest}{message}").as_bytes());
            messages.push(message);
        }
        Prompt { system, tools, messages, format, digest, lacks_thinking }
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let Prompt { system, tools, messages, format, lacks_thinking, .. } = self.prompt(request);
        let max_tokens = request.max_output_tokens.unwrap_or(self.max_tokens);
        let thinking = match self.tuning {
            Tuning::Level(_) => Some(json!({"type": "adaptive"})),
            // With a budget, a run of tool calls must open with thinking. Half of the cap is left for the answer.
            Tuning::Budget(tokens) if !lacks_thinking => Some(tokens.min(max_tokens / 2))
                .filter(|tokens| *tokens >= MIN_THINKING_TOKENS)
                .map(|tokens| json!({"type": "enabled", "budget_tokens": tokens})),
            _ => None,
        };
        let output = without_nulls(json!({
            "effort": self.tuning.level(),
            "format": format.map(|schema| json!({"type": "json_schema", "schema": schema})),
        }));
        let has_tools = !tools.is_empty();
        let cache = json!({"type": "ephemeral"});
        without_nulls(json!({
            "model": self.name,
            "max_tokens": max_tokens,
            "system": (!system.trim().is_empty()).then(|| json!([{"type": "text", "text": system, "cache_control": cache}])),
            "messages": messages,
            "tools": has_tools.then_some(tools),
            "tool_choice": (has_tools && request.forbid_tools).then(|| json!({"type": "none"})),
            "thinking": thinking,
            "output_config": (output != json!({})).then_some(output),
            "temperature": self.tuning.temperature(),
            // Writing to the cache costs extra, and only a conversation with tools is likely to be read back.
            "cache_control": has_tools.then_some(cache),
            "stream": true,
        }))
    }
}

impl Wire for Messages {
    type Fold = MessagesFold;

    fn post(&self, client: &Client, endpoint: &Endpoint, request: &Request<'_>) -> RequestBuilder {
        let url = endpoint.versioned_url("v1", "/messages");
        let post = client.post(url).header("anthropic-version", VERSION);
        post.headers(endpoint.key_in("x-api-key", "")).json(&self.body(request))
    }

    fn fold(&self, request: &Request<'_>) -> MessagesFold {
        MessagesFold::new(&self.id, self.prompt(request).digest)
    }
}

fn rebuilt(turn: &ModelTurn<'_>) -> Value {
    let calls = turn
        .calls
        .iter()
        .map(|call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.args}));
    (!turn.text.is_empty()).then(|| text_block(turn.text)).into_iter().chain(calls).collect()
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn tool_result(outcome: &Outcome<'_>) -> Value {
    without_nulls(json!({
        "type": "tool_result",
        "tool_use_id": outcome.id,
        "content": outcome.text(),
        "is_error": outcome.is_error.then_some(true),
    }))
}

fn tool(spec: &ToolSpec) -> Value {
    json!({"name": spec.name, "description": spec.description, "input_schema": schema::for_tool(&spec.input_schema)})
}
