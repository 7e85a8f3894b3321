//! Finds the tables in a sheet or a CSV file, and writes them as blocks that keep each row's position.

use std::collections::BTreeSet;

use reigner_sdk::{Block, Failure, Result};

use crate::{one_line, table_row};

/// Empty places count, since a few scattered cells can describe a vast grid.
const MAX_PLACES: usize = 20_000_000;
/// How many rows are looked at to judge a table's shape.
const SAMPLE: usize = 50;

pub struct Row {
    /// From 1, counting empty rows.
    pub number: u64,
    /// The raw line on which the row starts, in a text file.
    pub line: Option<u64>,
    /// The cells that are not empty, by rising column.
    pub cells: Vec<(u32, String)>,
}

impl Row {
    fn block(&self, text: String) -> Block {
        let block = Block::new(text).at("row", self.number);
        match self.line {
            Some(line) => block.at("line", line),
            None => block,
        }
    }

    fn follows(&self, above: &Self) -> bool {
        self.number == above.number + 1
    }

    fn last_column(&self) -> u32 {
        self.cells.last().map_or(0, |(column, _)| *column)
    }

    fn has_figure(&self) -> bool {
        self.cells
            .iter()
            .any(|(_, text)| text.contains(char::is_numeric) && !text.contains(char::is_alphabetic))
    }
}

/// Writes `rows`, which are in order, as titles and tables.
pub fn grid(mut rows: Vec<Row>) -> Result<Vec<Block>> {
    rows.retain(|row| !row.cells.is_empty());
    let (mut blocks, mut places, mut start) = (Vec::new(), 0, 0);
    for end in 1..=rows.len() {
        let (above, below) = (&rows[start..end], &rows[end..]);
        if below.first().is_none_or(|next| !next.follows(&rows[end - 1]) && starts_a_table(above, below)) {
            write(above, &mut blocks, &mut places)?;
            start = end;
        }
    }
    Ok(blocks)
}

fn columns(rows: &[Row]) -> Vec<u32> {
    let used: BTreeSet<u32> = rows.iter().flat_map(|row| &row.cells).map(|(column, _)| *column).collect();
    used.into_iter().collect()
}

/// Empty rows often only space a table out. Another starts where they are followed by a row of labels that
/// is over figures or over other columns.
fn starts_a_table(above: &[Row], below: &[Row]) -> bool {
    let [above, below] = [above, below].map(|rows| &rows[..rows.len().min(SAMPLE)]);
    let titles = below.iter().take_while(|row| row.cells.len() == 1).count();
    let Some(run @ [header, first, ..]) = below[titles..].chunk_by(|a, b| b.follows(a)).next() else {
        return false;
    };
    let used = columns(run);
    above.iter().filter(|row| row.cells.len() > 1).count() > 1
        && !header.has_figure()
        && header.cells.len() + 1 >= used.len()
        && (first.has_figure() || used != columns(above))
}

/// How many rows lie above the header: those that reach at most half way across the usual row.
fn titles(rows: &[Row]) -> usize {
    let sample = &rows[..rows.len().min(SAMPLE)];
    let used = columns(sample);
    let reach = |row: &Row| used.partition_point(|column| *column <= row.last_column());
    let mut reaches: Vec<usize> = sample.iter().filter(|row| row.cells.len() > 1).map(reach).collect();
    reaches.sort_unstable();
    let Some(&usual) = reaches.get(reaches.len().saturating_sub(1) / 2) else { return 0 };
    sample.iter().take_while(|row| reach(row) * 2 <= usual || (row.cells.len() == 1 && usual > 2)).count()
}

fn write(rows: &[Row], blocks: &mut Vec<Block>, places: &mut usize) -> Result<()> {
    let (titles, table) = rows.split_at(titles(rows));
    for title in titles {
        let cells: Vec<String> = title.cells.iter().map(|(_, text)| one_line(text)).collect();
        blocks.push(title.block(cells.join(" | ")));
    }
    let Some((header, body)) = table.split_first() else { return Ok(()) };
    let used = columns(table);
    let mut line = |row: &Row, last: u32| {
        let width = used.partition_point(|column| *column <= last.max(row.last_column()));
        *places += width;
        if *places > MAX_PLACES {
            return Err(Failure::InvalidInput(format!(
                "its tables have more than {MAX_PLACES} cells, counting empty ones. Split the file."
            )));
        }
        let mut cells = row.cells.iter().peekable();
        let text = |column: &u32| cells.next_if(|(at, _)| at == column).map_or("", |(_, text)| text.as_str());
        Ok(table_row(used[..width].iter().map(text)))
    };
    let rule = table_row(used.iter().map(|_| "---"));
    blocks.push(header.block(format!("{}\n{rule}", line(header, u32::MAX)?)));
    // The host counts rows and lines up from a block's first, so a block ends wherever either jumps.
    for run in body.chunk_by(|a, b| b.follows(a) && b.line == a.line.map(|line| line + 1)) {
        let lines = run.iter().map(|row| line(row, header.last_column())).collect::<Result<Vec<_>>>()?;
        blocks.push(run[0].block(lines.join("\n")));
    }
    Ok(())
}
