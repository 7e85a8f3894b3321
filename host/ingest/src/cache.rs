//! What the last ingest found for each file, so that an unchanged one is neither read nor given to a plugin.
//!
//! An entry holds while the stamps of its file and of its entity do. It also shows which files this copy of the project has had.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use reigner_core::files::write_atomically;
use reigner_library::Library;
use reigner_library::store::{EntityState, Stamp, file_stamp};
use serde::{Deserialize, Serialize};

use crate::unpack::Contents;

const FORMAT: u32 = 1;

#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Cache {
    format: u32,
    /// This copy of the project has been seen to hold entities that came without their raw files, as in a clone.
    pub lacks_raw_files: bool,
    /// By the raw file, as the library records it.
    pub files: BTreeMap<String, Entry>,
    /// The files on disk that hold others.
    #[serde(default)]
    pub containers: BTreeMap<String, Listed>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub(crate) struct Listed {
    /// From [`stamp`]. `None` if the file must be opened again.
    pub stamp: Option<Stamp>,
    pub contents: Contents,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Entry {
    /// From [`stamp`]. `None` if the file must be read again.
    pub stamp: Option<Stamp>,
    /// Empty for a picture that has no words.
    pub entity: String,
    pub entity_stamp: Stamp,
    /// Of the raw file.
    pub sha256: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_paid: bool,
    /// Each ingest repeats them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread_pages: Vec<u32>,
    /// As in the entity's manifest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ocr: Option<String>,
}

impl Entry {
    pub fn holds(&self, stamp: Option<Stamp>, entity: Option<EntityState>) -> bool {
        let is_as_left =
            |entity: EntityState| !entity.is_withdrawn && entity.strict_stamp == self.entity_stamp;
        stamp.is_some() && stamp == self.stamp && (self.is_wordless() || entity.is_some_and(is_as_left))
    }

    pub fn is_wordless(&self) -> bool {
        self.entity.is_empty()
    }
}

impl Cache {
    /// One that is damaged, or of another format, is empty.
    pub fn load(library: &Library) -> Self {
        let stored =
            fs::read(path(library)).ok().and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        stored.filter(|cache| cache.format == FORMAT).unwrap_or(Self { format: FORMAT, ..Self::default() })
    }

    pub fn save(&self, library: &Library) -> io::Result<()> {
        fs::create_dir_all(library.index_folder())?;
        write_atomically(&path(library), &serde_json::to_vec(self)?)
    }
}

/// Beside the index, which is derived too and which git ignores.
fn path(library: &Library) -> PathBuf {
    library.index_folder().join(".ingest-cache.json")
}

/// A stamp of a raw file, its name and the pipeline. `None` if the file was written within one tick of its clock,
/// since it could then be written again and keep its time.
pub(crate) fn stamp(pipeline: &str, name: &str, file: &Metadata, listed_at: SystemTime) -> Option<Stamp> {
    let modified = file.modified().ok()?;
    let is_coarse =
        modified.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
    let tick = Duration::from_millis(if is_coarse { 2000 } else { 10 });
    let is_fresh = listed_at.duration_since(modified).is_ok_and(|age| age < tick);
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    (!is_fresh).then(|| hasher.hash_one((pipeline, name, file_stamp(file))))
}

/// As [`stamp`], for a file inside another, which is known by the hash of its bytes.
pub(crate) fn stamp_of_child(pipeline: &str, name: &str, sha256: &str) -> Stamp {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((pipeline, name, sha256))
}
