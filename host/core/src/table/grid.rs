//! A table's rows as cells, with the sections and headings that each cell is under.

use std::ops::Range;

use super::measure::{Exception, exception, is_only_measure};
use super::{Cell, Measure, Row, Table, is_amount, is_blank, lines};
use crate::year::has_year;

/// Some rows of a table's body, read once.
pub struct Grid<'a> {
    pub table: &'a Table,
    /// The rows that have data. Those that only head a section or repeat the header are left out.
    pub rows: Vec<GridRow<'a>>,
    /// The header's rows, and the same again as each header further down changes them.
    headers: Vec<Vec<Vec<&'a str>>>,
}

pub struct GridRow<'a> {
    /// Each cell's place in the whole text, and its words.
    pub cells: Vec<(Range<usize>, &'a str)>,
    /// The rows that head its section, outermost first: "Earnings per share" above "Basic".
    pub sections: Vec<&'a str>,
    /// The cells that name it.
    pub labels: Vec<&'a str>,
    place: Range<usize>,
    header: usize,
}

/// How one figure is to be read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    pub measure: Measure,
    /// It is known to have no scale, as an amount per share is. Otherwise a missing scale is only not stated.
    pub is_unscaled: bool,
}

impl Table {
    /// The rows of the body within `reach` lines of the byte at `offset`.
    pub fn grid<'a>(&'a self, text: &'a str, offset: usize, reach: usize) -> Grid<'a> {
        let body = self.body(text).next().map_or(self.end, |row| row.start);
        let above = text.get(body..offset.min(self.end)).unwrap_or_default();
        let start = above.rmatch_indices('\n').nth(reach).map_or(body, |(at, _)| body + at + 1);
        let rows: Vec<Row> = lines(text, start..self.end).take(2 * reach + 1).collect();
        let has_amounts = rows.iter().any(|row| row.cells().skip(1).any(|(_, cell)| is_amount(cell)));

        let mut grid = Grid { table: self, rows: Vec::new(), headers: vec![self.heading_rows(text)] };
        let mut sections: Vec<&str> = Vec::new();
        // The section rows since the last row of data.
        let mut opened: Vec<&str> = Vec::new();
        for row in rows {
            let texts = row.texts();
            if has_amounts && let Some(section) = row.section() {
                opened.push(section);
                continue;
            }
            if has_amounts && is_header_again(&texts) {
                let header = with_heading_row(&grid.headers[grid.headers.len() - 1], texts);
                grid.headers.push(header);
                continue;
            }
            let is_first = !opened.is_empty();
            sections.truncate(sections.len().saturating_sub(opened.len()));
            sections.append(&mut opened);
            let labels = row.labels();
            let is_total = labels.first().is_none_or(|label| label.to_lowercase().starts_with("total"));
            grid.rows.push(GridRow {
                cells: row.cells().collect(),
                sections: sections.clone(),
                labels,
                place: row.start..row.start + row.line.len(),
                header: grid.headers.len() - 1,
            });
            // A total closes its section, but not the period that a whole block of rows is for.
            if is_total && !is_first {
                sections.retain(|section| has_year(section));
            }
        }
        grid
    }
}

/// Whether a row of the body heads the columns anew, with other years or another unit.
fn is_header_again(cells: &[&str]) -> bool {
    let [first, others @ ..] = cells else { return false };
    let mut filled = others.iter().filter(|cell| !cell.is_empty());
    let are_years = filled.clone().count() > 1 && filled.clone().all(|cell| has_year(cell));
    let has_no_label = first.is_empty() || is_only_measure(first);
    filled.clone().next().is_some()
        && filled.all(|cell| !is_amount(cell) && !is_blank(cell))
        && (has_no_label || are_years && !others.iter().any(|cell| super::is_figure(cell)))
}

/// `header` with `row` in place of the lowest row of its kind, or else below the others.
fn with_heading_row<'a>(header: &[Vec<&'a str>], row: Vec<&'a str>) -> Vec<Vec<&'a str>> {
    let kind = |row: &[&str]| {
        let mut filled: Vec<&str> = row.iter().skip(1).copied().filter(|cell| !cell.is_empty()).collect();
        filled.dedup();
        let is_dated = filled.iter().any(|cell| has_year(cell));
        (is_dated, !is_dated && filled.len() == 1, filled.iter().all(|cell| is_only_measure(cell)))
    };
    let mut header = header.to_vec();
    let alike = header.iter().rposition(|old| kind(old) == kind(&row));
    let spanning = || header.iter().rposition(|old| kind(old).1 && kind(&row).1).filter(|at| *at > 0);
    match alike.or_else(spanning) {
        Some(at) => header[at] = row,
        None => header.push(row),
    }
    header
}

/// One column's headings in `header`, from the top down. A merged heading is there once.
pub(super) fn headings<'a>(header: &[Vec<&'a str>], column: usize) -> Vec<&'a str> {
    let cells = header.iter().filter_map(|row| row.get(column).copied());
    let mut headings: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
    headings.dedup();
    headings
}

impl<'a> Grid<'a> {
    /// The row and the column that hold the byte at `offset`.
    pub fn position(&self, offset: usize) -> Option<(usize, usize)> {
        let row = self.rows.iter().position(|row| row.place.contains(&offset))?;
        Some((row, self.rows[row].cells.iter().position(|(place, _)| offset < place.end)?))
    }

    /// The words in one cell, or none if the row is shorter.
    pub fn text(&self, row: usize, column: usize) -> &'a str {
        self.rows[row].cells.get(column).map_or("", |(_, text)| text)
    }

    /// The headings above one cell, from the top down.
    pub fn headings(&self, row: usize, column: usize) -> Vec<&'a str> {
        headings(&self.headers[self.rows[row].header], column)
    }

    pub fn cell(&self, row: usize, column: usize) -> Cell {
        let own = &self.rows[row];
        let label = own.labels.join(" ");
        let is_repeated = self.rows.iter().filter(|other| other.labels == own.labels).count() > 1;
        let needs_section = is_repeated || !label.contains(' ');
        let Measure { scale, unit } = self.reading(row, column).measure;
        let sections: Vec<&str> = own.sections.iter().map(|section| section.trim_end_matches(':')).collect();
        Cell {
            section: if needs_section { sections.join(" › ") } else { String::new() },
            row: label,
            column: self.headings(row, column).join(" "),
            scale,
            unit,
            text: self.text(row, column).to_owned(),
        }
    }

    /// The nearest statement decides: the cell's own, then its row's, its column's, its section's and the table's.
    pub fn reading(&self, row: usize, column: usize) -> Reading {
        let text = self.text(row, column);
        if !text.contains(char::is_numeric) || self.rows[row].labels.contains(&text) && column == 0 {
            return Reading::default();
        }
        let label = self.rows[row].labels.join(" ");
        let headings = self.headings(row, column);
        let section = self.rows[row].sections.last().copied().unwrap_or_default();
        let own = Measure::of_figure(text);
        let stated: Vec<Measure> = [label.as_str()]
            .into_iter()
            .chain(headings.iter().rev().copied())
            .map(Measure::stated_in)
            .collect();
        // A heading such as "% of total" may have slid over the amounts beside it, and "(in years)" is another unit.
        let is_other_unit = label.contains("(in ") && !stated[0].is_percent();
        let may_be_percent =
            !text.contains(',') && !is_other_unit || text.split(',').nth(1).is_some_and(|it| it.len() < 3);
        let is_percent = own.is_percent()
            || own == Measure::default()
                && may_be_percent
                && (stated.iter().any(Measure::is_percent) || self.is_percent_column(row, column));
        if is_percent {
            return Reading {
                measure: Measure { scale: None, unit: Some("%".to_owned()) },
                is_unscaled: true,
            };
        }
        let row_scale = own.scale.or(stated[0].scale);
        let mut measure = stated.into_iter().chain([Measure::stated_in(section)]).fold(own, |near, far| {
            if far.is_percent() && (near != Measure::default() || !may_be_percent) {
                near
            } else {
                near.or(far)
            }
        });
        if measure.is_percent() {
            return Reading { measure, is_unscaled: false };
        }
        let table = &self.table.measure;
        measure.scale = measure.scale.or(table.scale);
        let exception = self.exception(row, column);
        if exception == Exception::None || exception == Exception::PerUnit {
            let signed = || self.signs_above(row, column).find(|sign| sign.currency().is_some())?.unit;
            let is_shares = label.to_lowercase().contains("shares");
            measure.unit = measure.unit.or_else(|| table.unit.clone().or_else(signed).filter(|_| !is_shares));
        }
        measure.scale = row_scale.or(match exception {
            Exception::None => measure.scale,
            Exception::Scaled(scale) => Some(scale),
            Exception::PerUnit | Exception::Unstated => None,
        });
        Reading { is_unscaled: exception == Exception::PerUnit && measure.scale.is_none(), measure }
    }

    /// Whether the table's scale leaves this figure out.
    fn exception(&self, row: usize, column: usize) -> Exception {
        let note = self.table.note.as_deref().unwrap_or_default();
        let own = &self.rows[row];
        let text = self.text(row, column);
        // A label such as "Common stock, $1 par value per share" is that of a total, which has no cents.
        let has_cents =
            text.split('.').nth(1).is_some_and(|it| it.chars().take_while(char::is_ascii_digit).count() > 1);
        let headings = self.headings(row, column);
        let is_scaled_column = headings.iter().any(|heading| Measure::stated_in(heading).scale.is_some());
        let section = own.sections.last().copied().unwrap_or_default();
        let found =
            [own.labels.join(" "), headings.join(" "), section.to_owned()].map(|name| exception(note, &name));
        match found {
            _ if found.contains(&Exception::PerUnit) && has_cents => Exception::PerUnit,
            [Exception::PerUnit, ..] if !text.contains(',') => Exception::Unstated,
            [_, Exception::PerUnit, _] => Exception::Unstated,
            [_, Exception::Scaled(_) | Exception::Unstated, _] if is_scaled_column => Exception::None,
            _ => found
                .into_iter()
                .find(|it| !matches!(it, Exception::None | Exception::PerUnit))
                .unwrap_or(Exception::None),
        }
    }

    /// What each figure of the column says of itself, from this row up.
    fn signs_above(&self, row: usize, column: usize) -> impl Iterator<Item = Measure> {
        let cells = (0..=row).rev().map(move |row| self.text(row, column));
        cells.filter(|cell| is_amount(cell)).map(Measure::of_figure)
    }

    /// Whether a column of percentages has its sign only on its first row. A first row of percentages above rows of
    /// money is told apart by the table's scale.
    fn is_percent_column(&self, row: usize, column: usize) -> bool {
        let Some(first) = (0..row).find(|row| is_amount(self.text(*row, column))) else { return false };
        let is_percent = |cell: &str| cell.contains('%');
        let mut beside = self.rows[first].cells.iter().skip(1).filter(|(_, cell)| is_amount(cell));
        is_percent(self.text(first, column))
            && self.signs_above(row, column).all(|sign| sign.currency().is_none())
            && (self.table.measure.scale.is_none() && !self.text(row, column).contains(',')
                || beside.any(|(_, cell)| !is_percent(cell)))
    }
}
