//! What the index on disk holds, and whether it matches the entity folders. Nothing here writes or repairs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use reigner_core::schema::SOURCE_FILE;
use serde::Serialize;

use super::{Index, META, Result, Snapshot, guarded};
use crate::Error;
use crate::store::Store;

/// How the index on disk stands to the entity folders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum IndexState {
    Level,
    /// The folders have changed since it was written.
    Stale,
    /// An ingest is at work.
    Updating,
    Missing,
    Damaged,
}

#[derive(Clone, Debug, Serialize)]
pub struct IndexHealth {
    pub path: PathBuf,
    pub state: IndexState,
    /// How many entity folders there are, indexed or not.
    pub entities: usize,
    #[serde(flatten)]
    pub counts: IndexCounts,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct IndexCounts {
    pub documents: usize,
    pub passages: usize,
    /// Distinct words, after stemming.
    pub vocabulary: usize,
    /// Distinct names of sections.
    pub sections: usize,
}

impl Index {
    /// Unlike a search, this looks at every entity's files, so it also sees an edit by hand.
    pub fn health(&self) -> Result<IndexHealth, Error> {
        let shelf = self.store.open()?;
        let ids = shelf.entities()?;
        let is_level = |snapshot: &Snapshot| {
            let indexed: BTreeMap<_, _> =
                snapshot.summaries()?.into_iter().map(|it| (it.id, it.stamp)).collect();
            Result::<_>::Ok(
                snapshot.basis == self.basis()
                    && indexed == ids.iter().map(|id| (id.clone(), shelf.stamp(id))).collect(),
            )
        };
        let found = guarded(|| {
            let snapshot = self.open_on_disk()?;
            Ok((is_level(&snapshot)?, counts(&snapshot)?))
        });
        let state = match &found {
            _ if self.store.is_being_written() => IndexState::Updating,
            Ok((true, _)) => IndexState::Level,
            Ok((false, _)) => IndexState::Stale,
            Err(_) if self.folder.join(META).exists() => IndexState::Damaged,
            Err(_) => IndexState::Missing,
        };
        let counts = found.map(|(_, counts)| counts).unwrap_or_default();
        Ok(IndexHealth { path: self.folder.clone(), state, entities: ids.len(), counts })
    }
}

fn counts(snapshot: &Snapshot) -> Result<IndexCounts> {
    let files: BTreeSet<String> = snapshot.terms(snapshot.fields.file)?;
    Ok(IndexCounts {
        documents: snapshot.totals.entities as usize,
        passages: snapshot.segments.iter().map(|segment| segment.reader.num_docs() as usize).sum(),
        vocabulary: snapshot.terms(snapshot.fields.words)?.len(),
        sections: files
            .iter()
            .filter(|name| !["", SOURCE_FILE].contains(&name.as_str()) && !Store::is_json(name))
            .count(),
    })
}
