//! Turns a question into weighted clauses, with the help of the index's statistics.

use std::collections::BTreeMap;

use reigner_core::schema::SOURCE_FILE;

use super::bm25::{frequency, idf};
use super::question::{Question, Terms};
use super::route::Route;
use crate::index::{Clause, Field, Filter, Result, Snapshot};

/// The weight of each kind of clause, where a word's is 1.
pub const PAIRS: f32 = 0.3;
const PAGE_HEADINGS: f32 = 1.0;
/// Where there are no pages, headings are titles and marked sections, whose words the text already counts.
const SECTION_HEADINGS: f32 = 0.15;
/// Small, because a title is usually in the text too, and routing favours a document that is asked for by name.
pub const NAMES: f32 = 0.1;
/// What is left of the weight of a word that has chosen the document, since it is on most of its pages.
const SUBJECT: f32 = 0.2;

#[derive(Default)]
pub struct Plan {
    pub clauses: Vec<Clause>,
    /// The clause of each of the query's pairs, in the query's order.
    pub phrase: Vec<usize>,
    pub route: Route,
    pub has_number: bool,
}

impl Plan {
    pub fn new(snapshot: &dyn Snapshot, question: &Question, filter: &Filter) -> Result<Self> {
        let totals = &snapshot.commit().totals;
        let is_section_search = filter.file.as_ref().is_some_and(|name| name != SOURCE_FILE);
        let field = if is_section_search { Field::SectionWords } else { Field::Words };
        let frequencies: Vec<u64> =
            question.words.iter().map(|word| frequency(snapshot, field, &word.0)).collect::<Result<_>>()?;
        let route = if is_section_search {
            Route::default()
        } else {
            Route::find(snapshot, question, &frequencies, filter)?
        };
        let share = |word: &Terms| if route.subjects.contains(word) { SUBJECT } else { 1.0 };
        let clause = |field, terms: &Terms, weight| Clause { field, terms: terms.0.clone(), weight };

        let words = question.words.iter().zip(frequencies);
        let mut weights: Vec<(&Terms, f32)> =
            words.map(|(word, frequency)| (word, share(word) * idf(frequency, totals.chunks))).collect();
        let mut clauses: Vec<Clause> =
            weights.iter().map(|(word, weight)| clause(field, word, *weight)).collect();
        let mut phrase = Vec::new();
        if !is_section_search {
            let mut places = BTreeMap::new();
            for (pair, words) in &question.pairs {
                let place = *places.entry(pair).or_insert(clauses.len());
                if place == clauses.len() {
                    let [first, second] = words.map(|at| share(&question.words[at]));
                    let frequency = frequency(snapshot, Field::Pairs, &pair.0)?;
                    let weight = (first * second).sqrt() * idf(frequency, totals.chunks);
                    clauses.push(clause(Field::Pairs, pair, PAIRS * weight));
                    weights.push((pair, weight));
                }
                phrase.push(place);
            }
            // Any word is rare among headings, so there it keeps the IDF that it has in the text.
            for (field, share) in
                [(Field::PageHeadings, PAGE_HEADINGS), (Field::SectionHeadings, SECTION_HEADINGS)]
            {
                if totals.terms[field as usize] > 0 {
                    clauses
                        .extend(weights.iter().map(|(terms, weight)| clause(field, terms, share * weight)));
                }
            }
        }
        let mut plan =
            Self { clauses, phrase, route, has_number: question.words.iter().any(Terms::is_number) };
        let share = plan.share_of_name_alone();
        plan.clauses.extend(
            plan.route.names.iter().map(|name| clause(Field::Names, &name.terms, share * name.weight)),
        );
        Ok(plan)
    }

    /// How much a name counts for a document whose text has none of the query's words.
    pub fn share_of_name_alone(&self) -> f32 {
        if self.route.names_a_document { 1.0 } else { NAMES }
    }
}
