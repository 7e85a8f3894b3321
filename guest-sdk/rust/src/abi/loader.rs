//! The `loader` export.

use self::exports::reigner::plugin::loader::{Document, Failure, Guest, Source};
use super::{Export, lift_source, lower_document, lower_failure};
use crate::Loader;

super::world!("loader-plugin", "reigner:plugin/documents@1.0.0");

impl<T: Loader> Guest for Export<T> {
    fn extensions() -> Vec<String> {
        T::EXTENSIONS.split_whitespace().map(str::to_lowercase).collect()
    }

    fn load(origin: Source, bytes: Vec<u8>) -> Result<Document, Failure> {
        lift_source(origin)
            .and_then(|source| T::load(&source, bytes))
            .map(lower_document)
            .map_err(lower_failure)
    }
}
