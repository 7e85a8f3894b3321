//! How a chunk is laid out as a tantivy document.

use std::sync::LazyLock;

use reigner_library::index::{self as library, Chunk, EntityKey, Shape, identifier, vector};
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{Result, TantivyDocument, Term};

use crate::tokenizer;

/// The key of a text that has nothing to embed.
pub const NO_TEXT: u64 = 0;

pub static FIELDS: LazyLock<Fields> = LazyLock::new(Fields::new);

pub struct Fields {
    pub schema: Schema,
    pub entity: Field,
    /// An [`Owner`].
    pub owner: Field,
    pub number: Field,
    pub own_chunks: Field,
    /// The rest of the chunk's shape, as a list of numbers.
    pub shape: Field,
    /// The key of each of its texts to embed.
    pub embedded: Field,
    /// In an entity's first chunk: its id.
    pub id: Field,
    /// In an entity's first chunk: its raw file's path below the source folder.
    pub raw_name: Field,
    /// In an entity's first chunk: its stamp, and then its totals.
    pub summary: Field,
    /// A term for each of the entity's identifiers.
    identifiers: Field,
    pub file: Field,
    pub terms: [Field; library::Field::COUNT],
    /// As JSON.
    pub content: Field,
}

impl Fields {
    fn new() -> Self {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer(tokenizer::NAME)
            .set_index_option(IndexRecordOption::WithFreqsAndPositions);
        let terms = |field: library::Field| {
            TextOptions::default().set_indexing_options(indexing.clone().set_fieldnorms(field.has_lengths()))
        };
        let mut schema = Schema::builder();
        Self {
            entity: schema.add_u64_field("entity", INDEXED),
            owner: schema.add_u64_field("owner", FAST),
            number: schema.add_u64_field("number", INDEXED | FAST),
            own_chunks: schema.add_u64_field("own_chunks", FAST),
            shape: schema.add_u64_field("shape", FAST),
            embedded: schema.add_u64_field("embedded", FAST),
            id: schema.add_text_field("id", FAST),
            raw_name: schema.add_text_field("raw_name", FAST),
            summary: schema.add_u64_field("summary", FAST),
            identifiers: schema.add_text_field("identifiers", STRING),
            file: schema.add_text_field("file", STRING),
            terms: library::Field::ALL.map(|field| schema.add_text_field(field.name(), terms(field))),
            content: schema.add_text_field("content", STORED),
            schema: schema.build(),
        }
    }

    pub fn name(&self, field: Field) -> &str {
        self.schema.get_field_name(field)
    }

    pub fn term(&self, field: library::Field, term: &str) -> Term {
        Term::from_field_text(self.terms[field as usize], term)
    }

    pub fn identifier(&self, key: &str, value: &str) -> Term {
        Term::from_field_text(self.identifiers, &identifier(key, value))
    }

    pub fn document(&self, chunk: &Chunk) -> Result<TantivyDocument> {
        let mut document = TantivyDocument::new();
        document.add_u64(self.entity, chunk.id.entity.0);
        document.add_u64(self.owner, Owner::of(chunk).0);
        document.add_u64(self.number, chunk.id.number.into());
        document.add_u64(self.own_chunks, chunk.shape.own_chunks.into());
        encode_shape(&chunk.shape).for_each(|number| document.add_u64(self.shape, number.into()));
        if chunk.is_own() {
            for text in chunk.content.texts_to_embed() {
                document.add_u64(self.embedded, vector::key(&text).unwrap_or(NO_TEXT));
            }
        }
        if let Some(summary) = &chunk.summary {
            document.add_text(self.id, &summary.id);
            document.add_text(self.raw_name, &summary.name);
            document.add_u64(self.summary, summary.stamp);
            summary.totals.clone().numbers().for_each(|number| document.add_u64(self.summary, *number));
        }
        for (key, value) in &chunk.identifiers {
            document.add_text(self.identifiers, identifier(key, value));
        }
        document.add_text(self.file, &chunk.content.file);
        for (field, terms) in self.terms.iter().zip(&chunk.terms) {
            document.add_text(*field, terms);
        }
        document.add_text(self.content, serde_json::to_string(&chunk.content)?);
        // Thousands of documents may be waiting for tantivy's threads.
        document.shrink_to_fit();
        Ok(document)
    }
}

/// A chunk's entity in the high 62 bits, then a bit for `is_own` and a bit for `is_first`. It is one number because a
/// search reads it for every chunk that matches a word.
#[derive(Clone, Copy)]
pub struct Owner(pub u64);

impl Owner {
    fn of(chunk: &Chunk) -> Self {
        Self(chunk.id.entity.0 << 2 | u64::from(chunk.is_own()) << 1 | u64::from(chunk.id.number == 0))
    }

    pub fn entity(self) -> EntityKey {
        EntityKey(self.0 >> 2)
    }

    /// As [`Chunk::is_own`].
    pub fn is_own(self) -> bool {
        self.0 & 0b10 != 0
    }

    pub fn is_first(self) -> bool {
        self.0 & 0b01 != 0
    }
}

fn encode_shape(shape: &Shape) -> impl Iterator<Item = u32> {
    [shape.is_page.into(), shape.is_english.into(), shape.numbers, shape.recurrences]
        .into_iter()
        .chain(shape.lengths.concat())
}

pub fn decode_shape(own_chunks: u32, numbers: &[u32]) -> Option<Shape> {
    let ([is_page, is_english, numbers, recurrences], lengths) = numbers.split_first_chunk()?;
    let lengths = lengths.as_chunks().0.to_vec();
    let shape = Shape {
        own_chunks,
        is_page: *is_page == 1,
        is_english: *is_english == 1,
        numbers: *numbers,
        recurrences: *recurrences,
        lengths,
    };
    Some(shape).filter(|shape| !shape.lengths.is_empty())
}
