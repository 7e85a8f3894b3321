//! Ask questions of a team's documents, and get answers whose citations the host has checked.
//!
//! A [`Project`] is a folder with a `reigner.yaml`. It ingests documents and searches them. A [`Harness`] is its
//! agent, wired to a model.
//!
//! ```no_run
//! # async fn example() -> Result<(), reigner::Error> {
//! let harness = reigner::Harness::from_config("reigner.yaml").await?;
//! let mut session = harness.session()?;
//! if let reigner::Outcome::Answer { text, metadata } = session.run("What does membership cost?").await? {
//!     println!("{text} ({} sources)", metadata.sources.len());
//! }
//! # Ok(())
//! # }
//! ```
//!
//! A few methods hand out types of the internal crates, for the `reigner` binary and its server. Their docs begin
//! "Not stable", and they may change in any release.
#![warn(missing_docs)]

pub mod access;
pub mod ask;
mod error;
pub mod eval;
pub mod forget;
pub mod grid;
mod harness;
mod history;
mod ingest;
mod knowledge;
mod models;
mod pipeline;
mod plugins;
mod project;
mod protected;
mod search;
mod session;
mod sessions;
mod skills;
mod spans;
mod storage;
mod team;
pub mod transfer;
mod unstable;
pub mod updater;
pub mod viewer;
mod wiring;

pub use error::Error;
pub use harness::Harness;
pub use ingest::{Ingest, IngestOptions, PlannedDocument};
pub use project::Project;
pub use reigner_agent::{Control, Outcome, Update};
pub use reigner_core::config::{ModelSpec, OnError};
pub use reigner_core::event::{AnswerMetadata, Calculation, Citation, Event, EventKind, Grounding, Origin};
pub use reigner_core::evidence::Unread;
pub use reigner_core::finding::{Finding, FindingKind};
pub use reigner_core::marks::Mark;
pub use reigner_core::model::{StopReason, Usage};
pub use reigner_core::query::Query;
pub use reigner_core::schema::{SchemaRule, Violation};
pub use reigner_core::search::{Hit, HitTable, Hits, Part};
pub use reigner_core::skill::SkillSpec;
pub use reigner_core::source_map::Position;
pub use reigner_core::table::{Cell, Scale};
pub use reigner_core::tool::{Profile, ToolSpec};
pub use reigner_ingest::{
    Discarded, DocumentFailure, Estimate, PassedOver, PassedOverReason, Progress, Report, Step,
    UntracedField, Warning,
};
pub use reigner_knowledge::{AgentName, Stage};
pub use search::Searcher;
pub use session::Session;
pub use sessions::{Inherited, Recheck, SavedSession, SessionMeta, SessionStore};
pub use skills::Role;

/// Locks `mutex` even if a thread panicked while it held it, so that one failed request does not stop a server.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
