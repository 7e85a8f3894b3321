//! Gives each passage what a reader needs beside it: its page's opening, and its tables' captions and headers.

use std::ops::Range;

use reigner_core::search::HitTable;
use reigner_core::source_map::SourceMap;
use reigner_core::table::Table;

use super::{Cut, LONGEST, tables_in};
use crate::index::{Excerpt, Passage};

/// The most that is shown of a page's opening, and of the lines from a table's caption down to the table, in bytes.
const LONGEST_LEAD: usize = 400;
/// How much white space an excerpt keeps at its end.
const LONGEST_SPACE: usize = 16;
/// How many enclosing headings a passage keeps.
const MOST_HEADINGS: usize = 4;
/// In characters.
const LONGEST_HEADING: usize = 120;

/// A text, and the place of each byte at which an excerpt of it may start.
pub struct Context<'a> {
    text: &'a str,
    map: &'a SourceMap,
    cuts: &'a [Cut<'a>],
    /// Sorted.
    places: Vec<Place>,
}

#[derive(Clone, Copy)]
struct Place {
    byte: usize,
    /// In characters.
    offset: usize,
    line: usize,
}

impl<'a> Context<'a> {
    pub fn new(text: &'a str, map: &'a SourceMap, cuts: &'a [Cut<'a>]) -> Self {
        let of_tables =
            map.tables.iter().flat_map(|table| [caption_start(text, map, table), table.start, table.end]);
        let mut bytes: Vec<usize> = cuts.iter().map(|cut| cut.range.start).chain(of_tables).collect();
        bytes.sort_unstable();
        let mut place = Place { byte: 0, offset: 0, line: 1 };
        let advance = |byte: usize| {
            let passed = &text[place.byte..byte];
            place.offset += passed.chars().count();
            place.line += passed.matches('\n').count();
            place.byte = byte;
            place
        };
        Self { text, map, cuts, places: bytes.into_iter().map(advance).collect() }
    }

    /// `cut` is one of those that this was made with.
    pub fn passage(&self, cut: &Cut) -> Passage {
        let tables = tables_in(self.map, cut.range.clone());
        let leads = self.opening(cut).into_iter().chain(self.table_lead(cut));
        Passage {
            body: self.excerpt(cut.range.clone()),
            leads: leads.map(|lead| self.excerpt(lead)).collect(),
            headings: innermost(&cut.span.headings),
            tables: tables.iter().map(|table| self.describe(table)).collect(),
            starts_inside: self.is_inside_block(cut.range.start),
            ends_inside: self.is_inside_block(cut.range.end),
        }
    }

    /// What comes before `cut` of the caption and the header of its first table.
    pub fn table_lead(&self, cut: &Cut) -> Option<Range<usize>> {
        let table = tables_in(self.map, cut.range.clone()).first()?;
        let end = self.shorten(table.header(self.text), LONGEST).end.min(cut.range.start);
        Some(caption_start(self.text, self.map, table)..end).filter(|lead| !lead.is_empty())
    }

    /// The start of the page, down to its first table.
    fn opening(&self, cut: &Cut) -> Option<Range<usize>> {
        let page = cut.span.page?;
        let before = &self.cuts[..self.cuts.partition_point(|other| other.range.start < cut.range.start)];
        let first = before.iter().rev().take_while(|other| other.span.page == Some(page)).last()?;
        let above = first.range.start..cut.range.start;
        let end = tables_in(self.map, above.clone()).first().map_or(above.end, |table| table.start);
        Some(self.shorten(above.start..end.max(above.start), LONGEST_LEAD)).filter(|lead| !lead.is_empty())
    }

    /// At most `longest` bytes from the start of `range`, in whole lines if one fits.
    fn shorten(&self, range: Range<usize>, longest: usize) -> Range<usize> {
        let part = &self.text[range.clone()];
        let mut kept = &part[..part.floor_char_boundary(longest)];
        if kept.len() < part.len() {
            kept = &kept[..kept.rfind('\n').or_else(|| kept.rfind(' ')).unwrap_or(kept.len())];
        }
        range.start..range.start + kept.trim_end().len()
    }

    fn describe(&self, table: &Table) -> (HitTable, Range<usize>) {
        let start = self.place(table.start);
        let end = self.place(table.end);
        let mut described = HitTable::default();
        described.line = start.line;
        described.last_line = end.line;
        described.header_rows = table.header_rows;
        described.headings = self.map.span_at(table.start).map(|span| innermost(&span.headings));
        described.caption.clone_from(&table.caption);
        described.measure = table.measure.clone();
        described.note.clone_from(&table.note);
        (described, start.offset..end.offset)
    }

    /// Whether there is text on both sides of `byte`, with no blank line between.
    fn is_inside_block(&self, byte: usize) -> bool {
        let start = self.text[..byte].trim_end().len();
        let end = self.text.len() - self.text[byte..].trim_start().len();
        start > 0 && end < self.text.len() && self.text[start..end].matches('\n').count() < 2
    }

    fn excerpt(&self, range: Range<usize>) -> Excerpt {
        let Place { offset, line, .. } = self.place(range.start);
        let after = self.text[range.end..].bytes();
        let space = after.take(LONGEST_SPACE).take_while(u8::is_ascii_whitespace).count();
        Excerpt { text: self.text[range.start..range.end + space].to_owned(), offset, line }
    }

    fn place(&self, byte: usize) -> Place {
        self.places[self.places.partition_point(|place| place.byte < byte)]
    }
}

/// Where the line with the table's caption or note starts, if that is close above it. Else where the table does.
fn caption_start(text: &str, map: &SourceMap, table: &Table) -> usize {
    let nearby = text.ceil_char_boundary(table.start.saturating_sub(LONGEST_LEAD));
    let from = tables_in(map, nearby..table.start).last().map_or(nearby, |previous| previous.end);
    let above = &text[from..table.start];
    let page = |byte: usize| map.span_at(byte).map(|span| span.page);
    let line_start = |words: &String| {
        let at = above.rfind(words).filter(|at| page(from + at) == page(table.start))?;
        Some(from + above[..at].rfind('\n').map_or(if from == 0 { 0 } else { at }, |end| end + 1))
    };
    table.caption.iter().chain(&table.note).filter_map(line_start).min().unwrap_or(table.start)
}

fn innermost(headings: &[String]) -> Vec<String> {
    let kept = &headings[headings.len().saturating_sub(MOST_HEADINGS)..];
    kept.iter().map(|heading| heading.chars().take(LONGEST_HEADING).collect()).collect()
}
