//! A path as it is built, and the shapes that its parts have.

use hayro_font::kurbo::{self, Affine};
use reigner_layout::Rect;

use crate::paint::Paint;

/// The sides of a tick box, in points.
pub const BOX_SIZES: std::ops::Range<f32> = 5.0..19.0;
type Point = (f32, f32);

/// The path that is being built, on the page as it is shown.
#[derive(Default)]
pub struct Path {
    /// The ends of its segments, and the control points of its curves.
    points: Vec<Point>,
    /// Where each subpath starts in `points`, and how many curves it has.
    subpaths: Vec<(usize, usize)>,
    /// Whether it becomes the clipping path when it ends.
    pub clips: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Figure {
    /// The outline of a square.
    Square,
    /// A square that is filled with black.
    Block,
    Ring,
    Tick,
    /// Any other stroke or spot.
    Other,
    /// A form's check box or radio button.
    Field {
        is_checked: bool,
    },
}

pub struct Subpath<'p> {
    pub points: &'p [Point],
    pub curves: usize,
    pub place: Rect,
}

impl Subpath<'_> {
    pub fn is_rectangle(&self) -> bool {
        let is_straight =
            |pair: &[Point]| (pair[0].0 - pair[1].0).abs() < 0.3 || (pair[0].1 - pair[1].1).abs() < 0.3;
        self.curves == 0 && (4..=6).contains(&self.points.len()) && self.points.windows(2).all(is_straight)
    }

    /// A box's corners may be rounded.
    pub fn outline(&self) -> Option<Figure> {
        let is_square = BOX_SIZES.contains(&self.place.width())
            && (self.place.width() / self.place.height() - 1.0).abs() < 0.25;
        match self.curves {
            _ if !is_square => None,
            0 => self.is_rectangle().then_some(Figure::Square),
            4 if self.points.len() <= 14 => Some(Figure::Ring),
            4 => Some(Figure::Square),
            _ => None,
        }
    }

    /// A short stroke down to the right, then a longer one up. The arms of an arrowhead are equal.
    pub fn is_tick(&self) -> bool {
        let &[a, foot, b] = self.points else { return false };
        let (left, right) = if a.0 < b.0 { (a, b) } else { (b, a) };
        left.0 < foot.0 && foot.0 < right.0 && left.1 < foot.1 && foot.1 - right.1 > 1.4 * (foot.1 - left.1)
    }
}

pub fn rect(place: kurbo::Rect) -> Rect {
    Rect::between((place.x0 as f32, place.y0 as f32), (place.x1 as f32, place.y1 as f32))
}

impl Path {
    pub fn move_to(&mut self, to_page: Affine, x: f64, y: f64) {
        self.subpaths.push((self.points.len(), 0));
        self.line_to(to_page, x, y);
    }

    pub fn line_to(&mut self, to_page: Affine, x: f64, y: f64) {
        let point = to_page * kurbo::Point::new(x, y);
        self.points.push((point.x as f32, point.y as f32));
    }

    /// A curve that has only one control point of its own gives that twice.
    pub fn curve_to(&mut self, to_page: Affine, points: [f64; 6]) {
        points.as_chunks().0.iter().for_each(|&[x, y]| self.line_to(to_page, x, y));
        self.subpaths.last_mut().into_iter().for_each(|(_, curves)| *curves += 1);
    }

    pub fn rectangle(&mut self, to_page: Affine, [x, y, width, height]: [f64; 4]) {
        self.move_to(to_page, x, y);
        for (x, y) in [(x + width, y), (x + width, y + height), (x, y + height)] {
            self.line_to(to_page, x, y);
        }
        self.close();
    }

    pub fn close(&mut self) {
        let start = self.subpaths.last().map(|&(start, _)| self.points[start]);
        self.points.extend(start);
    }

    /// Forgets the path, after clipping `paint` to it if that was asked for.
    pub fn end(&mut self, paint: &mut Paint) {
        if std::mem::take(&mut self.clips)
            && let Some(place) = self.place()
        {
            paint.clip = paint.clip.intersection(&place);
            paint.has_exact_clip &= self.is_rectangle();
        }
        self.points.clear();
        self.subpaths.clear();
    }

    pub fn is_rectangle(&self) -> bool {
        self.subpaths.len() == 1 && self.subpaths().all(|subpath| subpath.is_rectangle())
    }

    pub fn place(&self) -> Option<Rect> {
        self.subpaths().map(|subpath| subpath.place).reduce(|a, b| a.union(&b))
    }

    pub fn subpaths(&self) -> impl Iterator<Item = Subpath<'_>> {
        let ends = self.subpaths.iter().skip(1).map(|(start, _)| *start).chain([self.points.len()]);
        self.subpaths.iter().zip(ends).filter_map(|(&(start, curves), end)| {
            let points = &self.points[start..end];
            let place =
                points.windows(2).map(|pair| Rect::between(pair[0], pair[1])).reduce(|a, b| a.union(&b))?;
            (place.width() + place.height()).is_finite().then_some(Subpath { points, curves, place })
        })
    }
}
