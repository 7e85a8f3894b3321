//! Reads entities from any [`Store`]. What a reader may not see is decided here, beneath search, the tools and citations.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reigner_core::Input;
use reigner_core::document::{Artifact, Extraction};
use reigner_core::evidence::Original;
use reigner_core::files::{refuse_later, sha256};
use reigner_core::schema::{Identifiers, MAP_FILE, SOURCE_FILE, Schema};
use reigner_core::source_map::{MAP_VERSION, SourceMap};
use reigner_core::suggest::nearest;

use super::escapes::spell_out;
use super::{
    EntityState, Stamp, Stamps, Store, StoredEntity, StoredFile, Unread, clean, is_json, join, listing,
    paths, suffix,
};
use crate::python::PythonIndex;
use crate::{Error, Manifest, Scope, SourceInfo};

/// How many manifests are fetched at once.
const MANIFESTS_AT_ONCE: usize = 500;

/// Its methods take paths that have been through [`clean`].
#[derive(Clone)]
pub struct Reader {
    pub schema: Arc<Schema>,
    pub(crate) store: Arc<dyn Store>,
    python_index: Option<Arc<PythonIndex>>,
    sees_withdrawn: bool,
    restriction: Option<Arc<Restriction>>,
    prefetched: Option<Arc<Prefetched>>,
}

/// See [`Store::prefetch`].
struct Prefetched {
    entities: HashMap<String, StoredEntity>,
    only: Option<String>,
}

/// The part of the library that a reader is limited to.
struct Restriction {
    /// An entity's own manifest says whether it is in this.
    scope: Scope,
    /// Lists the entities in it, more quickly than their manifests can be read.
    ids: Box<dyn Fn() -> Result<Vec<String>, Error> + Send + Sync>,
}

impl Reader {
    pub(crate) fn new(store: Arc<dyn Store>, schema: Arc<Schema>, python_index: Option<PythonIndex>) -> Self {
        let python_index = python_index.map(Arc::new);
        Self { schema, store, python_index, sees_withdrawn: false, restriction: None, prefetched: None }
    }

    /// A reader that sees withdrawn entities too, for those who maintain the library.
    #[must_use]
    pub fn with_withdrawn(&self) -> Self {
        Self { sees_withdrawn: true, ..self.clone() }
    }

    /// A reader for which nothing outside `scope` exists. `ids` lists the entities in it.
    pub(crate) fn within(
        &self,
        scope: Scope,
        ids: impl Fn() -> Result<Vec<String>, Error> + Send + Sync + 'static,
    ) -> Self {
        Self { restriction: Some(Arc::new(Restriction { scope, ids: Box::new(ids) })), ..self.clone() }
    }

    /// Whether the raw file with this path below the source folder is in its scope.
    pub fn admits(&self, name: &str) -> bool {
        self.restriction.as_ref().is_none_or(|restriction| restriction.scope.contains(name))
    }

    /// A reader of every entity, withdrawn or not, whatever its scope.
    pub(crate) fn unrestricted(&self) -> Self {
        Self { restriction: None, ..self.with_withdrawn() }
    }

    /// A reader for one who is about to read most of entity `id`. It may see that entity as it is now, for ever.
    pub(crate) fn prefetching(&self, id: &str) -> Result<Self, Error> {
        self.with_prefetched(&[id.to_owned()], None)
    }

    /// Calls `read` for each of `ids`, with a reader that gets that entity's manifest quickly.
    pub fn map_manifests<T>(
        &self,
        ids: &[String],
        mut read: impl FnMut(&Self, &String) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut results = Vec::with_capacity(ids.len());
        for batch in ids.chunks(MANIFESTS_AT_ONCE) {
            let reader = self.with_prefetched(batch, Some(&self.schema.extraction_meta))?;
            for id in batch {
                results.push(read(&reader, id)?);
            }
        }
        Ok(results)
    }

    fn with_prefetched(&self, ids: &[String], only: Option<&str>) -> Result<Self, Error> {
        let prefetched =
            Prefetched { entities: self.store.prefetch(ids, only)?, only: only.map(str::to_owned) };
        Ok(Self { prefetched: Some(Arc::new(prefetched)), ..self.clone() })
    }

    /// The copy of entity `id`, if there is one that would have the file `name`, or else all its files.
    fn copy_of(&self, id: &str, name: Option<&str>) -> Option<&StoredEntity> {
        let prefetched =
            self.prefetched.as_ref().filter(|it| it.only.is_none() || it.only.as_deref() == name)?;
        prefetched.entities.get(id)
    }

    fn sees(&self, id: &str) -> Result<bool, Error> {
        Ok(self.is_current(id)? && self.is_in_scope(id)?)
    }

    fn is_current(&self, id: &str) -> Result<bool, Error> {
        match self.prefetched.as_ref().and_then(|prefetched| prefetched.entities.get(id)) {
            _ if self.sees_withdrawn => Ok(true),
            Some(copy) => Ok(!copy.is_withdrawn),
            None => Ok(self.store.withdrawn(&[id.to_owned()])?.is_empty()),
        }
    }

    fn is_in_scope(&self, id: &str) -> Result<bool, Error> {
        let Some(restriction) = &self.restriction else { return Ok(true) };
        Ok(self.unrestricted().source(id)?.is_some_and(|source| restriction.scope.contains(&source.name)))
    }

    /// A file that belongs to no entity is in no scope.
    fn sees_file(&self, path: &str) -> Result<bool, Error> {
        self.split(path).map_or(Ok(self.restriction.is_none()), |(id, _)| self.sees(id))
    }

    /// See [`Store::revision`].
    pub fn revision(&self) -> Result<String, Error> {
        self.store.revision()
    }

    pub fn is_being_written(&self) -> Result<bool, Error> {
        self.store.is_being_written()
    }

    /// This looks at every entity.
    pub fn stamps(&self) -> Result<Stamps, Error> {
        let seen =
            self.store.states()?.into_iter().filter(|(_, state)| self.sees_withdrawn || !state.is_withdrawn);
        let mut stamps: Stamps = seen.map(|(id, state)| (id, state.stamp)).collect();
        if self.restriction.is_some() {
            let ids = Vec::from_iter(stamps.keys().cloned());
            let mut is_in_scope = self.map_manifests(&ids, |reader, id| reader.is_in_scope(id))?.into_iter();
            stamps.retain(|_, _| is_in_scope.next() == Some(true));
        }
        Ok(stamps)
    }

    pub fn stamp(&self, id: &str) -> Result<Option<Stamp>, Error> {
        Ok(self.state(id)?.map(|state| state.stamp))
    }

    pub fn state(&self, id: &str) -> Result<Option<EntityState>, Error> {
        match self.store.state(id)? {
            Some(state) if (self.sees_withdrawn || !state.is_withdrawn) && self.is_in_scope(id)? => {
                Ok(Some(state))
            }
            _ => Ok(None),
        }
    }

    /// See [`Store::cache_folder`].
    pub fn cache_folder(&self, id: &str) -> Option<PathBuf> {
        self.sees(id).ok()?.then(|| self.store.cache_folder(id))?
    }

    pub fn unread(&self) -> Result<Vec<Unread>, Error> {
        let mut unread = self.store.unread()?;
        unread.retain(|file| self.admits(&file.name));
        Ok(unread)
    }

    pub fn identifiers(&self, id: &str) -> Identifiers {
        self.schema.entity_path.identifiers(id).unwrap_or_default()
    }

    /// An entity's id as hits show it: its values in the order of their keys' names.
    pub fn hit_id(&self, id: &str) -> String {
        self.identifiers(id).into_values().collect::<Vec<_>>().join("/")
    }

    /// Parts `path` into an entity's id and the name of a file in it.
    pub fn split<'a>(&self, path: &'a str) -> Option<(&'a str, &'a str)> {
        paths::split(path, self.schema.entity_path.keys().len())
    }

    /// Whether an entity's file `name` describes the entity, and is no part of its content.
    pub fn is_bookkeeping(&self, name: &str) -> bool {
        name.eq_ignore_ascii_case(MAP_FILE) || name.eq_ignore_ascii_case(&self.schema.extraction_meta)
    }

    /// A section is text whatever its name ends in: `sections/1.2` has no suffix to speak of.
    pub fn is_text(&self, path: &str) -> bool {
        let Some(suffix) = suffix(path) else { return true };
        let declared = |name: &str| {
            name == SOURCE_FILE
                || self.is_bookkeeping(name)
                || self.schema.section(name).is_some()
                || self.schema.json_artifacts.iter().any(|artifact| artifact.name == name)
        };
        self.schema.text_extensions.iter().any(|known| known.eq_ignore_ascii_case(suffix))
            || self.split(path).is_some_and(|(_, name)| declared(name))
    }

    /// Every entity's id, sorted.
    pub fn entities(&self) -> Result<Vec<String>, Error> {
        self.entities_in("")
    }

    /// The ids of the entities at or below `folder`, sorted.
    pub fn entities_in(&self, folder: &str) -> Result<Vec<String>, Error> {
        let mut ids = match &self.restriction {
            Some(restriction) => (restriction.ids)()?,
            None => self.store.ids(folder)?,
        };
        ids.retain(|id| Path::new(id).starts_with(folder));
        if !self.sees_withdrawn {
            let withdrawn = HashSet::<String>::from_iter(self.store.withdrawn(&ids)?);
            ids.retain(|id| !withdrawn.contains(id));
        }
        ids.sort();
        Ok(ids)
    }

    /// An entity's text files without its bookkeeping, `source.md` first.
    pub fn contents(&self, id: &str) -> Result<Vec<String>, Error> {
        let mut names = if self.sees(id)? { self.of_one_version(id, || self.files(id))? } else { Vec::new() };
        names.retain(|name| !self.is_bookkeeping(name) && self.is_text(&join(id, name)));
        names.sort_by_key(|name| name != SOURCE_FILE);
        Ok(names)
    }

    fn files(&self, id: &str) -> Result<Vec<String>, Error> {
        match self.copy_of(id, None) {
            Some(copy) => Ok(copy.files.iter().map(|file| file.name.clone()).collect()),
            None => self.store.files(id),
        }
    }

    /// Every file of entity `id`, byte for byte. `None` if there is no such entity.
    pub fn entity(&self, id: &str) -> Result<Option<StoredEntity>, Error> {
        let Some(EntityState { is_withdrawn, .. }) = self.state(id)? else { return Ok(None) };
        let reader = self.prefetching(id)?;
        reader.of_one_version(id, || {
            let mut files = Vec::new();
            for name in reader.files(id)? {
                files.extend(reader.bytes(&join(id, &name))?.map(|content| StoredFile { name, content }));
            }
            Ok(Some(StoredEntity { files, is_withdrawn }))
        })
    }

    pub fn is_file(&self, path: &str) -> Result<bool, Error> {
        match self.split(path).and_then(|(id, name)| Some((self.copy_of(id, Some(name))?, name))) {
            _ if !self.sees_file(path)? => Ok(false),
            Some((copy, name)) => Ok(copy.files.iter().any(|file| file.name == name)),
            None => self.store.is_file(path),
        }
    }

    fn bytes(&self, path: &str) -> Result<Option<Vec<u8>>, Error> {
        match self.split(path).and_then(|(id, name)| Some((self.copy_of(id, Some(name))?, name))) {
            _ if !self.sees_file(path)? => Ok(None),
            Some((copy, name)) => {
                Ok(copy.files.iter().find(|it| it.name == name).map(|it| it.content.clone()))
            }
            None => self.store.read(path),
        }
    }

    pub fn read(&self, path: &str) -> Result<String, Error> {
        let bytes = match self.bytes(path) {
            Err(Error::Io { cause, .. }) => {
                return Err(Error::Input(format!("`{path}` cannot be read: {cause}.")));
            }
            read => read?.ok_or_else(|| self.missing(path))?,
        };
        let text =
            String::from_utf8(bytes).map_err(|_| Error::Input(format!("`{path}` is not UTF-8 text.")))?;
        Ok(if is_json(path) && text.contains("\\u") { spell_out(&text) } else { text })
    }

    /// Says that `path` is no file, and what the nearest folder on the way to it does hold.
    pub fn missing(&self, path: &str) -> Error {
        let below = |folder: &str| match self.split(&format!("{folder}/")).filter(|_| !folder.is_empty()) {
            Some((id, _)) => Ok(self.contents(id)?.iter().map(|name| join(id, name)).collect()),
            None => self.entities_in(folder),
        };
        let mut folders =
            [path].into_iter().chain(path.rmatch_indices('/').map(|(at, _)| &path[..at])).chain([""]);
        let mut found: Vec<String> = Vec::new();
        while found.is_empty() {
            let Some(folder) = folders.next() else {
                return Error::Missing(
                    Input::Path,
                    format!(
                        "`{path}` does not exist: the library is empty. Run `reigner ingest` to fill it."
                    ),
                );
            };
            found = match Error::or_none(below(folder)) {
                Ok(found) => found.unwrap_or_default(),
                Err(outage) => return outage,
            };
        }
        let is_folder = found.iter().any(|name| Path::new(name).starts_with(path));
        let what = if is_folder { "is a folder" } else { "does not exist" };
        let guess = nearest(path, found.iter().map(String::as_str)).filter(|_| found.len() > 30);
        let guess = guess.map(|name| format!(" The nearest is `{name}`.")).unwrap_or_default();
        Error::Missing(Input::Path, format!("`{path}` {what}.{guess} These exist: {}.", listing(&found)))
    }

    /// Repeats `read` until all that it read of entity `id` was of one version. Each has a manifest of its own.
    pub fn of_one_version<T>(&self, id: &str, read: impl Fn() -> Result<T, Error>) -> Result<T, Error> {
        let manifest = || Error::or_none(self.manifest_path(id).and_then(|path| self.bytes(&path)));
        loop {
            let before = manifest()?;
            let seen = read();
            if manifest()? == before {
                return seen;
            }
        }
    }

    fn manifest_path(&self, id: &str) -> Result<String, Error> {
        clean(&join(id, &self.schema.extraction_meta))
    }

    /// `None` if there is no such file. One that cannot be read is an error, since its entity may have been paid for.
    pub fn manifest(&self, id: &str) -> Result<Option<Manifest>, Error> {
        let path = self.manifest_path(id)?;
        match self.bytes(&path) {
            Err(Error::Io { .. }) if !self.is_file(&path)? => Ok(None),
            Err(Error::Io { cause, .. }) => Err(Error::Manifest { path, cause: cause.to_string() }),
            read => read?.map(|bytes| Manifest::parse(&path, &bytes)).transpose(),
        }
    }

    /// The raw file that entity `id` was made from, if that is known.
    pub fn source(&self, id: &str) -> Result<Option<SourceInfo>, Error> {
        if let Some(recorded) = Error::or_none(self.manifest(id))?.flatten().and_then(|it| it.source) {
            return Ok(Some(recorded));
        }
        match self.python_index.as_ref().and_then(|index| index.source(&self.hit_id(id))) {
            Some(listed) if self.is_in_scope(id)? => Ok(Some(listed)),
            _ => Ok(None),
        }
    }

    /// The document's own words, exactly as its loader gave them. `None` if the entity has only an extraction.
    pub fn original(&self, id: &str) -> Result<Option<Original>, Error> {
        self.of_one_version(id, || self.read_original(id))
    }

    fn read_original(&self, id: &str) -> Result<Option<Original>, Error> {
        // With no recorded source, `source.md` is only a section that happens to have the name.
        let Some(manifest) = self.manifest(id)? else { return Ok(None) };
        let Some(source) = &manifest.source else { return Ok(None) };
        let damaged =
            |name: &str, cause: &str| Error::Damaged { path: join(id, name), cause: cause.to_owned() };
        let checked = |name: &str, digest: Option<&str>| {
            let bytes = match self.bytes(&join(id, name)) {
                Err(Error::Io { cause, .. }) => return Err(damaged(name, &cause.to_string())),
                read => read?.ok_or_else(|| damaged(name, "it is missing"))?,
            };
            if digest.is_some_and(|digest| digest != sha256(&bytes)) {
                return Err(damaged(name, "it has been changed since it was loaded"));
            }
            String::from_utf8(bytes).map_err(|_| damaged(name, "it is not UTF-8 text"))
        };
        let text = checked(SOURCE_FILE, manifest.text_sha256())?;
        let map = checked(MAP_FILE, manifest.text.as_ref().map(|text| text.map_sha256.as_str()))?;
        let map = match serde_json::from_str::<SourceMap>(&map) {
            Ok(map) if map.version <= MAP_VERSION => map,
            other => {
                refuse_later(map.as_bytes(), "version", MAP_VERSION)
                    .map_err(|cause| Error::Later { path: join(id, MAP_FILE), cause })?;
                return Err(damaged(
                    MAP_FILE,
                    &other.err().map(|error| error.to_string()).unwrap_or_default(),
                ));
            }
        };
        if !map.fits(&text) {
            return Err(damaged(MAP_FILE, "it does not fit source.md, which has been changed"));
        }
        let map = if map.version < MAP_VERSION { SourceMap::new(&text, map.spans) } else { map };
        Ok(Some(Original { file: source.file.clone(), sha256: source.sha256.clone(), text, map }))
    }

    /// What an entity's extractor wrote, byte for byte and with any edits, and its `extractor` block as `meta`.
    /// A file that is missing, or that a power cut has blanked, is left out.
    pub fn extraction(&self, id: &str, manifest: &Manifest) -> Result<Extraction, Error> {
        let mut extraction =
            Extraction { meta: manifest.extractor.clone().unwrap_or_default(), ..Default::default() };
        for name in manifest.artifacts().filter(|name| self.schema.check_artifact_name(name).is_ok()) {
            let content = Error::or_none(self.bytes(&join(id, name)))?
                .flatten()
                .and_then(|bytes| String::from_utf8(bytes).ok());
            let was_empty = manifest.sizes.get(name).is_none_or(|size| *size == 0);
            let is_blanked = |content: &String| !was_empty && content.bytes().all(|byte| byte == 0);
            if let Some(content) = content.filter(|content| !is_blanked(content)) {
                let kind =
                    if is_json(name) { &mut extraction.json_artifacts } else { &mut extraction.sections };
                kind.push(Artifact { name: name.to_owned(), content });
            }
        }
        Ok(extraction)
    }
}
