//! Whether a sentence uses a short question's words together, or only happens to contain them.
//!
//! A large library holds almost any two words in some sentence, so a short question needs more than their presence.

use super::passage::Segment;
use super::question::{Kind, Question, Term};
use super::words::{self, Token};

/// How many words apart two of the question's words may be.
const MAX_GAP: usize = 12;

/// Whether `segment` has each of `terms` in the question's sense, and has them close together.
pub fn holds_together(question: &Question, terms: &[&Term], segment: &Segment) -> bool {
    let tokens = words::tokens(&segment.excerpt.words());
    let keys: Vec<String> = tokens.iter().map(|token| question.key(&token.text)).collect();
    let is_asked = |at: usize| question.terms.iter().any(|term| term.keys.contains(&keys[at]));
    let mut places = Vec::new();
    for term in terms {
        let related: Vec<String> = term.related.iter().map(|word| question.key(word)).collect();
        let mut found: Vec<usize> = (0..keys.len())
            .filter(|at| term.keys.contains(&keys[*at]) || related.contains(&keys[*at]))
            .collect();
        // A sum of money or a compound stood for it, and has no one place.
        if found.is_empty() {
            continue;
        }
        if term.kind == Kind::Word {
            // A row's label may be in title case without being a name.
            found.retain(|at| {
                !is_derived_again(term, &tokens[*at])
                    && (segment.is_row() || !is_in_other_name(&tokens, *at, is_asked))
            });
        }
        places.push(found);
    }
    let reach = MAX_GAP * places.len().saturating_sub(1);
    let opens_span = |start: &usize| {
        places.iter().all(|found| found.iter().any(|at| (*start..=start + reach).contains(at)))
    };
    places.is_empty() || places.iter().flatten().any(opens_span)
}

/// Whether `token` adds a second suffix to a word that has one. The stemmer joins "personal" and "personalized",
/// but the meaning seldom survives both steps.
fn is_derived_again(term: &Term, token: &Token) -> bool {
    let length = |word: &str| word.chars().count();
    term.keys.iter().any(|stem| length(&term.word) >= length(stem) + 2)
        && token.text.to_lowercase().strip_prefix(&term.word).is_some_and(|suffix| length(suffix) >= 3)
}

/// Whether the word is part of a long proper name, most of which the question does not have.
fn is_in_other_name(tokens: &[Token], at: usize, is_asked: impl Fn(usize) -> bool) -> bool {
    let is_capital = |at: &usize| tokens[*at].text.starts_with(char::is_uppercase);
    if !is_capital(&at) {
        return false;
    }
    let name: Vec<usize> =
        (0..at).rev().take_while(is_capital).chain((at..tokens.len()).take_while(is_capital)).collect();
    // Text that is all in capitals marks no names.
    name.iter().any(|at| tokens[*at].text.contains(char::is_lowercase))
        && name.iter().filter(|word| **word == at || is_asked(**word)).count() * 2 < name.len()
}
