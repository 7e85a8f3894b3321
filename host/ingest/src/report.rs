//! What an ingest did.

use serde::Serialize;

/// The outcome of an ingest. A document that failed leaves its entity as it was.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Documents that were compiled.
    pub succeeded: usize,
    /// Documents that could not be.
    pub failed: usize,
    /// Documents whose entity was up to date.
    pub skipped: usize,
    /// The model's input and output, for the documents that failed too.
    pub total_tokens: u64,
    /// What those tokens cost; 0 if the model's price is not known.
    pub total_cost_usd: f64,
    /// How long it all took.
    pub wall_clock_seconds: f64,
    /// Why each failure happened, in order of file.
    pub failures: Vec<DocumentFailure>,
    /// How many failures were written to the dead-letter folder.
    pub dead_lettered: usize,
    /// What was ingested only in part, or kept for a reason.
    pub warnings: Vec<Warning>,
    /// Extracted values that were not found in the documents that were compiled, in order of file.
    pub untraced: Vec<crate::UntracedField>,
    /// Files that no loader takes.
    pub unsupported: Vec<String>,
    /// Entities whose file is gone, and which are still in the library.
    pub orphans: Vec<String>,
    /// Entities whose file is gone, and which were removed.
    pub pruned: Vec<String>,
    /// Whether a failure ended the ingest early, under `on_error: raise`.
    pub aborted: bool,
    /// Whether the budget ended the ingest early.
    pub over_budget: bool,
    /// Documents that were left for another ingest, by a limit, the budget or an abort.
    pub not_reached: usize,
}

/// A file that did not reach the library.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DocumentFailure {
    /// The raw file.
    pub source: String,
    /// The step that failed: `read`, `load`, `extract`, `validate` or `write`.
    pub error_type: &'static str,
    /// The cause.
    pub message: String,
    /// Where its dead letter is.
    pub dead_letter_path: Option<String>,
}

impl DocumentFailure {
    pub(crate) fn new(source: String, error_type: &'static str, message: String) -> Self {
        Self { source, error_type, message, dead_letter_path: None }
    }
}

/// Something to know about a file that did not fail.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// The raw file.
    pub source: String,
    /// What to know.
    pub message: String,
}

/// A step of a running ingest.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// This many documents will be looked at.
    Started(usize),
    /// This file was compiled.
    Compiled(&'a str),
    /// This file's entity was up to date.
    Skipped(&'a str),
    /// A file failed.
    Failed(&'a DocumentFailure),
    /// A file has a warning.
    Warned(&'a Warning),
    /// The index is being brought level.
    Indexing,
}
