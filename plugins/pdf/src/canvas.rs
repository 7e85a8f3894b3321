//! Gathers a page's glyphs as the characters that they stand for.

use hayro_cmap::BfString;
use hayro_font::kurbo::Size;
use reigner_layout::{Comment, Glyph, Rect, is_rtl, smaller, to_logical};
use unicode_normalization::char::decompose_compatible;

use crate::graphics::Graphics;

/// What one instruction shows: each glyph's place, and its text if the font gives any.
pub type Run = Vec<(Glyph, Option<BfString>)>;

/// What one page draws.
#[derive(Default)]
pub struct Drawing {
    /// In drawing order.
    pub glyphs: Vec<Glyph>,
    /// Where the glyphs of annotations begin in `glyphs`, after those of the page itself.
    pub annotations_start: usize,
    /// How many glyphs were drawn before a picture of most of the page.
    pub covered: usize,
    /// How many glyphs are an OCR program's invisible reading of the page.
    pub recognised: usize,
    pub graphics: Graphics,
    pub comments: Vec<Comment>,
    /// The page as it is seen, in points.
    pub size: Size,
    /// Whether one picture of most of the page has one bit for each pixel, as scanners and fax machines make.
    pub has_bilevel_scan: bool,
    /// The share of the page that images cover; overlaps count twice.
    pub pictured: f64,
    /// Path segments: very many, with no glyphs, are a figure or text turned into outlines.
    pub segments: usize,
    /// Whether some of its instructions could not be reached.
    pub is_damaged: bool,
}

impl Drawing {
    pub fn page(&self) -> Rect {
        Rect { left: 0.0, top: 0.0, right: self.size.width as f32, bottom: self.size.height as f32 }
    }
}

#[derive(Default)]
pub struct Canvas {
    pub drawing: Drawing,
    /// Where the latest run begins in `drawing.glyphs`.
    run_start: usize,
    /// For each open stretch of marked content, its first glyph and what its `/ActualText` says.
    marked: Vec<(usize, Option<String>)>,
}

impl Canvas {
    pub fn draw(&mut self, run: &mut Run, is_stroke: bool) {
        let start = self.drawing.glyphs.len();
        merge_cluster(run);
        run.iter().for_each(|(place, text)| self.push(*place, text.as_ref()));
        let (before, drawn) = self.drawing.glyphs.split_at_mut(start);
        close_letter_spacing(drawn);
        // Stroking a run that was just filled is another way to embolden it.
        let filled = &mut before[self.run_start..];
        if is_stroke && filled.len() == drawn.len() && filled.iter().zip(drawn).all(|(a, b)| a.repeats(b)) {
            for glyph in filled {
                glyph.bold = Some(true);
                glyph.mark = None;
            }
            self.drawing.glyphs.truncate(start);
        } else {
            self.run_start = start;
        }
    }

    /// Sets text that has no font, in a usual size, within a box on the page as it is seen.
    pub fn fill(&mut self, place: Rect, text: &str) {
        const SIZE: f32 = 10.0;
        const LEADING: f32 = 1.2 * SIZE;
        if !(place.width() * place.height()).is_normal() {
            return;
        }
        // A low box centres its one line, and a tall one is filled from the top.
        let first = place.top + smaller(place.height(), 2.0 * LEADING) / 2.0 + 0.35 * SIZE;
        for (index, line) in text.split(['\r', '\n']).filter(|line| !line.is_empty()).enumerate() {
            let mut chars = plain_chars(line.chars());
            to_logical(&mut chars);
            let width = smaller(0.5 * SIZE * chars.len() as f32, place.width());
            let x = place.left;
            let y = first + LEADING * index as f32;
            self.spread(Glyph { ch: ' ', x, y, width, size: SIZE, angle: 0, bold: None, mark: None }, chars);
        }
        self.run_start = self.drawing.glyphs.len();
    }

    pub fn mark(&mut self, actual_text: Option<String>) {
        self.marked.push((self.drawing.glyphs.len(), actual_text));
    }

    pub fn unmark(&mut self) {
        if let Some((start, Some(text))) = self.marked.pop() {
            self.replace(start, &text);
        }
    }

    /// Adds a glyph as the characters it stands for, which share its width.
    fn push(&mut self, place: Glyph, text: Option<&BfString>) {
        let mut chars = match text {
            Some(&BfString::Char(ch @ ' '..='~')) => return self.drawing.glyphs.push(Glyph { ch, ..place }),
            Some(&BfString::Char(ch)) => plain_chars([ch]),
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
        to_logical(&mut chars);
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
}

/// Some producers map one glyph of a right-to-left word to the whole word, and the others to nothing.
fn merge_cluster(run: &mut Run) {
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
            '\u{e000}'..='\u{f8ff}' | '\u{f0000}'.. => chars.push(char::REPLACEMENT_CHARACTER),
            _ if ch.is_whitespace() => chars.push(' '),
            _ if ch.is_control() => chars.push(char::REPLACEMENT_CHARACTER),
            _ => chars.push(ch),
        }
    }
    chars
}

/// Widens the glyphs of a letter-spaced run, so that its even gaps are not read as spaces.
fn close_letter_spacing(run: &mut [Glyph]) {
    // Spaced digits alone may well be separate figures.
    if run.len() < 4 || run.iter().all(|glyph| glyph.ch.is_ascii_digit()) {
        return;
    }
    let least = run.windows(2).map(|pair| pair[1].x - pair[0].end()).fold(f32::MAX, smaller);
    if (0.05..0.5).contains(&(least / run[0].size)) {
        run.iter_mut().for_each(|glyph| glyph.width += least);
    }
}
