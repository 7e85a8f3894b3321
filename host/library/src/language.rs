//! Which language a document is in, and so which stemmer and stop words it gets.

use std::sync::LazyLock;

use frostem::{Algorithm, Stemmer};
use whatlang::{Detector, Lang, Script};

use crate::index::StopWords;

/// The index stores a language by its place here, so new ones go at the end.
const STEMMED: [(Lang, Algorithm); 18] = {
    use Algorithm::*;
    [
        (Lang::Eng, English),
        (Lang::Ara, Arabic),
        (Lang::Dan, Danish),
        (Lang::Nld, Dutch),
        (Lang::Fin, Finnish),
        (Lang::Fra, French),
        (Lang::Deu, German),
        (Lang::Ell, Greek),
        (Lang::Hun, Hungarian),
        (Lang::Ita, Italian),
        (Lang::Nob, Norwegian),
        (Lang::Por, Portuguese),
        (Lang::Ron, Romanian),
        (Lang::Rus, Russian),
        (Lang::Spa, Spanish),
        (Lang::Swe, Swedish),
        (Lang::Tam, Tamil),
        (Lang::Tur, Turkish),
    ]
};
/// How many bytes are looked at, at each of three places in a document.
const SAMPLE: usize = 600;

/// English words that carry a question's grammar and not its subject. Sorted.
#[rustfmt::skip]
const ENGLISH_STOP_WORDS: &[&str] = &[
    "a", "about", "also", "am", "an", "and", "any", "are", "as", "at", "be", "been", "being", "but", "by", "can",
    "could", "did", "do", "does", "for", "from", "had", "has", "have", "he", "her", "here", "him", "his", "how",
    "i", "if", "in", "into", "is", "it", "its", "many", "me", "much", "my", "of", "on", "or", "our", "please", "s",
    "shall", "she", "should", "so", "some", "such", "than", "that", "the", "their", "them", "then", "there",
    "these", "they", "this", "those", "to", "was", "we", "were", "what", "when", "where", "whether", "which",
    "who", "whom", "whose", "why", "will", "with", "would", "you", "your",
];
/// The engines' lists have none for Arabic.
const ARABIC_STOP_WORDS: &str =
    "أن أو أي أين إلى التي الذي الذين على عن في كان كانت كم كيف لماذا ما ماذا متى مع من هذا هذه هل هو هي و";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Language(u8);

impl Language {
    pub const ENGLISH: Self = Self(0);
    /// A script with no stemmer, such as Chinese. The Latin words among it are most often English, and get that one.
    pub const OTHER: Self = Self(31);

    /// English unless there is good reason to think otherwise.
    pub fn of(text: &str, lists: StopWords) -> Self {
        static DETECTOR: LazyLock<Detector> =
            LazyLock::new(|| Detector::with_allowlist(STEMMED.map(|(lang, _)| lang).into()));
        let part = |third: usize| {
            let start = text.floor_char_boundary(text.len() / 3 * third);
            &text[start..text.floor_char_boundary(start + SAMPLE)]
        };
        let sample = if text.len() > 3 * SAMPLE { [0, 1, 2].map(part).join(" ") } else { text.to_owned() };
        let words: Vec<_> = sample
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect();
        let stop_words = |language: Self| {
            words.iter().filter(|word| word.len() > 1 && language.is_stop_word(word, lists)).count()
        };
        // Most documents are settled here, at a fraction of the detector's cost.
        let english = stop_words(Self::ENGLISH);
        if english * 5 > words.len() && words.iter().any(|word| word == "the") {
            return Self::ENGLISH;
        }
        let found = DETECTOR.detect(&sample).and_then(|info| {
            Some((Self(STEMMED.iter().position(|(lang, _)| *lang == info.lang())? as u8), info))
        });
        match (whatlang::detect_script(&sample), found) {
            (Some(Script::Latin), Some((language, info))) => {
                let is_likely = (info.is_reliable() && !sample.is_ascii())
                    || stop_words(language) > english.max(words.len() / 20).max(1);
                if is_likely { language } else { Self::ENGLISH }
            }
            (Some(Script::Latin) | None, _) => Self::ENGLISH,
            (_, found) => found.map_or(Self::OTHER, |(language, _)| language),
        }
    }

    /// This one's place in a set of languages.
    pub fn bit(self) -> u64 {
        1 << self.0
    }

    pub fn all_in(set: u64) -> impl Iterator<Item = Self> {
        (0..=Self::OTHER.0).map(Self).filter(move |language| set & language.bit() != 0)
    }

    pub fn is_stemmed_as_english(self) -> bool {
        self == Self::ENGLISH || self == Self::OTHER
    }

    /// The index term for a word whose stem is `stem`.
    ///
    /// Outside English it ends in the language's code, so that German's `die` never finds English's.
    pub fn term(self, stem: String) -> String {
        if self.is_stemmed_as_english() { stem } else { format!("{stem}@{}", self.stemmed_as().0.code()) }
    }

    /// `word` is in lower case.
    pub fn stem(self, word: &str) -> String {
        Stemmer::new(self.stemmed_as().1).stem(word).into_owned()
    }

    /// `word` is in lower case.
    pub fn is_stop_word(self, word: &str, lists: StopWords) -> bool {
        match self.stemmed_as().0 {
            Lang::Eng => ENGLISH_STOP_WORDS.binary_search(&word).is_ok(),
            Lang::Ara => ARABIC_STOP_WORDS.split(' ').any(|listed| listed == word),
            other => lists(other.code(), word),
        }
    }

    fn stemmed_as(self) -> (Lang, Algorithm) {
        *STEMMED.get(usize::from(self.0)).unwrap_or(&STEMMED[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_documents_language_is_found_or_else_english() {
        let lists: StopWords = |language, word| {
            matches!((language, word), ("deu", "die" | "an" | "der" | "im") | ("fra", "les" | "par" | "dans"))
        };
        for (text, lang) in [
            ("Die Häuser an der Straße werden im Frühjahr gestrichen.", Some(Lang::Deu)),
            ("Les chevaux sont nourris deux fois par jour dans les écuries.", Some(Lang::Fra)),
            ("Книги выдаются читателям на две недели.", Some(Lang::Rus)),
            ("تفتح المكتبة أبوابها في الصباح", Some(Lang::Ara)),
            ("图书馆每天早上九点开门。", None),
            ("Invoice 2024, total 9,340", Some(Lang::Eng)),
            ("", Some(Lang::Eng)),
        ] {
            assert_eq!(
                STEMMED.get(usize::from(Language::of(text, lists).0)).map(|(lang, _)| *lang),
                lang,
                "{text}"
            );
        }
        assert!(ENGLISH_STOP_WORDS.is_sorted());
    }
}
