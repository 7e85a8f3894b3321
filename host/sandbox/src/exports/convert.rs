//! Between core's types and those of the interface, where whatever may grow travels as JSON text.

use reigner_core::document::{Block, Document, Source};
use reigner_core::{Failure, Object};
use serde_json::Value;

use crate::bindings::{common, documents};
use crate::text;

const MAX_WARNINGS: usize = 100;
/// In one result. Parsed, a value is up to forty times the size of its text, so a cap on bytes is not enough.
const MAX_JSON_VALUES: usize = 8_000_000;

impl From<common::Failure> for Failure {
    fn from(failure: common::Failure) -> Self {
        match failure {
            common::Failure::InvalidInput(message) => Self::InvalidInput(text::paragraph(&message)),
            common::Failure::Denied(message) => Self::Denied(text::paragraph(&message)),
            common::Failure::Transient(message) => Self::Transient(text::paragraph(&message)),
            common::Failure::Failed(message) => Self::Failed(text::paragraph(&message)),
        }
    }
}

impl From<&Source> for documents::Source {
    fn from(source: &Source) -> Self {
        Self { name: source.name.clone(), meta: json(&source.meta) }
    }
}

impl From<&Document> for documents::Document {
    fn from(document: &Document) -> Self {
        let block = |block: &Block| documents::Block {
            text: block.text.clone(),
            page: block.page,
            headings: block.headings.clone(),
            locator: json(&block.locator),
        };
        Self {
            title: document.title.clone(),
            blocks: document.blocks.iter().map(block).collect(),
            meta: json(&document.meta),
            warnings: document.warnings.clone(),
        }
    }
}

/// The error continues "plugin `name` …".
pub fn document(document: documents::Document) -> Result<Document, String> {
    check_size(document.blocks.iter().map(|block| block.locator.as_str()))?;
    let block = |block: documents::Block| {
        if block.page == Some(0) {
            return Err("returned a block on page 0, but pages count from 1".to_owned());
        }
        let locator = object(&block.locator, "locator")?;
        Ok(Block { text: block.text, page: block.page, headings: block.headings, locator })
    };
    let mut warnings: Vec<_> =
        document.warnings.iter().take(MAX_WARNINGS).map(|words| text::line(words)).collect();
    if document.warnings.len() > MAX_WARNINGS {
        warnings.push(format!("and {} more warnings", document.warnings.len() - MAX_WARNINGS));
    }
    Ok(Document {
        title: document.title,
        blocks: document.blocks.into_iter().map(block).collect::<Result<_, _>>()?,
        meta: object(&document.meta, "meta")?,
        warnings,
    })
}

/// Parses a guest's `field`. The error continues "plugin `name` …".
pub fn object(json: &str, field: &str) -> Result<Object, String> {
    check_size([json])?;
    serde_json::from_str(json).map_err(|error| {
        format!("did not return a JSON object as `{field}`: {}", text::line(&error.to_string()))
    })
}

/// As [`object`], for any JSON.
pub fn value(json: &str, field: &str) -> Result<Value, String> {
    check_size([json])?;
    serde_json::from_str(json)
        .map_err(|error| format!("did not return JSON as `{field}`: {}", text::line(&error.to_string())))
}

/// Counts the marks that can open a value, which errs on the high side and allocates nothing.
fn check_size<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<(), String> {
    let values = texts.into_iter().flat_map(str::bytes).filter(|byte| matches!(byte, b',' | b'[' | b'{'));
    if values.count() > MAX_JSON_VALUES {
        return Err(format!("returned JSON with more than {MAX_JSON_VALUES} values. Split the file."));
    }
    Ok(())
}

fn json(object: &Object) -> String {
    Value::from(object.clone()).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(page: u32, locator: &str, expected: &str) {
        let block = documents::Block {
            text: "a".into(),
            page: Some(page),
            headings: vec![],
            locator: locator.into(),
        };
        let returned =
            documents::Document { title: None, blocks: vec![block], meta: "{}".into(), warnings: vec![] };
        let outcome = document(returned).map_or_else(|cause| cause, |_| "accepted".to_owned());
        assert!(outcome.contains(expected), "{outcome}");
    }

    #[test]
    fn a_guests_document_is_checked() {
        check(1, r#"{"line": 3}"#, "accepted");
        check(0, "{}", "pages count from 1");
        check(1, "[]", "JSON object as `locator`");
        check(1, &format!(r#"{{"a": [{}0]}}"#, "0,".repeat(MAX_JSON_VALUES)), "more than 8000000 values");
    }
}
