//! Figures in English words: "sixty days", "two hundred and fifty", "five million".

use crate::figure::{Figure, Numeral, Suffix, opens_with_cents, suffix};

const SMALL: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];

/// The number below a hundred that one word stands for.
pub(crate) fn value_of(word: &str) -> Option<usize> {
    let among = |words: &[&str]| words.iter().position(|known| known.eq_ignore_ascii_case(word));
    among(&SMALL).or_else(|| among(&TENS).map(|at| 20 + 10 * at))
}

pub(crate) fn figures(text: &str) -> Vec<Figure> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(start) = text[at..].find(char::is_alphabetic).map(|skip| at + skip) {
        let Some((value, end)) = below_a_million(text, start) else {
            at = start + word_at(text, start).len();
            continue;
        };
        let Suffix { length, scale, percent } = suffix(&text[end..], false);
        at = end + length;
        let numeral = Numeral { span: start..end, canonical: value.to_string(), decimals: 0 };
        let is_in_cents = opens_with_cents(&text[end..]);
        found.push(Figure {
            span: start..at,
            numeral,
            value: value as f64,
            scale,
            percent,
            currency: false,
            is_in_cents,
        });
    }
    found
}

/// Each of these reads the number that starts at a byte, and returns it with the byte at which it ends.
type Reader = fn(&str, usize) -> Option<(usize, usize)>;

fn below_a_million(text: &str, start: usize) -> Option<(usize, usize)> {
    multiple(text, start, below_a_thousand, "thousand", 1000)
}

fn below_a_thousand(text: &str, start: usize) -> Option<(usize, usize)> {
    multiple(text, start, below_a_hundred, "hundred", 100)
}

/// A `part`, then perhaps `name` and another part: "two hundred and five".
fn multiple(text: &str, start: usize, part: Reader, name: &str, times: usize) -> Option<(usize, usize)> {
    let (count, end) = part(text, start)?;
    let Some(end) = next_word(text, end).filter(|at| word_at(text, *at).eq_ignore_ascii_case(name)) else {
        return Some((count, end));
    };
    let end = end + name.len();
    let rest_start = if text[end..].starts_with(" and ") { end + " and".len() } else { end };
    let (rest, end) = next_word(text, rest_start).and_then(|at| part(text, at)).unwrap_or((0, end));
    Some((count * times + rest, end))
}

fn below_a_hundred(text: &str, start: usize) -> Option<(usize, usize)> {
    let word = word_at(text, start);
    let value = value_of(word)?;
    let end = start + word.len();
    let units = next_word(text, end).filter(|_| value >= 20).and_then(|at| {
        let word = word_at(text, at);
        Some((value + value_of(word).filter(|units| (1..10).contains(units))?, at + word.len()))
    });
    units.or(Some((value, end)))
}

fn next_word(text: &str, end: usize) -> Option<usize> {
    text[end..].starts_with([' ', '-']).then_some(end + 1)
}

fn word_at(text: &str, start: usize) -> &str {
    text[start..].split(|c: char| !c.is_alphabetic()).next().unwrap_or_default()
}
