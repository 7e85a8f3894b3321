//! Text to index terms. Documents and queries go through the same steps, so they meet.

pub mod period;
mod runs;
mod spelling;

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use self::runs::{JOINT, Run, runs};
pub use self::spelling::{abbreviations, split_camel_case, with_initials};
use self::spelling::{camel_case_parts, indic_prefix, is_accent, unaccented, with_digraphs};
use crate::index::StopWords;
use crate::language::Language;

/// Longer runs of letters or digits are encoded data, and only their start is kept.
const LONGEST_WORD: usize = 64;
/// An analyzer forgets its stems when it knows this many.
const MOST_REMEMBERED: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// Searched for only when a query has nothing else.
    Stop,
    /// A stop word in capitals, such as `WHO`.
    Acronym,
    Number,
    /// Two neighbouring characters of a script without spaces, or one that stands alone.
    Gram,
    /// One character of a longer such run. Indexed so that a one-character query matches.
    Character,
    /// The words before it as one, such as `wifi` after `Wi-Fi`.
    Joined,
    /// The words and numbers before it as one, such as a part number, a version or an address.
    Identifier,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub term: Rc<str>,
    pub kind: Kind,
    /// The hash of its term.
    pub hash: u64,
    /// The terms of its other spellings and of its parts, which find it too.
    pub variants: Option<Rc<[String]>>,
}

impl Token {
    fn new(term: &str, kind: Kind) -> Self {
        Self { hash: FxBuildHasher.hash_one(term), term: term.into(), kind, variants: None }
    }

    /// Whether it is one of a pair with its neighbours. Stop words do not part neighbours.
    pub fn is_paired(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Number | Kind::Gram)
    }

    /// Whether it is worth searching for by itself.
    pub fn is_significant(&self) -> bool {
        self.is_paired() || self.kind == Kind::Acronym
    }

    pub fn variants(&self) -> &[String] {
        self.variants.as_deref().unwrap_or_default()
    }
}

/// Two neighbouring words.
#[derive(Clone, Copy)]
pub struct Pair<'a>(pub &'a Token, pub &'a Token);

impl Pair<'_> {
    /// The parts of its term.
    pub fn parts(&self) -> [&str; 3] {
        [&self.0.term, "_", &self.1.term]
    }

    pub fn hash(&self) -> u64 {
        FxBuildHasher.hash_one((self.0.hash, self.1.hash))
    }
}

/// Remembers each word's stem, since a corpus repeats few words many times.
pub struct Analyzer {
    language: Language,
    stop_words: StopWords,
    known: FxHashMap<String, Token>,
}

impl Analyzer {
    pub fn new(language: Language, stop_words: StopWords) -> Self {
        Self { language, stop_words, known: FxHashMap::default() }
    }

    pub fn language(&self) -> Language {
        self.language
    }

    /// Every language's analyzer gives a text the same number of tokens.
    pub fn tokens(&mut self, text: &str) -> Vec<Token> {
        let mut tokens = Vec::new();
        runs(text, |run, kind| match kind {
            Run::Letters => tokens.push(self.word(run)),
            Run::Digits => tokens.push(Token::new(shorten(run), Kind::Number)),
            Run::Unspaced => grams(run, &mut tokens),
            Run::Joined => tokens.push(Token { kind: Kind::Joined, variants: None, ..self.word(run) }),
            Run::Identifier => tokens.push(Token::new(&shorten(run).to_lowercase(), Kind::Identifier)),
        });
        tokens
    }

    /// Each run of two or three words as one, so that "Best Buy" meets a file named `BESTBUY`.
    pub fn compounds(&mut self, text: &str) -> Vec<Token> {
        let mut words = Vec::new();
        runs(text, |run, kind| match kind {
            Run::Letters => words.push(Some(run.to_owned())),
            Run::Digits | Run::Unspaced => words.push(None),
            Run::Joined | Run::Identifier => {}
        });
        let windows = words.windows(2).chain(words.windows(3));
        let joined =
            windows.filter_map(|window| window.iter().map(Option::as_deref).collect::<Option<String>>());
        joined.map(|word| self.word(&word)).collect()
    }

    fn word(&mut self, word: &str) -> Token {
        if let Some(token) = self.known.get(word) {
            return token.clone();
        }
        let lower = shorten(word).to_lowercase().replace('ß', "ss");
        let kind = if !self.language.is_stop_word(&lower, self.stop_words) {
            Kind::Word
        } else if word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase()) {
            Kind::Acronym
        } else {
            Kind::Stop
        };
        let mut token = Token::new(&self.term(&lower), kind);
        let mut variants = self.variants(shorten(word), &lower);
        variants.retain(|variant| *variant != *token.term);
        variants.sort();
        variants.dedup();
        token.variants = (kind == Kind::Word && !variants.is_empty()).then(|| variants.into());
        if self.known.len() >= MOST_REMEMBERED {
            self.known.clear();
        }
        self.known.insert(word.to_owned(), token.clone());
        token
    }

    fn term(&self, lower: &str) -> String {
        let language = self.language;
        let stem = if language.has_own_stemmer() {
            // The stemmer knows the language's accented letters. An accent that stands apart only marks stress.
            unaccented(&language.stem(&lower.replace(is_accent, "")))
        } else {
            language.stem(&unaccented(lower))
        };
        language.term(if stem.is_empty() { lower.to_owned() } else { stem })
    }

    fn variants(&self, word: &str, lower: &str) -> Vec<String> {
        let mut variants: Vec<String> = camel_case_parts(word).iter().map(|part| self.term(part)).collect();
        if lower.is_ascii() {
            return variants;
        }
        variants.extend(indic_prefix(lower).map(|prefix| format!("{prefix}*")));
        let plain = unaccented(lower);
        if !self.language.has_own_stemmer() {
            variants.push(self.term(&with_digraphs(lower)));
            // Accents tell words apart, above all in Vietnamese. So a query that has them prefers the same ones.
            variants.extend((plain != lower).then(|| lower.to_owned()));
        } else if plain.is_ascii() {
            variants.push(self.term(&plain));
        }
        variants
    }
}

pub fn pairs(tokens: &[Token]) -> impl Iterator<Item = Pair<'_>> {
    let words = || tokens.iter().filter(|token| token.is_paired());
    words().zip(words().skip(1)).map(|(first, second)| Pair(first, second))
}

/// The tokens that are worth searching for or, if none is, all.
pub fn significant(tokens: &[Token]) -> Vec<&Token> {
    let found: Vec<&Token> = tokens.iter().filter(|token| token.is_significant()).collect();
    if found.is_empty() { tokens.iter().collect() } else { found }
}

/// The words and numbers of `text` in lower case, each between spaces. A text has a phrase if it contains this of it.
pub fn wording(text: &str) -> String {
    let mut wording = String::from(" ");
    runs(text, |run, kind| match kind {
        Run::Letters | Run::Digits => wording.extend([&run.to_lowercase(), " "]),
        Run::Unspaced => wording.extend(run.chars().flat_map(|c| [c, ' '])),
        Run::Joined | Run::Identifier => {}
    });
    wording
}

/// The parts of the term of a [`Kind::Identifier`].
pub fn identifier_parts(term: &str) -> impl Iterator<Item = &str> {
    term.split(JOINT)
}

fn shorten(word: &str) -> &str {
    &word[..word.floor_char_boundary(LONGEST_WORD)]
}

fn grams(run: &str, tokens: &mut Vec<Token>) {
    let characters: Vec<char> = run.chars().collect();
    let token = |characters: &[char], kind| Token::new(&String::from_iter(characters), kind);
    let single = if characters.len() == 1 { Kind::Gram } else { Kind::Character };
    tokens.extend(characters.chunks(1).map(|one| token(one, single)));
    tokens.extend(characters.windows(2).map(|two| token(two, Kind::Gram)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(query: &str, expected: &str) {
        let tokens = Analyzer::new(Language::ENGLISH, |_, _| false).tokens(query);
        let terms: Vec<&str> = significant(&tokens).iter().map(|token| &*token.term).collect();
        assert_eq!(terms.join(" "), expected);
    }

    #[test]
    fn queries_become_terms() {
        check("What were the purchases in FY2018?", "purchas fy 2018");
        check("31,370 and 1,2 and 4,5678", "31370 1 2 4 5678");
        check("Cafe\u{301} CAFÉ ｃａｆｅ o\u{fb03}ce Acme™", "cafe cafe cafe offic acm");
        check("title:(kiln OR \"glaze\")^2 -clay*", "titl kiln or glaze 2 clay");
        check("who is the WHO", "who");
        check("to be", "to be");
        check("火车站、茶", "火车 车站 茶");
        check("?!", "");
        check("C++17, C#, lot C, Invoice#4 and a.html#b", "c++ 17 c# lot c invoic 4 html b");
        check("שָׁלוֹם كَتَبَ ज़रूर", "שלום كتب जरूर");
    }

    #[test]
    fn a_word_is_also_known_by_its_other_spellings_and_an_identifier_as_a_whole() {
        for (text, expected) in [
            ("Wi-Fi in the U.S.", "wifi us"),
            ("(KX-4410-B), kx4410b, v3.10.2. FY2018", "kx=4410=b kx=4410=b 3=10=2"),
            ("<jo.b@example.com> year-on-year", "jo=b=example=com"),
            ("maxRetryLimit HTTPServer iPhone PDFs", "limit max retri http server phone"),
            ("Mühlheim", "muehlheim mühlheim"),
            ("পুস্তকের", "পুস্ত*"),
        ] {
            let mut found = Vec::new();
            for token in Analyzer::new(Language::ENGLISH, |_, _| false).tokens(text) {
                let is_whole = matches!(token.kind, Kind::Joined | Kind::Identifier);
                found.extend(is_whole.then(|| token.term.to_string()));
                found.extend_from_slice(token.variants());
            }
            assert_eq!(found.join(" "), expected);
        }
    }
}
