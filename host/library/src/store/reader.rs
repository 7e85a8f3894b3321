//! Reads entities from any [`Store`]. What a reader may not see is decided here, beneath search, the tools and citations.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reigner_core::Input;
use reigner_core::document::{Artifact, Extraction};
use reigner_core::evidence::Original;
use reigner_core::files::{refuse_later, sha256};
use reigner_core::schema::{Identifiers, MAP_FILE, SOURCE_FILE, Schema};
use reigner_core::source_map::{MAP_VERSION, SourceMap};
use reigner_core::suggest::nearest;

use super::{EntityState, Stamp, Stamps, Store, Unread, clean, is_json, join, listing, paths, suffix};
use crate::python::{PythonIndex, spell_out};
use crate::{Error, Manifest, Scope, SourceInfo};

/// Its methods take paths that have been through [`clean`].
#[derive(Clone)]
pub struct Reader {
    pub schema: Arc<Schema>,
    pub(crate) store: Arc<dyn Store>,
    python_index: Arc<PythonIndex>,
    sees_withdrawn: bool,
    restriction: Option<Arc<Restriction>>,
}

/// The part of the library that a reader is limited to.
struct Restriction {
    /// An entity's own manifest says whether it is in this.
    scope: Scope,
    /// Lists the entities in it, more quickly than their manifests can be read.
    ids: Box<dyn Fn() -> Result<Vec<String>, Error> + Send + Sync>,
}

impl Reader {
    pub(crate) fn new(store: Arc<dyn Store>, schema: Arc<Schema>, python_index: PythonIndex) -> Self {
        Self { schema, store, python_index: Arc::new(python_index), sees_withdrawn: false, restriction: None }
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

    fn sees(&self, id: &str) -> bool {
        self.is_current(id) && self.is_in_scope(id)
    }

    fn is_current(&self, id: &str) -> bool {
        self.sees_withdrawn || !self.store.is_withdrawn(id)
    }

    fn is_in_scope(&self, id: &str) -> bool {
        self.restriction.as_ref().is_none_or(|restriction| {
            let whole = Self { restriction: None, ..self.with_withdrawn() };
            whole.source(id).is_some_and(|source| restriction.scope.contains(&source.name))
        })
    }

    /// A file that belongs to no entity is in no scope.
    fn sees_file(&self, path: &str) -> bool {
        self.split(path).map_or(self.restriction.is_none(), |(id, _)| self.sees(id))
    }

    /// See [`Store::revision`].
    pub fn revision(&self) -> String {
        self.store.revision()
    }

    pub fn is_being_written(&self) -> bool {
        self.store.is_being_written()
    }

    /// This looks at every entity.
    pub fn stamps(&self) -> Result<Stamps, Error> {
        let seen =
            self.store.states()?.into_iter().filter(|(_, state)| self.sees_withdrawn || !state.is_withdrawn);
        Ok(seen.filter(|(id, _)| self.is_in_scope(id)).map(|(id, state)| (id, state.stamp)).collect())
    }

    pub fn stamp(&self, id: &str) -> Option<Stamp> {
        self.state(id).map(|state| state.stamp)
    }

    pub fn state(&self, id: &str) -> Option<EntityState> {
        self.store
            .state(id)
            .filter(|state| (self.sees_withdrawn || !state.is_withdrawn) && self.is_in_scope(id))
    }

    /// See [`Store::cache_folder`].
    pub fn cache_folder(&self, id: &str) -> Option<PathBuf> {
        self.sees(id).then(|| self.store.cache_folder(id))?
    }

    pub fn unread(&self) -> Vec<Unread> {
        let mut unread = self.store.unread();
        if let Some(restriction) = &self.restriction {
            unread.retain(|file| restriction.scope.contains(&file.name));
        }
        unread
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
        ids.retain(|id| Path::new(id).starts_with(folder) && self.is_current(id));
        ids.sort();
        Ok(ids)
    }

    /// An entity's text files without its bookkeeping, `source.md` first.
    pub fn contents(&self, id: &str) -> Vec<String> {
        let mut names =
            if self.sees(id) { self.of_one_version(id, || self.store.files(id)) } else { Vec::new() };
        names.retain(|name| !self.is_bookkeeping(name) && self.is_text(&join(id, name)));
        names.sort_by_key(|name| name != SOURCE_FILE);
        names
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.sees_file(path) && self.store.is_file(path)
    }

    fn bytes(&self, path: &str) -> io::Result<Vec<u8>> {
        if self.sees_file(path) { self.store.read(path) } else { Err(ErrorKind::NotFound.into()) }
    }

    pub fn read(&self, path: &str) -> Result<String, Error> {
        let bytes = self.bytes(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => self.missing(path),
            _ => Error::Input(format!("`{path}` cannot be read: {error}.")),
        })?;
        let text =
            String::from_utf8(bytes).map_err(|_| Error::Input(format!("`{path}` is not UTF-8 text.")))?;
        Ok(if is_json(path) && text.contains("\\u") { spell_out(&text) } else { text })
    }

    /// Says that `path` is no file, and what the nearest folder on the way to it does hold.
    pub fn missing(&self, path: &str) -> Error {
        let below = |folder: &str| match self.split(&format!("{folder}/")).filter(|_| !folder.is_empty()) {
            Some((id, _)) => self.contents(id).iter().map(|name| join(id, name)).collect(),
            None => self.entities_in(folder).unwrap_or_default(),
        };
        let mut folders = path.rmatch_indices('/').map(|(at, _)| &path[..at]).chain([""]);
        let mut found: Vec<String> = below(path);
        while found.is_empty() {
            let Some(folder) = folders.next() else {
                return Error::Missing(
                    Input::Path,
                    format!(
                        "`{path}` does not exist: the library is empty. Run `reigner ingest` to fill it."
                    ),
                );
            };
            found = below(folder);
        }
        let is_folder = found.iter().any(|name| Path::new(name).starts_with(path));
        let what = if is_folder { "is a folder" } else { "does not exist" };
        let guess = nearest(path, found.iter().map(String::as_str)).filter(|_| found.len() > 30);
        let guess = guess.map(|name| format!(" The nearest is `{name}`.")).unwrap_or_default();
        Error::Missing(Input::Path, format!("`{path}` {what}.{guess} These exist: {}.", listing(&found)))
    }

    /// Repeats `read` until all that it read of entity `id` was of one version. Each has a manifest of its own.
    pub fn of_one_version<T>(&self, id: &str, read: impl Fn() -> T) -> T {
        let manifest = || self.bytes(&self.manifest_path(id).ok()?).ok();
        loop {
            let before = manifest();
            let seen = read();
            if manifest() == before {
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
            Ok(bytes) => Manifest::parse(&path, &bytes).map(Some),
            Err(_) if !self.is_file(&path) => Ok(None),
            Err(error) => Err(Error::Manifest { path, cause: error.to_string() }),
        }
    }

    /// The raw file that entity `id` was made from, if that is known.
    pub fn source(&self, id: &str) -> Option<SourceInfo> {
        let recorded = self.manifest(id).ok().flatten().and_then(|manifest| manifest.source);
        recorded.or_else(|| self.python_index.source(&self.hit_id(id)).filter(|_| self.is_in_scope(id)))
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
            let bytes = self.bytes(&join(id, name)).map_err(|error| damaged(name, &error.to_string()))?;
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
    pub fn extraction(&self, id: &str, manifest: &Manifest) -> Extraction {
        let mut extraction =
            Extraction { meta: manifest.extractor.clone().unwrap_or_default(), ..Default::default() };
        for name in manifest.artifacts().filter(|name| self.schema.check_artifact_name(name).is_ok()) {
            let content = self.bytes(&join(id, name)).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            let was_empty = manifest.sizes.get(name).is_none_or(|size| *size == 0);
            let is_blanked = |content: &String| !was_empty && content.bytes().all(|byte| byte == 0);
            if let Some(content) = content.filter(|content| !is_blanked(content)) {
                let kind =
                    if is_json(name) { &mut extraction.json_artifacts } else { &mut extraction.sections };
                kind.push(Artifact { name: name.to_owned(), content });
            }
        }
        extraction
    }
}
