//! Turns an OCR engine's words into glyphs.
//!
//! An engine gives the box of each word's ink, on a page that is seldom quite straight. The layout needs a baseline
//! and a size of type that are the same along a line, so they are estimated from the letters and evened out.

use crate::bidi;
use crate::float::median;
use crate::glyph::{Glyph, Mark};
use crate::page::{Page, Rect, Straightening};

/// The size in points that a scan's usual type is scaled to, so that its resolution does not matter.
const BODY_SIZE: f32 = 10.0;
/// The heights of letters, in ems, in a typical font.
const ASCENT: f32 = 0.7;
const X_HEIGHT: f32 = 0.48;
const DESCENT: f32 = 0.21;

/// What an OCR engine read in one upright picture. Lengths are in pixels, from its top left corner.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    /// From 1.
    pub number: u32,
    pub width: f32,
    pub height: f32,
    /// How far the page as it is shown was turned clockwise to make it upright: 0, 90, 180 or 270 degrees.
    pub turned: u16,
    /// The engine's lines, in its order.
    pub lines: Vec<Vec<ScannedWord>>,
}

#[derive(Clone, Debug, Default)]
pub struct ScannedWord {
    /// In reading order.
    pub text: String,
    /// The box of its ink.
    pub place: Rect,
    /// Whether the engine was not sure of it.
    pub is_doubtful: bool,
}

impl From<Scan> for Page {
    fn from(scan: Scan) -> Self {
        let slope = median(scan.lines.iter().filter_map(|line| slope(line))).unwrap_or(0.0);
        let usual = median(scan.lines.iter().flatten().filter_map(size)).unwrap_or(BODY_SIZE);
        let scale = BODY_SIZE / usual;
        let straighten = |x: f32, y: f32| ((x + slope * y) * scale, (y - slope * x) * scale);
        let mut glyphs = Vec::new();
        for line in &scan.lines {
            let measured = median(line.iter().filter_map(size)).unwrap_or(usual) * scale;
            // Smaller differences are the error of measuring.
            let size =
                if (0.75..1.25).contains(&(measured / BODY_SIZE)) { BODY_SIZE } else { measured.round() };
            let baselines =
                line.iter().filter_map(|word| Some(straighten(word.place.left, baseline(word)?).1));
            let bottoms = line.iter().map(|word| straighten(word.place.left, word.place.bottom).1);
            let Some(y) = median(baselines).or_else(|| median(bottoms)) else { continue };
            for word in line {
                let mut chars: Vec<char> = word.text.trim().chars().collect();
                // Glyphs come in the order that they are seen in, and the reordering is its own inverse.
                bidi::to_logical(&mut chars);
                let left = straighten(word.place.left, word.place.bottom).0;
                let width = (word.place.right - word.place.left) * scale / chars.len().max(1) as f32;
                let mark = word.is_doubtful.then_some(Mark::Doubtful);
                let first = Glyph { ch: ' ', x: left, y, width, size, angle: 0, bold: None, mark };
                if (left + y + width).is_finite() && size.is_normal() {
                    glyphs.push(Glyph { x: left - 0.2 * size, width: 0.2 * size, ..first });
                    let placed = chars.into_iter().enumerate();
                    glyphs.extend(placed.map(|(at, ch)| Glyph { ch, x: left + width * at as f32, ..first }));
                }
            }
        }
        Self {
            number: scan.number,
            width: scan.width * scale,
            height: scan.height * scale,
            glyphs,
            straightening: Some(Straightening { slope, turned: scan.turned }),
            ..Self::default()
        }
    }
}

/// How far a word's ink reaches above and below its baseline, in ems. Punctuation alone does not tell.
fn reach(word: &ScannedWord) -> Option<(f32, f32)> {
    let is_short = |ch: char| "acegmnopqrsuvwxyz.,-:;".contains(ch);
    let above = if word.text.chars().all(is_short) { X_HEIGHT } else { ASCENT };
    let below = if word.text.contains(|ch| "gjpqy()[]".contains(ch)) {
        DESCENT
    } else if word.text.contains([',', ';', '$']) {
        DESCENT / 2.0
    } else {
        0.0
    };
    (word.text.contains(char::is_alphanumeric) && word.place.bottom > word.place.top)
        .then_some((above, below))
}

fn size(word: &ScannedWord) -> Option<f32> {
    reach(word).map(|(above, below)| (word.place.bottom - word.place.top) / (above + below))
}

fn baseline(word: &ScannedWord) -> Option<f32> {
    Some(word.place.bottom - reach(word)?.1 * size(word)?)
}

/// How far a long line falls for each pixel along it.
fn slope(line: &[ScannedWord]) -> Option<f32> {
    let mut measured = line.iter().filter_map(|word| Some((word, baseline(word)?)));
    let (first, from) = measured.next()?;
    let (last, to) = measured.next_back()?;
    let run = (last.place.left + last.place.right - first.place.left - first.place.right) / 2.0;
    (run.abs() > 12.0 * size(first)?).then(|| (to - from) / run)
}
