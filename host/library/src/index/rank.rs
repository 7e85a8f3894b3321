//! Ranking: BM25 over each page and its best passage, with word pairs, headings and document names.
//!
//! Scores are summed here from the postings, because a page's score needs the counts of all its passages.

use std::collections::BTreeMap;

use reigner_core::schema::SOURCE_FILE;
use rustc_hash::{FxHashMap, FxHashSet};

use super::matches::{Match, Matches, rarity};
use super::order::Candidate;
use super::question::{Concept, Question};
use super::route::{Route, Standing};
use super::scores::{Evidence, Scores};
use super::vectors::Meaning;
use super::{Result, Snapshot};
use crate::entry::Passage;

/// The weights of a leaf's evidence.
const PAGE: f32 = 0.5;
const BEST_PASSAGE: f32 = 0.5;
const PAIRS: f32 = 0.3;
const PHRASE: f32 = 0.25;
const HEADINGS: f32 = 1.0;
/// Where there are no pages, headings are titles and marked sections, whose words the text already counts.
const HEADINGS_WITHOUT_PAGES: f32 = 0.15;
/// Small, because a title is usually in the text too, and routing favours a document that is asked for by name.
const NAMES: f32 = 0.1;
/// What an extractor wrote counts for less than the document's own words.
const SECONDARY: f32 = 0.5;
/// What is left of a word that has chosen the document. It is on most of its pages.
const SUBJECT: f32 = 0.2;
/// A table says each thing once where prose repeats it. For a query with a number in it, a page gains this much for its
/// share of numbers, up to [`TABLE`].
const NUMBERS: f32 = 1.5;
const TABLE: f32 = 0.4;

pub struct Query<'a> {
    pub text: &'a str,
    /// Takes an entity's id. `None` allows all.
    pub allows: Option<&'a dyn Fn(&str) -> bool>,
    /// Search only the artifacts with this name.
    pub section: Option<&'a str>,
    pub meaning: Option<&'a Meaning<'a>>,
    pub limit: usize,
}

#[derive(Default)]
pub struct Found {
    /// Best first: the entity's id, the score and the passage.
    pub hits: Vec<(String, f32, Passage)>,
    pub total: usize,
}

/// The entities that a query may find. `None` is all.
pub(super) struct Allowed(Option<FxHashSet<u32>>);

impl Allowed {
    pub fn has(&self, entity: u32) -> bool {
        self.0.as_ref().is_none_or(|allowed| allowed.contains(&entity))
    }
}

impl Snapshot {
    /// The first passage of each allowed entity, in order of id.
    pub fn list(&self, allows: &dyn Fn(&str) -> bool, limit: usize) -> Result<Found> {
        let entities = Vec::from_iter(self.allowed(Some(allows))?.0.unwrap_or_default());
        let total = entities.len();
        let hits = self
            .first_by_id(entities, limit)?
            .into_iter()
            .map(|entity| Ok((self.id(entity)?, 0.0, self.passage(entity)?)));
        Ok(Found { hits: hits.collect::<Result<_>>()?, total })
    }

    pub fn has_section(&self, name: &str) -> Result<bool> {
        Ok(!self.section(name)?.is_empty())
    }

    pub fn search(&self, query: &Query) -> Result<Found> {
        let Some(last) = self.segments.last().filter(|_| !self.is_empty()) else {
            return Ok(Found::default());
        };
        let (question, allowed) =
            (Question::new(query.text, self.totals.languages), self.allowed(query.allows)?);
        let mut evidence = Evidence::default();

        let is_artifact = query.section.is_some_and(|name| name != SOURCE_FILE);
        let measure = self.measure(if is_artifact { self.fields.section_words } else { self.fields.words });
        let words = self.each(&question.words, |word| self.matches(&measure, word))?;
        let route = if is_artifact { Route::default() } else { self.route(&question, &words, &allowed)? };
        let share = |word: usize| if route.is_subject.get(word) == Some(&true) { SUBJECT } else { 1.0 };
        // Any word is rare among headings, so they take the text's figure.
        let mut weights = BTreeMap::new();
        for (at, (word, matches)) in question.words.iter().zip(words).enumerate() {
            let weight = share(at) * rarity(matches.leaves, self.totals.leaves);
            evidence.add(matches.found, BEST_PASSAGE * weight, PAGE * weight);
            weights.insert(word, weight);
        }
        if !is_artifact {
            self.add_pairs(&mut evidence, &question, share, &mut weights)?;
            self.add_headings(&mut evidence, &weights)?;
        }

        let within = query.section.map(|name| self.section(name)).transpose()?;
        let has_number = question.words.iter().any(Concept::is_number);
        let mut candidates =
            self.candidates(&evidence.sum(last.base + last.reader.max_doc()), &route, has_number);
        if allowed.0.is_some() {
            candidates.retain(|it| allowed.has(it.entity));
        }
        if let Some(meaning) = query.meaning {
            self.blend(&mut candidates, meaning, &route, &allowed);
        }
        if let Some(within) = within {
            candidates.retain(|it| within.contains(&it.passage));
        }
        self.order(candidates, &route, query.limit)
    }

    fn allowed(&self, allows: Option<&dyn Fn(&str) -> bool>) -> Result<Allowed> {
        let Some(allows) = allows else { return Ok(Allowed(None)) };
        let mut allowed = FxHashSet::default();
        for segment in &self.segments {
            let ids = segment.ids()?;
            let entities =
                segment.entities().filter(|doc| ids.get(segment.ordinal(*doc)).is_some_and(|id| allows(id)));
            allowed.extend(entities.map(|doc| segment.base + doc));
        }
        Ok(Allowed(Some(allowed)))
    }

    /// The passages of the artifacts of one name.
    fn section(&self, name: &str) -> Result<FxHashSet<u32>> {
        let mut passages = FxHashSet::default();
        for segment in &self.segments {
            segment.postings(self.fields.file, name, |doc, _, _| _ = passages.insert(segment.base + doc))?;
        }
        Ok(passages)
    }

    /// Also rewards each passage's best run of the query's consecutive pairs: most likely the phrase itself.
    fn add_pairs<'q>(
        &self,
        evidence: &mut Evidence,
        question: &'q Question,
        share: impl Fn(usize) -> f32,
        weights: &mut BTreeMap<&'q Concept, f32>,
    ) -> Result<()> {
        let measure = self.measure(self.fields.pairs);
        // By passage: how many pairs the run that reaches here has, and their weight.
        let (mut runs, mut best) =
            (FxHashMap::<u32, (u32, f32)>::default(), FxHashMap::<u32, f32>::default());
        let matches = self.each(&question.pairs, |(pair, _)| self.matches(&measure, pair))?;
        for ((pair, [first, second]), Matches { found, leaves, .. }) in question.pairs.iter().zip(matches) {
            let weight = (share(*first) * share(*second)).sqrt() * rarity(leaves, self.totals.leaves);
            let extend = |found: &Match| {
                let (pairs, sum) =
                    runs.get(&found.passage).map_or((1, weight), |(pairs, sum)| (pairs + 1, sum + weight));
                // Three words in a row are often a fixed term. From four on, they are a quotation.
                if pairs > 1 {
                    let held = best.entry(found.passage).or_default();
                    *held = held.max(if pairs == 2 { 0.25 * sum } else { sum });
                }
                (found.passage, (pairs, sum))
            };
            runs = found.iter().filter(|found| found.own > 0.0).map(extend).collect();
            if weights.insert(pair, weight).is_none() {
                evidence.add(found, PAIRS / 2.0 * weight, PAIRS / 2.0 * weight);
            }
        }
        evidence.add(
            best.into_iter().map(|(passage, own)| Match { passage, own, leaf: 0.0 }).collect(),
            PHRASE,
            0.0,
        );
        Ok(())
    }

    fn add_headings(&self, evidence: &mut Evidence, weights: &BTreeMap<&Concept, f32>) -> Result<()> {
        let measure = self.measure(self.fields.headings);
        for (concept, weight) in weights {
            let mut found = self.matches(&measure, concept)?.found;
            found.retain(|found| found.own > 0.0);
            for found in &mut found {
                let share =
                    if self.row(found.passage).is_paged() { HEADINGS } else { HEADINGS_WITHOUT_PAGES };
                found.leaf = share * weight * found.own;
            }
            evidence.add(found, 0.0, 1.0);
        }
        Ok(())
    }

    /// Each page's best passage, and each matching passage that has no page.
    ///
    /// A name counts for every leaf that matches by its own words. If none does, it finds the document's start.
    fn candidates(&self, scores: &Scores, route: &Route, has_number: bool) -> Vec<Candidate> {
        let (mut candidates, mut matched) =
            (Vec::<Candidate>::with_capacity(scores.len()), FxHashSet::default());
        let (mut current, mut standing, mut factor) = (None, Standing::default(), 1.0);
        let mut segments = &self.segments[..];
        for (passage, sum) in scores.iter() {
            while segments.get(1).is_some_and(|next| next.base <= passage) {
                segments = &segments[1..];
            }
            let row = segments[0].row(passage - segments[0].base);
            let (leaf, entity) = (passage - row.back(), passage - row.place());
            if current.replace(entity) != Some(entity) {
                standing = route.standings.get(&entity).copied().unwrap_or_default();
                factor = if route.favours_any() { route.factor(&standing) } else { 1.0 };
                // Its own words come before what an extractor wrote.
                matched.extend((standing.names > 0.0 && !row.is_secondary()).then_some(entity));
            }
            let table =
                if has_number && row.is_paged() { 1.0 + NUMBERS * row.numbers().min(TABLE) } else { 1.0 };
            let share = if row.is_secondary() { SECONDARY } else { table };
            let of_leaf = if leaf == passage { sum.leaf } else { scores.of(leaf).leaf };
            let score = share * (of_leaf + sum.own + NAMES * standing.names);
            let candidate = Candidate { entity, passage, score, factor };
            match candidates.last_mut().filter(|last| last.passage >= leaf) {
                // A leaf's first passage may hold only the leaf's score.
                Some(last) if row.is_paged() || scores.of(last.passage).own == 0.0 => {
                    *last = if score > last.score { candidate } else { *last };
                }
                _ => candidates.push(candidate),
            }
        }
        let share = if route.names_a_document() { 1.0 } else { NAMES };
        let unmatched = route
            .standings
            .iter()
            .filter(|(entity, standing)| standing.names > 0.0 && !matched.contains(entity));
        candidates.extend(unmatched.map(|(entity, standing)| Candidate {
            entity: *entity,
            passage: *entity,
            score: share * standing.names,
            factor: route.factor(standing),
        }));
        candidates
    }
}
