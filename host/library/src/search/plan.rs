//! Turns a query into weighted clauses, with the help of the index's statistics.

use reigner_core::schema::SOURCE_FILE;
use reigner_core::year;

use super::bm25::{Frequencies, idf};
use super::question::{Question, Terms};
use super::route::Route;
use crate::index::{Clause, Field, Filter, Result, Snapshot, StopWords};
use crate::words::wording;

/// The weight of each kind of clause, where a word's is 1.
pub const PAIRS: f32 = 0.3;
const VARIANTS: f32 = 0.6;
const IDENTIFIERS: f32 = 0.3;
const PAGE_HEADINGS: f32 = 1.0;
/// Where there are no pages, headings are titles and marked sections, whose words the text already counts.
const SECTION_HEADINGS: f32 = 0.15;
/// Small, because a title is usually in the text too, and routing favours a document that is asked for by name.
pub const NAMES: f32 = 0.1;
/// The weight of a word that says which document is meant. It is on most of that document's pages, so it says little
/// about which page is.
const SUBJECT: f32 = 0.2;
/// An identifier that more chunks have is a word like any other, as `COVID-19` is.
const RARE_IDENTIFIER: u64 = 10;
/// How many of a query's quoted phrases are looked for word for word, and how many of its identifiers.
const MOST_EXACT: usize = 3;

#[derive(Default)]
pub struct Plan {
    /// A term that no chunk has gets no clause.
    pub clauses: Vec<Clause>,
    /// The clause of each of the query's pairs, in the query's order.
    pub phrase: Vec<Option<usize>>,
    pub exact: Vec<Exact>,
    pub route: Route,
    pub has_number: bool,
}

/// A phrase or an identifier. Passages that have it word for word come first.
pub struct Exact {
    /// As [`wording`] gives it.
    pub wording: String,
    /// The clauses that such a passage matches.
    pub clauses: Vec<usize>,
}

impl Plan {
    pub fn new(snapshot: &dyn Snapshot, text: &str, stop_words: StopWords, filter: &Filter) -> Result<Self> {
        let totals = &snapshot.commit().totals;
        let parse = |text: &str| Question::new(text, totals.languages, stop_words);
        let question = parse(text);
        let is_section_search = filter.file.as_ref().is_some_and(|name| name != SOURCE_FILE);
        let field = if is_section_search { Field::SectionWords } else { Field::Words };
        let words = in_field(field, question.words.iter().chain(&question.variants));
        let pairs = || question.pairs.iter().map(|(pair, _)| pair);
        let others = in_field(Field::Pairs, pairs().chain(&question.identifiers))
            .chain(in_field(Field::Names, pairs().chain(&question.names)));
        let frequencies = Frequencies::look_up(snapshot, words.chain(others.filter(|_| !is_section_search)))?;
        let mut plan = Self { has_number: question.words.iter().any(Terms::is_number), ..Self::default() };
        if !is_section_search {
            plan.route = Route::find(snapshot, &question, &frequencies, filter)?;
        }
        for word in &question.words {
            plan.add(field, word, plan.share_of(word), frequencies.of(field, &word.0), totals.chunks);
        }
        for variant in &question.variants {
            plan.add(field, variant, VARIANTS, frequencies.of(field, &variant.0), totals.chunks);
        }
        if is_section_search {
            return Ok(plan);
        }
        plan.add_pairs(&question, &frequencies, totals.chunks);
        plan.add_headings(snapshot);
        plan.add_identifiers(text, &question, &frequencies, totals.chunks);
        let quotations =
            quoted(text).take(MOST_EXACT).filter_map(|phrase| plan.exactly(phrase, &parse(phrase)));
        let whole = plan.is_a_phrase(text, &question).then(|| plan.exactly(text, &question)).flatten();
        let phrases: Vec<Exact> = quotations.chain(whole).collect();
        plan.exact.extend(phrases);
        plan.add_names();
        Ok(plan)
    }

    /// How much a name counts for a document whose text has none of the query's words.
    pub fn share_of_name_alone(&self) -> f32 {
        if self.route.names_a_document { 1.0 } else { NAMES }
    }

    fn share_of(&self, word: &Terms) -> f32 {
        if self.route.subjects.contains(word) { SUBJECT } else { 1.0 }
    }

    /// Adds a clause for `terms`, which `frequency` of all `chunks` have, and returns its place.
    fn add(&mut self, field: Field, terms: &Terms, share: f32, frequency: u64, chunks: u64) -> Option<usize> {
        (frequency > 0).then(|| {
            self.clauses.push(Clause {
                field,
                terms: terms.0.clone(),
                weight: share * idf(frequency, chunks),
            });
            self.clauses.len() - 1
        })
    }

    fn place_of(&self, field: Field, terms: &Terms) -> Option<usize> {
        self.clauses.iter().position(|clause| clause.field == field && clause.terms == terms.0)
    }

    fn add_pairs(&mut self, question: &Question, frequencies: &Frequencies, chunks: u64) {
        for (pair, words) in &question.pairs {
            let mut place = self.place_of(Field::Pairs, pair);
            if place.is_none() {
                let [first, second] = words.map(|at| self.share_of(&question.words[at]));
                let share = PAIRS * (first * second).sqrt();
                place = self.add(Field::Pairs, pair, share, frequencies.of(Field::Pairs, &pair.0), chunks);
            }
            self.phrase.push(place);
        }
    }

    /// Looks in headings for each word and pair so far. Any word is rare there, so it keeps the IDF that it has in text.
    fn add_headings(&mut self, snapshot: &dyn Snapshot) {
        let in_text = self.clauses.clone();
        for (field, share) in
            [(Field::PageHeadings, PAGE_HEADINGS), (Field::SectionHeadings, SECTION_HEADINGS)]
        {
            if snapshot.commit().totals.terms[field as usize] > 0 {
                self.clauses.extend(in_text.iter().map(|clause| {
                    let weight =
                        if clause.field == Field::Pairs { clause.weight / PAIRS } else { clause.weight };
                    Clause { field, terms: clause.terms.clone(), weight: share * weight }
                }));
            }
        }
    }

    fn add_identifiers(&mut self, text: &str, question: &Question, frequencies: &Frequencies, chunks: u64) {
        for identifier in &question.identifiers {
            let frequency = frequencies.of(Field::Pairs, &identifier.0);
            let clause = self.add(Field::Pairs, identifier, IDENTIFIERS, frequency, chunks);
            let parts = identifier.parts();
            if let Some(clause) = clause
                && frequency <= RARE_IDENTIFIER
                && is_specific(&parts, text)
                && self.exact.len() < MOST_EXACT
            {
                self.exact.push(Exact { wording: wording(&parts.join(" ")), clauses: vec![clause] });
            }
        }
    }

    fn add_names(&mut self) {
        let share = self.share_of_name_alone();
        for name in &self.route.names {
            self.clauses.push(Clause {
                field: Field::Names,
                terms: name.terms.0.clone(),
                weight: share * name.weight,
            });
        }
    }

    /// Whether the whole query is worth looking for word for word. Two words that name a document are not: the
    /// document itself is a better hit than a passage that mentions it.
    fn is_a_phrase(&self, text: &str, question: &Question) -> bool {
        let words = wording(text).split_whitespace().count();
        words > 2 || (words == 2 && (!self.route.names_a_document || !question.identifiers.is_empty()))
    }

    /// `None` if no passage can have the phrase `text`.
    fn exactly(&self, text: &str, phrase: &Question) -> Option<Exact> {
        let words = phrase.words.iter().map(|word| self.place_of(Field::Words, word));
        let together = phrase.pairs.iter().map(|(pair, _)| pair).chain(&phrase.identifiers);
        let clauses = words
            .chain(together.map(|terms| self.place_of(Field::Pairs, terms)))
            .collect::<Option<Vec<_>>>()?;
        (!clauses.is_empty()).then(|| Exact { wording: wording(text), clauses })
    }
}

fn in_field<'a>(
    field: Field,
    all: impl Iterator<Item = &'a Terms>,
) -> impl Iterator<Item = (Field, &'a String)> {
    all.flat_map(|terms| &terms.0).map(move |term| (field, term))
}

/// The parts of `text` that are in double quotation marks. In a question those only set off a title.
fn quoted(text: &str) -> impl Iterator<Item = &str> {
    let is_question = text.trim_end().ends_with(['?', '؟', '？']);
    text.split(['"', '“', '”', '„', '«', '»']).skip(1).step_by(2).filter(move |_| !is_question)
}

/// Whether an identifier of these parts names one thing, unlike `4.5`, `10-K`, `H2O` or a range of years.
fn is_specific(parts: &[&str], query: &str) -> bool {
    let is_number = |part: &&str| part.starts_with(char::is_numeric);
    let is_year = |part: &&str| year::is_year(part);
    let is_serial =
        !parts.iter().all(is_number) && parts.iter().any(|part| is_number(part) && part.len() > 2);
    let is_period = parts.iter().any(is_year) && parts.iter().all(|part| is_year(part) || !is_number(part));
    let is_punctuated = parts.len() > 2 && !query.to_lowercase().contains(&parts.concat());
    (is_punctuated || is_serial) && !is_period
}
