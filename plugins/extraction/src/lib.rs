//! What the two extractors that call a model share: their config, the request that a schema makes, and the
//! way from a reply to artifacts.

mod config;
mod draft;
mod fields;
pub mod prompt;
mod reply;
mod request;
mod schema;
#[cfg(test)]
mod tests;
pub mod text;

pub use config::{Common, Keys, check_at_start, invalid, suggest};
pub use draft::Draft;
pub use request::Request;
pub use schema::{File, Kind, METADATA, Schema, Section};
