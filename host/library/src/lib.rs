//! Entities, passages, ranking and the retrieval tools. Internal.
//!
//! The [`store::Store`] is the truth. The [`index::Index`] is derived from it, and can always be thrown away.

mod contents;
mod drew_on;
mod error;
mod evidence;
mod failpoint;
mod health;
pub mod index;
mod indexing;
mod language;
mod listing;
mod manifest;
mod originals;
mod passages;
pub mod python;
mod scope;
mod scoped;
mod search;
pub mod store;
mod tools;
mod traces;
mod words;
pub mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use reigner_core::embed::{Embedder, Reranker};
use reigner_core::schema::Schema;
use reigner_core::search::Hits;
use reigner_core::tool::Tool;

pub use crate::contents::{Artifact, ArtifactKind};
pub use crate::error::Error;
pub use crate::health::{IndexCounts, IndexHealth, IndexState};
use crate::index::{Filter, Index};
use crate::indexing::Indexer;
pub use crate::listing::{DocumentStatus, ListedDocument, ListingCache};
pub use crate::manifest::{Manifest, SourceInfo, TextInfo, Traces, Untraced};
use crate::originals::Originals;
use crate::python::PythonIndex;
pub use crate::scope::{Patterns, Scope, and_folders};
use crate::scoped::ScopedIndexer;
pub use crate::search::MAX_TOP_K;
use crate::store::{FolderStore, Reader, SharedStore, Store, UnreadFile};

/// A store of entities and its index. Clones share the open index.
#[derive(Clone)]
pub struct Library {
    pub reader: Reader,
    originals: Arc<Originals>,
    indexer: ScopedIndexer,
    embedder: Option<Arc<dyn Embedder>>,
    reranker: Option<Arc<dyn Reranker>>,
}

impl Library {
    /// The entities in the folder `artifacts`. `index_path` is the setting of that name. Touches nothing on disk.
    pub fn new(artifacts: PathBuf, index_path: &Path, schema: Arc<Schema>, index: Arc<dyn Index>) -> Self {
        let store = FolderStore::new(artifacts, schema.entity_path.keys().len());
        Self::on(Arc::new(store), index_path, schema, index)
    }

    /// As [`Self::new`], with the entities in any store.
    pub fn on(store: Arc<dyn Store>, index_path: &Path, schema: Arc<Schema>, index: Arc<dyn Index>) -> Self {
        let reader = Reader::new(store, schema, Some(PythonIndex::new(index_path)));
        let indexer = ScopedIndexer::new(Indexer::new(reader.clone(), index));
        Self { reader, originals: Arc::default(), indexer, embedder: None, reranker: None }
    }

    /// Searches by meaning too.
    #[must_use]
    pub fn with_embedder(self, embedder: Arc<dyn Embedder>) -> Self {
        Self { embedder: Some(embedder), ..self }
    }

    /// Has a model order the best passages of each search.
    #[must_use]
    pub fn with_reranker(self, reranker: Arc<dyn Reranker>) -> Self {
        Self { reranker: Some(reranker), ..self }
    }

    pub fn artifact_tools(&self) -> Vec<Arc<dyn Tool>> {
        tools::artifact_tools(self)
    }

    pub fn search_tools(&self) -> Vec<Arc<dyn Tool>> {
        tools::search_tools(self)
    }

    /// The best passages for the words of `query`, at most [`MAX_TOP_K`] of them.
    pub fn search(&self, query: &str, top_k: usize) -> Result<Hits, Error> {
        search::passages(self, query, &Filter::default(), top_k.min(MAX_TOP_K))
    }

    /// Changes with each ingest that changes anything. `None` while one is at work.
    pub fn revision(&self) -> Result<Option<String>, Error> {
        self.reader.settled_revision()
    }

    /// See [`Store::shared`]. No scope applies to it.
    pub fn shared(&self) -> Option<&dyn SharedStore> {
        self.reader.store.shared()
    }

    /// Every entity's id, which is its folder, sorted.
    pub fn entities(&self) -> Result<Vec<String>, Error> {
        self.reader.entities()
    }

    /// The raw files that the library lacks, in whole or part.
    pub fn unread(&self) -> Result<Vec<UnreadFile>, Error> {
        self.reader.unread()
    }

    /// A sentence that counts them, unless there are none.
    pub fn unread_note(&self) -> Result<Option<String>, Error> {
        Ok(UnreadFile::note(&self.unread()?))
    }

    /// Builds the index anew from the entities, and counts them. Searches of one on a server use the old one meanwhile.
    pub fn rebuild_index(&self) -> Result<usize, Error> {
        self.indexer.rebuild(self.embedder.as_deref()).map_err(|error| self.indexer.error(error))
    }

    /// Gives this library's index the vectors that the embedding model with this id has made in `other`.
    pub fn copy_vectors(&self, other: &Self, model: &str) -> Result<(), Error> {
        let source = other.indexer.index.vectors(model).map_err(|error| other.indexer.error(error))?;
        let Some(source) = source else { return Ok(()) };
        let index = &self.indexer.index;
        let copied = index.lock().and_then(|_lock| index.copy_vectors(model, &source));
        copied.map_err(|error| self.indexer.error(error))
    }

    pub fn index_folder(&self) -> &Path {
        self.indexer.index.folder()
    }
}
