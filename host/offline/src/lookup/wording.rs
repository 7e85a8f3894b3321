//! Compares the words of a label or a heading with those of a question.

use std::collections::HashSet;

use crate::excerpt::in_force;
use crate::language::{self, is_listed};
use crate::question::{Kind, Question};
use crate::words::{self, Script};

const SUPERSCRIPTS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

/// A question as a set of words. Unlike its terms, these include "other" and "before", which tell rows apart.
pub struct Asked<'a> {
    pub question: &'a Question,
    keys: HashSet<String>,
    /// For each word that an answer must account for, the keys that do.
    pub required: Vec<Required>,
}

pub struct Required {
    keys: Vec<String>,
    pub is_name: bool,
}

/// How well the question accounts for a label.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    /// How many different words of it the question has.
    pub shared: usize,
    /// How many it lacks that could be left out: "net", and what is in brackets.
    pub optional: usize,
    /// How many others it lacks.
    pub lacking: usize,
}

impl<'a> Asked<'a> {
    pub fn new(question: &'a Question) -> Self {
        let mut keys: HashSet<String> = question.keys(&question.text).into_iter().collect();
        let mut required = Vec::new();
        for term in question.terms.iter().filter(|term| !question.is_year(term)) {
            let related: Vec<String> = term.related.iter().map(|word| question.key(word)).collect();
            keys.extend(related.iter().cloned());
            // "Receivables" and "options" are light words in a sentence, but not in a row's label.
            let is_light = term.kind == Kind::Light && !question.is_lookup;
            let is_phrasing =
                [language::PERIOD_WORDS, language::STATING_WORDS].iter().any(|it| is_listed(it, &term.word));
            if !is_light && !is_phrasing && !term.keys.is_empty() {
                required.push(Required {
                    keys: [&term.keys[..], &related].concat(),
                    is_name: term.kind == Kind::Name,
                });
            }
        }
        let qualifiers =
            language::QUALIFIERS.split(' ').map(|word| question.key(word)).filter(|it| keys.contains(it));
        required.extend(qualifiers.map(|key| Required { keys: vec![key], is_name: false }));
        Self { question, keys, required }
    }

    /// Whether the question has `word`, in any form.
    pub fn has(&self, word: &str) -> bool {
        self.keys.contains(&self.question.key(word))
    }

    /// For each required word, whether `text` has it.
    pub fn found_in(&self, text: &str) -> Vec<bool> {
        let keys: HashSet<String> = self.question.keys(&in_force(text)).into_iter().collect();
        let mut found: Vec<bool> =
            self.required.iter().map(|it| it.keys.iter().any(|key| keys.contains(key))).collect();
        // "Best Buy" is `bestbuy` in a file's name.
        for (at, two) in self.required.windows(2).enumerate() {
            if keys.iter().any(|key| is_joined(key, two)) {
                found[at..=at + 1].fill(true);
            }
        }
        found
    }

    /// Marks in `found` the names that `text` has.
    pub fn add_names(&self, found: &mut [bool], text: &str) {
        for ((found, required), is_in_text) in found.iter_mut().zip(&self.required).zip(self.found_in(text)) {
            *found |= required.is_name && is_in_text;
        }
    }

    /// `ignored` lists the words that say nothing in this kind of label.
    pub fn fit(&self, label: &str, ignored: &str) -> Fit {
        let label = in_force(label).replace(SUPERSCRIPTS, "");
        let mut fit = Fit::default();
        let mut shared = HashSet::new();
        for (stretch, is_aside) in stretches(&label) {
            for token in words::tokens(stretch) {
                let word = token.text.to_lowercase();
                let is_asked = match token.script.gram() {
                    Some(_) => self.question.text.contains(&token.text),
                    None => self.has(&word),
                };
                let is_footnote_mark = is_aside && word.chars().count() == 1;
                if is_listed(language::LINKING_WORDS, &word) || is_footnote_mark {
                    continue;
                } else if is_asked {
                    fit.shared += usize::from(shared.insert(self.question.key(&word)));
                } else if is_listed(language::WHOLE_WORDS, &word)
                    || is_listed(ignored, &word)
                    || (token.script == Script::Digits && !ignored.is_empty())
                {
                    continue;
                } else if is_aside || word == "net" {
                    fit.optional += 1;
                } else {
                    fit.lacking += 1;
                }
            }
        }
        fit
    }
}

/// Whether `key` is two words run together. Only the second was stemmed, so the first may be longer than its key.
fn is_joined(key: &str, two: &[Required]) -> bool {
    let [first, second] = [0, 1].map(|at| two[at].keys.first().map_or("\0", String::as_str));
    key.strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(second))
        .is_some_and(|between| between.len() <= 3)
}

/// The stretches of a label, and whether each is an aside: in brackets, a footnote's mark, or a remark such as ", net of $12".
fn stretches(label: &str) -> Vec<(&str, bool)> {
    let is_remark = |rest: &str| {
        rest.split(['(', '^']).next().is_some_and(|it| it.contains(char::is_numeric))
            || rest.trim_start().to_lowercase().starts_with("net")
    };
    let remark = label.find([',', '—', '–']).filter(|at| {
        label[*at..]
            .split_once([',', '—', '–'])
            .is_some_and(|(_, rest)| rest.starts_with(' ') && is_remark(rest))
    });
    let (name, remark) = label.split_at(remark.unwrap_or(label.len()));
    let mut is_aside = false;
    let mut stretches = vec![(remark, true)];
    for stretch in name.split_inclusive(['(', ')', '[', ']', '^']) {
        stretches.push((stretch, is_aside));
        is_aside = stretch.ends_with(['(', '[', '^']);
    }
    stretches
}
