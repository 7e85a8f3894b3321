//! Sorts a page's paths into what bears on its text: ruled lines, shading, what lies behind or over words, and ticks.

use hayro_font::kurbo::{self, Affine};
use reigner_layout::Rect;

use crate::paint::{Colour, Paint};

/// A filled shape no thicker than this many points is a line.
const MAX_RULE: f32 = 3.2;
/// The sides of a tick box, in points.
const BOX_SIZES: std::ops::Range<f32> = 5.0..19.0;
/// A page with more of any kind of shape is a drawing, and the rest are passed over.
const MAX_SHAPES: usize = 20_000;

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

/// What the paths and pictures of one page come to.
#[derive(Default)]
pub struct Graphics {
    rules: Vec<Rect>,
    /// These are seen only against a colour.
    white_rules: Vec<Rect>,
    pub shades: Vec<Rect>,
    /// In drawing order.
    pub backdrops: Vec<Backdrop>,
    /// The colours of `backdrops`, each once.
    colours: Vec<Colour>,
    pub small: Vec<Small>,
}

/// An area that was painted.
pub struct Backdrop {
    pub place: Rect,
    /// Its colour, if it is exactly `place` and nothing shows through it.
    pub solid: Option<Colour>,
    pub is_picture: bool,
    /// How many glyphs were drawn before it.
    pub glyphs: usize,
}

/// A shape about as large as a letter.
#[derive(Clone, Copy)]
pub struct Small {
    pub place: Rect,
    pub figure: Figure,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Figure {
    /// The outline of a square.
    Square,
    Ring,
    Tick,
    /// Any other stroke or spot.
    Other,
    /// A form's check box or radio button.
    Field {
        is_checked: bool,
    },
}

struct Subpath<'p> {
    points: &'p [Point],
    curves: usize,
    place: Rect,
}

impl Subpath<'_> {
    fn is_rectangle(&self) -> bool {
        let is_straight =
            |pair: &[Point]| (pair[0].0 - pair[1].0).abs() < 0.3 || (pair[0].1 - pair[1].1).abs() < 0.3;
        self.curves == 0 && (4..=6).contains(&self.points.len()) && self.points.windows(2).all(is_straight)
    }

    /// A box's corners may be rounded.
    fn outline(&self) -> Option<Figure> {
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
    fn is_tick(&self) -> bool {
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
            && let Some(place) = self.subpaths().map(|subpath| subpath.place).reduce(|a, b| a.union(&b))
        {
            paint.clip = paint.clip.intersection(&place);
            paint.has_exact_clip &=
                self.subpaths().count() == 1 && self.subpaths().all(|it| it.is_rectangle());
        }
        self.points.clear();
        self.subpaths.clear();
    }

    fn subpaths(&self) -> impl Iterator<Item = Subpath<'_>> {
        let ends = self.subpaths.iter().skip(1).map(|(start, _)| *start).chain([self.points.len()]);
        self.subpaths.iter().zip(ends).filter_map(|(&(start, curves), end)| {
            let points = &self.points[start..end];
            let place =
                points.windows(2).map(|pair| Rect::between(pair[0], pair[1])).reduce(|a, b| a.union(&b))?;
            (place.width() + place.height()).is_finite().then_some(Subpath { points, curves, place })
        })
    }
}

fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() < MAX_SHAPES {
        list.push(item);
    }
}

impl Graphics {
    /// `glyphs` is how many have been drawn so far.
    pub fn fill(&mut self, path: &Path, paint: &Paint, glyphs: usize) {
        if paint.opacity == 0.0 {
            return;
        }
        let is_white = paint.fill.is_some_and(|colour| colour.is_like(Colour::WHITE));
        // A border may be filled as the space between two rectangles.
        let mut subpaths = path.subpaths();
        let (Some(first), second) = (subpaths.next(), subpaths.next()) else { return };
        if let Some(second) = &second
            && subpaths.next().is_none()
            && first.place.grown(MAX_RULE).contains(&second.place)
            && second.place.grown(MAX_RULE).contains(&first.place)
            && first.place.width().min(first.place.height()) > MAX_RULE
        {
            return self.trace(&first, paint, is_white);
        }
        for subpath in path.subpaths() {
            let place = subpath.place.intersection(&paint.clip);
            let thickness = place.width().min(place.height());
            let length = place.width().max(place.height());
            if thickness < 0.0 {
                continue;
            }
            if length < BOX_SIZES.end && !is_white && (thickness > MAX_RULE || !subpath.is_rectangle()) {
                push(&mut self.small, Small { place, figure: Figure::Other });
            }
            if thickness <= MAX_RULE {
                if subpath.curves == 0 {
                    self.rule(place, is_white);
                }
                continue;
            }
            let is_exact = subpath.is_rectangle();
            // Word shades a cell, and then each line of its text again.
            let is_repeat = |old: &Backdrop| old.solid == paint.fill && old.place.grown(0.5).contains(&place);
            if is_exact && !is_white && !self.backdrops.iter().rev().take(12).any(is_repeat) {
                push(&mut self.shades, place);
            }
            let is_solid = is_exact && second.is_none() && paint.has_exact_clip && paint.is_opaque();
            self.back(Backdrop { place, solid: paint.fill.filter(|_| is_solid), is_picture: false, glyphs });
        }
    }

    pub fn stroke(&mut self, path: &Path, paint: &Paint, to_page: Affine, glyphs: usize) {
        let width = (paint.line_width * to_page.determinant().abs().sqrt()) as f32;
        let is_white = paint.stroke.is_some_and(|colour| colour.is_like(Colour::WHITE));
        for subpath in path.subpaths() {
            if width > MAX_RULE {
                self.back(Backdrop {
                    place: subpath.place.grown(width / 2.0),
                    solid: None,
                    is_picture: false,
                    glyphs,
                });
            } else {
                self.trace(&subpath, paint, is_white);
            }
        }
    }

    fn trace(&mut self, subpath: &Subpath<'_>, paint: &Paint, is_white: bool) {
        let place = subpath.place;
        if let Some(figure) = subpath.outline().filter(|_| !is_white) {
            return push(&mut self.small, Small { place, figure });
        }
        let is_slanted = place.width().min(place.height()) > 2.0 && !subpath.is_rectangle();
        if is_slanted && place.width().max(place.height()) < 1.5 * BOX_SIZES.end {
            let figure = if subpath.is_tick() { Figure::Tick } else { Figure::Other };
            return push(&mut self.small, Small { place, figure });
        }
        // A frame with rounded corners has straight sides. Other curves are drawings.
        for pair in subpath.points.windows(2).filter(|_| matches!(subpath.curves, 0 | 4)) {
            let line = Rect::between(pair[0], pair[1]);
            let shown = line.intersection(&paint.clip.grown(1.0));
            if line.width().min(line.height()) < 1.0 && shown.width().min(shown.height()) >= 0.0 {
                self.rule(shown, is_white);
            }
        }
    }

    fn rule(&mut self, place: Rect, is_white: bool) {
        if place.width() + place.height() > 0.0 {
            push(if is_white { &mut self.white_rules } else { &mut self.rules }, place);
        }
    }

    pub fn back(&mut self, backdrop: Backdrop) {
        if let Some(colour) =
            backdrop.solid.filter(|it| self.colours.len() < 64 && !self.colours.contains(it))
        {
            self.colours.push(colour);
        }
        push(&mut self.backdrops, backdrop);
    }

    /// Whether `colour` cannot be told from what has been painted at `place` so far.
    pub fn swallows(&self, colour: Colour, place: impl FnOnce() -> Rect) -> bool {
        const MAX_SEARCHED: usize = 2_000;
        if !colour.is_like(Colour::WHITE) && !self.colours.iter().any(|it| it.is_like(colour))
            || self.backdrops.len().max(self.rules.len()) > MAX_SEARCHED
        {
            return false;
        }
        let place = place();
        match self.backdrops.iter().rfind(|backdrop| backdrop.place.meets(&place)) {
            Some(top) if !(top.place.contains(&place) && top.solid.is_some_and(|it| it.is_like(colour))) => {
                false
            }
            None if !colour.is_like(Colour::WHITE) => false,
            // A gradient may be drawn as many thin strips.
            _ => self.rules.iter().filter(|rule| rule.meets(&place)).nth(1).is_none(),
        }
    }

    /// The lines that can be seen.
    pub fn take_rules(&mut self) -> Vec<Rect> {
        let mut rules = std::mem::take(&mut self.rules);
        if let Some(shaded) = self.shades.iter().copied().reduce(|a, b| a.union(&b)) {
            rules.extend(self.white_rules.iter().filter(|rule| shaded.grown(2.0).contains(rule)));
        }
        rules
    }
}
