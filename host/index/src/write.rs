//! Changes a tantivy index.

use reigner_library::index::{Changes, Result};
use tantivy::indexer::{LogMergePolicy, NoMergePolicy};
use tantivy::{Index, IndexWriter, Term};

use crate::errors::guarded;
use crate::schema::FIELDS;
use crate::tokenizer;

/// For each of tantivy's threads.
const WRITER_MEMORY: usize = 48 << 20;
/// A segment of more chunks is merged no further, so that a merge's time and memory do not grow with the library.
const LARGEST_TO_MERGE: usize = 32_000;
/// Segments up to this size are merged with each other. Adding one document never rewrites a much larger one.
const SMALLEST_TIER: u32 = 500;

pub fn commit(index: &Index, changes: &dyn Changes) -> Result<()> {
    index.tokenizers().register(tokenizer::NAME, tokenizer::Lines);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // Each thread writes a segment of its own, which is not worth it for a few documents.
    let threads = cores.min(changes.added_count() / 8).clamp(1, 4);
    let mut writer: IndexWriter =
        guarded(|| index.writer_with_num_threads(threads, threads * WRITER_MEMORY))?;
    // A long run merges many segments at a time. Its commit then gathers what is left.
    writer.set_merge_policy(merging(16));
    for entity in changes.removed() {
        writer.delete_term(Term::from_field_u64(FIELDS.entity, entity.0));
    }
    let written = changes.write(&|chunk| guarded(|| writer.add_document(FIELDS.document(chunk)?).map(drop)));
    writer.set_merge_policy(merging(8));
    guarded(|| {
        // If one of tantivy's threads has died, this gives the cause, where `written` says only that it is dead.
        let mut commit = writer.prepare_commit()?;
        if let Ok(payload) = &written {
            commit.set_payload(&serde_json::to_string(payload)?);
            commit.commit()?;
        }
        writer.wait_merging_threads()
    })?;
    written.map(drop)
}

/// Writes each segment that has deleted chunks again without them. Until then, tantivy only marks them as deleted.
pub fn expunge(index: &Index) -> tantivy::Result<()> {
    let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_MEMORY)?;
    writer.set_merge_policy(Box::new(NoMergePolicy));
    for segment in index.searchable_segment_metas()?.into_iter().filter(|segment| segment.has_deletes()) {
        writer.merge(&[segment.id()]).wait()?;
    }
    writer.wait_merging_threads()
}

fn merging(segments: usize) -> Box<LogMergePolicy> {
    let mut policy = LogMergePolicy::default();
    policy.set_min_num_segments(segments);
    policy.set_min_layer_size(SMALLEST_TIER);
    policy.set_max_docs_before_merge(LARGEST_TO_MERGE);
    Box::new(policy)
}
