//! What the host offers every plugin.

use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::{Failure, Object, Result, Value, imports};

/// How much a log message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Detail for the plugin's author.
    Debug,
    /// Progress.
    Info,
    /// Something that the user should look at.
    Warn,
    /// Something that went wrong.
    Error,
}

/// Reads the plugin's `config:` block, which is `{}` when there is none and in native tests.
pub fn config<T: DeserializeOwned>() -> Result<T> {
    // By way of a value, so that an error gives no position in JSON that the user never wrote.
    serde_json::from_value(serde_json::from_str(&imports::config())?)
        .map_err(|error| Failure::InvalidInput(format!("the plugin's `config` is wrong: {error}")))
}

/// Writes to the host's log under the plugin's name, or to standard error in native tests.
pub fn log(level: Level, message: impl AsRef<str>) {
    imports::log(level, message.as_ref());
}

/// Records a span that ends now. The host exports it if tracing is configured, so keep documents and
/// questions out of it.
pub fn span<'a>(name: &str, duration: Duration, attributes: impl IntoIterator<Item = (&'a str, Value)>) {
    let attributes = attributes.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
    let microseconds = u64::try_from(duration.as_micros()).unwrap_or(u64::MAX);
    imports::span(name, microseconds, &Value::Object(attributes).to_string());
}

/// An extractor's settings: the `config:` block, laid over its constants.
pub(crate) struct Knobs(Object);

impl Knobs {
    pub fn read() -> Result<Self> {
        config().map(Self)
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str, default: T) -> Result<T> {
        self.0.get(name).map_or(Ok(default), T::deserialize).map_err(|error| {
            Failure::InvalidInput(format!("`{name}` in the plugin's `config` is wrong: {error}"))
        })
    }
}
