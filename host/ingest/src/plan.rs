//! Decides each file's loader and entity before anything is loaded, so that a naming mistake costs nothing.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::SystemTime;

use reigner_core::Object;
use reigner_core::config::ConfigError;
use reigner_core::document::Source;
use reigner_core::files::sha256;
use reigner_core::secrets;
use reigner_library::writer::Catalog;
use serde_json::json;

use crate::cache::{self, Cache};
use crate::fetch::{self, Origin, Planned};
use crate::fingerprint::RawHashes;
use crate::orphans::{self, Cause, Orphan};
use crate::pipeline::Pipeline;
use crate::record::Record;
use crate::report::{DocumentFailure, PassedOver, PassedOverReason, Step};
use crate::reuse::Reusable;
use crate::sources::{Listing, RawFile, Sources, holds_key};
use crate::{python, urls};

/// What an ingest would do.
pub struct Plan {
    pub documents: Vec<Planned>,
    /// Files that no loader takes.
    pub unsupported: Vec<String>,
    /// What has failed or is passed over already. Its files have become `documents`.
    pub(crate) listing: Listing,
    pub(crate) sources: Sources,
    /// The URL list that is being ingested, as the library records it.
    pub(crate) url_list: Option<String>,
    pub(crate) catalog: Catalog,
    pub(crate) cache: Cache,
    pub(crate) orphans: Vec<Orphan>,
    pub(crate) reusable: Reusable,
}

impl Plan {
    /// The files and folders that are not read on purpose.
    pub fn passed_over(&self) -> &[PassedOver] {
        &self.listing.passed_over
    }
}

impl Pipeline {
    pub async fn plan(&self, sources: Sources, catalog: Catalog) -> Result<Plan, ConfigError> {
        let urls = match sources.paths.as_slice() {
            [path] if !sources.are_loose() => urls::read_list(path)?.map(|urls| (sources.shown(path), urls)),
            _ => None,
        };
        let listed_at = SystemTime::now();
        let mut plan = Plan {
            documents: Vec::new(),
            unsupported: Vec::new(),
            listing: if urls.is_some() { Listing::default() } else { sources.list()? },
            sources,
            url_list: None,
            catalog,
            cache: Cache::load(&self.library),
            orphans: Vec::new(),
            reusable: Reusable::default(),
        };
        self.add_files(&mut plan, listed_at);
        if let Some((list, urls)) = urls {
            for url in urls {
                let shown = urls::shown(&url);
                plan.documents.push(Planned::new(
                    shown.clone(),
                    shown,
                    Origin::Url { url, list: list.clone() },
                ));
            }
            plan.url_list = Some(list);
        }
        self.name_entities(&mut plan).await?;
        self.find_orphans(&mut plan).await?;
        if !self.force {
            self.find_reusable(&mut plan).await;
        }
        Ok(plan)
    }

    /// Gives each listed file its loader, and notes which the cache knows to be unchanged.
    fn add_files(&self, plan: &mut Plan, listed_at: SystemTime) {
        let loaders: Vec<_> = self.loaders.iter().map(|loader| (loader.id(), loader.extensions())).collect();
        let parts =
            json!([env!("CARGO_PKG_VERSION"), loaders, self.extractor.id(), self.model.id(), self.schema]);
        let pipeline = sha256(format!("{parts} {:?}", self.naming).as_bytes());
        for RawFile { path, name, file, metadata } in std::mem::take(&mut plan.listing.files) {
            let Some(loader) = self.loader_for(&name) else {
                plan.unsupported.push(file);
                continue;
            };
            let mut stamp = cache::stamp(&pipeline, &name, &metadata, listed_at);
            let entry = plan.cache.files.get(&file).filter(|_| !self.force);
            let entry = entry.filter(|it| it.holds(stamp, plan.catalog.states.get(&it.entity).copied()));
            let is_secret = || {
                holds_key(&path) || path.file_name().and_then(|it| it.to_str()).is_some_and(secrets::is_named)
            };
            if entry.is_none() && is_secret() {
                if !plan.sources.paths.contains(&path) {
                    plan.listing
                        .passed_over
                        .push(PassedOver { source: file, reason: PassedOverReason::Secret });
                    continue;
                }
                tracing::warn!("{file} seems to hold a secret. It is read because it was named.");
                // The next ingest may come by it in its folder, and must then test it again.
                stamp = None;
            }
            let mut document = Planned::new(file, name, Origin::File { path, loader });
            document.stamp = stamp;
            if let Some(entry) = entry {
                document.entity = entry.entity.clone();
                document.unchanged = Some(entry.clone());
            } else {
                document.source.meta = describe(&document.source.name, metadata.len());
            }
            plan.documents.push(document);
        }
        plan.listing.passed_over.sort_by(|a, b| a.source.cmp(&b.source));
    }

    async fn name_entities(&self, plan: &mut Plan) -> Result<(), ConfigError> {
        if plan.documents.is_empty() || plan.documents.iter().any(|document| document.unchanged.is_none()) {
            self.check_config().await?;
        }
        let mut taken = HashMap::new();
        for mut document in std::mem::take(&mut plan.documents) {
            let misnamed = |cause: String| ConfigError::new(format!("{}: {cause}", document.file));
            if document.unchanged.is_none() {
                let identifiers = match self.extractor.identify(&document.source).await {
                    Ok(Some(identifiers)) => identifiers,
                    Ok(None) => self.naming.identify(&document.source.name).map_err(misnamed)?,
                    Err(failure) => {
                        let failure = DocumentFailure::new(document.file, Step::Extract, failure.to_string());
                        plan.listing.failures.push(failure);
                        continue;
                    }
                };
                let entity = self.schema.entity_path.folder(&identifiers).map_err(misnamed)?;
                document.name(entity, identifiers);
            }
            // Some file systems ignore case.
            if let Some(other) = taken.insert(document.entity.to_lowercase(), plan.documents.len()) {
                let Planned { file, entity, .. } = document;
                let other = &plan.documents[other].file;
                return Err(ConfigError::new(format!(
                    "{file}: it and {other} would both be the entity {entity}. Name them apart."
                )));
            }
            plan.documents.push(document);
        }
        Ok(())
    }

    async fn check_config(&self) -> Result<(), ConfigError> {
        let id = self.extractor.id();
        if self.traits.checks_config && !id.config.is_empty() {
            let meta = Object::from_iter([("schema".to_owned(), json!(self.schema))]);
            let checked = self.extractor.identify(&Source { name: String::new(), meta }).await;
            checked.map_err(|cause| {
                ConfigError::new(format!("the pipeline's extractor `{}`: {cause}", id.name))
            })?;
        }
        Ok(())
    }

    /// Reads the manifests of the entities that no document has, which are usually none.
    async fn find_orphans(&self, plan: &mut Plan) -> Result<(), ConfigError> {
        let planned: HashSet<&str> = plan.documents.iter().map(|document| &*document.entity).collect();
        let mut unclaimed = Vec::new();
        for entity in plan.catalog.states.keys().filter(|entity| !planned.contains(entity.as_str())) {
            match Record::read(&self.library.reader, entity) {
                Ok(record) => unclaimed.extend(record),
                Err(error) => {
                    plan.listing.failures.push(DocumentFailure::new(
                        entity.clone(),
                        Step::Read,
                        error.to_string(),
                    ));
                }
            }
        }
        // An entity of another `entity_path` is no business of this pipeline.
        let entity_path = &self.schema.entity_path;
        unclaimed.retain(|it| entity_path.folder(&it.manifest.identifiers).is_ok_and(|id| id == it.entity));
        let exists = |entity: &str| plan.catalog.states.contains_key(entity);
        python::keep_names(&mut plan.documents, &mut unclaimed, exists).await;
        let url_list = plan.url_list.as_deref();
        plan.orphans = orphans::find(unclaimed, &plan.documents, &plan.listing, &plan.sources, url_list);

        let gone = plan.orphans.iter().filter(|it| matches!(it.cause, Cause::Gone | Cause::Offline)).count();
        if self.prune && gone > 0 && plan.documents.is_empty() && !plan.sources.are_loose() {
            let source = plan.sources.shown(&plan.sources.paths[0]);
            let cause = format!(
                "it is empty of documents, so --prune would delete all {gone} that came from it. If it is a share, \
                 mount it. To delete them, run `reigner forget` on it."
            );
            return Err(ConfigError::in_file(Path::new(&source), cause));
        }
        Ok(())
    }

    async fn find_reusable(&self, plan: &mut Plan) {
        let reader = &self.library.reader;
        for orphan in plan.orphans.iter().filter(|orphan| orphan.record.is_paid()) {
            plan.reusable.add(reader, &orphan.record);
        }
        // A file may have moved and left its name to another.
        for document in plan.documents.iter().filter(|document| document.unchanged.is_none()) {
            if let Origin::File { path, .. } = &document.origin
                && plan.catalog.states.contains_key(&document.entity)
                && let Ok(Some(record)) = Record::read(reader, &document.entity)
                && record.is_paid()
                && !fetch::read(path)
                    .await
                    .is_ok_and(|bytes| record.fingerprint.is_of(&RawHashes::of(&bytes)))
            {
                plan.reusable.add(reader, &record);
            }
        }
        // An unchanged file with a free extraction may have a paid one waiting under its old name.
        for document in &mut plan.documents {
            if let Origin::File { path, .. } = &document.origin
                && document
                    .unchanged
                    .take_if(|it| !it.is_paid && plan.reusable.contains(&it.sha256))
                    .is_some()
            {
                document.source.meta =
                    describe(&document.source.name, path.metadata().map_or(0, |it| it.len()));
                document.name(document.entity.clone(), reader.identifiers(&document.entity));
            }
        }
    }
}

/// What plugins are told of a file.
fn describe(name: &str, bytes: u64) -> Object {
    Object::from_iter([
        ("filename".to_owned(), json!(name.rsplit('/').next())),
        ("size_bytes".to_owned(), json!(bytes)),
        ("content_type".to_owned(), json!(mime_guess::from_path(name).first_or_octet_stream().essence_str())),
    ])
}
