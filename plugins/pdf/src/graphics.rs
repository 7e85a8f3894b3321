//! Sorts a page's paths into what bears on its text: ruled lines, shading, what lies behind or over words, and ticks.

use hayro_font::kurbo::Affine;
use reigner_layout::Rect;
use rustc_hash::FxHashSet;

use crate::paint::{Colour, Paint};
use crate::path::{BOX_SIZES, Figure, Path, Subpath};

/// A filled shape no thicker than this many points is a line.
const MAX_RULE: f32 = 3.2;
/// A page with more of any kind of shape is a drawing, and the rest are passed over.
const MAX_SHAPES: usize = 20_000;

/// What the paths and pictures of one page come to.
#[derive(Default)]
pub struct Graphics {
    rules: Vec<Rect>,
    /// Thin vertical fills. One that is as tall as a shade of its colour is a narrow cell, and any other is a line.
    slivers: Vec<(Rect, Colour)>,
    /// These are seen only against a colour.
    white_rules: Vec<Rect>,
    pub shades: Vec<Rect>,
    bands: FxHashSet<[i32; 3]>,
    /// In drawing order.
    pub backdrops: Vec<Backdrop>,
    /// The colours of `backdrops`, each once.
    colours: Vec<Colour>,
    /// The latest colour of text that is like neither the paper nor any of `colours`. A page has few, and many glyphs.
    distinct: Option<Colour>,
    pub small: Vec<Small>,
    /// The latest filled path, if it could be letters, and how many rules, backdrops and small shapes came before it.
    lettering: Option<(Rect, [usize; 3])>,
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

/// What is the same for all the shaded cells of one row.
fn band(place: &Rect, colour: Colour) -> [i32; 3] {
    [place.top, place.bottom, 100.0 * colour.lightness()].map(|it| it as i32)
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
        let is_plain = path.is_rectangle();
        let counts = [self.rules.len(), self.backdrops.len(), self.small.len()];
        self.lettering = (!is_plain).then(|| Some((path.place()?, counts))).flatten();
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
                let is_block = subpath.outline() == Some(Figure::Square)
                    && paint.fill.is_some_and(|it| it.lightness() < 0.15);
                push(
                    &mut self.small,
                    Small { place, figure: if is_block { Figure::Block } else { Figure::Other } },
                );
            }
            if thickness <= MAX_RULE {
                match paint.fill.filter(|_| !is_white && place.width() < place.height()) {
                    _ if subpath.curves > 0 => {}
                    Some(colour) => push(&mut self.slivers, (place, colour)),
                    None => self.rule(place, is_white),
                }
                continue;
            }
            let is_exact = subpath.is_rectangle();
            // Word shades a cell, and then each line of its text again.
            let is_repeat = |old: &Backdrop| old.solid == paint.fill && old.place.grown(0.5).contains(&place);
            if is_exact && !is_white && !self.backdrops.iter().rev().take(12).any(is_repeat) {
                push(&mut self.shades, place);
            }
            let is_solid = is_plain && paint.has_exact_clip && paint.is_opaque();
            if let Some(colour) = paint.fill.filter(|_| is_exact) {
                self.bands.insert(band(&place, colour));
            }
            self.add_backdrop(Backdrop {
                place,
                solid: paint.fill.filter(|_| is_solid),
                is_picture: false,
                glyphs,
            });
        }
    }

    pub fn stroke(&mut self, path: &Path, paint: &Paint, to_page: Affine, glyphs: usize) {
        let width = (paint.line_width * to_page.determinant().abs().sqrt()) as f32;
        let is_white = paint.stroke.is_some_and(|colour| colour.is_like(Colour::WHITE));
        for subpath in path.subpaths() {
            if width > MAX_RULE {
                self.add_backdrop(Backdrop {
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

    pub fn add_backdrop(&mut self, backdrop: Backdrop) {
        if let Some(colour) =
            backdrop.solid.filter(|it| self.colours.len() < 64 && !self.colours.contains(it))
        {
            self.colours.push(colour);
            self.distinct = None;
        }
        push(&mut self.backdrops, backdrop);
    }

    /// Whether `colour` cannot be told from what has been painted at `place` so far.
    pub fn camouflages(&mut self, colour: Colour, place: Rect) -> bool {
        const MAX_SEARCHED: usize = 2_000;
        if self.distinct == Some(colour) {
            return false;
        }
        if !colour.is_like(Colour::WHITE) && !self.colours.iter().any(|it| it.is_like(colour)) {
            self.distinct = Some(colour);
            return false;
        }
        if self.backdrops.len().max(self.rules.len() + self.slivers.len()) > MAX_SEARCHED {
            return false;
        }
        match self.backdrops.iter().rfind(|backdrop| backdrop.place.meets(&place)) {
            Some(top) if !(top.place.contains(&place) && top.solid.is_some_and(|it| it.is_like(colour))) => {
                false
            }
            None if !colour.is_like(Colour::WHITE) => false,
            // A gradient may be drawn as many thin strips.
            _ => self
                .rules
                .iter()
                .chain(self.slivers.iter().map(|(place, _)| place))
                .filter(|rule| rule.meets(&place))
                .nth(1)
                .is_none(),
        }
    }

    /// Whether the path that was just filled is the outline of the text at `place`. If so, it is forgotten as a shape.
    pub fn take_lettering(&mut self, place: &Rect) -> bool {
        let is_same =
            |(outline, _): &(Rect, _)| outline.meets(place) && place.grown(place.height()).contains(outline);
        let Some((_, [rules, backdrops, small])) = self.lettering.filter(is_same) else { return false };
        self.rules.truncate(rules);
        self.backdrops.truncate(backdrops);
        self.small.truncate(small);
        true
    }

    /// The lines that can be seen.
    pub fn take_rules(&mut self) -> Vec<Rect> {
        let mut rules = std::mem::take(&mut self.rules);
        let lines = self.slivers.iter().filter(|(place, colour)| !self.bands.contains(&band(place, *colour)));
        rules.extend(lines.map(|(place, _)| *place));
        if let Some(shaded) = self.shades.iter().copied().reduce(|a, b| a.union(&b)) {
            rules.extend(self.white_rules.iter().filter(|rule| shaded.grown(2.0).contains(rule)));
        }
        rules
    }
}
