//! The Markdown tables of a document: their rows and cells, and what the page says about them.

mod find;
mod grid;
mod measure;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::find::Stated;
pub(crate) use self::find::{continues, find};
pub use self::grid::{Grid, GridRow, Reading};
pub use self::measure::{Measure, Scale, currency, may_be_same_currency};
use crate::year::{has_year, is_year};

/// How far above a cell its section's row and its column's currency sign are looked for, in rows.
const REACH: usize = 100;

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
    /// The rows that head its section, if its label is one word or is not the only one like it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub section: String,
    /// The row's label.
    pub row: String,
    /// The column's headings, from the top down.
    pub column: String,
    /// What the figure is counted in, where the page states it.
    pub scale: Option<Scale>,
    /// A currency, `%` or another unit, where the page states it.
    pub unit: Option<String>,
    /// The cell as it is printed, such as `(1,577)`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
}

impl Cell {
    /// The labels and the cell: "Purchases · 2018 · millions: (1,577)".
    pub fn with_text(&self) -> String {
        let labels = self.to_string();
        if labels.is_empty() { self.text.clone() } else { format!("{labels}: {}", self.text) }
    }

    /// The parts of it that are a document's words.
    #[doc(hidden)]
    pub fn words_mut(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.section, &mut self.row, &mut self.column, &mut self.text].into_iter().chain(&mut self.unit)
    }
}

/// The labels: "Purchases · 2018 · millions".
impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let join = |parts: &[&str], between: &str| {
            parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(between)
        };
        let row = join(&[&self.section, &self.row], " › ");
        f.write_str(&join(&[&row, &self.column, self.scale.map_or("", Scale::as_str)], " · "))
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
        self.labels().join(" ")
    }

    fn labels(self) -> Vec<&'a str> {
        let mut cells = self.texts();
        let is_data = |cell: &&str| is_figure(cell) || is_amount(cell) || is_blank(cell);
        let named = cells.iter().skip(1).position(is_data).map_or(1, |at| at + 1);
        cells.truncate(named);
        cells.retain(|cell| !cell.is_empty());
        cells.dedup();
        cells
    }

    /// Its words, if it has nothing but a label, and so heads the rows below it.
    pub fn section(self) -> Option<&'a str> {
        let mut cells = self.cells().map(|(_, text)| text);
        let label = cells.next().filter(|label| !label.is_empty() && !is_amount(label))?;
        cells.all(|cell| cell.is_empty() || cell == label).then_some(label)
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
        let header = self.heading_rows(text);
        let width = header.iter().map(Vec::len).max().unwrap_or(0);
        (0..width).map(|column| grid::headings(&header, column)).collect()
    }

    /// The header's cells, with each heading that was written once repeated over the columns that it spans.
    fn heading_rows<'a>(&self, text: &'a str) -> Vec<Vec<&'a str>> {
        let mut rows: Vec<Vec<&str>> = self.rows(text).take(self.header_rows).map(Row::texts).collect();
        for at in (1..rows.len()).rev() {
            let (above, below) = rows.split_at_mut(at);
            if let (Some(row), Some(below)) = (above[at - 1].get_mut(1..), below[0].get(1..)) {
                spread(row, below);
            }
        }
        rows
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
        let grid = self.grid(text, offset, REACH);
        grid.position(offset).map(|(row, column)| grid.cell(row, column))
    }
}

/// Repeats the headings of `row` over their groups, where the row `below` shows what the groups are: it is the same
/// for each heading, or has years under a single one.
fn spread(row: &mut [&str], below: &[&str]) {
    let filled: Vec<usize> = (0..row.len()).filter(|at| !row[*at].is_empty()).collect();
    if row.len() != below.len() || filled.is_empty() || filled.len() == row.len() {
        return;
    }
    if let [only] = filled[..] {
        let heading = row[only];
        let is_spanned = |at: &usize| {
            if has_year(heading) {
                !below.iter().any(|it| has_year(it)) && only <= row.len() / 2
            } else {
                has_year(below[*at]) && has_year(below[only])
            }
        };
        let spanned: Vec<usize> = (0..row.len()).filter(is_spanned).collect();
        spanned.into_iter().for_each(|at| row[at] = heading);
        return;
    }
    let width = row.len() / filled.len();
    let is_one_each = filled.iter().enumerate().all(|(group, at)| at / width == group);
    if is_one_each && width * filled.len() == row.len() && below.chunks(width).all(|it| it == &below[..width])
    {
        for (group, at) in row.chunks_mut(width).zip(filled) {
            group.fill(group[at % width]);
        }
    }
}

/// Whether a cell holds a number and no word.
pub fn is_figure(cell: &str) -> bool {
    cell.contains(char::is_numeric) && !cell.contains(char::is_alphabetic)
}

/// Whether a cell holds data and not a heading: one number with its unit, which is no year, date or scale.
pub fn is_amount(cell: &str) -> bool {
    // What is raised is a footnote's mark.
    let cell = cell.split('^').next().unwrap_or(cell);
    let Some(start) = cell.find(char::is_numeric) else { return false };
    let (before, rest) = cell.split_at(start);
    let (digits, after) =
        rest.split_at(rest.find(|c: char| !c.is_numeric() && !",.".contains(c)).unwrap_or(rest.len()));
    let letters =
        |text: &'_ str| text.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty()).count();
    let is_money = Measure::of_figure(before).currency().is_some();
    let has_unit =
        Measure::of_figure(cell) != Measure::default() || digits.trim_end_matches('.').contains('.');
    let is_date = after.starts_with(['/', '-', '–']) || digits.matches('.').count() == 2 && has_year(digits);
    letters(before) <= usize::from(is_money)
        && letters(after) <= usize::from(has_unit)
        && digits != "000"
        && !is_date
        && (is_money || !is_year(digits))
}

/// Whether a cell says that it has no figure.
fn is_blank(cell: &str) -> bool {
    let is_dash = cell.contains(['-', '–', '—', '…', '.']) && !cell.contains(char::is_alphanumeric);
    is_dash || cell.eq_ignore_ascii_case("n/a")
}

fn lines(text: &str, range: Range<usize>) -> impl Iterator<Item = Row<'_>> {
    let mut start = range.start;
    text.get(range).unwrap_or_default().split_inclusive('\n').map(move |line| {
        start += line.len();
        Row { start: start - line.len(), line: line.trim_end_matches(['\r', '\n']) }
    })
}
