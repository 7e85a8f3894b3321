//! The search index: where it lives, and how it is kept level with the entity folders.
//!
//! The rest of the crate sees [`Index::read`], [`Index::update`] and the queries of [`Snapshot`].

mod build;
mod fields;
mod health;
mod matches;
mod order;
mod question;
mod rank;
mod route;
mod row;
mod scores;
mod snapshot;
mod vectors;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use reigner_core::embed::Embedder;
use serde::Deserialize;
use tantivy::TantivyError;
use tantivy::directory::error::{LockError, OpenWriteError};

pub use self::health::{IndexCounts, IndexHealth, IndexState};
pub use self::rank::{Found, Query};
pub use self::snapshot::Snapshot;
pub use self::vectors::{Meaning, Vectors};
use crate::Error;
use crate::failpoint::step;
use crate::store::Store;

/// Raise this with any change to the fields, the terms or the passages: older indexes are then rebuilt.
const FORMAT: u32 = 3;
const META: &str = "meta.json";

type Result<T, E = TantivyError> = std::result::Result<T, E>;

pub struct Index {
    store: Store,
    /// A folder of our own inside the configured location, which may hold other people's files.
    folder: PathBuf,
    /// The Python original's index. It is only ever read.
    inherited: PathBuf,
    /// With the time of the last commit on disk when it was opened.
    open: Mutex<Option<(Option<SystemTime>, Arc<Snapshot>)>>,
}

/// What an index was made from.
#[derive(Clone, Debug, PartialEq, Deserialize, serde::Serialize)]
pub struct Basis {
    /// An index with another layout is of no use, even as a start.
    layout: String,
    generation: String,
}

/// What is recorded with each commit.
#[derive(Deserialize, serde::Serialize)]
struct Commit {
    basis: Basis,
    totals: row::Totals,
}

impl Index {
    pub fn new(store: Store, location: PathBuf) -> Self {
        let names_file = location.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let inherited = if names_file { location } else { location.join("documents.json") };
        Self { store, folder: inherited.with_extension("index"), inherited, open: Mutex::new(None) }
    }

    /// Runs `query` on a level index or, while an ingest runs, on the last finished one.
    pub fn read<T>(&self, query: impl Fn(&Snapshot) -> Result<T>) -> Result<T, Error> {
        guarded(|| query(&*self.snapshot()?))
            .or_else(|error| {
                tracing::debug!(target: "library", "repairing {}: {error}", self.folder.display());
                guarded(|| query(&*self.repair()?))
            })
            .map_err(|error| self.error(&error))
    }

    /// Levels the index on disk whatever its generation says. The caller holds the library's write lock.
    pub fn update(&self, embedder: Option<&dyn Embedder>) -> Result<(), Error> {
        let (_, snapshot) = self.level_on_disk(&self.basis()).map_err(|error| match io_cause(&error) {
            Some(cause) => {
                Error::io("write the search index", &self.folder)(io::Error::new(cause.kind(), cause.clone()))
            }
            None => self.error(&error),
        })?;
        if let Some(embedder) = embedder {
            snapshot.vectors(&self.folder, embedder, None, true)?;
            vectors::forget_others(&self.folder, embedder);
        }
        Ok(())
    }

    /// The embeddings of `snapshot`'s passages, of this `length`. Those that are missing are made, unless an ingest is
    /// about to.
    pub fn vectors(
        &self,
        snapshot: &Snapshot,
        embedder: &dyn Embedder,
        length: usize,
    ) -> Result<Arc<Vectors>, Error> {
        let vectors = |may_write| snapshot.vectors(&self.folder, embedder, Some(length), may_write);
        vectors(!self.store.is_being_written()).or_else(|error| {
            tracing::warn!("{error}\n  Passages that have none are ranked by words alone.");
            vectors(false)
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Levels the index after a sign that the folders were changed by hand.
    pub fn refresh(&self) -> Result<(), Error> {
        if !self.store.is_being_written() {
            self.repair().map_err(|error| self.error(&error))?;
        }
        Ok(())
    }

    /// The raw file of each entity that the Python original indexed, by its hit id.
    pub fn inherited_sources(&self) -> HashMap<String, String> {
        #[derive(Deserialize)]
        struct Document {
            id: Option<String>,
            source: Option<String>,
        }
        let bytes = fs::read(&self.inherited).unwrap_or_default();
        let documents: Vec<Document> = serde_json::from_slice(&bytes).unwrap_or_default();
        documents.into_iter().filter_map(|document| document.id.zip(document.source)).collect()
    }

    pub fn basis(&self) -> Basis {
        // The Python original keeps no generation, but rewrites its index whenever it ingests.
        let inherited = fs::metadata(&self.inherited).map(|file| (file.len(), file.modified().ok())).ok();
        Basis {
            layout: format!("{FORMAT} {}", self.store.schema.entity_path),
            generation: format!("{} {inherited:?}", self.store.generation().trim()),
        }
    }

    fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let mut open = self.cached();
        // The generation is read first: if no writer is at work after that, the folders hold all of it.
        let (basis, committed) = (self.basis(), modified(&self.folder.join(META)));
        let snapshot = match open.as_ref().filter(|(seen, _)| *seen == committed) {
            Some((_, snapshot)) => Ok(snapshot.clone()),
            // A commit may delete segments between our reading of their names and of their files.
            None => self.open_on_disk().or_else(|_| self.open_on_disk()).map(Arc::new),
        };
        let usable = |snapshot: &Arc<Snapshot>| {
            snapshot.basis == basis
                || (snapshot.basis.layout == basis.layout && self.store.is_being_written())
        };
        match snapshot.ok().filter(usable) {
            Some(snapshot) => Ok(open.insert((committed, snapshot)).1.clone()),
            None => Ok(open.insert(self.level(basis)?).1.clone()),
        }
    }

    fn repair(&self) -> Result<Arc<Snapshot>> {
        let mut open = self.cached();
        Ok(open.insert(self.level(self.basis())?).1.clone())
    }

    fn cached(&self) -> MutexGuard<'_, Option<(Option<SystemTime>, Arc<Snapshot>)>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// In memory if the disk is the writer's for now, or cannot be written.
    fn level(&self, mut basis: Basis) -> Result<(Option<SystemTime>, Arc<Snapshot>)> {
        if self.store.is_being_written() {
            basis.generation = "unfinished".to_owned();
        } else {
            match self.level_on_disk(&basis) {
                Ok((committed, snapshot)) => return Ok((committed, Arc::new(snapshot))),
                Err(error) => tracing::warn!(
                    "cannot write the search index at {} ({error}), so it is built in memory for this run",
                    self.folder.display()
                ),
            }
        }
        let committed = modified(&self.folder.join(META));
        let index = tantivy::Index::create_in_ram(fields::Fields::schema().0);
        build::level(self, &index, None, &basis)?;
        Ok((committed, Arc::new(Snapshot::open(&index)?)))
    }

    fn open_on_disk(&self) -> Result<Snapshot> {
        guarded(|| {
            let index = tantivy::Index::open_in_dir(&self.folder)?;
            // Checksums cost a read of everything, so they wait for a file that changed after the last commit.
            let committed = modified(&self.folder.join(META));
            if self.own_files()?.iter().any(|file| is_segment(file) && modified(file) > committed) {
                verify(&index)?;
            }
            Snapshot::open(&index)
        })
    }

    fn level_on_disk(&self, basis: &Basis) -> Result<(Option<SystemTime>, Snapshot)> {
        fs::create_dir_all(&self.folder)?;
        let lock =
            File::options().create(true).write(true).truncate(false).open(self.folder.join(".lock"))?;
        lock.lock()?;
        let mended = guarded(|| {
            let index = tantivy::Index::open_in_dir(&self.folder)?;
            verify(&index)?;
            let before = Snapshot::open(&index)?;
            if before.basis.layout != basis.layout {
                return Err(TantivyError::SchemaError("it has another layout".to_owned()));
            }
            build::level(self, &index, Some(&before), basis)?;
            Snapshot::open(&index)
        });
        let snapshot = mended.or_else(|error| {
            // Building anew takes more space, and would cost the readers the index that they have.
            let is_full = |kind| matches!(kind, ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
            if io_cause(&error).is_some_and(|cause| is_full(cause.kind())) {
                return Err(error);
            }
            tracing::debug!(target: "library", "building {} anew: {error}", self.folder.display());
            self.own_files()?.iter().try_for_each(|file| step().and_then(|()| fs::remove_file(file)))?;
            let index = tantivy::Index::create_in_dir(&self.folder, fields::Fields::schema().0)?;
            build::level(self, &index, None, basis)?;
            Snapshot::open(&index)
        });
        if let Err(error) = guarded(|| self.sweep()) {
            tracing::debug!(target: "library", "tidying {}: {error}", self.folder.display());
        }
        Ok((modified(&self.folder.join(META)), snapshot?))
    }

    /// Deletes what a failed or killed update left. The caller holds the index's lock.
    fn sweep(&self) -> Result<()> {
        let segments = tantivy::Index::open_in_dir(&self.folder)?.searchable_segment_metas()?;
        let used: HashMap<String, Option<u64>> =
            segments.iter().map(|segment| (segment.id().uuid_string(), segment.delete_opstamp())).collect();
        let is_used = |name: &str| {
            let (id, kind) = name.split_once('.').unwrap_or_default();
            let deletions = kind.strip_suffix(".del").and_then(|stamp| stamp.parse().ok());
            used.get(id).is_some_and(|current| deletions.is_none() || deletions == *current)
        };
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_temporary = name.starts_with(".tmp") && name.len() == 10;
            if is_temporary || (is_segment(&entry.path()) && !is_used(&name)) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    /// The files that tantivy made. Anything else in the folder is left alone.
    fn own_files(&self) -> Result<Vec<PathBuf>> {
        let files = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path());
        Ok(files
            .filter(|file| is_segment(file) || file.ends_with(META) || file.ends_with(".managed.json"))
            .collect())
    }

    fn error(&self, error: &TantivyError) -> Error {
        Error::Index { path: self.folder.clone(), cause: error.to_string() }
    }
}

fn io_cause(error: &TantivyError) -> Option<&Arc<io::Error>> {
    match error {
        TantivyError::IoError(cause)
        | TantivyError::OpenWriteError(OpenWriteError::IoError { io_error: cause, .. })
        | TantivyError::LockFailure(LockError::IoError(cause), _) => Some(cause),
        _ => None,
    }
}

fn is_segment(file: &Path) -> bool {
    let parts = file.file_name().and_then(|name| name.to_str()?.split_once('.'));
    parts.is_some_and(|(id, kind)| {
        id.len() == 32
            && id.bytes().all(|byte| byte.is_ascii_hexdigit())
            && (["idx", "pos", "term", "store", "fast", "fieldnorm"].contains(&kind)
                || kind.ends_with(".del"))
    })
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

fn verify(index: &tantivy::Index) -> Result<()> {
    match index.validate_checksum()?.iter().next() {
        Some(file) => Err(TantivyError::InternalError(format!("{} is damaged", file.display()))),
        None => Ok(()),
    }
}

/// Tantivy trusts its files, and may panic on damaged ones. That must cost a rebuild, not the process.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(TantivyError::InternalError("it is damaged".to_owned())))
}
