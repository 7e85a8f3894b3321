//! Keeps the best chunks of a query as their scores come in.

use std::cmp::Reverse;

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
    /// Up to twice `limit`, since cutting them down now and then is quicker than keeping a heap. Scores are positive, so
    /// their bits are in the same order as they are.
    chunks: Vec<(Reverse<u32>, ChunkId, DocAddress)>,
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
        self.boosted.into_chunks().chain(self.unboosted.into_chunks()).collect()
    }
}

impl Top {
    fn new(limit: usize) -> Self {
        Self { limit, chunks: Vec::new(), threshold: if limit == 0 { f32::INFINITY } else { 0.0 } }
    }

    fn offer(&mut self, score: f32, id: ChunkId, chunk: DocAddress) {
        if score >= self.threshold {
            self.chunks.push((Reverse(score.to_bits()), id, chunk));
            if self.chunks.len() >= 2 * self.limit {
                self.cut();
            }
        }
    }

    fn cut(&mut self) {
        if self.chunks.len() > self.limit {
            let (_, (Reverse(best_left_out), ..), _) = self.chunks.select_nth_unstable(self.limit);
            self.threshold = f32::from_bits(*best_left_out);
            self.chunks.truncate(self.limit);
        }
    }

    fn into_chunks(mut self) -> impl Iterator<Item = DocAddress> {
        self.cut();
        self.chunks.into_iter().map(|(.., chunk)| chunk)
    }
}
