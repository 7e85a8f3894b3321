//! The `options` of the two functions. A key that is unknown or null is passed over, so that they can grow.

use std::num::{NonZeroU64, NonZeroUsize};
use std::time::Duration;

use reigner_core::Object;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

const MAX_BYTES: usize = 1 << 20;
const MAX_RETRIES: u32 = 10;
const MAX_WAIT: Duration = Duration::from_secs(60);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Complete {
    pub output_schema: Option<Value>,
    pub max_output_tokens: Option<NonZeroU64>,
    #[serde(flatten)]
    pub retry: Retry,
}

#[derive(Deserialize)]
pub struct MapReduce {
    pub sections: Vec<Section>,
    pub map_prompt: String,
    #[serde(default)]
    pub reduce_prompt: String,
    #[serde(default = "size::<100_000>")]
    pub chunk_chars: NonZeroUsize,
    #[serde(default = "size::<80_000>")]
    pub reduce_input_chars: NonZeroUsize,
    #[serde(default = "size::<1>")]
    pub map_concurrency: NonZeroUsize,
    #[serde(default)]
    pub map_cache: bool,
    #[serde(default)]
    pub schema_version: Value,
    #[serde(default = "yes")]
    pub reduce: bool,
    #[serde(flatten)]
    pub retry: Retry,
}

#[derive(Deserialize)]
pub struct Section {
    pub name: String,
    pub max_chars: Option<NonZeroUsize>,
    pub description: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
pub struct Retry {
    max_retries: u32,
    base_backoff_seconds: f64,
}

impl Default for Retry {
    fn default() -> Self {
        Self { max_retries: 2, base_backoff_seconds: 1.0 }
    }
}

impl Retry {
    /// The pause before each retry. These are outside the guest's deadline, so they are capped.
    pub fn waits(self) -> impl Iterator<Item = Duration> {
        (0..self.max_retries.min(MAX_RETRIES)).map(move |tries| {
            let seconds = self.base_backoff_seconds * f64::from(1 << tries);
            Duration::from_secs_f64(seconds.clamp(0.0, MAX_WAIT.as_secs_f64()))
        })
    }
}

pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    if json.len() > MAX_BYTES {
        return Err(format!("they are over {MAX_BYTES} bytes"));
    }
    let mut options: Object = serde_json::from_str(json).map_err(|error| error.to_string())?;
    options.retain(|_, value| !value.is_null());
    serde_json::from_value(options.into()).map_err(|error| error.to_string())
}

/// Replaces each `placeholder`. The size is checked first, because it is a product of two that the guest chose.
pub fn fill(prompt: &str, placeholder: &str, value: &str) -> Result<String, String> {
    if prompt.matches(placeholder).count().saturating_mul(value.len()) > MAX_BYTES {
        return Err(format!("filling {placeholder} would add over {MAX_BYTES} bytes to the prompt"));
    }
    Ok(prompt.replace(placeholder, value))
}

fn size<const N: usize>() -> NonZeroUsize {
    NonZeroUsize::new(N).unwrap_or(NonZeroUsize::MIN)
}

fn yes() -> bool {
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(json: &str, expected: &[u64]) {
        let waits = parse::<Complete>(json).unwrap().retry.waits().map(|wait| wait.as_secs());
        assert_eq!(waits.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn waits_double_up_to_their_caps() {
        check(r#"{"max_retries": null, "later": 1}"#, &[1, 2]);
        check(r#"{"max_retries": 1, "base_backoff_seconds": -3}"#, &[0]);
        check(r#"{"max_retries": 99, "base_backoff_seconds": 2}"#, &[2, 4, 8, 16, 32, 60, 60, 60, 60, 60]);
        check(r#"{"base_backoff_seconds": 1e308}"#, &[60, 60]);
    }
}
