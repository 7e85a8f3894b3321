//! Writes entries into tantivy, for the entities whose folders differ from what it holds.

use std::cell::LazyCell;
use std::collections::HashMap;

use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{IndexWriter, TantivyDocument, TantivyError, Term};

use super::{Basis, Index, Result, Snapshot};
use crate::entry::{Entry, entries};
use crate::failpoint::step;
use crate::words::Analyzer;

const WRITER_MEMORY: usize = 32 << 20;
/// How many entities share one analyzer, whose memory grows with each new word.
const BATCH: usize = 200;

/// One tantivy document is one [`Entry`].
#[derive(Clone, Copy)]
pub struct Fields {
    pub entity: Field,
    pub stamp: Field,
    pub leaf: Field,
    /// The entry's place in its entity, from 0.
    pub place: Field,
    pub secondary: Field,
    pub paged: Field,
    pub file: Field,
    pub words: Field,
    pub pairs: Field,
    pub headings: Field,
    pub names: Field,
    pub section_words: Field,
    pub passage: Field,
}

impl Fields {
    pub fn schema() -> (Schema, Self) {
        let indexing = TextFieldIndexing::default().set_tokenizer("whitespace");
        let terms = TextOptions::default()
            .set_indexing_options(indexing.set_index_option(IndexRecordOption::WithFreqs));
        let mut schema = Schema::builder();
        let fields = Self {
            entity: schema.add_text_field("entity", STRING | FAST),
            stamp: schema.add_u64_field("stamp", FAST),
            leaf: schema.add_u64_field("leaf", FAST),
            place: schema.add_u64_field("place", FAST),
            secondary: schema.add_u64_field("secondary", FAST),
            paged: schema.add_u64_field("paged", FAST),
            file: schema.add_text_field("file", STRING),
            words: schema.add_text_field("words", terms.clone()),
            pairs: schema.add_text_field("pairs", terms.clone()),
            headings: schema.add_text_field("headings", terms.clone()),
            names: schema.add_text_field("names", terms.clone()),
            section_words: schema.add_text_field("section_words", terms),
            passage: schema.add_text_field("passage", STORED),
        };
        (schema.build(), fields)
    }

    fn document(&self, id: &str, stamp: u64, place: u64, entry: &Entry) -> Result<TantivyDocument> {
        let mut document = TantivyDocument::new();
        document.add_text(self.entity, id);
        document.add_u64(self.stamp, stamp);
        document.add_u64(self.leaf, entry.leaf);
        document.add_u64(self.place, place);
        document.add_u64(self.secondary, entry.secondary.into());
        document.add_u64(self.paged, entry.passage.page.is_some().into());
        document.add_text(self.file, &entry.passage.file);
        document.add_text(self.words, &entry.words);
        document.add_text(self.pairs, &entry.pairs);
        document.add_text(self.headings, &entry.headings);
        document.add_text(self.names, &entry.names);
        document.add_text(self.section_words, &entry.section_words);
        document.add_text(self.passage, serde_json::to_string(&entry.passage)?);
        Ok(document)
    }
}

/// Makes `target`, which holds `before`, match the entity folders, in one commit.
pub fn level(index: &Index, target: &tantivy::Index, before: Option<&Snapshot>, basis: &Basis) -> Result<()> {
    let unreadable = |error: crate::Error| TantivyError::SystemError(error.to_string());
    let shelf = index.store.open().map_err(unreadable)?;
    let mut gone: HashMap<&str, u64> = before.into_iter().flat_map(Snapshot::stamps).collect();
    let ids = shelf.entities().map_err(unreadable)?;
    let stamped = ids.iter().map(|id| (id.as_str(), shelf.stamp(id)));
    let changed: Vec<(&str, u64)> = stamped.filter(|(id, stamp)| gone.remove(id) != Some(*stamp)).collect();
    if changed.is_empty() && gone.is_empty() && before.is_some_and(|before| before.basis == *basis) {
        return Ok(());
    }
    tracing::debug!(target: "library", "indexing {} entities, dropping {}", changed.len(), gone.len());

    let fields = Fields::schema().1;
    step()?;
    let mut writer: IndexWriter = target.writer_with_num_threads(1, WRITER_MEMORY)?;
    // A killed writer's files could have the names that this one is about to use.
    writer.garbage_collect_files().wait()?;
    if before.is_some() {
        for id in gone.keys().chain(changed.iter().map(|(id, _)| id)) {
            writer.delete_term(Term::from_field_text(fields.entity, id));
        }
    }
    let inherited = LazyCell::new(|| index.inherited_sources());
    for batch in changed.chunks(BATCH) {
        let mut analyzer = Analyzer::new();
        for &(id, stamp) in batch {
            let entries = entries(&shelf, id, inherited.get(&index.store.hit_id(id)), &mut analyzer);
            for (place, entry) in (0..).zip(&entries) {
                if let Err(error) = writer.add_document(fields.document(id, stamp, place, entry)?) {
                    // That error says only that the worker died. Joining it gives the cause.
                    return Err(writer.prepare_commit().err().unwrap_or(error));
                }
            }
        }
    }
    step()?;
    let mut commit = writer.prepare_commit()?;
    commit.set_payload(&serde_json::to_string(basis)?);
    step()?;
    commit.commit()?;
    step()?;
    writer.wait_merging_threads()
}
