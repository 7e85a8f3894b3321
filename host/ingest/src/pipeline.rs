//! What an ingest works with.

use std::path::PathBuf;
use std::sync::Arc;

use reigner_core::config::OnError;
use reigner_core::document::{Extractor, Loader};
use reigner_core::manifest::ExtractorTraits;
use reigner_core::model::Model;
use reigner_core::schema::Schema;
use reigner_library::Library;

use crate::naming::Naming;
use crate::scan::Scanner;

/// A pipeline with its plugins loaded.
pub struct Pipeline {
    /// The first that takes a file's extension loads it.
    pub loaders: Vec<Arc<dyn Loader>>,
    pub scanner: Scanner,
    pub extractor: Arc<dyn Extractor>,
    /// From the extractor's manifest.
    pub traits: ExtractorTraits,
    /// What the extractor gets if it calls a model.
    pub model: Arc<dyn Model>,
    /// Whether the extractor is expected to call it.
    pub calls_model: bool,
    pub schema: Arc<Schema>,
    pub naming: Naming,
    pub library: Library,
    /// Whether the index is updated at the end, or left to its next reader.
    pub write_index: bool,
    pub concurrency: usize,
    pub on_error: OnError,
    pub dead_letter_path: PathBuf,
    /// Compile every document, changed or not.
    pub force: bool,
    /// Delete the entities whose file is gone, which are otherwise only withdrawn.
    pub prune: bool,
    /// Stop after this many documents that need work.
    pub limit: Option<usize>,
    /// In US dollars.
    pub max_cost: Option<f64>,
}

impl Pipeline {
    pub(crate) fn loader_for(&self, name: &str) -> Option<Arc<dyn Loader>> {
        let name = name.to_lowercase();
        let ends_in =
            |extension: &String| name.strip_suffix(extension).is_some_and(|stem| stem.ends_with('.'));
        self.loaders.iter().find(|loader| loader.extensions().iter().any(ends_in)).cloned()
    }
}
