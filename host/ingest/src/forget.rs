//! Takes documents out of a library, and out of what ingest keeps beside it.

use std::collections::HashSet;
use std::path::Path;

use reigner_library::store::Reader;
use reigner_library::writer::Writer;
use reigner_library::{Error, Library};

use crate::cache::{Cache, Listed};
use crate::dead_letter;
use crate::record::Record;
use crate::scan::PageStore;

/// An entity, and the raw file that it was made from.
#[derive(Clone, Debug)]
pub struct StoredDocument {
    pub entity: String,
    /// As the library records it. Empty if that is not known.
    pub file: String,
    /// The file on disk: `file`, or the one that it is inside.
    pub on_disk: String,
    /// The hashes by which its raw file is known.
    pub hashes: Vec<String>,
    pub is_withdrawn: bool,
    /// Whether a model wrote its extraction.
    pub is_paid: bool,
}

/// Every entity of `library`, withdrawn or not. One whose manifest cannot be read is warned of.
pub fn stored_documents(library: &Library) -> Result<Vec<StoredDocument>, Error> {
    let cache = Cache::load(library)?;
    let states = library.catalog()?.states;
    let describe = |reader: &Reader, entity: &String| {
        let record = match Record::read(reader, entity) {
            Err(outage @ Error::Unavailable(_)) => return Err(outage),
            read => read.inspect_err(|error| tracing::warn!("{error}")).ok().flatten(),
        };
        let hashes = record.iter().flat_map(|record| record.hashes()).filter(|hash| !hash.is_empty());
        let hashes = hashes.map(str::to_owned).collect();
        let cached_file =
            || cache.files.iter().find(|(_, it)| it.entity == *entity).map(|(file, _)| file.clone());
        let file =
            record.as_ref().and_then(|record| record.file.clone()).or_else(cached_file).unwrap_or_default();
        Ok(StoredDocument {
            hashes,
            is_paid: record.as_ref().is_some_and(Record::is_paid),
            on_disk: record.as_ref().and_then(Record::on_disk).unwrap_or(&file).to_owned(),
            file,
            entity: entity.clone(),
            is_withdrawn: states[entity].is_withdrawn,
        })
    };
    library.reader.map_manifests(&Vec::from_iter(states.keys().cloned()), describe)
}

/// Deletes `entities`, and what is noted of each raw file that `is_named`. The index keeps no trace of them, nor of any
/// entity that was removed or replaced before. Returns the files whose dead letters were deleted.
pub fn forget(
    library: &Library,
    writer: &Writer,
    entities: &HashSet<&str>,
    dead_letters: &Path,
    is_named: impl Fn(&str) -> bool,
) -> Result<Vec<String>, Error> {
    entities.iter().try_for_each(|entity| writer.remove(entity))?;
    // Warnings and the causes of failures may quote a document.
    let mut unread = library.unread()?;
    unread.retain(|unread| !is_named(&unread.file));
    writer.set_unread(&unread)?;
    let mut cache = Cache::load(library)?;
    let forgotten = Vec::from_iter(
        cache.files.extract_if(.., |file, entry| is_named(file) || entities.contains(&*entry.entity)),
    );
    // A container's list has its children's names, which may be the subjects of mails. An empty list with no stamp
    // has it opened again.
    for (file, _) in &forgotten {
        for above in Path::new(file).ancestors().skip(1).filter_map(Path::to_str) {
            if let Some(listed) = cache.containers.get_mut(above) {
                *listed = Listed::default();
            }
        }
    }
    cache.containers.retain(|file, _| !is_named(file));
    cache.save(library)?;
    let deleted = forget_unfinished(library, entities, dead_letters, is_named);
    writer.purge_index()?;
    deleted
}

/// Deletes this machine's dead letters of each raw file that `is_named`, and returns those files. What it has yet to
/// save of them, or of `entities`, goes too.
pub fn forget_unfinished(
    library: &Library,
    entities: &HashSet<&str>,
    dead_letters: &Path,
    is_named: impl Fn(&str) -> bool,
) -> Result<Vec<String>, Error> {
    if let Some(unsaved) = library.unsaved() {
        for entity in unsaved.reader.entities()? {
            if entities.contains(&*entity)
                || unsaved.reader.source(&entity)?.is_some_and(|it| is_named(&it.file))
            {
                unsaved.remove(&entity)?;
            }
        }
    }
    let deleted = dead_letter::delete_where(dead_letters, is_named);
    deleted.map_err(|cause| Error::Io { action: "write to", path: dead_letters.to_owned(), cause })
}

/// Deletes what OCR read, in the project at `root`, of each raw file that `is_named` or has one of `hashes`. Returns
/// those files.
pub fn forget_scans(
    root: &Path,
    hashes: &HashSet<&str>,
    is_named: impl Fn(&str) -> bool,
) -> Result<Vec<String>, Error> {
    let is_unwanted =
        |hash: &str, files: &[&str]| hashes.contains(hash) || files.iter().copied().any(&is_named);
    let deleted = PageStore::of_project(root).delete_where(is_unwanted);
    deleted.map_err(|cause| Error::Io { action: "delete what OCR read in", path: root.to_owned(), cause })
}
