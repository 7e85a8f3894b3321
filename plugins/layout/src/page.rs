//! What one page shows, and where things are on it.

use crate::float::{larger, smaller};
use crate::glyph::Glyph;

/// Lengths are in points, from the top left corner of the page as it is shown.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// From 1.
    pub number: u32,
    /// What the file calls this page. Without one, a number that is printed on the page is looked for.
    pub label: Option<String>,
    pub width: f32,
    pub height: f32,
    /// In drawing order.
    pub glyphs: Vec<Glyph>,
    /// Horizontal and vertical lines, as thin rectangles.
    pub rules: Vec<Rect>,
    /// Rectangles of colour, such as the bands behind a table's rows.
    pub shades: Vec<Rect>,
    pub comments: Vec<Comment>,
    /// Set for a page that was read by OCR.
    pub straightening: Option<Straightening>,
}

/// A note that a reader attached to the page.
#[derive(Clone, Debug)]
pub struct Comment {
    pub text: String,
    /// The words that it is about.
    pub subject: Option<String>,
    pub author: Option<String>,
    pub place: Rect,
}

/// What was done to a scan to make its lines horizontal. Boxes are given with this undone.
#[derive(Clone, Copy, Debug)]
pub struct Straightening {
    pub(crate) slope: f32,
    pub(crate) turned: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Rect {
    /// The rectangle that has these opposite corners.
    pub fn between(a: (f32, f32), b: (f32, f32)) -> Self {
        Self {
            left: smaller(a.0, b.0),
            top: smaller(a.1, b.1),
            right: larger(a.0, b.0),
            bottom: larger(a.1, b.1),
        }
    }

    pub fn width(&self) -> f32 {
        self.right - self.left
    }

    pub fn height(&self) -> f32 {
        self.bottom - self.top
    }

    pub fn centre(&self) -> (f32, f32) {
        ((self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0)
    }

    pub fn has(&self, (x, y): (f32, f32)) -> bool {
        self.left <= x && x <= self.right && self.top <= y && y <= self.bottom
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.has((other.left, other.top)) && self.has((other.right, other.bottom))
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.left <= other.right
            && other.left <= self.right
            && self.top <= other.bottom
            && other.top <= self.bottom
    }

    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self {
            left: smaller(self.left, other.left),
            top: smaller(self.top, other.top),
            right: larger(self.right, other.right),
            bottom: larger(self.bottom, other.bottom),
        }
    }

    /// The part that is in both. If they do not meet, its width or height is negative.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        Self {
            left: larger(self.left, other.left),
            top: larger(self.top, other.top),
            right: smaller(self.right, other.right),
            bottom: smaller(self.bottom, other.bottom),
        }
    }

    /// With each side moved outwards `by` this much.
    #[must_use]
    pub fn grown(&self, by: f32) -> Self {
        Self { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    /// The box around it when it is turned clockwise about the origin. This takes it from the frame of a baseline with
    /// that angle to the page.
    #[must_use]
    pub fn rotated(&self, degrees: i16) -> Self {
        if degrees == 0 {
            return *self;
        }
        let (sin, cos) = f32::from(degrees).to_radians().sin_cos();
        self.mapped(|x, y| (x * cos - y * sin, x * sin + y * cos))
    }

    fn mapped(&self, map: impl Fn(f32, f32) -> (f32, f32)) -> Self {
        Self::between(map(self.left, self.top), map(self.right, self.bottom))
            .union(&Self::between(map(self.right, self.top), map(self.left, self.bottom)))
    }
}

/// Turns places on a [`Page`] into fractions of the page as it is shown.
#[derive(Clone, Copy)]
pub struct View {
    width: f32,
    height: f32,
    straightening: Option<Straightening>,
}

impl View {
    pub fn of(page: &Page) -> Self {
        Self { width: page.width, height: page.height, straightening: page.straightening }
    }

    pub fn is_scan(&self) -> bool {
        self.straightening.is_some()
    }

    pub fn fractions(&self, place: &Rect) -> Rect {
        let Straightening { slope, turned } =
            self.straightening.unwrap_or(Straightening { slope: 0.0, turned: 0 });
        place.mapped(|x, y| {
            let across = (x - slope * y) / self.width;
            let down = (y + slope * x) / self.height;
            match turned {
                90 => (down, 1.0 - across),
                180 => (1.0 - across, 1.0 - down),
                270 => (1.0 - down, across),
                _ => (across, down),
            }
        })
    }
}
