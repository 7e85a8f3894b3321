//! Judges which row of a sheet or a CSV file is a table's header.

use std::collections::BTreeSet;

use crate::Row;

/// How many rows are looked at to judge a table's shape.
pub const SAMPLE: usize = 50;

/// How many of a table's first rows lie above its header: those that reach at most half way across the usual row.
pub fn titles(sample: &[Row]) -> usize {
    let used: Vec<u32> = columns(sample).into_iter().collect();
    let reach = |row: &Row| used.partition_point(|column| *column <= row.last_column());
    let mut reaches: Vec<usize> = sample.iter().filter(|row| row.cells.len() > 1).map(reach).collect();
    reaches.sort_unstable();
    let Some(&usual) = reaches.get(reaches.len().saturating_sub(1) / 2) else { return 0 };
    sample.iter().take_while(|row| reach(row) * 2 <= usual || (row.cells.len() == 1 && usual > 2)).count()
}

/// Whether the rows `below` an empty row start another table. `above` has the first rows of the current one.
///
/// Empty rows often only space a table out, and a row such as `washers, sold out` looks like a header. So a row of
/// labels is not enough: something else must show that the table has changed.
pub fn starts_a_table(above: &[Row], below: &[Row]) -> bool {
    let title_rows = below.iter().take_while(|row| row.cells.len() == 1).count();
    let Some(run @ [header, first, ..]) = below[title_rows..].chunk_by(|a, b| b.follows(a)).next() else {
        return false;
    };
    if has_figure(header)
        || header.cells.len() + 1 < columns(run).len()
        || above.iter().filter(|row| row.cells.len() > 1).count() < 2
    {
        return false;
    }
    let Some((old_header, old_body)) = above[titles(above)..].split_first() else { return false };
    let body = &run[1..];
    if shares_a_cell(header, old_header) && has_figure(first) {
        return true;
    }
    if has_other_columns(above, old_body, run) {
        return true;
    }
    // A word that is a value elsewhere in its column, such as `n/a`, is a value here too.
    if old_body.iter().chain(body).any(|row| shares_a_cell(header, row)) {
        return false;
    }
    // In a table that labels its groups of rows, one more label is not a title.
    let has_title = title_rows > 0 && old_body.iter().all(|row| row.cells.len() > 1);
    let labels: BTreeSet<&str> = header.cells.iter().map(|(_, text)| text.trim()).collect();
    (has_title && has_figure(first) && labels.len() == header.cells.len())
        || header.columns().any(|column| turns_to_figures(column, old_body, body))
}

/// Whether `run` starts with a column that is not used `above`, or lacks one that all of `old_body` fills.
fn has_other_columns(above: &[Row], old_body: &[Row], run: &[Row]) -> bool {
    let old = columns(above);
    let new = columns(run);
    let fills = |row: &Row, column: u32| cell(row, column).is_some();
    let full_rows = || old_body.iter().filter(|row| row.cells.len() > 1);
    new.difference(&old).any(|column| run.iter().take(2).all(|row| fills(row, *column)))
        || old.difference(&new).any(|column| full_rows().all(|row| fills(row, *column)))
}

/// Whether a column has only words `above`, and only figures `below`.
fn turns_to_figures(column: u32, above: &[Row], below: &[Row]) -> bool {
    let kinds = |rows: &[Row]| -> BTreeSet<bool> {
        rows.iter().filter_map(|row| cell(row, column)).map(is_figure).collect()
    };
    kinds(above) == BTreeSet::from([false]) && kinds(below) == BTreeSet::from([true])
}

fn columns(rows: &[Row]) -> BTreeSet<u32> {
    rows.iter().flat_map(Row::columns).collect()
}

fn cell<'a>(row: &'a Row, column: u32) -> Option<&'a str> {
    let index = row.cells.binary_search_by_key(&column, |(at, _)| *at).ok()?;
    Some(row.cells[index].1.trim())
}

fn shares_a_cell(row: &Row, other: &Row) -> bool {
    row.cells.iter().any(|(column, text)| cell(other, *column) == Some(text.trim()))
}

fn has_figure(row: &Row) -> bool {
    row.cells.iter().any(|(_, text)| is_figure(text))
}

fn is_figure(text: &str) -> bool {
    text.contains(char::is_numeric) && !text.contains(char::is_alphabetic)
}
