//! Parts the tables that stand side by side on a sheet.
//!
//! An empty column alone does not part them, since statements space their years with one. What lies to its right must
//! be able to stand alone.

use std::collections::BTreeSet;

use crate::header::{self, SAMPLE, is_figure, is_year};
use crate::{Area, Row, Sheet};

/// Each table of a band costs a pass over the band's rows.
const MAX_ABREAST: usize = 32;

/// Areas that cover all of `sheet`, in reading order, and in none of which two tables are side by side.
pub fn regions(sheet: &Sheet) -> Vec<Area> {
    let across = |top, bottom| Area { top, left: 0, bottom, right: u32::MAX };
    let numbers: Vec<u32> = sheet.cells.keys().copied().collect();
    // Runs of rows with no empty row between them.
    let mut bands =
        numbers.chunk_by(|a, b| a + 1 == *b).map(|run| across(run[0], run[run.len() - 1])).peekable();
    let mut regions = Vec::new();
    let mut first_free = 0;
    while let Some(band) = bands.next() {
        let cuts = cuts(sheet, band);
        if cuts.is_empty() {
            continue;
        }
        // Titles above, and rows below an empty one, belong to these tables unless they reach from one to another.
        let stays_apart = |row: u32| {
            let is_filled = |column: u32| !sheet.text((row, column)).is_empty();
            !cuts.iter().any(|cut| is_filled(cut - 1) && !is_defined_edge(sheet, band, *cut))
        };
        let above = sheet.rows(across(first_free, band.top)).filter(|row| row.number <= band.top.into());
        let is_title = |row: &Row| row.is_lone() || is_spread(row, &cuts);
        let last_other = above.filter(|row| !is_title(row)).last();
        let top = last_other.map_or(first_free, |row| row.number as u32);
        let mut bottom = band.bottom;
        while let Some(next) = bands.next_if(|next| (next.top..=next.bottom).all(stays_apart)) {
            bottom = next.bottom;
        }

        if first_free < top {
            regions.push(across(first_free, top - 1));
        }
        let lefts = [0].into_iter().chain(cuts.iter().copied());
        let rights = cuts.iter().map(|cut| cut - 1).chain([u32::MAX]);
        regions.extend(lefts.zip(rights).map(|(left, right)| Area { top, left, bottom, right }));
        let Some(next) = bottom.checked_add(1) else { return regions };
        first_free = next;
    }
    regions.push(across(first_free, u32::MAX));
    regions
}

/// Whether no two cells of `row` lie in the same table.
fn is_spread(row: &Row, cuts: &[u32]) -> bool {
    let tables: BTreeSet<usize> =
        row.columns().map(|column| cuts.partition_point(|cut| *cut <= column)).collect();
    tables.len() == row.cells.len()
}

/// The first column of each table in `band` but the leftmost.
fn cuts(sheet: &Sheet, band: Area) -> Vec<u32> {
    let rows = sheet.rows(band).filter(|row| !row.is_lone());
    let used: BTreeSet<u32> = rows.flat_map(|row| row.columns().collect::<Vec<_>>()).collect();
    let used = Vec::from_iter(used);
    let mut cuts = Vec::new();
    let mut left = band.left;
    for group in
        used.chunk_by(|a, b| a + 1 == *b && !is_defined_edge(sheet, band, *b)).skip(1).take(MAX_ABREAST)
    {
        let right = Area { left: group[0], right: group[group.len() - 1], ..band };
        let before = Area { left, right: right.left - 1, ..band };
        if is_defined_edge(sheet, band, right.left) || stand_alone(sheet, before, right) {
            cuts.push(right.left);
            left = right.left;
        }
    }
    cuts
}

/// Whether the file defines a table in `band` that starts at `column`, and another to its left.
fn is_defined_edge(sheet: &Sheet, band: Area, column: u32) -> bool {
    let in_band = || sheet.tables.iter().filter(|table| table.top <= band.bottom && band.top <= table.bottom);
    in_band().any(|table| table.left == column)
        && in_band().any(|table| table.right < column)
        && !in_band().any(|table| table.left < column && column <= table.right)
}

/// Whether `left` and `right` are both tables, and `right` has labels of its own or rows that `left` lacks.
fn stand_alone(sheet: &Sheet, left: Area, right: Area) -> bool {
    let full_rows = |area| sheet.rows(area).filter(|row| row.cells.len() > 1 && !row.is_lone());
    let left_rows: Vec<Row> = full_rows(left).take(SAMPLE).collect();
    let right_rows: Vec<Row> = full_rows(right).take(SAMPLE).collect();
    let ([left_header, _, ..], [right_header, body @ ..]) = (&left_rows[..], &right_rows[..]) else {
        return false;
    };
    if body.is_empty() {
        return false;
    }
    let first_cells: Vec<&str> = body.iter().filter_map(|row| header::cell(row, right.left)).collect();
    let has_labels = first_cells.iter().filter(|text| is_label(text)).count() * 3 > body.len() * 2;
    let starts_alike = left_header.cells[0].1 == right_header.cells[0].1;
    let is_empty_on_left = |row: &&Row| {
        let at = (row.number - 1) as u32;
        sheet.rows(Area { top: at, bottom: at, ..left }).all(|row| row.cells.is_empty())
    };
    // A total is often the last row, with no label.
    let has_own_rows = body.iter().skip(1).filter(is_empty_on_left).count() > 1;
    has_labels || starts_alike || has_own_rows
}

/// Whether `text` could name a row: words, a year or a date. A dash or a tick is a value.
fn is_label(text: &str) -> bool {
    let is_date = ['-', '/'].iter().any(|separator| text.split(*separator).count() == 3);
    let starts_with_word = text.starts_with(char::is_alphabetic);
    if is_figure(text) { is_year(text) || is_date } else { starts_with_word || is_date }
}
