//! Whether a claim is about another document of the library than the one that it cites.
//!
//! A document is known by the words of its name. Only a proper name counts, and not one that stands near the quote.

use std::cell::OnceCell;

use reigner_core::evidence::{Evidence, Original};
use reigner_core::finding::FindingKind;

use super::Objection;
use crate::cited_text::document_of;
use crate::claim::Clause;
use crate::quote::holds;
use crate::support::Support;
use crate::text::{following, widened};
use crate::words::words;

/// How far from the quote a name may stand and still be what the quote is about, in bytes.
const NEAR: usize = 2000;

/// A document of this many bytes would use a word of its own name in lower case, if that were an ordinary word.
const LONG: usize = 20_000;

/// The documents that a claim may name. They are listed only if a claim has a name that its source does not explain.
pub(crate) struct Documents<'a> {
    evidence: &'a dyn Evidence,
    /// Each document's name, and the words of that.
    listed: OnceCell<Vec<(String, Vec<String>)>>,
}

/// One to three capitalised words in a claim.
struct Name<'a> {
    written: &'a str,
    /// In lower case and with no spaces, as a file's name may have it.
    key: String,
    /// It has a capital that the start of a sentence does not account for, or is a possessive.
    is_surely_proper: bool,
}

impl<'a> Documents<'a> {
    pub fn new(evidence: &'a dyn Evidence) -> Self {
        Self { evidence, listed: OnceCell::new() }
    }

    /// Whether some document has `word` in its name.
    pub fn have_name(&self, word: &str) -> bool {
        self.listed().iter().any(|(_, keys)| keys.iter().any(|key| key.eq_ignore_ascii_case(word)))
    }

    fn listed(&self) -> &[(String, Vec<String>)] {
        let with_keys = |name: String| (name.clone(), keys(&name));
        self.listed.get_or_init(|| self.evidence.documents().into_iter().map(with_keys).collect())
    }

    pub fn against(&self, clause: &Clause, support: &Support) -> Option<Objection> {
        let original = support.original?;
        let text = &original.text;
        let place = support.places.first()?;
        let near = &text[widened(text, place, NEAR)];
        let own_keys = [keys(&support.citation.source), keys(support.file_name())].concat();
        // The nearest words that name any document decide.
        let own: Vec<&str> = clause.own().collect();
        // Where nothing parts two figures, the words between them may be either's.
        let is_named_in_gap =
            clause.lead.is_empty() && names(clause.around[0]).iter().any(|name| own_keys.contains(&name.key));
        let outer = clause.earlier.iter().chain(&clause.parents).map(std::slice::from_ref);
        for texts in [&own[..]].into_iter().chain(outer) {
            let names: Vec<Name> = texts.iter().flat_map(|text| names(text)).collect();
            let is_unexplained = |name: &&Name| !own_keys.contains(&name.key) && !holds(near, name.written);
            let other = names.iter().filter(is_unexplained).find_map(|name| {
                let (document, keys) = self.listed().iter().find(|(_, keys)| keys.contains(&name.key))?;
                let names_own =
                    names.iter().any(|name| own_keys.contains(&name.key) && !keys.contains(&name.key));
                (!names_own && self.is_proper(name, document, support, original)).then_some(name)
            });
            if let Some(Name { written, .. }) = other {
                let file = support.file_name();
                let reason = format!(
                    "the claim names {written}, which has a document of its own, and the citation is of {file}"
                );
                return Some(Objection::new(FindingKind::Document, reason));
            }
            if is_named_in_gap || names.iter().any(|name| own_keys.contains(&name.key)) {
                return None;
            }
        }
        None
    }

    /// Whether `name` is a proper name, and not an ordinary word that `document` happens to be called by.
    fn is_proper(&self, name: &Name, document: &str, support: &Support, cited: &Original) -> bool {
        let is_ordinary_in = |text: &str| {
            name.written.starts_with(char::is_alphabetic)
                && has_ordinary_word(text, &name.written.to_lowercase())
        };
        let opening = following(&cited.text, 0, NEAR);
        if holds(opening, name.written) || !name.written.contains(' ') && is_ordinary_in(&cited.text) {
            return false;
        }
        if name.is_surely_proper {
            return true;
        }
        let Some(exhibit) = self.evidence.exhibit(document).ok().flatten() else { return false };
        let Some(other) = document_of(&exhibit) else { return false };
        let is_mid_sentence =
            |(at, _): (usize, &str)| other.text[..at].trim_end_matches(' ').ends_with(char::is_lowercase);
        let has_same_row = support
            .citation
            .cell
            .as_ref()
            .is_some_and(|cell| other.text.contains(&format!("| {} |", cell.row)));
        !is_ordinary_in(&other.text)
            && (has_same_row
                || other.text.len() > LONG
                || other.text.match_indices(name.written).any(is_mid_sentence))
    }
}

/// The words of a document's name that could be a proper name.
fn keys(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| word.len() > 1 && word.contains(char::is_alphabetic)).map(str::to_lowercase).collect()
}

fn names(text: &str) -> Vec<Name<'_>> {
    let mut tokens = Vec::new();
    let mut at = 0;
    for token in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = token.trim_end_matches(|c: char| !c.is_alphanumeric());
        tokens.extend((!word.is_empty()).then_some(at..at + word.len()));
        at += token.len();
    }
    let mut names = Vec::new();
    for (first, start) in tokens.iter().enumerate() {
        let previous = words(&text[..start.start]).pop();
        if previous.as_ref().is_some_and(|word| word.is_comparison() && !word.is_in("from")) {
            continue;
        }
        let is_name = |place: &&std::ops::Range<usize>| {
            let word = &text[(*place).clone()];
            word.contains(char::is_uppercase)
                && !words(word)
                    .first()
                    .is_some_and(|it| it.is_time() || it.is_in("first second third fourth the 10"))
        };
        for end in tokens[first..].iter().take(3).take_while(is_name) {
            let written = &text[start.start..end.end];
            names.push(Name {
                written,
                key: written.to_lowercase().replace(|c: char| !c.is_alphanumeric(), ""),
                is_surely_proper: previous.as_ref().is_some_and(|word| word.term != ":")
                    || written.chars().skip(1).any(char::is_uppercase)
                    || text[end.end..].starts_with(['\'', '’']),
            });
        }
    }
    names
}

/// Whether `text` has `word` with a space on each side, and so not as part of an address.
fn has_ordinary_word(text: &str, word: &str) -> bool {
    text.contains(&format!(" {word} "))
}
