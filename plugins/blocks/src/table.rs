//! Writes tables as Markdown, with each row on one line and each value under its heading.

use std::collections::HashSet;
use std::ops::Range;

use reigner_sdk::{Failure, Result};

use crate::one_line;

/// Spans let a small file describe a vast grid.
const MAX_COLUMNS: usize = 16_384;
const MAX_GRID: usize = 10_000_000;
/// A merged cell's text is repeated in each place that it covers, unless it is longer than this.
const MAX_REPEATED_BYTES: usize = 200;

/// A cell as a document gives it: the places that it covers are not listed again.
pub struct Cell {
    pub text: String,
    pub columns: usize,
    pub rows: usize,
}

/// A cell with text, and where it lies.
struct Placed {
    text: String,
    columns: Range<usize>,
    rows: Range<usize>,
}

/// One line of a Markdown table.
pub fn table_row<'a>(cells: impl IntoIterator<Item = &'a str>) -> String {
    let mut line = "|".to_owned();
    for cell in cells {
        line.push(' ');
        for (index, word) in cell.split_whitespace().enumerate() {
            if index > 0 {
                line.push(' ');
            }
            // A bar would shift the later values, and an escape would show in quotes. The full-width bar does neither.
            line.extend(word.chars().map(|ch| if ch == '|' { '｜' } else { ch }));
        }
        line.push_str(" |");
    }
    line
}

/// A whole table, with its first row as the header. Rows and columns that are only spacing are left out.
pub fn table(rows: Vec<Vec<Cell>>) -> Result<String> {
    let height = rows.len();
    let cells = join_affixes(place(rows)?);
    let columns = needed_columns(&cells);
    if height.saturating_mul(columns.len()) > MAX_GRID {
        return Err(too_large());
    }
    let mut grid = vec![vec![""; columns.len()]; height];
    let mut starts_a_cell = vec![false; height];
    for row in cells.chunk_by(|a, b| a.rows.start == b.rows.start) {
        for cell in row {
            let [first, end] =
                [cell.columns.start, cell.columns.end].map(|at| columns.partition_point(|c| *c < at));
            starts_a_cell[cell.rows.start] = true;
            grid[cell.rows.start][first] = &cell.text;
            let is_title = row.len() == 1 && first == 0 && cell.rows.len() == 1;
            if !is_title && cell.text.len() <= MAX_REPEATED_BYTES {
                grid[cell.rows.clone()].iter_mut().for_each(|line| line[first..end].fill(&cell.text));
            }
        }
    }
    let kept = grid.into_iter().zip(starts_a_cell).filter(|(_, kept)| *kept);
    let mut lines: Vec<String> = kept.map(|(line, _)| table_row(line)).collect();
    if lines.len() > 1 {
        lines.insert(1, table_row(columns.iter().map(|_| "---")));
    }
    Ok(lines.join("\n"))
}

fn too_large() -> Failure {
    Failure::InvalidInput(format!(
        "it has a table of more than {MAX_COLUMNS} columns or {MAX_GRID} cells. Split the table."
    ))
}

/// Gives each cell the next place in its row that no cell from above covers.
fn place(rows: Vec<Vec<Cell>>) -> Result<Vec<Placed>> {
    let height = rows.len();
    let mut placed = Vec::new();
    let mut free_from_row: Vec<usize> = Vec::new();
    for (row, cells) in rows.into_iter().enumerate() {
        let mut column = 0;
        for cell in cells {
            while free_from_row.get(column).is_some_and(|free| *free > row) {
                column += 1;
            }
            let columns = column..column.saturating_add(cell.columns.max(1));
            if columns.end > MAX_COLUMNS {
                return Err(too_large());
            }
            let rows = row..row.saturating_add(cell.rows.max(1)).min(height);
            free_from_row.resize(free_from_row.len().max(columns.end), 0);
            free_from_row[columns.clone()].fill(rows.end);
            column = columns.end;
            if !cell.text.trim().is_empty() {
                placed.push(Placed { text: one_line(&cell.text), columns, rows });
            }
        }
    }
    Ok(placed)
}

/// Financial statements align figures by giving `$`, `)` and `%` cells of their own. This puts each back on
/// its figure, unless its column also holds other text, as a column of units does.
fn join_affixes(cells: Vec<Placed>) -> Vec<Placed> {
    let only = |cell: &Placed, signs: &str| cell.text.chars().all(|c| c == ' ' || signs.contains(c));
    let (before, after) = ("$€£¥₹(", ")%");
    let is_figure = |cell: &Placed| cell.text.contains(|c: char| c.is_ascii_digit()) || only(cell, "-–—");
    let with_text: HashSet<Range<usize>> = cells
        .iter()
        .filter(|cell| !only(cell, before) && !only(cell, after))
        .map(|cell| cell.columns.clone())
        .collect();
    let is_affix = |cell: &Placed, signs| only(cell, signs) && !with_text.contains(&cell.columns);
    let mut joined: Vec<Placed> = Vec::with_capacity(cells.len());
    for cell in cells {
        match joined.last_mut().filter(|last| last.rows == cell.rows) {
            Some(last) if is_affix(last, before) && is_figure(&cell) => {
                last.text.push_str(&cell.text);
                last.columns = cell.columns;
            }
            Some(last) if is_affix(&cell, after) && is_figure(last) => last.text.push_str(&cell.text),
            _ => joined.push(cell),
        }
    }
    joined
}

/// The fewest columns such that every cell covers one, in order.
fn needed_columns(cells: &[Placed]) -> Vec<usize> {
    let mut spans: Vec<&Range<usize>> = cells.iter().map(|cell| &cell.columns).collect();
    spans.sort_unstable_by_key(|span| span.end);
    let mut columns: Vec<usize> = Vec::new();
    for span in spans {
        if columns.last().is_none_or(|last| *last < span.start) {
            columns.push(span.end - 1);
        }
    }
    columns
}
