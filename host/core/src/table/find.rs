//! Finds the Markdown tables in a text, and works out whatever their loader did not state.

use std::ops::Range;

use serde::Deserialize;

use super::measure::is_only_measure;
use super::{Measure, Row, Scale, Table, is_amount, is_blank, lines};
use crate::source_map::Span;
use crate::year::has_year;

const MAX_HEADER_ROWS: usize = 6;
/// How far a caption or a note may stand from its table, in lines that are not blank.
const LINES_ABOVE: usize = 6;
const LINES_BELOW: usize = 2;
/// How many lines at the top of a page may state a scale for all of its tables.
const TOP_LINES: usize = 8;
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
    let mut tables: Vec<Table> = Vec::with_capacity(places.len());
    let mut page_notes = PageNotes::default();
    for (index, place) in places.iter().enumerate() {
        let span = span_at(spans, place.start);
        let page = page_of(span);
        let stated = span.and_then(|span| span.stated_table.clone()).unwrap_or_default();
        let mut table = Table { start: place.start, end: place.end, ..Table::default() };
        table.header_rows = stated.header_rows.unwrap_or_else(|| header_rows(&table, text));

        let gap_above = tables.last().map_or(0, |previous| previous.end)..place.start;
        let gap_below = place.end..places.get(index + 1).map_or(text.len(), |next| next.start);
        let above = neighbours(lines_upward(text, gap_above), spans, page, LINES_ABOVE);
        let below = neighbours(lines(text, gap_below.clone()), spans, page, LINES_BELOW);
        table.caption = stated.caption.or_else(|| caption(&above, &below).map(str::to_owned));

        // A note that stands just above the next table belongs to that one.
        let is_next_far = index + 1 == places.len()
            || lines(text, gap_below).filter(|row| !row.line.is_empty()).nth(2 * LINES_BELOW).is_some();
        let notes_below = if is_next_far { &below[..] } else { &[] };
        let is_first_on_page = page_notes.page != Some(page);
        let of_page = page_notes.for_table(text, spans, page, place.start);
        table.note = note(&table, text, &above, notes_below).or(of_page).map(str::to_owned);
        let noted = table.note.as_deref().map(Measure::stated_in).unwrap_or_default();
        table.measure = Measure { scale: stated.scale, unit: stated.unit }.or(noted);

        // A table goes on from the last if no line parts them, other than a page's running header.
        if let Some(previous) = tables.last()
            && above.len() <= usize::from(is_first_on_page)
            && page_of(span_at(spans, previous.start)).sheet == page.sheet
            && table.columns(text) == previous.columns(text)
        {
            carry_over(previous, &mut table);
        }
        tables.push(table);
    }
    tables
}

/// Remembers the note at the top of a page for the later tables of that page.
#[derive(Default)]
struct PageNotes<'a> {
    /// The page of the latest table.
    page: Option<Page<'a>>,
    /// Its note, if that is for all of its tables.
    shared: Option<&'a str>,
}

impl<'a> PageNotes<'a> {
    /// The note at the top of `page`, if it applies to the table at `offset`. Tables must be asked about in order.
    fn for_table(&mut self, text: &'a str, spans: &[Span], page: Page<'a>, offset: usize) -> Option<&'a str> {
        if self.page == Some(page) {
            return self.shared;
        }
        let note = note_of_page(text, spans, offset);
        // It may be for the first table alone, unless it says otherwise or is a running header.
        let shared = note.filter(|note| is_for_all(note) || is_running_header(text, spans, offset, note));
        *self = Self { page: Some(page), shared };
        note
    }
}

/// The first `most` of `rows` that are on `page` and can speak for a table. A comment on one cell cannot.
fn neighbours<'a>(
    rows: impl Iterator<Item = Row<'a>>,
    spans: &[Span],
    page: Page,
    most: usize,
) -> Vec<&'a str> {
    rows.filter(|row| !row.line.trim().is_empty())
        .take_while(|row| page_of(span_at(spans, row.start)) == page)
        .filter(|row| span_at(spans, row.start).is_none_or(|span| !span.locator.contains_key("annotation")))
        .take(most)
        .map(plain)
        .collect()
}

/// Gives `table`, which goes on from `previous`, what it does not state itself.
fn carry_over(previous: &Table, table: &mut Table) {
    table.caption = table.caption.take().or_else(|| previous.caption.clone());
    table.note = table.note.take().or_else(|| previous.note.clone());
    table.measure = table.measure.clone().or(previous.measure.clone());
}

fn span_at(spans: &[Span], offset: usize) -> Option<&Span> {
    spans.get(spans.partition_point(|span| span.end <= offset))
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

/// Markdown has one header row. In a table of figures, the rows between it and the first figure are headings too if
/// they have no label, give years or units, or name columns that have no name of their own yet.
fn header_rows(table: &Table, text: &str) -> usize {
    let rows: Vec<Row> = table.rows(text).take(2 * MAX_HEADER_ROWS).collect();
    let has_data = |row: &Row| row.cells().skip(1).any(|(_, cell)| is_amount(cell) || is_blank(cell));
    let Some(first_data) = rows.iter().skip(1).position(has_data) else { return 1 };
    let mut count = 1;
    for (at, row) in rows.iter().enumerate().take(MAX_HEADER_ROWS.min(first_data + 1)).skip(1) {
        if row.section().is_some() {
            continue;
        }
        let cells = row.texts();
        let columns = Table { header_rows: count, ..table.clone() }.columns(text);
        let is_unfinished =
            columns.iter().skip(1).any(Vec::is_empty) || columns.windows(2).any(|pair| pair[0] == pair[1]);
        let has_label = cells.first().is_some_and(|label| {
            !label.is_empty()
                && !is_only_measure(label)
                && columns.first().is_none_or(|it| !it.contains(label))
        });
        let is_heading = |cell: &&str| cell.is_empty() || has_year(cell) || is_only_measure(cell);
        let are_years_again = columns.iter().flatten().any(|heading| has_year(heading))
            && cells.iter().any(|cell| has_year(cell));
        // One year in a row is data.
        let has_one_year = cells.iter().filter(|cell| has_year(cell)).count() == 1;
        if has_label
            && !is_unfinished
            && (are_years_again || has_one_year || !cells.iter().skip(1).all(is_heading))
        {
            break;
        }
        count = at + 1;
    }
    count
}

fn lines_upward(text: &str, range: Range<usize>) -> impl Iterator<Item = Row<'_>> {
    let mut start = range.end + 1;
    text[range].rsplit('\n').map(move |line| {
        start -= line.len() + 1;
        Row { start, line }
    })
}

/// A line without the marks of a heading, or the last sentence of a paragraph.
fn plain(row: Row<'_>) -> &str {
    let line = row.line.trim_start_matches(['#', '*']).trim_end_matches('*').trim();
    if line.len() <= LONGEST_CAPTION {
        return line;
    }
    // The stop of "U.S. dollars" ends no sentence.
    let starts = line.rmatch_indices(". ").map(|(at, _)| at + 2);
    let mut starts =
        starts.filter(|at| line[*at..].starts_with(char::is_uppercase) && !line[..*at].ends_with(".S. "));
    &line[starts.next().unwrap_or(0)..]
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
    let has_scale = |words: &&str| Measure::stated_in(words).scale.is_some();
    let header_end = table.header(text).end;
    // A heading over only some of the columns speaks for those alone, unless it is a note that stands by itself.
    let in_header = table.rows(text).take(table.header_rows + 1).filter_map(|row| {
        let cells = row.texts();
        let mut others: Vec<&str> = cells.iter().skip(1).copied().filter(|cell| !cell.is_empty()).collect();
        let is_everywhere = others.len() > 1 && others.len() + 1 == cells.len();
        others.dedup();
        let is_note = |cell: &str| {
            cell.starts_with('(') && cell.ends_with(')') || cell.to_lowercase().starts_with("in ")
        };
        let shared = others.first().filter(|cell| others.len() == 1 && (is_everywhere || is_note(cell)));
        let corner = cells.first().filter(|_| row.start < header_end || row.section().is_some());
        corner.into_iter().chain(shared).copied().find(has_scale)
    });
    let around = || above.iter().chain(below).copied().filter(|line| line.len() <= 2 * LONGEST_CAPTION);
    let is_bracketed = |line: &&str| line.starts_with('(') && line.ends_with(')');
    in_header
        .chain(above.iter().copied().filter(|line| line.len() <= 4 * LONGEST_CAPTION).filter(has_scale))
        .chain(below.iter().copied().filter(|line| line.len() <= LONGEST_CAPTION).filter(has_scale))
        .chain(around().filter(is_bracketed).filter(|line| Measure::stated_in(line).unit.is_some()))
        .next()
}

/// A page of a document, or a sheet of a workbook.
#[derive(Clone, Copy, PartialEq)]
struct Page<'a> {
    number: Option<u32>,
    sheet: Option<&'a str>,
}

fn page_of(span: Option<&Span>) -> Page<'_> {
    Page {
        number: span.and_then(|span| span.page),
        sheet: span.and_then(|span| span.locator.get("sheet")?.as_str()),
    }
}

/// A scale that the first lines of the page that holds `offset` state. A line that leads up to one table is not that.
fn note_of_page<'a>(text: &'a str, spans: &[Span], offset: usize) -> Option<&'a str> {
    let before = &spans[..spans.partition_point(|span| span.start <= offset)];
    let on_page = before.iter().rev().take_while(|span| page_of(Some(span)) == page_of(before.last()));
    let top = on_page.last().map_or(0, |span| span.start);
    let rows = lines(text, top..offset).filter(|row| !row.line.trim().is_empty());
    let mut lines = rows.take(TOP_LINES).map(plain).filter(|line| line.len() <= LONGEST_CAPTION);
    lines.find(|line| !line.ends_with(':') && Measure::stated_in(line).scale.is_some())
}

/// Whether the page before or after the one that holds `offset` starts with `note` too.
fn is_running_header(text: &str, spans: &[Span], offset: usize, note: &str) -> bool {
    let (before, after) = spans.split_at(spans.partition_point(|span| span.start <= offset));
    let Some(page) = before.last().and_then(|span| span.page) else { return false };
    let is_elsewhere = |span: &&Span| span.page != Some(page);
    let previous = before.iter().rev().find(is_elsewhere);
    let next = after
        .iter()
        .skip_while(|span| !is_elsewhere(span))
        .take_while(|span| span.page == page.checked_add(1));
    let mut ends = previous.into_iter().chain(next.last()).map(|span| span.end);
    ends.any(|end| note_of_page(text, spans, end) == Some(note))
}

fn is_for_all(note: &str) -> bool {
    let note = note.to_lowercase();
    note.split(|c: char| !c.is_alphabetic())
        .any(|word| matches!(word, "all" | "unless" | "tabular" | "columnar"))
}
