//! What an ingest did.

use std::ops::AddAssign;

use reigner_core::document::Extraction;
use reigner_core::schema::Violation;
use serde::Serialize;

/// The outcome of an ingest.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Documents that were compiled.
    pub succeeded: usize,
    /// Of those, the ones whose text was loaded again and whose extraction was kept.
    pub reloaded: usize,
    /// Documents that could not be compiled.
    pub failed: usize,
    /// Documents whose entity was up to date.
    pub skipped: usize,
    /// The model's input and output, for the documents that failed too.
    pub total_tokens: u64,
    /// What those tokens cost, leaving out `unpriced_tokens`.
    pub total_cost_usd: f64,
    /// The tokens whose price is not known. If there are any, the cost of the ingest is not known either.
    pub unpriced_tokens: u64,
    /// How long it all took.
    pub wall_clock_seconds: f64,
    /// Why each failure happened, in order of file.
    pub failures: Vec<DocumentFailure>,
    /// How many failures were written to the dead-letter folder.
    pub dead_lettered: usize,
    /// What was ingested only in part, or kept for a reason.
    pub warnings: Vec<Warning>,
    /// Extracted values that were not found in the documents that were compiled, in order of file.
    pub untraced: Vec<UntracedField>,
    /// Files that no loader takes, and pictures while there is no OCR engine.
    pub unsupported: Vec<String>,
    /// Files and folders that were not read on purpose.
    pub passed_over: Vec<PassedOver>,
    /// Entities that this ingest took out of use, because their file is gone, or has changed and failed.
    pub withdrawn: Vec<String>,
    /// Entities whose file is gone, and which are withdrawn but still stored.
    pub orphans: Vec<String>,
    /// Entities whose file is gone, and which were deleted.
    pub pruned: Vec<String>,
    /// The paid work that pruning or forcing threw away.
    pub discarded: Discarded,
    /// Why the index or its embeddings could not be updated. The documents are stored all the same.
    pub index_error: Option<String>,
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
    /// The same step, as a value to match on.
    #[serde(skip)]
    pub step: Step,
    /// How the extraction, or the model's reply, broke the schema. Empty if the cause was another.
    #[serde(skip)]
    pub violations: Vec<Violation>,
    /// The cause.
    pub message: String,
    /// Where its dead letter is.
    pub dead_letter_path: Option<String>,
}

impl DocumentFailure {
    pub(crate) fn new(source: String, step: Step, message: String) -> Self {
        Self {
            source,
            error_type: step.as_str(),
            step,
            violations: Vec::new(),
            message,
            dead_letter_path: None,
        }
    }
}

reigner_core::keywords! {
    /// Where a document can fail.
    pub enum Step {
        Read = "read",
        Load = "load",
        Extract = "extract",
        Validate = "validate",
        Write = "write",
    }
}

pub(crate) struct StepError {
    pub step: Step,
    pub message: String,
    pub violations: Vec<Violation>,
    /// What the extractor produced, if it got that far.
    pub extraction: Option<Box<Extraction>>,
    /// The library's server has failed, and not the document.
    pub is_outage: bool,
}

impl Step {
    pub(crate) fn failed(self, cause: impl ToString) -> StepError {
        StepError {
            step: self,
            message: cause.to_string(),
            violations: Vec::new(),
            extraction: None,
            is_outage: false,
        }
    }

    pub(crate) fn failed_in_library(self, error: reigner_library::Error) -> StepError {
        StepError { is_outage: matches!(error, reigner_library::Error::Unavailable(_)), ..self.failed(error) }
    }
}

/// A file or folder that was not read on purpose.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PassedOver {
    /// Its path.
    pub source: String,
    /// Why.
    pub reason: PassedOverReason,
}

/// Why a file or folder was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PassedOverReason {
    /// Its name, its link's target or its content shows that it holds credentials.
    Secret,
    /// A `.reignerignore` names it or, for loose files, a `.gitignore` does.
    Ignored,
    /// It is a link that leads out of the loose files and folders that were given.
    LinkOutside,
    /// It is a picture in which OCR found no words.
    NoWords,
}

/// Extractions that a model wrote, and that are thrown away.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Discarded {
    /// How many.
    pub extractions: usize,
    /// What they had cost; 0 if the model's price was not known.
    pub cost_usd: f64,
}

impl Discarded {
    pub(crate) fn one(cost_usd: f64) -> Self {
        Self { extractions: 1, cost_usd }
    }
}

impl AddAssign for Discarded {
    fn add_assign(&mut self, other: Self) {
        self.extractions += other.extractions;
        self.cost_usd += other.cost_usd;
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
    /// This file is a picture in which OCR found no words.
    Wordless(&'a str),
    /// OCR has read one more of a file's scanned pages.
    Scanned {
        /// The raw file.
        source: &'a str,
        /// How many of its scanned pages are done.
        done: usize,
        /// How many it has.
        total: usize,
    },
    /// A file failed.
    Failed(&'a DocumentFailure),
    /// A file has a warning.
    Warned(&'a Warning),
    /// The index is being updated.
    Indexing,
}

/// An extracted value that was not found in its document. The document did not fail.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UntracedField {
    /// The raw file.
    pub source: String,
    /// The JSON artifact.
    pub file: String,
    /// The path to the value, such as `sites.0.name`.
    pub field: String,
    /// The value, cut short if it is long.
    pub value: String,
    /// Why it has no place.
    pub reason: String,
}
