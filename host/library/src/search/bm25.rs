//! The two halves of BM25.

use crate::index::{Field, Result, Snapshot};

/// The usual values for passages, which differ less in length than whole documents do.
const K1: f32 = 0.9;
const B: f32 = 0.6;

/// How many chunks have one of `terms` in `field`.
pub fn frequency(snapshot: &dyn Snapshot, field: Field, terms: &[String]) -> Result<u64> {
    terms.iter().map(|term| snapshot.frequency(field, term)).sum()
}

/// The inverse document frequency of a term that `frequency` of `all` have.
pub fn idf(frequency: u64, all: u64) -> f32 {
    (1.0 + (all.saturating_sub(frequency) as f32 + 0.5) / (frequency as f32 + 0.5)).ln()
}

/// What `count` occurrences are worth in a text of `length` terms, before the IDF.
pub fn saturated(count: usize, length: u32, mean_length: f32) -> f32 {
    count as f32 * (K1 + 1.0) / (count as f32 + K1 * (1.0 - B + B * length as f32 / mean_length))
}
