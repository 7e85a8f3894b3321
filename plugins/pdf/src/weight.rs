//! Tells bold type from regular.

use hayro_font::OutlineGlyph;
use hayro_font::kurbo::{Line, ParamCurve};

/// Many fonts have no telling name, and hayro gives none for Type 1, so the letter's stem is measured.
pub fn is_bold(glyph: &OutlineGlyph, ch: char) -> Option<bool> {
    let declared = glyph.font_data().map(|font| {
        let name = font.postscript_name.unwrap_or_default().to_ascii_lowercase();
        font.weight.is_some_and(|weight| weight >= 600) || name.contains("bold")
    });
    if declared == Some(true) {
        return declared;
    }
    match bold_stem(ch) {
        Some(limit) => stem(glyph).map(|stem| stem > limit).or(declared),
        // A Latin font may be bold without saying so; its other letters will tell.
        None => declared.filter(|_| !ch.is_ascii()),
    }
}

/// For letters that open with an upright stem, the width above which it is bold, in thousandths of an em.
pub fn bold_stem(ch: char) -> Option<f64> {
    match ch {
        'h' | 'i' | 'l' | 'm' | 'n' | 'r' | 'u' => Some(108.0),
        'B' | 'D' | 'E' | 'F' | 'H' | 'I' | 'L' | 'P' | 'R' | 'T' => Some(122.0),
        _ => None,
    }
}

/// The width of the first stroke met a little above the serifs.
fn stem(glyph: &OutlineGlyph) -> Option<f64> {
    let probe = Line::new((-1000.0, 220.5), (2000.0, 220.5));
    let mut crossings: Vec<f64> = glyph
        .outline()
        .segments()
        .flat_map(|segment| segment.intersect_line(probe))
        .map(|hit| probe.eval(hit.line_t).x)
        .collect();
    crossings.sort_by(f64::total_cmp);
    Some(crossings.get(1)? - crossings.first()?)
}
