//! Compiles raw files into the library: discover, name, load, extract, validate, write.
//! Internal: use the `reigner` crate.
//!
//! This crate cannot tell a bundled plugin's code from a stranger's, and never reads a file's content itself.

mod budget;
mod dead_letter;
mod discover;
mod document;
mod estimate;
mod fetch;
mod fingerprint;
mod inherited;
mod meter;
mod naming;
mod plan;
mod receipt;
mod report;
mod reuse;
mod run;
mod trace;
mod urls;
mod validate;
mod verdict;

use std::path::PathBuf;
use std::sync::Arc;

use reigner_core::config::OnError;
use reigner_core::document::{Extractor, Loader};
use reigner_core::model::Model;
use reigner_core::schema::Schema;
use reigner_library::Library;

pub use discover::Sources;
pub use estimate::Estimate;
pub use naming::Naming;
pub use plan::{Plan, Planned};
pub use report::{DocumentFailure, Progress, Report, Warning};
pub use trace::UntracedField;
pub use validate::problems as schema_problems;

/// A pipeline with its plugins loaded.
pub struct Pipeline {
    /// The first that takes a file's extension loads it.
    pub loaders: Vec<Arc<dyn Loader>>,
    pub extractor: Arc<dyn Extractor>,
    /// What the extractor gets if it calls a model.
    pub model: Arc<dyn Model>,
    /// Whether the extractor is expected to call it.
    pub calls_model: bool,
    pub schema: Arc<Schema>,
    pub naming: Naming,
    pub library: Library,
    pub artifacts_path: PathBuf,
    /// Whether the index is brought level at the end, or left to its next reader.
    pub write_index: bool,
    pub concurrency: usize,
    pub on_error: OnError,
    pub dead_letter_path: PathBuf,
    /// Compile every document, changed or not.
    pub force: bool,
    /// Remove entities whose file is gone.
    pub prune: bool,
    /// Stop after this many documents that need work.
    pub limit: Option<usize>,
    /// In US dollars.
    pub max_cost: Option<f64>,
}
