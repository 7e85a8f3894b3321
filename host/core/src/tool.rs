//! Functions that the agent may call. It cannot tell a built-in one from a component.

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Failure;

/// The tool with which a model registers a citation.
pub const CITE_TOOL: &str = "register_citation";
/// Ends a string that was cut to fit a result's budget.
pub const CUT_MARK: &str = "... [truncated]";

/// What [`CITE_TOOL`] returns when it accepts a citation.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct CitationReceipt {
    /// Always true. A refusal has `ok: false`, and none of the other fields.
    pub ok: bool,
    pub citation_id: String,
    pub number: u32,
    pub quote: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema for an object. The caller validates arguments against it.
    pub input_schema: Value,
    pub readonly: bool,
    /// The same arguments give the same result until something is written.
    pub cache: bool,
    /// The tool's own budget for a result, in place of `max_tool_result_chars`.
    pub truncate_chars: Option<usize>,
    /// A citation may name this tool as its source, because no [`crate::evidence::Evidence`] holds what it returns.
    pub citable: bool,
    /// Where it is wired from, for people: `artifacts`, `search:bm25`, a plugin's reference.
    pub source: String,
    #[serde(skip)]
    pub file_access: Option<FileAccess>,
}

/// What a tool does to the citable file that its `path` argument names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileAccess {
    /// Returns `limit` of its characters from `offset`, as a page.
    Read,
    /// Replaces it with `content`. It then holds the model's words, and is no longer evidence.
    Write,
}

impl ToolSpec {
    /// A read-only, uncached tool with the default budget.
    pub fn read_only(source: &str, name: &str, description: impl Into<String>, input_schema: Value) -> Self {
        Self {
            name: name.to_owned(),
            description: description.into(),
            input_schema,
            readonly: true,
            cache: false,
            truncate_chars: None,
            citable: false,
            source: source.to_owned(),
            file_access: None,
        }
    }
}

/// Where in a conversation a call is made.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CallContext {
    pub session_id: String,
    /// The question, from 1.
    pub round: u32,
    /// The model call within the round, from 0.
    pub turn: u32,
}

/// A result that has a string `content` and an integer `offset` is one page of a text, counted in characters.
/// When the agent cuts such a result, it says which `offset` to ask for next.
#[async_trait]
pub trait Tool: Send + Sync {
    fn spec(&self) -> &ToolSpec;
    async fn call(&self, args: Value, context: &CallContext) -> Result<Value, Failure>;
}

/// Reads a tool's arguments into its own type.
pub fn arguments<T: DeserializeOwned>(args: Value) -> Result<T, Failure> {
    serde_json::from_value(args).map_err(|error| Failure::InvalidInput(format!("invalid arguments: {error}")))
}

crate::keywords! {
    /// Which tools a run may call.
    #[non_exhaustive]
    pub enum Profile {
        /// `ReadOnly`, without the oracle and without asking the user.
        Eval = "eval",
        /// Only tools that change nothing.
        ReadOnly = "read_only",
        /// Every wired tool.
        Full = "full",
    }
}
