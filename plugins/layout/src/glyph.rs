//! One character and its place on the page: all that the layout knows of text.

use crate::page::Rect;

/// Lengths are in points, in the frame of the glyph's own baseline: `x` grows along it and `y` towards
/// the next line. Rotated and vertical text therefore need no cases of their own.
#[derive(Clone, Copy, Debug)]
pub struct Glyph {
    pub ch: char,
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub size: f32,
    /// The direction of the baseline, in degrees.
    pub angle: i16,
    /// `None` when the font does not say and the glyph's shape does not show it.
    pub bold: Option<bool>,
    pub mark: Option<Mark>,
}

/// What a reader must know of a character besides its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// A line is drawn through it.
    Struck,
    /// The page does not show it.
    Hidden,
    /// It is printed across the page's own text, and is no part of it.
    Watermark,
    /// An OCR engine was not sure of it.
    Doubtful,
}

impl Glyph {
    pub fn end(&self) -> f32 {
        self.x + self.width
    }

    /// About where a letter's ink is, in the frame of its baseline.
    pub fn ink(&self) -> Rect {
        Rect { left: self.x, top: self.y - 0.7 * self.size, right: self.end(), bottom: self.y }
    }

    /// As [`Self::ink`], on the page.
    pub fn place(&self) -> Rect {
        self.ink().rotated(self.angle)
    }

    /// Whether this is `other` drawn again, as fake bold and shadows do.
    pub fn repeats(&self, other: &Glyph) -> bool {
        self.ch == other.ch
            && (self.x - other.x).abs() <= (0.12 * self.size).min(0.45 * self.width)
            && (self.y - other.y).abs() < 0.15 * self.size
    }
}

/// A letter of a script that runs from right to left.
pub fn is_rtl(ch: char) -> bool {
    matches!(ch, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
        && !ch.is_numeric()
}

/// A character of a script that breaks lines without a space: Chinese, Japanese and Thai.
pub fn is_unspaced(ch: char) -> bool {
    matches!(ch, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}'
        | '\u{f900}'..='\u{faff}' | '\u{ff00}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}
