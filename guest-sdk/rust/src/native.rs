//! Stands in for the host when a plugin is built for a native test. Nothing is granted.

use crate::{Failure, Level, Result};

pub fn denied<T>(capability: &str) -> Result<T> {
    Err(Failure::Denied(format!("a native build has no `{capability}`: run this with `reigner plugin test`")))
}

pub fn config() -> String {
    "{}".to_owned()
}

pub fn log(level: Level, message: &str) {
    eprintln!("{level:?}: {message}");
}

pub fn span(name: &str, microseconds: u64, attributes: &str) {
    eprintln!("Span: {name} {microseconds} µs {attributes}");
}

pub fn complete(_prompt: &str, _input: &str, _options: &str) -> Result<(String, String)> {
    denied("model")
}

pub fn map_reduce(_pages: &[String], _options: &str) -> Result<String> {
    denied("model")
}

pub fn query(_tool: &str, _args: &str) -> Result<String> {
    denied("library")
}

pub fn get(_key: &str) -> Result<Option<Vec<u8>>> {
    denied("state")
}

pub fn set(_key: &str, _value: &[u8]) -> Result<()> {
    denied("state")
}

pub fn remove(_key: &str) -> Result<()> {
    denied("state")
}

pub fn swap(_key: &str, _expected: Option<&[u8]>, _value: &[u8]) -> Result<bool> {
    denied("state")
}
