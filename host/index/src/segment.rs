//! Reads chunks back from one segment.

use std::sync::Arc;

use reigner_library::index::{Candidate, ChunkId, Clause, Content, Occurrence, Shape, Summary, Totals};
use tantivy::columnar::{Column, ColumnValues};
use tantivy::postings::Postings;
use tantivy::query::Weight;
use tantivy::schema::{Field, IndexRecordOption, Value};
use tantivy::store::StoreReader;
use tantivy::{DocId, DocSet, Result, SegmentReader, TantivyDocument};

use crate::errors::lacks;
use crate::schema::{FIELDS, Owner, decode_shape};

pub struct Segment {
    pub reader: SegmentReader,
    store: StoreReader,
    owners: Arc<dyn ColumnValues<u64>>,
    numbers: Arc<dyn ColumnValues<u64>>,
    own_chunks: Arc<dyn ColumnValues<u64>>,
    shapes: Column<u64>,
}

impl Segment {
    pub fn open(reader: SegmentReader) -> Result<Self> {
        let column = |field| reader.fast_fields().u64(FIELDS.name(field));
        Ok(Self {
            store: reader.get_store_reader(4)?,
            owners: column(FIELDS.owner)?.first_or_default_col(0),
            numbers: column(FIELDS.number)?.first_or_default_col(0),
            own_chunks: column(FIELDS.own_chunks)?.first_or_default_col(0),
            shapes: column(FIELDS.shape)?,
            reader,
        })
    }

    pub fn column(&self, field: Field) -> Result<Column<u64>> {
        self.reader.fast_fields().u64(FIELDS.name(field))
    }

    pub fn owner(&self, doc: DocId) -> Owner {
        Owner(self.owners.get_val(doc))
    }

    /// The owner of each of `docs`. This is quicker than asking for one at a time.
    pub fn owners(&self, docs: &[DocId]) -> impl Iterator<Item = Owner> + use<> {
        let mut values = vec![0; docs.len()];
        self.owners.get_vals(docs, &mut values);
        values.into_iter().map(Owner)
    }

    pub fn id(&self, doc: DocId) -> ChunkId {
        ChunkId { entity: self.owner(doc).entity(), number: self.numbers.get_val(doc) as u32 }
    }

    pub fn own_chunks(&self, doc: DocId) -> u32 {
        self.own_chunks.get_val(doc) as u32
    }

    pub fn shape(&self, doc: DocId) -> Result<Shape> {
        let numbers: Vec<u32> = self.shapes.values_for_doc(doc).map(|number| number as u32).collect();
        decode_shape(self.own_chunks(doc), &numbers).ok_or_else(|| lacks("a chunk's shape"))
    }

    pub fn content(&self, doc: DocId) -> Result<Content> {
        let document: TantivyDocument = self.store.get(doc)?;
        let stored = document.get_first(FIELDS.content).and_then(|value| value.as_str());
        Ok(serde_json::from_str(stored.ok_or_else(|| lacks("a chunk's text"))?)?)
    }

    /// The chunks that match and have not been deleted, in order.
    pub fn matching(&self, weight: &dyn Weight) -> Result<Vec<DocId>> {
        let mut docs = Vec::new();
        weight.for_each_no_score(&self.reader, &mut |block| docs.extend_from_slice(block))?;
        if let Some(alive) = self.reader.alive_bitset() {
            docs.retain(|doc| alive.is_alive(*doc));
        }
        Ok(docs)
    }

    /// The summaries in `docs`, each of which is the first chunk of its entity.
    pub fn summaries(&self, docs: &[DocId]) -> Result<Vec<Summary>> {
        let id_of = self.texts(FIELDS.id)?;
        let name_of = self.texts(FIELDS.raw_name)?;
        let summaries = self.column(FIELDS.summary)?;
        let summary = |doc: &DocId| {
            let id = id_of(*doc)?;
            let name = name_of(*doc).unwrap_or_default();
            let mut numbers = summaries.values_for_doc(*doc);
            let mut summary = Summary { id, name, stamp: numbers.next()?, totals: Totals::default() };
            summary.totals.numbers().zip(numbers).for_each(|(total, number)| *total = number);
            Some(summary)
        };
        docs.iter().map(summary).collect::<Option<_>>().ok_or_else(|| lacks("an entity's summary"))
    }

    /// Looks up a chunk's text in `field`. Reading them all in their order is far quicker than finding each.
    fn texts(&self, field: Field) -> Result<impl Fn(DocId) -> Option<String>> {
        let column = self.reader.fast_fields().str(FIELDS.name(field))?;
        let mut texts = Vec::new();
        if let Some(column) = &column {
            let mut stream = column.dictionary().stream()?;
            while stream.advance() {
                texts.push(String::from_utf8_lossy(stream.key()).into_owned());
            }
        }
        Ok(move |doc| texts.get(column.as_ref()?.ords().first(doc)? as usize).cloned())
    }

    /// Describes each of `docs`, which are sorted, but for its similarities.
    pub fn candidates(&self, docs: &[DocId], clauses: &[Clause]) -> Result<Vec<Candidate>> {
        let blank = |doc: &DocId| {
            Ok(Candidate { id: self.id(*doc), shape: self.shape(*doc)?, ..Candidate::default() })
        };
        let mut candidates = docs.iter().map(blank).collect::<Result<Vec<_>>>()?;
        let mut positions = Vec::new();
        for (place, clause) in clauses.iter().enumerate() {
            for term in clause.terms.iter().map(|term| FIELDS.term(clause.field, term)) {
                let index = self.reader.inverted_index(term.field())?;
                let Some(mut postings) =
                    index.read_postings(&term, IndexRecordOption::WithFreqsAndPositions)?
                else {
                    continue;
                };
                for (doc, candidate) in docs.iter().zip(&mut candidates) {
                    if postings.doc() > *doc || postings.seek(*doc) != *doc {
                        continue;
                    }
                    postings.positions(&mut positions);
                    if positions.iter().any(|passage| *passage as usize >= candidate.shape.lengths.len()) {
                        return Err(lacks("a passage"));
                    }
                    let occurrence = |passage: &u32| Occurrence { clause: place, passage: *passage as usize };
                    candidate.occurrences.extend(positions.iter().map(occurrence));
                }
            }
        }
        Ok(candidates)
    }

    /// The terms in `field` of the chunks that have not been deleted.
    pub fn terms(&self, field: Field) -> Result<Vec<String>> {
        let index = self.reader.inverted_index(field)?;
        let mut terms = Vec::new();
        let mut stream = index.terms().stream()?;
        while stream.advance() {
            if let Some(alive) = self.reader.alive_bitset() {
                let postings = index.read_postings_from_terminfo(stream.value(), IndexRecordOption::Basic)?;
                if postings.doc_freq_given_deletes(alive) == 0 {
                    continue;
                }
            }
            terms.push(String::from_utf8_lossy(stream.key()).into_owned());
        }
        Ok(terms)
    }
}
