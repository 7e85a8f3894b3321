//! Tables. `ruled` reads those whose every cell has borders. `aligned` finds the others by their columns of text, and
//! takes any lines and shading as hints.

mod aligned;
mod body;
mod columns;
mod grid;
mod header;
mod markdown;
mod phrases;
mod ruled;
mod spans;
mod verdict;
mod wrapping;

use std::ops::Range;

pub use self::aligned::find_aligned;
pub use self::markdown::Header;
pub use self::ruled::take_ruled;
use crate::glyph::Glyph;
use crate::lines::{Line, spell};
use crate::page::Rect;
use crate::rules::Rules;
use crate::words::{rows, words};

/// More than this is a map or a chart.
const MAX_COLUMNS: usize = 64;
const MAX_HEADER_LINES: usize = 10;

/// Lengths are in the frame of the table's text.
pub struct Table {
    pub place: Rect,
    /// The size of its type.
    pub size: f32,
    /// The left and right of each column.
    columns: Vec<(f32, f32)>,
    /// Those that have text.
    cells: Vec<Cell>,
    header_rows: usize,
    /// Whether the first row is taken for a header only because it is first.
    is_header_guessed: bool,
}

struct Cell {
    /// Never empty.
    lines: Vec<Line>,
    rows: Range<usize>,
    columns: Range<usize>,
}

/// What else on and before a page bears on its tables.
pub struct Surroundings<'a> {
    pub rules: &'a Rules,
    /// The direction of the text.
    pub angle: i16,
    /// The table that the previous page ends with.
    pub open: Option<&'a Table>,
    /// Text that runs in other directions. A table takes out what belongs to it.
    pub turned: &'a mut Vec<Line>,
}

impl Table {
    pub fn has_header(&self) -> bool {
        self.header_rows > 0
    }

    /// The lines of all its cells.
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.cells.iter().flat_map(|cell| &cell.lines)
    }
}

/// Spells out glyphs of one direction as pieces that could each be a heading.
pub fn turned(glyphs: &[Glyph]) -> Vec<Line> {
    let rows = rows(words(glyphs));
    rows.iter().flat_map(|row| row.chunk_by(|a, b| b.left - a.right < a.size)).filter_map(spell).collect()
}
