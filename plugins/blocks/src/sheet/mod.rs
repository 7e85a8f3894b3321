//! A spreadsheet's sheet: its cells, held sparsely so that a far-away cell costs no more than a near one, and what lies
//! over and around them. Rows and columns count from 0.

mod side_by_side;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use reigner_sdk::{Block, Failure, Result};

use crate::grid::{Hints, Writer, Written};
use crate::table::MAX_REPEATED_BYTES;
use crate::{Builder, Row, comment, hidden, hidden_markdown, is_figure, link, one_line};

const MAX_CELLS: usize = 5_000_000;
/// One shared string can be shown in any number of cells.
const MAX_TEXT_MIB: usize = 128;
/// As in Excel.
const MAX_COLUMNS: u32 = 16_384;

/// What a workbook has used of its limits.
#[derive(Default)]
pub struct Budget {
    cells: usize,
    bytes: usize,
}

impl Budget {
    fn spend(&mut self, text: &str) -> Result<()> {
        self.cells += 1;
        self.bytes += text.len();
        if self.cells > MAX_CELLS || self.bytes > MAX_TEXT_MIB << 20 {
            return Err(Failure::InvalidInput(format!(
                "it has more than {MAX_CELLS} cells or {MAX_TEXT_MIB} MiB of text. Split the workbook."
            )));
        }
        Ok(())
    }
}

/// A rectangle of cells, with its edges included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub top: u32,
    pub left: u32,
    pub bottom: u32,
    pub right: u32,
}

/// A row and a column.
type Place = (u32, u32);

#[derive(Default)]
pub struct Sheet {
    pub name: String,
    pub is_hidden: bool,
    /// How many rows stay in view when it is scrolled.
    pub frozen_rows: u32,
    pub merged: Vec<Area>,
    /// The tables that the file defines, each with its header as its first row.
    pub tables: Vec<Area>,
    /// Each with the cell at its top left corner.
    pub text_boxes: Vec<(Place, String)>,
    /// Blocks that follow everything else, such as the titles of charts.
    pub annotations: Vec<Block>,
    pub hidden_rows: HashSet<u32>,
    /// The first and the last of each run.
    pub hidden_columns: Vec<(u32, u32)>,
    cells: BTreeMap<u32, BTreeMap<u32, String>>,
    /// The rows whose only cell is merged across columns.
    banners: HashSet<u32>,
}

impl Sheet {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn set(&mut self, (row, column): Place, text: String, budget: &mut Budget) -> Result<()> {
        if !text.trim().is_empty() {
            budget.spend(&text)?;
            self.cells.entry(row).or_default().insert(column, text);
        }
        Ok(())
    }

    pub fn text(&self, (row, column): Place) -> &str {
        self.cells.get(&row).and_then(|cells| cells.get(&column)).map_or("", String::as_str)
    }

    /// Adds a comment, once the cells are set and it is known which are hidden. It is written far from its cell, so it
    /// names the row and the value.
    pub fn comment(&mut self, place: Place, author: Option<&str>, text: &str) {
        let cells = self.cells.get(&place.0).into_iter().flat_map(|cells| cells.range(..place.1));
        // The comment on a cell that is shown is not marked as hidden, so it must not repeat hidden words.
        let shown = cells.filter(|(column, _)| !self.is_hidden_column(**column));
        let label = shown.map(|(_, text)| text.as_str()).find(|text| !is_figure(text));
        let context = label.into_iter().chain([self.text(place)]);
        let context: Vec<&str> =
            context.filter(|text| (1..=MAX_REPEATED_BYTES).contains(&text.len())).collect();
        let mut subject = address(place);
        if !context.is_empty() {
            subject += &format!(" ({})", context.join(": "));
        }
        // Excel starts a note with its author's name.
        let text = author.and_then(|author| text.strip_prefix(author)?.strip_prefix(':')).unwrap_or(text);
        if !text.trim().is_empty() {
            let mut block = comment(Some(&subject), author, text).at("row", u64::from(place.0) + 1);
            if self.is_hidden_at(place) {
                block.text = hidden(&block.text);
            }
            self.annotations.push(block);
        }
    }

    /// Adds where a cell's link leads, once that cell is set and it is known whether it is hidden.
    pub fn link(&mut self, place: Place, target: &str) {
        if self.is_hidden_at(place) {
            return;
        }
        let words = Some(self.text(place)).filter(|text| text.len() <= MAX_REPEATED_BYTES);
        let block = link(words.unwrap_or(&address(place)), target);
        self.annotations.extend(block.map(|block| block.at("row", u64::from(place.0) + 1)));
    }

    pub fn is_hidden_at(&self, (row, column): Place) -> bool {
        self.hidden_rows.contains(&row) || self.is_hidden_column(column)
    }

    fn is_hidden_column(&self, column: u32) -> bool {
        self.hidden_columns.iter().any(|(first, last)| (*first..=*last).contains(&column))
    }

    /// Writes it as a section, unless it is empty.
    pub fn write(mut self, builder: &mut Builder, budget: &mut Budget) -> Result<()> {
        self.repeat_merged(budget)?;
        self.mark_hidden();
        let mut writer = Writer::default();
        for region in side_by_side::regions(&self) {
            let columns = region.left..=region.right;
            let defined = self.tables.iter().filter(|table| columns.contains(&table.left));
            let headers = defined.map(|table| u64::from(table.top) + 1).collect();
            writer.grid(self.rows(region), &Hints { frozen: self.frozen_rows.into(), headers })?;
        }
        let mut blocks = with_text_boxes(writer, self.text_boxes);
        blocks.extend(self.annotations);
        if blocks.is_empty() {
            return Ok(());
        }
        let label = if self.is_hidden { " (hidden sheet)" } else { "" };
        builder.enter(1, &self.name);
        builder.push(Block::new(format!("# {}{label}", one_line(&self.name))).at("sheet", &*self.name));
        for mut block in blocks {
            if self.is_hidden {
                block.text = hidden_markdown(&block.text);
            }
            builder.push(block.at("sheet", &*self.name));
        }
        Ok(())
    }

    /// Repeats each merged cell's text in the places that it covers, so that every row and column can be read alone.
    fn repeat_merged(&mut self, budget: &mut Budget) -> Result<()> {
        let used: BTreeSet<u32> = self.cells.values().flat_map(|row| row.keys().copied()).collect();
        for &Area { top, left, bottom, right } in &self.merged {
            let Some(row) = self.cells.get(&top).filter(|_| top <= bottom && left <= right) else { continue };
            let Some(text) = row.get(&left).filter(|text| text.len() <= MAX_REPEATED_BYTES).cloned() else {
                continue;
            };
            if row.len() == 1 {
                self.banners.insert(top);
            }
            for (_, row) in self.cells.range_mut(top..=bottom) {
                for column in used.range(left..=right) {
                    budget.spend(&text)?;
                    row.entry(*column).or_insert_with(|| text.clone());
                }
            }
        }
        Ok(())
    }

    fn mark_hidden(&mut self) {
        let mut is_hidden_column = vec![false; MAX_COLUMNS as usize];
        for &(first, last) in &self.hidden_columns {
            let run = is_hidden_column.get_mut(first as usize..=last.min(MAX_COLUMNS - 1) as usize);
            run.unwrap_or_default().fill(true);
        }
        for (row, cells) in &mut self.cells {
            let is_hidden_row = self.hidden_rows.contains(row);
            for (column, text) in cells {
                if is_hidden_row || is_hidden_column.get(*column as usize) == Some(&true) {
                    *text = hidden(&one_line(text));
                }
            }
        }
    }

    fn rows(&self, area: Area) -> impl Iterator<Item = Row<'_>> + Clone {
        self.cells.range(area.top..=area.bottom).map(move |(&at, cells)| {
            let cells = cells.range(area.left..=area.right);
            let cells: Vec<_> = cells.map(|(column, text)| (*column, text.into())).collect();
            let is_one_merged_cell = cells.len() > 1
                && self.banners.contains(&at)
                && cells.iter().all(|cell| cell.1 == cells[0].1);
            Row { number: u64::from(at) + 1, line: None, cells, is_one_merged_cell }
        })
    }
}

/// Puts each text box before the table that it lies above or beside, where the host looks for a table's scale.
fn with_text_boxes(writer: Writer, mut text_boxes: Vec<(Place, String)>) -> Vec<Block> {
    text_boxes.retain(|(_, text)| !text.trim().is_empty());
    text_boxes.sort_by_key(|(place, _)| *place);
    let mut before: BTreeMap<usize, Vec<Block>> = BTreeMap::new();
    for ((row, column), text) in text_boxes {
        let number = u64::from(row) + 1;
        let distance = |table: &&Written| {
            let rows = table.rows.start().saturating_sub(number);
            let columns =
                column.saturating_sub(*table.columns.end()).max(table.columns.start().saturating_sub(column));
            (rows, columns)
        };
        let table = writer.tables.iter().filter(|table| *table.rows.end() >= number).min_by_key(distance);
        let at = table.map_or(usize::MAX, |table| table.first_block);
        // Each line is a block, since the host counts rows up from a block's first line.
        before.entry(at).or_default().extend(text.lines().map(|line| Block::new(line).at("row", number)));
    }
    let mut blocks = Vec::new();
    for (at, block) in writer.blocks.into_iter().enumerate() {
        blocks.extend(before.remove(&at).into_iter().flatten());
        blocks.push(block);
    }
    blocks.extend(before.into_values().flatten());
    blocks
}

/// As in `AB12`.
fn address((row, column): Place) -> String {
    let mut letters = Vec::new();
    let mut rest = Some(column);
    while let Some(number) = rest {
        letters.push(char::from(b'A' + (number % 26) as u8));
        rest = (number / 26).checked_sub(1);
    }
    format!("{}{}", letters.iter().rev().collect::<String>(), u64::from(row) + 1)
}
