//! Reads a table's cells with their spans.

use std::collections::HashMap;

use reigner_blocks::Cell;
use reigner_package::Element;
use reigner_sdk::Result;

use crate::body::{Item, Place, Reader, shown};

impl Reader<'_> {
    pub fn table(&mut self, table: &Element, place: Place) -> Result<Vec<Item>> {
        let rows = shown(table, &["tr"]).into_iter().filter(|row| row.at("trPr/del").is_none());
        let rows: Vec<_> = rows.map(|row| (row, shown(row, &["tc"]))).collect();
        // A lone cell is a frame around running text.
        if let [(_, cells)] = &rows[..]
            && let [cell] = cells[..]
        {
            return self.items(cell, place);
        }
        let mut grid: Vec<Vec<Cell>> = Vec::new();
        // By first column and width, where in `grid` each cell that reaches the row above is.
        let mut above: HashMap<(usize, usize), (usize, usize)> = HashMap::new();
        for (row, cells) in rows {
            let mut column = row.count("trPr/gridBefore").unwrap_or(0);
            let (mut line, mut reaching) = (Vec::new(), HashMap::new());
            if column > 0 {
                line.push(Cell { text: String::new(), columns: column, rows: 1 });
            }
            for cell in cells.into_iter().filter(|cell| cell.at("tcPr/cellDel").is_none()) {
                let (text, columns) = (self.flat(cell)?, cell.count("tcPr/gridSpan").unwrap_or(1).max(1));
                let continues =
                    cell.at("tcPr/vMerge").is_some_and(|merge| merge.attr("val") != Some("restart"));
                if let Some(&(y, x)) = above.get(&(column, columns)).filter(|_| continues && text.is_empty())
                {
                    grid[y][x].rows += 1;
                    reaching.insert((column, columns), (y, x));
                } else {
                    reaching.insert((column, columns), (grid.len(), line.len()));
                    line.push(Cell { text, columns, rows: 1 });
                }
                column = column.saturating_add(columns);
            }
            grid.push(line);
            above = reaching;
        }
        let text = if place == Place::Page { reigner_blocks::table(grid)? } else { nested(&grid) };
        Ok(if text.is_empty() { Vec::new() } else { vec![Item::Text(text)] })
    }
}

/// A table inside a cell, as in `a, 1; b, 2`.
fn nested(grid: &[Vec<Cell>]) -> String {
    let rows = grid.iter().filter(|row| row.iter().any(|cell| !cell.text.is_empty()));
    rows.map(|row| row.iter().map(|cell| &*cell.text).collect::<Vec<_>>().join(", "))
        .collect::<Vec<_>>()
        .join("; ")
}
