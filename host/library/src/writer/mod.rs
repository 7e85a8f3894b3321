//! A writer of the library: it stores whole entities, and then brings the index up to date.

mod layout;
mod unsaved;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::layout::NewEntity;
pub use self::unsaved::Unsaved;
use crate::store::{
    Claim, EntityState, Stamps, StoreWriter, StoredEntity, StoredFile, UnreadFile, clean, join,
};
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
        Ok(Catalog { revision: self.revision()?, states: self.reader.store.states()? })
    }

    /// Becomes the only writer, until the result is finished or dropped.
    pub fn writer(&self) -> Result<Writer, Error> {
        let store = self.reader.store.lock()?;
        Ok(Writer::new(self, store, self.reader.store.states()?))
    }

    /// Becomes a writer that claims each entity before it changes it. See [`Store::join`](crate::store::Store::join).
    /// It is quicker if the library has not changed since `catalog`.
    pub fn join_writers(&self, catalog: &Catalog) -> Result<Writer, Error> {
        let store = self.reader.store.join()?;
        let is_current = catalog.revision == Some(self.reader.revision()?);
        let states = if is_current { catalog.states.clone() } else { self.reader.store.states()? };
        Ok(Writer::new(self, store, states))
    }
}

impl Writer {
    fn new(library: &Library, store: Box<dyn StoreWriter>, states: BTreeMap<String, EntityState>) -> Self {
        Self { library: library.clone(), store, states: Mutex::new(states), has_removed: false.into() }
    }

    /// Has `entity` replace the one of its id, no later than the next [`Self::commit`].
    pub fn put(&self, mut entity: NewEntity) -> Result<(), Error> {
        let reader = self.library.reader.unrestricted();
        let id = reader.schema.entity_path.folder(&entity.identifiers).map_err(Error::Name)?;
        let earlier = entity.carries_from.take();
        let is_newly_paid = entity.is_newly_paid;
        let mut files = layout::lay_out(&reader.schema, entity)?;
        if let Some(earlier) = earlier {
            for name in reader.store.files(&earlier)? {
                if files.iter().all(|file| file.name != name) {
                    let content = reader.store.read(&join(&earlier, &name))?;
                    files.extend(content.map(|content| StoredFile { name, content }));
                }
            }
        }
        let stored = self.store.put(&id, &files);
        if matches!(stored, Err(Error::Unavailable(_)))
            && is_newly_paid
            && let Some(Err(error)) = self.library.unsaved().map(|unsaved| unsaved.keep(&id, &files))
        {
            tracing::warn!("the extraction of {id} is lost: {error}");
        }
        stored
    }

    /// As [`Self::put`], for an entity that [`Reader::entity`](crate::store::Reader::entity) read from another library.
    pub fn put_copy(&self, id: &str, entity: &StoredEntity) -> Result<(), Error> {
        for path in entity.files.iter().map(|file| join(id, &file.name)) {
            if clean(&path).ok().as_ref() != Some(&path)
                || self.library.reader.split(&path).is_none_or(|it| it.0 != id)
            {
                return Err(Error::Name(format!(
                    "`{}` cannot be a file of an entity here",
                    path.escape_debug()
                )));
            }
        }
        self.store.put(id, &entity.files)?;
        if entity.is_withdrawn {
            self.commit()?;
            self.set_withdrawn(id, true)?;
        }
        Ok(())
    }

    /// Makes the entities that were put durable and visible.
    pub fn commit(&self) -> Result<(), Error> {
        self.store.commit()?.iter().try_for_each(|id| self.note_change(id))
    }

    /// See [`StoreWriter::try_claim`]. With the claim of an entity, [`Self::state`] has what other writers did to it.
    pub fn try_claim(&self, claim: Claim<'_>) -> Result<bool, Error> {
        let is_taken = self.store.try_claim(claim)?;
        if is_taken {
            self.catch_up(claim)?;
        }
        Ok(is_taken)
    }

    /// As [`Self::try_claim`], but waits for it.
    pub fn claim(&self, claim: Claim<'_>) -> Result<(), Error> {
        self.store.claim(claim)?;
        self.catch_up(claim)
    }

    pub fn release(&self, claim: Claim<'_>) -> Result<(), Error> {
        self.store.release(claim)
    }

    fn catch_up(&self, claim: Claim<'_>) -> Result<(), Error> {
        if self.library.shared().is_none() {
            return Ok(());
        }
        match claim {
            Claim::Entity(id) => self.note_change(id)?,
            Claim::Library => *self.states() = self.library.reader.store.states()?,
            Claim::RawFile(_) => {}
        }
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
        self.note_change(id)
    }

    pub fn set_unread(&self, unread: &[UnreadFile]) -> Result<(), Error> {
        if self.library.unread()? == unread { Ok(()) } else { self.store.set_unread(unread) }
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

    fn note_change(&self, id: &str) -> Result<(), Error> {
        match self.library.reader.store.state(id)? {
            Some(state) => self.states().insert(id.to_owned(), state),
            None => self.states().remove(id),
        };
        Ok(())
    }

    fn states(&self) -> MutexGuard<'_, BTreeMap<String, EntityState>> {
        self.states.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
