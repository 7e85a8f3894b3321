//! Gemini's `generateContent` format: requests.

mod fold;

use reigner_core::config::{Effort, ModelSpec};
use reigner_core::model::Request;
use reigner_core::tool::ToolSpec;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use self::fold::GeminiFold;
use crate::catalog::Facts;
use crate::draft::list;
use crate::endpoint::Endpoint;
use crate::remote::Wire;
use crate::schema;
use crate::transcript::{ModelTurn, Outcome, Step, steps, without_nulls};
use crate::tuning::Tuning;

/// Gemini refuses a call with no signature. It accepts this one for a call that another model wrote.
pub const FOREIGN_SIGNATURE: &str = "skip_thought_signature_validator";

pub struct Gemini {
    id: String,
    name: String,
    tuning: Tuning,
    structured_output: bool,
}

impl Gemini {
    pub fn new(spec: &ModelSpec, facts: &Facts) -> Self {
        Self {
            id: spec.to_string(),
            name: spec.name.trim_start_matches("models/").to_owned(),
            tuning: Tuning::of(spec, facts),
            structured_output: facts.structured_output.unwrap_or(true),
        }
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let has_tools = !request.tools.is_empty();
        let shape = request.output_schema.filter(|_| self.structured_output).cloned().map(schema::for_gemini);
        let system = schema::system_prompt(request, shape.as_ref());
        let thinking = match self.tuning {
            Tuning::Level(level) => {
                Some(json!({"thinkingLevel": level.min(Effort::XHigh).to_string().to_uppercase()}))
            }
            Tuning::Budget(tokens) => Some(json!({"thinkingBudget": tokens})),
            Tuning::Temperature(_) | Tuning::Default => None,
        };
        without_nulls(json!({
            "systemInstruction": (!system.is_empty()).then(|| json!({"parts": [{"text": system}]})),
            "contents": self.contents(request),
            "tools": has_tools.then(|| json!([{"functionDeclarations": request.tools.iter().map(tool).collect::<Value>()}])),
            "toolConfig": (has_tools && request.forbid_tools).then(|| json!({"functionCallingConfig": {"mode": "NONE"}})),
            "generationConfig": without_nulls(json!({
                "maxOutputTokens": request.max_output_tokens,
                "temperature": self.tuning.temperature(),
                "thinkingConfig": thinking,
                "responseMimeType": shape.is_some().then_some("application/json"),
                "responseJsonSchema": shape,
            })),
        }))
    }

    fn contents(&self, request: &Request<'_>) -> Vec<Value> {
        let mut contents: Vec<Value> = Vec::new();
        for step in steps(request.messages, &self.id) {
            match step {
                Step::Model(turn) => {
                    let parts = turn.raw.cloned().unwrap_or_else(|| rebuilt(&turn));
                    contents.push(json!({"role": "model", "parts": parts}));
                }
                Step::User { results, texts } => {
                    let parts = contents.last().map_or(&[][..], |content| list(&content["parts"]));
                    let calls = parts.iter().filter_map(|part| part.get("functionCall"));
                    let responses: Vec<_> = calls.zip(&results).map(response).collect();
                    let texts = texts.iter().map(|text| json!({"text": text})).collect();
                    // The turn that answers calls must have one part for each, and no other.
                    let turns = [responses, texts].into_iter().filter(|parts| !parts.is_empty());
                    contents.extend(turns.map(|parts| json!({"role": "user", "parts": parts})));
                }
            }
        }
        contents
    }
}

impl Wire for Gemini {
    type Fold = GeminiFold;

    fn post(&self, client: &Client, endpoint: &Endpoint, request: &Request<'_>) -> RequestBuilder {
        let mut url =
            endpoint.versioned_url("v1beta", &format!("/models/{}:streamGenerateContent", self.name));
        url.query_pairs_mut().append_pair("alt", "sse");
        client.post(url).headers(endpoint.key_in("x-goog-api-key", "")).json(&self.body(request))
    }

    fn fold(&self, _: &Request<'_>) -> GeminiFold {
        GeminiFold::new(&self.id)
    }
}

fn rebuilt(turn: &ModelTurn<'_>) -> Value {
    let calls = turn.calls.iter().enumerate().map(|(index, call)| {
        without_nulls(json!({
            "functionCall": {"name": call.name, "args": call.args},
            "thoughtSignature": (index == 0).then_some(FOREIGN_SIGNATURE),
        }))
    });
    (!turn.text.is_empty()).then(|| json!({"text": turn.text})).into_iter().chain(calls).collect()
}

/// The part that answers a call. It has an id only if the call had one.
fn response((call, outcome): (&Value, &Outcome<'_>)) -> Value {
    let mut response = outcome.failure().unwrap_or_else(|| json!({"output": outcome.result}));
    // Gemini reads a `$ref` key in a response as the name of an attachment.
    if response.to_string().contains("\"$ref\":") {
        let key = if outcome.is_error { "error" } else { "output" };
        response = json!({key: outcome.text()});
    }
    json!({"functionResponse": without_nulls(json!({"id": call["id"], "name": outcome.name, "response": response}))})
}

fn tool(spec: &ToolSpec) -> Value {
    let parameters = schema::for_gemini(schema::for_tool(&spec.input_schema));
    json!({"name": spec.name, "description": spec.description, "parametersJsonSchema": parameters})
}
