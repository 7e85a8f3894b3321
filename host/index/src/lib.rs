//! The library's search index, on tantivy. Internal.
//!
//! This crate finds candidates and keeps vectors. The library makes the terms and does the ranking.

mod best;
mod errors;
mod folder;
mod query;
mod schema;
mod scoped;
mod segment;
mod snapshot;
mod stop_words;
mod tokenizer;
mod vectors;
mod write;

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use reigner_library::index::{Changes, Index, IndexError, Result, Snapshot, StopWords, Target, vector};

use crate::errors::guarded;
use crate::folder::Folder;
use crate::schema::FIELDS;
use crate::snapshot::TantivySnapshot;
pub use crate::stop_words::is_stop_word;

pub struct TantivyIndex {
    folder: Folder,
    open: Mutex<Option<Open>>,
}

/// The commit that was opened last.
struct Open {
    /// Tantivy's own record of that commit, which every later one changes.
    meta: Vec<u8>,
    snapshot: Arc<TantivySnapshot>,
}

impl TantivyIndex {
    /// Touches nothing on disk. `location` is a folder, or a `.json` file beside which the index lives.
    pub fn new(location: &Path) -> Self {
        let is_file = location.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let path = if is_file { location.with_extension("index") } else { location.join("documents.index") };
        Self { folder: Folder(path), open: Mutex::default() }
    }

    fn open(&self) -> MutexGuard<'_, Option<Open>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn last_commit(&self) -> Result<Arc<TantivySnapshot>> {
        let mut open = self.open();
        let meta = self.folder.meta().ok_or(IndexError::Missing)?;
        if let Some(open) = open.as_ref().filter(|open| open.meta == meta) {
            return Ok(open.snapshot.clone());
        }
        let read = || guarded(|| TantivySnapshot::open(&self.folder.open_checked()?, &self.folder));
        // Another process may commit, and delete segments, between the reading of their names and of their files.
        let snapshot = Arc::new(read().or_else(|_| read())?);
        *open = Some(Open { meta, snapshot: snapshot.clone() });
        Ok(snapshot)
    }

    /// Runs `change` on the stored index, and deletes the files that are not needed before and after it.
    fn change(&self, change: impl FnOnce(&tantivy::Index) -> Result<()>) -> Result<Vec<PathBuf>> {
        // Windows cannot delete a file that this process still has mapped.
        *self.open() = None;
        // A killed writer's files could have the names that this one is about to use.
        guarded(|| self.folder.collect_garbage())?;
        let changed = change(&guarded(|| self.folder.open())?);
        let undeleted = guarded(|| self.folder.collect_garbage());
        changed.and(undeleted)
    }
}

impl Index for TantivyIndex {
    fn folder(&self) -> &Path {
        &self.folder.0
    }

    fn stop_words(&self) -> StopWords {
        is_stop_word
    }

    fn snapshot(&self) -> Result<Arc<dyn Snapshot>> {
        Ok(self.last_commit()?)
    }

    fn lock(&self) -> Result<Box<dyn Any>> {
        Ok(Box::new(self.folder.lock()?))
    }

    fn update(&self, target: Target, changes: &dyn Changes) -> Result<Arc<dyn Snapshot>> {
        match target {
            Target::Memory => {
                let index = tantivy::Index::create_in_ram(FIELDS.schema.clone());
                write::commit(&index, changes)?;
                return Ok(Arc::new(guarded(|| TantivySnapshot::open(&index, &self.folder))?));
            }
            Target::New => guarded(|| self.folder.create())?,
            Target::LastCommit => {}
        }
        self.change(|index| write::commit(index, changes))?;
        self.snapshot()
    }

    fn purge(&self) -> Result<()> {
        for file in self.change(|index| guarded(|| write::expunge(index)))? {
            tracing::warn!(
                "{} still holds removed text, and cannot be deleted while another program has it open. Close that \
                 program, and delete the file.",
                self.folder.0.join(file).display()
            );
        }
        Ok(vectors::purge(&self.folder, &self.last_commit()?.vector_keys()?)?)
    }

    fn vectors(&self, model: &str) -> Result<Option<vector::Source>> {
        Ok(vectors::source(&self.folder, model))
    }

    fn copy_vectors(&self, model: &str, source: &vector::Source) -> Result<()> {
        vectors::copy(&self.folder, model, &self.last_commit()?.vector_keys()?, source)
    }

    fn keep_only_model(&self, model: &str) -> Result<()> {
        vectors::delete_other_models(&self.folder, model);
        Ok(())
    }
}
