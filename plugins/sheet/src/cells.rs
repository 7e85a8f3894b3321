//! A sheet's cells, held sparsely so that a far-away cell costs no more than a near one.

use std::collections::BTreeMap;

use calamine::Dimensions;
use reigner_blocks::Row;
use reigner_sdk::{Failure, Result};

const MAX_CELLS: usize = 5_000_000;
/// One shared string can be shown in any number of cells.
const MAX_TEXT_MIB: usize = 128;
/// A merged cell's text is repeated in each place that it covers, unless it is longer than this.
const MAX_REPEATED_BYTES: usize = 200;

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

/// Text by row and column, both from 0.
#[derive(Default)]
pub struct Cells(BTreeMap<u32, BTreeMap<u32, String>>);

impl Cells {
    pub fn set(&mut self, (row, column): (u32, u32), text: String, budget: &mut Budget) -> Result<()> {
        if !text.trim().is_empty() {
            budget.spend(&text)?;
            self.0.entry(row).or_default().insert(column, text);
        }
        Ok(())
    }

    /// Repeats each merged cell's text in the rows that it covers, so that every row can be read alone. Labels
    /// are repeated across columns too, but not a title, nor a figure, which would seem to count twice.
    pub fn merge(&mut self, merged: &[Dimensions], budget: &mut Budget) -> Result<()> {
        let mut used: Vec<u32> = self.0.values().flat_map(|row| row.keys().copied()).collect();
        used.sort_unstable();
        used.dedup();
        for &Dimensions { start: (top, left), end: (bottom, right) } in merged {
            let Some(row) = self.0.get(&top).filter(|_| top <= bottom && left <= right) else { continue };
            let Some(text) = row.get(&left).filter(|text| text.len() <= MAX_REPEATED_BYTES).cloned() else {
                continue;
            };
            let right = if row.len() > 1 && text.contains(char::is_alphabetic) { right } else { left };
            let columns =
                &used[used.partition_point(|at| *at < left)..used.partition_point(|at| *at <= right)];
            for (_, row) in self.0.range_mut(top..=bottom) {
                for column in columns {
                    budget.spend(&text)?;
                    row.entry(*column).or_insert_with(|| text.clone());
                }
            }
        }
        Ok(())
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.0.iter().map(|(at, cells)| Row {
            number: u64::from(*at) + 1,
            line: None,
            cells: cells.iter().map(|(column, text)| (*column, text.into())).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_of_words_after_an_empty_row_is_a_row() {
        let rows = [["part", "count"], ["bolt", "4"], ["", ""], ["washer", "sold out"], ["screw", "7"]];
        let mut cells = Cells::default();
        for (row, texts) in (0..).zip(rows) {
            for (column, text) in (0..).zip(texts) {
                cells.set((row, column), text.to_owned(), &mut Budget::default()).unwrap();
            }
        }
        let blocks = reigner_blocks::grid(cells.rows()).unwrap();
        let texts: Vec<&str> = blocks.iter().map(|block| &*block.text).collect();
        assert_eq!(
            texts,
            ["| part | count |\n| --- | --- |", "| bolt | 4 |\n\n| washer | sold out |\n| screw | 7 |"]
        );
    }
}
