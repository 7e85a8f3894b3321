//! Finds, from their places alone, the glyphs that are struck out and those that are a watermark.

use rustc_hash::FxHashMap;

use crate::float::{larger, smaller};
use crate::glyph::{Glyph, Mark};
use crate::page::Rect;
use crate::rules::Rules;

/// The smallest watermark, in points.
const WATERMARK_SIZE: f32 = 24.0;
/// A page with more pieces of large type than this is a poster, and is not searched further.
const MAX_WATERMARKS: usize = 64;

/// Marks the glyphs that a line runs through. The line must end where they do, which a chart's grid line does not.
pub fn strike(glyphs: &mut [Glyph], rules: &Rules) {
    if rules.horizontal.0.is_empty() {
        return;
    }
    // By the bits of a rule's `at` and `from`: where the rule ends, and the glyphs on it.
    let mut crossed: FxHashMap<(u32, u32), (f32, Vec<usize>)> = FxHashMap::default();
    let mut start = 0;
    for run in glyphs.chunk_by(|a, b| a.y == b.y && a.size == b.size) {
        let Glyph { y, size, .. } = run[0];
        for rule in rules.horizontal.between(y - 0.48 * size, y - 0.15 * size) {
            let is_on_it = |glyph: &Glyph| glyph.ch != ' ' && rule.covers(glyph.x + glyph.width / 2.0);
            for (index, _) in (start..).zip(run).filter(|(_, glyph)| is_on_it(glyph)) {
                let key = (rule.at.to_bits(), rule.from.to_bits());
                crossed.entry(key).or_insert((rule.to, Vec::new())).1.push(index);
            }
        }
        start += run.len();
    }
    for ((_, from), (to, indices)) in crossed {
        let on_it = || indices.iter().map(|&index| &glyphs[index]);
        let left = on_it().map(|glyph| glyph.x).fold(f32::MAX, smaller);
        let right = on_it().map(Glyph::end).fold(f32::MIN, larger);
        let overshoot = larger(left - f32::from_bits(from), to - right) / glyphs[indices[0]].size;
        // A tab or a list's indent is struck with its line of text.
        let limit = if indices.len() > 20 { 4.0 } else { 1.2 };
        if overshoot < limit && on_it().any(|glyph| glyph.ch.is_alphanumeric()) {
            indices.iter().for_each(|&index| glyphs[index].mark = Some(Mark::Struck));
        }
    }
}

/// Marks large type that much smaller type is printed over.
pub fn watermark(glyphs: &mut [Glyph]) {
    let mut start = 0;
    for _ in 0..MAX_WATERMARKS {
        let Some(skipped) = glyphs[start..].iter().position(|glyph| glyph.size >= WATERMARK_SIZE) else {
            return;
        };
        start += skipped;
        let first = glyphs[start];
        let is_alike = |glyph: &&Glyph| glyph.size == first.size && (glyph.y - first.y).abs() < 1.0;
        let run = start..start + glyphs[start..].iter().take_while(is_alike).count().max(1);
        let place = glyphs[run.clone()].iter().fold(first.ink(), |all: Rect, glyph| all.union(&glyph.ink()));
        let is_over = |glyph: &&Glyph| {
            2.0 * glyph.size < first.size
                && glyph.angle == first.angle
                && glyph.ch != ' '
                && glyph.mark != Some(Mark::Hidden)
                && place.has(glyph.ink().centre())
        };
        // A single large letter is an initial.
        if run.len() > 2 && first.mark.is_none() && glyphs.iter().filter(is_over).count() > 3 {
            glyphs[run.clone()].iter_mut().for_each(|glyph| glyph.mark = Some(Mark::Watermark));
        }
        start = run.end;
    }
}

/// Removes the hidden glyphs that lie just under visible copies of themselves, as a halo or a shadow does.
pub fn drop_copies(hidden: &mut Vec<Glyph>, visible: &[Glyph]) {
    let place = |glyph: &Glyph| (glyph.ch, (glyph.x / 4.0).round() as i32, (glyph.y / 4.0).round() as i32);
    let shown: FxHashMap<_, &Glyph> = visible.iter().map(|glyph| (place(glyph), glyph)).collect();
    hidden.retain(|glyph| {
        let (ch, x, y) = place(glyph);
        let mut near =
            (-1..=1).flat_map(|dx| (-1..=1).map(move |dy| (ch, x.saturating_add(dx), y.saturating_add(dy))));
        !near.any(|place| shown.get(&place).is_some_and(|copy| glyph.repeats(copy)))
    });
}
