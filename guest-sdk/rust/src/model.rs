//! The project's model. Needs the `model` grant, which a pipeline gives its extractor. The host holds the
//! key, retries, and counts the cost.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Failure, Object, Result, Sections, Value, imports};

/// Makes one request, with `prompt` as the system text and `input` as the user's.
pub fn complete(prompt: &str, input: &str, options: &Options) -> Result<Reply> {
    let (text, meta) = imports::complete(prompt, input, &Value::Object(given(options)?).to_string())?;
    Ok(Reply { text, meta: serde_json::from_str(&meta)? })
}

/// Reads all of the plan's pages in windows, then merges what was found for each section.
pub fn map_reduce(plan: &Plan) -> Result<Sections> {
    plan.run(true)
}

/// The first half of [`map_reduce`]: each section's fragments, in the document's order.
pub fn map(plan: &Plan) -> Result<BTreeMap<String, Vec<String>>> {
    plan.run(false)
}

/// The settings of one request. `None` leaves a setting to the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Options {
    /// A JSON Schema that the reply's text must satisfy. The model gets one chance to repair it.
    pub output_schema: Option<Value>,
    /// The longest reply.
    pub max_output_tokens: Option<u32>,
    /// How often to try again after a transient error: 2.
    pub max_retries: Option<u32>,
    /// The wait before the first retry: 1.
    pub base_backoff_seconds: Option<f64>,
}

/// What the model said.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    /// JSON, if there was an `output_schema`.
    pub text: String,
    /// `usage` and `stop_reason`.
    pub meta: Object,
}

impl Reply {
    /// Reads the text as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.text)
            .map_err(|error| Failure::Failed(format!("the model's reply is not the JSON expected: {error}")))
    }
}

/// What [`map_reduce`] reads, and how. `None` leaves a setting to the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The text, in order.
    #[serde(skip)]
    pub pages: Vec<String>,
    /// What to look for. Globs are skipped.
    pub sections: Vec<Section>,
    /// Sent with each window. The host fills `{section_spec}`.
    pub map_prompt: String,
    /// Sent with a section's fragments. The host fills `{section}` and `{max_chars}`.
    pub reduce_prompt: String,
    /// The size of a window: 100,000.
    pub chunk_chars: Option<usize>,
    /// The most that one merge is sent: 80,000.
    pub reduce_input_chars: Option<usize>,
    /// How many windows are read at once: 1.
    pub map_concurrency: Option<usize>,
    /// Whether the host keeps each window's result for the next run.
    pub map_cache: bool,
    /// Part of that cache's key.
    pub schema_version: Option<String>,
    /// As in [`Options`].
    pub max_retries: Option<u32>,
    /// As in [`Options`].
    pub base_backoff_seconds: Option<f64>,
}

impl Plan {
    fn run<T: DeserializeOwned>(&self, reduce: bool) -> Result<T> {
        let mut options = given(self)?;
        options.insert("reduce".to_owned(), reduce.into());
        Ok(serde_json::from_str(&imports::map_reduce(&self.pages, &Value::Object(options).to_string())?)?)
    }
}

/// A section of the schema.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Section {
    /// Such as `sections/risks`.
    pub name: String,
    /// The longest that it may be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_chars: Option<usize>,
    /// What belongs in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

impl Section {
    /// One with no limit and no description.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// The fields of `options` that are not `None`.
fn given(options: &impl Serialize) -> Result<Object> {
    let mut fields: Object = serde_json::from_value(serde_json::to_value(options)?)?;
    fields.retain(|_, value| !value.is_null());
    Ok(fields)
}
