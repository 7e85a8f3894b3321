//! Where the value of an extracted field stands in its document.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One value of a JSON artifact that the host found in `source.md`.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Trace {
    /// The artifact's name in its entity.
    pub file: String,
    /// The path to the value, as [`leaves`] writes it.
    pub field: String,
    pub value: String,
    /// Where it starts and ends in `source.md`, in bytes.
    pub offset: usize,
    pub end: usize,
    /// Of the raw file, as is `line`.
    pub page: Option<u32>,
    pub line: Option<u64>,
    /// The lines that hold it, in the document's own spelling.
    pub text: String,
}

/// The path, such as `sites.0.name`, and the text of each string, number, boolean and null in `value`, in order.
pub fn leaves(value: &Value) -> Vec<(String, String)> {
    fn walk(value: &Value, path: String, found: &mut Vec<(String, String)>) {
        let child = |step: &str| if path.is_empty() { step.to_owned() } else { format!("{path}.{step}") };
        match value {
            Value::Object(fields) => fields.iter().for_each(|(key, value)| walk(value, child(key), found)),
            Value::Array(items) => {
                (0..).zip(items).for_each(|(at, item)| walk(item, child(&at.to_string()), found))
            }
            Value::String(text) => found.push((path, text.clone())),
            // JSON would write a very large or small float with an exponent.
            Value::Number(number) if number.is_f64() => {
                found.push((path, number.as_f64().unwrap_or(0.0).to_string()))
            }
            other => found.push((path, other.to_string())),
        }
    }
    let mut found = Vec::new();
    walk(value, String::new(), &mut found);
    found
}
