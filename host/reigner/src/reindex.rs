//! Building the search index anew, on request.

use crate::{Error, Project};

impl Project {
    /// Builds the search index again from the entities, with no extraction, and returns how many it holds. Searches go
    /// on meanwhile.
    pub fn reindex(&self) -> Result<usize, Error> {
        Ok(self.library()?.rebuild_index()?)
    }
}
