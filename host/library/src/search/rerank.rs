//! Orders the best passages again, with a model that reads each of them beside the query.

use reigner_core::embed::Reranker;

use super::rank::{Ranked, sort};
use crate::index::{Passage, Result, Snapshot};

/// How many are read. The time that a search takes is in proportion.
const RERANKED: usize = 30;
/// A score is multiplied by e to the power of this much of the model's.
const STRENGTH: f32 = 0.15;
/// The same where the best passages include a table, since such models learn from prose and misjudge tables.
const STRENGTH_AMONG_TABLES: f32 = 0.06;

/// If the model fails, this warns and leaves the order as it is.
pub fn rerank(
    snapshot: &dyn Snapshot,
    model: &dyn Reranker,
    query: &str,
    ranked: &mut [Ranked],
) -> Result<()> {
    if ranked.len() < 2 {
        return Ok(());
    }
    let count = ranked.len().min(RERANKED);
    let best = &mut ranked[..count];
    let mut texts = Vec::new();
    let mut strength = STRENGTH;
    for hit in &*best {
        let content = snapshot.content(hit.candidate.id)?;
        let passage = content.passages.into_iter().nth(hit.passage).unwrap_or_default();
        if !passage.tables.is_empty() {
            strength = STRENGTH_AMONG_TABLES;
        }
        texts.push(text_to_judge(&passage));
    }
    if let Err(cause) = apply(model, query, &texts, strength, best) {
        tracing::warn!("{cause}\n  This search is not reranked.");
    }
    sort(ranked);
    Ok(())
}

fn apply(
    model: &dyn Reranker,
    query: &str,
    texts: &[String],
    strength: f32,
    best: &mut [Ranked],
) -> Result<(), String> {
    // A model that knows only English would put every other language last.
    if best.iter().any(|hit| !hit.candidate.shape.is_english) && !model.is_multilingual()? {
        return Ok(());
    }
    let scores = model.score(query, texts)?;
    // No score falls, so these stay above the passages that were not read.
    let least = scores.iter().copied().fold(f32::INFINITY, f32::min);
    for (hit, score) in best.iter_mut().zip(scores) {
        hit.score *= (strength * (score - least)).exp();
    }
    Ok(())
}

/// The passage under its heading. A table's figures are left out, since they would fill the model's short input.
fn text_to_judge(passage: &Passage) -> String {
    let heading = passage.headings.last().filter(|heading| !passage.body.text.contains(*heading));
    let mut words: Vec<&str> = heading.map(String::as_str).into_iter().collect();
    for line in passage.body.text.lines() {
        let is_kept = |word: &&str| !line.starts_with('|') || word.contains(char::is_alphabetic);
        words.extend(line.trim_start_matches('#').split_whitespace().filter(is_kept));
    }
    words.join(" ")
}
