//! The cells that a citation's value is in, as the reader is shown them.

use std::ops::Range;

use reigner_core::evidence::Original;
use reigner_core::marks::{self, Mark};
use reigner_core::table::Cell;

/// How many rows on each side of a cited cell are compared with a claim.
pub(crate) const REACH: usize = 500;

/// The cell that holds `places`. A value that takes in a row's label and its figures is shown as those figures.
pub(crate) fn at(original: &Original, places: &[Range<usize>]) -> Option<Cell> {
    let start = places.first()?.start;
    let grid = original.map.table_at(start)?.grid(&original.text, start, REACH);
    let mut touched = Vec::new();
    for (row, own) in grid.rows.iter().enumerate() {
        let is_touched =
            |at: &Range<usize>| places.iter().any(|place| at.start < place.end && place.start < at.end);
        let cells = own.cells.iter().enumerate().filter(|(_, (at, text))| !text.is_empty() && is_touched(at));
        touched.extend(cells.map(|(column, (_, text))| {
            (row, column, own.labels.contains(text) && column < own.labels.len())
        }));
    }
    let has_data = touched.iter().any(|(.., is_label)| !is_label);
    touched.retain(|(.., is_label)| !has_data || !is_label);
    // The labels of several rows and columns would no longer say which figure is which.
    let is_one_line =
        touched.iter().all(|it| it.0 == touched[0].0) || touched.iter().all(|it| it.1 == touched[0].1);
    merged(touched.into_iter().filter(|_| is_one_line).map(|(row, column, _)| grid.cell(row, column)))
}

/// The mark of the table row at `offset`, if its first cell is struck out as a whole, which withdraws the row. A hidden
/// first cell does not, since its whole column may be hidden.
pub(crate) fn row_mark(original: &Original, offset: usize) -> Option<Mark> {
    let row = original.map.table_at(offset)?.row_at(&original.text, offset)?;
    let (_, label) = row.cells().next()?;
    let is_whole = |(part, mark): &(Range<usize>, Mark)| *mark == Mark::Struck && part.len() == label.len();
    marks::in_line(label).into_iter().find(is_whole).map(|(_, mark)| mark)
}

/// Several cells of one row or column as one: "Sales · 2024; 2023 · millions: 410; 52".
pub(crate) fn merged(cells: impl Iterator<Item = Cell>) -> Option<Cell> {
    cells.reduce(|mut all, next| {
        let add = |list: &mut String, item: &str| {
            let is_new = list.split("; ").all(|known| known != item);
            if is_new {
                *list += &format!("; {item}");
            }
            is_new
        };
        if add(&mut all.row, &next.row) | add(&mut all.column, &next.column) {
            all.text += &format!("; {}", next.text);
        }
        // A percentage beside amounts has its own sign, and does not take their scale away.
        if next.unit.as_deref() != Some("%") {
            all.scale = all.scale.filter(|scale| next.scale == Some(*scale));
        }
        all.unit = all.unit.take().filter(|unit| next.unit.as_ref() == Some(unit));
        if all.section != next.section {
            all.section.clear();
        }
        all
    })
}
