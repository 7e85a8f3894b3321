//! Artifacts, the search index and the retrieval tools. Internal.
//!
//! The entity folders are the truth. The index is derived from them, and can always be thrown away.

mod contents;
mod entry;
mod error;
mod evidence;
mod failpoint;
mod index;
mod language;
mod manifest;
mod parallel;
mod passages;
mod receipt;
mod search;
mod store;
mod survey;
mod tools;
mod traces;
mod words;
mod writer;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reigner_core::embed::Embedder;
use reigner_core::schema::Schema;
use reigner_core::tool::Tool;

pub use crate::contents::{Artifact, ArtifactKind};
pub use crate::error::Error;
use crate::index::Index;
pub use crate::index::{IndexCounts, IndexHealth, IndexState};
pub use crate::manifest::{Manifest, SourceInfo};
pub use crate::search::{Hit, Hits, MAX_TOP_K};
use crate::store::Store;
pub use crate::survey::{Survey, file_stamp};
pub use crate::traces::{Traces, Untraced};
pub use crate::writer::{NewEntity, Writer};

/// A folder of entities and its index. Clones share the open index.
#[derive(Clone)]
pub struct Library {
    store: Store,
    index: Arc<Index>,
    embedder: Option<Arc<dyn Embedder>>,
}

impl Library {
    /// Touches nothing on disk. `index_path` is a folder, or a `.json` file beside which the index lives.
    pub fn new(artifacts: PathBuf, index_path: PathBuf, schema: Arc<Schema>) -> Self {
        let store = Store::new(artifacts, schema);
        Self { index: Arc::new(Index::new(store.clone(), index_path)), store, embedder: None }
    }

    /// Searches by meaning too.
    #[must_use]
    pub fn with_embedder(self, embedder: Arc<dyn Embedder>) -> Self {
        Self { embedder: Some(embedder), ..self }
    }

    pub fn artifact_tools(&self) -> Vec<Arc<dyn Tool>> {
        tools::artifact_tools(self)
    }

    pub fn search_tools(&self) -> Vec<Arc<dyn Tool>> {
        tools::search_tools(self)
    }

    /// The best passages for the words of `query`, at most [`MAX_TOP_K`] of them.
    pub fn search(&self, query: &str, top_k: usize) -> Result<Hits, Error> {
        search::passages(self, query, &search::Scope::default(), top_k.min(MAX_TOP_K))
    }

    /// Changes with each ingest that changes anything. `None` while one is at work.
    pub fn revision(&self) -> Option<String> {
        Some(self.store.generation()).filter(|_| !self.store.is_being_written())
    }

    /// Every entity's id, which is its folder, sorted.
    pub fn entities(&self) -> Result<Vec<String>, Error> {
        self.store.open()?.entities()
    }

    /// `None` if the entity has no manifest that can be read. One from a later release is an error.
    pub fn manifest(&self, id: &str) -> Result<Option<Manifest>, Error> {
        self.store.open()?.manifest_unless_later(id)
    }

    /// False if a file of the entity is missing or cut short, so that it must be written again.
    pub fn is_whole(&self, id: &str) -> bool {
        self.store.open().is_ok_and(|shelf| shelf.is_whole(id))
    }

    /// The raw file of each entity that the Python original indexed. Its manifests do not say.
    pub fn inherited_files(&self) -> HashMap<String, String> {
        let mut files = self.index.inherited_sources();
        let entities = if files.is_empty() { Vec::new() } else { self.entities().unwrap_or_default() };
        let file =
            |id: String| files.remove(&self.store.hit_id(&id)).map(|file| (id, file.replace('\\', "/")));
        entities.into_iter().filter_map(file).collect()
    }

    pub fn index_folder(&self) -> &Path {
        self.index.folder()
    }

    /// The index as it is on disk. Unlike a search, this does not bring it level.
    pub fn index_health(&self) -> Result<IndexHealth, Error> {
        self.index.health()
    }

    /// Takes the library's one write lock, until the writer is finished or dropped.
    pub fn writer(&self) -> Result<Writer, Error> {
        Writer::new(self.clone())
    }
}
