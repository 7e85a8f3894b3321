//! Runs a page's drawing instructions and keeps the glyphs. Images are noted and never decoded.

use hayro_interpret::font::{Glyph as Drawn, GlyphRun, PositionedGlyph};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::object::{self, Dict};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use unicode_normalization::char::decompose_compatible;

use crate::bidi;
use crate::collections::Collections;
use crate::glyph::{Glyph, is_rtl};
use crate::read::decode_string;
use crate::weight::{Weights, bold_stem};

/// hayro measures glyphs in thousandths of an em.
const EM: f64 = 1000.0;

/// What one page draws.
#[derive(Default)]
pub struct Drawing {
    /// In drawing order.
    pub glyphs: Vec<Glyph>,
    /// The share of the page that images cover; overlaps count twice.
    pub pictured: f64,
    /// Path segments: very many, with no glyphs, are a figure or text turned into outlines.
    pub segments: usize,
}

/// What has been worked out about a document's fonts.
#[derive(Default)]
pub struct Fonts {
    weights: Weights,
    collections: Collections,
}

pub fn draw<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>, fonts: &mut Fonts) -> Drawing {
    fonts.collections.learn(page);
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(true).to_kurbo();
    let mut context = Context::new(transform, bounds, cache, page.xref(), InterpreterSettings::default());
    let mut canvas = Canvas { drawing: Drawing::default(), fonts, bounds, run_start: 0, marked: Vec::new() };
    interpret_page(page, &mut context, &mut canvas);
    canvas.drawing
}

struct Canvas<'w> {
    drawing: Drawing,
    fonts: &'w mut Fonts,
    bounds: Rect,
    /// Where the latest run begins in `drawing.glyphs`.
    run_start: usize,
    /// For each open stretch of marked content, its first glyph and what its `/ActualText` says.
    marked: Vec<(usize, Option<String>)>,
}

impl Canvas<'_> {
    /// Adds a glyph as the characters it stands for, which share its width.
    fn push(&mut self, place: Glyph, text: Option<BfString>) {
        let mut chars = match text {
            Some(BfString::Char(ch @ ' '..='~')) => return self.drawing.glyphs.push(Glyph { ch, ..place }),
            Some(BfString::Char(ch)) => plain_chars([ch]),
            Some(BfString::String(text)) => plain_chars(text.chars()),
            None => vec![char::REPLACEMENT_CHARACTER],
        };
        chars
            .chunk_by_mut(|&a, &b| is_rtl(a) == is_rtl(b))
            .filter(|run| is_rtl(run[0]))
            .for_each(<[char]>::reverse);
        self.spread(place, chars);
    }

    /// Puts `text` in place of the glyphs from `start` on. Over several lines it has no one place, so they stay.
    fn replace(&mut self, start: usize, text: &str) {
        let drawn = self.drawing.glyphs.get(start..).unwrap_or_default();
        let Some(&first) = drawn.first() else { return };
        // Page layout programs hang the text on a space, and draw its glyph apart.
        if drawn.iter().all(|glyph| glyph.ch == ' ') {
            return;
        }
        let mut chars = plain_chars(text.chars());
        // The layout takes characters in the order they are seen in, and the reordering is its own inverse.
        bidi::to_logical(&mut chars);
        let on_one_line =
            drawn.iter().all(|g| g.angle == first.angle && (g.y - first.y).abs() < 0.8 * first.size);
        let inked = |ch: &char| *ch != ' ';
        let says_more = chars.iter().any(inked)
            && !chars.contains(&char::REPLACEMENT_CHARACTER)
            && !chars.iter().copied().filter(inked).eq(drawn.iter().map(|glyph| glyph.ch).filter(inked));
        if on_one_line && says_more {
            // A mark may be drawn first and off the baseline; the widest glyph is a letter.
            let widest = drawn.iter().copied().max_by(|a, b| a.width.total_cmp(&b.width)).unwrap_or(first);
            let x = drawn.iter().map(|glyph| glyph.x).fold(first.x, f32::min);
            let width = drawn.iter().map(Glyph::end).fold(x, f32::max) - x;
            self.drawing.glyphs.truncate(start);
            self.spread(Glyph { x, width, ..widest }, chars);
            self.run_start = self.run_start.min(start);
        }
    }

    fn spread(&mut self, place: Glyph, chars: Vec<char>) {
        let width = place.width / chars.len().max(1) as f32;
        for (index, ch) in chars.into_iter().enumerate() {
            self.drawing.glyphs.push(Glyph { ch, x: place.x + width * index as f32, width, ..place });
        }
    }

    /// A run has one font, so one telling letter decides for all of it.
    fn weigh(&mut self, run: &[PositionedGlyph<'_>], texts: &[Option<BfString>]) -> Option<bool> {
        let mut letters =
            run.iter().zip(texts).filter_map(|(glyph, text)| match (&**glyph, text.as_ref()?) {
                (Drawn::Outline(outline), &BfString::Char(ch)) if ch.is_alphanumeric() => Some((outline, ch)),
                _ => None,
            });
        let telling = letters.clone().find(|&(_, ch)| bold_stem(ch).is_some() || !ch.is_ascii());
        let (outline, ch) = telling.or_else(|| letters.next())?;
        self.fonts.weights.is_bold(outline, ch)
    }
}

impl<'a> Device<'a> for Canvas<'_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let glyphs = run.glyphs();
        let Some(first) = glyphs.first() else { return };
        let linear = props.transform * first.transform();
        let [a, b, c, d, ..] = linear.as_coeffs();
        let (across, up) = (Vec2::new(a, b), Vec2::new(c, d));
        let mut size = across.cross(up).abs() / across.length() * EM;
        if !size.is_normal() {
            return;
        }
        let vertical = run.writing_mode() == WritingMode::Vertical;
        let angle = baseline_angle(if vertical { -up } else { across });
        let frame =
            if angle == 0 { Affine::IDENTITY } else { Affine::rotate(-f64::from(angle).to_radians()) };
        let scale = advance_scale(glyphs, props.transform);
        if matches!(**first, Drawn::Type3(_)) {
            // Such a font chooses its own units, so its nominal size may be far from what is seen.
            let mean = glyphs.iter().map(advance).sum::<f64>() / glyphs.len() as f64 * scale;
            if mean > 0.0 && !(0.1..2.0).contains(&(mean / size)) {
                size = 2.0 * mean;
            }
        }
        let texts: Vec<_> = glyphs.iter().map(|glyph| glyph.as_unicode()).collect();
        let bold = self.weigh(glyphs, &texts);
        let start = self.drawing.glyphs.len();
        let mut placed = Vec::with_capacity(glyphs.len());
        for (glyph, text) in glyphs.iter().zip(texts) {
            let origin = props.transform * (glyph.transform() * Point::ZERO);
            let (at, width) = (frame * origin, advance(glyph) * scale);
            let (y, width) = if vertical { (at.y - width / 2.0, size) } else { (at.y, width) };
            if at.is_finite() && width.is_finite() {
                let (x, y, width, size) = (at.x as f32, y as f32, width as f32, size as f32);
                let text = text.or_else(|| match &**glyph {
                    Drawn::Outline(outline) => self.fonts.collections.unicode(outline),
                    Drawn::Type3(_) => None,
                });
                placed.push((Glyph { ch: ' ', x, y, width, size, angle, bold }, text));
            }
        }
        merge_cluster(&mut placed);
        placed.into_iter().for_each(|(place, text)| self.push(place, text));
        let (before, drawn) = self.drawing.glyphs.split_at_mut(start);
        close_letter_spacing(drawn);
        // Filling and then stroking the same run is how a font with no bold face is emboldened.
        let filled = &mut before[self.run_start..];
        if matches!(mode, DrawMode::Stroke(_))
            && filled.len() == drawn.len()
            && filled.iter().zip(drawn).all(|(a, b)| a.repeats(b))
        {
            filled.iter_mut().for_each(|glyph| glyph.bold = Some(true));
            self.drawing.glyphs.truncate(start);
        } else {
            self.run_start = start;
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let text = properties.and_then(|properties| properties.get::<object::String<'_>>(b"ActualText"));
        self.marked.push((self.drawing.glyphs.len(), text.map(|text| decode_string(text.as_bytes()))));
    }

    fn end_marked_content(&mut self) {
        if let Some((start, Some(text))) = self.marked.pop() {
            self.replace(start, &text);
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = f64::from(image.width()) * f64::from(image.height());
        self.drawing.pictured += props.transform.determinant().abs() * pixels / self.bounds.area();
    }

    fn draw_path(&mut self, path: &BezPath, _: DrawProps<'a>, _: &DrawMode) {
        self.drawing.segments += path.elements().len();
    }

    fn draw_rect(&mut self, _: &Rect, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_clip_rect(&mut self, _: &Rect) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}

/// Some producers map one glyph of a right-to-left word to the whole word, and the others to nothing.
fn merge_cluster(run: &mut Vec<(Glyph, Option<BfString>)>) {
    let mut mapped = run.iter().filter_map(|(place, text)| Some((place, text.as_ref()?)));
    let (Some((&place, BfString::String(word))), None) = (mapped.next(), mapped.next()) else { return };
    if run.len() > 1 && word.contains(is_rtl) && word.chars().count() >= run.len() {
        let x = run.iter().map(|(glyph, _)| glyph.x).fold(place.x, f32::min);
        let width = run.iter().map(|(glyph, _)| glyph.end()).fold(x, f32::max) - x;
        *run = vec![(Glyph { x, width, ..place }, Some(BfString::String(format!(" {}", word.trim()))))];
    }
}

/// Expands ligatures and presentation forms, and marks codes that mean nothing outside their font.
fn plain_chars(text: impl IntoIterator<Item = char>) -> Vec<char> {
    let mut chars = Vec::new();
    for ch in text {
        match ch {
            '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}' => {}
            '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{2e80}'..='\u{2fdf}' => {
                decompose_compatible(ch, |part| chars.push(part));
            }
            // Word processors leave the bullets of Symbol and Wingdings at these private codes.
            '\u{f0b7}' | '\u{f0a7}' => chars.push('•'),
            '\u{e000}'..='\u{f8ff}' | '\u{f0000}'.. => chars.push(char::REPLACEMENT_CHARACTER),
            _ if ch.is_whitespace() => chars.push(' '),
            _ if ch.is_control() => chars.push(char::REPLACEMENT_CHARACTER),
            _ => chars.push(ch),
        }
    }
    chars
}

/// A few degrees off a right angle is the skew of a scan, not another direction.
fn baseline_angle(direction: Vec2) -> i16 {
    // WebAssembly has no instruction for angles, and some files draw each glyph as a run of its own.
    if direction.y == 0.0 && direction.x > 0.0 {
        return 0;
    }
    let degrees = direction.atan2().to_degrees();
    let square = (degrees / 90.0).round() * 90.0;
    (if (degrees - square).abs() < 5.0 { square } else { degrees.round() } as i16).rem_euclid(360)
}

fn advance(glyph: &PositionedGlyph<'_>) -> f64 {
    let width = match &**glyph {
        Drawn::Outline(glyph) => glyph.advance_width(),
        Drawn::Type3(glyph) => glyph.advance_width(),
    };
    width.map_or(EM / 2.0, |width| width.abs().into())
}

/// Points to a unit of advance. hayro stretches each glyph of a substitute font by its own factor,
/// which hides the scale; the distances between the glyphs then give it.
fn advance_scale(run: &[PositionedGlyph<'_>], page: Affine) -> f64 {
    let (mut low, mut high, mut last) = (f64::MAX, 0.0_f64, None);
    for glyph in run {
        // Only the place changes from one glyph to the next, in nearly every run.
        let shape = Some(glyph.transform().with_translation(Vec2::ZERO));
        if shape != last {
            let [a, b, ..] = (page * glyph.transform()).as_coeffs();
            let scale = Vec2::new(a, b).length();
            (low, high, last) = (low.min(scale), high.max(scale), shape);
        }
    }
    if high < 1.02 * low {
        return low;
    }
    let origin = |glyph: &PositionedGlyph<'_>| page * (glyph.transform() * Point::ZERO);
    let mut seen: Vec<f64> =
        run.windows(2).map(|pair| origin(&pair[0]).distance(origin(&pair[1])) / advance(&pair[0])).collect();
    seen.sort_by(f64::total_cmp);
    seen.get(seen.len().saturating_sub(1) / 2).map_or(low, |median| median.min(1.25 * high))
}

/// Widens the glyphs of a letter-spaced run, so that its even gaps are not read as spaces.
fn close_letter_spacing(run: &mut [Glyph]) {
    // Spaced digits alone may well be separate figures.
    if run.len() < 4 || run.iter().all(|glyph| glyph.ch.is_ascii_digit()) {
        return;
    }
    let least = run.windows(2).map(|pair| pair[1].x - pair[0].end()).fold(f32::MAX, f32::min);
    if (0.05..0.5).contains(&(least / run[0].size)) {
        run.iter_mut().for_each(|glyph| glyph.width += least);
    }
}
