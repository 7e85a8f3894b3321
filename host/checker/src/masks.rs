//! Citations copied from a passage in which a hook had masked something.
//!
//! A mask is no wildcard. Words are looked up in what the model was shown, and stand for exactly the text that the
//! hooks were given there. So a model can neither bridge two passages with a mask, nor test a guess at what it hides.

use std::collections::VecDeque;

use serde_json::Value;

use crate::backing::CitedFigure;
use crate::edited::Edited;
use crate::passage::{Searchable, parts};
use crate::register::MAX_PARTS;

/// Past this the oldest passages are forgotten.
const MAX_BYTES: usize = 8 << 20;
/// How many places that read alike are tried.
const MAX_PLACES: usize = 16;

/// The passages that hooks changed, latest first. They hold what was masked, so they are never saved.
#[derive(Debug, Default)]
pub struct Masks(VecDeque<Passage>);

#[derive(Debug, PartialEq)]
struct Passage {
    source: String,
    raw: String,
    shown: String,
}

impl Masks {
    /// Takes in a result before and after the hooks. A text is of the nearest `path` around it, or else of `source`.
    pub fn learn(&mut self, source: &str, raw: &Value, shown: &Value) {
        match (raw, shown) {
            (Value::String(raw), Value::String(shown)) if raw != shown => {
                self.keep(Passage { source: source.to_owned(), raw: raw.clone(), shown: shown.clone() });
            }
            (Value::Array(raw), Value::Array(shown)) => {
                raw.iter().zip(shown).rev().for_each(|(raw, shown)| self.learn(source, raw, shown));
            }
            (Value::Object(fields), Value::Object(_)) => {
                let source = raw["path"].as_str().unwrap_or(source);
                fields.iter().for_each(|(key, raw)| self.learn(source, raw, &shown[key]));
            }
            _ => {}
        }
    }

    /// Takes in the passages of a later call.
    pub fn absorb(&mut self, later: Self) {
        if self.0.is_empty() {
            *self = later;
        } else {
            later.0.into_iter().rev().for_each(|passage| self.keep(passage));
        }
    }

    fn keep(&mut self, passage: Passage) {
        let mut bytes = 0;
        self.0.retain(|old| {
            bytes += old.raw.len() + old.shown.len();
            bytes <= MAX_BYTES && *old != passage
        });
        self.0.push_front(passage);
    }

    /// What the arguments of `register_citation` may stand for, with the masks undone or with `gap` in their place.
    pub(crate) fn readings(&self, source: &str, args: &Value, gap: Option<&str>) -> Vec<Value> {
        let quote = args["quote"].as_str().map(str::trim).filter(|quote| !quote.is_empty());
        let of_source = self.0.iter().filter(|passage| passage.source == source);
        let texts: Vec<_> =
            of_source.map(|passage| (passage, Searchable::text(&passage.shown, None))).collect();
        // For each place that shows a part: the part there, and the quote around it.
        let places = |part: &String| {
            let mut found = Vec::new();
            for (passage, text) in &texts {
                let hits = text.hits(part, quote);
                if hits.is_empty() || found.len() >= MAX_PLACES {
                    continue;
                }
                let edited = Edited::new(&passage.raw, &passage.shown);
                for hit in hits.iter().filter(|hit| edited.is_quotable(&hit.quoted)).take(MAX_PLACES) {
                    let own =
                        if edited.touches(&hit.value) { edited.undo(&hit.value, gap) } else { part.clone() };
                    found.push((own, edited.undo(&hit.quoted, gap)));
                }
            }
            found
        };
        let said = parts(&args["value"]);
        if said.len() > MAX_PARTS {
            return Vec::new();
        }
        let places: Vec<_> = said.iter().map(places).collect();
        let reading = |nth: usize| {
            let mut reading = args.clone();
            let mut own = Vec::new();
            for (part, places) in said.iter().zip(&places) {
                match (places.get(nth).or(places.first()), quote) {
                    (Some((found, around)), _) if has_figures_of(found, part) => {
                        own.push(found.clone());
                        reading["quote"] = quote.map(|_| around.as_str()).into();
                    }
                    (None, None) => own.push(part.clone()),
                    _ => return None,
                }
            }
            if own != said {
                reading["value"] = if args["value"].is_string() { own.concat().into() } else { own.into() };
            }
            Some(reading)
        };
        (0..places.iter().map(Vec::len).max().unwrap_or(0).min(MAX_PLACES)).filter_map(reading).collect()
    }
}

/// The value as the model `said` it is what backs an answer, so an edit must not have changed how a figure reads.
fn has_figures_of(own: &str, said: &str) -> bool {
    let own = CitedFigure::all_in(own);
    CitedFigure::all_in(said).iter().all(|said| own.iter().any(|own| own.is_same(said)))
}
