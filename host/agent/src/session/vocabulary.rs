//! Sets of words and phrases, for telling which words of a text came from a document.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// A run of this many words that a text shares with a document is taken to be copied from it.
const SHINGLE_WORDS: usize = 5;
/// A phrase of this many words is remembered, however common each of them is.
const PHRASE: usize = 3;

/// The shingles of some documents: a hash of every run of [`SHINGLE_WORDS`] words.
pub(super) struct Shingles(HashSet<u64>);

impl Shingles {
    pub fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        Self(texts.flat_map(|text| shingles(&words(text), SHINGLE_WORDS)).map(|(hash, _)| hash).collect())
    }

    /// The shingles in `text` that the documents have too.
    pub fn shared<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let all = shingles(&words(text), SHINGLE_WORDS).into_iter();
        all.filter(|(hash, _)| self.0.contains(hash)).map(|(_, range)| &text[range]).collect()
    }

    /// Whether most of `text` is the documents'. A search hit has gaps, so not all of it need be.
    pub fn hold_most_of(&self, text: &str) -> bool {
        2 * self.shared(text).len() > words(text).len().saturating_sub(SHINGLE_WORDS - 1)
    }
}

/// The short phrases of some texts, and those single words that are long enough to say something, hashed.
#[derive(Default)]
pub(super) struct Vocabulary(HashSet<u64>);

impl Vocabulary {
    pub fn add(&mut self, text: &str) {
        self.0.extend(terms(text).map(|(hash, _)| hash));
    }

    pub fn remove_all(&mut self, other: &Self) {
        self.0.retain(|hash| !other.0.contains(hash));
    }

    /// `text` with `mask` in place of each stretch that is in this vocabulary.
    pub fn mask(&self, text: &str, mask: &str) -> String {
        let mut found: Vec<_> =
            terms(text).filter(|(hash, _)| self.0.contains(hash)).map(|(_, range)| range).collect();
        found.sort_by_key(|range| range.start);
        let mut masked = String::new();
        let mut done = 0;
        for range in found {
            if done == 0 || text.get(done..range.start).is_some_and(|gap| !gap.trim().is_empty()) {
                masked += &text[done..range.start];
                masked += mask;
            }
            done = done.max(range.end);
        }
        masked + &text[done..]
    }
}

fn terms(text: &str) -> impl Iterator<Item = (u64, Range<usize>)> {
    let words = words(text);
    let says_something = |(_, range): &(u64, Range<usize>)| {
        let word = &text[range.clone()];
        word.chars().count() >= if word.starts_with(char::is_numeric) { 3 } else { 5 }
    };
    shingles(&words, PHRASE).into_iter().chain(words.into_iter().filter(says_something))
}

/// Each number, word, or character of a script without spaces: its hash whatever its case and commas, and its place.
fn words(text: &str) -> Vec<(u64, Range<usize>)> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}";
        let pattern = format!(r"\d+(?:[.,]\d+)*|[{unspaced}]|[\p{{L}}\p{{M}}--[{unspaced}]]+");
        Regex::new(&pattern).expect("the pattern is a constant, and valid")
    });
    WORD.find_iter(text)
        .map(|word| (hash([word.as_str().to_lowercase().replace(',', "")]), word.range()))
        .collect()
}

fn shingles(words: &[(u64, Range<usize>)], length: usize) -> Vec<(u64, Range<usize>)> {
    let run = |run: &[(u64, Range<usize>)]| {
        (hash(run.iter().map(|word| word.0)), run[0].1.start..run[length - 1].1.end)
    };
    words.windows(length).map(run).collect()
}

fn hash(parts: impl IntoIterator<Item = impl Hash>) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.into_iter().for_each(|part| part.hash(&mut hasher));
    hasher.finish()
}
