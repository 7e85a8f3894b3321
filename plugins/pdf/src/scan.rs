//! Tells a scanned page that was stamped with a few words from a page whose words lie over a picture.
//!
//! Pictures are never decoded, so this goes by where the text is, how much there is and how it is drawn.

use reigner_layout::{Glyph, plain_text};

use crate::canvas::Drawing;

/// The share of the page that a scan covers at least. One that was pasted into a document has margins around it.
pub const MIN_COVERAGE: f64 = 0.5;
/// Below this share, a picture with a few words beside it is taken for a figure and its caption.
const FULL_COVERAGE: f64 = 0.8;
/// The share of the page's width or height, at each edge, that holds headers, footers and Bates numbers.
/// It is about an inch: a page's own text often comes that near.
const MARGIN: f64 = 0.1;
/// Fewer characters than this are a page number, however they are drawn.
const MIN_TEXT_CHARS: usize = 10;
/// The most characters that a stamp has outside the margins.
pub const MAX_STAMP_CHARS: usize = 100;
/// In points. A cover or a slide has type of at least this size.
const TITLE_SIZE: f32 = 16.0;
/// Office stamps can be as large as a title, so they are known by their first word.
const STAMP_WORDS: [&str; 7] = ["APPROVED", "COPY", "EXHIBIT", "FILED", "PAID", "RECEIVED", "SCANNED"];

/// Whether the page is a picture whose own words are missing from the text that it has.
pub fn is_stamped_scan(drawing: &Drawing) -> bool {
    if drawing.pictured <= MIN_COVERAGE {
        return false;
    }
    if count(&drawing.glyphs) < MIN_TEXT_CHARS {
        return true;
    }
    if has_ocr_layer(drawing) {
        return false;
    }
    let content = drawing.glyphs.iter().take(drawing.annotations_start);
    let body: Vec<Glyph> = content.filter(|glyph| is_body(glyph, drawing)).copied().collect();
    match count(&body) {
        0 => true,
        1..=MAX_STAMP_CHARS if drawing.pictured >= FULL_COVERAGE => {
            let has_title = body.iter().any(|glyph| glyph.size >= TITLE_SIZE);
            drawing.has_bilevel_scan || !has_title || starts_with_stamp_word(&body)
        }
        _ => false,
    }
}

/// OCR programs draw their text invisibly, or draw it first and lay the scan over it.
fn has_ocr_layer(drawing: &Drawing) -> bool {
    let covered = drawing.glyphs.iter().take(drawing.covered).filter(|glyph| is_body(glyph, drawing));
    drawing.recognised + covered.count() >= MIN_TEXT_CHARS
}

/// Whether a glyph is neither slanted, as a watermark is, nor small type in a margin.
pub fn is_body(glyph: &Glyph, drawing: &Drawing) -> bool {
    let (x, y) = glyph.place().centre();
    let shares = [f64::from(x) / drawing.size.width, f64::from(y) / drawing.size.height];
    let is_inside = shares.iter().all(|share| (MARGIN..=1.0 - MARGIN).contains(share));
    glyph.angle % 90 == 0 && (is_inside || glyph.size >= TITLE_SIZE)
}

fn starts_with_stamp_word(glyphs: &[Glyph]) -> bool {
    let text = plain_text(glyphs);
    let word = text.split(|ch: char| !ch.is_alphabetic()).next();
    word.is_some_and(|word| STAMP_WORDS.contains(&word))
}

fn count(glyphs: &[Glyph]) -> usize {
    glyphs.iter().filter(|glyph| glyph.ch != ' ').count()
}
