//! The citation checker: is a cited value in its source, and is each figure in an answer backed by one? Internal.
//!
//! It does no I/O of its own. The caller hands in the sources, and a session is known only through its events, so a
//! resumed session is checked exactly as a live one is. `docs/citations.md` has the rules and their limits.
//!
//! A citation goes from `citing` to `register`, which finds its value with `passage` and `quote`. An answer goes from
//! `answer` to `figures_check`, which compares each `claim` with the `support` of its citations, or with a `derived`
//! result, by the rules in `backing` and `contradiction`.

mod answer;
mod arithmetic;
mod backing;
mod cell;
mod cited_text;
mod citing;
mod claim;
mod contradiction;
mod derived;
mod edited;
pub mod figure;
mod figures_check;
mod fold;
mod given;
mod ledger;
mod locator;
mod markers;
mod masks;
mod nominal;
pub mod notation;
mod passage;
mod period;
mod query;
mod quotation;
pub mod quote;
mod recheck;
mod refusal;
mod register;
mod specs;
mod spelled;
mod support;
#[cfg(test)]
mod tests;
mod text;
mod tool_use;
mod verdict;
mod wording;
mod words;

pub use backing::rounds_to_any;
pub use cited_text::{CitedText, QuoteDigest};
pub use edited::unedited;
pub use ledger::Ledger;
pub use locator::citation_id;
pub use markers::{renumbered, without_markers};
pub use masks::Masks;
pub use query::recheck_query;
pub use recheck::{confirm, recheck};
pub use refusal::{Refusal, brief};
pub use register::CheckedCitation;
pub use specs::{CALCULATE_TOOL, calculate_spec, register_citation_spec, submit_answer_spec};
pub use verdict::{Assertion, Verdict};
