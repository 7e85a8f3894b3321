//! Tells tables of data from tables that lay out a page, and reads their cells.

use reigner_blocks::Cell;
use reigner_sdk::Result;
use scraper::ElementRef;

use crate::page::{heading_level, listed, number};
use crate::text;
use crate::view::View;

/// A cell with more text than this, in a table with no headers, is a column of the page.
const MAX_VALUE_BYTES: usize = 2_000;
/// As in browsers.
const MAX_COLSPAN: usize = 1_000;

/// The shown children of `parent` that have one of the space-separated `names`.
pub fn children<'a>(parent: ElementRef<'a>, names: &str, view: &View) -> Vec<ElementRef<'a>> {
    parent
        .child_elements()
        .filter(|child| listed(names, child.value().name()) && view.shows(*child))
        .collect()
}

/// The cells of a table of data, and how many rows are marked as its header. `None` is a table that is to be read as
/// running text.
pub fn data(table: ElementRef, view: &View) -> Result<Option<(Vec<Vec<Cell>>, usize)>> {
    // Each row's cells, and how many rows its group has left: no cell spans beyond them.
    let mut rows = Vec::new();
    for group in ["thead", "tbody", "tfoot"].into_iter().flat_map(|name| children(table, name, view)) {
        let group = children(group, "tr", view);
        rows.extend(
            group.iter().enumerate().map(|(at, row)| (children(*row, "td th", view), group.len() - at)),
        );
    }
    let cells = || rows.iter().flat_map(|(cells, _)| cells);
    let has_headers = cells().any(|cell| cell.value().name() == "th");
    let is_grid = rows.len() > 1 && rows.iter().any(|(cells, _)| cells.len() > 1);
    if !is_grid || (!has_headers && !cells().all(|cell| is_value(*cell))) {
        return Ok(None);
    }
    let read = |cell: &ElementRef, left: usize| {
        let rows = number(*cell, "rowspan").map_or(1, |rows| if rows == 0 { left } else { rows.min(left) });
        let columns = number(*cell, "colspan").unwrap_or(1).min(MAX_COLSPAN);
        Ok(Cell { text: text::inside(*cell, view)?, columns, rows })
    };
    let is_th = |cell: &ElementRef| cell.value().name() == "th";
    let is_blank = |cell: &ElementRef| cell.text().all(|text| text.trim().is_empty());
    // A row's own label is often a `th` too, so a row of headings has one beyond its first column.
    let is_header = |cells: &[ElementRef]| {
        cells.iter().all(|cell| is_th(cell) || is_blank(cell)) && cells.iter().skip(1).any(is_th)
    };
    let in_thead =
        children(table, "thead", view).into_iter().map(|head| children(head, "tr", view).len()).sum();
    let header_rows = rows.iter().take_while(|(cells, _)| is_header(cells)).count().max(in_thead);
    let grid = rows.iter().map(|(cells, left)| cells.iter().map(|cell| read(cell, *left)).collect());
    let grid: Vec<Vec<Cell>> = grid.collect::<Result<_>>()?;
    // Mail sets one column of text between empty cells, for its margins.
    let has_pair = |row: &Vec<Cell>| row.iter().filter(|cell| !cell.text.trim().is_empty()).count() > 1;
    Ok((has_headers || grid.iter().any(has_pair)).then_some((grid, header_rows)))
}

/// Whether `cell` would lose nothing by being written on one line.
pub fn is_value(cell: ElementRef) -> bool {
    let is_structure =
        |element: ElementRef| element.value().name() == "table" || heading_level(element).is_some();
    !cell.descendent_elements().any(is_structure)
        && cell.text().map(|text| text.trim().len()).sum::<usize>() <= MAX_VALUE_BYTES
}
