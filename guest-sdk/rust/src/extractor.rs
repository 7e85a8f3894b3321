//! Plugins that compile a document into artifacts.

use std::collections::BTreeMap;

use crate::{Document, Object, Result, Source, Value};

/// Compiles a document into the artifacts that `schema.yaml` declares. Export it with
/// [`export_extractor!`](crate::export_extractor).
pub trait Extractor {
    /// A value for each placeholder of the schema's `entity_path`. The default, `None`, keeps the
    /// pipeline's naming.
    fn identify(_source: &Source) -> Result<Option<BTreeMap<String, String>>> {
        Ok(None)
    }

    /// Compiles one document. The host checks the result against the schema.
    fn extract(job: Job) -> Result<Extraction>;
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
        $crate::__export!($plugin, Extractor, extractor);
    };
}
