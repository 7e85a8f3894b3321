//! What an index is asked, and what it answers. All of it is plain data.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::chunk::{ChunkId, EntityKey, Field, Shape};

/// Which part of the library to search. The engine applies it before it picks the best.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// An entity must match one value of every key. A value that ends in `*` is a prefix.
    pub identifiers: BTreeMap<String, Vec<String>>,
    /// Only the artifacts that have this name.
    pub file: Option<String>,
}

/// Asks for the `limit` chunks with the best BM25 over the clauses, times their entity's boost.
///
/// It also asks for the `unboosted_limit` best without the boosts. With a vector, it asks in the same way for the
/// chunks that are nearest to that.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    pub clauses: &'a [Clause],
    pub filter: &'a Filter,
    pub boosts: &'a Boosts,
    pub vector: Option<&'a QueryVector>,
    pub limit: usize,
    pub unboosted_limit: usize,
}

/// One word or pair of a query, in one field.
#[derive(Clone, Debug)]
pub struct Clause {
    pub field: Field,
    /// Its term in each language of the library. No chunk has more than one of them.
    pub terms: Vec<String>,
    /// This includes the term's IDF, so the engine adds none.
    pub weight: f32,
}

/// What each entity's scores are multiplied by. No boost is above 1.
#[derive(Clone, Debug)]
pub struct Boosts {
    pub entities: FxHashMap<EntityKey, f32>,
    pub others: f32,
}

impl Boosts {
    pub fn of(&self, entity: EntityKey) -> f32 {
        self.entities.get(&entity).copied().unwrap_or(self.others)
    }
}

impl Default for Boosts {
    fn default() -> Self {
        Self { entities: FxHashMap::default(), others: 1.0 }
    }
}

#[derive(Clone, Debug)]
pub struct QueryVector {
    /// The id of the embedding model.
    pub model: String,
    /// Of length 1.
    pub vector: Vec<f32>,
}

#[derive(Debug, Default)]
pub struct Candidates {
    /// Each chunk once, in any order.
    pub best: Vec<Candidate>,
    /// How many chunks pass the filter and match a clause.
    pub matches: usize,
}

/// A chunk, and what it has of the query.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub id: ChunkId,
    pub shape: Shape,
    /// One for each time that a clause's term occurs, sorted.
    pub occurrences: Vec<Occurrence>,
    /// The cosine of the query's vector with that of each of the chunk's texts to embed, where both exist.
    pub similarities: Vec<Option<f32>>,
}

impl Candidate {
    /// Whether a clause's term occurs in a passage. Both are given by their places.
    pub fn has(&self, clause: usize, passage: usize) -> bool {
        self.occurrences.binary_search(&Occurrence { clause, passage }).is_ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occurrence {
    /// The clause's place in the query.
    pub clause: usize,
    /// The passage's place in the chunk.
    pub passage: usize,
}

/// How much of one document has a term.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spread {
    pub entity: EntityKey,
    pub own_chunks: u32,
    /// How many of those have the term.
    pub matches: u32,
    pub is_in_first: bool,
}
