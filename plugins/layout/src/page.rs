//! What one page shows.

use crate::glyph::Glyph;

/// Lengths are in points, from the top left corner of the page.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// From 1.
    pub number: u32,
    pub width: f32,
    pub height: f32,
    /// In drawing order.
    pub glyphs: Vec<Glyph>,
    /// Level and upright lines, as thin rectangles.
    pub rules: Vec<Rect>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}
