//! Decides each file's loader and entity before anything is read, so that a naming mistake costs nothing.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use reigner_core::Object;
use reigner_core::config::ConfigError;
use reigner_core::document::{Loader, Source};
use reigner_core::schema::Identifiers;
use serde_json::json;
use url::Url;

use crate::discover::Found;
use crate::{DocumentFailure, Pipeline, Sources, urls};

/// What an ingest would do.
pub struct Plan {
    pub documents: Vec<Planned>,
    /// Files that no loader takes.
    pub unsupported: Vec<String>,
    /// Files that have failed already.
    pub failures: Vec<DocumentFailure>,
    pub(crate) sources: Sources,
    /// The URL list that is being ingested, as the library records it.
    pub(crate) list: Option<String>,
    /// What a receipt for this plan would be kept under.
    pub(crate) receipt_key: Option<String>,
    /// A receipt says that every document is up to date.
    pub(crate) is_settled: bool,
}

/// One file, and what will become of it.
pub struct Planned {
    /// The raw file, as the library records it.
    pub file: String,
    pub entity: String,
    pub(crate) origin: Origin,
    /// Whether `entity` is the name that the Python original gave it.
    pub(crate) keeps_name: bool,
    pub(crate) source: Source,
    pub(crate) identifiers: Identifiers,
}

/// Where a document's bytes are. A `url` may hold credentials, so it is never stored or shown.
pub(crate) enum Origin {
    File { path: PathBuf, loader: Arc<dyn Loader> },
    Url { url: Url, list: String },
}

impl Planned {
    /// The name of the loader that takes it. A URL's is not known until it is fetched.
    pub fn loader(&self) -> &str {
        match &self.origin {
            Origin::File { loader, .. } => &loader.id().name,
            Origin::Url { .. } => "url",
        }
    }
}

impl Pipeline {
    pub async fn plan(&self, sources: Sources) -> Result<Plan, ConfigError> {
        let listed = match sources.paths.as_slice() {
            [path] if sources.may_fetch => urls::read_list(path)?.map(|urls| (sources.shown(path), urls)),
            _ => None,
        };
        let (found, failures) = if listed.is_some() { Default::default() } else { sources.discover()? };
        let receipt_key =
            self.receipt_key(&sources, &found).filter(|_| listed.is_none() && failures.is_empty());
        let settled = receipt_key.as_deref().and_then(|key| self.settled(key));
        let (documents, unsupported, is_settled) = (Vec::new(), Vec::new(), settled.is_some());
        let mut plan =
            Plan { documents, unsupported, failures, sources, list: None, receipt_key, is_settled };
        let mut wanted = Vec::new();
        for Found { path, name, file, metadata } in found {
            match self.loader_for(&name) {
                Some(loader) => wanted.push((
                    file,
                    Source { meta: if is_settled { Object::new() } else { describe(&name, metadata) }, name },
                    Origin::File { path, loader },
                )),
                None => plan.unsupported.push(file),
            }
        }
        if let Some((list, urls)) = listed {
            wanted.extend(urls.into_iter().map(|url| {
                let source = Source { name: urls::shown(&url), meta: Object::new() };
                (source.name.clone(), source, Origin::Url { url, list: list.clone() })
            }));
            plan.list = Some(list);
        }
        if let Some(settled) = settled {
            let planned =
                wanted.into_iter().zip(settled).map(|((file, source, origin), (entity, keeps_name))| {
                    Planned { file, entity, origin, keeps_name, source, identifiers: Identifiers::default() }
                });
            plan.documents.extend(planned);
            return Ok(plan);
        }
        self.check_config().await?;
        let mut taken = HashMap::new();
        for (file, mut source, origin) in wanted {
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
            plan.documents.push(Planned { file, entity, origin, keeps_name: false, source, identifiers });
        }
        self.keep_original_names(&mut plan.documents).await;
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

    pub(crate) fn loader_for(&self, name: &str) -> Option<Arc<dyn Loader>> {
        let name = name.to_lowercase();
        let ends_in =
            |extension: &String| name.strip_suffix(extension).is_some_and(|stem| stem.ends_with('.'));
        self.loaders.iter().find(|loader| loader.extensions().iter().any(ends_in)).cloned()
    }
}

fn misnamed(file: &str, cause: &str) -> ConfigError {
    ConfigError::new(format!("{file}: {cause}"))
}

fn describe(name: &str, metadata: Option<std::fs::Metadata>) -> Object {
    Object::from_iter([
        ("filename".to_owned(), json!(name.rsplit('/').next())),
        ("size_bytes".to_owned(), json!(metadata.map(|metadata| metadata.len()))),
        ("content_type".to_owned(), json!(mime_guess::from_path(name).first_or_octet_stream().essence_str())),
    ])
}
