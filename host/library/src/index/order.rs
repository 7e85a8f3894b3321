//! Picks the best candidates. Ties go by entity and place, so the order does not depend on the segments.

use std::collections::HashSet;

use super::rank::Found;
use super::route::Route;
use super::{Result, Snapshot};

/// What can be a hit.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub entity: u32,
    pub passage: u32,
    /// By its words alone.
    pub score: f32,
    /// How far the query favours its document.
    pub factor: f32,
}

impl Snapshot {
    pub(super) fn order(&self, candidates: Vec<Candidate>, route: &Route, limit: usize) -> Result<Found> {
        // A page may come twice, as the document's words and as a field traced to them.
        let mut best = self.best(&candidates, 2 * limit + 1, |it| it.score * it.factor)?;
        if route.favours_any() {
            self.keep_clear_winner(&candidates, &mut best, route)?;
        }
        let (mut found, mut pages) = (Found { hits: Vec::new(), total: candidates.len() }, HashSet::new());
        for (score, candidate) in best {
            if found.hits.len() == limit {
                break;
            }
            let passage = self.passage(candidate.passage)?;
            match passage.page.is_none_or(|page| pages.insert((candidate.entity, page))) {
                true => found.hits.push((self.id(candidate.passage)?, score, passage)),
                false => found.total -= 1,
            }
        }
        Ok(found)
    }

    /// A word can favour a document by chance. So a passage that is clearly the best by words alone stays among the
    /// first three, and one that is twice as good stays first.
    fn keep_clear_winner(
        &self,
        all: &[Candidate],
        best: &mut Vec<(f32, Candidate)>,
        route: &Route,
    ) -> Result<()> {
        let (Some((_, winner)), Some((_, favoured))) =
            (self.best(all, 1, |it| it.score)?.pop(), best.first())
        else {
            return Ok(());
        };
        let names = route.standings.get(&favoured.entity).map_or(0.0, |standing| standing.names);
        let place = match winner.score / (favoured.score + names) {
            2.0.. => 0,
            1.25.. => 2,
            _ => return Ok(()),
        };
        if place < best.len() && best[..=place].iter().all(|(_, it)| it.passage != winner.passage) {
            best.retain(|(_, it)| it.passage != winner.passage);
            best.insert(place, (best[place].0.next_up(), winner));
        }
        Ok(())
    }

    fn best(
        &self,
        all: &[Candidate],
        count: usize,
        score: impl Fn(&Candidate) -> f32,
    ) -> Result<Vec<(f32, Candidate)>> {
        let (mut kept, mut floor) = (Vec::new(), 0.0);
        let narrow = |kept: &mut Vec<(f32, Candidate)>| {
            let last = count.min(kept.len()).checked_sub(1)?;
            let floor = kept.select_nth_unstable_by(last, |a, b| b.0.total_cmp(&a.0)).1.0;
            kept.retain(|(score, _)| *score >= floor);
            Some(floor)
        };
        let mut room = 4 * count + 64;
        for candidate in all {
            let score = score(candidate);
            if score >= floor {
                kept.push((score, *candidate));
                if kept.len() == room {
                    floor = narrow(&mut kept).unwrap_or(floor);
                    room = room.max(2 * kept.len());
                }
            }
        }
        narrow(&mut kept);
        kept.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.passage.cmp(&b.1.passage)));
        let mut ordered = Vec::new();
        for tied in kept.chunk_by(|a, b| a.0 == b.0) {
            let passages = tied.iter().map(|(_, it)| it.passage).collect();
            let first =
                if tied.len() > 1 { self.first_by_id(passages, count - ordered.len())? } else { passages };
            ordered.extend(first.iter().filter_map(|passage| {
                Some(tied[tied.binary_search_by_key(passage, |it| it.1.passage).ok()?])
            }));
        }
        Ok(ordered)
    }

    /// The first `count` of `passages`, in order of their entities' ids and then of their places.
    pub(super) fn first_by_id(&self, passages: Vec<u32>, count: usize) -> Result<Vec<u32>> {
        // In one segment, ordinals are in the order of the ids and cost far less to read.
        let key = |passage: u32| {
            let (segment, doc) = self.locate(passage);
            (segment.base, segment.ordinal(doc), passage)
        };
        let mut keys: Vec<_> = passages.into_iter().map(key).collect();
        keys.sort_unstable();
        let leaders = keys.chunk_by(|a, b| a.0 == b.0).flat_map(|segment| segment.iter().take(count));
        let mut named =
            leaders.map(|(.., passage)| Ok((self.id(*passage)?, *passage))).collect::<Result<Vec<_>>>()?;
        named.sort_unstable();
        Ok(named.into_iter().take(count).map(|(_, passage)| passage).collect())
    }
}
