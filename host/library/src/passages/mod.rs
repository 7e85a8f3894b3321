//! Cuts a text into passages: at blocks where it can, else at lines, sentences, words or characters.
//!
//! A table that fits is never cut, and a larger one is cut between its rows.

mod context;
mod snippet;
#[cfg(test)]
mod tests;

use std::ops::Range;

use reigner_core::source_map::{SourceMap, Span};
use reigner_core::table::Table;
use unicode_segmentation::UnicodeSegmentation;

pub use self::context::Context;
pub use self::snippet::{ROOM, show};

/// The longest passage, in bytes, but for a table and for a page's header and footer.
const LONGEST: usize = 1500;
/// The longest table, or row of a longer table, that is kept in one passage.
const LONGEST_TABLE: usize = 5000;
/// A shorter passage takes a whole table that follows it. On a page it also takes a new heading, since loaders guess
/// at headings there.
const SHORT: usize = 600;
/// What a page starts or ends with is no passage by itself if it is this short: it is a header, a footer or a number.
const MARGINAL: usize = 120;

/// Where one passage lies in its text.
#[derive(Debug)]
pub struct Cut<'a> {
    /// In bytes.
    pub range: Range<usize>,
    /// The block that gives it its page and its headings.
    pub span: &'a Span,
}

/// The map of an extractor's text, which has no map of its own. With no `spans`, one covers it all.
pub fn map_of(text: &str, spans: Option<Vec<Span>>) -> SourceMap {
    SourceMap::new(text, spans.unwrap_or_else(|| vec![Span { end: text.len(), ..Span::default() }]))
}

pub fn cut<'a>(text: &str, map: &'a SourceMap) -> Vec<Cut<'a>> {
    let mut cuts: Vec<Cut> = Vec::new();
    // A passage that holds only headings so far belongs with what follows.
    let mut only_headings = false;
    pieces(text, map, &mut |range, span| {
        let is_heading = text[range.clone()].lines().all(|line| line.starts_with('#') || line.is_empty());
        let is_table = map.table_at(range.start).is_some_and(|table| (table.start..table.end) == range);
        let takes = |last: &&mut Cut| {
            let is_short = last.range.len() < SHORT;
            last.span.page == span.page
                && (range.end - last.range.start <= LONGEST || (is_short && is_table))
                && (last.span.headings == span.headings || only_headings || (is_short && span.page.is_some()))
        };
        if let Some(last) = cuts.last_mut().filter(takes) {
            last.range.end = range.end;
            if only_headings {
                last.span = span;
            }
            only_headings &= is_heading;
        } else {
            cuts.push(Cut { range, span });
            only_headings = is_heading;
        }
    });
    finish_pages(text, map, cuts)
}

/// Gives `take` each piece of the text that is not to be cut further, and its block.
fn pieces<'a>(text: &str, map: &'a SourceMap, take: &mut dyn FnMut(Range<usize>, &'a Span)) {
    let mut start = 0;
    for span in &map.spans {
        let take = &mut |range| take(range, span);
        start = start.max(span.start);
        while start < span.end {
            let next = tables_in(map, start..span.end).first();
            let end = match next {
                Some(table) if table.start == start && table.end - start <= LONGEST_TABLE => {
                    take(start..table.end);
                    table.end
                }
                Some(table) if table.start <= start => {
                    let end = table.end.min(span.end);
                    split_rows(text, start..end, take);
                    end
                }
                _ => {
                    let end = next.map_or(span.end, |table| table.start);
                    split(text, start..end, 0, take);
                    end
                }
            };
            start = end;
        }
    }
}

/// The tables that `range` has any part of.
fn tables_in(map: &SourceMap, range: Range<usize>) -> &[Table] {
    let from_first = &map.tables[map.tables.partition_point(|table| table.end <= range.start)..];
    &from_first[..from_first.partition_point(|table| table.start < range.end)]
}

fn split_rows(text: &str, range: Range<usize>, take: &mut dyn FnMut(Range<usize>)) {
    let mut start = range.start;
    for line in text[range].split_inclusive('\n') {
        match line.trim_end().len() {
            length @ 1..=LONGEST_TABLE => take(start..start + length),
            length => split(text, start..start + length, 0, take),
        }
        start += line.len();
    }
}

/// Gives `range` to `take` in pieces that each fit a passage, cut at the coarsest boundary that `depth` allows.
fn split(text: &str, range: Range<usize>, depth: u8, take: &mut dyn FnMut(Range<usize>)) {
    let part = text[range.clone()].trim_end();
    let start = range.start + part.len() - part.trim_start_matches(['\n', '\r']).len();
    let part = part.trim_start_matches(['\n', '\r']);
    if part.len() <= LONGEST {
        if !part.is_empty() {
            take(start..start + part.len());
        }
        return;
    }
    let pieces: Box<dyn Iterator<Item = &str>> = match depth {
        0 => Box::new(part.split_inclusive("\n\n")),
        1 => Box::new(part.split_inclusive('\n')),
        2 => Box::new(part.split_sentence_bounds()),
        3 => Box::new(part.split_inclusive([' ', '\t', '，', '、', '；'])),
        _ => Box::new(part.split_inclusive(|_| true)),
    };
    let mut at = start;
    for piece in pieces {
        split(text, at..at + piece.len(), depth + 1, take);
        at += piece.len();
    }
}

/// Joins each page's header and footer to its text, and drops a page that has only its number.
fn finish_pages<'a>(text: &str, map: &'a SourceMap, cuts: Vec<Cut<'a>>) -> Vec<Cut<'a>> {
    let last_page = cuts.iter().filter_map(|cut| cut.span.page).max().unwrap_or(0);
    let mut finished = Vec::with_capacity(cuts.len());
    for page in cuts.chunk_by(|a, b| a.span.page.is_some() && a.span.page == b.span.page) {
        let mut ranges: Vec<Range<usize>> = page.iter().map(|cut| cut.range.clone()).collect();
        if ranges.len() > 1 && ranges[0].len() <= MARGINAL {
            ranges[1].start = ranges[0].start;
            ranges.remove(0);
        }
        if let [.., before, last] = &mut ranges[..]
            && last.len() <= MARGINAL
        {
            before.end = last.end;
            ranges.pop();
        }
        let first = page[0].span;
        for range in ranges {
            if first.page.is_none() {
                finished.push(Cut { range, span: first });
            } else if cuts.len() == 1 || !is_page_number(&text[range.clone()], first, last_page) {
                // Its first lines may still be under the last heading of the page before.
                let span = map.span_at(range.start.midpoint(range.end)).unwrap_or(first);
                finished.push(Cut { range, span });
            }
        }
    }
    finished
}

/// Whether `text` is no more than `7`, `- vii -` or `Page 7 of 9`.
fn is_page_number(text: &str, span: &Span, last_page: u32) -> bool {
    let text = text.trim_matches(|c: char| c.is_whitespace() || "#-–—".contains(c));
    let is_part = |word: &str| {
        span.page_label.as_deref() == Some(word)
            || word.parse().is_ok_and(|number: u32| number <= last_page)
            || ["page", "of", "/"].iter().any(|known| word.eq_ignore_ascii_case(known))
    };
    text.split_whitespace().enumerate().all(|(at, word)| at < 4 && is_part(word))
}
