//! Folding a text: taking out the differences that a search for a quote ignores.

use std::ops::Range;

use unicode_normalization::char::decompose_compatible;

use crate::figure::{Spacing, digit, is_spaced_letter, numerals};

/// Opens a stretch of hidden text. Like the marks of struck text, it is not among the words that are quoted.
const HIDDEN: &str = "⟦hidden:";

/// A folded text. It takes about ten times the memory of the original, so fold only a block at a time.
pub(crate) struct Folded<'a> {
    original: &'a str,
    pub text: String,
    /// For each byte of `text`, the character or numeral of the original that it came from.
    from: Vec<(u32, u32)>,
}

impl<'a> Folded<'a> {
    /// These enclose each numeral, so that a plain substring search can only match it whole.
    const OPEN: char = '\u{1}';
    const CLOSE: char = '\u{2}';

    pub fn new(original: &'a str, spacing: Spacing) -> Self {
        let original = &original[..original.floor_char_boundary(u32::MAX as usize)];
        let room = original.len() + original.len() / 8;
        let mut folded = Self { original, text: String::with_capacity(room), from: Vec::with_capacity(room) };
        let mut at = 0;
        for numeral in numerals(original, spacing) {
            folded.push_words(at..numeral.span.start);
            folded.text.push(Self::OPEN);
            folded.text.push_str(&numeral.canonical);
            folded.text.push(Self::CLOSE);
            at = numeral.span.end;
            folded.came_from(numeral.span);
            if let Some(length) = percent_sign(&original[at..]) {
                folded.text.push('%');
                folded.came_from(at..at + length);
                at += length;
            }
        }
        folded.push_words(at..original.len());
        folded
    }

    /// What to search for: the text without the punctuation at its ends, which whoever quotes it may have added.
    pub fn needle(&self) -> &str {
        self.text.trim_matches(['.', ',', ';', '。'])
    }

    /// Where a match in the folded text lies in the original, unless it splits a word there.
    pub fn unfold(&self, hit: Range<usize>) -> Option<Range<usize>> {
        let splits_word = |at: usize| {
            self.original[..at].ends_with(is_spaced_letter)
                && self.original[at..].starts_with(is_spaced_letter)
        };
        let found = self.from[hit.start].0 as usize..self.from[hit.end - 1].1 as usize;
        (!splits_word(found.start) && !splits_word(found.end)).then_some(found)
    }

    fn push_words(&mut self, range: Range<usize>) {
        let words = &self.original[range.clone()];
        let mut label_end = 0;
        for (at, c) in words.char_indices() {
            if c == '⟦' && words[at..].starts_with(HIDDEN) {
                label_end = at + HIDDEN.len();
            }
            if at < label_end || is_ignored(c) {
                continue;
            }
            fold(c, |folded| self.text.push(folded));
            self.came_from(range.start + at..range.start + at + c.len_utf8());
        }
    }

    fn came_from(&mut self, range: Range<usize>) {
        self.from.resize(self.text.len(), (range.start as u32, range.end as u32));
    }
}

/// The folded letters and digits of `text`, without zeros, which folding adds and drops. This is far quicker than
/// folding, and a text that lacks the skeleton of a quote cannot hold the quote.
pub(crate) fn skeleton(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for c in text.split(HIDDEN).flat_map(str::chars) {
        match c {
            'a'..='z' | '1'..='9' => kept.push(c),
            'A'..='Z' => kept.push(c.to_ascii_lowercase()),
            '\0'..='\x7f' => {}
            _ => fold(digit(c).and_then(|value| char::from_digit(value, 10)).unwrap_or(c), |folded| {
                if folded.is_alphanumeric() && folded != '0' {
                    kept.push(folded);
                }
            }),
        }
    }
    kept
}

fn fold(c: char, mut push: impl FnMut(char)) {
    if c.is_ascii() {
        return push(c.to_ascii_lowercase());
    }
    decompose_compatible(c, |part| {
        for lower in part.to_lowercase().filter(|_| !is_ignored(part)) {
            push(if lower == 'ς' { 'σ' } else { lower });
        }
    });
}

/// The length of the percent sign that follows a numeral, however it is spelled, with any bracket before it.
fn percent_sign(after: &str) -> Option<usize> {
    let rest = after.strip_prefix(')').unwrap_or(after).trim_start_matches([' ', '\u{a0}', '\u{202f}']);
    let is_there = |sign: &&str| {
        rest.get(..sign.len()).is_some_and(|head| head.eq_ignore_ascii_case(sign))
            && (*sign == "%" || !rest[sign.len()..].starts_with(is_spaced_letter))
    };
    ["%", "percent", "per cent"].into_iter().find(is_there).map(|sign| after.len() - rest.len() + sign.len())
}

fn is_ignored(c: char) -> bool {
    if c.is_ascii_alphanumeric() {
        return false;
    }
    let is_quote =
        matches!(c, '\'' | '"' | '´' | '«' | '»' | '‹' | '›' | 'ʼ' | '′' | '″' | '\u{2018}'..='\u{201f}');
    let is_dash = matches!(c, '-' | '−' | '\u{2010}'..='\u{2015}');
    let is_markdown = matches!(c, '*' | '_' | '`' | '\\' | '|' | '>' | '#' | '^' | '~' | '⟦' | '⟧');
    let is_invisible = matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    c.is_whitespace() || c.is_control() || is_quote || is_dash || is_markdown || is_invisible
}
