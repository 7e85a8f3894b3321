//! What one copy of a project last saw in its source folders, which tells a deleted file from one that it never had.
//!
//! It is kept in this machine's cache under the project's full path, so a copy of the folder starts with none. Losing it
//! is safe: no file is then taken for deleted.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use reigner_core::files::{sha256, write_atomically};
use reigner_library::store::{SharedStore, Stamp};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

#[derive(Clone, Default, Deserialize, Serialize)]
pub(super) struct Seen {
    format: u32,
    /// By the raw file's key in the store.
    pub files: BTreeMap<String, Sighting>,
    #[serde(skip)]
    path: PathBuf,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
pub(super) struct Sighting {
    /// While the file has this stamp, it need not be read.
    pub stamp: Option<Stamp>,
    /// `None` if the file was deleted here, or may not be shared.
    pub sha256: Option<String>,
}

impl Seen {
    /// One that is damaged, or of another format, is empty.
    pub fn load(store: &dyn SharedStore, project: &Path) -> Self {
        let name = format!("seen-{:.16}.json", sha256(project.as_os_str().as_encoded_bytes()));
        let path = store.local_folder().join(name);
        let stored = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        Self { format: FORMAT, path, ..stored.filter(|seen| seen.format == FORMAT).unwrap_or_default() }
    }

    pub fn save(&self) {
        let bytes = serde_json::to_vec(self).expect("its keys are strings");
        if fs::read(&self.path).is_ok_and(|old| old == bytes) {
            return;
        }
        if let Err(error) = write_atomically(&self.path, &bytes) {
            tracing::warn!(
                "cannot write {}, so a deleted file may not be withdrawn: {error}",
                self.path.display()
            );
        }
    }

    pub fn sha256(&self, key: &str) -> Option<&str> {
        self.files.get(key)?.sha256.as_deref()
    }
}
