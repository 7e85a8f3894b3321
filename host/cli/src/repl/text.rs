//! Styled text that is safe to print, and wraps by its width on a terminal.

use std::ops::Range;

use console::{Style, measure_text_width as width_of};
use textwrap::WordSeparator;
use unicode_segmentation::UnicodeSegmentation;

use crate::output::inert;

/// Styles are kept apart from the characters until a row is cut, so none runs on into a border or a margin.
#[derive(Clone, Default)]
pub struct Text {
    plain: String,
    runs: Vec<(Range<usize>, Style)>,
}

impl Text {
    pub fn new(text: &str, style: &Style) -> Self {
        Self::default().and(text, style)
    }

    pub fn plain(text: &str) -> Self {
        Self::new(text, &Style::new())
    }

    /// The only way in, so every character has been through [`printable`].
    pub fn push(&mut self, text: &str, style: &Style) {
        let start = self.plain.len();
        self.plain += &printable(text);
        self.runs.push((start..self.plain.len(), style.clone()));
    }

    pub fn and(mut self, text: &str, style: &Style) -> Self {
        self.push(text, style);
        self
    }

    pub fn as_str(&self) -> &str {
        &self.plain
    }

    pub fn wrap(&self, width: usize) -> Vec<String> {
        let paint = |row: Range<usize>| -> String {
            let end = row.start + self.plain[row.clone()].trim_end().len();
            let first = self.runs.partition_point(|(run, _)| run.end <= row.start);
            let runs = self.runs[first..].iter().take_while(|(run, _)| run.start < end);
            runs.map(|(run, style)| (&self.plain[run.start.max(row.start)..run.end.min(end)], style))
                .filter(|(piece, _)| !piece.is_empty())
                .map(|(piece, style)| style.apply_to(piece).to_string())
                .collect()
        };
        rows(self.plain.trim_end(), width).into_iter().map(paint).collect()
    }

    /// Wraps with `lead`, which is trusted, before the first row, and as many spaces before the others.
    pub fn hang(&self, lead: &str, width: usize) -> Vec<String> {
        let indent = " ".repeat(width_of(lead));
        let rows = self.wrap(width.saturating_sub(indent.len())).into_iter().enumerate();
        rows.map(|(index, row)| format!("{}{row}", if index == 0 { lead } else { &indent })).collect()
    }
}

/// [`inert`] `text` with no tabs, whose width would depend on their column.
pub fn printable(text: &str) -> String {
    inert(text).replace('\t', "    ")
}

/// Where `text` breaks into rows of `width` columns. A row keeps its trailing spaces, which may overhang.
pub fn rows(text: &str, width: usize) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let mut at = 0;
    for line in text.split('\n') {
        let mut start = at;
        let mut used = 0;
        for word in WordSeparator::new().find_words(line) {
            let fits = width_of(word.word) <= width;
            let pieces = if fits { vec![word.word] } else { word.word.graphemes(true).collect() };
            for piece in pieces {
                if used > 0 && used + width_of(piece) > width {
                    rows.push(start..at);
                    start = at;
                    used = 0;
                }
                at += piece.len();
                used += width_of(piece);
            }
            at += word.whitespace.len();
            used += word.whitespace.len();
        }
        rows.push(start..at);
        at += 1;
    }
    rows
}
