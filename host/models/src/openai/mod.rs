//! OpenAI's Responses format: requests. Nothing is stored at OpenAI, so each request carries the whole conversation.

mod fold;

use reigner_core::config::ModelSpec;
use reigner_core::files::sha256;
use reigner_core::model::Request;
use reigner_core::tool::ToolSpec;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use self::fold::ResponsesFold;
use crate::catalog::Facts;
use crate::endpoint::Endpoint;
use crate::remote::Wire;
use crate::schema;
use crate::transcript::{ModelTurn, Step, steps, without_nulls};
use crate::tuning::Tuning;

/// A lower cap is refused.
const MIN_OUTPUT_TOKENS: u64 = 16;

pub struct Responses {
    id: String,
    name: String,
    tuning: Tuning,
    structured_output: bool,
}

impl Responses {
    pub fn new(spec: &ModelSpec, facts: &Facts) -> Self {
        Self {
            id: spec.to_string(),
            name: spec.name.clone(),
            tuning: Tuning::of(spec, facts),
            structured_output: facts.structured_output.unwrap_or(true),
        }
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let has_tools = !request.tools.is_empty();
        let enforced =
            request.output_schema.filter(|schema| self.structured_output && schema["type"] == "object");
        let system = schema::system_prompt(request, enforced);
        let text = enforced.map(|schema| {
            let strict = schema::is_strict(schema);
            let schema = schema::for_tool(schema);
            json!({"format": {"type": "json_schema", "name": "result", "schema": schema, "strict": strict}})
        });
        let effort = self.tuning.level();
        without_nulls(json!({
            "model": self.name,
            "instructions": (!system.is_empty()).then_some(&system),
            "input": self.input(request),
            "tools": has_tools.then(|| request.tools.iter().map(tool).collect::<Vec<_>>()),
            "tool_choice": (has_tools && request.forbid_tools).then_some("none"),
            "text": text,
            "max_output_tokens": request.max_output_tokens.map(|cap| cap.max(MIN_OUTPUT_TOKENS)),
            "reasoning": effort.map(|effort| json!({"effort": effort})),
            "include": effort.map(|_| ["reasoning.encrypted_content"]),
            "temperature": self.tuning.temperature(),
            // Requests that start alike go to the same cache.
            "prompt_cache_key": format!("reigner-{}", &sha256(system.as_bytes())[..32]),
            "store": false,
            "stream": true,
        }))
    }

    fn input(&self, request: &Request<'_>) -> Vec<Value> {
        let mut items = Vec::new();
        for step in steps(request.messages, &self.id) {
            match step {
                Step::User { results, texts } => {
                    items.extend(results.iter().map(|outcome| {
                        let output = outcome
                            .failure()
                            .map_or_else(|| outcome.text(), |error| error.to_string().into());
                        json!({"type": "function_call_output", "call_id": outcome.id, "output": output})
                    }));
                    items.extend(texts.iter().map(|text| json!({"role": "user", "content": text})));
                }
                Step::Model(ModelTurn { raw: Some(Value::Array(raw)), .. }) => items.extend_from_slice(raw),
                Step::Model(ModelTurn { text, calls, .. }) => {
                    items.extend((!text.is_empty()).then(|| json!({"role": "assistant", "content": text})));
                    items.extend(calls.iter().map(|call| {
                        json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.args.to_string()})
                    }));
                }
            }
        }
        items
    }
}

impl Wire for Responses {
    type Fold = ResponsesFold;

    fn post(&self, client: &Client, endpoint: &Endpoint, request: &Request<'_>) -> RequestBuilder {
        client.post(endpoint.url("/responses")).headers(endpoint.bearer()).json(&self.body(request))
    }

    fn fold(&self, _: &Request<'_>) -> ResponsesFold {
        ResponsesFold::new(&self.id)
    }
}

/// OpenAI defaults to strict mode, which allows no optional arguments, so it is turned off.
fn tool(spec: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "name": spec.name,
        "description": spec.description,
        "parameters": schema::for_tool(&spec.input_schema),
        "strict": false,
    })
}
