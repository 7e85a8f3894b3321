//! Building the search index anew, on request.

use crate::{Error, Project};

impl Project {
    /// Builds the search index again from the entities, with no extraction. Searches go on meanwhile.
    pub fn reindex(&self) -> Result<(), Error> {
        Ok(self.library(self.schema()?).rebuild_index()?)
    }
}
