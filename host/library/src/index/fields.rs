//! How an entity's entries are laid out as tantivy documents.

use tantivy::TantivyDocument;
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};

use super::row::{Row, Totals, leaves};
use super::{Result, vectors};
use crate::entry::Entry;
use crate::language::Language;

/// One tantivy document is one [`Entry`].
#[derive(Clone, Copy)]
pub struct Fields {
    pub entity: Field,
    row: Field,
    /// On an entity's first passage: its stamp, then its [`Totals`].
    summary: Field,
    /// Of the text that is embedded for it, or 0 if there is none.
    gist: Field,
    pub file: Field,
    pub words: Field,
    pub pairs: Field,
    /// All of a leaf's, on its first passage.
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
            row: schema.add_u64_field("row", FAST),
            summary: schema.add_u64_field("summary", FAST),
            gist: schema.add_u64_field("gist", FAST),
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

    pub fn documents(
        &self,
        id: &str,
        stamp: u64,
        totals: &Totals,
        language: Language,
        entries: &[Entry],
    ) -> Result<Vec<TantivyDocument>> {
        let in_leaves = leaves(entries).flat_map(|leaf| leaf.iter().map(move |entry| (leaf, entry)));
        let document = |((leaf, entry), row): ((&[Entry], &Entry), Row)| {
            let mut document = TantivyDocument::new();
            document.add_text(self.entity, id);
            document.add_u64(self.row, row.0);
            document.add_u64(
                self.gist,
                if vectors::has_gist(row) { vectors::key(&vectors::gist(&entry.passage)) } else { 0 },
            );
            if row.place() == 0 {
                [stamp]
                    .into_iter()
                    .chain(totals.to_numbers())
                    .for_each(|number| document.add_u64(self.summary, number));
            }
            if row.back() == 0 {
                leaf.iter().for_each(|entry| document.add_text(self.headings, &entry.headings.text));
            }
            document.add_text(self.file, &entry.passage.file);
            document.add_text(self.words, &entry.words.text);
            document.add_text(self.pairs, &entry.pairs.text);
            document.add_text(self.names, &entry.names.text);
            document.add_text(self.section_words, &entry.section_words.text);
            document.add_text(self.passage, serde_json::to_string(&entry.passage)?);
            Ok(document)
        };
        in_leaves.zip(Row::of(entries, language)).map(document).collect()
    }
}
