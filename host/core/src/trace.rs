//! Where the value of an extracted field stands in its document.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schema::Identifiers;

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

/// What the host knows of a raw file without reading its words.
pub struct FileFacts<'a> {
    /// Its path as shown to people.
    pub file: &'a str,
    /// Its path below the ingested folder.
    pub name: &'a str,
    /// Every number that could be given as its page count.
    pub pages: Vec<u64>,
    pub identifiers: &'a Identifiers,
}

impl FileFacts<'_> {
    /// Whether a field describes the file or the extraction, so that finding its value in the text would be chance.
    pub fn include(&self, field: &str, value: &Value) -> bool {
        let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let field = plain(field);
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let is_identifier = |(key, id): (&String, &String)| {
            plain(key) == field && (*id == text || id.parse().is_ok_and(|id: f64| value.as_f64() == Some(id)))
        };
        matches!(&*field, "sectionsfilled" | "coveragescore")
            || (matches!(&*field, "pages" | "pagecount" | "numpages")
                && text.parse().is_ok_and(|pages| self.pages.contains(&pages)))
            || [self.file, self.name, self.name.rsplit('/').next().unwrap_or_default()].contains(&&*text)
            || self.identifiers.iter().any(is_identifier)
    }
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
