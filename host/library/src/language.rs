//! Which language a document is in, and so which stemmer and stop words it gets.

use std::sync::LazyLock;

use frostem::{Algorithm, Stemmer};
use whatlang::{Detector, Lang, Script};

use crate::index::StopWords;

/// The languages, with their stemmers. The index stores one by its place here, so new ones go at the end.
const KNOWN: [(Lang, Option<Algorithm>); 20] = {
    use Algorithm::*;
    [
        (Lang::Eng, Some(English)),
        (Lang::Ara, Some(Arabic)),
        (Lang::Dan, Some(Danish)),
        (Lang::Nld, Some(Dutch)),
        (Lang::Fin, Some(Finnish)),
        (Lang::Fra, Some(French)),
        (Lang::Deu, Some(German)),
        (Lang::Ell, Some(Greek)),
        (Lang::Hun, Some(Hungarian)),
        (Lang::Ita, Some(Italian)),
        (Lang::Nob, Some(Norwegian)),
        (Lang::Por, Some(Portuguese)),
        (Lang::Ron, Some(Romanian)),
        (Lang::Rus, Some(Russian)),
        (Lang::Spa, Some(Spanish)),
        (Lang::Swe, Some(Swedish)),
        (Lang::Tam, Some(Tamil)),
        (Lang::Tur, Some(Turkish)),
        (Lang::Hin, Some(Hindi)),
        (Lang::Vie, None),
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
/// The engines' lists have none for Arabic, Hindi or Vietnamese.
const ARABIC_STOP_WORDS: &str =
    "أن أو أي أين إلى التي الذي الذين على عن في كان كانت كم كيف لماذا ما ماذا متى مع من هذا هذه هل هو هي و";
const HINDI_STOP_WORDS: &str = "इस उस एक और कब कहां का कितना कितनी कितने किया किस किसका किसकी किसके किसने किसे की के \
    कैसे को कौन क्या क्यों गई गए गया जाता जाती जाते तो था थी थे ने पर भी में यह या ये लिए वह वे सा सी से ही है हैं होता होती होते";
const VIETNAMESE_STOP_WORDS: &str =
    "ai các của đã đang đâu được gì là mấy nào này nhiêu những ở sẽ thì và với";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Language(u8);

impl Language {
    pub const ENGLISH: Self = Self(0);
    /// A script with no stemmer, such as Chinese. The Latin words among it are most often English, and get that one.
    pub const OTHER: Self = Self(31);

    /// English unless there is good reason to think otherwise.
    pub fn of(text: &str, lists: StopWords) -> Self {
        static DETECTOR: LazyLock<Detector> =
            LazyLock::new(|| Detector::with_allowlist(KNOWN.map(|(lang, _)| lang).into()));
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
            Some((Self(KNOWN.iter().position(|(lang, _)| *lang == info.lang())? as u8), info))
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

    /// Whether its words go through a stemmer that is not the English one.
    pub fn has_own_stemmer(self) -> bool {
        !self.is_stemmed_as_english() && self.entry().1.is_some()
    }

    /// The index term for a word whose stem is `stem`.
    ///
    /// Outside English it ends in the language's code, so that German's `die` never finds English's.
    pub fn term(self, stem: String) -> String {
        if self.is_stemmed_as_english() { stem } else { format!("{stem}@{}", self.entry().0.code()) }
    }

    /// `word` is in lower case.
    pub fn stem(self, word: &str) -> String {
        self.entry()
            .1
            .map_or_else(|| word.to_owned(), |stemmer| Stemmer::new(stemmer).stem(word).into_owned())
    }

    /// `word` is in lower case.
    pub fn is_stop_word(self, word: &str, lists: StopWords) -> bool {
        let is_in = |list: &str| list.split(' ').any(|listed| listed == word);
        match self.entry().0 {
            Lang::Eng => ENGLISH_STOP_WORDS.binary_search(&word).is_ok(),
            Lang::Ara => is_in(ARABIC_STOP_WORDS),
            Lang::Hin => is_in(HINDI_STOP_WORDS),
            Lang::Vie => is_in(VIETNAMESE_STOP_WORDS),
            other => lists(other.code(), word),
        }
    }

    fn entry(self) -> (Lang, Option<Algorithm>) {
        *KNOWN.get(usize::from(self.0)).unwrap_or(&KNOWN[0])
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
            ("पुस्तकालय सुबह नौ बजे खुलता है।", Some(Lang::Hin)),
            ("Thư viện mở cửa lúc chín giờ sáng.", Some(Lang::Vie)),
            ("图书馆每天早上九点开门。", None),
            ("Invoice 2024, total 9,340", Some(Lang::Eng)),
            ("", Some(Lang::Eng)),
        ] {
            assert_eq!(
                KNOWN.get(usize::from(Language::of(text, lists).0)).map(|(lang, _)| *lang),
                lang,
                "{text}"
            );
        }
        assert!(ENGLISH_STOP_WORDS.is_sorted());
    }
}
