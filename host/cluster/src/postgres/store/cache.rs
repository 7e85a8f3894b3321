//! What readers on this machine derive from entities, such as pictures of pages.
//!
//! Each version of an entity has a folder that is named by its stamp, so nothing of an earlier version is ever served.
//! The folders of versions that are gone are deleted when this machine next sees that the library has changed.

use std::collections::HashMap;
use std::fs::{self, DirBuilder};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use reigner_library::Error;
use reigner_library::store::Stamp;

use super::PostgresStore;

const ENTITIES: &str = "entities";

pub(super) struct LocalCache {
    root: PathBuf,
    /// The library's revision at the last sweep.
    swept: Mutex<Option<String>>,
}

impl LocalCache {
    pub fn new(root: PathBuf) -> Self {
        Self { root, swept: Mutex::default() }
    }

    /// It holds documents' words, so only its owner may enter it. Whoever writes there reports a failure to make it.
    pub fn root(&self) -> &Path {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        _ = builder.recursive(true).create(&self.root);
        &self.root
    }

    pub fn folder_of(&self, stamp: Stamp) -> Option<PathBuf> {
        let folder = self.root().join(ENTITIES).join(stamp.to_string());
        fs::create_dir_all(&folder).ok().map(|()| folder)
    }

    /// Sweeps, unless that has been done at this revision.
    pub fn sweep_once(&self, store: &PostgresStore, revision: &str) -> Result<(), Error> {
        let swept = || self.swept.lock().unwrap_or_else(PoisonError::into_inner);
        if swept().as_deref() != Some(revision) {
            self.sweep(store)?;
            *swept() = Some(revision.to_owned());
        }
        Ok(())
    }

    pub fn sweep(&self, store: &PostgresStore) -> Result<(), Error> {
        let entries = fs::read_dir(self.root.join(ENTITIES)).into_iter().flatten().flatten();
        let mut folders: HashMap<i64, PathBuf> = entries
            .filter_map(|it| Some((it.file_name().to_str()?.parse::<Stamp>().ok()?.cast_signed(), it.path())))
            .collect();
        if folders.is_empty() {
            return Ok(());
        }
        let sql = "SELECT stamp FROM reigner_entities WHERE project = $1 AND stamp = ANY($2)";
        for current in store.query(sql, &[&Vec::from_iter(folders.keys().copied())])? {
            folders.remove(&current.get::<_, i64>(0));
        }
        for folder in folders.values() {
            // Another process may have deleted it first.
            if let Err(error) = fs::remove_dir_all(folder)
                && folder.exists()
            {
                tracing::warn!(
                    "cannot delete {}, which is of a document that is gone: {error}",
                    folder.display()
                );
            }
        }
        Ok(())
    }
}
