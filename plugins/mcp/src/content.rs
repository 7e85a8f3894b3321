//! From a tool's result in MCP to the object that the agent is given.

use serde_json::{Map, Value};

use crate::Failure;

/// The structured content, with any text that is not merely a copy of it as `text`.
pub fn result(result: &Value) -> Result<String, Failure> {
    if result["resultType"].as_str().is_some_and(|kind| kind != "complete") {
        return Err(Failure::Failed(
            "the tool asks its client for more input, which reigner cannot give".into(),
        ));
    }
    let structured = &result["structuredContent"];
    let mut texts: Vec<_> = result["content"].as_array().into_iter().flatten().map(text).collect();
    if result["isError"] == true {
        return Err(Failure::Failed(match (texts.join("\n"), structured) {
            (text, _) if !text.trim().is_empty() => text,
            (_, Value::Null) => "the tool failed, and gave no reason".to_owned(),
            (_, structured) => structured.to_string(),
        }));
    }
    if is_copy(&texts, structured) {
        texts.clear();
    }
    let mut object = match structured {
        Value::Null => Map::new(),
        Value::Object(fields) if texts.is_empty() || !fields.contains_key("text") => fields.clone(),
        other => Map::from_iter([("value".to_owned(), other.clone())]),
    };
    if !texts.is_empty() {
        object.insert("text".to_owned(), texts.join("\n").into());
    }
    Ok(Value::Object(object).to_string())
}

/// One block of content. A model is told of a picture or a sound, and is not given its bytes.
fn text(block: &Value) -> String {
    let part = block.get("resource").unwrap_or(block);
    if let Some(text) = part["text"].as_str() {
        return text.to_owned();
    }
    let facts = [&block["type"], &part["mimeType"], &part["name"], &part["uri"]];
    format!("[not shown: {}]", facts.iter().filter_map(|fact| fact.as_str()).collect::<Vec<_>>().join(", "))
}

/// Servers repeat their structured content as text for older clients. A value that is not an object is wrapped in
/// one of a single field, and a list may be repeated as one block for each item.
fn is_copy(texts: &[String], structured: &Value) -> bool {
    let says = |(text, value): (&String, &Value)| {
        value == text || serde_json::from_str::<Value>(text).is_ok_and(|parsed| parsed == *value)
    };
    let matches = |values: &[Value]| texts.len() == values.len() && texts.iter().zip(values).all(says);
    let wrapped = structured.as_object().filter(|fields| fields.len() == 1).into_iter().flat_map(Map::values);
    let mut candidates = wrapped.chain([structured]).filter(|value| !value.is_null());
    candidates
        .any(|value| matches(std::slice::from_ref(value)) || value.as_array().is_some_and(|it| matches(it)))
}
