//! Which documents a query is about: those that it names, those that its words run all through, and those of its year.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::bm25::{Frequencies, idf};
use super::question::{Question, Terms};
use crate::index::{Boosts, EntityKey, Field, Filter, LONG_DOCUMENT, Result, Snapshot, Spread};
use crate::words::period::{DATED, year_term};

/// A document whose names fit the query worse than the best one's has its scores divided by at most e to this power.
/// The same holds again for its words.
const STRENGTH: f32 = 3.0;
/// How much of one of the best document's names a query must cover to be about that document.
const GATE: f32 = 0.5;
/// How many documents that tie for the best name are tried against the gate.
const TRIED: usize = 8;
/// Chunks added to each document, so that a share of a few counts for little.
const SMOOTHING: f32 = 10.0;
/// A word says which document is meant only past this divergence, in nats, from the library as a whole.
const LEAST_DIVERGENCE: f32 = 0.15;
/// Past this, it is the document's own subject.
const SUBJECT_DIVERGENCE: f32 = 0.25;
/// A document that lacks a word is taken to have this part of the greatest share of it.
const FLOOR: f32 = 0.1;
/// A document of another year than the query's latest has its scores divided by e to this power. The power is half for
/// the query's other years, for the year before, which looks ahead to it, and for the two after, which look back.
const OTHER_YEAR: f32 = 1.2;

#[derive(Default)]
pub struct Route {
    pub boosts: Boosts,
    /// Whether any document is boosted above another.
    pub favours_any: bool,
    /// Whether the query covers enough of one document's name to be asking for it.
    pub names_a_document: bool,
    /// The query's words and pairs that are in some document's name.
    pub names: Vec<Name>,
    /// The query's words that only say which document is meant, and so say nothing of which page.
    pub subjects: BTreeSet<Terms>,
    relevance: FxHashMap<EntityKey, Relevance>,
}

pub struct Name {
    pub terms: Terms,
    pub weight: f32,
    entities: Vec<Spread>,
}

/// What a query says of one entity.
#[derive(Clone, Copy, Default)]
struct Relevance {
    /// The summed weight of the query's words that its names have.
    name_words: f32,
    /// The same for the query's pairs.
    name_pairs: f32,
    /// The log of how much likelier it is to be meant, by its text, than one that has none of the words.
    likelihood: f32,
    /// How far its year is from the query's, from 0 to 1.
    year_distance: f32,
}

impl Route {
    /// `frequencies` has the question's words, and its names and pairs as names.
    pub fn find(
        snapshot: &dyn Snapshot,
        question: &Question,
        frequencies: &Frequencies,
        filter: &Filter,
    ) -> Result<Self> {
        let totals = &snapshot.commit().totals;
        let name = |terms: &Terms| {
            let weight = name_weight(frequencies, terms, totals.entities)?;
            Some(Name { terms: terms.clone(), weight, entities: Vec::new() })
        };
        let mut words: Vec<Name> = question.names.iter().filter_map(name).collect();
        let pairs: BTreeSet<&Terms> = question.pairs.iter().map(|(pair, _)| pair).collect();
        let mut pairs: Vec<Name> = pairs.into_iter().filter_map(name).collect();
        let years = year_distances(&question.years);

        // All are asked for at once, and the answers are taken below in the same order.
        let in_names =
            words.iter().chain(&pairs).map(|name| &name.terms.0).chain(years.iter().map(|it| &it.0));
        let in_text = question.words.iter().map(|word| (Field::Words, &word.0[..]));
        let wanted: Vec<_> = in_names.map(|terms| (Field::Names, &terms[..])).chain(in_text).collect();
        let mut spreads = snapshot.spreads(&wanted, filter)?.into_iter();
        words.iter_mut().chain(&mut pairs).zip(&mut spreads).for_each(|(name, found)| name.entities = found);

        let mut route = Self::default();
        for word in &words {
            word.entities.iter().for_each(|it| route.relevance_of(it).name_words += word.weight);
        }
        for pair in &pairs {
            pair.entities.iter().for_each(|it| route.relevance_of(it).name_pairs += pair.weight);
        }
        route.names_a_document = covers_any(snapshot, &words, route.best_by(|it| it.name_words))?;
        route.names = words.into_iter().chain(pairs).collect();
        for ((_, distance), found) in years.iter().zip(&mut spreads) {
            found.iter().for_each(|it| route.relevance_of(it).year_distance = *distance);
        }

        let own_chunks = totals.own_chunks.max(1) as f32;
        let mut subjects = Vec::new();
        for (word, found) in question.words.iter().zip(spreads) {
            subjects.push(route.weigh(&found, frequencies.of(Field::Words, &word.0) as f32 / own_chunks));
        }
        if let Some(favoured) = route.set_boosts() {
            let is_subject = |(word, of): &(&Terms, Vec<EntityKey>)| {
                of.contains(&favoured) || (route.names_a_document && route.is_long_with_name(favoured, word))
            };
            let subjects = question.words.iter().zip(subjects).filter(is_subject);
            route.subjects = subjects.map(|(word, _)| word.clone()).collect();
        }
        Ok(route)
    }

    /// How well an entity's names match, on the scale of a passage's score.
    pub fn name_score(&self, entity: EntityKey) -> f32 {
        self.relevance.get(&entity).map_or(0.0, |relevance| relevance.name_words + relevance.name_pairs)
    }

    fn relevance_of(&mut self, spread: &Spread) -> &mut Relevance {
        self.relevance.entry(spread.entity).or_default()
    }

    fn greatest(&self, measure: impl Fn(&Relevance) -> f32) -> f32 {
        self.relevance.values().map(measure).fold(f32::MIN, f32::max)
    }

    /// The entities that tie for the greatest `measure`, in an order that does not depend on the engine.
    fn best_by(&self, measure: impl Fn(&Relevance) -> f32) -> BTreeSet<EntityKey> {
        let best = self.greatest(&measure);
        self.relevance.iter().filter(|(_, it)| measure(it) == best).map(|(entity, _)| *entity).collect()
    }

    fn is_long_with_name(&self, entity: EntityKey, word: &Terms) -> bool {
        let mut entities =
            self.names.iter().filter(|name| name.terms == *word).flat_map(|name| &name.entities);
        entities.any(|spread| spread.entity == entity && is_long(spread))
    }

    /// Adds what one word says of each document, and returns the long ones whose subject it is.
    ///
    /// A company's name or a report's year is on many pages of a few documents, and usually on their first. `overall` is
    /// the share of the library's chunks that have the word.
    fn weigh(&mut self, spreads: &[Spread], overall: f32) -> Vec<EntityKey> {
        let share = |spread: &Spread| spread.matches as f32 / (spread.own_chunks as f32 + SMOOTHING);
        let divergence = |share: f32| share * (share / overall).ln();
        let long = || spreads.iter().filter(|spread| is_long(spread));
        let greatest = long().map(share).fold(0.0, f32::max);
        // Where divergence is positive it rises with the share, so no other long document has more.
        let weight = divergence(greatest).min(1.0) - LEAST_DIVERGENCE;
        if greatest == 0.0 || weight <= 0.0 {
            return Vec::new();
        }
        for spread in spreads {
            // A short document that has the word at all may be about it.
            let part = if is_long(spread) { share(spread) / greatest } else { 1.0 };
            let for_first = if is_long(spread) && spread.is_in_first { 1.0 } else { 0.0 };
            self.relevance_of(spread).likelihood += weight * ((1.0 + part / FLOOR).ln() + for_first);
        }
        let is_subject = |spread: &&Spread| divergence(share(spread)) > SUBJECT_DIVERGENCE;
        long().filter(is_subject).map(|spread| spread.entity).collect()
    }

    /// Gives the likeliest document a boost of 1 and the others less, and returns it, if there is one.
    fn set_boosts(&mut self) -> Option<EntityKey> {
        let best_name = self.names_a_document.then(|| self.greatest(|relevance| relevance.name_words));
        let best_likelihood = self.greatest(|relevance| relevance.likelihood).max(0.0);
        self.favours_any =
            self.names_a_document || best_likelihood > 0.0 || self.greatest(|it| it.year_distance) > 0.0;
        if !self.favours_any {
            return None;
        }
        let log_boost = |relevance: &Relevance| {
            let by_name = best_name.map_or(0.0, |best| STRENGTH * (relevance.name_words / best - 1.0));
            // A wrong year in a name has counted against it already.
            let by_name_or_year = by_name.min(-OTHER_YEAR * relevance.year_distance);
            by_name_or_year + (relevance.likelihood - best_likelihood).max(-STRENGTH)
        };
        let best = self.greatest(log_boost).max(log_boost(&Relevance::default()));
        let boost = |relevance: &Relevance| (log_boost(relevance) - best).exp();
        self.boosts = Boosts {
            entities: self.relevance.iter().map(|(entity, relevance)| (*entity, boost(relevance))).collect(),
            others: boost(&Relevance::default()),
        };
        self.best_by(log_boost).pop_first()
    }
}

fn is_long(spread: &Spread) -> bool {
    spread.own_chunks >= LONG_DOCUMENT
}

/// Terms in names, and how far from the query's `years` a document that has one is. A later entry overrides an earlier.
fn year_distances(years: &BTreeSet<u16>) -> Vec<(Vec<String>, f32)> {
    let Some(&latest) = years.last() else { return Vec::new() };
    let near = years.iter().copied().chain(latest - 1..=latest + 2).map(year_term).collect();
    vec![(vec![DATED.to_owned()], 1.0), (near, 0.5), (vec![year_term(latest)], 0.0)]
}

/// The IDF of `terms` among the names of all `entities`, halved for a number. `None` if no name has them.
fn name_weight(frequencies: &Frequencies, terms: &Terms, entities: u64) -> Option<f32> {
    let frequency = frequencies.of(Field::Names, &terms.0);
    let share = if terms.is_number() { 0.5 } else { 1.0 };
    (frequency > 0).then(|| share * idf(frequency, entities))
}

/// Whether the query's `words` cover a name of any of the first few `entities`.
fn covers_any(snapshot: &dyn Snapshot, words: &[Name], entities: BTreeSet<EntityKey>) -> Result<bool> {
    let first_chunks: Vec<_> = entities.into_iter().take(TRIED).map(EntityKey::first_chunk).collect();
    let aliases: Vec<_> = snapshot.contents(&first_chunks)?.into_iter().flat_map(|it| it.aliases).collect();
    let frequencies =
        Frequencies::look_up(snapshot, aliases.iter().flatten().map(|term| (Field::Names, term)))?;
    let entities = snapshot.commit().totals.entities;
    let weight =
        |term: &String| name_weight(&frequencies, &Terms(vec![term.clone()]), entities).unwrap_or(0.0);
    Ok(aliases.iter().any(|alias| covers(words, alias, weight)))
}

/// Whether the query's `words` make up enough of the weight of the name `alias`.
fn covers(words: &[Name], alias: &BTreeSet<String>, weight_of: impl Fn(&String) -> f32) -> bool {
    let mut matched = Vec::new();
    let mut unmatched_weight = 0.0;
    for term in alias {
        match words.iter().find(|word| word.terms.0.contains(term)) {
            Some(word) => matched.push(word),
            None => unmatched_weight += weight_of(term),
        }
    }
    // One number in a question is more often a quantity than a file's name.
    let is_too_little = matched.len() < 2 && matched.iter().all(|word| word.terms.is_number());
    let weight: f32 = matched.iter().map(|word| word.weight).sum();
    !is_too_little && weight >= GATE * (weight + unmatched_weight)
}
