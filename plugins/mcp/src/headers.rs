//! The headers that repeat parts of a request's body, so that a gateway can route it.

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::http::Headers;

/// A value that HTTP would not carry unchanged travels in Base64.
pub fn encoded(name: &str, value: &str) -> (String, String) {
    let is_printable = value.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    let is_plain = is_printable && value == value.trim() && !value.starts_with("=?base64?");
    let encoded = Base64Display::new(value.as_bytes(), &STANDARD);
    let value = if is_plain { value.to_owned() } else { format!("=?base64?{encoded}?=") };
    (name.to_owned(), value)
}

/// One header for each argument, at any depth, whose schema has `x-mcp-header`.
pub fn of_arguments(schema: &Value, value: &Value) -> Headers {
    match (schema["x-mcp-header"].as_str(), value) {
        (_, Value::Object(fields)) => {
            fields.iter().flat_map(|(key, field)| of_arguments(&schema["properties"][key], field)).collect()
        }
        (None, _) | (_, Value::Null | Value::Array(_)) => Vec::new(),
        (Some(name), _) => {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            vec![encoded(&format!("mcp-param-{name}"), &text)]
        }
    }
}
