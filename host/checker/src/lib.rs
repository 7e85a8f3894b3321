//! The citation checker: is a cited value in its source, and is each figure in an answer backed by one? Internal.
//!
//! It does no I/O of its own. The caller hands in the sources, and a session is known only through its events, so a
//! resumed session is checked exactly as a live one is. `docs/citations.md` has the rules and their limits.

mod answer;
mod arithmetic;
mod backing;
mod cell;
mod claim;
mod contradiction;
mod derived;
mod edited;
pub mod figure;
mod figures_check;
mod fold;
mod given;
mod labels;
mod ledger;
mod locator;
mod markers;
mod masks;
pub mod notation;
mod passage;
mod period;
mod query;
mod quotation;
pub mod quote;
mod recheck;
mod register;
mod specs;
mod spelled;
mod support;
#[cfg(test)]
mod tests;
mod tool_use;
mod unstated_scale;
mod verdict;
mod wording;
mod words;

pub use backing::rounds_to_any;
pub use edited::unedited;
pub use ledger::Ledger;
pub use locator::citation_id;
pub use markers::{renumbered, without_markers};
pub use masks::Masks;
pub use query::recheck_query;
pub use recheck::{CitedText, QuoteDigest, confirm, recheck};
pub use register::{CheckedCitation, Refusal, brief};
pub use specs::{CALCULATE_TOOL, calculate_spec, register_citation_spec, submit_answer_spec};
pub use verdict::{Assertion, Verdict};
