//! Functions that the agent may call. It cannot tell a built-in one from a component.

use std::ops::Range;

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Failure, Input};

/// The tool with which a model registers a citation.
pub const CITE_TOOL: &str = "register_citation";
/// The tool with which a model hands in an answer with its citations.
pub const SUBMIT_TOOL: &str = "submit_answer";
/// The tool with which a model keeps a note through compaction.
pub const NOTE_TOOL: &str = "save_note";
/// The tool with which a model asks the user a question back.
pub const CLARIFY_TOOL: &str = "request_clarification";
/// The tool with which a model ends a round early.
pub const STOP_TOOL: &str = "stop";
/// The tool that reads a file of the library.
pub const READ_TOOL: &str = "read_artifact_file";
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

/// What the agent knows of a tool.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolSpec {
    /// The name that a model calls it by.
    pub name: String,
    /// What it does, for the model.
    pub description: String,
    /// A JSON Schema for an object. The caller validates arguments against it.
    pub input_schema: Value,
    /// It changes nothing.
    pub readonly: bool,
    /// The same arguments give the same result until something is written.
    pub cache: bool,
    /// The tool's own budget for a result, in place of `max_tool_result_chars`.
    pub truncate_chars: Option<usize>,
    /// A citation may name this tool as its source, because no library or repository holds what it returns.
    pub citable: bool,
    /// Where it is wired from, for people: `artifacts`, `search:bm25`, a plugin's reference.
    pub source: String,
    #[doc(hidden)]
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

    /// The strings of a `result` that were cut from longer texts. This is asked only if there are hooks to show it to.
    async fn windows(&self, _args: &Value, _result: &Value) -> Result<Vec<Window>, Failure> {
        Ok(Vec::new())
    }
}

/// A string that was cut from a longer text. Hooks are also shown the text around it, since a cut can split
/// something that they would have masked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Window {
    /// The JSON pointer to the string in its result.
    pub pointer: String,
    /// The text that was left out, in order, each with the byte of the string at which it belongs.
    pub margins: Vec<(usize, String)>,
}

impl Window {
    /// How much text is shown on each side of a cut, in bytes.
    pub const MARGIN: usize = 16 << 10;

    pub fn new(pointer: impl Into<String>) -> Self {
        Self { pointer: pointer.into(), margins: Vec::new() }
    }

    /// The window of a `line` of grep's, which may have `…` at a cut, and lies at or after byte `from` of `text`.
    /// `None` if it is no longer there.
    pub fn of_line(pointer: String, line: &str, text: &str, from: usize) -> Option<Self> {
        let rest = line.strip_prefix('…').unwrap_or(line);
        let words = rest.strip_suffix('…').unwrap_or(rest);
        let start = from + text[from..].find(words)?;
        Some(Self::new(pointer).with_part(line.len() - rest.len(), text, start..start + words.len()))
    }

    /// Why a result has no windows, and so cannot be shown.
    pub fn changed(path: &str) -> Failure {
        Failure::Transient(format!("`{path}` changed while it was being read; call again"))
    }

    /// Records that the string has `text[part]` at byte `at`. Parts must be added in order.
    #[must_use]
    pub fn with_part(mut self, at: usize, text: &str, part: Range<usize>) -> Self {
        let before = &text[text.ceil_char_boundary(part.start.saturating_sub(Self::MARGIN))..part.start];
        let after = &text[part.end..text.floor_char_boundary(part.end + Self::MARGIN)];
        let margins =
            [(at, before), (at + part.len(), after)].into_iter().filter(|(_, text)| !text.is_empty());
        self.margins.extend(margins.map(|(at, text)| (at, text.to_owned())));
        self
    }
}

/// Reads a tool's arguments into its own type.
pub fn arguments<T: DeserializeOwned>(args: Value) -> Result<T, Failure> {
    serde_json::from_value(args)
        .map_err(|error| Failure::Wrong(Input::Argument(None), format!("invalid arguments: {error}")))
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
