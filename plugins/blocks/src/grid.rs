//! Finds the tables in a sheet or a CSV file, and writes them as blocks that keep each row's position.
//!
//! The rows are read twice, once to find the tables and once to write them, so that only a few are held at a time.

use std::borrow::Cow;
use std::collections::{BTreeSet, VecDeque};
use std::ops::RangeInclusive;

use reigner_sdk::{Block, Failure, Result};

use crate::header::{self, MAX_HEADER_ROWS, SAMPLE, starts_a_table};
use crate::{Stated, one_line, table_row};

/// A few scattered cells can describe a vast grid.
const MAX_EMPTY_CELLS: usize = 20_000_000;
/// A long table is cut into blocks of about this size, since a string needs up to three times its size to grow.
const BLOCK_BYTES: usize = 1 << 20;
/// Rows after an empty one start a block, which takes hundreds of bytes. Once there are this many, a single empty row
/// is written out instead, so that the block can go on.
const MANY_BLOCKS: usize = 10_000;

pub struct Row<'a> {
    /// From 1, counting empty rows.
    pub number: u64,
    /// The raw line on which the row starts, in a text file.
    pub line: Option<u64>,
    /// The cells that are not empty, by rising column.
    pub cells: Vec<(u32, Cow<'a, str>)>,
    /// All of `cells` are the places that one merged cell covers.
    pub is_one_merged_cell: bool,
}

/// What a sheet's file says of its headers, by the numbers of rows.
#[derive(Default)]
pub(crate) struct Hints {
    /// The rows up to this one stay in view when the sheet is scrolled.
    pub frozen: u64,
    /// The header rows of the tables that it defines.
    pub headers: BTreeSet<u64>,
}

impl Row<'_> {
    /// Whether it is one cell, as a title is.
    pub(crate) fn is_lone(&self) -> bool {
        self.cells.len() == 1 || self.is_one_merged_cell
    }

    /// Whether two neighbours have the same text, as the places of a merged cell do.
    pub(crate) fn has_repeat(&self) -> bool {
        self.cells.windows(2).any(|pair| pair[0].1 == pair[1].1)
    }

    /// Whether any cell is a figure that is not a year.
    pub(crate) fn has_amount(&self) -> bool {
        self.cells.iter().any(|(_, text)| header::has_amount(&[text]))
    }

    /// Its text in each of `columns`, which has all that it uses.
    fn texts(&self, columns: &[u32]) -> Vec<&str> {
        let mut cells = self.cells.iter().peekable();
        let text = |column: &u32| cells.next_if(|(at, _)| at == column).map_or("", |(_, text)| &**text);
        columns.iter().map(text).collect()
    }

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

    /// How many rows below `above` it is, if it is as many lines below. The host counts both up from a block's first.
    fn distance(&self, above: &Self) -> Option<u64> {
        let step = self.number - above.number;
        (self.line == above.line.map(|line| line + step)).then_some(step)
    }
}

/// The extent of one table, in rows that are not empty.
struct Table {
    /// The rows above the header.
    titles: usize,
    /// How many rows the file marks as the header, or 0.
    marked: usize,
    /// The header and the rows below it.
    rows: usize,
    /// The columns that those rows use, in order.
    columns: Vec<u32>,
}

/// Writes `rows`, which are in order, as titles and tables.
pub fn grid<'a>(rows: impl Iterator<Item = Row<'a>> + Clone) -> Result<Vec<Block>> {
    let mut writer = Writer::default();
    writer.grid(rows, &Hints::default())?;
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
    fn table(&mut self, hints: &Hints) -> Option<Table> {
        let mut sample = Vec::new();
        let mut columns = BTreeSet::new();
        let mut count = 0;
        while let Some(row) = self.pop() {
            count += 1;
            let is_above_gap = self.next.front().is_some_and(|next| !next.follows(&row));
            // One row straight above a defined table belongs to it. More are another table.
            let is_above_defined = !row.is_lone()
                && self.is_at_defined_table(hints)
                && sample.iter().any(|row: &Row| !row.is_lone());
            if sample.len() < SAMPLE {
                sample.push(row);
            } else {
                columns.extend(row.columns());
            }
            if is_above_defined || (is_above_gap && starts_a_table(&sample, self.next.make_contiguous())) {
                break;
            }
        }
        let (titles, marked) = stated_header(&sample, hints).unwrap_or_else(|| (header::titles(&sample), 0));
        columns.extend(sample[titles..].iter().flat_map(Row::columns));
        (count > 0).then(|| Table { titles, marked, rows: count - titles, columns: Vec::from_iter(columns) })
    }

    /// Whether the header of a table that the file defines comes next, after any titles.
    fn is_at_defined_table(&self, hints: &Hints) -> bool {
        let header = || self.next.iter().find(|row| !row.is_lone());
        !hints.headers.is_empty() && header().is_some_and(|row| hints.headers.contains(&row.number))
    }
}

/// How many of a table's first rows are titles, and how many more are the header, if the file says.
fn stated_header(sample: &[Row], hints: &Hints) -> Option<(usize, usize)> {
    let defined = sample.iter().position(|row| hints.headers.contains(&row.number));
    if let Some(at) = defined.filter(|at| sample[..*at].iter().filter(|row| !row.is_lone()).count() < 2) {
        let is_group_heading =
            |above: &Row| above.has_repeat() && sample[at].follows(above) && header::titles(sample) < at;
        let groups = usize::from(sample[..at].last().is_some_and(is_group_heading));
        return Some((at - groups, groups + 1));
    }
    let titles = header::titles(sample);
    let frozen = sample.iter().take_while(|row| row.number <= hints.frozen).count();
    let rows = sample.get(titles..frozen).filter(|_| frozen < sample.len())?;
    // People also freeze a total, a section's label or their first rows of data.
    let marked = 1 + rows.get(1..)?.iter().take_while(|row| row.cells.len() > 1 && !row.has_amount()).count();
    (marked <= MAX_HEADER_ROWS).then_some((titles, marked))
}

/// Where one table lies among the blocks, with its titles.
pub(crate) struct Written {
    pub first_block: usize,
    pub rows: RangeInclusive<u64>,
    pub columns: RangeInclusive<u32>,
}

#[derive(Default)]
pub(crate) struct Writer {
    pub blocks: Vec<Block>,
    pub tables: Vec<Written>,
    empty_cells: usize,
}

impl Writer {
    pub fn grid<'a>(&mut self, rows: impl Iterator<Item = Row<'a>> + Clone, hints: &Hints) -> Result<()> {
        let mut rows = rows.filter(|row| !row.cells.is_empty());
        let mut ahead = Lookahead { rest: rows.clone(), next: VecDeque::new() };
        while let Some(table) = ahead.table(hints) {
            let first_block = self.blocks.len();
            let mut numbers = None;
            let mut own = rows.by_ref().take(table.titles + table.rows).inspect(|row| {
                let (first, _) = numbers.unwrap_or((row.number, 0));
                numbers = Some((first, row.number));
            });
            own.by_ref().take(table.titles).for_each(|row| self.title(&row));
            self.table(own, &table)?;
            if let (Some((top, bottom)), Some(left), Some(right)) =
                (numbers, table.columns.first(), table.columns.last())
            {
                self.tables.push(Written { first_block, rows: top..=bottom, columns: *left..=*right });
            }
        }
        Ok(())
    }

    fn title(&mut self, row: &Row) {
        let count = if row.is_lone() { 1 } else { row.cells.len() };
        let cells: Vec<String> = row.cells[..count].iter().map(|(_, text)| one_line(text)).collect();
        self.blocks.push(row.block(cells.join(" | ")));
    }

    fn table<'a>(&mut self, mut rows: impl Iterator<Item = Row<'a>>, table: &Table) -> Result<()> {
        let columns = &table.columns;
        let mut top: VecDeque<Row> = rows.by_ref().take(MAX_HEADER_ROWS + 1).collect();
        let mut texts: Vec<Vec<&str>> = top.iter().map(|row| row.texts(columns)).collect();
        if let [upper, lower, _, ..] = &mut texts[..] {
            header::spread(upper, lower);
        }
        let Some(labels) = texts.first() else { return Ok(()) };
        let header_rows = header::depth(&texts.iter().map(Vec::as_slice).collect::<Vec<_>>(), table.marked);
        let text = format!("{}\n{}", self.line(labels)?, table_row(columns.iter().map(|_| "---")));
        let used_by_header = labels.iter().rposition(|label| !label.is_empty()).map_or(0, |at| at + 1);
        let Some(header) = top.pop_front() else { return Ok(()) };
        self.blocks.push(Stated { header_rows, caption: None }.locate(header.block(text)));

        let mut rows = top.into_iter().chain(rows).peekable();
        while let Some(mut row) = rows.next() {
            let mut block = row.block(String::new());
            loop {
                let width =
                    columns.partition_point(|column| *column <= row.last_column()).max(used_by_header);
                block.text += &self.line(&row.texts(&columns[..width]))?;
                match rows.peek().and_then(|next| next.distance(&row)) {
                    _ if block.text.len() >= BLOCK_BYTES => break,
                    Some(1) => block.text += "\n",
                    Some(2) if self.blocks.len() >= MANY_BLOCKS => block.text += "\n|  |\n",
                    _ => break,
                }
                let Some(next) = rows.next() else { break };
                row = next;
            }
            block.text.shrink_to_fit();
            self.blocks.push(block);
        }
        Ok(())
    }

    fn line(&mut self, texts: &[&str]) -> Result<String> {
        self.empty_cells += texts.iter().filter(|text| text.is_empty()).count();
        if self.empty_cells > MAX_EMPTY_CELLS {
            return Err(Failure::InvalidInput(format!(
                "its tables have more than {MAX_EMPTY_CELLS} empty cells. Split the file."
            )));
        }
        Ok(table_row(texts.iter().copied()))
    }
}
