//! One entity's files, read as a whole: its manifest, its own words, and whether all of it is there.

use std::hash::BuildHasher;

use reigner_core::evidence::Original;
use reigner_core::files::refuse_later;
use reigner_core::schema::{MAP_FILE, SOURCE_FILE};
use reigner_core::source_map::{MAP_VERSION, SourceMap};
use rustc_hash::FxBuildHasher;

use super::{REPLACED, Shelf, clean, join};
use crate::manifest::FORMAT;
use crate::survey::survey;
use crate::{Error, Manifest};

impl Shelf<'_> {
    /// Repeats `read` until all that it read of entity `id` was of one version. Each has a manifest of its own.
    pub fn of_one_version<T>(&self, id: &str, read: impl Fn() -> T) -> T {
        loop {
            let (before, seen) = (self.manifest_text(id), read());
            if self.manifest_text(id) == before {
                return seen;
            }
        }
    }

    /// An entity's text files without its bookkeeping, `source.md` first.
    pub fn contents(&self, id: &str) -> Vec<String> {
        let mut names = self.of_one_version(id, || self.files(id));
        names.retain(|name| !self.store.is_bookkeeping(name) && self.store.is_text(&join(id, name)));
        names.sort_by_key(|name| name != SOURCE_FILE);
        names
    }

    /// Whether no file of entity `id` is missing or cut short, as a power cut can leave it.
    pub fn is_whole(&self, id: &str) -> bool {
        let Some(manifest) = self.manifest(id) else { return false };
        let find = |name: &str| self.at(&clean(&join(id, name)).ok()?, |dir, path| dir.metadata(path)).ok();
        let written = find(&self.store.schema.extraction_meta).and_then(|file| file.modified().ok());
        manifest.sizes.iter().all(|(name, size)| {
            find(name).is_some_and(|file| {
                // The manifest is written last, so an artifact that is newer was shortened on purpose.
                let is_edited = file.len() > 0 && file.modified().ok() > written;
                file.len() >= *size || (is_edited && ![SOURCE_FILE, MAP_FILE].contains(&name.as_str()))
            })
        })
    }

    /// A number that changes whenever any of an entity's files does.
    pub fn stamp(&self, id: &str) -> u64 {
        let live = self.store.root.join(id);
        let files = survey(&if live.exists() { live } else { self.store.root.join(REPLACED).join(id) });
        FxBuildHasher.hash_one((self.manifest_text(id), files))
    }

    fn manifest_text(&self, id: &str) -> Option<String> {
        let path = clean(&join(id, &self.store.schema.extraction_meta)).ok()?;
        self.text(&path).ok()
    }

    pub fn manifest(&self, id: &str) -> Option<Manifest> {
        Manifest::parse(&self.manifest_text(id)?)
    }

    /// As [`Self::manifest`], for a caller that would replace an entity that has none.
    pub fn manifest_unless_later(&self, id: &str) -> Result<Option<Manifest>, Error> {
        let Some(text) = self.manifest_text(id) else { return Ok(None) };
        let manifest = Manifest::parse(&text);
        if manifest.is_none() {
            let path = join(id, &self.store.schema.extraction_meta);
            refuse_later(text.as_bytes(), "format", FORMAT).map_err(|cause| Error::Later { path, cause })?;
        }
        Ok(manifest)
    }

    /// The document's own words, unless the Python original wrote this entity.
    pub fn original(&self, id: &str) -> Result<Option<Original>, Error> {
        self.of_one_version(id, || self.read_original(id, self.manifest(id)))
    }

    fn read_original(&self, id: &str, manifest: Option<Manifest>) -> Result<Option<Original>, Error> {
        let (text_path, map_path) = (join(id, SOURCE_FILE), join(id, MAP_FILE));
        // Without a map or a recorded source, `source.md` is only a section that happens to have the name.
        let source = manifest.and_then(|manifest| manifest.source);
        if !self.is_file(&text_path) || (source.is_none() && !self.is_file(&map_path)) {
            return Ok(None);
        }
        let text = self.read(&text_path)?;
        let damaged = |cause: &str| Error::Damaged { path: map_path.clone(), cause: cause.to_owned() };
        let map = self.read(&map_path).map_err(|_| damaged("it is missing"))?;
        let map = match serde_json::from_str::<SourceMap>(&map) {
            Ok(map) if map.version <= MAP_VERSION => map,
            other => {
                refuse_later(map.as_bytes(), "version", MAP_VERSION)
                    .map_err(|cause| Error::Later { path: map_path.clone(), cause })?;
                return Err(damaged(&other.err().map(|error| error.to_string()).unwrap_or_default()));
            }
        };
        let fits = map.spans.iter().all(|span| text.get(span.start..span.end).is_some())
            && map.spans.windows(2).all(|pair| pair[0].end <= pair[1].start)
            && map.spans.last().map_or(0, |span| span.end + 1) == text.len();
        if !fits {
            return Err(damaged("it does not fit source.md, which has been changed"));
        }
        let source = source.unwrap_or_default();
        Ok(Some(Original { file: source.file, sha256: source.sha256, text, map }))
    }
}
