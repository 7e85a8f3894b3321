//! The two halves of BM25.

use std::collections::{BTreeMap, BTreeSet};

use crate::index::{Field, Result, Snapshot};

/// The usual values for passages, which differ less in length than whole documents do.
const K1: f32 = 0.9;
const B: f32 = 0.6;

/// How many chunks have each of some terms. They are looked up together, since the index may be on a server.
pub struct Frequencies<'a>(BTreeMap<(Field, &'a str), u64>);

impl<'a> Frequencies<'a> {
    pub fn look_up(
        snapshot: &dyn Snapshot,
        terms: impl Iterator<Item = (Field, &'a String)>,
    ) -> Result<Self> {
        let terms: BTreeSet<_> = terms.map(|(field, term)| (field, term.as_str())).collect();
        let terms = Vec::from_iter(terms);
        let counts = snapshot.frequencies(&terms)?;
        Ok(Self(terms.into_iter().zip(counts).collect()))
    }

    /// How many chunks have one of `terms` in `field`. Each must have been looked up.
    pub fn of(&self, field: Field, terms: &[String]) -> u64 {
        terms.iter().map(|term| self.0[&(field, term.as_str())]).sum()
    }
}

/// The inverse document frequency of a term that `frequency` of `all` have.
pub fn idf(frequency: u64, all: u64) -> f32 {
    (1.0 + (all.saturating_sub(frequency) as f32 + 0.5) / (frequency as f32 + 0.5)).ln()
}

/// What `count` occurrences are worth in a text of `length` terms, before the IDF.
pub fn saturated(count: usize, length: u32, mean_length: f32) -> f32 {
    count as f32 * (K1 + 1.0) / (count as f32 + K1 * (1.0 - B + B * length as f32 / mean_length))
}
