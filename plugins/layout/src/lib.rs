//! Page layout for any format that places characters on a page: glyphs and ruled lines go in, and blocks come out.
//!
//! A PDF gives a [`Page`] of [`Glyph`]s. An OCR engine gives a [`Scan`] of words, which becomes a [`Page`].

mod bidi;
mod blocks;
mod cells;
mod columns;
mod glyph;
mod hangul;
mod headings;
mod hyphens;
mod lines;
mod page;
mod paragraphs;
mod scan;
mod words;

use reigner_sdk::Block;

pub use bidi::to_logical;
pub use glyph::{Glyph, Mark, is_rtl, larger, smaller};
pub use page::{Page, Rect};
pub use scan::{Scan, ScannedWord};

/// The pages of one document. Headings, hyphens and page labels are judged over all of them.
#[derive(Default)]
pub struct Layout {
    pages: Vec<(u32, Vec<lines::Line>)>,
}

impl Layout {
    /// Lays out the next page. Pages come in order, and some may be left out.
    pub fn add(&mut self, page: Page) {
        self.pages.push((page.number, lines::lines(&page.glyphs)));
    }

    /// The headings, paragraphs and tables, in reading order, each with its page, headings and locator.
    pub fn finish(self) -> Vec<Block> {
        let (numbers, pages): (Vec<_>, Vec<_>) = self.pages.into_iter().unzip();
        blocks::blocks(&numbers, &pages)
    }
}

/// What some glyphs spell, a line at a time.
pub fn plain_text(glyphs: &[Glyph]) -> String {
    lines::lines(glyphs).into_iter().map(|line| line.text + "\n").collect()
}
