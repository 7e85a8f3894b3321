//! Which entities an index must drop and take to match the store.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::chunker::Chunker;
use crate::failpoint::step;
use crate::index::{Changes, Commit, EntityKey, Result, Sink, StopWords, Summary};
use crate::store::{Reader, Stamp, Stamps};

pub struct Difference<'a> {
    reader: &'a Reader,
    stop_words: StopWords,
    /// Its totals are those of the entities that stay as they are.
    commit: Commit,
    removed: Vec<EntityKey>,
    added: Vec<(&'a str, Stamp)>,
}

impl<'a> Difference<'a> {
    pub fn new(
        reader: &'a Reader,
        stop_words: StopWords,
        mut commit: Commit,
        indexed: Vec<Summary>,
        stamps: &'a Stamps,
    ) -> Self {
        let mut removed = Vec::new();
        let mut kept = FxHashSet::default();
        for entity in indexed {
            if stamps.get(&entity.id) == Some(&entity.stamp) {
                commit.totals.merge(entity.totals);
                kept.insert(entity.id);
            } else {
                removed.push(EntityKey::of(&entity.id));
            }
        }
        let added = stamps.iter().filter(|(id, _)| !kept.contains(*id)).map(|(id, stamp)| (&**id, *stamp));
        Self { reader, stop_words, commit, removed, added: added.collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }
}

impl Changes for Difference<'_> {
    fn removed(&self) -> &[EntityKey] {
        &self.removed
    }

    fn added_count(&self) -> usize {
        self.added.len()
    }

    fn write(&self, sink: Sink<'_>) -> Result<Commit> {
        tracing::debug!(target: "library", "indexing {} entities, dropping {}", self.added.len(), self.removed.len());
        let chunker = || Chunker::new(self.reader, self.stop_words);
        let added =
            self.added.par_iter().map_init(chunker, |chunker, (id, stamp)| chunker.write(id, *stamp, sink));
        let mut commit = self.commit.clone();
        added.collect::<Result<Vec<_>>>()?.into_iter().for_each(|totals| commit.totals.merge(totals));
        step()?;
        Ok(commit)
    }
}
