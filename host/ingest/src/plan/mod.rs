//! Decides each file's loader and entity before anything is loaded, so that a naming mistake costs nothing.

mod intake;
mod orphans;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::time::SystemTime;

use reigner_core::Object;
use reigner_core::config::ConfigError;
use reigner_core::document::Source;
use reigner_core::schema::Identifiers;
use reigner_library::Error;
use reigner_library::python::OldNames;
use reigner_library::writer::Catalog;
use serde_json::json;

pub(crate) use self::orphans::{Cause, Orphan};
use crate::cache::{Cache, Listed};
use crate::error::PlanError;
use crate::fetch::{Origin, Planned};
use crate::input::Input;
use crate::pipeline::Pipeline;
use crate::raw::{RawHashes, describe};
use crate::record::Record;
use crate::report::{DocumentFailure, PassedOver, Step};
use crate::reuse::Reusable;
use crate::sharing::Sharing;
use crate::sources::{Listing, Sources};
use crate::urls;

/// What an ingest would do.
pub struct Plan {
    pub documents: Vec<Planned>,
    /// Files that no loader takes, and those `awaiting_ocr`.
    pub unsupported: Vec<String>,
    /// Pictures that are not read, because there is no OCR engine.
    pub(crate) awaiting_ocr: Vec<String>,
    /// The files on disk that hold others, for the cache.
    pub(crate) containers: BTreeMap<String, Listed>,
    /// The children that could not be unpacked.
    pub(crate) not_unpacked: Vec<DocumentFailure>,
    /// The files of `not_unpacked`, and the containers that failed. Files in them are missing, but were not deleted.
    pub(crate) broken: HashSet<String>,
    /// The files that failed or were passed over while listing. The others were moved to `documents`.
    pub(crate) listing: Listing,
    pub(crate) sources: Sources,
    /// The URL list that is being ingested, as the library records it.
    pub(crate) url_list: Option<String>,
    pub(crate) catalog: Catalog,
    pub(crate) cache: Cache,
    pub(crate) orphans: Vec<Orphan>,
    pub(crate) reusable: Reusable,
    /// `None` unless the store is shared.
    pub(crate) sharing: Option<Sharing>,
    /// What an earlier ingest on this machine paid for and could not store. It is among `reusable`.
    pub(crate) unsaved: Vec<Record>,
}

impl Plan {
    /// The files and folders that are not read on purpose.
    pub fn passed_over(&self) -> &[PassedOver] {
        &self.listing.passed_over
    }

    /// What is known to fail before anything is loaded.
    pub fn failures(&self) -> impl Iterator<Item = &DocumentFailure> {
        self.listing.failures.iter().chain(&self.not_unpacked)
    }

    /// Whether `record` was made from the sources or the URL list of this ingest.
    pub(crate) fn covers(&self, record: &Record) -> bool {
        record.file.as_deref().is_some_and(|file| match record.url_list() {
            Some(list) => self.url_list.as_deref() == Some(list),
            None => self.sources.covers(file),
        })
    }

    /// Whether a project's source has nothing to read, as when it is a share that is not mounted.
    pub(crate) fn is_empty(&self) -> bool {
        self.documents.is_empty() && self.containers.is_empty() && !self.sources.are_loose()
    }
}

impl Pipeline {
    pub async fn plan(&self, mut sources: Sources) -> Result<Plan, PlanError> {
        let urls = match sources.paths.as_slice() {
            [path] if !sources.are_loose() => urls::read_list(path)?.map(|urls| (sources.shown(path), urls)),
            _ => None,
        };
        let listed_at = SystemTime::now();
        // On a large library with nothing to do, looking at every entity and at every file is most of the work.
        let (catalog, cache, listed) = std::thread::scope(|scope| {
            let catalog = scope.spawn(|| self.library.catalog());
            let listed = self.find_inputs(&mut sources, urls.is_some());
            let cache = Cache::load(&self.library);
            (catalog.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), cache, listed)
        });
        let (sharing, listing, inputs) = listed?;
        let mut plan = Plan {
            documents: Vec::new(),
            unsupported: Vec::new(),
            awaiting_ocr: Vec::new(),
            containers: BTreeMap::new(),
            not_unpacked: Vec::new(),
            broken: HashSet::new(),
            listing,
            sources,
            url_list: None,
            catalog: catalog?,
            cache: cache?,
            orphans: Vec::new(),
            reusable: Reusable::default(),
            sharing,
            unsaved: Vec::new(),
        };
        self.add_files(&mut plan, inputs, listed_at).await?;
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
        self.set_pictures_aside(&mut plan);
        self.find_orphans(&mut plan).await?;
        if !self.force {
            self.find_reusable(&mut plan).await?;
        }
        Ok(plan)
    }

    fn find_inputs(
        &self,
        sources: &mut Sources,
        is_url_list: bool,
    ) -> Result<(Option<Sharing>, Listing, Vec<Input>), PlanError> {
        match self.library.shared() {
            store if is_url_list => Ok((store.map(|_| Sharing::default()), Listing::default(), Vec::new())),
            Some(store) => {
                let (sharing, listing, inputs) = Sharing::plan(&self.library, store, sources)?;
                Ok((Some(sharing), listing, inputs))
            }
            None => {
                let mut listing = sources.list()?;
                let inputs = listing.files.drain(..).map(Input::on_disk).collect();
                Ok((None, listing, inputs))
            }
        }
    }

    /// The pipeline's own name for a document.
    fn identify(&self, document: &Planned) -> Result<Identifiers, String> {
        let name = &document.source.name;
        match &document.origin {
            Origin::Child { slot, .. } => {
                Ok(self.naming.identify_or_default(name, &name[slot.container.source.name.len()..]))
            }
            // A damaged archive has no text to name, and must not stop the other files.
            _ if document.is_picture() || document.unpack_failure.is_some() => {
                Ok(self.naming.identify_or_default(name, name))
            }
            _ => self.naming.identify(name),
        }
    }

    /// With no OCR engine, a new picture is like a file that no loader takes.
    fn set_pictures_aside(&self, plan: &mut Plan) {
        let is_new = |it: &Planned| it.is_picture() && !plan.catalog.states.contains_key(&it.entity);
        if plan.documents.iter().any(is_new) && self.scanner.obstacle().is_some() {
            plan.awaiting_ocr = plan.documents.extract_if(.., |it| is_new(it)).map(|it| it.file).collect();
            plan.unsupported.extend(plan.awaiting_ocr.iter().cloned());
        }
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
                    Ok(None) => self.identify(&document).map_err(misnamed)?,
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
    async fn find_orphans(&self, plan: &mut Plan) -> Result<(), PlanError> {
        let planned: HashSet<&str> = plan.documents.iter().map(|document| &*document.entity).collect();
        let mut unclaimed = Vec::new();
        let others =
            Vec::from_iter(plan.catalog.states.keys().filter(|id| !planned.contains(id.as_str())).cloned());
        self.library.reader.map_manifests(&others, |reader, entity| {
            match Record::read(reader, entity) {
                Ok(record) => unclaimed.extend(record),
                Err(outage @ Error::Unavailable(_)) => return Err(outage),
                Err(error) => {
                    plan.listing.failures.push(DocumentFailure::new(
                        entity.clone(),
                        Step::Read,
                        error.to_string(),
                    ));
                }
            }
            Ok(())
        })?;
        // An entity of another `entity_path` is no business of this pipeline.
        let entity_path = &self.schema.entity_path;
        unclaimed.retain(|it| entity_path.folder(&it.manifest.identifiers).is_ok_and(|id| id == it.entity));
        let entities = unclaimed.iter().map(|it| (&it.manifest, it.file.as_deref()));
        if let Some(names) = OldNames::among(entities) {
            let kept = self.keep_names(plan, names).await;
            unclaimed.retain(|it| !kept.contains(&it.entity));
        }
        plan.orphans = orphans::find(unclaimed, plan);

        let gone = plan.orphans.iter().filter(|it| matches!(it.cause, Cause::Gone | Cause::Offline)).count();
        if self.prune && gone > 0 && plan.is_empty() {
            let source = plan.sources.shown(&plan.sources.paths[0]);
            let cause = format!(
                "it is empty of documents, so --prune would delete all {gone} that came from it. If it is a share, \
                 mount it. To delete them, run `reigner forget` on it."
            );
            return Err(ConfigError::in_file(Path::new(&source), cause).into());
        }
        Ok(())
    }

    /// Gives each document that has one of `names` that name in place of the pipeline's, and returns those entities.
    async fn keep_names(&self, plan: &mut Plan, mut names: OldNames<'_>) -> HashSet<String> {
        let mut kept = HashSet::new();
        for document in plan.documents.iter_mut().filter(|document| document.unchanged.is_none()) {
            let is_new = !plan.catalog.states.contains_key(&document.entity);
            let hashes = async {
                let bytes = match &document.origin {
                    Origin::File { location, .. } if is_new => location.read().await.ok(),
                    _ => None,
                };
                bytes.map(|bytes| RawHashes::of(&bytes).all().map(str::to_owned).to_vec()).unwrap_or_default()
            };
            let Some(identifiers) = names.take(&document.file, hashes).await else { continue };
            let Ok(entity) = self.schema.entity_path.folder(identifiers) else { continue };
            kept.insert(entity.clone());
            document.name(entity, identifiers.clone());
            document.keeps_name = true;
        }
        kept
    }

    async fn find_reusable(&self, plan: &mut Plan) -> Result<(), Error> {
        let reader = &self.library.reader;
        for orphan in plan.orphans.iter().filter(|orphan| orphan.record.is_paid()) {
            plan.reusable.add(reader, &orphan.record)?;
        }
        // A file may have moved and left its name to another.
        for document in plan.documents.iter().filter(|document| document.unchanged.is_none()) {
            if plan.catalog.states.contains_key(&document.entity)
                && let Some(record) = Error::or_none(Record::read(reader, &document.entity))?.flatten()
                && record.is_paid()
                && has_other_bytes(document, &record).await
            {
                plan.reusable.add(reader, &record)?;
            }
        }
        if let Some(unsaved) = self.library.unsaved() {
            for entity in unsaved.reader.entities()? {
                if let Ok(Some(record)) = Record::read(&unsaved.reader, &entity) {
                    plan.reusable.add(&unsaved.reader, &record)?;
                    plan.unsaved.push(record);
                }
            }
        }
        // An unchanged file with a free extraction may have a paid one waiting under its old name.
        for document in &mut plan.documents {
            if document.unchanged.take_if(|it| !it.is_paid && plan.reusable.contains(&it.sha256)).is_some() {
                document.source.meta = describe(&document.source.name, document.size);
                document.name(document.entity.clone(), reader.identifiers(&document.entity));
            }
        }
        Ok(())
    }
}

/// Whether a file is known to differ from the one that `record` was made of.
async fn has_other_bytes(document: &Planned, record: &Record) -> bool {
    match &document.origin {
        Origin::File { location, .. } => {
            !location.read().await.is_ok_and(|bytes| record.fingerprint.is_of(&RawHashes::of(&bytes)))
        }
        Origin::Child { slot, .. } => !record.hashes().any(|hash| hash == slot.sha256),
        Origin::Url { .. } => false,
    }
}
