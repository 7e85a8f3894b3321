//! Which documents a query names, by their file names, titles and identifiers.

use std::collections::{BTreeMap, BTreeSet};

use super::rank::rarity;
use super::{Result, Snapshot};
use crate::words::{Analyzer, Kind, pairs, significant, split_camel_case};

/// A document that a routed query does not name at all has its scores divided by e to this power.
const STRENGTH: f32 = 3.0;
/// How much of one of the best document's names a query must cover to be about that document.
const GATE: f32 = 0.5;
/// How many documents that tie for the best name are tried against the gate.
const TRIED: usize = 8;

/// For each entity, in the snapshot's order.
pub struct Route {
    /// How well its names match, on the scale of a passage's score.
    pub matches: Vec<f32>,
    /// What to multiply its scores by, if the query names a document.
    pub factors: Option<Vec<f32>>,
}

impl Snapshot {
    pub(super) fn route(&self, query: &str, allowed: &[bool], analyzer: &mut Analyzer) -> Result<Route> {
        let tokens = analyzer.tokens(query);
        let (split, compounds) = (analyzer.tokens(&split_camel_case(query)), analyzer.compounds(query));
        let compounds = compounds.iter().filter(|token| token.kind == Kind::Word);
        let words = significant(&tokens).into_iter().chain(significant(&split)).chain(compounds);
        let words: BTreeSet<&str> = words.map(|token| &*token.term).collect();

        let mut named = vec![0.0; self.entities.len()];
        let mut weights = BTreeMap::new();
        for word in words {
            let (weight, entities) = self.named_by(word)?;
            entities.into_iter().filter(|entity| allowed[*entity]).for_each(|entity| named[entity] += weight);
            weights.insert(word, weight);
        }
        let mut matches = named.clone();
        for pair in pairs(&tokens).into_iter().collect::<BTreeSet<_>>() {
            let (weight, entities) = self.named_by(&pair)?;
            entities.into_iter().for_each(|entity| matches[entity] += weight);
        }

        let best = named.iter().copied().fold(0.0, f32::max);
        let mut leaders: Vec<_> =
            self.entities.iter().zip(&named).filter(|(_, score)| **score == best).collect();
        leaders.sort_by_key(|(entity, _)| &entity.id);
        for (entity, _) in leaders.into_iter().take(if best > 0.0 { TRIED } else { 0 }) {
            for alias in self.passage(entity.first)?.aliases {
                if self.covers(&weights, &alias)? {
                    let factors = named.iter().map(|score| (STRENGTH * (score / best - 1.0)).exp()).collect();
                    return Ok(Route { matches, factors: Some(factors) });
                }
            }
        }
        Ok(Route { matches, factors: None })
    }

    fn covers(&self, asked: &BTreeMap<&str, f32>, alias: &BTreeSet<String>) -> Result<bool> {
        let matched: Vec<(&String, f32)> =
            alias.iter().filter_map(|term| Some((term, *asked.get(term.as_str())?))).collect();
        // One number in a question is more often a quantity than a file's name.
        if matched.len() < 2 && matched.iter().all(|(term, _)| is_number(term)) {
            return Ok(false);
        }
        let whole = alias.iter().map(|term| Ok(self.named_by(term)?.0)).sum::<Result<f32>>()?;
        Ok(matched.iter().map(|(_, weight)| weight).sum::<f32>() >= GATE * whole)
    }

    /// The weight of `term` among names, and the entities that have it in one.
    fn named_by(&self, term: &str) -> Result<(f32, Vec<usize>)> {
        let mut entities = Vec::new();
        self.postings(self.fields.names, term, |_, row, _| entities.push(self.leaves[row.leaf].entity))?;
        let share = if is_number(term) { 0.5 } else { 1.0 };
        Ok((share * rarity(entities.len(), self.entities.len()), entities))
    }
}

fn is_number(term: &str) -> bool {
    term.chars().all(char::is_numeric)
}
