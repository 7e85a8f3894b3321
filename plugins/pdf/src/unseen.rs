//! Finds the text that a page has but does not show, and the text that only tints it.

use reigner_layout::{Glyph, Mark, Rect};

use crate::canvas::Drawing;
use crate::graphics::Graphics;
use crate::paint::Colour;
use crate::pen::Pen;
use crate::scan::{MAX_STAMP_CHARS, is_body};

/// Type smaller than this many points cannot be read.
const MIN_SIZE: f32 = 0.9;
const WATERMARK_SIZE: f32 = 30.0;
/// A page with more pairs of a filled box and a line of text than this is not searched for covered text.
const MAX_PAIRS: usize = 2_000_000;
/// More path segments than this, with no glyphs, are a figure or text turned into outlines.
pub const MANY_SEGMENTS: usize = 200;

/// The mark of glyphs, from `first` to `last`, that `pen` is about to draw.
pub fn mark(first: &Glyph, last: &Glyph, pen: &Pen, graphics: &mut Graphics) -> Option<Mark> {
    let paint = &pen.paint;
    let place = first.ink().union(&last.ink()).rotated(first.angle);
    let is_only_filled = pen.render_mode == 0;
    // A browser draws a bold face that it lacks as shapes, and lays transparent text over them.
    let is_transparent = pen.render_mode == 3 || is_only_filled && paint.opacity < 0.02;
    let is_hidden = is_transparent && !graphics.take_lettering(&place)
        || first.size < MIN_SIZE
        || !paint.clip.meets(&place)
        || is_only_filled && paint.fill.is_some_and(|colour| graphics.camouflages(colour, place));
    if is_hidden {
        return Some(Mark::Hidden);
    }
    let is_on_paper = || {
        let is_paper = |solid: Option<Colour>| solid.is_some_and(|colour| colour.is_like(Colour::WHITE));
        graphics.backdrops.iter().all(|it| is_paper(it.solid) || !it.place.contains(&place))
    };
    let is_pale =
        || paint.opacity < 0.6 || paint.fill.is_some_and(|it| it.lightness() > 0.72) && is_on_paper();
    (first.size >= WATERMARK_SIZE && is_pale()).then_some(Mark::Watermark)
}

/// Marks the glyphs that a box of solid colour was later painted over, as in a careless redaction.
pub fn mark_covered(drawing: &mut Drawing) {
    let covers: Vec<_> =
        drawing.graphics.backdrops.iter().filter(|it| it.solid.is_some() && it.glyphs > 0).collect();
    let Some(end) = covers.iter().map(|cover| cover.glyphs).max() else { return };
    let end = end.min(drawing.glyphs.len());
    let mut start = 0;
    let mut pairs = 0;
    for line in drawing.glyphs[..end].chunk_by_mut(|a, b| a.y == b.y && a.angle == b.angle && a.x <= b.x) {
        let place = line[0].place().union(&line[line.len() - 1].place());
        let later = &covers[covers.partition_point(|cover| cover.glyphs <= start)..];
        for cover in later.iter().filter(|cover| cover.place.meets(&place)) {
            let under = line.iter_mut().take(cover.glyphs.saturating_sub(start));
            under
                .filter(|glyph| cover.place.grown(0.1 * glyph.size).contains(&glyph.place()))
                .for_each(|glyph| glyph.mark = Some(Mark::Hidden));
        }
        start += line.len();
        pairs += later.len();
        if pairs > MAX_PAIRS {
            return;
        }
    }
}

/// An OCR program lays invisible words over a scan, or over text that is drawn as outlines. They say what the page shows,
/// so they are its text. Over a picture that has visible text of its own, they are just hidden.
pub fn reveal_ocr_layer(drawing: &mut Drawing) {
    let is_hidden = |glyph: &Glyph| glyph.mark == Some(Mark::Hidden);
    if !drawing.glyphs.iter().any(is_hidden) {
        return;
    }
    let pictures = drawing.graphics.backdrops.iter().filter(|it| it.is_picture).map(|it| it.place);
    let page = drawing.page();
    let is_large = |place: &Rect| place.width() * place.height() > 0.08 * page.width() * page.height();
    // A scan may be stored as many strips.
    let whole = pictures.clone().reduce(|a, b| a.union(&b)).filter(|_| drawing.pictured > 0.5);
    let is_outlined = drawing.segments > MANY_SEGMENTS && drawing.glyphs.iter().all(is_hidden);
    let scans: Vec<Rect> =
        pictures.filter(is_large).take(16).chain(whole).chain(is_outlined.then_some(page)).collect();
    for scan in scans {
        let is_on_it = |glyph: &Glyph| scan.has(glyph.place().centre());
        let own = drawing.glyphs.iter().take(drawing.annotations_start);
        if own
            .filter(|glyph| {
                glyph.mark.is_none() && glyph.ch != ' ' && is_on_it(glyph) && is_body(glyph, drawing)
            })
            .count()
            <= MAX_STAMP_CHARS
        {
            for glyph in drawing.glyphs.iter_mut().filter(|glyph| is_hidden(glyph) && is_on_it(glyph)) {
                glyph.mark = None;
                drawing.recognised += 1;
            }
        }
    }
}
