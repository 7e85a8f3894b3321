//! The other ways in which people type a word.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A shorter part of a word in camel case, like the `i` of `iPhone`, is not worth finding it by.
const SHORTEST_PART: usize = 3;
/// How many letters of a word in an Indian script stand for its stem.
const STEM_LETTERS: usize = 3;

/// `word` is in lower case.
pub fn unaccented(word: &str) -> String {
    let without_stroke = |c| match c {
        'đ' => 'd',
        'ł' => 'l',
        'ø' => 'o',
        other => other,
    };
    if word.is_ascii() {
        return word.to_owned();
    }
    word.nfd().filter(|c| !is_accent(*c)).map(without_stroke).nfc().collect()
}

/// Whether it is one of the combining accents of Latin, Greek and Cyrillic.
pub fn is_accent(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}')
}

/// `mühle` as `muehle`.
pub fn with_digraphs(word: &str) -> String {
    let digraphs =
        [('ä', "ae"), ('æ', "ae"), ('å', "aa"), ('ö', "oe"), ('ø', "oe"), ('œ', "oe"), ('ü', "ue")];
    digraphs.into_iter().fold(word.to_owned(), |word, (letter, digraph)| word.replace(letter, digraph))
}

/// `AnnualReport` as `Annual Report`, and `HTTPServer` as `HTTP Server`.
pub fn split_camel_case(name: &str) -> String {
    let mut split = String::new();
    for (at, c) in name.char_indices() {
        let starts_word = || name[at..].chars().skip(1).take(2).filter(|c| c.is_lowercase()).count() == 2;
        if c.is_uppercase()
            && (split.ends_with(char::is_lowercase) || split.ends_with(char::is_uppercase) && starts_word())
        {
            split.push(' ');
        }
        split.push(c);
    }
    split
}

/// The parts of a word in camel case, in lower case. Any other word has none.
pub fn camel_case_parts(word: &str) -> Vec<String> {
    let split = split_camel_case(word);
    let parts = split.split(' ').filter(|part| part.len() < word.len() && part.len() >= SHORTEST_PART);
    parts.map(str::to_lowercase).collect()
}

/// `name` with the words that it starts with cut to their initials: `PTO 2024` for `paid-time-off-2024`.
pub fn with_initials(name: &str) -> Option<String> {
    let (words, rest) = name.split_at(name.find(char::is_numeric).unwrap_or(name.len()));
    let initials: String =
        words.split(|c: char| !c.is_alphabetic()).filter_map(|word| word.chars().next()).collect();
    (initials.len() > 1 && initials.is_ascii()).then(|| format!("{} {rest}", initials.to_uppercase()))
}

/// The initials in each word of `text` that joins some with another letter or a sign: `RD` for `R&D` or `RnD`.
pub fn abbreviations(text: &str) -> String {
    let initials = |word: &str| {
        let capitals: String = word.chars().filter(char::is_ascii_uppercase).collect();
        (capitals.len() > 1 && word.len() == capitals.len() + 1).then_some(capitals)
    };
    Vec::from_iter(text.split(|c: char| !c.is_alphabetic() && c != '&').filter_map(initials)).join(" ")
}

/// The first letters of a word in one of the scripts of India and Sri Lanka, without the last one's vowel sign.
///
/// Their languages join many endings to a word, and most have no stemmer.
pub fn indic_prefix(word: &str) -> Option<&str> {
    if !word.starts_with(|c| matches!(c, '\u{900}'..='\u{dff}')) {
        return None;
    }
    let (at, last) = word.char_indices().filter(|(_, c)| !is_combining_mark(*c)).take(STEM_LETTERS).last()?;
    (at > 0).then(|| &word[..at + last.len_utf8()])
}
