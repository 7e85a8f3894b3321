//! Views of a snapshot in which the chunks outside a scope count as deleted, so that no query, count or score has them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use reigner_library::Scope;
use reigner_library::index::{EntityKey, Filter, Result, Snapshot, Totals};
use rustc_hash::FxHashSet;
use tantivy::directory::OwnedBytes;
use tantivy::fastfield::{AliveBitSet, write_alive_bitset};
use tantivy::{BitSet, SegmentReader};

use crate::errors::guarded;
use crate::segment::Segment;

/// A view takes about a bit for each chunk of the index.
const MAX_VIEWS: usize = 64;

pub struct Views {
    /// The files of the snapshot's segments, in their order.
    files: Vec<tantivy::Segment>,
    entities: OnceLock<Vec<Entity>>,
    /// Latest first.
    recent: Mutex<VecDeque<(Scope, Arc<dyn Snapshot>)>>,
}

struct Entity {
    key: EntityKey,
    name: String,
    totals: Totals,
}

impl Views {
    pub fn new(files: Vec<tantivy::Segment>) -> Self {
        Self { files, entities: OnceLock::new(), recent: Mutex::default() }
    }

    /// `whole` is the snapshot that these are views of, and `segments` are its own. `open` makes a view of the
    /// segments and totals that it is given.
    pub fn get(
        &self,
        whole: &dyn Snapshot,
        segments: &[Segment],
        scope: &Scope,
        open: impl FnOnce(Vec<Segment>, Totals) -> tantivy::Result<Arc<dyn Snapshot>>,
    ) -> Result<Arc<dyn Snapshot>> {
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        {
            let mut recent = recent();
            // A view that is in use moves to the front, so that a grid's many scopes do not push a user's out.
            if let Some(at) = recent.iter().position(|(known, _)| known == scope) {
                recent.make_contiguous()[..=at].rotate_right(1);
                return Ok(recent[0].1.clone());
            }
        }
        let mut keys = FxHashSet::default();
        let mut totals = Totals::default();
        for entity in self.entities(whole)?.iter().filter(|entity| scope.contains(&entity.name)) {
            keys.insert(entity.key);
            totals.merge(entity.totals.clone());
        }
        let view = guarded(|| {
            let narrowed =
                self.files.iter().zip(segments).map(|(files, segment)| narrow(files, segment, &keys));
            open(narrowed.filter_map(tantivy::Result::transpose).collect::<tantivy::Result<_>>()?, totals)
        })?;
        let mut recent = recent();
        recent.push_front((scope.clone(), view.clone()));
        recent.truncate(MAX_VIEWS);
        Ok(view)
    }

    fn entities(&self, whole: &dyn Snapshot) -> Result<&[Entity]> {
        if let Some(entities) = self.entities.get() {
            return Ok(entities);
        }
        let summaries = whole.entities(&Filter::default())?.into_iter();
        let entities =
            summaries.map(|it| Entity { key: EntityKey::of(&it.id), name: it.name, totals: it.totals });
        Ok(self.entities.get_or_init(|| entities.collect()))
    }
}

/// `segment` with only the chunks of `keys` alive. `None` if it has none of them.
fn narrow(
    files: &tantivy::Segment,
    segment: &Segment,
    keys: &FxHashSet<EntityKey>,
) -> tantivy::Result<Option<Segment>> {
    let mut alive = BitSet::with_max_value(segment.reader.max_doc());
    for doc in segment.reader.doc_ids_alive().filter(|doc| keys.contains(&segment.owner(*doc).entity())) {
        alive.insert(doc);
    }
    if alive.len() == 0 {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    write_alive_bitset(&alive, &mut bytes)?;
    let alive = AliveBitSet::open(OwnedBytes::new(bytes));
    Segment::open(SegmentReader::open_with_custom_alive_set(files, Some(alive))?).map(Some)
}
