//! Which documents a query is about: those that it names, and those that its words run all through.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::matches::{Matches, rarity};
use super::question::{Concept, Question};
use super::rank::Allowed;
use super::{Result, Snapshot};
use crate::entry::LONG;

/// By its names, or by its words, a document's scores are divided by at most e to this power.
const STRENGTH: f32 = 3.0;
/// How much of one of the best document's names a query must cover to be about that document.
const GATE: f32 = 0.5;
/// How many documents that tie for the best name are tried against the gate.
const TRIED: usize = 8;
/// Leaves added to each document, so that a share of a few counts for little.
const SMOOTHING: f32 = 10.0;
/// A word says which document is meant only past this divergence, in nats, from the library as a whole.
const LEAST_DIVERGENCE: f32 = 0.15;
/// Past this, it is the document's own subject.
const SUBJECT_DIVERGENCE: f32 = 0.25;
/// A document that lacks a word is taken to have this part of the greatest share of it.
const FLOOR: f32 = 0.1;

/// What a query says of one entity.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// How well its names match, on the scale of a passage's score.
    pub names: f32,
    /// The same, by single words.
    named: f32,
    /// The log of how much likelier it is to be meant, by its words, than one that has none of them.
    likelihood: f32,
}

#[derive(Default)]
pub struct Route {
    /// By entity. The others have the default.
    pub standings: FxHashMap<u32, Standing>,
    /// The best `named`, if the query covers that name.
    best_name: Option<f32>,
    best_likelihood: f32,
    best: f32,
    /// For each of the query's words, whether it only says which document is meant, and so no page of it.
    pub is_subject: Vec<bool>,
}

impl Route {
    pub fn names_a_document(&self) -> bool {
        self.best_name.is_some()
    }

    pub fn favours_any(&self) -> bool {
        self.names_a_document() || self.best_likelihood > 0.0
    }

    /// What to multiply an entity's scores by: 1 for the likeliest.
    pub fn factor(&self, standing: &Standing) -> f32 {
        (self.log_factor(standing) - self.best).exp()
    }

    fn log_factor(&self, standing: &Standing) -> f32 {
        let by_name = self.best_name.map_or(0.0, |best| STRENGTH * (standing.named / best - 1.0));
        by_name + (standing.likelihood - self.best_likelihood).max(-STRENGTH)
    }
}

impl Snapshot {
    /// `words` has the matches of each of the question's words.
    pub(super) fn route(&self, question: &Question, words: &[Matches], allowed: &Allowed) -> Result<Route> {
        let mut route = Route::default();
        let mut names = Vec::new();
        for name in &question.names {
            let (weight, entities) = self.named_by(name)?;
            for entity in entities.iter().filter(|entity| allowed.has(**entity)) {
                let standing = route.standings.entry(*entity).or_default();
                (standing.named, standing.names) = (standing.named + weight, standing.names + weight);
            }
            names.push((name, weight, entities));
        }
        for pair in question.pairs.iter().map(|(pair, _)| pair).collect::<BTreeSet<_>>() {
            let (weight, entities) = self.named_by(pair)?;
            entities.iter().for_each(|entity| {
                route.standings.get_mut(entity).into_iter().for_each(|it| it.names += weight)
            });
        }
        let best = route.standings.values().map(|standing| standing.named).fold(0.0, f32::max);
        let leaders =
            route.standings.iter().filter(|(_, standing)| standing.named == best).map(|(entity, _)| *entity);
        for entity in self.first_by_id(leaders.collect(), TRIED)? {
            let language = self.row(entity).language().bit();
            let weight_of = |term: &str| {
                let is_it = |(known, languages): &(String, u32)| known == term && languages & language != 0;
                names.iter().find(|(name, ..)| name.0.iter().any(is_it)).map(|(_, weight, _)| *weight)
            };
            for alias in self.passage(entity)?.aliases {
                if route.best_name.is_none() && self.covers(&alias, weight_of)? {
                    route.best_name = Some(best);
                }
            }
        }

        let divergences: Vec<_> =
            words.iter().map(|word| self.weigh(word, allowed, &mut route.standings)).collect();
        route.best_likelihood =
            route.standings.values().map(|standing| standing.likelihood).fold(0.0, f32::max);
        let unmatched = route.log_factor(&Standing::default());
        route.best =
            route.standings.values().map(|standing| route.log_factor(standing)).fold(unmatched, f32::max);

        let favoured = route
            .standings
            .iter()
            .filter(|(_, it)| route.favours_any() && route.log_factor(it) == route.best);
        let favoured = self.first_by_id(favoured.map(|(entity, _)| *entity).collect(), 1)?.pop();
        let favoured = favoured.filter(|entity| self.row(*entity).leaves() >= LONG);
        let is_subject = |(word, divergences): (&Concept, Vec<(u32, f32)>)| {
            favoured.is_some_and(|favoured| {
                let is_name =
                    || names.iter().any(|(name, _, entities)| *name == word && entities.contains(&favoured));
                (route.names_a_document() && is_name())
                    || divergences.iter().any(|(entity, by)| *entity == favoured && *by > SUBJECT_DIVERGENCE)
            })
        };
        route.is_subject = question.words.iter().zip(divergences).map(is_subject).collect();
        Ok(route)
    }

    /// Adds what one word says of each document, and returns how far it sets each long one apart from the library.
    ///
    /// A company's name or a report's year is on many pages of a few documents, and usually on their first.
    fn weigh(
        &self,
        word: &Matches,
        allowed: &Allowed,
        standings: &mut FxHashMap<u32, Standing>,
    ) -> Vec<(u32, f32)> {
        let overall = word.own_leaves as f32 / self.totals.own_leaves.max(1) as f32;
        let shares = word.spreads.iter().filter(|spread| allowed.has(spread.entity));
        let shares: Vec<_> = shares
            .map(|spread| (spread, spread.having as f32 / (spread.leaves as f32 + SMOOTHING)))
            .collect();
        let divergences: Vec<_> =
            shares.iter().map(|(spread, share)| (spread.entity, share * (share / overall).ln())).collect();
        let weight = divergences.iter().map(|(_, by)| *by).fold(0.0, f32::max).min(1.0) - LEAST_DIVERGENCE;
        if weight > 0.0 {
            let greatest = shares.iter().map(|(_, share)| *share).fold(0.0, f32::max);
            let gain = |share: f32, is_on_first: bool| {
                weight * ((1.0 + share / (FLOOR * greatest)).ln() + f32::from(u8::from(is_on_first)))
            };
            // A short document that has the word at all may be about it.
            let short = word
                .short
                .iter()
                .filter(|entity| allowed.has(**entity))
                .map(|entity| (*entity, gain(greatest, false)));
            for (entity, gain) in shares
                .iter()
                .map(|(spread, share)| (spread.entity, gain(*share, spread.is_on_first)))
                .chain(short)
            {
                standings.entry(entity).or_default().likelihood += gain;
            }
        }
        divergences
    }

    fn covers(&self, alias: &BTreeSet<String>, weight_of: impl Fn(&str) -> Option<f32>) -> Result<bool> {
        let matched: Vec<(&String, f32)> =
            alias.iter().filter_map(|term| Some((term, weight_of(term)?))).collect();
        // One number in a question is more often a quantity than a file's name.
        if matched.len() < 2 && matched.iter().all(|(term, _)| term.chars().all(char::is_numeric)) {
            return Ok(false);
        }
        let weigh = |term: &String| {
            weight_of(term).map_or_else(|| Ok(self.named_by(&Concept(vec![(term.clone(), u32::MAX)]))?.0), Ok)
        };
        Ok(matched.iter().map(|(_, weight)| weight).sum::<f32>()
            >= GATE * alias.iter().map(weigh).sum::<Result<f32>>()?)
    }

    /// The weight of `name` among names, and the entities that have it in one.
    fn named_by(&self, name: &Concept) -> Result<(f32, Vec<u32>)> {
        let mut entities = Vec::new();
        for (segment, (term, languages)) in
            self.segments.iter().flat_map(|segment| name.0.iter().map(move |term| (segment, term)))
        {
            segment.postings(self.fields.names, term, |doc, row, _| {
                entities.extend((row.language().bit() & languages != 0).then_some(segment.base + doc));
            })?;
        }
        let share = if name.is_number() { 0.5 } else { 1.0 };
        Ok((share * rarity(entities.len(), self.totals.entities), entities))
    }
}
