//! Writes entries into tantivy, for the entities whose folders differ from what it holds.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use tantivy::indexer::{LogMergePolicy, UserOperation};
use tantivy::{Document, IndexWriter, TantivyDocument, TantivyError, Term};

use super::fields::Fields;
use super::row::Totals;
use super::{Basis, Commit, Index, Result, Snapshot};
use crate::entry::{Analyzers, entries};
use crate::failpoint::step;
use crate::parallel;

/// For each of tantivy's threads.
const WRITER_MEMORY: usize = 48 << 20;
/// How many passages may wait for those threads. Tantivy's own limit is in batches, each of which is an entity.
const QUEUE: usize = 4000;

/// A segment with more passages than this is merged no further, so a merge's time and memory do not grow with the library.
const MERGEABLE: usize = 32_000;

/// A document that is counted until tantivy takes it.
struct Queued(TantivyDocument, #[expect(dead_code, reason = "it is only counted")] Arc<()>);

impl Document for Queued {
    type Value<'a> = <TantivyDocument as Document>::Value<'a>;
    type FieldsValuesIter<'a> = <TantivyDocument as Document>::FieldsValuesIter<'a>;

    fn iter_fields_and_values(&self) -> Self::FieldsValuesIter<'_> {
        self.0.iter_fields_and_values()
    }

    fn into_tantivy_document(self) -> TantivyDocument {
        self.0
    }
}

/// Makes `target`, which holds `before`, match the entity folders, in one commit.
pub fn level(index: &Index, target: &tantivy::Index, before: Option<&Snapshot>, basis: &Basis) -> Result<()> {
    let unreadable = |error: crate::Error| TantivyError::SystemError(error.to_string());
    let shelf = index.store.open().map_err(unreadable)?;
    let held = before.map(Snapshot::summaries).transpose()?.unwrap_or_default();
    let mut gone: HashMap<&str, _> = held.iter().map(|summary| (summary.id.as_str(), summary)).collect();
    let ids = shelf.entities().map_err(unreadable)?;
    let (mut totals, mut changed) = (Totals::default(), Vec::new());
    for (id, stamp) in ids.iter().zip(parallel::map(&ids, |id| shelf.stamp(id))) {
        match gone.remove(id.as_str()) {
            Some(summary) if summary.stamp == stamp => totals += &summary.totals,
            _ => changed.push((id.as_str(), stamp)),
        }
    }
    if changed.is_empty() && gone.is_empty() && before.is_some_and(|before| before.basis == *basis) {
        return Ok(());
    }
    tracing::debug!(target: "library", "indexing {} entities, dropping {}", changed.len(), gone.len());

    let (fields, threads) = (Fields::schema().1, parallel::threads().min(changed.len() / 8).clamp(1, 4));
    step()?;
    let mut writer: IndexWriter<Queued> = target.writer_with_num_threads(threads, threads * WRITER_MEMORY)?;
    // Fewer segments open faster, so a long run merges many at a time. Its commit then gathers what is left.
    writer.set_merge_policy(merging(16));
    // A killed writer's files could have the names that this one is about to use.
    writer.garbage_collect_files().wait()?;
    if before.is_some() {
        for id in gone.keys().chain(changed.iter().map(|(id, _)| id)) {
            writer.delete_term(Term::from_field_text(fields.entity, id));
        }
    }
    let (inherited, next, queued) =
        (LazyLock::new(|| index.inherited_sources()), AtomicUsize::new(0), Arc::new(()));
    let work = || {
        let (mut analyzers, mut added) = (Analyzers::default(), Totals::default());
        while let Some(&(id, stamp)) = changed.get(next.fetch_add(1, Ordering::Relaxed)) {
            let (language, entries) =
                entries(&shelf, id, inherited.get(&index.store.hit_id(id)), &mut analyzers);
            if entries.is_empty() {
                continue;
            }
            let own = Totals::of(&entries, language);
            let documents = fields.documents(id, stamp, &own, language, &entries)?;
            // The wait is limited, since a thread that has died takes nothing.
            (0..2000)
                .take_while(|_| Arc::strong_count(&queued) > QUEUE)
                .for_each(|_| thread::sleep(Duration::from_millis(2)));
            // One batch goes to one segment, whole and in order.
            writer.run(
                documents.into_iter().map(|document| UserOperation::Add(Queued(document, queued.clone()))),
            )?;
            added += &own;
        }
        Ok(added)
    };
    for added in parallel::map(&vec![(); threads], |()| work()) {
        match added {
            Ok(added) => totals += &added,
            // That error says only that a thread died. Joining it gives the cause.
            Err(error) => return Err(writer.prepare_commit().err().unwrap_or(error)),
        }
    }
    step()?;
    writer.set_merge_policy(merging(8));
    let mut commit = writer.prepare_commit()?;
    commit.set_payload(&serde_json::to_string(&Commit { basis: basis.clone(), totals })?);
    step()?;
    commit.commit()?;
    step()?;
    writer.wait_merging_threads()
}

fn merging(segments: usize) -> Box<LogMergePolicy> {
    let mut policy = LogMergePolicy::default();
    policy.set_min_num_segments(segments);
    policy.set_max_docs_before_merge(MERGEABLE);
    Box::new(policy)
}
