//! The part of a table around a cited row, under its header however far away that is.

use std::ops::Range;

use reigner_core::event::Citation;
use reigner_core::evidence::Original;
use reigner_core::table::{Row, Table};
use serde::Serialize;
use serde_json::Value;

use super::screen::Screen;

/// The most rows that are shown on each side of the cited ones, and the most bytes that they may take.
const ROWS: usize = 40;
const ROW_BYTES: usize = 12_000;
/// The most that is shown of the text above the table, where its title and scale are, and of the notes below it.
const TEXT_BYTES: usize = 400;

#[derive(Debug, Serialize)]
pub struct TableExcerpt {
    /// The text just above the table.
    pub before: String,
    pub header: Vec<Vec<String>>,
    /// How many rows are left out between the header and `rows`.
    pub rows_above: usize,
    pub rows: Vec<ExcerptRow>,
    pub rows_below: usize,
    /// The text just below the table, if `rows` reach its end.
    pub after: String,
}

#[derive(Debug, Serialize)]
pub struct ExcerptRow {
    pub cells: Vec<String>,
    /// Only on a row that is quoted: the columns, from 0, that hold the cited value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cited: Option<Vec<usize>>,
}

/// The table whose body has `place`, and where the cited cells are in the document's text.
pub(super) async fn excerpt(
    screen: &Screen<'_>,
    original: &Original,
    place: &Range<usize>,
    citation: &Citation,
) -> Option<(TableExcerpt, Vec<Range<usize>>)> {
    let text = &original.text;
    let table = original.map.table_at(place.start)?;
    let first = table.row_at(text, place.start)?;
    let last = table.row_at(text, place.end.checked_sub(1)?)?;
    let quoted = first.start..last.start + last.line.len();
    let body = table.body(text).next()?.start;
    let start = quoted.start - reach(text[body..quoted.start].split_inclusive('\n').rev(), ROW_BYTES);
    let end = quoted.end + reach(text[quoted.end..table.end].split_inclusive('\n'), ROW_BYTES);
    let lead = table.start - reach(text[..table.start].split_inclusive('\n').rev(), TEXT_BYTES);
    let tail =
        if end == table.end { end + reach(text[end..].split_inclusive('\n'), TEXT_BYTES) } else { end };

    let (top, [lead_at, header_at, body_at]) = screen.around([lead, table.start, body]).await?;
    let (shown, [above, from, to, below, tail_at]) =
        screen.around([start, quoted.start, quoted.end, end, tail]).await?;
    let cited: Vec<_> = rows(text, quoted).map(|row| cited_cells(table, text, row, citation)).collect();
    let mut columns = cited.iter().map(|cells| cells.iter().map(|(column, _)| *column).collect());
    let plain = |row| ExcerptRow { cells: cells(row), cited: None };
    let marked = |row| ExcerptRow { cells: cells(row), cited: Some(columns.next().unwrap_or_default()) };
    let shown_rows = rows(&shown, above..from)
        .map(plain)
        .chain(rows(&shown, from..to).map(marked))
        .chain(rows(&shown, to..below).map(plain))
        .collect();
    let header = Table { start: header_at, end: body_at, ..Table::default() };
    let excerpt = TableExcerpt {
        before: top[lead_at..header_at].trim().to_owned(),
        header: header.rows(&top).map(cells).collect(),
        rows_above: rows(text, body..start).count(),
        rows: shown_rows,
        rows_below: rows(text, end..table.end).count(),
        after: shown[below..tail_at].trim().to_owned(),
    };
    Some((excerpt, cited.into_iter().flatten().map(|(_, place)| place).collect()))
}

/// How many bytes the first of `lines` take, up to [`ROWS`] of them and no more than `most`.
fn reach<'a>(lines: impl Iterator<Item = &'a str>, most: usize) -> usize {
    let totals = lines.take(ROWS).scan(0, |total, line| {
        *total += line.len();
        Some(*total)
    });
    totals.take_while(|total| *total <= most).last().unwrap_or(0)
}

fn rows(text: &str, range: Range<usize>) -> impl Iterator<Item = Row<'_>> {
    let mut next = range.start;
    text[range].split_inclusive('\n').filter_map(move |line| {
        let row = Row { start: next, line: line.trim_end() };
        next += line.len();
        (!row.line.is_empty()).then_some(row)
    })
}

fn cells(row: Row<'_>) -> Vec<String> {
    row.cells().map(|(_, text)| text.replace("\\|", "|")).collect()
}

/// The column and the place of each cell of `row` that holds the citation's value.
fn cited_cells(table: &Table, text: &str, row: Row<'_>, citation: &Citation) -> Vec<(usize, Range<usize>)> {
    let bare = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let values = citation.value.as_array().map_or(std::slice::from_ref(&citation.value), Vec::as_slice);
    let spelled = |value: &Value| value.as_str().map_or_else(|| bare(&value.to_string()), bare);
    let named = citation.cell.iter().map(|cell| bare(&cell.text));
    let wanted: Vec<String> = values.iter().map(spelled).chain(named).filter(|it| !it.is_empty()).collect();
    let matching = row.cells().enumerate().filter(|(_, (_, content))| wanted.contains(&bare(content)));
    let mut found: Vec<_> = matching.map(|(column, (place, _))| (column, place)).collect();
    // Two columns may have the same figure, and the citation says which is meant.
    if let Some(cell) = citation.cell.as_ref().filter(|_| values.len() == 1) {
        let is_meant = |place: &Range<usize>| {
            table.cell_at(text, place.start).is_some_and(|it| it.column == cell.column)
        };
        if found.iter().any(|(_, place)| is_meant(place)) {
            found.retain(|(_, place)| is_meant(place));
        }
    }
    found
}
