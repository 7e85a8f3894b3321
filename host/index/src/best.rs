//! Keeps the best chunks of a query as their scores come in.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use reigner_library::index::{Boosts, ChunkId, Query};
use tantivy::DocAddress;

use crate::segment::Segment;

/// The chunks with the highest scores so far, with their boosts and without.
pub struct Best<'a> {
    boosts: &'a Boosts,
    boosted: Top,
    unboosted: Top,
}

/// Ties go by id, so that the choice does not depend on segments.
struct Top {
    limit: usize,
    /// The worst is on top. Scores are positive, so their bits are in the same order as they are.
    heap: BinaryHeap<(Reverse<u32>, ChunkId, DocAddress)>,
    /// The least score that can still get in.
    threshold: f32,
}

impl<'a> Best<'a> {
    pub fn new(query: &Query<'a>) -> Self {
        Self {
            boosts: query.boosts,
            boosted: Top::new(query.limit),
            unboosted: Top::new(query.unboosted_limit),
        }
    }

    pub fn offer(&mut self, score: f32, segment: &Segment, chunk: DocAddress) {
        // No boost raises a score, so most chunks are turned away before their entity is read.
        if score >= self.boosted.threshold.min(self.unboosted.threshold) {
            let id = segment.id(chunk.doc_id);
            self.boosted.offer(score * self.boosts.of(id.entity), id, chunk);
            self.unboosted.offer(score, id, chunk);
        }
    }

    /// A chunk may come twice.
    pub fn into_chunks(self) -> Vec<DocAddress> {
        self.boosted.heap.into_iter().chain(self.unboosted.heap).map(|(.., chunk)| chunk).collect()
    }
}

impl Top {
    fn new(limit: usize) -> Self {
        Self { limit, heap: BinaryHeap::new(), threshold: if limit == 0 { f32::INFINITY } else { 0.0 } }
    }

    fn offer(&mut self, score: f32, id: ChunkId, chunk: DocAddress) {
        if score >= self.threshold {
            self.heap.push((Reverse(score.to_bits()), id, chunk));
        }
        if self.heap.len() > self.limit
            && let Some((Reverse(worst), ..)) = self.heap.pop()
        {
            self.threshold = f32::from_bits(worst);
        }
    }
}
