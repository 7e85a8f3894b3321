//! Ollama's own `/api/chat`. Its Chat Completions API cannot set the context window, and cuts what does not fit.

use std::num::NonZeroUsize;

use reigner_core::config::{ConfigError, Effort, ModelSpec};
use reigner_core::env::Env;
use reigner_core::model::{Reply, Request, TextSink, ToolCall, Usage};
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use super::fold::ChatFold;
use super::history::{Entry, entries};
use super::{Chat, tool};
use crate::catalog::Facts;
use crate::endpoint::Endpoint;
use crate::remote::{Fold, RequestError, Wire};
use crate::transcript::{as_object, without_nulls};

/// Ollama sets memory aside for the whole window, so this is only as large as a round of searches needs.
pub const DEFAULT_WINDOW: NonZeroUsize = NonZeroUsize::new(32_768).expect("it is not zero");
/// The most that a window grows to for one long prompt, unless the user chose its size.
const LARGEST_WINDOW: usize = 131_072;

pub struct Ollama {
    chat: Chat,
    /// The user's choice.
    window: Option<NonZeroUsize>,
}

/// The window that Ollama's own variable asks for.
pub fn window_in(env: &Env) -> Result<Option<NonZeroUsize>, ConfigError> {
    let Some(text) = env.get("OLLAMA_CONTEXT_LENGTH") else { return Ok(None) };
    let invalid = |_| ConfigError::new("OLLAMA_CONTEXT_LENGTH is not a number of tokens, such as 32768");
    text.trim().parse().map(NonZeroUsize::new).map_err(invalid)
}

impl Ollama {
    pub fn new(spec: &ModelSpec, facts: &Facts) -> Self {
        Self { chat: Chat::new(spec, facts), window: facts.context_window }
    }

    /// Ollama loads the model again whenever this changes. The agent, which offers tools, keeps its prompts within
    /// the default. An extractor may send a whole document, so its window grows by doubling.
    fn window_for(&self, request: &Request<'_>) -> usize {
        match self.window {
            Some(chosen) => chosen.get(),
            None if !request.tools.is_empty() => DEFAULT_WINDOW.get(),
            // Twice the estimate leaves room for the reply, and for tables, which take more tokens than prose.
            None => (2 * request.estimate_tokens())
                .next_power_of_two()
                .clamp(DEFAULT_WINDOW.get(), LARGEST_WINDOW),
        }
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let Chat { id, name, effort, temperature, .. } = &self.chat;
        let messages = entries(request.messages, id).into_iter().map(message);
        // Ollama has no `tool_choice`, so the only way to forbid tools is to leave them out.
        let offers_tools = !request.tools.is_empty() && !request.forbid_tools;
        without_nulls(json!({
            "model": name,
            "messages": self.chat.system(request).into_iter().chain(messages).collect::<Value>(),
            "tools": offers_tools.then(|| request.tools.iter().map(tool).collect::<Value>()),
            "format": self.chat.enforced_schema(request),
            "think": effort.map(|effort| effort.min(Effort::High)),
            "options": without_nulls(json!({
                "num_ctx": self.window_for(request),
                "num_predict": request.max_output_tokens,
                "temperature": temperature,
            })),
            // A prompt that does not fit is refused, and a reply that fills the window ends there.
            "truncate": false,
            "shift": false,
            "stream": true,
        }))
    }
}

fn message(entry: Entry<'_>) -> Value {
    let call = |ToolCall { id, name, args }: &ToolCall| json!({"id": id, "type": "function", "function": {"name": name, "arguments": as_object(args)}});
    match entry {
        Entry::User(text) => json!({"role": "user", "content": text}),
        Entry::Bridge(text) => json!({"role": "assistant", "content": text}),
        Entry::Assistant { turn, reasoning } => without_nulls(json!({
            "role": "assistant",
            "content": turn.text,
            "thinking": reasoning.reasoning,
            "tool_calls": (!turn.calls.is_empty()).then(|| turn.calls.iter().map(call).collect::<Value>()),
        })),
        Entry::Result { call_id, name, content } => {
            json!({"role": "tool", "tool_call_id": call_id, "tool_name": name, "content": content})
        }
    }
}

impl Wire for Ollama {
    type Fold = OllamaFold;

    const IS_JSON_LINES: bool = true;

    fn post(&self, client: &Client, endpoint: &Endpoint, request: &Request<'_>) -> RequestBuilder {
        client
            .post(endpoint.unversioned_url("/api/chat"))
            .headers(endpoint.bearer())
            .json(&self.body(request))
    }

    fn fold(&self, request: &Request<'_>) -> OllamaFold {
        OllamaFold(self.chat.fold(request))
    }
}

/// Reads each line as the Chat Completions chunk that says the same.
pub struct OllamaFold(ChatFold);

impl Fold for OllamaFold {
    fn event(&mut self, event: Value, on_text: TextSink<'_>) -> Result<(), String> {
        let message = &event["message"];
        let is_done = event["done"] == true;
        let chunk = json!({
            "choices": [{
                "message": {
                    "content": message["content"],
                    "reasoning": message["thinking"],
                    "tool_calls": message["tool_calls"],
                },
                "finish_reason": is_done.then(|| event["done_reason"].as_str().unwrap_or("stop")),
            }],
            "usage": is_done.then(|| json!({
                "prompt_tokens": event["prompt_eval_count"],
                "completion_tokens": event["eval_count"],
            })),
        });
        self.0.event(chunk, on_text)
    }

    fn whole(&mut self, body: Value, on_text: TextSink<'_>) -> Result<(), String> {
        self.event(body, on_text)
    }

    fn is_complete(&self) -> bool {
        self.0.is_complete()
    }

    fn usage(&self) -> Usage {
        self.0.usage()
    }

    fn finish(self, on_text: TextSink<'_>) -> Result<Reply, RequestError> {
        self.0.finish(on_text)
    }
}
