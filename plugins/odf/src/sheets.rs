//! The sheets of a spreadsheet. The file stores each cell's text as it is displayed.

use std::collections::HashMap;
use std::ops::Range;

use reigner_blocks::{Area, Budget, Builder, Sheet};
use reigner_package::Element;
use reigner_prose::{Item, blocks, flatten};
use reigner_sdk::{Document, Result};

use crate::body::Reader;
use crate::objects::chart_titles;
use crate::runs::author;
use crate::styles::Format;
use crate::table::{members, repeats};

/// Where a program that writes no displayed text has put a cell's value.
const VALUES: [&str; 5] = ["string-value", "date-value", "time-value", "boolean-value", "value"];

/// The mode of a split that does not move.
const FROZEN: u32 = 2;

/// A sheet as far as it has been read.
struct Grid<'a> {
    sheet: Sheet,
    budget: &'a mut Budget,
    /// The first column of each run of columns, and the style of its cells.
    column_styles: Vec<(u32, Option<&'a str>)>,
    has_uncalculated: bool,
}

impl Reader<'_> {
    pub fn workbook(&mut self, body: &Element, settings: &Element) -> Result<Document> {
        let frozen_rows = frozen_rows(settings);
        let mut builder = Builder::default();
        let mut budget = Budget::default();
        let mut warnings = Vec::new();
        for table in body.all("table") {
            let mut sheet = Sheet::new(table.attr("name").unwrap_or_default());
            sheet.frozen_rows = frozen_rows.get(&*sheet.name).copied().unwrap_or(0);
            sheet.is_hidden =
                self.styles.property("table", table, "table-properties", "display") == Some("false");
            let mut grid =
                Grid { sheet, budget: &mut budget, column_styles: Vec::new(), has_uncalculated: false };
            grid.read_columns(table);
            let mut top = 0_u32;
            for row in members(table, "table-row") {
                let end = top.saturating_add(repeats(row, "number-rows-repeated"));
                self.row(row, top..end, &mut grid)?;
                top = end;
            }
            for shape in table.all("shapes").flat_map(|shapes| &shapes.children) {
                self.drawing(shape, (0, 0), &mut grid.sheet)?;
            }
            if grid.has_uncalculated {
                warnings.push(format!(
                    "sheet `{}` has formulas that were never calculated, which read as they are written. Open it and \
                     save it again.",
                    grid.sheet.name
                ));
            }
            grid.sheet.write(&mut builder, grid.budget)?;
        }
        warnings.extend(self.unread.warnings());
        // The first sheet's name is not the workbook's title.
        let document = Document { title: None, warnings, ..builder.finish() };
        if document.blocks.is_empty() { Err(self.unread.no_text()) } else { Ok(document) }
    }

    /// Reads a row, which is repeated at each of `rows`.
    fn row(&mut self, row: &Element, rows: Range<u32>, grid: &mut Grid) -> Result<()> {
        let mut end = 0_u32;
        let mut has_text = false;
        // Its comments and links go in the first row. The others are noted only if it has text, since a file may end
        // with a million hidden rows that are empty.
        grid.sheet.hidden_rows.extend(is_hidden(row).then_some(rows.start));
        for cell in &row.children {
            let left = end;
            end = left.saturating_add(repeats(cell, "number-columns-repeated"));
            let style =
                cell.attr("style-name").or(row.attr("default-cell-style-name")).or(grid.column_style(left));
            // A cell that a merged one covers can keep a value, which is not shown.
            let is_covered = cell.name() == "covered-table-cell";
            let mut notes = Vec::new();
            let text =
                if is_covered { String::new() } else { self.cell_text(cell, style, &mut notes, grid)? };
            if !text.trim().is_empty() {
                has_text = true;
                for place in rows.clone().flat_map(|row| (left..end).map(move |column| (row, column))) {
                    grid.sheet.set(place, text.clone(), grid.budget)?;
                }
                grid.merge(cell, rows.start, left);
            }
            if !notes.is_empty() && !grid.sheet.is_hidden_at((rows.start, left)) {
                let links = blocks(notes)?.into_iter().map(|link| link.at("row", u64::from(rows.start) + 1));
                grid.sheet.annotations.extend(links);
            }
            for child in cell.children.iter().filter(|child| child.name() != "p") {
                self.drawing(child, (rows.start, left), &mut grid.sheet)?;
            }
        }
        if has_text && is_hidden(row) {
            grid.sheet.hidden_rows.extend(rows);
        }
        Ok(())
    }

    fn cell_text(
        &mut self,
        cell: &Element,
        style: Option<&str>,
        notes: &mut Vec<Item>,
        grid: &mut Grid,
    ) -> Result<String> {
        if cell.at("p").is_none() {
            let value = VALUES.iter().find_map(|name| cell.attr(name));
            let formula =
                cell.attr("formula").filter(|_| value.is_none() && cell.attr("value-type").is_none());
            grid.has_uncalculated |= formula.is_some();
            return Ok(value
                .or(formula.map(|formula| formula.trim_start_matches("of:")))
                .unwrap_or_default()
                .into());
        }
        let format = self.styles.apply(Format::default(), "table-cell", style);
        let mut items = Vec::new();
        for paragraph in cell.all("p") {
            items.extend(self.item(paragraph, format)?);
        }
        Ok(flatten(items, notes))
    }

    /// Adds a comment, a chart or a text box.
    fn drawing(&mut self, element: &Element, place: (u32, u32), sheet: &mut Sheet) -> Result<()> {
        if element.name() == "annotation" {
            let text = flatten(self.items(element, Format::default())?, &mut Vec::new());
            sheet.comment(place, Some(author(element)), &text);
        } else if let Some(object) = element.at("object") {
            // A chart's values are in the cells already.
            sheet.annotations.extend(blocks(chart_titles(&self.embedded(object)?.unwrap_or_default()))?);
        } else {
            let lines = blocks(self.item(element, Format::default())?)?.into_iter().map(|block| block.text);
            sheet.text_boxes.push((place, lines.collect::<Vec<_>>().join("\n")));
        }
        Ok(())
    }
}

impl<'a> Grid<'a> {
    fn read_columns(&mut self, table: &'a Element) {
        let mut first = 0_u32;
        for column in members(table, "table-column") {
            let end = first.saturating_add(repeats(column, "number-columns-repeated"));
            self.column_styles.push((first, column.attr("default-cell-style-name")));
            self.sheet.hidden_columns.extend(is_hidden(column).then_some((first, end - 1)));
            first = end;
        }
    }

    fn column_style(&self, column: u32) -> Option<&'a str> {
        self.column_styles[..self.column_styles.partition_point(|(first, _)| *first <= column)].last()?.1
    }

    fn merge(&mut self, cell: &Element, top: u32, left: u32) {
        let bottom = top.saturating_add(repeats(cell, "number-rows-spanned") - 1);
        let right = left.saturating_add(repeats(cell, "number-columns-spanned") - 1);
        if bottom > top || right > left {
            self.sheet.merged.push(Area { top, left, bottom, right });
        }
    }
}

/// How many rows stay in view, by the name of the sheet.
fn frozen_rows(settings: &Element) -> HashMap<&str, u32> {
    let views = settings.find("config-item-map-named").into_iter().flat_map(|sheets| &sheets.children);
    let frozen = |view: &Element| {
        let number =
            |name| view.children.iter().find(|item| item.attr("name") == Some(name))?.text.parse().ok();
        number("VerticalSplitPosition").filter(|_| number("VerticalSplitMode") == Some(FROZEN))
    };
    views.filter_map(|view| Some((view.attr("name")?, frozen(view)?))).collect()
}

fn is_hidden(row_or_column: &Element) -> bool {
    row_or_column.attr("visibility").is_some_and(|visibility| visibility != "visible")
}
