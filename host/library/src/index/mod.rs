//! What the library asks of a search engine.
//!
//! An engine keeps [`Chunk`]s, counts terms, and returns the best few hundred [`Candidate`]s for a [`Query`]. It never
//! sees raw text to analyse, and its scores are never shown, so every engine ends in the same ranking.

mod chunk;
mod query;
pub mod vector;

use std::any::Any;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::Arc;

use reigner_core::embed::Embedder;
use serde::{Deserialize, Serialize};

pub use self::chunk::{
    Chunk, ChunkId, Content, EntityKey, Excerpt, Field, LONG_DOCUMENT, Passage, Shape, Summary, Totals,
    identifier,
};
pub use self::query::{
    Boosts, Candidate, Candidates, Clause, Filter, Occurrence, Query, QueryVector, Spread,
};
use crate::Scope;

pub type Result<T, E = IndexError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    #[error("it has not been built")]
    Missing,
    #[error("it was built by another release, or for another entity path")]
    Outdated,
    #[error("it was built by a later release")]
    Later,
    /// Building the index again would mend this.
    #[error("{0}")]
    Damaged(String),
    /// The index cannot be written, as on a full or read-only disk. Building it again would not help.
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0}")]
    Embedding(String),
    /// A server is down or slow. The message names it.
    #[error("{0}")]
    Unavailable(String),
    /// The index's server answered with a failure. The message names it.
    #[error("{0}")]
    Refused(String),
    /// The store that it is built from could not be read.
    #[error(transparent)]
    Store(Box<crate::Error>),
}

impl IndexError {
    pub fn calls_for_rebuild(&self) -> bool {
        matches!(self, Self::Missing | Self::Outdated | Self::Damaged(_))
    }
}

impl From<crate::Error> for IndexError {
    fn from(error: crate::Error) -> Self {
        Self::Store(Box::new(error))
    }
}

/// Whether a lower-case `word` is a stop word of `language`, which is an ISO 639-3 code.
pub type StopWords = fn(language: &str, word: &str) -> bool;

/// A search index. All of it is derived from the store, so it can always be built again.
pub trait Index: Send + Sync {
    /// The local folder that belongs to this index. For one on a server, it holds only this machine's caches.
    fn folder(&self) -> &Path;

    /// Where it is, for people, if that is on a server that other machines use too.
    fn server(&self) -> Option<String> {
        None
    }

    /// Snowball's lists, which search engines ship.
    fn stop_words(&self) -> StopWords;

    /// The last commit. Every search calls this, so it must be cheap when nothing has changed.
    fn snapshot(&self) -> Result<Arc<dyn Snapshot>>;

    /// Waits for other writers of the index, and keeps them out until the result is dropped.
    fn lock(&self) -> Result<Box<dyn Any>>;

    /// As [`Self::lock`], but gives `None` instead of waiting. Only an index on a server is asked.
    fn try_lock(&self) -> Result<Option<Box<dyn Any>>> {
        self.lock().map(Some)
    }

    /// Commits all of `changes` or none. The caller holds the lock, unless the target is memory.
    fn update(&self, target: Target, changes: &dyn Changes) -> Result<Arc<dyn Snapshot>>;

    /// Erases every trace of the chunks that were removed, their vectors included. The caller holds the lock.
    fn purge(&self) -> Result<()>;

    /// The vectors of the embedding model with this id, if it has any here. The index itself may be out of date.
    fn vectors(&self, model: &str) -> Result<Option<vector::Source>>;

    /// Takes from `source` each vector of `model` that the last commit lacks. The caller holds the lock.
    fn copy_vectors(&self, model: &str, source: &vector::Source) -> Result<()>;

    /// Deletes the vectors of every embedding model but the one with this id.
    fn keep_only_model(&self, model: &str) -> Result<()>;
}

/// What an update is applied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    LastCommit,
    /// An empty index, which replaces the stored one.
    New,
    /// An empty index that only this process sees. An index on a server is never asked for one.
    Memory,
}

/// Takes chunks, from any thread.
pub type Sink<'a> = &'a (dyn Fn(&Chunk) -> Result<()> + Sync);

/// The entities that one update removes and adds. One that has changed is removed and then added.
pub trait Changes {
    fn removed(&self) -> &[EntityKey];
    fn added_count(&self) -> usize;
    /// Makes the new chunks one at a time, so that they are never all in memory.
    fn write(&self, sink: Sink<'_>) -> Result<Commit>;
}

/// What the library records with each update.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Commit {
    /// Says how the chunks were made. An index with another layout is built again.
    pub layout: String,
    /// The revision of the store that the index matches.
    pub revision: String,
    pub totals: Totals,
}

/// One commit, open for reading. No count or result includes a chunk that has been removed.
///
/// Each call may be a round trip to a server, so those that a search would repeat take a list.
pub trait Snapshot: Send + Sync {
    fn commit(&self) -> &Commit;

    /// Whether a later commit may have taken chunks from under this one, so that what was read of it is incomplete.
    fn is_superseded(&self) -> Result<bool> {
        Ok(false)
    }

    /// This commit as it would be had every entity outside `scope` been removed, totals included. Each scoped search
    /// calls this on the whole snapshot, so it must be cheap for a scope that was used lately.
    fn within(&self, scope: &Scope) -> Result<Arc<dyn Snapshot>>;

    /// The entities that pass `filter`, in any order.
    fn entities(&self, filter: &Filter) -> Result<Vec<Summary>>;

    /// The names of the artifacts, over all entities.
    fn files(&self) -> Result<BTreeSet<String>>;

    /// How many distinct terms [`Field::Words`] has, if the engine can tell.
    fn vocabulary(&self) -> Result<Option<usize>>;

    /// For each term, how many chunks have it in its field.
    fn frequencies(&self, terms: &[(Field, &str)]) -> Result<Vec<u64>>;

    /// For each list of terms, one [`Spread`] for each entity that passes `filter` and has any of them in one of its own
    /// chunks.
    fn spreads(&self, wanted: &[(Field, &[String])], filter: &Filter) -> Result<Vec<Vec<Spread>>>;

    fn candidates(&self, query: &Query<'_>) -> Result<Candidates>;

    fn contents(&self, chunks: &[ChunkId]) -> Result<Vec<Content>>;

    /// For one of the last candidates. An engine on a server fetches their contents with them.
    fn content(&self, chunk: ChunkId) -> Result<Content> {
        Ok(self.contents(&[chunk])?.swap_remove(0))
    }

    /// Makes and keeps the vectors that are missing. If `dimensions` is given, one of another length is missing too.
    fn embed(&self, embedder: &dyn Embedder, dimensions: Option<usize>) -> Result<()>;
}
