//! All that is particular to a library that the Python original wrote.
//!
//! Its entities hold an extraction and no text, and their manifests name neither the raw file nor the extractor. The
//! rest of the host takes each of those as optional, and a part that was never recorded does not count as changed. Two
//! things need more, and are used only when such a manifest is met: [`PythonIndex`] finds an entity's raw file, and
//! [`OldNames`] finds a raw file's entity.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use reigner_core::schema::Identifiers;
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use crate::manifest::{Manifest, SourceInfo};

/// A key in a manifest's `extractor` block. It marks an entity that an ingest has written again, under the name that
/// the original gave it.
pub const KEPT_NAME: &str = "kept_name";

/// The original's `documents.json`. It names each entity's raw file, and is never written.
pub(crate) struct PythonIndex {
    path: PathBuf,
    /// Raw files by hit id, and the time of the file when they were read from it.
    files: Mutex<(Option<SystemTime>, HashMap<String, String>)>,
}

impl PythonIndex {
    /// `index_path` is that file, or its folder.
    pub fn new(index_path: &Path) -> Self {
        let names_file =
            index_path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let path = if names_file { index_path.to_owned() } else { index_path.join("documents.json") };
        Self { path, files: Mutex::default() }
    }

    pub fn source(&self, hit_id: &str) -> Option<SourceInfo> {
        #[derive(Deserialize)]
        struct Document {
            id: Option<String>,
            source: Option<String>,
        }
        let modified = Some(self.path.metadata().ok()?.modified().ok()?);
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        if files.0 != modified {
            let documents: Vec<Document> =
                serde_json::from_slice(&fs::read(&self.path).ok()?).unwrap_or_default();
            *files = (modified, documents.into_iter().filter_map(|it| it.id.zip(it.source)).collect());
        }
        let file = files.1.get(hit_id)?.replace('\\', "/");
        // Scopes and access rules go by the folders below the source folder. Only the usual one can be told here.
        let below = file.split_once("library/raw/").map(|(_, below)| below);
        let name = below.or(file.rsplit('/').next())?.nfc().collect();
        Some(SourceInfo { name, file, ..SourceInfo::default() })
    }
}

/// Pairs raw files with the entities that the original made of them. It named those by rules of its own, and they keep
/// their names so that old citations still hold.
#[derive(Default)]
pub struct OldNames<'a> {
    by_file: HashMap<&'a str, &'a Identifiers>,
    /// By the SHA-256 of the raw file, for when `documents.json` is missing or the file has moved.
    by_hash: HashMap<&'a str, &'a Identifiers>,
    taken: HashSet<&'a Identifiers>,
}

impl<'a> OldNames<'a> {
    /// Each entity is given by its manifest and, if that is known, its raw file. `None` if the original made none of them.
    pub fn among(entities: impl Iterator<Item = (&'a Manifest, Option<&'a str>)>) -> Option<Self> {
        let mut names = Self::default();
        for (manifest, file) in entities {
            let recorded = |key: &str| manifest.extractor.as_ref()?.get(key);
            let is_untouched = manifest.source.is_none();
            if is_untouched && let Some(hash) = recorded("source_hash").and_then(|hash| hash.as_str()) {
                names.by_hash.insert(hash, &manifest.identifiers);
            }
            if is_untouched || recorded(KEPT_NAME).is_some() {
                names.by_file.extend(file.map(|file| (file, &manifest.identifiers)));
            }
        }
        (!names.by_file.is_empty() || !names.by_hash.is_empty()).then_some(names)
    }

    /// The identifiers of the entity that was made of `file`, unless another file has taken them. `hashes` gives those
    /// of the file's bytes, and is awaited only if its path is not known.
    pub async fn take(
        &mut self,
        file: &str,
        hashes: impl Future<Output = Vec<String>>,
    ) -> Option<&'a Identifiers> {
        let identifiers = match self.by_file.get(file) {
            Some(identifiers) => *identifiers,
            None if self.by_hash.is_empty() => return None,
            None => hashes.await.iter().find_map(|hash| self.by_hash.get(hash.as_str()).copied())?,
        };
        self.taken.insert(identifiers).then_some(identifiers)
    }
}
