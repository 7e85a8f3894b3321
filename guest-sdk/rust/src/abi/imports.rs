//! The host's services, in the public types. `native.rs` has the same functions.

pub use super::reigner::plugin::host::{config, span};
use super::reigner::plugin::{common, host, library, model, state};
use crate::{Failure, Level, Result};

pub fn log(level: Level, message: &str) {
    let level = match level {
        Level::Debug => host::Level::Debug,
        Level::Info => host::Level::Info,
        Level::Warn => host::Level::Warn,
        Level::Error => host::Level::Error,
    };
    host::log(level, message);
}

pub fn complete(prompt: &str, input: &str, options: &str) -> Result<(String, String)> {
    model::complete(prompt, input, options).map(|reply| (reply.text, reply.meta)).map_err(lift)
}

pub fn map_reduce(pages: &[String], options: &str) -> Result<String> {
    model::map_reduce(pages, options).map_err(lift)
}

pub fn query(tool: &str, args: &str) -> Result<String> {
    library::query(tool, args).map_err(lift)
}

pub fn get(key: &str) -> Result<Option<Vec<u8>>> {
    state::get(key).map_err(lift)
}

pub fn set(key: &str, value: &[u8]) -> Result<()> {
    state::set(key, value).map_err(lift)
}

pub fn remove(key: &str) -> Result<()> {
    state::remove(key).map_err(lift)
}

pub fn swap(key: &str, expected: Option<&[u8]>, value: &[u8]) -> Result<bool> {
    state::swap(key, expected, value).map_err(lift)
}

fn lift(failure: common::Failure) -> Failure {
    match failure {
        common::Failure::InvalidInput(text) => Failure::InvalidInput(text),
        common::Failure::Denied(text) => Failure::Denied(text),
        common::Failure::Transient(text) => Failure::Transient(text),
        common::Failure::Failed(text) => Failure::Failed(text),
    }
}
