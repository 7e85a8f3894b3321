//! Decides which sentences match a question well enough to quote, and which of those match best.

use std::collections::HashSet;

use reigner_core::search::Hit;
use reigner_core::year::is_year;

use super::excerpt::{Excerpt, in_force};
use super::language::{self, is_listed};
use super::lookup::{Asked, is_about, opening_of};
use super::passage::{self, Segment, SegmentKind};
use super::question::{Kind, Question, Term, Wants};
use super::{nearness, prose, words};

const MAX_QUOTES: usize = 3;
/// How many sentences of a clause are quoted.
const MAX_OF_A_CLAUSE: usize = 8;
/// A question with no more content words than this is short.
const SHORT: usize = 3;
/// A further quote must score this share of the best one's score.
const RUNNER_UP: f64 = 0.88;

// What a term is worth, by where it is found. In the sentence itself it is worth 1.
const IN_LABEL: f64 = 0.9;
const IN_ANTECEDENT: f64 = 0.8;
const IN_PARAGRAPH: f64 = 0.5;
const IN_PASSAGE: f64 = 0.3;
const AS_RELATED_WORD: f64 = 0.85;
/// A term with this much credit counts as present.
const FOUND: f64 = 0.75;

/// A sentence or row to cite.
#[derive(Clone)]
pub struct Quote<'a> {
    pub hit: &'a Hit,
    pub excerpt: Excerpt,
    pub header: Vec<Excerpt>,
}

/// How much of each of the question's terms some text has, from 0 to 1.
type Credit = Vec<f64>;

struct Candidate<'a> {
    hit: &'a Hit,
    /// The hit's place in the search results.
    rank: usize,
    segment: Segment,
    keys: Vec<String>,
    /// From its own words.
    own: Credit,
    /// From the file's name and the document's title.
    subject: Credit,
    /// From headings and the table's header.
    labelled: Credit,
    /// The best from anywhere.
    credit: Credit,
}

/// The best quotes, best first; none if the hits do not cover the question.
pub fn choose<'a>(question: &Question, hits: &'a [Hit], openings: &[Hit]) -> Vec<Quote<'a>> {
    let mut all: Vec<_> =
        hits.iter().enumerate().flat_map(|(rank, hit)| candidates(question, hit, rank)).collect();
    if let Some(clause) = question.clause.as_ref().and_then(|number| clause(question, number, &all)) {
        return clause;
    }
    let asked = Asked::new(question);
    // "Invoice number: 41" is no answer to a question about invoice 41.
    let repeats_question = |segment: &Segment| {
        let value = prose::field_value(&segment.excerpt.text).filter(|it| it.contains(char::is_numeric));
        value.is_some_and(|value| words::tokens(value).iter().all(|token| asked.has(&token.text)))
    };
    all.retain(|candidate| {
        candidate.segment.kind != SegmentKind::LeadIn && !repeats_question(&candidate.segment)
    });
    let idf = idf(question, &all);
    let covering = all.iter().filter(|it| {
        it.covers(question) && (!question.is_lookup || it.states(&asked, opening_of(it.hit, openings)))
    });
    let mut scored: Vec<_> = covering.map(|candidate| (candidate.score(question, &idf), candidate)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let Some(&(top, best)) = scored.first() else { return Vec::new() };
    let mut quotes: Vec<Quote<'a>> = Vec::new();
    for (_, next) in scored.iter().take_while(|(score, _)| *score >= top * RUNNER_UP) {
        let text = &next.segment.excerpt.text;
        let repeats = quotes
            .iter()
            .any(|quote| quote.excerpt.text.contains(text) || text.contains(&quote.excerpt.text));
        if quotes.len() < MAX_QUOTES && !repeats && next.may_accompany(best, question) {
            quotes.push(next.quote());
        }
    }
    quotes
}

/// The sentences of the clause with this `number`, in the first hit that has it and the question's names.
fn clause<'a>(question: &Question, number: &[String], all: &[Candidate<'a>]) -> Option<Vec<Quote<'a>>> {
    let is_other_name = |term: &Term| term.kind == Kind::Name && !number.contains(&term.word);
    let has_names = |it: &Candidate<'_>| {
        question.terms.iter().zip(&it.credit).all(|(term, credit)| !is_other_name(term) || *credit > 0.0)
    };
    let within = || all.iter().filter(|it| it.segment.clause.is_within(number));
    let first = within().find(|it| has_names(it))?;
    Some(within().filter(|it| it.rank == first.rank).take(MAX_OF_A_CLAUSE).map(Candidate::quote).collect())
}

fn candidates<'a>(question: &Question, hit: &'a Hit, rank: usize) -> Vec<Candidate<'a>> {
    let credit = |text: &str| credit(question, text);
    let subject =
        credit(&format!("{} {}", passage::file_name(hit), hit.headings.first().map_or("", String::as_str)));
    let opening = credit(&in_force(&passage::leads(hit)));
    let passage = credit(&in_force(&hit.snippet));
    let names_in_opening: Credit = opening
        .iter()
        .zip(&question.terms)
        .map(|(found, term)| if term.kind == Kind::Name { *found } else { 0.0 })
        .collect();
    let segments = passage::segments(hit);
    let own: Vec<Credit> = segments.iter().map(|segment| credit(&segment.excerpt.words())).collect();
    let paragraphs: Vec<usize> = segments.iter().map(|segment| segment.paragraph).collect();
    let candidate = |(at, segment): (usize, Segment)| {
        let header = Vec::from_iter(segment.header.iter().map(Excerpt::words)).join(" ");
        let labelled = credit(&format!("{} {header}", segment.labels));
        let mut sources =
            vec![(1.0, &own[at]), (IN_LABEL, &subject), (IN_LABEL, &labelled), (IN_PASSAGE, &passage)];
        sources.push((if segment.is_row() { IN_PARAGRAPH } else { IN_PASSAGE }, &opening));
        // The top of a table's page says whose figures they are, and for when.
        sources.extend(segment.is_row().then_some((IN_ANTECEDENT, &names_in_opening)));
        let neighbours =
            own.iter().zip(&paragraphs).filter(|(_, paragraph)| **paragraph == segment.paragraph);
        sources.extend(neighbours.map(|(other, _)| (IN_PARAGRAPH, other)));
        let first_word = segment.excerpt.text.split(' ').next().unwrap_or_default().to_lowercase();
        if at > 0
            && paragraphs[at - 1] == segment.paragraph
            && is_listed(language::BACK_REFERENCES, &first_word)
        {
            sources.push((IN_ANTECEDENT, &own[at - 1]));
        }
        let best = |term: usize| sources.iter().map(|(worth, found)| worth * found[term]).fold(0.0, f64::max);
        let mut credit: Credit = (0..question.terms.len()).map(best).collect();
        let keys = question.keys(&segment.excerpt.words());
        if let Some(action) = implied_action(question, &keys) {
            credit[action] = credit[action].max(FOUND);
        }
        Candidate {
            hit,
            rank,
            segment,
            keys,
            own: own[at].clone(),
            subject: subject.clone(),
            labelled,
            credit,
        }
    };
    segments.into_iter().enumerate().map(candidate).collect()
}

/// The place of the question's verb, if `keys` have the whole phrase that follows it. A rule about "business class"
/// need not say "fly".
fn implied_action(question: &Question, keys: &[String]) -> Option<usize> {
    let action = question.terms.iter().position(|term| term.is_action)?;
    let object = &question.terms[action + 1..];
    let is_object = |run: &[String]| object.iter().zip(run).all(|(term, key)| term.keys.contains(key));
    (object.len() > 1 && keys.windows(object.len()).any(is_object)).then_some(action)
}

fn credit(question: &Question, text: &str) -> Credit {
    let keys: HashSet<String> = question.keys(text).into_iter().collect();
    let of_term = |term: &Term| {
        if term.keys.iter().any(|key| keys.contains(key)) {
            1.0
        } else if term.related.iter().any(|word| keys.contains(&question.key(word)))
            || keys.iter().any(|key| is_compound_of(term, key))
            || (term.kind == Kind::Price && has_money(text, &keys))
        {
            AS_RELATED_WORD
        } else {
            0.0
        }
    };
    let mut credit: Credit = question.terms.iter().map(of_term).collect();
    // "Best Buy" is `bestbuy` in a file's name, and "log in" is "login".
    for (at, pair) in question.terms.windows(2).enumerate().filter(|(_, pair)| pair[1].continues) {
        if keys.contains(&question.key(&format!("{}{}", pair[0].word, pair[1].word))) {
            credit[at..=at + 1].fill(1.0);
        }
    }
    credit
}

/// Whether one is a long stem and the other starts with it: a compound, or a form that the stemmer misses.
/// A shared ending is not enough, since "uninstall" is not "install".
fn is_compound_of(term: &Term, key: &str) -> bool {
    let holds = |long: &str, short: &str| long.starts_with(short) && short.chars().count() >= 6;
    term.kind == Kind::Word && term.keys.iter().any(|own| holds(key, own) || holds(own, key))
}

fn has_money(text: &str, keys: &HashSet<String>) -> bool {
    let named = || "usd eur gbp chf dollar euro cent".split(' ').any(|currency| keys.contains(currency));
    text.contains(char::is_numeric) && (text.contains(['$', '€', '£', '¥', '₹', '₩', '฿']) || named())
}

/// Each term's weight times its inverse document frequency among the candidates.
fn idf(question: &Question, all: &[Candidate<'_>]) -> Vec<f64> {
    let of_term = |(at, term): (usize, &Term)| {
        let holders = all.iter().filter(|candidate| candidate.credit[at] > IN_PARAGRAPH).count();
        term.weight * (2.0 + all.len() as f64 / (1.0 + holders as f64)).ln()
    };
    question.terms.iter().enumerate().map(of_term).collect()
}

impl<'a> Candidate<'a> {
    fn quote(&self) -> Quote<'a> {
        Quote { hit: self.hit, excerpt: self.segment.excerpt.clone(), header: self.segment.header.clone() }
    }

    /// Whether it is safe to give for a look-up. A table's row is not, since no cell of it was found to fit.
    fn states(&self, asked: &Asked<'_>, opening: &str) -> bool {
        let question = asked.question;
        let has_names = |(term, credit): (&Term, &f64)| term.kind != Kind::Name || *credit >= FOUND;
        self.segment.kind != SegmentKind::TableRow
            && question.terms.iter().zip(&self.credit).all(has_names)
            && (self.has_figure(question) || self.is_direct(question))
            && is_about(asked, &self.segment.excerpt.words(), &self.segment.labels, opening)
    }

    /// Whether it has enough of the question's terms to be quoted at all.
    fn covers(&self, question: &Question) -> bool {
        let terms = &question.terms;
        let mut shared = 0.0;
        let mut lacking = 0.0;
        let mut topic = 0.0;
        for (at, term) in terms.iter().enumerate() {
            let credit = self.credit[at];
            if term.kind == Kind::Name && credit == 0.0 {
                return false;
            }
            // A match says less if any sentence of this document would have it, or if it only continues a phrase.
            let significance = if self.subject[at] > 0.0 {
                0.4
            } else if term.continues && self.credit[at - 1] > 0.0 {
                0.6
            } else {
                1.0
            };
            shared += term.weight * credit * significance;
            // "Parental leave" is not answered by another kind of leave.
            let qualifies = terms
                .get(at + 1)
                .is_some_and(|next| next.continues && next.kind == Kind::Word && self.credit[at + 1] > 0.0);
            let gap = (1.0 - credit / FOUND).max(0.0);
            let harm = match term.kind {
                Kind::Light => 0.3,
                _ if qualifies && credit == 0.0 => 1.5,
                _ => 1.0,
            };
            lacking += term.weight * gap * harm;
            if credit >= FOUND {
                // One name alone does not make a topic: "Who makes Orbit?"
                topic += if matches!(term.kind, Kind::Light | Kind::Name) { term.weight / 2.0 } else { 1.0 };
            }
        }
        let has_any_term = (0..terms.len()).any(|at| self.own[at] > 0.0 || self.labelled[at] > 0.0);
        // The more terms match, the less likely that is by chance, so the more may be missing.
        let tolerance = (0.2 + 0.15 * shared).clamp(0.45, 0.9);
        has_any_term
            && (topic >= 1.0 || lacking == 0.0)
            && lacking <= tolerance * shared
            && (question.wants != Wants::Count || self.has_figure(question))
            && self.satisfies_if_short(question)
    }

    /// For a short question, whether every content word is in the quote, near the others, or in its headings.
    /// A longer question always passes.
    fn satisfies_if_short(&self, question: &Question) -> bool {
        let content: Vec<usize> =
            (0..question.terms.len()).filter(|at| question.terms[*at].weight >= 1.0).collect();
        if content.len() > SHORT {
            return true;
        }
        let unlabelled = content.iter().filter(|at| self.labelled[**at] == 0.0 && self.subject[**at] == 0.0);
        let unlabelled: Vec<&Term> = unlabelled.map(|at| &question.terms[*at]).collect();
        content.iter().all(|at| self.credit[*at] >= FOUND)
            && (content.len() < 2 || nearness::holds_together(question, &unlabelled, &self.segment))
    }

    fn score(&self, question: &Question, idf: &[f64]) -> f64 {
        let share = |credit: &Credit| {
            credit.iter().zip(idf).map(|(c, r)| c * r).sum::<f64>() / idf.iter().sum::<f64>()
        };
        let term_at = |key: &String| question.terms.iter().position(|term| term.keys.contains(key));
        let order: Vec<usize> = self.keys.iter().filter_map(term_at).collect();
        let density = order.len() as f64 / self.keys.len().max(1) as f64;
        let in_order: HashSet<usize> =
            order.windows(2).filter(|pair| pair[1] == pair[0] + 1).map(|pair| pair[0]).collect();
        let phrasing = in_order.len() as f64 / question.terms.len() as f64;
        let shape = if question.wants == Wants::Anything || self.has_figure(question) { 1.0 } else { 0.7 };
        let context = 0.1 * share(&self.labelled) + 0.2 * share(&self.subject);
        let score = share(&self.credit) + 0.2 * share(&self.own) + context + 0.15 * phrasing + 0.1 * density;
        (score + if self.is_direct(question) { 0.2 } else { 0.0 }) * shape / (1.0 + 0.02 * self.rank as f64)
    }

    /// Whether it is worded as the answer: "12 members" for "how many members", "the fee is" for "what is the fee".
    fn is_direct(&self, question: &Question) -> bool {
        let is = |term: Option<&Term>, key: &String| term.is_some_and(|term| term.keys.contains(key));
        // So is a row whose label has only the question's words.
        let mut label = self.keys.iter().filter(|key| !key.starts_with(char::is_numeric));
        if self.segment.is_row() && label.all(|key| question.terms.iter().any(|term| term.keys.contains(key)))
        {
            return self.own.iter().any(|found| *found > 0.0);
        }
        let asks_what = question.text.to_lowercase().starts_with("what");
        self.keys.windows(2).any(|pair| match question.wants {
            Wants::Count => pair[0].starts_with(char::is_numeric) && is(question.terms.first(), &pair[1]),
            _ => asks_what && is(question.terms.last(), &pair[0]) && is_listed("is are was were", &pair[1]),
        })
    }

    /// Whether it has a figure that the question did not supply.
    fn has_figure(&self, question: &Question) -> bool {
        let is_figure = |token: &words::Token| match token.script {
            words::Script::Digits if question.is_lookup && is_year(&token.text) => false,
            words::Script::Digits => !question.terms.iter().any(|term| term.word == token.text),
            words::Script::Letters => {
                let word = token.text.to_lowercase();
                is_listed(language::FIGURE_WORDS, &word)
                    || (question.wants != Wants::Count
                        && !question.is_lookup
                        && is_listed(language::TIME_WORDS, &word))
            }
            _ => {
                token.text.contains(['一', '二', '两', '三', '四', '五', '六', '七', '八', '九', '十', '百'])
            }
        };
        words::tokens(&self.segment.excerpt.words()).iter().any(is_figure)
    }

    /// A runner-up must not be about another file's subject, miss a word that the best quote has, or only mention
    /// what the best quote answers.
    fn may_accompany(&self, best: &Self, question: &Question) -> bool {
        // Words that all come from the title would let in any sentence of the document.
        let says_something =
            |it: &Self| (0..it.own.len()).any(|at| it.own[at] > 0.0 || it.labelled[at] > it.subject[at]);
        let mut terms = question.terms.iter().enumerate();
        (says_something(self) || !says_something(best))
            && (self.is_direct(question) || !best.is_direct(question))
            && terms.all(|(at, term)| match term.kind {
                Kind::Name => {
                    self.subject[at] >= best.subject[at] && self.credit[at] >= best.credit[at].min(FOUND)
                }
                Kind::Word | Kind::Price => self.credit[at] > 0.0 || best.credit[at] < FOUND,
                Kind::Light | Kind::Character => true,
            })
    }
}
