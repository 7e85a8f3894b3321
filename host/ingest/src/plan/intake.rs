//! Sorts the listed files, and the files inside them, into the plan's documents and what is not read.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use futures::{StreamExt, TryStreamExt};
use ignore::gitignore::Gitignore;
use reigner_core::config::ConfigError;
use reigner_core::document::{Loader, Source};
use reigner_core::files::sha256;
use reigner_core::secrets;
use reigner_library::store::Stamp;
use serde_json::json;

use super::Plan;
use crate::cache::{self, Entry, Listed};
use crate::error::PlanError;
use crate::fetch::{Origin, Planned};
use crate::input::{Input, Version};
use crate::pipeline::Pipeline;
use crate::raw::{FetchError, describe};
use crate::report::{DocumentFailure, PassedOver, PassedOverReason, Step};
use crate::sources::{holds_key, is_ignored};
use crate::unpack::{Container, Contents, Member, MemberFile, Place, Slot};

/// An input, once it is known what it holds.
struct Examined {
    raw: Input,
    loader: Option<Arc<dyn Loader>>,
    stamp: Option<Stamp>,
    /// The error is why a file that had children cannot be looked at now.
    contents: Result<Contents, String>,
}

struct Intake<'a> {
    pipeline: &'a Pipeline,
    plan: &'a mut Plan,
    /// A digest of every part of the pipeline that affects the entity made from a file.
    recipe: String,
    /// The folder of the last container, and the rules of what to ignore in it.
    rules: (PathBuf, Vec<Gitignore>),
}

impl Pipeline {
    /// Gives each listed file its loader, and notes which the cache knows to be unchanged.
    pub(crate) async fn add_files(
        &self,
        plan: &mut Plan,
        inputs: Vec<Input>,
        listed_at: SystemTime,
    ) -> Result<(), PlanError> {
        let loaders: Vec<_> = self.loaders.iter().map(|loader| (loader.id(), loader.extensions())).collect();
        let parts =
            json!([env!("CARGO_PKG_VERSION"), loaders, self.extractor.id(), self.model.id(), self.schema]);
        let recipe = sha256(format!("{parts} {:?}", self.naming).as_bytes());
        let examined = futures::stream::iter(inputs).map(|raw| {
            let stamp = match &raw.version {
                Version::Disk(metadata) => cache::stamp(&recipe, &raw.name, metadata, listed_at),
                Version::Bytes(sha256) => Some(cache::stamp_of_bytes(&recipe, &raw.name, sha256)),
            };
            self.examine(raw, stamp, plan)
        });
        let examined: Vec<_> = examined.buffered(self.concurrency).try_collect().await?;
        let mut intake = Intake { pipeline: self, plan, recipe, rules: Default::default() };
        examined.into_iter().try_for_each(|file| intake.add_file(file))?;
        plan.listing.passed_over.sort_by(|a, b| a.source.cmp(&b.source));
        Ok(())
    }

    async fn examine(&self, raw: Input, stamp: Option<Stamp>, plan: &Plan) -> Result<Examined, PlanError> {
        let loader = self.loader_for(&raw.name);
        let known = plan.cache.containers.get(&raw.file);
        let contents = match (loader.as_ref().filter(|loader| loader.holds_files()), known) {
            (None, _) => Ok(Contents::default()),
            (_, Some(known)) if !self.force && stamp.is_some() && known.stamp == stamp => {
                Ok(known.contents.clone())
            }
            (_, None) if self.cached(plan, &raw.file, stamp).is_some() => Ok(Contents::default()),
            (Some(loader), _) => match raw.location.read().await {
                Ok(bytes) => Ok(self.contents(&**loader, &raw.name, bytes).await),
                Err(FetchError::Store(error)) => return Err(error.into()),
                Err(FetchError::Unreachable(cause)) if known.is_some() => Err(cause),
                Err(error) => Ok(Contents { failure: Some(error.to_string()), ..Contents::default() }),
            },
        };
        Ok(Examined { raw, loader, stamp, contents })
    }

    /// The cache's entry for `file`, if it still holds.
    fn cached<'p>(&self, plan: &'p Plan, file: &str, stamp: Option<Stamp>) -> Option<&'p Entry> {
        let entry = plan.cache.files.get(file).filter(|_| !self.force)?;
        let holds = entry.holds(stamp, plan.catalog.states.get(&entry.entity).copied());
        (holds && self.scanner.is_settled(entry.ocr.as_deref())).then_some(entry)
    }
}

impl Intake<'_> {
    fn add_file(
        &mut self,
        Examined { raw, loader, mut stamp, contents }: Examined,
    ) -> Result<(), ConfigError> {
        let Input { path, name, file, size, location, version } = raw;
        let Some(loader) = loader else {
            self.plan.unsupported.push(file);
            return Ok(());
        };
        let contents = match contents {
            Ok(contents) => contents,
            Err(cause) => {
                self.plan.listing.failures.push(DocumentFailure::new(file, Step::Read, cause));
                return Ok(());
            }
        };
        let is_secret =
            || holds_key(&path) || path.file_name().and_then(|it| it.to_str()).is_some_and(secrets::is_named);
        // A container's children are tested one by one, and so are read even if its own text is secret. A file that is
        // shared was tested before it left its machine.
        let is_secret = matches!(version, Version::Disk(_))
            && !contents.only_holds
            && self.pipeline.cached(self.plan, &file, stamp).is_none()
            && is_secret();
        if is_secret && !self.plan.sources.paths.contains(&path) {
            self.pass_over(file.clone(), PassedOverReason::Secret);
        } else if !contents.only_holds {
            if is_secret {
                tracing::warn!("{file} seems to hold a secret. It is read because it was named.");
                // It is not cached, so that an ingest which only finds it in its folder tests it for secrets again.
                stamp = None;
            }
            let origin = Origin::File { location: location.clone(), loader: loader.clone() };
            self.add_document(Planned::new(file.clone(), name.clone(), origin), size, stamp, &contents);
        }
        if contents.is_empty() {
            return Ok(());
        }

        let folder = path.parent().unwrap_or(&path);
        if self.rules.0 != folder {
            self.rules = (folder.to_owned(), self.plan.sources.rules_above(&path)?);
        }
        let source = Source { meta: describe(&name, size), name };
        let container = Container { source, loader, place: Place::Outermost(location) };
        self.add_members(Arc::new(container), &file, &file, &contents);
        let stamp = stamp.filter(|_| !contents.has_failure());
        self.plan.containers.insert(file, Listed { stamp, contents });
        Ok(())
    }

    /// `file` is the container as the library records it, and `on_disk` the outermost one.
    fn add_members(&mut self, container: Arc<Container>, file: &str, on_disk: &str, contents: &Contents) {
        self.plan.broken.extend(contents.failure.is_some().then(|| file.to_owned()));
        for Member { name: own_name, file: unpacked } in &contents.members {
            let name = format!("{}/{own_name}", container.source.name);
            let file = format!("{file}/{own_name}");
            if is_ignored(&self.rules.1, &self.plan.sources.locate(&file)) {
                self.pass_over(file, PassedOverReason::Ignored);
                continue;
            }
            if Path::new(own_name).iter().any(|part| secrets::is_named(&part.to_string_lossy())) {
                self.pass_over(file, PassedOverReason::Secret);
                continue;
            }
            let Some(loader) = self.pipeline.loader_for(&name) else {
                self.plan.unsupported.push(file);
                continue;
            };
            let MemberFile { index, size, sha256, holds_key, contents } = match unpacked {
                Ok(unpacked) => unpacked,
                Err(cause) => {
                    self.plan.broken.insert(file.clone());
                    self.plan.not_unpacked.push(DocumentFailure::new(file, Step::Read, cause.clone()));
                    continue;
                }
            };
            let slot = Slot { container: container.clone(), index: *index, sha256: sha256.clone() };
            if *holds_key && !contents.only_holds {
                self.pass_over(file.clone(), PassedOverReason::Secret);
            } else if !contents.only_holds {
                let origin =
                    Origin::Child { slot: slot.clone(), loader: loader.clone(), on_disk: on_disk.to_owned() };
                let stamp = Some(cache::stamp_of_bytes(&self.recipe, &name, sha256));
                self.add_document(Planned::new(file.clone(), name.clone(), origin), *size, stamp, contents);
            }
            if !contents.is_empty() {
                let source = Source { meta: describe(&name, *size), name };
                let inner = Container { source, loader, place: Place::Inside(slot) };
                self.add_members(Arc::new(inner), &file, on_disk, contents);
            }
        }
    }

    fn add_document(&mut self, mut document: Planned, size: u64, stamp: Option<Stamp>, contents: &Contents) {
        document.size = size;
        document.stamp = stamp;
        document.unpack_failure = contents.failure.clone();
        match self.pipeline.cached(self.plan, &document.file, stamp) {
            Some(entry) if entry.is_wordless() => {
                return self.pass_over(document.file, PassedOverReason::NoWords);
            }
            Some(entry) => {
                document.entity = entry.entity.clone();
                document.unchanged = Some(entry.clone());
            }
            None => document.source.meta = describe(&document.source.name, size),
        }
        self.plan.documents.push(document);
    }

    fn pass_over(&mut self, source: String, reason: PassedOverReason) {
        self.plan.listing.passed_over.push(PassedOver { source, reason });
    }
}
