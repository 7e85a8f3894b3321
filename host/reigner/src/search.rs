//! Searching a library with no agent.

use reigner_core::search::Hits;
use reigner_library::Library;

use crate::wiring::usage;
use crate::{Error, Project};

/// Searches a project's library. It keeps the index open, sees each finished ingest, and is cheap to clone.
#[derive(Clone)]
pub struct Searcher(Library);

impl Searcher {
    /// The best passages for the words of `query`: `top_k` of them, up to 100. It blocks, and runs no hook.
    pub fn search(&self, query: &str, top_k: usize) -> Result<Hits, Error> {
        Ok(self.0.search(query, top_k)?)
    }

    /// A search of only the documents whose paths below the source folder match `globs`. It fails if there are none.
    pub fn within(&self, globs: &[String]) -> Result<Self, Error> {
        self.0.matching(globs).map(Self).map_err(usage)
    }
}

impl Project {
    /// A search over the library. It needs no key, unless the embeddings of a hybrid search do.
    pub fn searcher(&self) -> Result<Searcher, Error> {
        Ok(Searcher(self.library()?))
    }
}
