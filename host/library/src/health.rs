//! What the stored index holds, and whether it matches the store. Nothing here writes or repairs.

use std::path::PathBuf;

use reigner_core::schema::SOURCE_FILE;
use serde::Serialize;

use crate::index::{self, IndexError, Snapshot};
use crate::indexing::holds;
use crate::store::is_json;
use crate::{Error, Library};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum IndexState {
    #[serde(rename = "level")]
    Current,
    /// The store has changed since it was written.
    Stale,
    /// An ingest is at work.
    Updating,
    Missing,
    Damaged,
}

#[derive(Clone, Debug, Serialize)]
pub struct IndexHealth {
    /// Its folder, or its address on a server.
    pub path: PathBuf,
    pub state: IndexState,
    /// How many entities the store has, indexed or not.
    pub entities: usize,
    #[serde(flatten)]
    pub counts: IndexCounts,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct IndexCounts {
    pub documents: usize,
    pub passages: usize,
    /// Distinct words, after stemming. OpenSearch does not count them.
    pub vocabulary: Option<usize>,
    /// Distinct names of sections.
    pub sections: usize,
}

impl Library {
    /// Unlike a search, this looks at every entity, so it also sees an edit by hand.
    pub fn index_health(&self) -> Result<IndexHealth, Error> {
        let stamps = self.reader.stamps()?;
        let read =
            self.indexer.stored().and_then(|stored| Ok((holds(&*stored, &stamps)?, counts(&*stored)?)));
        if let Err(error @ (IndexError::Unavailable(_) | IndexError::Refused(_) | IndexError::Later)) = read {
            return Err(self.indexer.error(error));
        }
        let state = match &read {
            _ if self.reader.is_being_written()? => IndexState::Updating,
            Ok((true, _)) => IndexState::Current,
            Ok((false, _)) | Err(IndexError::Outdated) => IndexState::Stale,
            Err(IndexError::Missing) => IndexState::Missing,
            Err(_) => IndexState::Damaged,
        };
        let nothing = IndexCounts { vocabulary: Some(0), ..IndexCounts::default() };
        let counts = read.map_or(nothing, |(_, counts)| counts);
        let path = self.indexer.index.server().map_or_else(|| self.index_folder().to_owned(), PathBuf::from);
        Ok(IndexHealth { path, state, entities: stamps.len(), counts })
    }
}

fn counts(snapshot: &dyn Snapshot) -> index::Result<IndexCounts> {
    let totals = &snapshot.commit().totals;
    Ok(IndexCounts {
        documents: totals.entities as usize,
        passages: totals.passages as usize,
        vocabulary: snapshot.vocabulary()?,
        sections: snapshot.files()?.iter().filter(|name| *name != SOURCE_FILE && !is_json(name)).count(),
    })
}
