//! Tools for reading a text by its byte offsets.

use std::ops::Range;

use regex::Regex;

/// A set of a text's bytes.
#[derive(Default)]
pub(crate) struct ByteSet(Vec<bool>);

impl ByteSet {
    pub fn new(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        let mut members = vec![false; text.len()];
        for range in ranges {
            members[range].fill(true);
        }
        Self(members)
    }

    pub fn covers(&self, range: &Range<usize>) -> bool {
        self.0.get(range.clone()).is_some_and(|members| !members.contains(&false))
    }
}

/// Up to `reach` bytes of `text` before `offset`.
pub(crate) fn preceding(text: &str, offset: usize, reach: usize) -> &str {
    &text[text.ceil_char_boundary(offset.saturating_sub(reach))..offset]
}

/// Up to `reach` bytes of `text` from `offset`.
pub(crate) fn following(text: &str, offset: usize, reach: usize) -> &str {
    &text[offset..text.floor_char_boundary(offset + reach)]
}

/// `place`, widened by up to `reach` bytes of `text` on each side.
pub(crate) fn widened(text: &str, place: &Range<usize>, reach: usize) -> Range<usize> {
    text.ceil_char_boundary(place.start.saturating_sub(reach))..text.floor_char_boundary(place.end + reach)
}

/// Compiles one of this crate's own patterns. `\b` is ASCII's, so that it also falls between a digit and CJK text.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("the checker's patterns are constants, and valid")
}
