//! Puts first the passages that have a phrase or an identifier of the query word for word.
//!
//! The index knows only stems and pairs. So it says which passages may have one, and their text decides.

use super::plan::{Exact, Plan};
use super::rank::{Ranked, sort};
use crate::index::{Candidate, Result, Snapshot};
use crate::words::wording;

/// How many chunks are read for each phrase.
const MOST_READ: usize = 30;

pub fn promote(snapshot: &dyn Snapshot, plan: &Plan, ranked: &mut [Ranked]) -> Result<()> {
    let Some(best_score) = ranked.first().map(|best| best.score) else { return Ok(()) };
    for exact in &plan.exact {
        let possible = ranked.iter_mut().filter_map(|hit| {
            let passages = possible_passages(exact, hit);
            (!passages.is_empty()).then_some((hit, passages))
        });
        for (hit, passages) in possible.take(MOST_READ) {
            let content = snapshot.content(hit.candidate.id)?;
            let has_it = |at: &usize| {
                content.passages.get(*at).is_some_and(|it| wording(&it.body.text).contains(&exact.wording))
            };
            if let Some(passage) = passages.into_iter().find(has_it) {
                hit.passage = passage;
                hit.score += best_score;
            }
        }
        sort(ranked);
    }
    Ok(())
}

/// The passages that `hit` could be shown by and that match every clause of `exact`, its present one first.
fn possible_passages(exact: &Exact, hit: &Ranked) -> Vec<usize> {
    let Candidate { shape, .. } = hit.candidate;
    let others = (0..shape.lengths.len()).filter(|at| shape.is_page && *at != hit.passage);
    let matches = |at: &usize| exact.clauses.iter().all(|clause| hit.candidate.has(*clause, *at));
    std::iter::once(hit.passage).chain(others).filter(matches).collect()
}
