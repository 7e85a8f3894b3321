//! The library's one writer: it stores whole entities, and then brings the index up to date.

mod layout;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::layout::NewEntity;
use crate::store::{EntityState, Stamps, StoreWriter, StoredFile, Unread, join};
use crate::{Error, Library};

/// Every entity, withdrawn or not, at one moment.
pub struct Catalog {
    /// `None` if a writer was at work.
    revision: Option<String>,
    pub states: BTreeMap<String, EntityState>,
}

/// Holds the library's write lock. Dropped without [`Writer::finish`], it leaves the index to the next reader.
pub struct Writer {
    library: Library,
    store: Box<dyn StoreWriter>,
    /// Kept current, so that updating the index needs no second look at every entity.
    states: Mutex<BTreeMap<String, EntityState>>,
    has_removed: AtomicBool,
}

impl Library {
    /// This looks at every entity.
    pub fn catalog(&self) -> Result<Catalog, Error> {
        Ok(Catalog { revision: self.revision(), states: self.reader.store.states()? })
    }

    /// Takes the write lock, until the writer is finished or dropped.
    pub fn writer(&self) -> Result<Writer, Error> {
        self.writer_after(&Catalog { revision: None, states: BTreeMap::new() })
    }

    /// As [`Self::writer`], and quicker if the library has not changed since `catalog`.
    pub fn writer_after(&self, catalog: &Catalog) -> Result<Writer, Error> {
        let store = self.reader.store.lock()?;
        let is_current = catalog.revision == Some(self.reader.revision());
        let states = if is_current { catalog.states.clone() } else { self.reader.store.states()? };
        Ok(Writer { library: self.clone(), store, states: Mutex::new(states), has_removed: false.into() })
    }
}

impl Writer {
    /// Prepares `entity` to replace the one of its id at the next [`Self::commit`].
    pub fn put(&self, mut entity: NewEntity) -> Result<(), Error> {
        let reader = &self.library.reader;
        let id = reader.schema.entity_path.folder(&entity.identifiers).map_err(Error::Name)?;
        let earlier = entity.carries_from.take();
        let mut files = layout::lay_out(&reader.schema, entity)?;
        if let Some(earlier) = earlier {
            for name in reader.store.files(&earlier) {
                if files.iter().all(|file| file.name != name) {
                    let path = join(&earlier, &name);
                    let content = reader.store.read(&path).map_err(Error::io("read", Path::new(&path)))?;
                    files.push(StoredFile { name, content });
                }
            }
        }
        self.store.put(&id, &files)
    }

    /// Makes the prepared entities durable and visible.
    pub fn commit(&self) -> Result<(), Error> {
        self.store.commit()?.iter().for_each(|id| self.note_change(id));
        Ok(())
    }

    /// `None` if there is no such entity.
    pub fn state(&self, id: &str) -> Option<EntityState> {
        self.states().get(id).copied()
    }

    /// Hides an entity from every reader, or shows it again. Its files stay.
    pub fn set_withdrawn(&self, id: &str, is_withdrawn: bool) -> Result<(), Error> {
        if let Some(state) = self.states().get_mut(id).filter(|state| state.is_withdrawn != is_withdrawn) {
            self.store.set_withdrawn(id, is_withdrawn)?;
            state.is_withdrawn = is_withdrawn;
        }
        Ok(())
    }

    /// Removing an entity that does not exist is not an error.
    pub fn remove(&self, id: &str) -> Result<(), Error> {
        let entity_path = &self.library.reader.schema.entity_path;
        if entity_path.folder(&self.library.reader.identifiers(id)).ok().as_deref() != Some(id) {
            return Err(Error::Name(format!("`{id}` is not an id of the form {entity_path}")));
        }
        self.store.remove(id)?;
        self.has_removed.store(true, Ordering::Relaxed);
        self.note_change(id);
        Ok(())
    }

    pub fn set_unread(&self, unread: &[Unread]) -> Result<(), Error> {
        if self.library.unread() == unread { Ok(()) } else { self.store.set_unread(unread) }
    }

    /// Commits, and updates the index for the entities that changed. Nothing of a removed entity stays in it.
    pub fn finish(self) -> Result<(), Error> {
        if self.has_removed.load(Ordering::Relaxed) {
            self.purge_index()?;
        }
        self.commit()?;
        let Library { indexer, embedder, .. } = &self.library;
        indexer.update(&self.stamps(), embedder.as_deref()).map_err(|error| indexer.error(error))
    }

    /// Commits, and clears the index's files of every entity that was ever removed or replaced. It embeds nothing.
    pub fn purge_index(&self) -> Result<(), Error> {
        self.commit()?;
        let indexer = &self.library.indexer;
        indexer.purge(&self.stamps()).map_err(|error| indexer.error(error))
    }

    fn stamps(&self) -> Stamps {
        let states = self.states();
        states
            .iter()
            .filter(|(_, state)| !state.is_withdrawn)
            .map(|(id, state)| (id.clone(), state.stamp))
            .collect()
    }

    fn note_change(&self, id: &str) {
        match self.library.reader.store.state(id) {
            Some(state) => self.states().insert(id.to_owned(), state),
            None => self.states().remove(id),
        };
    }

    fn states(&self) -> MutexGuard<'_, BTreeMap<String, EntityState>> {
        self.states.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
