//! Finds the tables in a sheet or a CSV file, and writes them as blocks that keep each row's position.
//!
//! The rows are read twice, once to find the tables and once to write them, so that only a few are held at a time.

use std::borrow::Cow;
use std::collections::{BTreeSet, VecDeque};

use reigner_sdk::{Block, Failure, Result};

use crate::header::{SAMPLE, starts_a_table, titles};
use crate::{one_line, table_row};

/// A few scattered cells can describe a vast grid.
const MAX_EMPTY_CELLS: usize = 20_000_000;
/// A long table is cut into blocks of about this size, since a string needs up to three times its size to grow.
const BLOCK_BYTES: usize = 1 << 20;

pub struct Row<'a> {
    /// From 1, counting empty rows.
    pub number: u64,
    /// The raw line on which the row starts, in a text file.
    pub line: Option<u64>,
    /// The cells that are not empty, by rising column.
    pub cells: Vec<(u32, Cow<'a, str>)>,
}

impl Row<'_> {
    fn block(&self, text: String) -> Block {
        let block = Block::new(text).at("row", self.number);
        match self.line {
            Some(line) => block.at("line", line),
            None => block,
        }
    }

    pub(crate) fn follows(&self, above: &Self) -> bool {
        self.number == above.number + 1
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = u32> {
        self.cells.iter().map(|(column, _)| *column)
    }

    pub(crate) fn last_column(&self) -> u32 {
        self.cells.last().map_or(0, |(column, _)| *column)
    }

    /// The line breaks that put this row in one block with `above`, if it can be there. The host counts rows and
    /// lines up from a block's first, so both must advance by as many.
    fn breaks_after(&self, above: &Self) -> Option<&'static str> {
        let step = self.number - above.number;
        let breaks = match step {
            1 => "\n",
            2 => "\n\n",
            _ => return None,
        };
        (self.line == above.line.map(|line| line + step)).then_some(breaks)
    }
}

/// The extent of one table, in rows that are not empty.
struct Table {
    /// The rows above the header.
    titles: usize,
    /// The header and the rows below it.
    rows: usize,
    /// The columns that those rows use, in order.
    columns: Vec<u32>,
}

/// Writes `rows`, which are in order, as titles and tables.
pub fn grid<'a>(rows: impl Iterator<Item = Row<'a>> + Clone) -> Result<Vec<Block>> {
    let mut rows = rows.filter(|row| !row.cells.is_empty());
    let mut ahead = Lookahead { rest: rows.clone(), next: VecDeque::new() };
    let mut writer = Writer::default();
    while let Some(table) = ahead.table() {
        rows.by_ref().take(table.titles).for_each(|row| writer.title(&row));
        writer.table(rows.by_ref().take(table.rows), &table.columns)?;
    }
    Ok(writer.blocks)
}

/// Rows, with the next few in view.
struct Lookahead<'a, I> {
    rest: I,
    next: VecDeque<Row<'a>>,
}

impl<'a, I: Iterator<Item = Row<'a>>> Lookahead<'a, I> {
    fn pop(&mut self) -> Option<Row<'a>> {
        self.next.extend(self.rest.by_ref().take(SAMPLE + 1 - self.next.len()));
        self.next.pop_front()
    }

    /// Reads to the end of the next table.
    fn table(&mut self) -> Option<Table> {
        let mut sample = Vec::new();
        let mut columns = BTreeSet::new();
        let mut count = 0;
        while let Some(row) = self.pop() {
            count += 1;
            let is_above_gap = self.next.front().is_some_and(|next| !next.follows(&row));
            if sample.len() < SAMPLE {
                sample.push(row);
            } else {
                columns.extend(row.columns());
            }
            if is_above_gap && starts_a_table(&sample, self.next.make_contiguous()) {
                break;
            }
        }
        let titles = titles(&sample);
        columns.extend(sample[titles..].iter().flat_map(Row::columns));
        (count > 0).then(|| Table { titles, rows: count - titles, columns: columns.into_iter().collect() })
    }
}

#[derive(Default)]
struct Writer {
    blocks: Vec<Block>,
    empty_cells: usize,
}

impl Writer {
    fn title(&mut self, row: &Row) {
        let cells: Vec<String> = row.cells.iter().map(|(_, text)| one_line(text)).collect();
        self.blocks.push(row.block(cells.join(" | ")));
    }

    fn table<'a>(&mut self, mut rows: impl Iterator<Item = Row<'a>>, columns: &[u32]) -> Result<()> {
        let Some(header) = rows.next() else { return Ok(()) };
        let labels = self.line(&header, columns)?;
        let rule = table_row(columns.iter().map(|_| "---"));
        self.blocks.push(header.block(format!("{labels}\n{rule}")));

        let mut rows = rows.peekable();
        while let Some(mut row) = rows.next() {
            let mut block = row.block(String::new());
            loop {
                let last = header.last_column().max(row.last_column());
                let width = columns.partition_point(|column| *column <= last);
                block.text += &self.line(&row, &columns[..width])?;
                let breaks = rows.peek().and_then(|next| next.breaks_after(&row));
                let Some(breaks) = breaks.filter(|_| block.text.len() < BLOCK_BYTES) else { break };
                let Some(next) = rows.next() else { break };
                block.text += breaks;
                row = next;
            }
            block.text.shrink_to_fit();
            self.blocks.push(block);
        }
        Ok(())
    }

    /// `columns` has all that the row uses.
    fn line(&mut self, row: &Row, columns: &[u32]) -> Result<String> {
        self.empty_cells += columns.len() - row.cells.len();
        if self.empty_cells > MAX_EMPTY_CELLS {
            return Err(Failure::InvalidInput(format!(
                "its tables have more than {MAX_EMPTY_CELLS} empty cells. Split the file."
            )));
        }
        let mut cells = row.cells.iter().peekable();
        let text = |column: &u32| cells.next_if(|(at, _)| at == column).map_or("", |(_, text)| &**text);
        Ok(table_row(columns.iter().map(text)))
    }
}
