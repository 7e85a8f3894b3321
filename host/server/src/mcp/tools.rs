//! The agent's tools and their results, in the protocol's shapes.

use reigner::{Cell, Citation, Position};
use reigner_agent::ToolOutcome;
use reigner_core::marks::Mark;
use reigner_core::tool::ToolSpec;
use rmcp::model::{CallToolResult, ContentBlock, Tool, ToolAnnotations};
use serde::Serialize;
use serde_json::{Value, json};

pub(super) fn describe(spec: &ToolSpec) -> Tool {
    let mut schema = spec.input_schema.as_object().cloned().unwrap_or_default();
    // The protocol requires it, and a client that misses it drops every tool in the list.
    schema.insert("type".to_owned(), "object".into());
    // Only custom tools are citable, and only they can reach beyond the project.
    let annotations = ToolAnnotations::new().read_only(true).destructive(false).open_world(spec.citable);
    Tool::new(spec.name.clone(), spec.description.clone(), schema).with_annotations(annotations)
}

/// Where a citation was found. A client sees no `citation` event, so its results say this.
#[derive(Serialize)]
pub(super) struct Place<'a> {
    pub grounding: Option<reigner::Grounding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<Origin<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<&'a Cell>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mark: Option<Mark>,
}

/// Without the headings, which are a document's words that no hook has seen.
#[derive(Serialize)]
struct Origin<'a> {
    file: &'a str,
    page: Option<u32>,
    line: Option<u64>,
    sha256: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    page_label: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    boxes: &'a [[f64; 4]],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ocr: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    doubtful: bool,
    #[serde(skip)]
    position: &'a Position,
}

impl<'a> Place<'a> {
    pub fn of(citation: &'a Citation) -> Self {
        let origin = citation.origin.as_ref().map(|origin| Origin {
            file: &origin.file,
            page: origin.position.page,
            line: origin.position.line,
            sha256: &origin.sha256,
            page_label: origin.position.page_label.as_deref(),
            boxes: &origin.boxes,
            ocr: origin.ocr,
            doubtful: origin.doubtful,
            position: &origin.position,
        });
        Self { grounding: citation.grounding, origin, cell: citation.cell.as_ref(), mark: citation.mark }
    }

    /// `report.pdf, page 4`, if it is in a file.
    pub fn in_words(&self) -> Option<String> {
        self.origin.as_ref().map(|Origin { file, position, line, .. }| {
            match (position.page_in_words(), line) {
                (Some(page), _) => format!("{file}, {page}"),
                (None, Some(line)) => format!("{file}, line {line}"),
                (None, None) => (*file).to_owned(),
            }
        })
    }
}

pub(super) fn result(ToolOutcome { mut result, failed, citation }: ToolOutcome) -> CallToolResult {
    if let (Some(citation), Value::Object(fields)) = (&citation, &mut result)
        && let Value::Object(place) = json!(Place::of(citation))
    {
        fields.extend(place);
    }
    match result {
        _ if failed => CallToolResult::structured_error(result),
        Value::Object(_) => CallToolResult::structured(result),
        // Before 2026, structured content had to be an object.
        Value::String(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
        other => CallToolResult::success(vec![ContentBlock::text(other.to_string())]),
    }
}

pub(super) fn failure(message: impl ToString) -> CallToolResult {
    CallToolResult::structured_error(json!({ "error": message.to_string() }))
}
