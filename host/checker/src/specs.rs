//! How `submit_answer`, `register_citation` and `calculate` are described to a model.

use reigner_core::tool::{CITE_TOOL, SUBMIT_TOOL, ToolSpec};
use serde_json::json;

pub const CALCULATE_TOOL: &str = "calculate";

pub fn submit_answer_spec() -> ToolSpec {
    let description = "Hand in your answer with its citations and calculations, all in one call. The host checks each \
        citation against its source, each calculation, and each figure's row, period, sign, scale and unit. If all \
        hold, the reader gets the answer and your work is done. Otherwise you are told what to mend.";
    let mut citation = register_citation_spec().input_schema;
    citation["properties"]["number"] =
        json!({ "type": "integer", "description": "Its [number] in `answer`." });
    citation["properties"]["value"]["description"] =
        "The figure or the words that you rely on. Leave it out to cite all of `quote`, such as a whole row."
            .into();
    citation["required"] = json!(["number", "source", "quote"]);
    let schema = json!({
        "type": "object",
        "properties": {
            "answer": { "type": "string", "description": "Markdown, with [number] after each fact." },
            "citations": {
                "type": "array",
                "description": "Citations that were accepted earlier keep their numbers, and need not be repeated.",
                "items": citation
            },
            "calculations": {
                "type": "array",
                "description": "For each derived figure in `answer`, its formula on cited values, as for `calculate`.",
                "items": { "type": "string" }
            }
        },
        "required": ["answer", "citations"]
    });
    ToolSpec::read_only("builtin", SUBMIT_TOOL, description, schema)
}

pub fn register_citation_spec() -> ToolSpec {
    let description = "Cite a fact. The host looks for `value` in `source` and, if it is there, returns a `number`: write it \
        as [number] after the fact in your answer. Copy the value as the source writes it (1,577, not $1.6 billion); \
        you may round it in the answer. Give the line that you read it in as `quote`. For a table, `cell` shows the \
        row, column and scale that were found. If the call fails, `closest` shows the nearest passage: correct the \
        call or drop the claim.";
    // Some servers refuse a property without one plain type. The checker itself also takes a number or a list as
    // `value`, and any spelling of `locator`.
    let schema = json!({
        "type": "object",
        "properties": {
            "source": {
                "type": "string",
                "description": "The `path` of a search hit or of a file you read, or the name of the custom tool \
                    that returned the value."
            },
            "locator": {
                "type": "object",
                "description": "Where the value is: its `page` or `line`, or its `field` in JSON. Use {} if you do not know.",
                "properties": {
                    "page": { "type": "integer" }, "line": { "type": "integer" }, "field": { "type": "string" }
                }
            },
            "value": { "type": "string", "description": "The number, phrase or sentence that you rely on, copied from the source." },
            "quote": {
                "type": "string",
                "description": "The sentence or table row that holds the value, word for word and with nothing left out."
            }
        },
        "required": ["source", "value"]
    });
    ToolSpec::read_only("builtin", CITE_TOOL, description, schema)
}

pub fn calculate_spec() -> ToolSpec {
    let description = "Work out a derived figure, such as a sum, a difference, a ratio or a growth rate. The \
        result, or its percentage, may go in your answer if each number in the \
        expression is a value you cited, a figure from the question, an earlier result, or a common constant \
        such as 2, 12, 100 or 365. Constants alone back nothing. Mark it with the citations of its inputs.";
    let schema = json!({
        "type": "object",
        "properties": {
            "expression": {
                "type": "string",
                "description": "Numbers, + - * / ^, brackets and abs(), for example (1577 - 1373) / 1373 * 100."
            }
        },
        "required": ["expression"]
    });
    ToolSpec::read_only("builtin", CALCULATE_TOOL, description, schema)
}
