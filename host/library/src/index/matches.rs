//! Where one word or pair occurs, and BM25's measure of it there, in one pass over its postings.

use tantivy::fieldnorm::FieldNormReader;
use tantivy::schema::Field;

use super::question::Concept;
use super::row::{Lengths, Row};
use super::{Result, Snapshot};
use crate::entry::LONG;
use crate::parallel;

/// The usual values for passages, which differ less in length than whole documents do.
const K1: f32 = 0.9;
const B: f32 = 0.6;

/// From this many passages on, a query is worth the start of more threads.
const LARGE: u64 = 200_000;

/// What a term adds to a passage's score and, on a leaf's first passage, to the leaf's, before its rarity is known.
#[derive(Clone, Copy)]
pub struct Match {
    pub passage: u32,
    pub own: f32,
    pub leaf: f32,
}

/// How much of one long document has the term.
#[derive(Clone, Copy)]
pub struct Spread {
    pub entity: u32,
    pub having: u32,
    pub leaves: u32,
    pub is_on_first: bool,
}

#[derive(Default)]
pub struct Matches {
    pub found: Vec<Match>,
    /// How many leaves have it.
    pub leaves: usize,
    /// How many of those are a document's own words.
    pub own_leaves: usize,
    pub spreads: Vec<Spread>,
    /// The short documents that have it.
    pub short: Vec<u32>,
}

/// The inverse document frequency of a term that `having` of `all` have.
pub fn rarity(having: usize, all: u64) -> f32 {
    (1.0 + (all.saturating_sub(having as u64) as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

/// BM25's allowance for each length that tantivy can store, where `terms` are shared among `count`.
fn allowances(terms: u64, count: u64) -> [f32; 256] {
    let mean = (terms as f32 / count.max(1) as f32).max(1.0);
    std::array::from_fn(|id| K1 * (1.0 - B + B * FieldNormReader::id_to_fieldnorm(id as u8) as f32 / mean))
}

fn saturate(count: u32, allowance: f32) -> f32 {
    count as f32 * (K1 + 1.0) / (count as f32 + allowance)
}

/// A field, and how its lengths are known.
pub struct Measure {
    field: Field,
    /// The field whose lengths stand for this one's.
    lengths: Field,
    passage: [f32; 256],
    /// `None` if a leaf is as long as the passage that holds its terms.
    leaf: Option<[f32; 256]>,
}

impl Snapshot {
    pub(super) fn measure(&self, field: Field) -> Measure {
        let (fields, totals) = (self.fields, &self.totals);
        let by_leaf = |lengths: Lengths| allowances(lengths.terms, lengths.leaves);
        let (lengths, passage, leaf) = if field == fields.headings {
            (field, by_leaf(totals.headings), None)
        } else if field == fields.section_words {
            (field, allowances(totals.section_words.terms, totals.section_words.passages), None)
        } else {
            // A text has pairs in proportion to its words.
            (fields.words, allowances(totals.words.terms, totals.words.passages), Some(by_leaf(totals.words)))
        };
        Measure { field, lengths, passage, leaf }
    }

    /// `look_up` for each of `items`, in order.
    pub(super) fn each<T: Sync, R: Send>(
        &self,
        items: &[T],
        look_up: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        match self.totals.words.passages < LARGE {
            true => items.iter().map(look_up).collect(),
            false => parallel::map(items, look_up).into_iter().collect(),
        }
    }

    pub(super) fn matches(&self, measure: &Measure, concept: &Concept) -> Result<Matches> {
        let mut matches = Matches::default();
        for segment in &self.segments {
            let norms = segment.reader.get_fieldnorms_reader(measure.lengths)?;
            for (term, languages) in &concept.0 {
                // The leaf whose passages are being counted: its first, how often it has the term, and its allowance.
                let mut open: Option<(u32, u32, f32)> = None;
                let close = |open: Option<(u32, u32, f32)>| {
                    open.map(|(passage, count, allowance)| Match {
                        passage,
                        own: 0.0,
                        leaf: saturate(count, allowance),
                    })
                };
                segment.postings(measure.field, term, |doc, row, count| {
                    if row.language().bit() & languages == 0 {
                        return;
                    }
                    let (passage, allowance) =
                        (segment.base + doc, measure.passage[usize::from(norms.fieldnorm_id(doc))]);
                    let (first, own) = (passage - row.back(), saturate(count, allowance));
                    let allowance =
                        measure.leaf.as_ref().map_or(allowance, |leaf| leaf[usize::from(row.leaf_length())]);
                    let mut leaf = 0.0;
                    match &mut open {
                        Some((known, sum, _)) if *known == first => *sum += count,
                        _ => {
                            matches.count_leaf(passage, row);
                            matches.found.extend(close(open.take()));
                            match row.is_alone() {
                                true => leaf = saturate(count, allowance),
                                false => open = Some((first, count, allowance)),
                            }
                        }
                    }
                    matches.found.push(Match { passage, own, leaf });
                })?;
                matches.found.extend(close(open));
            }
        }
        Ok(matches)
    }
}

impl Matches {
    fn count_leaf(&mut self, passage: u32, row: Row) {
        self.leaves += 1;
        if row.is_secondary() {
            return;
        }
        self.own_leaves += 1;
        let entity = passage - row.place();
        match self.spreads.last_mut() {
            Some(spread) if spread.entity == entity => spread.having += 1,
            _ if row.leaves() >= LONG => {
                self.spreads.push(Spread {
                    entity,
                    having: 1,
                    leaves: row.leaves(),
                    is_on_first: row.place() == row.back(),
                });
            }
            _ if self.short.last() != Some(&entity) => self.short.push(entity),
            _ => {}
        }
    }
}
