//! The citation checker: is a cited value in its source, and is each figure in an answer backed by one? Internal.
//!
//! It does no I/O. The caller opens a source and hands it in, and a session is known only through its events, so a
//! resumed session is checked exactly as a live one is. `docs/citations.md` has the rules and their limits.

mod answer;
mod arithmetic;
mod backing;
mod edited;
pub mod figure;
mod finding;
mod fold;
mod labels;
mod ledger;
mod locator;
mod markers;
mod masks;
mod passage;
pub mod quote;
mod recheck;
mod register;
mod specs;
#[cfg(test)]
mod tests;
mod tool_use;
mod wording;

pub use edited::unedited;
pub use finding::{Finding, FindingKind, Verdict};
pub use ledger::Ledger;
pub use locator::citation_id;
pub use masks::Masks;
pub use recheck::{CitedText, QuoteDigest, confirm, recheck};
pub use register::{CheckedCitation, Refusal, brief};
pub use specs::{CALCULATE_TOOL, calculate_spec, register_citation_spec};
