//! Ranks the candidates that an index returns. These are pure functions, the same for every engine.

use rustc_hash::FxHashSet;

use super::bm25::saturated;
use super::plan::{NAMES, PAIRS, Plan};
use crate::index::{Candidate, Field, Occurrence, Totals};

/// The share of a word's or a pair's weight that goes by the whole chunk. The rest goes by the passage.
const CHUNK: f32 = 0.5;
/// The weight of a run of the query's pairs.
const PHRASE: f32 = 0.25;
/// What an extractor wrote counts for less than the document's own words.
const EXTRACTED: f32 = 0.5;
/// A table says each thing once, where prose repeats it. So for a query with a number in it, a page gains this much
/// for the share of its words that are numbers, up to the share that a table has.
const NUMBERS: f32 = 1.5;
const NUMBERS_IN_A_TABLE: f32 = 0.4;
/// A page with this many recurrences of its figures holds a main table, and its score is doubled.
const RECURRENCES_OF_A_MAIN_TABLE: f32 = 120.0;
/// The share of a score that meaning has, for a passage that was embedded whole and for a page.
const MEANING: f32 = 0.5;
const MEANING_OF_A_PAGE: f32 = 0.3;
/// A passage with none of the query's words is a hit only from this cosine up.
const LEAST_SIMILARITY: f32 = 0.3;
/// How many passages of one page a hit may show.
const MOST_SHOWN: usize = 4;

/// A passage that can be a hit.
#[derive(Clone, Copy, Debug)]
pub struct Ranked<'a> {
    pub candidate: &'a Candidate,
    /// Its place in the chunk.
    pub passage: usize,
    pub score: f32,
    /// The score before its document's boost.
    unboosted: f32,
    similarity: Option<f32>,
}

/// The best passage of each page, and each passage that has no page, best first.
pub fn rank<'a>(plan: &Plan, totals: &Totals, candidates: &'a [Candidate]) -> Vec<Ranked<'a>> {
    let is_text = |occurrence: &Occurrence| plan.clauses[occurrence.clause].field != Field::Names;
    let matched: FxHashSet<_> = candidates
        .iter()
        .filter(|candidate| !is_extracted(candidate) && candidate.occurrences.iter().any(is_text))
        .map(|candidate| candidate.id.entity)
        .collect();
    let mut ranked = Vec::new();
    for candidate in candidates {
        let mut scores = word_scores(plan, totals, candidate);
        // A name counts for every chunk whose text matches. If none does, the name finds the document's start.
        if candidate.id.number == 0 && !matched.contains(&candidate.id.entity) {
            scores[0] = plan.share_of_name_alone() * plan.route.name_score(candidate.id.entity);
        }
        let is_page = candidate.shape.is_page;
        let best = (0..scores.len()).fold(0, |best, at| if scores[at] > scores[best] { at } else { best });
        let passages = if is_page { best..best + 1 } else { 0..scores.len() };
        ranked.extend(passages.map(|passage| Ranked {
            candidate,
            passage,
            score: 0.0,
            unboosted: scores[passage],
            similarity: candidate.similarities.get(if is_page { 0 } else { passage }).copied().flatten(),
        }));
    }
    let boost = |passage: &Ranked| plan.route.boosts.of(passage.candidate.id.entity);
    add_meaning(&mut ranked, boost);
    ranked.retain(|passage| passage.unboosted > 0.0);
    ranked.iter_mut().for_each(|passage| passage.score = passage.unboosted * boost(passage));
    sort(&mut ranked);
    if plan.route.favours_any {
        keep_clear_winner(plan, &mut ranked);
    }
    ranked
}

/// Best first, and in the same order on every engine.
pub fn sort(ranked: &mut [Ranked]) {
    let place = |hit: &Ranked| (hit.candidate.id, hit.passage);
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score).then(place(a).cmp(&place(b))));
}

/// The passages that a hit is best shown by: its own and, on a page, each other one that adds some of the query.
pub fn passages_to_show(plan: &Plan, hit: &Ranked) -> Vec<usize> {
    let candidate = hit.candidate;
    let mut shown = vec![hit.passage];
    let in_text = |clause: &usize| matches!(plan.clauses[*clause].field, Field::Words | Field::Pairs);
    let mut lacking: Vec<usize> = (0..plan.clauses.len()).filter(in_text).collect();
    while candidate.shape.is_page && shown.len() < MOST_SHOWN {
        lacking.retain(|clause| !shown.iter().any(|passage| candidate.has(*clause, *passage)));
        let gain = |passage: usize| {
            let added = lacking.iter().filter(|clause| candidate.has(**clause, passage));
            (passage, added.map(|clause| plan.clauses[*clause].weight).sum::<f32>())
        };
        let gains = (0..candidate.shape.lengths.len()).rev().map(gain).filter(|(_, gain)| *gain > 0.0);
        let Some((best, _)) = gains.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        shown.push(best);
    }
    shown
}

fn is_extracted(candidate: &Candidate) -> bool {
    candidate.id.number >= candidate.shape.own_chunks
}

/// The score of each of a chunk's passages by words alone, or 0 for one that does not match.
fn word_scores(plan: &Plan, totals: &Totals, candidate: &Candidate) -> Vec<f32> {
    let shape = &candidate.shape;
    let mut of_chunk = 0.0;
    let mut of_passages = vec![0.0; shape.lengths.len()];
    for in_chunk in candidate.occurrences.chunk_by(|a, b| a.clause == b.clause) {
        let clause = &plan.clauses[in_chunk[0].clause];
        let (measured_by, share) = match clause.field {
            // A text has pairs in proportion to its words.
            Field::Words | Field::Pairs => (Field::Words, CHUNK),
            Field::SectionWords => (Field::SectionWords, CHUNK),
            Field::PageHeadings | Field::SectionHeadings => (clause.field, 1.0),
            Field::Names => continue,
        };
        let value =
            saturated(in_chunk.len(), shape.length(measured_by), totals.mean_chunk_length(measured_by));
        of_chunk += share * clause.weight * value;
        for in_passage in in_chunk.chunk_by(|a, b| a == b) {
            let passage = in_passage[0].passage;
            let length = shape.lengths[passage][measured_by as usize];
            let value = saturated(in_passage.len(), length, totals.mean_passage_length(measured_by));
            of_passages[passage] += (1.0 - share) * clause.weight * value;
        }
    }
    // A chunk that matches only by a heading is shown by its start.
    let shows_start = of_chunk > 0.0 && of_passages.iter().all(|score| *score == 0.0);
    let shared = of_chunk + NAMES * plan.route.name_score(candidate.id.entity);
    let factor = chunk_factor(plan, candidate);
    let score = |(passage, own): (usize, f32)| {
        let matches = own > 0.0 || (shows_start && passage == 0);
        if matches { factor * (shared + own + phrase_score(plan, candidate, passage)) } else { 0.0 }
    };
    of_passages.into_iter().enumerate().map(score).collect()
}

fn chunk_factor(plan: &Plan, candidate: &Candidate) -> f32 {
    let shape = &candidate.shape;
    if is_extracted(candidate) {
        return EXTRACTED;
    }
    let numbers = shape.numbers as f32 / shape.length(Field::Words).max(1) as f32;
    let for_numbers =
        if plan.has_number && shape.is_page { NUMBERS * numbers.min(NUMBERS_IN_A_TABLE) } else { 0.0 };
    (1.0 + for_numbers) * (1.0 + (shape.recurrences as f32 / RECURRENCES_OF_A_MAIN_TABLE).min(1.0))
}

/// Rewards a passage's best run of the query's consecutive pairs, which is most likely the phrase itself.
fn phrase_score(plan: &Plan, candidate: &Candidate, passage: usize) -> f32 {
    let is_absent = |clause: &Option<usize>| !clause.is_some_and(|clause| candidate.has(clause, passage));
    let weight = |run: &[Option<usize>]| {
        run.iter().flatten().map(|clause| plan.clauses[*clause].weight / PAIRS).sum::<f32>()
    };
    // Three words in a row are often a fixed term. From four on, they are a quotation.
    let value = |run: &[Option<usize>]| match run.len() {
        0 | 1 => 0.0,
        2 => 0.25 * weight(run),
        _ => weight(run),
    };
    PHRASE * plan.phrase.split(is_absent).map(value).fold(0.0, f32::max)
}

/// Mixes each score with the passage's similarity to the query, each as a share of the best.
fn add_meaning(ranked: &mut [Ranked], boost: impl Fn(&Ranked) -> f32) {
    let best_words = ranked.iter().map(|it| it.unboosted * boost(it)).fold(0.0, f32::max);
    let best_meaning = ranked.iter().filter_map(|it| Some(it.similarity? * boost(it))).fold(0.0, f32::max);
    if best_meaning == 0.0 {
        return;
    }
    // Scores stay on the scale of the words', which names are weighed against.
    let scale = if best_words > 0.0 { best_words } else { 1.0 } / best_meaning;
    for passage in ranked {
        if let Some(similarity) = passage.similarity
            && (passage.unboosted > 0.0 || similarity >= LEAST_SIMILARITY)
        {
            let share = if passage.candidate.shape.is_page { MEANING_OF_A_PAGE } else { MEANING };
            passage.unboosted += share * (scale * similarity.max(0.0) - passage.unboosted);
        }
    }
}

/// A word can favour a document by chance. So a passage that is clearly the best without the boosts stays among the
/// first three, and one that is twice as good stays first.
fn keep_clear_winner(plan: &Plan, ranked: &mut [Ranked]) {
    let by_unboosted = |a: &usize, b: &usize| ranked[*b].unboosted.total_cmp(&ranked[*a].unboosted);
    let Some(winner) = (0..ranked.len()).min_by(by_unboosted) else { return };
    let favoured = ranked[0].unboosted + plan.route.name_score(ranked[0].candidate.id.entity);
    let place = match ranked[winner].unboosted / favoured {
        2.0.. => 0,
        1.25.. => 2,
        _ => return,
    };
    if place < winner {
        ranked[winner].score = ranked[place].score.next_up();
        ranked[place..=winner].rotate_right(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::{Clause, EntityKey, Shape};

    /// The query has two words, whose clauses are 0 and 1, and three pairs in a row, whose clauses are 2 to 4.
    fn plan() -> Plan {
        let fields = [Field::Words, Field::Words, Field::Pairs, Field::Pairs, Field::Pairs];
        let clauses = fields.map(|field| Clause { field, terms: Vec::new(), weight: 1.0 }).into();
        Plan { clauses, phrase: vec![Some(2), Some(3), Some(4)], ..Plan::default() }
    }

    /// A page of two passages. Each occurrence is a clause and a passage.
    fn page(entity: u64, occurrences: &[(usize, usize)]) -> Candidate {
        Candidate {
            id: EntityKey(entity).first_chunk(),
            shape: Shape {
                own_chunks: 1,
                is_page: true,
                lengths: vec![[1; Field::COUNT]; 2],
                ..Shape::default()
            },
            occurrences: occurrences
                .iter()
                .map(|&(clause, passage)| Occurrence { clause, passage })
                .collect(),
            similarities: Vec::new(),
        }
    }

    #[track_caller]
    fn check(plan: &Plan, candidates: &[Candidate], expected: &[(u64, usize)]) {
        let ranked = rank(plan, &Totals::default(), candidates);
        assert_eq!(Vec::from_iter(ranked.iter().map(|it| (it.candidate.id.entity.0, it.passage))), expected);
    }

    #[test]
    fn a_page_is_shown_by_its_best_passage_and_words_together_beat_words_apart() {
        check(&plan(), &[page(1, &[(0, 0), (1, 1)]), page(2, &[(0, 1), (1, 1)])], &[(2, 1), (1, 0)]);
    }

    #[test]
    fn text_without_pages_gives_each_passage_that_matches() {
        let mut section = page(1, &[(0, 0), (0, 1), (1, 1)]);
        section.shape.is_page = false;
        check(&plan(), &[section], &[(1, 1), (1, 0)]);
    }

    #[test]
    fn pairs_in_a_row_beat_pairs_apart() {
        check(&plan(), &[page(1, &[(2, 0), (4, 0)]), page(2, &[(2, 0), (3, 0)])], &[(2, 0), (1, 0)]);
    }

    #[test]
    fn a_boost_decides_between_equals_but_cannot_bury_a_clear_winner() {
        let mut plan = plan();
        plan.route.favours_any = true;
        plan.route.boosts.entities.insert(EntityKey(1), 0.05);
        check(&plan, &[page(1, &[(0, 0)]), page(2, &[(0, 0)])], &[(2, 0), (1, 0)]);
        check(&plan, &[page(1, &[(0, 0), (1, 0), (2, 0)]), page(2, &[(0, 0)])], &[(1, 0), (2, 0)]);
    }

    #[test]
    fn meaning_alone_finds_only_what_is_similar_enough() {
        let similar = |entity, cosine| Candidate { similarities: vec![Some(cosine)], ..page(entity, &[]) };
        check(&plan(), &[similar(1, 0.2), similar(2, 0.8), page(3, &[(0, 1)])], &[(3, 1), (2, 0)]);
    }
}
