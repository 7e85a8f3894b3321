//! Pairs files with the entities that the Python original made of them, under names that it chose.

use std::collections::{HashMap, HashSet};

use crate::fetch::{Origin, Planned};
use crate::fingerprint::RawHashes;
use crate::record::{KEPT_NAME, Record};

/// Points each of `documents` at its old entity among `unclaimed`, which is known by the file's path or else by its
/// bytes, and takes that entity out of `unclaimed`. `exists` tells whether the library has an entity.
pub(crate) async fn keep_names(
    documents: &mut [Planned],
    unclaimed: &mut Vec<Record>,
    exists: impl Fn(&str) -> bool,
) {
    let mut by_file = HashMap::new();
    let mut by_hash = HashMap::new();
    for record in unclaimed.iter() {
        let is_untouched = record.manifest.source.is_none();
        if is_untouched {
            by_hash.extend(record.hashes().map(|hash| (hash, record)));
        }
        if is_untouched || record.get(KEPT_NAME).is_some() {
            by_file.extend(record.file.as_deref().map(|file| (file, record)));
        }
    }
    let mut claimed = HashSet::new();
    for document in documents.iter_mut().filter(|document| document.unchanged.is_none()) {
        let mut record = by_file.get(document.file.as_str()).copied();
        if record.is_none()
            && !by_hash.is_empty()
            && !exists(&document.entity)
            && let Origin::File { location, .. } = &document.origin
            && let Ok(bytes) = location.read().await
        {
            record = RawHashes::of(&bytes).all().iter().find_map(|hash| by_hash.get(hash).copied());
        }
        if let Some(record) = record.filter(|record| claimed.insert(record.entity.clone())) {
            document.name(record.entity.clone(), record.manifest.identifiers.clone());
            document.keeps_name = true;
        }
    }
    unclaimed.retain(|record| !claimed.contains(&record.entity));
}
