//! Which language a document is in, and so which stemmer and stop words it gets.

use std::sync::LazyLock;

use tantivy::tokenizer::{self, RawTokenizer, Stemmer, StopWordFilter, TextAnalyzer};
use whatlang::{Detector, Lang, Script};

/// The index stores a language by its place here, so new ones go at the end.
const STEMMED: [(Lang, tokenizer::Language); 18] = {
    use tokenizer::Language::*;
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
/// tantivy has no list for Arabic.
const ARABIC_STOP_WORDS: &str =
    "أن أو أي أين إلى التي الذي الذين على عن في كان كانت كم كيف لماذا ما ماذا متى مع من هذا هذه هل هو هي و";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Language(pub u8);

/// A language's stemmer and stop words. Both take words in lower case.
pub struct Grammar {
    language: Language,
    stemmer: TextAnalyzer,
    /// It lets every other word through.
    stop_words: Option<TextAnalyzer>,
}

impl Language {
    pub const ENGLISH: Self = Self(0);
    /// A script with no stemmer, such as Chinese. The Latin words among it are most often English, and get that one.
    pub const OTHER: Self = Self(31);

    /// English unless there is good reason to think otherwise.
    pub fn of(text: &str) -> Self {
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
            let mut grammar = language.grammar();
            words.iter().filter(|word| word.len() > 1 && grammar.is_stop_word(word)).count()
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
    pub fn bit(self) -> u32 {
        1 << self.0
    }

    pub fn is_stemmed_as_english(self) -> bool {
        self == Self::ENGLISH || self == Self::OTHER
    }

    pub fn grammar(self) -> Grammar {
        let language = STEMMED.get(usize::from(self.0)).unwrap_or(&STEMMED[0]).1;
        let stop_words = match language {
            tokenizer::Language::English => None,
            tokenizer::Language::Arabic => {
                Some(StopWordFilter::remove(ARABIC_STOP_WORDS.split(' ').map(str::to_owned)))
            }
            _ => StopWordFilter::new(language),
        };
        let words = || TextAnalyzer::builder(RawTokenizer::default());
        Grammar {
            language: self,
            stemmer: words().filter(Stemmer::new(language)).build(),
            stop_words: stop_words.map(|filter| words().filter(filter).build()),
        }
    }
}

impl Grammar {
    pub fn language(&self) -> Language {
        self.language
    }

    pub fn stem(&mut self, word: &str) -> String {
        self.stemmer.token_stream(word).next().map_or(word, |stem| &stem.text).to_owned()
    }

    pub fn is_stop_word(&mut self, word: &str) -> bool {
        match &mut self.stop_words {
            Some(filter) => !filter.token_stream(word).advance(),
            None => self.language.is_stemmed_as_english() && ENGLISH_STOP_WORDS.binary_search(&word).is_ok(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_documents_language_is_found_or_else_english() {
        for (text, lang) in [
            ("Die Häuser an der Straße werden im Frühjahr gestrichen.", Some(Lang::Deu)),
            ("Les chevaux sont nourris deux fois par jour dans les écuries.", Some(Lang::Fra)),
            ("Книги выдаются читателям на две недели.", Some(Lang::Rus)),
            ("تفتح المكتبة أبوابها في الصباح", Some(Lang::Ara)),
            ("图书馆每天早上九点开门。", None),
            ("Invoice 2024, total 9,340", Some(Lang::Eng)),
            ("", Some(Lang::Eng)),
        ] {
            assert_eq!(STEMMED.get(usize::from(Language::of(text).0)).map(|(lang, _)| *lang), lang, "{text}");
        }
        assert!(ENGLISH_STOP_WORDS.is_sorted());
    }
}
