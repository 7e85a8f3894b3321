//! Compiles raw files into the library: plan, load, extract. Internal: use the `reigner` crate.
//!
//! This crate knows no file format, and cannot tell a bundled plugin from a stranger's. Two things tell it what has
//! changed. A *fingerprint* says what an entity's text or extraction was made from, and decides what is made again.
//! A *stamp* is a digest of files' sizes and times, and only saves reading a file to compare fingerprints.

mod assess;
mod budget;
mod cache;
mod compile;
mod dead_letter;
mod decide;
mod download;
mod error;
mod estimate;
mod fetch;
mod fingerprint;
mod forget;
mod input;
mod load;
mod meter;
mod naming;
mod original;
mod pipeline;
mod plan;
mod raw;
mod record;
mod report;
mod reuse;
mod run;
mod scan;
mod sharing;
mod sources;
mod trace;
mod unpack;
mod urls;
mod validate;

pub use error::PlanError;
pub use estimate::Estimate;
pub use fetch::Planned;
pub use forget::{StoredDocument, forget, forget_scans, forget_unfinished, stored_documents};
pub use naming::Naming;
pub use original::NoOriginal;
pub use pipeline::Pipeline;
pub use plan::Plan;
pub use report::{
    Discarded, DocumentFailure, PassedOver, PassedOverReason, Progress, Report, Step, UntracedField, Warning,
};
pub use scan::{Scanner, Tesseract};
pub use sharing::{RawTransfer, note_raw_files, push_raw_files};
pub use sources::{Deferral, Sources, is_key};
pub use urls::recorded_url;
pub use validate::violations as schema_violations;

/// Runs `work` off the async threads. If it panics, so does the caller.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
