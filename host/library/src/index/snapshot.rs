//! One commit of the index, open for reading. It takes no lock and writes nothing.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use tantivy::columnar::{ColumnValues, StrColumn};
use tantivy::schema::{Field, IndexRecordOption, Value};
use tantivy::store::StoreReader;
use tantivy::{SegmentReader, TantivyDocument, TantivyError, Term};

use super::fields::Fields;
use super::row::{Row, Totals};
use super::vectors::Vectors;
use super::{Basis, Commit, Result};
use crate::entry::Passage;

/// Passages are numbered across segments, deleted ones included. An entity goes by the number of its first.
pub struct Snapshot {
    pub(super) basis: Basis,
    pub(super) totals: Totals,
    pub(super) fields: Fields,
    pub(super) segments: Vec<Segment>,
    /// Loaded by the first search that needs them.
    pub(super) vectors: Mutex<Option<Arc<Vectors>>>,
}

pub(super) struct Segment {
    /// The number of its first passage.
    pub base: u32,
    pub reader: SegmentReader,
    rows: Arc<dyn ColumnValues<u64>>,
    ids: StrColumn,
    store: StoreReader,
}

/// What the index holds of one entity.
pub(super) struct Summary {
    pub id: String,
    pub stamp: u64,
    pub totals: Totals,
}

impl Snapshot {
    pub(super) fn open(index: &tantivy::Index) -> Result<Self> {
        let meta = index.load_metas()?;
        let (schema, fields) = Fields::schema();
        if meta.schema != schema {
            return Err(TantivyError::SchemaError("it has other fields".to_owned()));
        }
        let Commit { basis, totals } = serde_json::from_str(meta.payload.as_deref().unwrap_or_default())?;
        let (mut segments, mut base) = (Vec::new(), 0);
        for segment in meta.segments {
            let reader = SegmentReader::open(&index.segment(segment))?;
            // Every passage has one row, so the values are in the passages' order.
            let rows = reader.fast_fields().u64("row")?.values;
            let ids = reader.fast_fields().str("entity")?.ok_or_else(|| damaged("an entity column"))?;
            let length = reader.max_doc();
            segments.push(Segment { base, store: reader.get_store_reader(4)?, reader, rows, ids });
            base += length;
        }
        Ok(Self { basis, totals, fields, segments, vectors: Mutex::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.totals.entities == 0
    }

    /// This reads every passage's row, so no search calls it.
    pub(super) fn summaries(&self) -> Result<Vec<Summary>> {
        let mut summaries = Vec::new();
        for segment in &self.segments {
            let (column, ids) = (segment.reader.fast_fields().u64("summary")?, segment.ids()?);
            for doc in segment.entities() {
                let mut numbers = column.values_for_doc(doc);
                let found = (ids.get(segment.ordinal(doc)), numbers.next(), Totals::from_numbers(numbers));
                let (Some(id), Some(stamp), Some(totals)) = found else {
                    return Err(damaged("an entity's summary"));
                };
                summaries.push(Summary { id: id.clone(), stamp, totals });
            }
        }
        Ok(summaries)
    }

    /// The terms that live passages have in `field`.
    pub(super) fn terms(&self, field: Field) -> Result<BTreeSet<String>> {
        let mut terms = BTreeSet::new();
        for Segment { reader, .. } in &self.segments {
            let index = reader.inverted_index(field)?;
            let mut stream = index.terms().stream()?;
            while stream.advance() {
                if let Some(alive) = reader.alive_bitset() {
                    let postings =
                        index.read_postings_from_terminfo(stream.value(), IndexRecordOption::Basic)?;
                    if postings.doc_freq_given_deletes(alive) == 0 {
                        continue;
                    }
                }
                terms.insert(String::from_utf8_lossy(stream.key()).into_owned());
            }
        }
        Ok(terms)
    }

    /// The segment that holds a passage, and its number there.
    pub(super) fn locate(&self, passage: u32) -> (&Segment, u32) {
        let segment = &self.segments[self.segments.partition_point(|segment| segment.base <= passage) - 1];
        (segment, passage - segment.base)
    }

    pub(super) fn row(&self, passage: u32) -> Row {
        let (segment, doc) = self.locate(passage);
        segment.row(doc)
    }

    /// The id of a passage's entity.
    pub(super) fn id(&self, passage: u32) -> Result<String> {
        let ((segment, doc), mut id) = (self.locate(passage), String::new());
        let is_found = segment.ids.ord_to_str(segment.ordinal(doc) as u64, &mut id)?;
        is_found.then_some(id).ok_or_else(|| damaged("an entity"))
    }

    pub(super) fn passage(&self, passage: u32) -> Result<Passage> {
        let (segment, doc) = self.locate(passage);
        let document: TantivyDocument = segment.store.get(doc)?;
        let stored = document.get_first(self.fields.passage).and_then(|value| value.as_str());
        Ok(serde_json::from_str(stored.ok_or_else(|| damaged("a passage"))?)?)
    }
}

impl Segment {
    pub fn row(&self, doc: u32) -> Row {
        Row(self.rows.get_val(doc))
    }

    /// The place of a passage's entity among [`Self::ids`].
    pub fn ordinal(&self, doc: u32) -> usize {
        self.ids.ords().first(doc).map_or(usize::MAX, |ordinal| ordinal as usize)
    }

    /// The ids of its entities, live or not, sorted.
    pub fn ids(&self) -> Result<Vec<String>> {
        let (mut ids, mut stream) = (Vec::new(), self.ids.dictionary().stream()?);
        while stream.advance() {
            ids.push(String::from_utf8_lossy(stream.key()).into_owned());
        }
        Ok(ids)
    }

    /// The first passage of each live entity.
    pub fn entities(&self) -> impl Iterator<Item = u32> {
        self.reader.doc_ids_alive().filter(|doc| self.row(*doc).place() == 0)
    }

    /// Calls `found` with each live passage that has `term`, in order: its number here, its row, and how often.
    pub fn postings(&self, field: Field, term: &str, mut found: impl FnMut(u32, Row, u32)) -> Result<()> {
        let (index, term) = (self.reader.inverted_index(field)?, Term::from_field_text(field, term));
        let Some(mut block) = index.read_block_postings(&term, IndexRecordOption::WithFreqs)? else {
            return Ok(());
        };
        let (alive, mut rows) = (self.reader.alive_bitset(), [0; 128]);
        while !block.docs().is_empty() {
            let (docs, counts) = (block.docs(), block.freqs());
            self.rows.get_vals(docs, &mut rows[..docs.len()]);
            for (at, (doc, row)) in docs.iter().zip(&rows).enumerate() {
                if alive.is_none_or(|alive| alive.is_alive(*doc)) {
                    found(*doc, Row(*row), counts.get(at).copied().unwrap_or(1));
                }
            }
            block.advance();
        }
        Ok(())
    }
}

fn damaged(what: &str) -> TantivyError {
    TantivyError::InternalError(format!("it lacks {what}"))
}
