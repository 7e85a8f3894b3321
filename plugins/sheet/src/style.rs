//! How a cell's style displays its value, in either kind of workbook.

use std::borrow::Borrow;

use reigner_blocks::inline::{Line, Style};
use reigner_blocks::symbols::{self, SymbolFont};
use reigner_package::numbers::Format;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Font {
    pub style: Style,
    pub symbols: Option<SymbolFont>,
}

/// Part of a cell's text, and its font if that is not the cell's.
pub type Run = (Box<str>, Option<Font>);

#[derive(Default)]
pub struct CellStyle {
    pub format: Format,
    pub font: Font,
}

impl CellStyle {
    pub fn number(&self, number: f64, is_1904: bool) -> String {
        self.text(self.format.show(number, is_1904))
    }

    pub fn text(&self, text: String) -> String {
        if self.font == Font::default() && !self.format.shows_nothing {
            return text;
        }
        self.runs([(text.into(), None)])
    }

    pub fn runs(&self, runs: impl IntoIterator<Item = impl Borrow<Run>>) -> String {
        let mut line = Line::default();
        for run in runs {
            let (text, font) = run.borrow();
            let Font { style, symbols } = font.unwrap_or(self.font);
            // A table's cell is one line, and so has one mark.
            let text = symbols::decode(symbols, text).replace(['\r', '\n'], " ");
            line.push(&text, Style { hidden: self.format.shows_nothing, ..style });
        }
        line.finish()
    }
}
