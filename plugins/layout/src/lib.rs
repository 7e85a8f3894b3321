//! Page layout for any format that places characters on a page: glyphs and ruled lines go in, and blocks come out.
//!
//! A PDF gives a [`Page`] of [`Glyph`]s. An OCR engine gives a [`Scan`] of words, which becomes a [`Page`].
//!
//! `sheet` lays out one page: glyphs become `words`, ruled `table`s are taken out, the rest is cut into `columns`, and
//! each column becomes unruled tables and `lines`. Then `blocks` goes over the whole document, for `headings`,
//! `paragraphs` and page `labels`.

mod bidi;
mod blocks;
mod columns;
mod float;
mod glyph;
mod hangul;
mod headings;
mod hyphens;
mod labels;
mod line_numbers;
mod lines;
mod located;
mod marks;
mod outline;
mod page;
mod paragraphs;
mod rules;
mod scan;
mod sheet;
mod table;
#[cfg(test)]
mod tests;
mod words;

use reigner_sdk::Block;

pub use bidi::to_logical;
pub use float::smaller;
pub use glyph::{Glyph, Mark, is_rtl};
pub use page::{Comment, Page, Rect, Straightening};
pub use scan::{Scan, ScannedWord};

use crate::sheet::Sheet;

/// The pages of one document. Headings, hyphens and page labels are judged over all of them.
#[derive(Default)]
pub struct Layout {
    sheets: Vec<Sheet>,
}

impl Layout {
    /// Lays out the next page. Pages come in order, and some may be left out.
    pub fn add(&mut self, page: Page) {
        let previous = self.sheets.last().filter(|sheet| sheet.number + 1 == page.number);
        let sheet = Sheet::of(page, previous.and_then(Sheet::last_table));
        self.sheets.push(sheet);
    }

    /// The headings, paragraphs and tables, in reading order, each with its page, headings and locator.
    pub fn finish(self) -> Vec<Block> {
        blocks::blocks(&self.sheets)
    }
}

/// What some glyphs spell, a line at a time, with no regard for columns or tables.
pub fn plain_text(glyphs: &[Glyph]) -> String {
    let rows = words::rows(words::words(glyphs));
    rows.iter().filter_map(|row| lines::spell(row)).map(|line| line.text + "\n").collect()
}
