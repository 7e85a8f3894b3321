//! The words and traits that reigner's crates share. Internal: use the `reigner` crate.
//!
//! This crate knows no WebAssembly engine, index, vendor or terminal.

pub mod config;
pub mod document;
mod dotenv;
pub mod embed;
pub mod env;
pub mod event;
pub mod evidence;
mod failure;
pub mod files;
pub mod finding;
pub mod hook;
pub mod manifest;
pub mod marks;
pub mod model;
pub mod net;
pub mod picture;
pub mod plugin_state;
pub mod protected;
pub mod query;
pub mod schema;
pub mod search;
pub mod secrets;
pub mod skill;
pub mod source_map;
pub mod span;
pub mod suggest;
pub mod table;
pub mod team;
pub mod text;
pub mod tool;
pub mod trace;
pub mod yaml;
pub mod year;

pub use failure::{CallFailure, Failure, Input};

/// A JSON object, in the order of its keys as written.
pub type Object = serde_json::Map<String, serde_json::Value>;
