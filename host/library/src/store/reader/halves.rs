//! Reads an entity's manifest, and the two halves that it describes: the text and the extraction.

use reigner_core::document::{Artifact, Extraction};
use reigner_core::evidence::Original;
use reigner_core::files::{refuse_later, sha256};
use reigner_core::schema::{MAP_FILE, SOURCE_FILE};
use reigner_core::source_map::{MAP_VERSION, SourceMap};

use super::Reader;
use crate::store::{clean, is_json, join};
use crate::{Error, Manifest, SourceInfo};

impl Reader {
    /// Repeats `read` until all that it read of entity `id` was of one version. No two versions have the same
    /// manifest, so that shows whether a writer replaced the entity meanwhile.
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
