//! Entities that were paid for, and that a shared store could not take. They wait on this machine for its next ingest.

use std::sync::Arc;

use crate::store::{FolderStore, Reader, StoreWriter, StoredFile};
use crate::{Error, Library};

/// A small library of its own, in folders.
pub struct Unsaved {
    pub reader: Reader,
}

impl Library {
    /// `None` unless its store is shared.
    pub fn unsaved(&self) -> Option<Unsaved> {
        let schema = self.reader.schema.clone();
        let root = self.shared()?.local_folder().join("unsaved");
        let store = FolderStore::new(root, schema.entity_path.keys().len());
        Some(Unsaved { reader: Reader::new(Arc::new(store), schema, None) })
    }
}

impl Unsaved {
    pub(super) fn keep(&self, id: &str, files: &[StoredFile]) -> Result<(), Error> {
        let writer = self.writer()?;
        writer.put(id, files)?;
        writer.commit().map(drop)
    }

    pub fn remove(&self, id: &str) -> Result<(), Error> {
        self.writer()?.remove(id)
    }

    /// Whoever has the lock keeps it for one entity, and each try waits a little.
    fn writer(&self) -> Result<Box<dyn StoreWriter>, Error> {
        loop {
            match self.reader.store.lock() {
                Err(Error::Locked(_)) => {}
                result => return result,
            }
        }
    }
}
