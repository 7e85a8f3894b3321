//! Reads an index that is on a server, which other processes read and write too.
//!
//! It may be far too large for this process's memory, so there is never a substitute. A search that finds it behind
//! brings it up to date only if nobody else is about to.

use std::collections::BTreeSet;
use std::sync::Arc;

use reigner_core::embed::Embedder;

use super::Indexer;
use crate::Scope;
use crate::index::{
    Candidates, ChunkId, Commit, Content, Field, Filter, IndexError, Query, Result, Snapshot, Spread,
    Summary, Target,
};

/// A search that later commits have overtaken this often keeps its result, which may lack what the last one replaced.
const MOST_RESTARTS: usize = 3;

impl Indexer {
    pub(super) fn read_shared<T>(&self, query: impl Fn(&dyn Snapshot) -> Result<T>) -> Result<T> {
        let mut restarts = 0;
        loop {
            let snapshot = self.current_shared()?;
            match query(&*snapshot) {
                Ok(found) if restarts >= MOST_RESTARTS => return Ok(found),
                Err(error @ IndexError::Unavailable(_)) => return Err(error),
                _ if snapshot.is_superseded()? => restarts += 1,
                Err(IndexError::Damaged(cause)) => {
                    tracing::warn!("the search index is being built again, because {cause}");
                    let _lock = self.index.lock()?;
                    // Another process may have done that while this one waited.
                    let target = if snapshot.is_superseded()? { Target::LastCommit } else { Target::New };
                    return query(&*self.write_as_stored(target)?);
                }
                result => return result,
            }
        }
    }

    fn current_shared(&self) -> Result<Arc<dyn Snapshot>> {
        let revision = self.reader.settled_revision()?;
        match self.stored() {
            Ok(stored) if revision.as_ref().is_none_or(|it| *it == stored.commit().revision) => Ok(stored),
            Ok(stored) => {
                // Whoever has the lock is updating or rebuilding it. An ingest may also have begun by now.
                let Some(_lock) = self.index.try_lock()? else { return Ok(stored) };
                if self.reader.is_being_written()? {
                    Ok(stored)
                } else {
                    self.write_as_stored(Target::LastCommit)
                }
            }
            Err(IndexError::Missing) if revision.is_none() || self.reader.stamps()?.is_empty() => {
                Ok(Arc::new(Empty::default()))
            }
            Err(error) if error.calls_for_rebuild() => {
                tracing::info!("Waiting for the search index, because {error}");
                let _lock = self.index.lock()?;
                self.write_as_stored(Target::LastCommit)
            }
            Err(error) => Err(error),
        }
    }
}

/// Stands for the index until the first ingest has made it.
#[derive(Default)]
struct Empty(Commit);

impl Snapshot for Empty {
    fn commit(&self) -> &Commit {
        &self.0
    }

    fn within(&self, _: &Scope) -> Result<Arc<dyn Snapshot>> {
        Ok(Arc::new(Self::default()))
    }

    fn entities(&self, _: &Filter) -> Result<Vec<Summary>> {
        Ok(Vec::new())
    }

    fn files(&self) -> Result<BTreeSet<String>> {
        Ok(BTreeSet::new())
    }

    fn vocabulary(&self) -> Result<Option<usize>> {
        Ok(Some(0))
    }

    fn frequencies(&self, terms: &[(Field, &str)]) -> Result<Vec<u64>> {
        Ok(vec![0; terms.len()])
    }

    fn spreads(&self, wanted: &[(Field, &[String])], _: &Filter) -> Result<Vec<Vec<Spread>>> {
        Ok(vec![Vec::new(); wanted.len()])
    }

    fn candidates(&self, _: &Query<'_>) -> Result<Candidates> {
        Ok(Candidates::default())
    }

    fn contents(&self, chunks: &[ChunkId]) -> Result<Vec<Content>> {
        if chunks.is_empty() { Ok(Vec::new()) } else { Err(IndexError::Missing) }
    }

    fn embed(&self, _: &dyn Embedder, _: Option<usize>) -> Result<()> {
        Ok(())
    }
}
