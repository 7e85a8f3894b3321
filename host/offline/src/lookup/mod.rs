//! Finds the one cell that a question asks for.
//!
//! A cell is a candidate if the question has all the words of its row's label, and the labels around the cell have all
//! the words of the question. If the best candidates disagree, none is given.

mod cells;
mod whose;
mod wording;

use reigner_core::search::Hit;
use reigner_core::table::Cell;

use self::cells::Candidate;
pub use self::whose::is_about;
pub use self::wording::Asked;
use crate::excerpt::Excerpt;
use crate::question::Question;
use crate::tables::ShownTable;

/// A value is given only if it has this many times the support of any other.
const MARGIN: f64 = 1.5;

#[derive(Clone)]
pub struct FoundCell<'a> {
    pub hit: &'a Hit,
    pub row: Excerpt,
    pub cell: Cell,
    pub caption: String,
    pub headings: &'a [String],
}

pub enum Lookup<'a> {
    Found(Box<FoundCell<'a>>),
    /// Several cells fit equally well, and differ.
    Ambiguous,
    Nothing,
}

/// The start of the document of `hit`, if it is among `openings`.
pub fn opening_of<'a>(hit: &Hit, openings: &'a [Hit]) -> &'a str {
    openings.iter().find(|opening| opening.id == hit.id).map_or("", |opening| &opening.snippet)
}

/// `openings` has the start of some of the documents of `hits`, which says whose they are.
pub fn look_up<'a>(question: &Question, hits: &'a [Hit], openings: &[Hit]) -> Lookup<'a> {
    if question.years.len() > 1 {
        return Lookup::Nothing;
    }
    let asked = Asked::new(question);
    let mut candidates: Vec<Candidate<'a>> = Vec::new();
    for (rank, hit) in hits.iter().enumerate() {
        let opening = opening_of(hit, openings);
        for table in ShownTable::all_of(hit) {
            candidates.extend(cells::candidates(&asked, &table, opening, rank));
        }
    }
    let Some(closest) = candidates.iter().map(|candidate| candidate.closeness).max() else {
        return Lookup::Nothing;
    };
    candidates.retain(|candidate| candidate.closeness == closest);
    candidates.sort_by(|a, b| b.support.total_cmp(&a.support));

    // Further tables that give the same value add a part of their support.
    let support = |value: &str| {
        let agreeing = candidates.iter().filter(|candidate| candidate.value == value);
        agreeing.enumerate().map(|(at, candidate)| candidate.support / (1.0 + at as f64).powi(2)).sum::<f64>()
    };
    let mut values: Vec<(f64, &Candidate<'a>)> =
        candidates.iter().map(|it| (support(&it.value), it)).collect();
    values.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (most, best) = values[0];
    let rival = values.iter().find(|(_, other)| other.value != best.value);
    if rival.is_some_and(|(support, _)| most < MARGIN * support) {
        return Lookup::Ambiguous;
    }
    Lookup::Found(Box::new(best.found.clone()))
}
