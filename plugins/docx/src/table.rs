//! Reads a table's cells with their spans.

use std::collections::HashMap;

use reigner_blocks::{Cell, Stated, table_block};
use reigner_package::Element;
use reigner_sdk::{Block, Result};

use crate::body::{Item, Place, Reader, shown};

pub enum Table {
    Grid(Grid),
    /// A frame around running text, or a table inside a cell or a note.
    Text(Vec<Item>),
}

pub struct Grid {
    rows: Vec<Vec<Cell>>,
    /// How many rows are set to repeat on each page.
    header_rows: usize,
    /// From its properties. The page does not show it.
    title: Option<String>,
}

impl Grid {
    pub fn write(self, caption: Option<String>) -> Result<Vec<Block>> {
        table_block(self.rows, Stated { header_rows: self.header_rows, caption: caption.or(self.title) })
    }
}

impl Reader<'_> {
    pub fn table(&mut self, table: &Element, place: Place) -> Result<Table> {
        let rows = shown(table, &["tr"]).into_iter().filter(|row| row.element.at("trPr/del").is_none());
        let rows: Vec<_> = rows.map(|row| (row, shown(row.element, &["tc"]))).collect();
        if let [(_, cells)] = &rows[..]
            && let [cell] = cells[..]
        {
            return self
                .hiding(cell.is_placeholder, |reader| reader.items(cell.element, place))
                .map(Table::Text);
        }
        let repeats = |row: &Element| row.switch("trPr/tblHeader") == Some(true);
        let header_rows = rows.iter().take_while(|(row, _)| repeats(row.element)).count();
        let mut grid: Vec<Vec<Cell>> = Vec::new();
        // By first column and width, where in `grid` each cell that reaches the row above is.
        let mut above: HashMap<(usize, usize), (usize, usize)> = HashMap::new();
        for (row, cells) in rows {
            let is_hidden = row.is_placeholder || row.element.switch("trPr/hidden") == Some(true);
            let mut column = row.element.count("trPr/gridBefore").unwrap_or(0);
            let mut line: Vec<Cell> = Vec::new();
            let mut reaching = HashMap::new();
            if column > 0 {
                line.push(Cell { text: String::new(), columns: column, rows: 1 });
            }
            for shown in cells.into_iter().filter(|cell| cell.element.at("tcPr/cellDel").is_none()) {
                let cell = shown.element;
                let text = self.hiding(is_hidden || shown.is_placeholder, |reader| reader.flat(cell))?;
                let columns = cell.count("tcPr/gridSpan").unwrap_or(1).max(1);
                let continues = |merge| {
                    text.is_empty() && cell.at(merge).is_some_and(|it| it.attr("val") != Some("restart"))
                };
                if let Some(&(y, x)) = above.get(&(column, columns)).filter(|_| continues("tcPr/vMerge")) {
                    grid[y][x].rows += 1;
                    reaching.insert((column, columns), (y, x));
                } else if let Some(left) = line.last_mut().filter(|_| continues("tcPr/hMerge")) {
                    left.columns = left.columns.saturating_add(columns);
                } else {
                    reaching.insert((column, columns), (grid.len(), line.len()));
                    line.push(Cell { text, columns, rows: 1 });
                }
                column = column.saturating_add(columns);
            }
            grid.push(line);
            above = reaching;
        }
        let title = table.value("tblPr/tblCaption").filter(|title| !title.is_empty()).map(str::to_owned);
        Ok(match place {
            Place::Page => Table::Grid(Grid { rows: grid, header_rows, title }),
            Place::Line => Table::Text(vec![Item::Text(nested(&grid))]),
        })
    }
}

/// A table inside a cell, as in `a, 1; b, 2`.
fn nested(grid: &[Vec<Cell>]) -> String {
    let rows = grid.iter().filter(|row| row.iter().any(|cell| !cell.text.is_empty()));
    rows.map(|row| row.iter().map(|cell| &*cell.text).collect::<Vec<_>>().join(", "))
        .collect::<Vec<_>>()
        .join("; ")
}
