//! What a citation may name in the library.

use std::sync::Arc;

use reigner_core::evidence::Unread;
use reigner_core::evidence::{Content, Evidence, Exhibit, Original};
use reigner_core::schema::SOURCE_FILE;
use reigner_core::suggest::nearest;
use reigner_core::trace::FileFacts;
use reigner_core::{Failure, Object};

use crate::store::{Reader, clean, is_json, join, short_list};
use crate::{Error, Library, SourceInfo, traces};

impl Library {
    /// As [`Reader::original`], shared with the other calls that read it.
    pub fn original(&self, id: &str) -> Result<Option<Arc<Original>>, Error> {
        self.originals.get(&self.reader, id)
    }

    /// The SHA-256 of the raw file that the file `path` was made from, if there is such a file and that is known.
    pub fn raw_digest(&self, path: &str) -> Result<Option<String>, Error> {
        let file = file_named(&self.reader, path)?;
        let Some((id, _)) = file.as_deref().and_then(|path| self.reader.split(path)) else { return Ok(None) };
        Ok(self.reader.source(id)?.map(|source| source.sha256))
    }

    /// The one entity that `name` stands for: any of its files, its folder, a hit's `id`, or its raw file.
    pub fn entity_named(&self, name: &str) -> Result<String, Error> {
        let reader = &self.reader;
        let name = name.trim();
        let file = file_named(reader, name)?;
        if let Some((id, _)) = file.as_deref().and_then(|path| reader.split(path)) {
            return Ok(id.to_owned());
        }
        match only_entity_named(reader, name, "Give")? {
            Some(id) => Ok(id),
            None => Err(reader.missing(&clean(name)?)),
        }
    }
}

impl Evidence for Library {
    fn exhibit(&self, source: &str) -> Result<Option<Exhibit>, Failure> {
        let reader = &self.reader;
        let source = source.trim();
        if let Some(path) = file_named(reader, source)? {
            let id = self.reader.split(&path).map_or("", |(id, _)| id);
            return Ok(reader.of_one_version(id, || exhibit(self, path.clone()))?);
        }
        let Some(id) = only_entity_named(reader, source, "Cite")? else { return Ok(None) };
        Ok(exhibit(self, join(&id, SOURCE_FILE))?)
    }

    fn digest(&self, source: &str) -> Option<String> {
        self.raw_digest(source).inspect_err(|error| tracing::warn!("{error}")).ok()?
    }

    fn documents(&self) -> Vec<String> {
        Library::documents(self).unwrap_or_default().into_iter().map(|document| document.id).collect()
    }

    fn unread(&self) -> Option<Unread> {
        crate::store::UnreadFile::count(
            &self.reader.unread().inspect_err(|error| tracing::warn!("{error}")).ok()?,
        )
    }

    fn suggest(&self, source: &str) -> Option<String> {
        let reader = &self.reader;
        let ids = reader.entities().ok()?;
        let id = match self.reader.split(source).filter(|(id, _)| ids.iter().any(|known| known == id)) {
            Some((id, _)) => id,
            None => {
                let name = source.rsplit('/').next()?;
                let has_name = reader.map_manifests(&ids, |reader, id| {
                    Ok(reader.source(id)?.is_some_and(|raw| raw.file.rsplit('/').next() == Some(name)))
                });
                let written = self.reader.split(source).map_or(source, |(id, _)| id);
                let by_name = has_name.ok()?.iter().position(|has| *has).map(|at| ids[at].as_str());
                by_name.or_else(|| nearest(written, ids.iter().map(String::as_str)))?
            }
        };
        let names = reader.contents(id).ok()?;
        let file =
            self.reader.split(source).and_then(|(_, name)| nearest(name, names.iter().map(String::as_str)));
        Some(join(id, file.or(names.first().map(String::as_str))?))
    }
}

/// The entities that `name` stands for: a folder, a hit's `id`, or a hit's raw file.
pub(crate) fn entities_named(reader: &Reader, name: &str) -> Result<Vec<String>, Error> {
    let is_above_files = |folder: &String| !folder.is_empty() && reader.split(folder).is_none();
    let folder = clean(name).ok().filter(is_above_files);
    let below = folder.map(|folder| reader.entities_in(&folder)).transpose()?.unwrap_or_default();
    if !below.is_empty() {
        return Ok(below);
    }
    let name = name.strip_prefix("./").unwrap_or(name);
    let named = reader.map_manifests(&reader.entities()?, |reader, id| {
        let is_raw_file = |raw: SourceInfo| raw.file == name || raw.name == name;
        Ok((reader.hit_id(id) == name || reader.source(id)?.is_some_and(is_raw_file)).then(|| id.clone()))
    })?;
    Ok(named.into_iter().flatten().collect())
}

/// Fails if `name` stands for several. The message then starts its advice with `verb`.
fn only_entity_named(reader: &Reader, name: &str, verb: &str) -> Result<Option<String>, Error> {
    let mut ids = entities_named(reader, name)?;
    if ids.len() > 1 {
        let paths = short_list(&Vec::from_iter(ids.iter().map(|id| join(id, SOURCE_FILE))));
        return Err(Error::Input(format!("`{name}` names several documents. {verb} one of: {paths}.")));
    }
    Ok(ids.pop())
}

/// The path of the file that `name` stands for, if there is one.
fn file_named(reader: &Reader, name: &str) -> Result<Option<String>, Error> {
    match clean(name) {
        Ok(path) if reader.is_file(&path)? => Ok(Some(path)),
        _ => Ok(None),
    }
}

fn exhibit(library: &Library, path: String) -> Result<Option<Exhibit>, Error> {
    let reader = &library.reader;
    let Some((id, name)) = reader.split(&path) else { return Ok(None) };
    if reader.is_bookkeeping(name) || !reader.is_text(&path) {
        let citable: Vec<String> = reader.contents(id)?.iter().map(|name| join(id, name)).collect();
        let message =
            format!("`{path}` is not part of the document's text. Cite one of: {}.", short_list(&citable));
        return Err(Error::Input(message));
    }
    let content = match library.original(id)? {
        Some(original) if name == SOURCE_FILE => Content::Original(original),
        original => {
            let text = reader.read(&path)?;
            match is_json(name).then(|| serde_json::from_str(&text).ok()).flatten() {
                Some(fields) => {
                    let traces =
                        original.as_ref().map(|_| traces::holding(reader, id, name, &text)).transpose()?;
                    let (computed, fields) = split_computed(reader, id, fields)?;
                    Content::Fields { fields, computed, original, traces: traces.unwrap_or_default() }
                }
                None => Content::Section { text, original },
            }
        }
    };
    Ok(Some(Exhibit { document_path: join(id, SOURCE_FILE), path, content }))
}

/// The fields that describe the file or its extraction, and the others.
fn split_computed(reader: &Reader, id: &str, fields: Object) -> Result<(Object, Object), Error> {
    let source = reader.source(id)?.unwrap_or_default();
    let identifiers = reader.identifiers(id);
    let pages = source.pages.into_iter().map(u64::from).collect();
    let facts = FileFacts { file: &source.file, name: &source.name, pages, identifiers: &identifiers };
    Ok(fields.into_iter().partition(|(name, value)| {
        facts.include(name, value) || (value.is_string() && value.as_str() == source.title.as_deref())
    }))
}
