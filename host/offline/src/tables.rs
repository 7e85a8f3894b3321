//! The tables of a hit, put together again from the rows that it shows.

use reigner_core::search::{Hit, HitTable};
use reigner_core::table::{Grid, Table};
use reigner_core::tool::CUT_MARK;

use super::excerpt::Excerpt;

pub struct ShownTable<'a> {
    pub hit: &'a Hit,
    pub described: &'a HitTable,
    text: String,
    table: Table,
    /// The artifact's line for each line of `text`.
    lines: Vec<usize>,
}

impl<'a> ShownTable<'a> {
    /// Those whose header is in the snippet.
    pub fn all_of(hit: &'a Hit) -> Vec<Self> {
        let parts = hit.placed_parts().unwrap_or_default();
        let lines = parts.into_iter().flat_map(|(part, place)| (part.line..).zip(hit.snippet[place].lines()));
        let lines: Vec<(usize, &str)> = lines.filter(|(_, text)| !text.ends_with(CUT_MARK)).collect();
        let rebuild = |described: &'a HitTable| {
            let own = lines.iter().filter(|(line, _)| (described.line..=described.last_line).contains(line));
            let (lines, rows): (Vec<usize>, Vec<&str>) = own.copied().unzip();
            let text = rows.join("\n");
            let table = Table {
                start: 0,
                end: text.len(),
                header_rows: described.header_rows,
                caption: described.caption.clone(),
                measure: described.measure.clone(),
                note: described.note.clone(),
            };
            // The rule below the first row is a line too.
            let has_header =
                lines.get(described.header_rows) == Some(&(described.line + described.header_rows));
            has_header.then_some(Self { hit, described, text, table, lines })
        };
        hit.tables.iter().filter_map(rebuild).collect()
    }

    pub fn grid(&self) -> Grid<'_> {
        self.table.grid(&self.text, 0, self.lines.len())
    }

    /// The headings that it is under, outermost first.
    pub fn headings(&self) -> &'a [String] {
        self.described.headings.as_ref().unwrap_or(&self.hit.headings)
    }

    /// The header's rows that have any words.
    pub fn header(&self) -> Vec<Excerpt> {
        let rows = self.table.rows(&self.text).take(self.table.header_rows).map(|row| self.row_at(row.start));
        rows.filter(|row| !row.in_force.is_empty()).collect()
    }

    /// The rows below the header.
    pub fn body(&self) -> impl Iterator<Item = Excerpt> {
        self.table.body(&self.text).map(|row| self.row_at(row.start))
    }

    /// The row that has the byte at `offset`, which a [`Grid`] gave.
    pub fn row_at(&self, offset: usize) -> Excerpt {
        let index = self.text[..offset].matches('\n').count();
        let row = self.text.lines().nth(index).unwrap_or_default();
        Excerpt::of_line(&Vec::from_iter(row.split_whitespace()).join(" "), self.lines.get(index).copied())
    }
}
