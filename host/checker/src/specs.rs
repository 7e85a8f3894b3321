//! How `register_citation` and `calculate` are described to a model.

use reigner_core::tool::{CITE_TOOL, ToolSpec};
use serde_json::json;

pub const CALCULATE_TOOL: &str = "calculate";

pub fn register_citation_spec() -> ToolSpec {
    let description = "Cite a fact before you state it. The host looks for `value` in `source` and, if it is \
        there, returns a `number`: write it as [number] after the fact in your answer. Every figure in an \
        answer needs a citation whose value holds it, or a result of `calculate`. Copy the value as the source \
        writes it (1,577, not $1.6 billion); you may round it in the answer. Give the line that you read it in \
        as `quote`. If the call fails, `closest` shows the nearest passage: correct the call or drop the claim. \
        Register all your citations together, in one turn.";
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
    let description = "Work out a derived figure, such as a sum, a difference, a ratio or a growth rate. Never do \
        arithmetic yourself. The result, or its percentage, may go in your answer if each number in the \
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
