//! What an index holds.

use std::collections::BTreeSet;
use std::ops::Range;

use reigner_core::files::sha256;
use reigner_core::schema::Identifiers;
use reigner_core::search::HitTable;
use serde::{Deserialize, Serialize};

/// A document of at least this many chunks is long enough to have words that recur through it.
pub const LONG_DOCUMENT: u32 = 8;
/// In bytes. Only the opening words of a page are embedded, since all of it would take several times as long.
const EMBEDDED_OF_A_PAGE: usize = 600;

/// A kind of term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Words,
    /// Two neighbouring words, or all the parts of an identifier.
    Pairs,
    /// The words and pairs of the headings on a page.
    PageHeadings,
    /// The same, for text that has no pages.
    SectionHeadings,
    /// The words and pairs of a document's names. Only its first chunk has these.
    Names,
    /// Every word of an artifact that an extractor wrote. `Words` leaves out what it copied from the document.
    SectionWords,
}

impl Field {
    pub const COUNT: usize = 6;
    /// In the order of every array that has an item for each field.
    pub const ALL: [Self; Self::COUNT] = [
        Self::Words,
        Self::Pairs,
        Self::PageHeadings,
        Self::SectionHeadings,
        Self::Names,
        Self::SectionWords,
    ];

    /// Whether an engine's BM25 allows for a chunk's length in this field. Storing lengths slows indexing for each
    /// distinct term, and most distinct terms are in `Pairs`. Ranking the candidates still allows for their lengths.
    pub fn has_lengths(self) -> bool {
        self != Self::Pairs
    }

    /// What an engine stores it under.
    pub fn name(self) -> &'static str {
        match self {
            Self::Words => "Words",
            Self::Pairs => "Pairs",
            Self::PageHeadings => "PageHeadings",
            Self::SectionHeadings => "SectionHeadings",
            Self::Names => "Names",
            Self::SectionWords => "SectionWords",
        }
    }
}

/// The term under which an engine stores one of an entity's identifiers, for a filter to match whole or by a prefix.
/// Neither a key nor a value can have a NUL in it, since each is part of a path.
pub fn identifier(key: &str, value: &str) -> String {
    format!("{key}\0{value}")
}

/// A hash of an entity's id, which is cheaper to read and compare than the id. Its two highest bits are zero, so an
/// engine can store it with two flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityKey(pub u64);

impl EntityKey {
    pub fn of(id: &str) -> Self {
        Self(u64::from_str_radix(&sha256(id.as_bytes())[..16], 16).unwrap_or_default() >> 2)
    }

    pub fn first_chunk(self) -> ChunkId {
        ChunkId { entity: self, number: 0 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChunkId {
    pub entity: EntityKey,
    /// From 0 in each entity.
    pub number: u32,
}

/// What is scored as a whole: the passages of a page or of a short section, or else one passage.
#[derive(Debug, Default)]
pub struct Chunk {
    pub id: ChunkId,
    /// As [`Summary::name`], which is what a scope matches.
    pub name: String,
    pub identifiers: Identifiers,
    /// For each field, a line for each passage. Each term in a line is followed by a space.
    pub terms: [String; Field::COUNT],
    pub shape: Shape,
    pub content: Content,
    /// Only an entity's first chunk has one.
    pub summary: Option<Summary>,
}

impl Chunk {
    /// Whether it has the document's own words, and not an extractor's.
    pub fn is_own(&self) -> bool {
        self.id.number < self.shape.own_chunks
    }
}

/// What ranking needs to know of a chunk, whatever the query.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Shape {
    /// How many of its entity's chunks are the document's own words. They come first, and an extractor wrote the rest.
    pub own_chunks: u32,
    pub is_page: bool,
    pub is_english: bool,
    /// How many of its words are numbers.
    pub numbers: u32,
    /// For a page, how many times the figures of its tables are on other pages of its document.
    pub recurrences: u32,
    /// For each passage, how many terms each field has.
    pub lengths: Vec<[u32; Field::COUNT]>,
}

impl Shape {
    /// How many terms the whole chunk has in `field`.
    pub fn length(&self, field: Field) -> u32 {
        self.lengths.iter().map(|passage| passage[field as usize]).sum()
    }
}

/// What a hit shows of a chunk.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Content {
    pub entity: String,
    /// The artifact's name in its entity.
    pub file: String,
    /// The raw file.
    pub source: String,
    /// The entity's stamp in the store when it was indexed.
    pub stamp: u64,
    pub page: Option<u32>,
    pub page_label: Option<String>,
    pub passages: Vec<Passage>,
    /// In an entity's first chunk: the terms of each name that the document goes by.
    pub aliases: Vec<BTreeSet<String>>,
}

/// What is matched and shown as a whole.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Passage {
    pub body: Excerpt,
    /// What is needed to read it: its page's opening, and each table's caption and header.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leads: Vec<Excerpt>,
    pub headings: Vec<String>,
    /// The tables that it has rows of, and the characters of the artifact that each takes up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<(HitTable, Range<usize>)>,
    /// Whether it starts inside a paragraph or a table.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub starts_inside: bool,
    /// Whether it ends inside one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ends_inside: bool,
}

/// Some of an artifact's text.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Excerpt {
    /// With the white space after it, so that it touches an excerpt that follows.
    pub text: String,
    /// Where it starts, in characters.
    pub offset: usize,
    /// The line that it starts on, from 1.
    pub line: usize,
}

impl Content {
    /// The texts to embed for one of a document's own chunks: one for a page, or else one for each passage.
    pub fn texts_to_embed(&self) -> Vec<String> {
        let with_context = |passage: &Passage| {
            let excerpts = passage.leads.iter().chain([&passage.body]);
            let text = Vec::from_iter(excerpts.map(|excerpt| excerpt.text.trim_end())).join("\n");
            match passage.headings.last() {
                Some(title) if !text.contains(title) => format!("{title}\n{text}"),
                _ => text,
            }
        };
        match self.page {
            Some(_) => self.passages.iter().take(1).map(|first| opening_words(&first.body.text)).collect(),
            None => self.passages.iter().map(with_context).collect(),
        }
    }
}

/// Leaves out a table's figures, which would take most of the room and mean little to a model.
fn opening_words(text: &str) -> String {
    let mut length = 0;
    let fits = |word: &&str| {
        length += word.len() + 1;
        length <= EMBEDDED_OF_A_PAGE + word.len()
    };
    let words = text.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
    words.take_while(fits).collect::<Vec<_>>().join(" ")
}

/// What the index knows of one entity as a whole.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Summary {
    pub id: String,
    /// Its raw file's path below the source folder. Empty if that is not known.
    pub name: String,
    /// Its stamp in the store when it was indexed.
    pub stamp: u64,
    pub totals: Totals,
}

/// The statistics of some entities. An engine's own would count removed chunks, and so depend on its history.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Totals {
    pub entities: u64,
    pub chunks: u64,
    pub own_chunks: u64,
    /// How many of those are pages.
    pub own_pages: u64,
    pub passages: u64,
    /// A bit for each language that a document is in.
    pub languages: u64,
    /// For each field, how many terms it has.
    pub terms: [u64; Field::COUNT],
    /// For each field, how many chunks have any.
    pub chunks_with: [u64; Field::COUNT],
    /// For each field, how many passages have any.
    pub passages_with: [u64; Field::COUNT],
}

impl Totals {
    /// In a field without lengths, each chunk's is 1.
    pub fn mean_chunk_length(&self, field: Field) -> f32 {
        if field.has_lengths() {
            mean(self.terms[field as usize], self.chunks_with[field as usize])
        } else {
            1.0
        }
    }

    pub fn mean_passage_length(&self, field: Field) -> f32 {
        mean(self.terms[field as usize], self.passages_with[field as usize])
    }

    /// Takes in the statistics of other entities.
    pub fn merge(&mut self, mut other: Self) {
        let languages = self.languages | other.languages;
        self.numbers().zip(other.numbers()).for_each(|(sum, more)| *sum += *more);
        self.languages = languages;
    }

    /// Every number, in a fixed order, for an engine to store and restore.
    pub fn numbers(&mut self) -> impl Iterator<Item = &mut u64> {
        [
            &mut self.entities,
            &mut self.chunks,
            &mut self.own_chunks,
            &mut self.own_pages,
            &mut self.passages,
            &mut self.languages,
        ]
        .into_iter()
        .chain(&mut self.terms)
        .chain(&mut self.chunks_with)
        .chain(&mut self.passages_with)
    }
}

fn mean(terms: u64, count: u64) -> f32 {
    (terms as f32 / count.max(1) as f32).max(1.0)
}
