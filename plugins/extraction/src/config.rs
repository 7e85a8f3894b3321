//! Reads an extractor's `config:` strictly, so that a mistyped key is not paid for with a whole ingest.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use reigner_sdk::{Failure, Object, Overflow, Result, Source, Value, model};

use crate::Schema;

/// Attributes of the Python classes that are set somewhere else here.
const MOVED: [(&str, &str); 3] = [
    ("model", "Put `model:` at the top level of the pipeline."),
    ("schema", "The extractor is given the project's schema.yaml."),
    ("pricing", "Prices go in models.yaml."),
];

/// A `config:` block. Reading a key is what makes it a known one. A null stands for the default.
pub struct Keys {
    given: Object,
    known: Vec<&'static str>,
}

impl Keys {
    pub fn new(given: Object) -> Self {
        Self { given, known: Vec::new() }
    }

    /// `expected` continues "it must be …".
    pub fn get<T>(
        &mut self,
        key: &'static str,
        expected: &str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        self.known.push(key);
        let Some(value) = self.given.get(key).filter(|value| !value.is_null()) else { return Ok(None) };
        let wrong = || invalid(format!("`{key}` in its `config` must be {expected}, not {value}."));
        read(value).map(Some).ok_or_else(wrong)
    }

    pub fn text(&mut self, key: &'static str) -> Result<Option<String>> {
        self.get(key, "some text", |value| value.as_str().filter(|it| !it.trim().is_empty()).map(Into::into))
    }

    pub fn count(&mut self, key: &'static str, range: RangeInclusive<u32>) -> Result<Option<u32>> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        self.get(key, &expected, |value| u32::try_from(value.as_u64()?).ok().filter(|it| range.contains(it)))
    }

    /// A number of characters.
    pub fn size(&mut self, key: &'static str) -> Result<Option<usize>> {
        self.get(key, "a whole number above 0", |value| {
            value.as_u64().filter(|size| *size > 0).map(|size| usize::try_from(size).unwrap_or(usize::MAX))
        })
    }

    /// Refuses a key that was never read.
    pub fn finish(self) -> Result<()> {
        let Some(key) = self.given.keys().find(|key| !self.known.contains(&key.as_str())) else {
            return Ok(());
        };
        let moved = MOVED.iter().find(|(name, _)| name == key).map(|(_, place)| (*place).to_owned());
        let advice = moved.unwrap_or_else(|| suggest(key, &self.known));
        Err(invalid(format!("unknown key `{}` in its `config`. {advice}", key.escape_debug())))
    }
}

/// The keys that both extractors take.
#[derive(Debug)]
pub struct Common {
    pub max_input_chars: Option<usize>,
    pub overflow_mode: Overflow,
    /// The retries, and the limit on a reply.
    pub options: model::Options,
    /// The project's own `{placeholders}`.
    pub prompt_context: BTreeMap<String, String>,
}

impl Common {
    /// `input_limit` holds where `max_input_chars` is absent. A null lifts it.
    pub fn read(keys: &mut Keys, input_limit: Option<usize>) -> Result<Self> {
        let input_limit = input_limit.filter(|_| !keys.given.contains_key("max_input_chars"));
        let overflow_mode = match keys.text("overflow_mode")?.map(|mode| mode.to_lowercase()).as_deref() {
            None | Some("warn") => Overflow::Warn,
            Some("error") => Overflow::Error,
            Some("truncate") => Overflow::Truncate,
            Some(other) => {
                let advice = suggest(other, &["warn", "error", "truncate"]);
                return Err(invalid(format!(
                    "`overflow_mode` in its `config` cannot be `{other}`. {advice}"
                )));
            }
        };
        let seconds = |value: &Value| value.as_f64().filter(|seconds| (0.0..=60.0).contains(seconds));
        let pairs = |value: &Value| {
            value.as_object()?.iter().map(|(key, value)| Some((key.clone(), scalar(value)?))).collect()
        };
        let mut options = model::Options::default();
        options.max_output_tokens = keys.count("max_output_tokens", 1..=10_000_000)?;
        options.max_retries = keys.count("max_retries", 0..=10)?;
        options.base_backoff_seconds = keys.get("base_backoff_seconds", "a number from 0 to 60", seconds)?;
        Ok(Self {
            max_input_chars: keys.size("max_input_chars")?.or(input_limit),
            overflow_mode,
            options,
            prompt_context: keys
                .get("prompt_context", "a mapping of names to text", pairs)?
                .unwrap_or_default(),
        })
    }

    /// One request, whose reply the host checks against `shape` and has repaired at most once.
    pub fn ask(&self, prompt: &str, input: &str, shape: Value) -> Result<Object> {
        let mut options = self.options.clone();
        options.output_schema = Some(shape);
        model::complete(prompt, input, &options)?.json()
    }
}

/// An `identify` that keeps the pipeline's names. Before it plans an ingest, the host calls that once with the
/// schema in place of a document, which is when `check` runs.
pub fn check_at_start<T, N>(source: &Source, check: impl FnOnce(&Schema) -> Result<T>) -> Result<Option<N>> {
    if let Some(schema) = source.meta.get("schema") {
        check(&Schema::read(schema)?)?;
    }
    Ok(None)
}

pub fn invalid(message: String) -> Failure {
    Failure::InvalidInput(message)
}

/// A sentence that offers the nearest of `known`, or else lists them.
pub fn suggest(given: &str, known: &[&str]) -> String {
    let given = given.to_lowercase();
    let scored = known.iter().map(|name| (strsim::jaro_winkler(&given, name), name));
    match scored.filter(|(likeness, _)| *likeness >= 0.8).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, name)) => format!("Did you mean `{name}`?"),
        None => format!("Expected one of: {}.", known.join(", ")),
    }
}

pub(crate) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
