//! Writes a table as Markdown, under the header of its earlier part if a page's end has cut it.

use super::phrases::{CURRENCIES, SUFFIXES};
use super::{Cell, Table};
use crate::float::{larger, smaller};
use crate::hyphens::Spelling;
use crate::located::Located;

/// A merged cell's text is repeated in each place that it covers, unless it is longer than this.
const MAX_REPEATED_BYTES: usize = 500;

/// The header that a table was written with.
pub struct Header {
    pub rows: Vec<Vec<String>>,
    columns: Vec<(f32, f32)>,
}

impl Table {
    /// Whether it has no header, and its figures are in exactly the columns of `earlier`, as those of a further section are.
    pub fn is_section_of(&self, earlier: &Header) -> bool {
        let is_same = |(own, other): (&(f32, f32), &(f32, f32))| {
            own.0 < other.1 && other.0 < own.1 && (own.1 - other.1).abs() < 1.5 * self.size
        };
        !self.has_header()
            && self.columns.len() == earlier.columns.len()
            && self.columns.len() > 2
            && self.columns.iter().zip(&earlier.columns).skip(1).all(is_same)
    }

    /// `earlier` is the header of the table that the previous page ends with, if nothing comes between the two.
    pub fn write(&self, earlier: Option<Header>, spelling: &Spelling) -> (Located, Header) {
        let texts: Vec<Located> = self.cells.iter().map(|cell| cell.text(spelling)).collect();
        let mut grid = self.grid(&texts);
        let mut header = Header {
            rows: grid[..self.header_rows]
                .iter()
                .map(|row| row.iter().map(|cell| text_of(*cell).to_owned()).collect())
                .collect(),
            columns: self.columns.clone(),
        };
        let is_rtl = 2 * self.lines().filter(|line| line.rtl).count()
            > self.lines().filter(|line| line.text.contains(char::is_alphabetic)).count();

        let lacks_header = |earlier: &Header| {
            self.header_rows == 0 || self.is_header_guessed && earlier.rows.first() != header.rows.first()
        };
        let carried =
            earlier.filter(lacks_header).and_then(|earlier| Some((self.places_under(&earlier)?, earlier)));
        let is_own = carried.is_none() && self.header_rows > 0;
        if let Some((places, earlier)) = carried {
            for row in &mut grid {
                let mut moved = vec![None; earlier.columns.len()];
                places.iter().zip(&*row).for_each(|(&place, cell)| moved[place] = *cell);
                *row = moved;
            }
            header = earlier;
        } else if self.header_rows == 0 {
            // Markdown has no table without a header, and the first row is not one.
            header.rows = vec![vec![String::new(); self.columns.len()]];
        }

        // A header that is not printed on this page has no boxes.
        let unprinted = header.rows.iter().filter(|_| !is_own).map(|row| {
            row.iter().map(|text| Located { text: text.clone(), ..Located::default() }).collect::<Vec<_>>()
        });
        let unprinted: Vec<_> = unprinted.collect();
        let rows = unprinted.iter().map(|row| row.iter().map(Some).collect::<Vec<_>>()).chain(grid);
        let mut written = Located::default();
        for (index, mut row) in rows.enumerate() {
            if is_rtl {
                row.reverse();
            }
            push_row(&mut written, &row);
            if index == 0 {
                written.text.extend(["\n|", &" --- |".repeat(row.len())]);
            }
        }
        (written, header)
    }

    fn grid<'t>(&self, texts: &'t [Located]) -> Vec<Vec<Option<&'t Located>>> {
        let height = self.cells.iter().map(|cell| cell.rows.end).max().unwrap_or(0).max(self.header_rows);
        let mut grid = vec![vec![None; self.columns.len()]; height];
        for (cell, text) in self.cells.iter().zip(texts) {
            let is_section = cell.columns.len() == self.columns.len();
            if is_section || text.text.len() > MAX_REPEATED_BYTES {
                grid[cell.rows.start][cell.columns.start] = Some(text);
            } else {
                grid[cell.rows.clone()].iter_mut().for_each(|row| row[cell.columns.clone()].fill(Some(text)));
            }
        }
        grid
    }

    /// Which column of the earlier part each of this table's columns is, if they line up. A column may be empty on this
    /// page, and facing pages may have different margins.
    fn places_under(&self, earlier: &Header) -> Option<Vec<usize>> {
        let overlap = |a: (f32, f32), b: (f32, f32)| smaller(a.1, b.1) - larger(a.0, b.0);
        [0.0, earlier.columns[0].0 - self.columns[0].0].into_iter().find_map(|shift| {
            let place = |&(left, right): &(f32, f32)| {
                let overlaps =
                    earlier.columns.iter().map(|&other| overlap((left + shift, right + shift), other));
                let (place, most) = overlaps.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
                (most > 0.0).then_some(place)
            };
            let places: Vec<usize> = self.columns.iter().map(place).collect::<Option<_>>()?;
            let is_whole = places.len() == earlier.columns.len();
            (places.is_sorted_by(|a, b| a < b) && (is_whole || !self.is_header_guessed)).then_some(places)
        })
    }
}

impl Cell {
    /// Its lines as one, with one box around them.
    fn text(&self, spelling: &Spelling) -> Located {
        let mut cell = Located::default();
        self.lines.iter().for_each(|line| cell.join(line, spelling));
        cell.end_line();
        let place = cell.boxes.iter().map(|(_, place)| *place).reduce(|a, b| a.union(&b));
        cell.boxes.clear();
        cell.boxes.extend(place.map(|place| (0, place)));
        if cell.text.contains([' ', '|']) {
            let tidied = tidied(&cell.text);
            if tidied != cell.text {
                // The offsets of its words no longer hold, so the doubt is about the whole cell.
                cell.doubtful.truncate(1);
                cell.doubtful.fill((0, tidied.len()));
                cell.text = tidied;
            }
        }
        cell
    }
}

/// Joins signs to their figure. A bar would shift the later cells, so it becomes a full-width one.
fn tidied(text: &str) -> String {
    let is_figure = !text.contains(char::is_alphabetic);
    let mut tidied = String::with_capacity(text.len());
    for word in text.split(' ').filter(|word| !word.is_empty()) {
        let follows_sign = tidied.ends_with(|ch| CURRENCIES.contains(ch) || ch == '(' && is_figure)
            && !tidied.contains(char::is_numeric)
            && !word.starts_with(char::is_alphabetic)
            && !word.starts_with(|ch| CURRENCIES.contains(ch));
        let is_suffix = is_figure && word.starts_with(|ch| SUFFIXES.contains(ch));
        if !(tidied.is_empty() || follows_sign || is_suffix) {
            tidied.push(' ');
        }
        tidied.push_str(word);
    }
    if tidied.contains('|') { tidied.replace('|', "｜") } else { tidied }
}

fn text_of(cell: Option<&Located>) -> &str {
    cell.map_or("", |cell| &cell.text)
}

fn push_row(table: &mut Located, row: &[Option<&Located>]) {
    if !table.text.is_empty() {
        table.text.push('\n');
    }
    // The first box starts with the row, so that a quote of the whole row does not touch the row above.
    let mut row_start = Some(table.text.len());
    table.text.push('|');
    for cell in row {
        table.text.push(' ');
        let start = table.text.len();
        if let Some(cell) = cell {
            table
                .boxes
                .extend(cell.boxes.iter().map(|(_, place)| (row_start.take().unwrap_or(start), *place)));
            table.doubtful.extend(cell.doubtful.iter().map(|(from, to)| (start + from, start + to)));
        }
        table.text.push_str(text_of(*cell));
        table.text.push_str(" |");
    }
}
