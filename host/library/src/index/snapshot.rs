//! One commit of the index, open for reading. It takes no lock and writes nothing.

use std::collections::{BTreeSet, HashMap};

use tantivy::postings::Postings;
use tantivy::schema::{Field, IndexRecordOption, Value};
use tantivy::{DocSet, SegmentReader, TERMINATED, TantivyDocument, TantivyError, Term};

use super::build::Fields;
use super::{Basis, Result};
use crate::entry::Passage;

/// Passages are numbered across segments, deleted ones included. Entities and leaves are numbered too.
pub struct Snapshot {
    pub(super) basis: Basis,
    pub(super) fields: Fields,
    /// Each with the number of its first passage.
    segments: Vec<(usize, SegmentReader)>,
    pub(super) entities: Vec<Entity>,
    pub(super) leaves: Vec<Leaf>,
    /// `None` for a deleted passage.
    pub(super) rows: Vec<Option<Row>>,
}

pub(super) struct Entity {
    pub id: String,
    stamp: u64,
    /// Its first passage, which carries its names.
    pub first: usize,
}

/// What can be a hit only once: a page or, where there are no pages, a passage.
pub(super) struct Leaf {
    pub entity: usize,
    pub secondary: bool,
    pub paged: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub leaf: usize,
    pub place: u64,
}

impl Snapshot {
    pub(super) fn open(index: &tantivy::Index) -> Result<Self> {
        let meta = index.load_metas()?;
        let (schema, fields) = Fields::schema();
        if meta.schema != schema {
            return Err(TantivyError::SchemaError("it has other fields".to_owned()));
        }
        let basis = serde_json::from_str(meta.payload.as_deref().unwrap_or_default())?;
        let (mut segments, mut entities, mut leaves, mut rows) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut entity_numbers, mut leaf_numbers) = (HashMap::new(), HashMap::new());
        for segment in meta.segments {
            let reader = SegmentReader::open(&index.segment(segment))?;
            let columns = reader.fast_fields();
            let ids = columns.str("entity")?.ok_or_else(|| damaged("an entity column"))?;
            let mut names = Vec::new();
            let mut stream = ids.dictionary().stream()?;
            while stream.advance() {
                names.push(String::from_utf8_lossy(stream.key()).into_owned());
            }
            let column = |name: &str| -> Result<Vec<u64>> {
                let mut values = vec![0; reader.max_doc() as usize];
                columns.u64(name)?.first_or_default_col(0).get_range(0, &mut values);
                Ok(values)
            };
            let (stamps, numbers, places) = (column("stamp")?, column("leaf")?, column("place")?);
            let (secondary, paged) = (column("secondary")?, column("paged")?);

            let base = rows.len();
            rows.resize(base + reader.max_doc() as usize, None);
            let mut known = vec![None; names.len()];
            for doc in reader.doc_ids_alive() {
                let at = doc as usize;
                let name = ids.ords().first(doc).map(|name| name as usize).filter(|name| *name < names.len());
                let name = name.ok_or_else(|| damaged("an entity"))?;
                let entity = *known[name].get_or_insert_with(|| {
                    *entity_numbers.entry(names[name].clone()).or_insert_with(|| {
                        entities.push(Entity {
                            id: names[name].clone(),
                            stamp: stamps[at],
                            first: base + at,
                        });
                        entities.len() - 1
                    })
                });
                if places[at] == 0 {
                    entities[entity].first = base + at;
                }
                let leaf = *leaf_numbers.entry((entity, numbers[at])).or_insert_with(|| {
                    leaves.push(Leaf { entity, secondary: secondary[at] != 0, paged: paged[at] != 0 });
                    leaves.len() - 1
                });
                rows[base + at] = Some(Row { leaf, place: places[at] });
            }
            segments.push((base, reader));
        }
        Ok(Self { basis, fields, segments, entities, leaves, rows })
    }

    pub fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    pub(super) fn stamps(&self) -> impl Iterator<Item = (&str, u64)> {
        self.entities.iter().map(|entity| (entity.id.as_str(), entity.stamp))
    }

    /// Calls `found` with each live passage that has `term`, and how often it has it.
    pub(super) fn postings(
        &self,
        field: Field,
        term: &str,
        mut found: impl FnMut(usize, Row, u32),
    ) -> Result<()> {
        let term = Term::from_field_text(field, term);
        for (base, reader) in &self.segments {
            let postings =
                reader.inverted_index(field)?.read_postings(&term, IndexRecordOption::WithFreqs)?;
            let Some(mut postings) = postings else { continue };
            while postings.doc() != TERMINATED {
                let passage = base + postings.doc() as usize;
                if let Some(Some(row)) = self.rows.get(passage) {
                    found(passage, *row, postings.term_freq());
                }
                postings.advance();
            }
        }
        Ok(())
    }

    /// The terms that live passages have in `field`.
    pub(super) fn terms(&self, field: Field) -> Result<BTreeSet<String>> {
        let mut terms = BTreeSet::new();
        for (_, reader) in &self.segments {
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

    /// How many terms each passage has in `field`.
    pub(super) fn lengths(&self, field: Field) -> Result<Vec<f32>> {
        let mut lengths = Vec::with_capacity(self.rows.len());
        for (_, reader) in &self.segments {
            let norms = reader.get_fieldnorms_reader(field)?;
            lengths.extend((0..reader.max_doc()).map(|doc| norms.fieldnorm(doc) as f32));
        }
        Ok(lengths)
    }

    pub(super) fn passage(&self, number: usize) -> Result<Passage> {
        let segment = self.segments.iter().rfind(|(base, _)| *base <= number);
        let (base, reader) = segment.ok_or_else(|| damaged("a segment"))?;
        let document: TantivyDocument = reader.get_store_reader(1)?.get((number - base) as u32)?;
        let stored = document.get_first(self.fields.passage).and_then(|value| value.as_str());
        Ok(serde_json::from_str(stored.ok_or_else(|| damaged("a passage"))?)?)
    }
}

fn damaged(what: &str) -> TantivyError {
    TantivyError::InternalError(format!("it lacks {what}"))
}
