//! What a citation may name in the library.

use std::sync::Arc;

use reigner_core::Failure;
use reigner_core::evidence::{Content, Evidence, Exhibit};
use reigner_core::schema::SOURCE_FILE;
use reigner_core::suggest::nearest;

use crate::store::{Shelf, Store, clean, join, listing};
use crate::{Error, Library, traces};

impl Evidence for Library {
    fn exhibit(&self, source: &str) -> Result<Option<Exhibit>, Failure> {
        let shelf = self.store.open()?;
        let source = source.trim();
        if let Some(path) = clean(source).ok().filter(|path| shelf.is_file(path)) {
            let id = self.store.split(&path).map_or("", |(id, _)| id);
            return Ok(shelf.of_one_version(id, || exhibit(&shelf, path.clone()))?);
        }
        let id = match entities_named(self, &shelf, source)?.as_slice() {
            [] => return Ok(None),
            [id] => id.clone(),
            several => {
                let paths: Vec<String> = several.iter().map(|id| join(id, SOURCE_FILE)).collect();
                let message =
                    format!("`{source}` names several documents. Cite one of: {}.", listing(&paths));
                return Err(Failure::InvalidInput(message));
            }
        };
        Ok(exhibit(&shelf, join(&id, SOURCE_FILE))?)
    }

    fn suggest(&self, source: &str) -> Option<String> {
        let shelf = self.store.open().ok()?;
        let ids = shelf.entities().ok()?;
        let id = match self.store.split(source).filter(|(id, _)| ids.iter().any(|known| known == id)) {
            Some((id, _)) => id,
            None => {
                let name = source.rsplit('/').next()?;
                let has_name = |id: &&String| {
                    let raw = shelf.manifest(id).and_then(|manifest| manifest.source);
                    raw.is_some_and(|raw| raw.file.rsplit('/').next() == Some(name))
                };
                let written = self.store.split(source).map_or(source, |(id, _)| id);
                let by_name = ids.iter().find(has_name).map(String::as_str);
                by_name.or_else(|| nearest(written, ids.iter().map(String::as_str)))?
            }
        };
        let names = shelf.contents(id);
        let file =
            self.store.split(source).and_then(|(_, name)| nearest(name, names.iter().map(String::as_str)));
        Some(join(id, file.or(names.first().map(String::as_str))?))
    }
}

/// The entities that `name` stands for: a folder, a hit's `id`, or a hit's raw file.
pub(crate) fn entities_named(library: &Library, shelf: &Shelf, name: &str) -> Result<Vec<String>, Error> {
    let is_above_files = |folder: &String| !folder.is_empty() && shelf.store.split(folder).is_none();
    if let Some(folder) = clean(name).ok().filter(is_above_files).filter(|folder| shelf.is_folder(folder)) {
        return shelf.entities_in(&folder);
    }
    let name = name.strip_prefix("./").unwrap_or(name);
    let inherited = library.index.inherited_sources();
    let mut ids = shelf.entities()?;
    ids.retain(|id| {
        let hit_id = shelf.store.hit_id(id);
        hit_id == name
            || match shelf.manifest(id).and_then(|manifest| manifest.source) {
                Some(raw) => raw.file == name || raw.name == name,
                None => inherited.get(&hit_id).is_some_and(|file| file == name),
            }
    });
    Ok(ids)
}

fn exhibit(shelf: &Shelf, path: String) -> Result<Option<Exhibit>, Error> {
    let Some((id, name)) = shelf.store.split(&path) else { return Ok(None) };
    if shelf.store.is_bookkeeping(name) || !shelf.store.is_text(&path) {
        let citable: Vec<String> = shelf.contents(id).iter().map(|name| join(id, name)).collect();
        let message =
            format!("`{path}` is not part of the document's text. Cite one of: {}.", listing(&citable));
        return Err(Error::Input(message));
    }
    let content = match shelf.original(id)?.map(Arc::new) {
        Some(original) if name == SOURCE_FILE => Content::Original(original),
        original => {
            let text = shelf.read(&path)?;
            match Store::is_json(name).then(|| serde_json::from_str(&text).ok()).flatten() {
                Some(fields) => {
                    let traces =
                        original.as_ref().map(|original| traces::holding(shelf, id, name, &text, original));
                    Content::Fields { fields, original, traces: traces.unwrap_or_default() }
                }
                None => Content::Section { text, original },
            }
        }
    };
    Ok(Some(Exhibit { path, content }))
}
