//! Text to index terms. Documents and queries go through the same steps, so they meet.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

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
}

#[derive(Clone, Debug)]
pub struct Token {
    pub term: Rc<str>,
    pub kind: Kind,
    /// The hash of its term.
    pub hash: u64,
    /// The term that the word has when it is typed without its accents, if that is another.
    pub unaccented: Option<Rc<str>>,
}

impl Token {
    fn new(term: &str, kind: Kind) -> Self {
        Self { hash: FxBuildHasher.hash_one(term), term: term.into(), kind, unaccented: None }
    }

    /// Whether it is one of a pair with its neighbours. Stop words do not part neighbours.
    pub fn is_paired(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Number | Kind::Gram)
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

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    Digit,
    Unspaced,
    Gap,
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
        runs(text, |run, class| match class {
            Class::Letter => tokens.push(self.word(run)),
            Class::Digit => tokens.push(Token::new(shorten(run), Kind::Number)),
            Class::Unspaced => grams(run, &mut tokens),
            Class::Gap => {}
        });
        tokens
    }

    /// Each run of two or three words as one, so that "Best Buy" meets a file named `BESTBUY`.
    pub fn compounds(&mut self, text: &str) -> Vec<Token> {
        let mut words = Vec::new();
        runs(text, |run, class| words.push((class == Class::Letter).then(|| run.to_owned())));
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
        let language = self.language;
        let kind = if !language.is_stop_word(&lower, self.stop_words) {
            Kind::Word
        } else if word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase()) {
            Kind::Acronym
        } else {
            Kind::Stop
        };
        // Other stemmers know their own accents, but English has none.
        let plain = unaccented(lower.clone());
        let is_english = language.is_stemmed_as_english();
        let stem = if is_english { language.stem(&plain) } else { unaccented(language.stem(&lower)) };
        let term = language.term(if stem.is_empty() { word.to_owned() } else { stem });
        let mut token = Token::new(&term, kind);
        if !is_english && plain != lower && plain.is_ascii() {
            token.unaccented =
                Some(language.term(language.stem(&plain))).filter(|it| *it != term).map(Rc::from);
        }
        if self.known.len() >= MOST_REMEMBERED {
            self.known.clear();
        }
        self.known.insert(word.to_owned(), token.clone());
        token
    }
}

pub fn pairs(tokens: &[Token]) -> impl Iterator<Item = Pair<'_>> {
    let words = || tokens.iter().filter(|token| token.is_paired());
    words().zip(words().skip(1)).map(|(first, second)| Pair(first, second))
}

fn unaccented(word: String) -> String {
    if word.is_ascii() {
        word
    } else {
        word.nfd().filter(|c| !matches!(c, '\u{300}'..='\u{36f}')).nfc().collect()
    }
}

/// The tokens that are worth searching for.
pub fn significant(tokens: &[Token]) -> Vec<&Token> {
    let found: Vec<&Token> =
        tokens.iter().filter(|token| !matches!(token.kind, Kind::Stop | Kind::Character)).collect();
    if found.is_empty() { tokens.iter().collect() } else { found }
}

/// `AnnualReport` as `Annual Report`.
pub fn split_camel_case(name: &str) -> String {
    let mut split = String::new();
    for c in name.chars() {
        if c.is_uppercase() && split.ends_with(char::is_lowercase) {
            split.push(' ');
        }
        split.push(c);
    }
    split
}

fn shorten(word: &str) -> &str {
    &word[..word.floor_char_boundary(LONGEST_WORD)]
}

/// Calls `found` with each run of characters of one class, without ligatures or thousands separators.
fn runs(text: &str, mut found: impl FnMut(&str, Class)) {
    let is_kept = |c: &char| !matches!(c, '\u{ad}' | '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}');
    let mut run = String::new();
    for chunk in text.split_ascii_whitespace() {
        if chunk.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            found(chunk, Class::Letter);
            continue;
        }
        let folded: String;
        let chunk = if chunk.is_ascii() {
            chunk
        } else {
            // `™` would decompose into letters and join the word before it.
            folded = chunk.replace(['™', '℠'], " ").chars().filter(is_kept).nfkc().collect();
            &folded
        };
        let mut current = Class::Gap;
        for (at, c) in chunk.char_indices() {
            if c == ','
                && current == Class::Digit
                && chunk[at + 1..].bytes().take_while(u8::is_ascii_digit).count() == 3
            {
                continue;
            }
            let class = classify(c);
            if class != current && !run.is_empty() {
                found(&run, current);
                run.clear();
            }
            current = class;
            if class != Class::Gap {
                run.push(c);
            }
        }
        if !run.is_empty() {
            found(&run, current);
            run.clear();
        }
    }
}

fn classify(c: char) -> Class {
    match c {
        'a'..='z' | 'A'..='Z' => Class::Letter,
        '0'..='9' => Class::Digit,
        '\0'..='\x7f' => Class::Gap,
        _ if !c.is_alphanumeric() && !is_combining_mark(c) => Class::Gap,
        // Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul, whose words take particles without a space.
        '\u{e00}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}'
        | '\u{20000}'..='\u{3ffff}' => Class::Unspaced,
        _ if c.is_numeric() => Class::Digit,
        _ => Class::Letter,
    }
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
    }
}
