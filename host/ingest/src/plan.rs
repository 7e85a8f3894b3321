//! Decides each file's loader and entity before anything is read, so that a naming mistake costs nothing.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use reigner_core::Object;
use reigner_core::config::ConfigError;
use reigner_core::document::{Loader, Source};
use reigner_core::schema::Identifiers;
use serde_json::json;

use crate::discover::Found;
use crate::{DocumentFailure, Pipeline, Sources};

/// What an ingest would do.
pub struct Plan {
    pub documents: Vec<Planned>,
    /// Files that no loader takes.
    pub unsupported: Vec<String>,
    /// Files that have failed already.
    pub failures: Vec<DocumentFailure>,
    pub(crate) sources: Sources,
}

/// One file, and what will become of it.
pub struct Planned {
    /// The raw file, as the library records it.
    pub file: String,
    pub entity: String,
    pub(crate) loader: Arc<dyn Loader>,
    pub(crate) path: PathBuf,
    pub(crate) source: Source,
    pub(crate) identifiers: Identifiers,
}

impl Planned {
    /// The name of the loader that takes it.
    pub fn loader(&self) -> &str {
        &self.loader.id().name
    }
}

impl Pipeline {
    pub async fn plan(&self, sources: Sources) -> Result<Plan, ConfigError> {
        self.check_config().await?;
        let (found, failures) = sources.discover()?;
        let mut plan = Plan { documents: Vec::new(), unsupported: Vec::new(), failures, sources };
        let mut taken = HashMap::new();
        for Found { path, name, file } in found {
            let Some(loader) = self.loader_for(&name) else {
                plan.unsupported.push(file);
                continue;
            };
            let mut source = Source { meta: describe(&path, &name), name };
            let identifiers = match self.extractor.identify(&source).await {
                Ok(Some(identifiers)) => identifiers,
                Ok(None) => self.naming.identify(&source.name).map_err(|cause| misnamed(&file, &cause))?,
                Err(failure) => {
                    plan.failures.push(DocumentFailure::new(file, "extract", failure.to_string()));
                    continue;
                }
            };
            let entity =
                self.schema.entity_path.folder(&identifiers).map_err(|cause| misnamed(&file, &cause))?;
            // Some file systems ignore case.
            if let Some(other) = taken.insert(entity.to_lowercase(), file.clone()) {
                let cause = format!("it and {other} would both be the entity {entity}. Name them apart.");
                return Err(misnamed(&file, &cause));
            }
            source.meta.insert("identifiers".to_owned(), json!(identifiers));
            plan.documents.push(Planned { file, entity, loader, path, source, identifiers });
        }
        Ok(plan)
    }

    /// A bundled extractor checks its config when it is asked to name the schema in place of a document.
    async fn check_config(&self) -> Result<(), ConfigError> {
        let id = self.extractor.id();
        if id.bundled && !id.config.is_empty() {
            let meta = Object::from_iter([("schema".to_owned(), json!(self.schema))]);
            let checked = self.extractor.identify(&Source { name: String::new(), meta }).await;
            checked.map_err(|cause| {
                ConfigError::new(format!("the pipeline's extractor `{}`: {cause}", id.name))
            })?;
        }
        Ok(())
    }

    fn loader_for(&self, name: &str) -> Option<Arc<dyn Loader>> {
        let name = name.to_lowercase();
        let ends_in =
            |extension: &String| name.strip_suffix(extension).is_some_and(|stem| stem.ends_with('.'));
        self.loaders.iter().find(|loader| loader.extensions().iter().any(ends_in)).cloned()
    }
}

fn misnamed(file: &str, cause: &str) -> ConfigError {
    ConfigError::new(format!("{file}: {cause}"))
}

fn describe(path: &std::path::Path, name: &str) -> Object {
    Object::from_iter([
        ("filename".to_owned(), json!(name.rsplit('/').next())),
        ("size_bytes".to_owned(), json!(path.metadata().map(|metadata| metadata.len()).ok())),
        ("content_type".to_owned(), json!(mime_guess::from_path(path).first_or_octet_stream().essence_str())),
    ])
}
