//! The Markdown tables of a document: their rows and cells, and what the page says about them.

mod find;
mod measure;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::find::Stated;
pub(crate) use self::find::{continues, find};
pub use self::measure::{Measure, Scale};

/// Where one table lies in its text, in bytes, and how its figures are to be read.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Table {
    pub start: usize,
    /// The end of its last row, without the line break.
    pub end: usize,
    /// How many of its first rows are headings. The rule below the first row is not a row.
    pub header_rows: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caption: Option<String>,
    /// What the page states for the whole table. A row, a column or a cell can state otherwise.
    #[serde(flatten)]
    pub measure: Measure,
    /// The words that state it, such as "(In millions, except per share amounts)".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// One line of a table.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// Where the line starts in the whole text.
    pub start: usize,
    pub line: &'a str,
}

/// What a figure in a table is a figure of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Cell {
    /// The row's label.
    pub row: String,
    /// The column's headings, from the top down.
    pub column: String,
    /// What the figure is counted in, where the page states it.
    pub scale: Option<Scale>,
    /// A currency, `%` or another unit, where the page states it.
    pub unit: Option<String>,
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [self.row.as_str(), &self.column, self.scale.map_or("", Scale::as_str)];
        f.write_str(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · "))
    }
}

impl<'a> Row<'a> {
    /// Each cell's text without its padding, and where that lies in the whole text.
    pub fn cells(self) -> impl Iterator<Item = (Range<usize>, &'a str)> {
        let line = self.line.trim_end();
        let lead = line.len() - line.trim_start().strip_prefix('|').unwrap_or(line).len();
        let is_border = move |at: &usize| *at >= lead && !line[..*at].ends_with('\\');
        let borders = line.match_indices('|').map(|(at, _)| at).filter(is_border);
        let is_open = !line.ends_with('|') || line.ends_with("\\|");
        let mut from = lead;
        borders.chain(is_open.then_some(line.len())).map(move |end| {
            let padded = &line[from..end];
            let start = self.start + end - padded.trim_start().len();
            from = end + 1;
            (start..start + padded.trim().len(), padded.trim())
        })
    }

    pub fn texts(self) -> Vec<&'a str> {
        self.cells().map(|(_, text)| text).collect()
    }

    /// The words that name the row: its cells before the first figure, or else its first cell.
    pub fn label(self) -> String {
        let mut cells = self.texts();
        cells.retain(|cell| !cell.is_empty());
        let named = cells.iter().position(|cell| is_figure(cell)).unwrap_or(1).max(1);
        cells.truncate(named);
        cells.dedup();
        cells.join(" ")
    }

    /// Whether this is the line of dashes below a table's first row. `| - | - |` is a row of empty figures.
    fn is_rule(self) -> bool {
        self.line.contains('|')
            && (self.line.contains("--") || self.line.contains("|-") || self.line.contains(":-"))
            && self.line.trim().chars().all(|c| "|-: ".contains(c))
    }
}

impl Table {
    /// Every row, the header's first. `text` is the whole text that the table lies in.
    pub fn rows<'a>(&self, text: &'a str) -> impl Iterator<Item = Row<'a>> + use<'a> {
        lines(text, self.start..self.end)
            .enumerate()
            .filter(|(index, row)| !(row.line.is_empty() || *index == 1 && row.is_rule()))
            .map(|(_, row)| row)
    }

    /// The rows below the header.
    pub fn body<'a>(&self, text: &'a str) -> impl Iterator<Item = Row<'a>> + use<'a> {
        self.rows(text).skip(self.header_rows)
    }

    /// The header rows and the rule.
    pub fn header(&self, text: &str) -> Range<usize> {
        self.start..self.body(text).next().map_or(self.end, |row| row.start.saturating_sub(1)).max(self.start)
    }

    /// Each column's headings, from the top down. A merged heading is there once.
    pub fn columns<'a>(&self, text: &'a str) -> Vec<Vec<&'a str>> {
        let mut columns: Vec<Vec<&str>> = Vec::new();
        for row in self.rows(text).take(self.header_rows) {
            let cells = row.texts();
            columns.resize(columns.len().max(cells.len()), Vec::new());
            for (headings, cell) in columns.iter_mut().zip(cells) {
                if !cell.is_empty() && headings.last() != Some(&cell) {
                    headings.push(cell);
                }
            }
        }
        columns
    }

    /// The row that holds the byte at `offset`, unless that is in the header.
    pub fn row_at<'a>(&self, text: &'a str, offset: usize) -> Option<Row<'a>> {
        if offset < self.body(text).next()?.start || offset >= self.end {
            return None;
        }
        let start = text.get(..offset)?.rfind('\n').map_or(0, |at| at + 1);
        lines(text, start..self.end).next()
    }

    /// The cell that holds the byte at `offset`, unless that is in the header.
    pub fn cell_at(&self, text: &str, offset: usize) -> Option<Cell> {
        let row = self.row_at(text, offset)?;
        let (index, (_, content)) = row.cells().enumerate().find(|(_, (place, _))| offset < place.end)?;
        let column = self.columns(text).get(index).map(|headings| headings.join(" ")).unwrap_or_default();
        let row = row.label();
        let Measure { scale, unit } = self.measure_of(&row, &column, content);
        Some(Cell { row, column, scale, unit })
    }

    /// The nearest statement decides: the cell's own, then its row's, its column's and the table's.
    fn measure_of(&self, row: &str, column: &str, content: &str) -> Measure {
        let own = Measure::of_figure(content).or(Measure::stated_in(row)).or(Measure::stated_in(column));
        if own.is_percent() {
            return Measure { scale: None, ..own };
        }
        let is_excepted = self.note.as_deref().is_some_and(|note| measure::excepts(note, row));
        own.or(Measure { scale: self.measure.scale.filter(|_| !is_excepted), ..self.measure.clone() })
    }
}

/// Whether a cell holds a number and no word.
pub fn is_figure(cell: &str) -> bool {
    cell.contains(char::is_numeric) && !cell.contains(char::is_alphabetic)
}

fn lines(text: &str, range: Range<usize>) -> impl Iterator<Item = Row<'_>> {
    let mut start = range.start;
    text.get(range).unwrap_or_default().split_inclusive('\n').map(move |line| {
        start += line.len();
        Row { start: start - line.len(), line: line.trim_end_matches(['\r', '\n']) }
    })
}
