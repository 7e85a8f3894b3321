//! `extractors/pipeline.yaml`: how raw files become entities.

use std::path::PathBuf;

use serde::Deserialize;

use super::{ModelSpec, PluginEntry, PluginRef, model, positive};

crate::keywords! {
    /// What a failed document does to the rest of an ingest.
    #[non_exhaustive]
    pub enum OnError {
        /// The ingest stops.
        Raise = "raise",
        /// It is reported, and the others go on.
        Skip = "skip",
        /// As `Skip`, and what is known of it is written to the dead-letter folder.
        DeadLetter = "dead_letter",
    }
}

crate::keywords! {
    /// What an ingest writes.
    pub enum Writer {
        Artifacts = "artifacts",
        Index = "index",
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pipeline {
    /// Tried before the bundled loaders.
    pub loaders: Vec<PluginEntry>,
    pub extractor: PluginEntry,
    /// `None` means the project's model.
    #[serde(deserialize_with = "model::short_form")]
    pub model: Option<ModelSpec>,
    pub identifiers: Option<Identifiers>,
    pub writers: Vec<Writer>,
    #[serde(deserialize_with = "positive")]
    pub concurrency: usize,
    pub on_error: OnError,
    pub dead_letter_path: PathBuf,
}

impl Pipeline {
    /// Where a project keeps its pipeline.
    pub const FILE: &str = "extractors/pipeline.yaml";
}

impl Default for Pipeline {
    fn default() -> Self {
        Self {
            loaders: Vec::new(),
            extractor: PluginRef::Name("outline".to_owned()).into(),
            model: None,
            identifiers: None,
            writers: vec![Writer::Artifacts, Writer::Index],
            concurrency: 4,
            on_error: OnError::Skip,
            dead_letter_path: "dead/".into(),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identifiers {
    /// A regular expression over a file's relative path, with a named group for each identifier.
    pub pattern: String,
    pub case: Option<Case>,
}

crate::keywords! {
    /// The letter case that what a pattern captures is put in.
    pub enum Case {
        Lower = "lower",
        Upper = "upper",
    }
}
