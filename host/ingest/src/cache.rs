//! What the last ingest found for each file, so that an unchanged one is neither read nor given to a plugin.
//!
//! An entry holds while the stamps of its file and of its entity do. It also shows which files this copy of the project has had.
//! With a shared store the entries are that store's notes, so that each machine is spared what any other has done.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use reigner_core::files::write_atomically;
use reigner_library::store::{EntityState, SharedStore, Stamp, file_stamp, stamp_of};
use reigner_library::{Error, Library};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::unpack::Contents;

const FORMAT: u32 = 1;
/// What the keys of notes start with. The number is the [`FORMAT`].
const FILE_NOTE: &str = "1 file ";
const CONTAINER_NOTE: &str = "1 container ";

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
    /// The notes that it was loaded from.
    #[serde(skip)]
    notes: BTreeMap<String, Vec<u8>>,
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
    pub fn load(library: &Library) -> Result<Self, Error> {
        let empty = Self { format: FORMAT, ..Self::default() };
        if let Some(store) = library.shared() {
            let mut notes = BTreeMap::from_iter(store.notes()?);
            // The cache's keys start with a format's number. `save` deletes each loaded note that is no longer wanted,
            // so the notes of others are not loaded.
            notes.retain(|key, _| key.starts_with(|first: char| first.is_ascii_digit()));
            let files = from_notes(&notes, FILE_NOTE);
            return Ok(Self { files, containers: from_notes(&notes, CONTAINER_NOTE), notes, ..empty });
        }
        let stored =
            fs::read(path(library)).ok().and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        Ok(stored.filter(|cache| cache.format == FORMAT).unwrap_or(empty))
    }

    /// A shared store is sent only what has changed, so that what other ingests have noted meanwhile stays.
    pub fn save(&self, library: &Library) -> Result<(), Error> {
        let Some(store) = library.shared() else {
            let folder = library.index_folder();
            let written =
                fs::create_dir_all(folder).and_then(|()| write_atomically(&path(library), &to_json(self)));
            return written.map_err(|cause| Error::Io { action: "write to", path: folder.to_owned(), cause });
        };
        let files = self.files.iter().map(|(file, entry)| (format!("{FILE_NOTE}{file}"), to_json(entry)));
        let containers =
            self.containers.iter().map(|(file, it)| (format!("{CONTAINER_NOTE}{file}"), to_json(it)));
        let mut changes: BTreeMap<_, _> = self.notes.keys().map(|key| (key.clone(), None)).collect();
        changes.extend(files.chain(containers).map(|(key, note)| (key, Some(note))));
        changes.retain(|key, note| self.notes.get(key) != note.as_ref());
        store.set_notes(&Vec::from_iter(changes))
    }

    /// What the last ingest found inside the container `file`.
    pub fn listed(library: &Library, file: &str) -> Result<Option<Listed>, Error> {
        match library.shared() {
            Some(store) => read_note(store, &format!("{CONTAINER_NOTE}{file}")),
            None => Ok(Self::load(library)?.containers.remove(file)),
        }
    }

    /// The entry for `file` as it is now.
    pub fn shared_entry(store: &dyn SharedStore, file: &str) -> Result<Option<Entry>, Error> {
        read_note(store, &format!("{FILE_NOTE}{file}"))
    }

    pub fn share_entry(store: &dyn SharedStore, file: &str, entry: &Entry) -> Result<(), Error> {
        store.set_notes(&[(format!("{FILE_NOTE}{file}"), Some(to_json(entry)))])
    }
}

fn read_note<T: DeserializeOwned>(store: &dyn SharedStore, key: &str) -> Result<Option<T>, Error> {
    Ok(store.note(key)?.and_then(|note| serde_json::from_slice(&note).ok()))
}

fn from_notes<T: DeserializeOwned>(notes: &BTreeMap<String, Vec<u8>>, kind: &str) -> BTreeMap<String, T> {
    let parse = |(key, note): (&String, &Vec<u8>)| {
        Some((key.strip_prefix(kind)?.to_owned(), serde_json::from_slice(note).ok()?))
    };
    notes.iter().filter_map(parse).collect()
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("all of its keys are strings")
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
    (!is_fresh).then(|| stamp_of((pipeline, name, file_stamp(file))))
}

/// As [`stamp`], for a file that is known by the hash of its bytes: one inside another, or in a shared store.
pub(crate) fn stamp_of_bytes(pipeline: &str, name: &str, sha256: &str) -> Stamp {
    stamp_of((pipeline, name, sha256))
}

/// A number that changes each time that a file is put in a shared store.
pub(crate) fn stamp_of_stored(sha256: &str, modified: SystemTime) -> Stamp {
    stamp_of((sha256, modified))
}
