//! Judges which rows are a table's header, and where in a sheet or a CSV file another table starts.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::Row;
use crate::marks::unmarked;

/// How many rows are looked at to judge a table's shape.
pub const SAMPLE: usize = 50;
pub const MAX_HEADER_ROWS: usize = 6;

/// How many of a table's first rows lie above its header: those that reach at most half way across the usual row,
/// and those that are one cell.
pub fn titles(sample: &[Row]) -> usize {
    let used: Vec<u32> = columns(sample).into_iter().collect();
    let reach = |row: &Row| used.partition_point(|column| *column <= row.last_column());
    let full_rows = || sample.iter().filter(|row| !row.is_lone());
    let mut reaches: Vec<usize> = full_rows().map(reach).collect();
    reaches.sort_unstable();
    let Some(&usual) = reaches.get(reaches.len().saturating_sub(1) / 2) else { return 0 };
    let first_column = full_rows().filter_map(|row| row.columns().next()).min();
    let is_title = |pair: &&[Row]| {
        let [row, next] = pair else { return false };
        if row.is_one_merged_cell {
            // A heading over some of the columns is part of the header.
            return row.columns().next() <= first_column || !next.follows(row) || next.is_lone();
        }
        reach(row) * 2 <= usual || (row.is_lone() && usual > 2)
    };
    sample.windows(2).take_while(is_title).count()
}

/// How many of `rows` are the header: those that the file has `marked`, and any that add to the headings above
/// them. It is 0 if neither shows, and then the host judges.
pub fn depth(rows: &[&[&str]], marked: usize) -> usize {
    let first_amounts = (1..rows.len()).find(|at| has_amount(rows[*at])).unwrap_or(0);
    let mut depth = marked.max(1);
    // The last row is never a heading.
    while depth + 1 < rows.len() {
        let [upper, lower] = [rows[depth - 1], rows[depth]];
        let is_divided = |at: usize| {
            let is_merged = !upper[at].is_empty() && upper[at] == upper[at - 1];
            is_merged && lower[at] != lower[at - 1] && !lower[at].is_empty() && !lower[at - 1].is_empty()
        };
        // A row of data has a label of its own.
        let has_no_label = lower[0].is_empty() || lower[0] == upper[0];
        let is_above_amounts = depth < first_amounts;
        let is_heading = if (1..upper.len()).any(is_divided) {
            let names_first_column = upper[0].is_empty() || (is_divided(1) && upper.len() > 2);
            has_no_label || (names_first_column && is_above_amounts)
        } else {
            // Such as a row of units.
            has_no_label && is_above_amounts
        };
        if !is_heading {
            break;
        }
        depth += 1;
    }
    if depth > 1 { depth } else { marked }
}

/// Fills in the headings of `upper` where a merge was lost, as in a CSV file: `2024, , 2025, ` over `Plan, Actual, Plan,
/// Actual`. It takes labels that repeat in `lower` to show that an empty cell belongs to the heading on its left.
pub fn spread(upper: &mut [&str], lower: &[&str]) {
    let starts: Vec<usize> = (0..upper.len()).filter(|at| !upper[*at].is_empty()).collect();
    let group = |start: usize| {
        let is_inside = |at: &usize| upper[*at].is_empty() && !lower[*at].is_empty();
        start..start + 1 + (start + 1..upper.len()).take_while(is_inside).count()
    };
    let groups: Vec<_> = starts.into_iter().map(group).filter(|group| group.len() > 1).collect();
    let repeats = groups.windows(2).any(|pair| lower[pair[0].clone()] == lower[pair[1].clone()]);
    if repeats && !has_amount(lower) {
        for group in groups.into_iter().filter(|group| !lower[group.start].is_empty()) {
            let heading = upper[group.start];
            upper[group].fill(heading);
        }
    }
}

/// Whether the rows `below` an empty row start another table. `above` has the first rows of the current one.
///
/// Empty rows often only space a table out, and a row such as `washers, sold out` looks like a header. So a row of
/// labels is not enough: something else must show that the table has changed.
pub fn starts_a_table(above: &[Row], below: &[Row]) -> bool {
    let title_rows = below.iter().take_while(|row| row.is_lone()).count();
    let Some(run @ [header, second, ..]) = below[title_rows..].chunk_by(|a, b| b.follows(a)).next() else {
        return false;
    };
    // Years are headings, unless more of them stand below.
    let is_value = |(column, text): &(u32, Cow<str>)| {
        is_figure(text) && (!is_year(text) || cell(second, *column).is_none_or(is_year))
    };
    if header.cells.iter().any(is_value)
        || header.cells.len() + 1 < columns(run).len()
        || above.iter().filter(|row| !row.is_lone()).count() < 2
    {
        return false;
    }
    let Some((old_header, old_body)) = above[titles(above)..].split_first() else { return false };
    let has_merged_heading = header.has_repeat() && !second.has_amount();
    let body = &run[if has_merged_heading && run.len() > 2 { 2 } else { 1 }..];
    let first = &body[0];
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
    let has_title = title_rows > 0 && old_body.iter().all(|row| !row.is_lone());
    let labels: BTreeSet<&str> = header.cells.iter().map(|(_, text)| text.trim()).collect();
    (has_title && has_figure(first) && (has_merged_heading || labels.len() == header.cells.len()))
        || header.columns().any(|column| turns_to_figures(column, old_body, body))
}

/// Whether `run` starts with a column that is not used `above`, or lacks one that all of `old_body` fills.
fn has_other_columns(above: &[Row], old_body: &[Row], run: &[Row]) -> bool {
    let old = columns(above);
    let new = columns(run);
    let fills = |row: &Row, column: u32| cell(row, column).is_some();
    let full_rows = || old_body.iter().filter(|row| !row.is_lone());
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

pub fn columns(rows: &[Row]) -> BTreeSet<u32> {
    rows.iter().flat_map(Row::columns).collect()
}

pub fn cell<'a>(row: &'a Row, column: u32) -> Option<&'a str> {
    let index = row.cells.binary_search_by_key(&column, |(at, _)| *at).ok()?;
    Some(row.cells[index].1.trim())
}

fn shares_a_cell(row: &Row, other: &Row) -> bool {
    row.cells.iter().any(|(column, text)| cell(other, *column) == Some(text.trim()))
}

fn has_figure(row: &Row) -> bool {
    row.cells.iter().any(|(_, text)| is_figure(text))
}

/// Whether any of `cells` is a figure that is neither a year nor a scale such as `£'000`.
pub fn has_amount(cells: &[&str]) -> bool {
    let is_scale = |text: &str| text.trim_matches(|c: char| !c.is_numeric()) == "000";
    cells.iter().any(|text| is_figure(text) && !is_year(text) && !is_scale(text))
}

/// Whether `text` is a number with no word, or a formula that stands for one.
pub fn is_figure(text: &str) -> bool {
    let text = unmarked(text);
    text.starts_with('=') || (text.contains(char::is_numeric) && !text.contains(char::is_alphabetic))
}

pub fn is_year(text: &str) -> bool {
    unmarked(text).trim().parse().is_ok_and(|year: u16| (1900..2100).contains(&year))
}
