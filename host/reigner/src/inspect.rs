//! What a project's library and index hold, for `reigner inspect`. Nothing here needs a key or calls a model.

use std::path::Path;

use reigner_core::config::Config;
use reigner_library::{Artifact, IndexHealth, Library, Manifest};
use serde::Serialize;

use crate::{Error, Project};

/// A read-only view of a project.
pub struct Inspector(pub Project);

/// One entity of the library.
#[derive(Debug, Serialize)]
pub struct EntityReport {
    /// Its folder in the library.
    pub id: String,
    /// How it was made.
    pub manifest: Option<Manifest>,
    /// Its files.
    pub artifacts: Vec<Artifact>,
}

impl Inspector {
    /// The project's config.
    pub fn config(&self) -> &Config {
        &self.0.config
    }

    /// The folder that holds the entities, or their database.
    pub fn library_place(&self) -> String {
        self.0.backend.database().unwrap_or_else(|| self.0.artifacts_path().display().to_string())
    }

    /// Every entity's id, sorted.
    pub fn entities(&self) -> Result<Vec<String>, Error> {
        Ok(self.library()?.entities()?)
    }

    /// The entity `wanted`, or those below it if it is only the first folders of an id.
    pub fn entities_at(&self, wanted: &str) -> Result<Vec<EntityReport>, Error> {
        let library = self.library()?;
        let ids = library.entities()?;
        let named = |id: &&String| !wanted.is_empty() && Path::new(id).starts_with(wanted);
        let found = ids.iter().filter(named).map(|id| {
            Ok(EntityReport {
                id: id.clone(),
                manifest: library.reader.manifest(id)?,
                artifacts: library.artifacts(id)?,
            })
        });
        let found = found.collect::<Result<Vec<_>, Error>>()?;
        if found.is_empty() {
            let advice = match reigner_core::suggest::nearest(wanted, ids.iter().map(String::as_str)) {
                Some(id) => format!("Did you mean `{id}`?"),
                None => "`reigner inspect artifacts` lists them.".to_owned(),
            };
            return Err(Error::Usage(format!("the library has no entity `{wanted}`. {advice}")));
        }
        Ok(found)
    }

    /// What the index holds, and whether it matches the entities.
    pub fn index(&self) -> Result<IndexHealth, Error> {
        Ok(self.library()?.index_health()?)
    }

    fn library(&self) -> Result<Library, Error> {
        Ok(self.0.library(self.0.schema()?))
    }
}
