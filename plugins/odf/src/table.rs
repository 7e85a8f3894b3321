//! Tables in a text, on a slide or behind a chart, and what they share with sheets.

use reigner_package::Element;
use reigner_prose::{Item, TableCell};
use reigner_sdk::{Failure, Result};

use crate::body::Reader;
use crate::styles::Format;

/// Rows and cells can be marked as repeated any number of times.
const MAX_CELLS: usize = 1_000_000;

impl Reader<'_> {
    pub fn table(&mut self, table: &Element, format: Format) -> Result<Vec<Item>> {
        let mut grid = Vec::new();
        for row in members(table, "table-row") {
            // An embedded sheet pads itself with empty rows and cells.
            let has_text = |cell: &Element| !cell.children.is_empty();
            let used = row.children.iter().rposition(has_text).map_or(0, |last| last + 1);
            let cells = row.children[..used].iter().filter(|cell| cell.name() == "table-cell");
            for _ in 0..if used == 0 { 1 } else { repeats(row, "number-rows-repeated") } {
                let mut line = Vec::new();
                for cell in cells.clone() {
                    for _ in 0..repeats(cell, "number-columns-repeated") {
                        line.push(self.cell(cell, format)?);
                    }
                }
                self.count_cell()?;
                grid.push(line);
            }
        }
        let header_rows = table.at("table-header-rows").map_or(0, |header| header.all("table-row").count());
        Ok(reigner_prose::table(grid, header_rows))
    }

    fn cell(&mut self, cell: &Element, format: Format) -> Result<TableCell> {
        self.count_cell()?;
        Ok(TableCell {
            items: self.items(cell, self.styles.apply(format, "table-cell", cell.attr("style-name")))?,
            columns: repeats(cell, "number-columns-spanned") as usize,
            rows: repeats(cell, "number-rows-spanned") as usize,
        })
    }

    fn count_cell(&mut self) -> Result<()> {
        self.table_cells += 1;
        if self.table_cells > MAX_CELLS {
            return Err(Failure::InvalidInput(format!(
                "its tables have more than {MAX_CELLS} cells. Split it."
            )));
        }
        Ok(())
    }
}

/// The rows or the columns of `table`, whatever groups they are in.
pub fn members<'a>(table: &'a Element, name: &str) -> Vec<&'a Element> {
    let mut found = Vec::new();
    for child in &table.children {
        if child.name() == name {
            found.push(child);
        } else if ["rows", "columns", "group"].iter().any(|end| child.name().ends_with(end)) {
            found.extend(members(child, name));
        }
    }
    found
}

/// At least 1.
pub fn repeats(element: &Element, attribute: &str) -> u32 {
    element.number(attribute).unwrap_or(1).max(1)
}
