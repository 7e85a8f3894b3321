//! Plugins that compile a document into artifacts.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::host::Knobs;
use crate::{Document, Failure, Level, Object, Result, Source, Value, json, log, model};

/// Compiles a document into the artifacts that `schema.yaml` declares. Export it with
/// [`export_extractor!`](crate::export_extractor).
///
/// A key of the plugin's `config:` overrides the constant of the same name in lower case.
pub trait Extractor {
    /// The most that [`call_model`](Self::call_model) should send at once. `None` is no limit.
    const MAX_INPUT_CHARS: Option<usize> = Some(200_000);
    /// What to do with more than that.
    const OVERFLOW_MODE: Overflow = Overflow::Warn;
    /// How often a request is tried again after a transient error.
    const MAX_RETRIES: u32 = 2;
    /// The wait before the first retry.
    const BASE_BACKOFF_SECONDS: f64 = 1.0;

    /// A value for each placeholder of the schema's `entity_path`. The default, `None`, keeps the
    /// pipeline's naming.
    fn identify(_source: &Source) -> Result<Option<BTreeMap<String, String>>> {
        Ok(None)
    }

    /// Compiles one document. The host checks the result against the schema.
    fn extract(job: Job) -> Result<Extraction>;

    /// The text to show a model. The default is [`Document::text`].
    fn raw_to_text(job: &Job) -> Result<String> {
        Ok(job.document.text())
    }

    /// Asks the model for one JSON object, in one request. For a document that may not fit, implement
    /// [`MapReduceExtractor`](crate::MapReduceExtractor) instead.
    fn call_model(prompt: &str, input: &str) -> Result<Object> {
        let knobs = Knobs::read()?;
        let limit = knobs.get("max_input_chars", Self::MAX_INPUT_CHARS)?;
        let input = knobs.get("overflow_mode", Self::OVERFLOW_MODE)?.apply(input, limit)?;
        let options = model::Options {
            output_schema: Some(json!({ "type": "object" })),
            max_retries: Some(knobs.get("max_retries", Self::MAX_RETRIES)?),
            base_backoff_seconds: Some(knobs.get("base_backoff_seconds", Self::BASE_BACKOFF_SECONDS)?),
            ..model::Options::default()
        };
        model::complete(prompt, input, &options)?.json()
    }
}

/// What [`Extractor::call_model`] does with an input that is over its limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Overflow {
    /// Sends all of it, with a warning.
    Warn,
    /// Fails the document.
    Error,
    /// Sends the start, with a warning that says how much was left out.
    Truncate,
}

impl Overflow {
    fn apply(self, input: &str, limit: Option<usize>) -> Result<&str> {
        let size = input.chars().count();
        let Some(limit) = limit.filter(|limit| size > *limit) else { return Ok(input) };
        let cause = format!("the input has {size} characters, and `max_input_chars` is {limit}");
        let fix = "Raise the limit, or use a map-reduce extractor";
        let (sent, effect) = match self {
            Self::Error => return Err(Failure::InvalidInput(format!("{cause}. {fix}"))),
            Self::Warn => (input, "all of it is sent".to_owned()),
            Self::Truncate => (head(input, limit), format!("the last {} are left out", size - limit)),
        };
        log(Level::Warn, format!("{cause}: {effect}. {fix}"));
        Ok(sent)
    }
}

/// The first `chars` characters of `text`.
pub(crate) fn head(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// What an extractor works from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    /// Where the document came from.
    pub source: Source,
    /// The file's bytes.
    pub raw: Vec<u8>,
    /// What the loader made of them.
    pub document: Document,
    /// The project's schema, with its preset filled in. Each of its `sections` has `name`, `required`,
    /// `max_chars` and `description`; each of its `json_artifacts` has `name`, `fields` and `required_fields`.
    pub schema: Value,
}

/// Everything that an extractor writes for one document.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extraction {
    /// Text, under names such as `sections/risks`.
    pub sections: Vec<Artifact<String>>,
    /// JSON, under names such as `metadata.json`.
    pub json_artifacts: Vec<Artifact<Value>>,
    /// Kept in `extraction_meta.json`.
    pub meta: Object,
}

impl Extraction {
    /// Adds a section.
    #[must_use]
    pub fn section(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.sections.push(Artifact { name: name.into(), content: text.into() });
        self
    }

    /// Adds a JSON artifact.
    #[must_use]
    pub fn json(mut self, name: impl Into<String>, content: impl Into<Value>) -> Self {
        self.json_artifacts.push(Artifact { name: name.into(), content: content.into() });
        self
    }
}

/// One file in the entity's folder.
#[derive(Clone, Debug, PartialEq)]
pub struct Artifact<T> {
    /// A name that the schema declares, with `/` separators.
    pub name: String,
    /// What the file holds.
    pub content: T,
}

/// Makes a type that implements [`Extractor`] this component's extractor.
#[macro_export]
macro_rules! export_extractor {
    ($plugin:ty) => {
        $crate::__export!($plugin, $crate::Extractor, extractor);
    };
}

#[cfg(test)]
mod tests {
    use super::Overflow;

    #[test]
    fn overflow_counts_characters() {
        let check = |mode: Overflow, limit, sent| assert_eq!(mode.apply("ééé", limit).ok(), sent);
        check(Overflow::Error, None, Some("ééé"));
        check(Overflow::Error, Some(3), Some("ééé"));
        check(Overflow::Error, Some(2), None);
        check(Overflow::Warn, Some(2), Some("ééé"));
        check(Overflow::Truncate, Some(2), Some("éé"));
    }
}
