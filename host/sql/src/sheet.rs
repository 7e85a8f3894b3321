//! A table with named columns and typed cells, and without the rows that are not data.

use std::borrow::Cow;
use std::collections::HashSet;

use reigner_core::marks;
use reigner_core::query::TablePlace;
use reigner_core::table::{Measure, Row};
use serde::{Deserialize, Serialize};

use crate::catalog::Located;
use crate::screen::MaskedLines;
use crate::totals::{self, Role};
use crate::typing::{self, Cell, Kind};

/// How many rows or tables a note names.
const NAMED: usize = 3;

pub struct Sheet<'a> {
    pub about: TableInfo,
    pub rows: Vec<Vec<Cell<'a>>>,
    pub totals: Vec<Vec<Cell<'a>>>,
}

/// What a query's result or error needs to know of its table. It is stored with a cached table.
#[derive(Clone, Deserialize, Serialize)]
pub struct TableInfo {
    pub number: usize,
    pub place: TablePlace,
    pub row_count: u64,
    pub columns: Vec<Column>,
    pub notes: Vec<String>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    pub measure: Measure,
    /// For a query that reads this column.
    pub notes: Vec<String>,
}

impl<'a> Sheet<'a> {
    pub fn read(text: &'a str, table: &Located, masked: &'a MaskedLines) -> Self {
        let texts = |row: Row<'a>| masked.get(&row.start).map_or(row, |line| Row { line, ..row }).texts();
        let header: Vec<Vec<&str>> = table.header(text).into_iter().map(texts).collect();
        let mut rows: Vec<Vec<Cell>> = Vec::new();
        let mut marked_rows = 0;
        for written in table.body(text).map(texts).filter(|written| !header.contains(written)) {
            let mut row: Vec<Cell> = written.iter().map(|cell| Cell::of(in_force(cell))).collect();
            if row.iter().all(Cell::is_null) {
                marked_rows += usize::from(written.iter().any(|cell| !cell.is_empty()));
                continue;
            }
            // A heading that is merged across the table is written in each of its cells.
            if row.len() > 2 && row.iter().all(|cell| *cell == row[0]) && row[0].has_letters() {
                row.truncate(1);
            }
            rows.push(row);
        }
        let names = column_names(&header, rows.iter().map(Vec::len).max().unwrap_or(0));
        rows.iter_mut().for_each(|row| row.resize(names.len(), Cell::Null));
        let columns = typing::convert(&mut rows, names, &table.measure);

        let about = TableInfo {
            number: table.number,
            place: table.place.clone(),
            row_count: 0,
            columns,
            notes: Vec::new(),
        };
        let mut sheet = Self { about, rows, totals: Vec::new() };
        sheet.set_totals_apart();
        sheet.set_words_apart();
        sheet.about.row_count = sheet.rows.len() as u64;
        let notes = &mut sheet.about.notes;
        if marked_rows > 0 {
            notes.push(format!("Rows that are struck out or hidden are left out: {marked_rows}."));
        }
        if !table.lookalikes.is_empty() {
            let others = first_few(table.lookalikes.iter().map(usize::to_string).collect());
            notes.push(format!("Other tables with the same headings are not part of this one: {others}."));
        }
        sheet
    }

    fn set_totals_apart(&mut self) {
        let roles = totals::roles(&self.rows, &self.about.columns);
        let labels = |wanted: Role| {
            let rows = self.rows.iter().zip(&roles).filter(|(_, role)| **role == wanted);
            let label = |row: &Vec<Cell>| row.iter().find_map(Cell::text).map(|label| format!("`{label}`"));
            let labels: Vec<_> =
                rows.map(|(row, _)| label(row).unwrap_or("one with no label".to_owned())).collect();
            (!labels.is_empty()).then(|| first_few(labels))
        };
        let notes = &mut self.about.notes;
        notes.extend(
            labels(Role::Total)
                .map(|rows| format!("Rows of totals are in `totals`, and not in `t`: {rows}.")),
        );
        notes.extend(labels(Role::Doubtful).map(|rows| {
            format!("These rows of `t` may be totals of others, which a sum would then count twice: {rows}.")
        }));
        let mut roles = roles.into_iter();
        self.totals = self.rows.extract_if(.., |_| roles.next() == Some(Role::Total)).collect();
    }

    /// SQLite takes words for 0 in an average, and for more than any number in a comparison. So the words in a column
    /// of numbers or dates move to a column of their own.
    fn set_words_apart(&mut self) {
        let columns = &mut self.about.columns;
        for at in 0..columns.len() {
            let mut words = self.rows.iter().filter_map(|row| row[at].text());
            let Some(example) = words.next().filter(|_| columns[at].kind != Kind::Text) else { continue };
            let taken = columns.iter().map(|column| column.name.to_lowercase()).collect();
            let name = unused(format!("{}_text", columns[at].name), &taken);
            let note = format!(
                "Cells of \"{}\" that hold no {} are NULL: {}, such as `{example}`. Their words are in \"{name}\".",
                columns[at].name,
                columns[at].kind.name(),
                words.count() + 1,
            );
            columns[at].notes.push(note);
            columns.push(Column { name, kind: Kind::Text, measure: Measure::default(), notes: Vec::new() });
            for row in &mut self.rows {
                let words = if row[at].text().is_some() {
                    std::mem::replace(&mut row[at], Cell::Null)
                } else {
                    Cell::Null
                };
                row.push(words);
            }
            self.totals.iter_mut().for_each(|row| row.push(Cell::Null));
        }
    }
}

/// A distinct name for each of at least `width` columns: its headings from the top down, or else its number.
pub fn column_names(header: &[Vec<&str>], width: usize) -> Vec<String> {
    let width = header.iter().map(Vec::len).fold(width, usize::max);
    let mut taken = HashSet::new();
    let name = |at: usize| {
        let mut headings: Vec<Cow<str>> =
            header.iter().filter_map(|row| row.get(at)).map(|it| in_force(it)).collect();
        headings.retain(|heading| !heading.is_empty());
        // In a row of units, a dash stands for none.
        if headings.iter().any(|heading| heading != "-") {
            headings.retain(|heading| heading != "-");
        }
        headings.dedup();
        let name = if headings.is_empty() { format!("column_{}", at + 1) } else { headings.join(" ") };
        let name = unused(name.replace('\0', " "), &taken);
        taken.insert(name.to_lowercase());
        name
    };
    (0..width).map(name).collect()
}

/// `name`, with a number after it if it is `taken` in any letter case.
fn unused(name: String, taken: &HashSet<String>) -> String {
    let mut candidates = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}_{number}")));
    candidates.find(|candidate| !taken.contains(&candidate.to_lowercase())).unwrap_or_default()
}

/// A cell without what is struck out or hidden in it, and without Markdown's own marks.
fn in_force(cell: &str) -> Cow<'_, str> {
    if !cell.contains(['~', '⟦', '*', '\\']) {
        return Cow::Borrowed(cell);
    }
    let mut kept = cell.to_owned();
    for (place, _) in marks::in_line(cell).into_iter().rev() {
        // One mark may lie inside another.
        if let Some(marked) = kept.get(place.start..kept.len().min(place.end)) {
            kept.replace_range(place.start..place.start + marked.len(), &" ".repeat(marked.len()));
        }
    }
    let kept = kept.split_whitespace().collect::<Vec<_>>().join(" ").replace("\\|", "|");
    let bold = kept.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    Cow::Owned(bold.map_or_else(|| kept.clone(), str::to_owned))
}

fn first_few(mut names: Vec<String>) -> String {
    let more = names.len().saturating_sub(NAMED);
    names.truncate(NAMED);
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}
