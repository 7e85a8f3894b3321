//! Finds the Markdown tables in a text, and works out whatever their loader did not state.

use std::ops::Range;

use serde::Deserialize;

use super::measure::is_year;
use super::{Measure, Row, Scale, Table, is_figure, lines};
use crate::source_map::Span;

const MAX_HEADER_ROWS: usize = 6;
/// How far a caption or a note may stand from its table, in lines that are not blank.
const LINES_ABOVE: usize = 6;
const LINES_BELOW: usize = 2;
/// A longer line is a paragraph, of which only the last sentence can introduce a table. In bytes.
const LONGEST_CAPTION: usize = 200;

/// What a loader may send as `table` in the locator of a table's first block.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Stated {
    header_rows: Option<usize>,
    caption: Option<String>,
    scale: Option<Scale>,
    unit: Option<String>,
}

/// Every table of `text`, in order. `spans` say where its pages are.
pub fn find(text: &str, spans: &[Span]) -> Vec<Table> {
    let places = places(text);
    let span_at = |offset: usize| spans.get(spans.partition_point(|span| span.end <= offset));
    let mut tables: Vec<Table> = Vec::with_capacity(places.len());
    for (index, place) in places.iter().enumerate() {
        let span = span_at(place.start);
        let stated = span.and_then(|span| span.stated_table.clone()).unwrap_or_default();
        let mut table = Table { start: place.start, end: place.end, ..Table::default() };
        table.header_rows = stated.header_rows.unwrap_or_else(|| header_rows(&table, text));

        let is_on_page = |row: &Row| span_at(row.start).map(|it| it.page) == span.map(|it| it.page);
        let previous = tables.last();
        let gap_above = previous.map_or(0, |table| table.end)..place.start;
        let above: Vec<&str> =
            lines_upward(text, gap_above).take_while(is_on_page).take(LINES_ABOVE).map(plain).collect();
        let gap_below = place.end..places.get(index + 1).map_or(text.len(), |next| next.start);
        let below = lines(text, gap_below).filter(|row| !row.line.trim().is_empty());
        let below: Vec<&str> = below.take_while(is_on_page).take(LINES_BELOW).map(plain).collect();

        table.caption = stated.caption.or_else(|| caption(&above, &below).map(str::to_owned));
        table.note = note(&table, text, &above, &below).map(str::to_owned);
        table.measure = Measure { scale: stated.scale, unit: stated.unit }.or(table
            .note
            .as_deref()
            .map(Measure::stated_in)
            .unwrap_or_default());
        if let Some(previous) =
            previous.filter(|previous| above.is_empty() && has_header_of(&table, previous, text))
        {
            table.caption = table.caption.or_else(|| previous.caption.clone());
            table.note = table.note.or_else(|| previous.note.clone());
            table.measure = table.measure.or(previous.measure.clone());
        }
        tables.push(table);
    }
    tables
}

/// Whether `block` holds more rows of the table that `text` ends with.
pub fn continues(text: &str, block: &str) -> bool {
    let is_row = |line: &str| line.starts_with('|');
    let has_rule = lines(block, 0..block.len()).nth(1).is_some_and(Row::is_rule);
    text.lines().next_back().is_some_and(is_row) && is_row(block) && !has_rule
}

fn places(text: &str) -> Vec<Range<usize>> {
    let mut places: Vec<Range<usize>> = Vec::new();
    let mut lines = lines(text, 0..text.len()).peekable();
    let mut is_in_code = false;
    let mut is_in_table = false;
    while let Some(row) = lines.next() {
        let end = row.start + row.line.len();
        is_in_code ^= row.line.trim_start().starts_with("```");
        if is_in_code || !row.line.contains('|') {
            is_in_table = false;
        } else if !row.is_rule() && lines.peek().is_some_and(|next| next.is_rule()) {
            is_in_table = true;
            places.push(row.start..end);
        } else if let Some(place) = places.last_mut().filter(|_| is_in_table) {
            place.end = end;
        }
    }
    places
}

/// Markdown has one header row. The rows below it are headings too if it leaves columns without a name of their own,
/// and they have no figures, in a table that has some.
fn header_rows(table: &Table, text: &str) -> usize {
    let rows: Vec<Vec<&str>> = table.rows(text).take(MAX_HEADER_ROWS + 1).map(Row::texts).collect();
    let has_figure = |row: &Vec<&str>| row.iter().skip(1).any(|cell| is_figure(cell) && !is_year(cell));
    let Some(first_figures) = rows.iter().position(has_figure) else { return 1 };
    let is_unfinished = |count: usize| {
        let columns = Table { header_rows: count, ..table.clone() }.columns(text);
        columns.iter().skip(1).any(Vec::is_empty) || columns.windows(2).any(|pair| pair[0] == pair[1])
    };
    let names_columns = |row: &Vec<&str>| row.iter().skip(1).any(|cell| !cell.is_empty() && *cell != row[0]);
    (1..first_figures)
        .find(|count| !is_unfinished(*count) || !names_columns(&rows[*count]))
        .unwrap_or(first_figures)
        .max(1)
}

fn lines_upward(text: &str, range: Range<usize>) -> impl Iterator<Item = Row<'_>> {
    let mut start = range.end + 1;
    let rows = text[range].rsplit('\n').map(move |line| {
        start -= line.len() + 1;
        Row { start, line }
    });
    rows.filter(|row| !row.line.trim().is_empty())
}

/// A line without the marks of a heading, or the last sentence of a paragraph.
fn plain(row: Row<'_>) -> &str {
    let line = row.line.trim_start_matches(['#', '*']).trim_end_matches('*').trim();
    if line.len() <= LONGEST_CAPTION { line } else { line.rsplit(". ").next().unwrap_or(line) }
}

/// `above` has the nearest line first.
fn caption<'a>(above: &[&'a str], below: &[&'a str]) -> Option<&'a str> {
    let is_numbered = |line: &&str| {
        let mut words = line.split_whitespace();
        words.next().is_some_and(|word| word.eq_ignore_ascii_case("table"))
            && words.next().is_some_and(|word| word.contains(char::is_numeric))
    };
    let is_title = |line: &&str| line.len() <= LONGEST_CAPTION && !line.ends_with('.');
    let above = || above.iter().copied();
    above()
        .take(3)
        .chain(below.first().copied())
        .find(is_numbered)
        .or_else(|| above().find(|line| !line.starts_with('(')).filter(is_title))
}

/// The words that give the table's scale, or else its unit.
fn note<'a>(table: &Table, text: &'a str, above: &[&'a str], below: &[&'a str]) -> Option<&'a str> {
    // A heading over only some of the columns speaks for those alone.
    let in_header = table.rows(text).take(table.header_rows + 1).filter_map(|row| {
        let cells = row.texts();
        let mut others = cells.iter().skip(1).filter(|cell| !cell.is_empty());
        let shared = others.next().filter(|first| others.all(|cell| cell == *first) && cells.len() > 2);
        let is_header = row.start < table.header(text).end;
        let corner = cells.first().filter(|_| is_header || cells.iter().skip(1).all(|cell| cell.is_empty()));
        corner.into_iter().chain(shared).copied().find(|cell| Measure::stated_in(cell).scale.is_some())
    });
    let around = || above.iter().chain(below).copied().filter(|line| line.len() <= 2 * LONGEST_CAPTION);
    let is_bracketed = |line: &&str| line.starts_with('(') && line.ends_with(')');
    in_header
        .chain(around().filter(|line| Measure::stated_in(line).scale.is_some()))
        .chain(around().filter(is_bracketed).filter(|line| Measure::stated_in(line).unit.is_some()))
        .next()
}

fn has_header_of(table: &Table, other: &Table, text: &str) -> bool {
    table.columns(text) == other.columns(text)
}
