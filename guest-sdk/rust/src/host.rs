//! What the host offers every plugin, with stand-ins for native tests.

use serde::de::DeserializeOwned;

#[cfg(target_arch = "wasm32")]
use crate::__abi::host as imp;
use crate::{Failure, Result};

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
    serde_json::from_value(serde_json::from_str(&imp::config())?)
        .map_err(|error| Failure::InvalidInput(format!("the plugin's `config` is wrong: {error}")))
}

/// Writes to the host's log under the plugin's name, or to standard error in native tests.
pub fn log(level: Level, message: impl AsRef<str>) {
    imp::log(level, message.as_ref());
}

#[cfg(not(target_arch = "wasm32"))]
mod imp {
    pub fn config() -> String {
        "{}".to_owned()
    }

    pub fn log(level: super::Level, message: &str) {
        eprintln!("{level:?}: {message}");
    }
}
