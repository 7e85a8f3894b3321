//! A block's text, with the places on the page of its parts.

use reigner_sdk::{Block, json};

use crate::glyph::is_unspaced;
use crate::hyphens::Spelling;
use crate::lines::{Line, MARKS, SOFT_HYPHEN};
use crate::page::{Rect, View};

/// The width and the height of a page, in the numbers of the locator's `boxes`.
const PAGE_SIZE: f32 = 10_000.0;

#[derive(Clone, Default)]
pub struct Located {
    pub text: String,
    /// The byte at which each printed line or cell starts, and where it is.
    pub boxes: Vec<(usize, Rect)>,
    /// The bytes at which each doubtful word starts and ends.
    pub doubtful: Vec<(usize, usize)>,
}

impl Located {
    pub fn push(&mut self, line: &Line) {
        let start = self.text.len();
        self.boxes.push((start, line.place()));
        self.text.push_str(&line.text);
        for word in &line.doubtful {
            for (at, _) in line.text.match_indices(word) {
                let is_part = |ch: char| ch.is_alphanumeric() && !is_unspaced(ch);
                if !line.text[..at].ends_with(is_part) && !line.text[at + word.len()..].starts_with(is_part) {
                    self.doubtful.push((start + at, start + at + word.len()));
                }
            }
        }
    }

    /// Appends the next line of the same sentence.
    pub fn join(&mut self, line: &Line, spelling: &Spelling) {
        // One mark runs on over the end of a line, so that its words can be found together.
        for (open, close) in MARKS {
            if let Some(rest) = line.text.strip_prefix(open).filter(|_| self.text.ends_with(close)) {
                self.text.truncate(self.text.len() - close.len());
                return self.join(&Line { text: rest.to_owned(), ..line.clone() }, spelling);
            }
        }
        let text = &mut self.text;
        if text.ends_with(SOFT_HYPHEN) || spelling.is_soft(text, &line.text) {
            text.pop();
        } else if !text.is_empty() {
            let hyphenated = text
                .strip_suffix(['-', '\u{2010}', '–'])
                .is_some_and(|word| word.ends_with(char::is_alphanumeric));
            let unspaced = text.ends_with(is_unspaced) && line.text.starts_with(is_unspaced);
            if !(hyphenated || unspaced || spelling.korean.has(text, &line.text)) {
                text.push(' ');
            }
        }
        self.push(line);
    }

    pub fn prefix(&mut self, prefix: &str) {
        self.text.insert_str(0, prefix);
        self.boxes.iter_mut().skip(1).for_each(|(start, _)| *start += prefix.len());
        self.doubtful.iter_mut().for_each(|word| *word = (word.0 + prefix.len(), word.1 + prefix.len()));
    }

    /// A soft hyphen that nothing is joined to was printed, so it is an ordinary one.
    pub fn end_line(&mut self) {
        if self.text.ends_with(SOFT_HYPHEN) {
            self.text.pop();
            self.text.push('-');
        }
    }

    pub fn into_block(mut self, view: &View) -> Block {
        self.end_line();
        let mut boxes = String::with_capacity(26 * self.boxes.len());
        for (start, place) in &self.boxes {
            if !boxes.is_empty() {
                boxes.push(',');
            }
            push_number(&mut boxes, *start);
            let Rect { left, top, right, bottom } = view.fractions(place);
            for side in [left, top, right, bottom] {
                boxes.push(' ');
                push_number(&mut boxes, (side.clamp(0.0, 1.0) * PAGE_SIZE) as usize);
            }
        }
        let length = self.text.len();
        let mut block = Block::new(self.text).at("boxes", boxes);
        if view.is_scan() {
            block = block.at("ocr", true);
        }
        if !self.doubtful.is_empty() {
            self.doubtful.iter_mut().for_each(|(_, end)| *end = length.min(*end));
            self.doubtful.sort_unstable();
            self.doubtful.dedup();
            block = block.at("doubtful", json!(self.doubtful));
        }
        block
    }
}

/// A long document has millions of these numbers, and `write!` is several times slower.
fn push_number(text: &mut String, number: usize) {
    if number >= 10 {
        push_number(text, number / 10);
    }
    text.push(char::from(b'0' + (number % 10) as u8));
}
