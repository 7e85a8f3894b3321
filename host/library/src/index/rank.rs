//! Ranking: BM25 over each page and its best passage, with word pairs, headings and document names.
//!
//! Scores are summed here from the postings, because a page's score needs the counts of all its passages.
//! Deleted passages are in no statistic, so an updated index ranks exactly as a rebuilt one does.

use std::collections::{BTreeSet, HashMap};

use tantivy::schema::Field;

use super::route::Route;
use super::{Result, Snapshot};
use crate::entry::Passage;
use crate::words::{Analyzer, pairs, significant};

const K1: f32 = 1.2;
const B: f32 = 0.75;

/// The weights of a leaf's evidence.
const PAGE: f32 = 0.5;
const BEST_PASSAGE: f32 = 0.5;
const PAIRS: f32 = 0.3;
const PHRASE: f32 = 0.5;
const HEADINGS: f32 = 1.0;
/// Where there are no pages, headings are titles and marked sections, whose words the text already counts.
const HEADINGS_WITHOUT_PAGES: f32 = 0.15;
/// Small, because a title is usually in the text too, and routing favours a document that is asked for by name.
const NAMES: f32 = 0.1;
/// What an extractor wrote counts for less than the document's own words.
const SECONDARY: f32 = 0.5;

pub struct Query<'a> {
    pub text: &'a str,
    /// Takes an entity's id.
    pub allows: &'a dyn Fn(&str) -> bool,
    /// Search only the artifacts with this name.
    pub section: Option<&'a str>,
    pub limit: usize,
}

#[derive(Default)]
pub struct Found {
    /// Best first: the entity's id, the score and the passage.
    pub hits: Vec<(String, f32, Passage)>,
    pub total: usize,
}

/// BM25 sums over the fields so far.
struct Scores {
    leaves: Vec<f32>,
    passages: Vec<f32>,
    /// As in the first field that was asked. Any word is rare among headings, so they take the text's figure.
    rarities: HashMap<String, f32>,
}

#[derive(Clone, Copy)]
struct Candidate {
    entity: usize,
    passage: usize,
    place: u64,
    score: f32,
}

/// The inverse document frequency of a term that `having` of `all` have.
pub fn rarity(having: usize, all: usize) -> f32 {
    (1.0 + (all.saturating_sub(having) as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

impl Snapshot {
    /// The first passage of each allowed entity, in order of id.
    pub fn list(&self, allows: &dyn Fn(&str) -> bool, limit: usize) -> Result<Found> {
        let mut entities: Vec<_> = self.entities.iter().filter(|entity| allows(&entity.id)).collect();
        entities.sort_by_key(|entity| &entity.id);
        let hits = entities
            .iter()
            .take(limit)
            .map(|entity| Ok((entity.id.clone(), 0.0, self.passage(entity.first)?)));
        Ok(Found { hits: hits.collect::<Result<_>>()?, total: entities.len() })
    }

    pub fn has_section(&self, name: &str) -> Result<bool> {
        let mut found = false;
        self.postings(self.fields.file, name, |_, _, _| found = true)?;
        Ok(found)
    }

    pub fn search(&self, query: &Query) -> Result<Found> {
        let mut analyzer = Analyzer::new();
        let tokens = analyzer.tokens(query.text);
        let words: BTreeSet<String> =
            significant(&tokens).iter().map(|token| token.term.to_string()).collect();
        let chain = pairs(&tokens);
        let pairs: BTreeSet<String> = chain.iter().cloned().collect();
        let allowed: Vec<bool> = self.entities.iter().map(|entity| (query.allows)(&entity.id)).collect();

        let mut within = vec![query.section.is_none(); self.rows.len()];
        if let Some(section) = query.section {
            self.postings(self.fields.file, section, |passage, _, _| within[passage] = true)?;
        }
        let mut scores = Scores {
            leaves: vec![0.0; self.leaves.len()],
            passages: vec![0.0; self.rows.len()],
            rarities: HashMap::new(),
        };
        let mut factors = None;
        if query.section.is_some_and(|name| name != reigner_core::schema::SOURCE_FILE) {
            self.add(&mut scores, self.fields.section_words, &words, |_| (PAGE, BEST_PASSAGE))?;
        } else {
            let headings =
                |leaf: usize| (if self.leaves[leaf].paged { HEADINGS } else { HEADINGS_WITHOUT_PAGES }, 0.0);
            self.add(&mut scores, self.fields.words, &words, |_| (PAGE, BEST_PASSAGE))?;
            self.add(&mut scores, self.fields.pairs, &pairs, |_| (PAIRS / 2.0, PAIRS / 2.0))?;
            self.add(&mut scores, self.fields.headings, &(&words | &pairs), headings)?;
            self.add_phrases(&mut scores, &chain)?;
            let route = self.route(query.text, &allowed, &mut analyzer)?;
            self.add_names(&mut scores, &route);
            factors = route.factors.map(|factors| (factors, route.matches));
        }

        let mut candidates = self.best_passages(&scores, &within);
        candidates.retain(|candidate| candidate.score > 0.0 && allowed[candidate.entity]);
        let total = candidates.len();
        if let Some((factors, matches)) = factors {
            self.favour(&mut candidates, &factors, &matches);
        }
        self.keep_best(&mut candidates, query.limit);
        let hit = |found: &Candidate| {
            Ok((self.entities[found.entity].id.clone(), found.score, self.passage(found.passage)?))
        };
        Ok(Found { hits: candidates.iter().map(hit).collect::<Result<_>>()?, total })
    }

    /// Adds BM25 for `terms` in `field`. `weights` gives, for a leaf, its own share and its passages'.
    fn add(
        &self,
        scores: &mut Scores,
        field: Field,
        terms: &BTreeSet<String>,
        weights: impl Fn(usize) -> (f32, f32),
    ) -> Result<()> {
        if terms.is_empty() {
            return Ok(());
        }
        let lengths = self.lengths(field)?;
        let mut leaf_lengths = vec![0.0; self.leaves.len()];
        let (mut total, mut filled) = (0.0_f64, 0_usize);
        for (row, length) in self.rows.iter().zip(&lengths) {
            if let Some(row) = row.filter(|_| *length > 0.0) {
                leaf_lengths[row.leaf] += length;
                total += f64::from(*length);
                filled += 1;
            }
        }
        let mean = |count: usize| (total / count.max(1) as f64).max(1.0) as f32;
        let (mean_passage, mean_leaf) =
            (mean(filled), mean(leaf_lengths.iter().filter(|sum| **sum > 0.0).count()));
        let saturate = |count: u32, length: f32| {
            count as f32 * (K1 + 1.0) / (count as f32 + K1 * (1.0 - B + B * length))
        };

        let mut counts = vec![0; self.leaves.len()];
        let (mut passages, mut leaves) = (Vec::new(), Vec::new());
        for term in terms {
            self.postings(field, term, |passage, row, count| {
                passages.push((passage, row.leaf, count));
                if counts[row.leaf] == 0 {
                    leaves.push(row.leaf);
                }
                counts[row.leaf] += count;
            })?;
            let rarity =
                *scores.rarities.entry(term.clone()).or_insert(rarity(leaves.len(), self.leaves.len()));
            for (passage, leaf, count) in passages.drain(..) {
                scores.passages[passage] +=
                    weights(leaf).1 * rarity * saturate(count, lengths[passage] / mean_passage);
            }
            for leaf in leaves.drain(..) {
                let count = std::mem::take(&mut counts[leaf]);
                scores.leaves[leaf] +=
                    weights(leaf).0 * rarity * saturate(count, leaf_lengths[leaf] / mean_leaf);
            }
        }
        Ok(())
    }

    /// Rewards each passage's best run of the query's consecutive pairs: most likely the phrase itself.
    fn add_phrases(&self, scores: &mut Scores, chain: &[String]) -> Result<()> {
        #[derive(Clone, Copy, Default)]
        struct Run {
            /// The place in `chain` that would continue it.
            next: usize,
            pairs: u32,
            rarity: f32,
            best: f32,
        }
        let mut runs = vec![Run::default(); self.rows.len()];
        for (at, pair) in chain.iter().enumerate() {
            let rarity = scores.rarities.get(pair).copied().unwrap_or_default();
            self.postings(self.fields.pairs, pair, |passage, _, _| {
                let run = &mut runs[passage];
                if run.next != at {
                    (run.pairs, run.rarity) = (0, 0.0);
                }
                (run.next, run.pairs, run.rarity) = (at + 1, run.pairs + 1, run.rarity + rarity);
                // Three words in a row are often a fixed term. From four on, they are a quotation.
                let certainty = match run.pairs {
                    1 => 0.0,
                    2 => 0.25,
                    _ => 1.0,
                };
                run.best = run.best.max(certainty * run.rarity);
            })?;
        }
        scores.passages.iter_mut().zip(runs).for_each(|(score, run)| *score += PHRASE * run.best);
        Ok(())
    }

    /// A name counts for every leaf that matches by its own words. If none does, it finds the document's start.
    fn add_names(&self, scores: &mut Scores, route: &Route) {
        let (matches, alone) = (&route.matches, if route.factors.is_some() { 1.0 } else { NAMES });
        let mut matched = vec![false; self.entities.len()];
        for (leaf, score) in self.leaves.iter().zip(&mut scores.leaves).filter(|(_, score)| **score > 0.0) {
            *score += NAMES * matches[leaf.entity];
            matched[leaf.entity] |= !leaf.secondary;
        }
        for (number, entity) in self.entities.iter().enumerate().filter(|(number, _)| !matched[*number]) {
            if let Some(row) = self.rows[entity.first] {
                scores.leaves[row.leaf] += alone * matches[number];
            }
        }
    }

    /// For each leaf, its best passage and its whole score.
    fn best_passages(&self, scores: &Scores, within: &[bool]) -> Vec<Candidate> {
        let mut best: Vec<Option<Candidate>> = vec![None; self.leaves.len()];
        for (passage, row) in self.rows.iter().enumerate() {
            let Some(row) = row.filter(|row| within[passage] && scores.leaves[row.leaf] > 0.0) else {
                continue;
            };
            let leaf = &self.leaves[row.leaf];
            let share = if leaf.secondary { SECONDARY } else { 1.0 };
            let score = share * (scores.leaves[row.leaf] + scores.passages[passage]);
            if best[row.leaf]
                .is_none_or(|held| score > held.score || (score == held.score && row.place < held.place))
            {
                best[row.leaf] = Some(Candidate { entity: leaf.entity, passage, place: row.place, score });
            }
        }
        best.into_iter().flatten().collect()
    }

    /// Favours the documents that the query names. A word can match a name by chance, so a passage that is
    /// clearly the best by words alone stays among the first three, and one that is twice as good stays first.
    fn favour(&self, candidates: &mut [Candidate], factors: &[f32], names: &[f32]) {
        let leaders = |candidates: &[Candidate], count| {
            let mut leaders = candidates.to_vec();
            self.keep_best(&mut leaders, count);
            leaders
        };
        let Some(&by_words) = leaders(candidates, 1).first() else { return };
        candidates.iter_mut().for_each(|candidate| candidate.score *= factors[candidate.entity]);
        let routed = leaders(candidates, 3);
        let named = routed[0].score / factors[routed[0].entity] + names[routed[0].entity];
        let rival = match by_words.score / named {
            2.0.. => routed.first(),
            1.25.. => routed.get(2),
            _ => None,
        };
        let floor = rival.map_or(0.0, |rival| rival.score);
        for candidate in candidates.iter_mut().filter(|candidate| candidate.passage == by_words.passage) {
            if candidate.score < floor {
                candidate.score = floor.next_up();
            }
        }
    }

    fn keep_best(&self, candidates: &mut Vec<Candidate>, count: usize) {
        let order = |a: &Candidate, b: &Candidate| {
            let key = |candidate: &Candidate| (&self.entities[candidate.entity].id, candidate.place);
            b.score.total_cmp(&a.score).then_with(|| key(a).cmp(&key(b)))
        };
        if count < candidates.len() {
            candidates.select_nth_unstable_by(count, order);
            candidates.truncate(count);
        }
        candidates.sort_unstable_by(order);
    }
}
