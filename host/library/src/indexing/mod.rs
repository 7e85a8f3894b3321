//! Keeps the index in step with the store, and repairs it.

mod changes;
mod chunker;
mod names;
mod recurrence;
mod shared;

use std::sync::{Arc, Mutex, PoisonError};

use reigner_core::embed::Embedder;

use self::changes::Difference;
use crate::Error;
use crate::failpoint::step;
use crate::index::{Commit, Filter, Index, IndexError, Result, Snapshot, Summary, Target, Totals};
use crate::store::{Reader, Stamps};

/// Raise this with any change to the fields, the terms or the passages. Older indexes are then built again.
const FORMAT: u32 = 9;

pub struct Indexer {
    reader: Reader,
    pub index: Arc<dyn Index>,
    /// What searches use while the stored index is out of date and cannot be written.
    substitute: Mutex<Option<Substitute>>,
}

struct Substitute {
    /// The store's revision, or `None` if an ingest was at work.
    revision: Option<String>,
    snapshot: Arc<dyn Snapshot>,
}

impl Indexer {
    pub fn new(reader: Reader, index: Arc<dyn Index>) -> Self {
        Self { reader, index, substitute: Mutex::default() }
    }

    /// Runs `query` on an index that matches the store or, while an ingest runs, on the last finished one.
    pub fn read<T>(&self, query: impl Fn(&dyn Snapshot) -> Result<T>) -> Result<T, Error> {
        if self.is_shared() {
            return self.read_shared(query).map_err(|error| self.error(error));
        }
        match query(&*self.current()?) {
            Err(IndexError::Damaged(cause)) => {
                tracing::debug!(target: "library", "the index is damaged: {cause}");
                query(&*self.repair(Target::New)?)
            }
            result => result,
        }
        .map_err(|error| self.error(error))
    }

    /// Updates the index after a sign that the store has changed, although its revision has not.
    pub fn refresh(&self) -> Result<(), Error> {
        // Nobody edits a shared store by hand, so its revision shows every change.
        if !self.is_shared() && !self.reader.is_being_written()? {
            self.repair(Target::LastCommit)?;
        }
        Ok(())
    }

    /// Makes the stored index match the store, and then its vectors. The caller is a writer, and `stamps` is its
    /// view of the store.
    pub fn update(&self, stamps: &Stamps, embedder: Option<&dyn Embedder>) -> Result<()> {
        let lock = self.index.lock()?;
        let snapshot = self.write_for_writer(stamps)?;
        drop(lock);
        embedder.map_or(Ok(()), |embedder| self.embed(&*snapshot, embedder))
    }

    /// Makes the stored index match the store, and erases what it still holds of removed entities.
    pub fn purge(&self, stamps: &Stamps) -> Result<()> {
        let _lock = self.index.lock()?;
        self.write_for_writer(stamps)?;
        self.index.purge()
    }

    /// Builds the index anew, whatever its state, and returns how many entities it holds.
    pub fn rebuild(&self, embedder: Option<&dyn Embedder>) -> Result<usize> {
        // A folder store renews its revision once for a whole ingest. An index that was built halfway through one
        // would look current afterwards, so no ingest may be at work.
        let _writer = (!self.is_shared()).then(|| self.reader.store.lock()).transpose()?;
        let lock = self.index.lock()?;
        let snapshot = self.write_as_stored(Target::New)?;
        drop(lock);
        embedder.map_or(Ok(()), |embedder| self.embed(&*snapshot, embedder))?;
        Ok(snapshot.commit().totals.entities as usize)
    }

    pub fn error(&self, error: IndexError) -> Error {
        let path = self.index.folder().to_owned();
        match error {
            IndexError::Io(cause) => Error::Io { action: "write the search index", path, cause },
            IndexError::Embedding(cause) => Error::Embedding(cause),
            IndexError::Store(error) => *error,
            IndexError::Unavailable(message) | IndexError::Refused(message) => Error::Unavailable(message),
            IndexError::Missing | IndexError::Outdated | IndexError::Later | IndexError::Damaged(_) => {
                match self.index.server() {
                    Some(server) => Error::Unavailable(format!(
                        "the search index at {server} cannot be used: {error}. `reigner storage reindex` builds it again"
                    )),
                    None => Error::Index { path, cause: error.to_string() },
                }
            }
        }
    }

    fn is_shared(&self) -> bool {
        self.index.server().is_some()
    }

    fn embed(&self, snapshot: &dyn Snapshot, embedder: &dyn Embedder) -> Result<()> {
        snapshot.embed(embedder, None)?;
        self.index.keep_only_model(&embedder.id())
    }

    /// The caller holds the index's lock. A shared store has other writers, so there `stamps` may be out of date.
    fn write_for_writer(&self, stamps: &Stamps) -> Result<Arc<dyn Snapshot>> {
        if self.is_shared() {
            return self.write_as_stored(Target::LastCommit);
        }
        self.write(Target::LastCommit, stamps, &self.reader.revision()?)
    }

    /// The caller holds the index's lock, so that no earlier view of the store can overwrite a later one.
    fn write_as_stored(&self, target: Target) -> Result<Arc<dyn Snapshot>> {
        // The revision is read first, so a change that the stamps miss leaves the index marked as behind.
        let revision = self.reader.revision()?;
        if target == Target::LastCommit
            && let Some(stored) = self.usable()?
            && stored.commit().revision == revision
        {
            return Ok(stored);
        }
        self.write(target, &self.reader.stamps()?, &revision)
    }

    fn layout(&self) -> String {
        format!("{FORMAT} {}", self.reader.schema.entity_path)
    }

    pub fn stored(&self) -> Result<Arc<dyn Snapshot>> {
        let snapshot = self.index.snapshot()?;
        let layout = &snapshot.commit().layout;
        if *layout == self.layout() {
            return Ok(snapshot);
        }
        // During an upgrade, servers of two releases would otherwise keep undoing each other's rebuilds.
        let format = layout.split(' ').next().and_then(|format| format.parse::<u32>().ok());
        Err(if self.is_shared() && format > Some(FORMAT) { IndexError::Later } else { IndexError::Outdated })
    }

    /// `None` if the index must be built anew.
    fn usable(&self) -> Result<Option<Arc<dyn Snapshot>>> {
        match self.stored() {
            Err(error) if error.calls_for_rebuild() => Ok(None),
            stored => stored.map(Some),
        }
    }

    fn current(&self) -> Result<Arc<dyn Snapshot>, Error> {
        let revision = self.reader.settled_revision()?;
        if let Ok(stored) = self.stored()
            && revision.as_ref().is_none_or(|revision| *revision == stored.commit().revision)
        {
            return Ok(stored);
        }
        if let Some(substitute) = &*self.substitute.lock().unwrap_or_else(PoisonError::into_inner)
            && substitute.revision == revision
        {
            return Ok(substitute.snapshot.clone());
        }
        self.repair(Target::LastCommit)
    }

    /// Writes the stored index for a reader. If that cannot be done now, makes a substitute.
    fn repair(&self, target: Target) -> Result<Arc<dyn Snapshot>, Error> {
        let mut substitute = self.substitute.lock().unwrap_or_else(PoisonError::into_inner);
        let revision = self.reader.settled_revision()?;
        let stamps = self.reader.stamps()?;
        let stored = self.stored();
        // Searching a project that has never been ingested leaves no files behind.
        let is_unused = stamps.is_empty() && matches!(stored, Err(IndexError::Missing));
        let mut failure = None;
        if let Some(revision) = revision.as_ref().filter(|_| !is_unused) {
            match self.index.lock().and_then(|_lock| self.write(target, &stamps, revision)) {
                Ok(snapshot) => {
                    *substitute = None;
                    return Ok(snapshot);
                }
                Err(error) => failure = Some(self.error(error)),
            }
        }
        let snapshot = match stored {
            Ok(stored) if target == Target::LastCommit && holds(&*stored, &stamps).unwrap_or(false) => stored,
            _ => {
                if let Some(failure) = failure {
                    tracing::warn!("{failure}\n  The index is built in memory for this run.");
                }
                let everything = self.difference(Vec::new(), &stamps, "");
                self.index.update(Target::Memory, &everything).map_err(|error| self.error(error))?
            }
        };
        *substitute = Some(Substitute { revision, snapshot: snapshot.clone() });
        Ok(snapshot)
    }

    /// The caller holds the index's lock. An index that proves to be unusable is built anew.
    fn write(&self, target: Target, stamps: &Stamps, revision: &str) -> Result<Arc<dyn Snapshot>> {
        if target == Target::LastCommit {
            match self.write_changes(stamps, revision) {
                Err(cause) if cause.calls_for_rebuild() => {
                    tracing::debug!(target: "library", "building the index anew: {cause}");
                }
                result => return result,
            }
        }
        step()?;
        self.index.update(Target::New, &self.difference(Vec::new(), stamps, revision))
    }

    fn write_changes(&self, stamps: &Stamps, revision: &str) -> Result<Arc<dyn Snapshot>> {
        let stored = self.stored()?;
        let difference = self.difference(stored.entities(&Filter::default())?, stamps, revision);
        if difference.is_empty() && stored.commit().revision == revision {
            return Ok(stored);
        }
        // Windows cannot delete the files that the update replaces while they are open.
        drop(stored);
        step()?;
        self.index.update(Target::LastCommit, &difference)
    }

    fn difference<'a>(&'a self, indexed: Vec<Summary>, stamps: &'a Stamps, revision: &str) -> Difference<'a> {
        let commit =
            Commit { layout: self.layout(), revision: revision.to_owned(), totals: Totals::default() };
        Difference::new(&self.reader, self.index.stop_words(), commit, indexed, stamps)
    }
}

/// Whether `snapshot` has exactly the entities of `stamps`, each as it is now.
pub fn holds(snapshot: &dyn Snapshot, stamps: &Stamps) -> Result<bool> {
    let indexed = snapshot.entities(&Filter::default())?;
    Ok(indexed.len() == stamps.len()
        && indexed.iter().all(|entity| stamps.get(&entity.id) == Some(&entity.stamp)))
}
