//! How chunks and vectors are laid out as OpenSearch documents. `index.json` has the types of their fields.

use std::collections::BTreeMap;

use reigner_library::index::{Chunk, ChunkId, Content, EntityKey, Field, Shape, Spread, identifier};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::scope;

/// What a chunk and its vectors both have, so that one filter finds or deletes them all.
#[derive(Clone, Deserialize, Serialize)]
pub struct Labels {
    pub generation: u64,
    pub entity: i64,
    pub chunk: i64,
    /// What a scope's globs are matched against.
    paths: Vec<String>,
    identifiers: Vec<String>,
    file: String,
}

#[derive(Serialize)]
pub struct NewChunk<'a> {
    kind: &'static str,
    #[serde(flatten)]
    pub labels: Labels,
    /// Only a document's own chunks have one. Counting the matches for each value gives the [`Spread`]s.
    #[serde(skip_serializing_if = "Option::is_none")]
    spread: Option<String>,
    #[serde(flatten)]
    first: Option<First>,
    terms: BTreeMap<&'static str, &'a str>,
    shape: &'a Shape,
    content: &'a Content,
}

/// What only an entity's first chunk has.
#[derive(Serialize)]
struct First {
    is_first: bool,
    /// As JSON, in a column, so that listing the entities reads no chunk's text.
    summary: String,
    /// The numbers of its totals by their places, for OpenSearch to add up.
    totals: BTreeMap<usize, u64>,
    languages: u64,
}

/// What ranking needs of a chunk.
#[derive(Deserialize)]
pub struct StoredChunk {
    entity: i64,
    pub chunk: i64,
    pub terms: BTreeMap<String, String>,
    pub shape: Shape,
    /// Few candidates become hits, so this is parsed later or never.
    pub content: Box<RawValue>,
}

/// The vector of one of a chunk's texts to embed.
#[derive(Deserialize, Serialize)]
pub struct Vector {
    #[serde(flatten)]
    pub labels: Labels,
    /// The text's place among those of the chunk.
    pub place: usize,
    /// The text's key.
    pub text: i64,
    pub model: String,
    pub dimensions: usize,
    /// Quantized, in Base64.
    pub vector: String,
}

impl<'a> NewChunk<'a> {
    pub fn new(chunk: &'a Chunk, generation: u64) -> Self {
        let Chunk { id, shape, content, .. } = chunk;
        let labels = Labels {
            generation,
            entity: entity_key(id.entity),
            chunk: chunk_key(*id),
            paths: scope::paths(&chunk.name),
            identifiers: chunk.identifiers.iter().map(|(key, value)| identifier(key, value)).collect(),
            file: content.file.clone(),
        };
        let first = chunk.summary.as_ref().map(|summary| First {
            is_first: true,
            summary: json!(summary).to_string(),
            totals: summary.totals.clone().numbers().map(|number| *number).enumerate().collect(),
            languages: summary.totals.languages,
        });
        let spread = || format!("{:x} {:x} {:x}", id.entity.0, shape.own_chunks, u8::from(id.number == 0));
        let terms = Field::ALL.into_iter().map(|field| (field.name(), &*chunk.terms[field as usize]));
        Self {
            kind: "chunk",
            labels,
            spread: chunk.is_own().then(spread),
            first,
            terms: terms.filter(|(_, terms)| terms.contains(' ')).collect(),
            shape,
            content,
        }
    }

    /// Sending a document again, after a failure, replaces it.
    pub fn id(&self) -> String {
        format!("{:x}.{:x}", self.labels.generation, self.labels.chunk)
    }
}

impl StoredChunk {
    pub fn id(&self) -> ChunkId {
        let entity = EntityKey(self.entity.cast_unsigned());
        ChunkId { entity, number: (self.chunk - self.entity) as u32 }
    }
}

/// OpenSearch's numbers are signed.
pub fn entity_key(entity: EntityKey) -> i64 {
    entity.0.cast_signed()
}

/// Entities' keys are hashes, which lie so far apart that each one's chunks fit after it.
pub fn chunk_key(chunk: ChunkId) -> i64 {
    entity_key(chunk.entity) + i64::from(chunk.number)
}

/// What `matches` chunks with this `spread` add to their entity's.
pub fn parse_spread(spread: &str, matches: u32) -> Option<Spread> {
    let mut numbers = spread.split(' ').map(|number| u64::from_str_radix(number, 16).ok());
    let entity = EntityKey(numbers.next()??);
    let own_chunks = numbers.next()?? as u32;
    Some(Spread { entity, own_chunks, matches, is_in_first: numbers.next()?? == 1 })
}

pub fn chunks() -> Value {
    json!({ "term": { "kind": "chunk" } })
}

pub fn first_chunks() -> Value {
    json!({ "term": { "is_first": true } })
}
