//! Turns text into the keys that a question and a sentence are compared by.

use std::collections::BTreeSet;

use frostem::Stemmer;
use reigner_core::year::is_year;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Script {
    Letters,
    Digits,
    /// Chinese characters, katakana and Hangul: a word is about two of them.
    Syllables,
    /// In Japanese, mostly grammar.
    Hiragana,
    /// Thai, Lao, Burmese and Khmer: alphabets with no spaces between words.
    Unspaced,
}

/// A run of characters of one script.
pub struct Token {
    pub text: String,
    pub script: Script,
    /// Nothing separates it from the token before, as in `3M`.
    pub attached: bool,
}

impl Script {
    pub fn of(c: char) -> Option<Self> {
        match c {
            _ if c.is_numeric() => Some(Self::Digits),
            _ if !c.is_alphabetic() && !is_combining_mark(c) => None,
            '\u{3040}'..='\u{309f}' => Some(Self::Hiragana),
            '\u{3005}' | '\u{30a0}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{3ffff}' => {
                Some(Self::Syllables)
            }
            '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => Some(Self::Unspaced),
            _ => Some(Self::Letters),
        }
    }

    /// How many characters make a key, where words cannot be told apart.
    pub fn gram(self) -> Option<usize> {
        match self {
            Self::Letters | Self::Digits => None,
            Self::Syllables | Self::Hiragana => Some(2),
            Self::Unspaced => Some(4),
        }
    }
}

pub fn tokens(text: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut previous = None;
    for c in text.nfkc() {
        let script = Script::of(c);
        match (script, tokens.last_mut()) {
            (Some(_), Some(token)) if script == previous => token.text.push(c),
            (Some(script), _) => tokens.push(Token { text: c.into(), script, attached: previous.is_some() }),
            // `C++` and `F#` are not the letters that they start with.
            (None, Some(token))
                if previous == Some(Script::Letters) && "+#".contains(c) && token.text.len() == 1 =>
            {
                token.text.push(c);
            }
            (None, _) => {}
        }
        previous = script;
    }
    tokens
}

/// The text of each token, in lower case.
pub fn lower_case(text: &str) -> Vec<String> {
    tokens(text).iter().map(|token| token.text.to_lowercase()).collect()
}

/// The stem, without the accents that people leave out when they type.
pub fn key(word: &str, stemmer: Stemmer) -> String {
    stemmer.stem(&word.to_lowercase()).nfd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).collect()
}

/// The keys of `text` in order, and then those of its hyphenated words. A script without spaces gives every short run of its characters.
pub fn keys(text: &str, stemmer: Stemmer) -> Vec<String> {
    let mut keys = Vec::new();
    for token in tokens(text) {
        match token.script.gram() {
            None => keys.push(key(&token.text, stemmer)),
            Some(gram) => {
                let chars: Vec<char> = token.text.chars().collect();
                keys.extend((1..=gram).flat_map(|size| chars.windows(size).map(String::from_iter)));
            }
        }
    }
    // "Wi-Fi" is also typed "wifi".
    let hyphenated =
        text.split(|c: char| !c.is_alphabetic() && c != '-').filter_map(|word| word.split_once('-'));
    keys.extend(hyphenated.map(|(first, rest)| key(&format!("{first}{rest}"), stemmer)));
    keys
}

/// The years that `text` names, each once. `FY23` is 2023.
pub fn years(text: &str) -> Vec<u16> {
    let tokens = tokens(text);
    let year = |(at, token): (usize, &Token)| {
        let number: u16 = token.text.parse().ok()?;
        let is_short = token.text.len() == 2 && at > 0 && tokens[at - 1].text.eq_ignore_ascii_case("fy");
        if is_short { Some(2000 + number) } else { is_year(&token.text).then_some(number) }
    };
    Vec::from_iter(tokens.iter().enumerate().filter_map(year).collect::<BTreeSet<_>>())
}
