//! Reads entities from any [`Store`]. What a reader may not see is decided here, beneath search, the tools and citations.

mod halves;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reigner_core::Input;
use reigner_core::schema::{Identifiers, MAP_FILE, SOURCE_FILE, Schema};
use reigner_core::suggest::nearest;

use super::escapes::spell_out;
use super::{
    EntityState, Stamp, Stamps, Store, StoredEntity, StoredFile, UnreadFile, is_json, join, paths,
    short_list, suffix,
};
use crate::python::PythonIndex;
use crate::{Error, Scope};

/// How many manifests are fetched at once.
const MANIFESTS_AT_ONCE: usize = 500;

/// Its methods take paths that have been through [`clean`](super::clean).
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

    /// A reader that has fetched all of entity `id` at once, if the store is on a server. It sees no later version.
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

    /// The prefetched copy of entity `id`, if it can answer for the file `name` or, with no `name`, for all its files.
    fn copy_of(&self, id: &str, name: Option<&str>) -> Option<&StoredEntity> {
        let prefetched =
            self.prefetched.as_ref().filter(|it| it.only.is_none() || it.only.as_deref() == name)?;
        prefetched.entities.get(id)
    }

    fn sees(&self, id: &str) -> Result<bool, Error> {
        Ok(self.is_current(id)? && self.is_in_scope(id)?)
    }

    fn is_current(&self, id: &str) -> Result<bool, Error> {
        if self.sees_withdrawn {
            return Ok(true);
        }
        match self.prefetched.as_ref().and_then(|prefetched| prefetched.entities.get(id)) {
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

    /// The revision, unless an ingest is at work and the store may hold only part of it.
    pub(crate) fn settled_revision(&self) -> Result<Option<String>, Error> {
        // A writer changes the revision first. So if none is at work after it was read, the store holds all of it.
        let revision = self.revision()?;
        Ok((!self.is_being_written()?).then_some(revision))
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

    pub fn unread(&self) -> Result<Vec<UnreadFile>, Error> {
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
        if !self.sees_file(path)? {
            return Ok(false);
        }
        self.copy_of_file(path).map_or_else(|| self.store.is_file(path), |file| Ok(file.is_some()))
    }

    fn bytes(&self, path: &str) -> Result<Option<Vec<u8>>, Error> {
        if !self.sees_file(path)? {
            return Ok(None);
        }
        self.copy_of_file(path).map_or_else(|| self.store.read(path), |file| Ok(file.map(<[u8]>::to_vec)))
    }

    /// `None` if `path` was not prefetched, and `Some(None)` if it was and there is no such file.
    fn copy_of_file(&self, path: &str) -> Option<Option<&[u8]>> {
        let (id, name) = self.split(path)?;
        Some(self.copy_of(id, Some(name))?.files.iter().find(|it| it.name == name).map(|it| &it.content[..]))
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
        Error::Missing(Input::Path, format!("`{path}` {what}.{guess} These exist: {}.", short_list(&found)))
    }
}
