//! Turns tick boxes into the characters ☐ and ☒, whether they are a form's fields or are drawn.

use reigner_layout::{Glyph, Mark, Rect};

use crate::graphics::Small;
use crate::path::Figure;

/// A page with more small shapes than this is a chart or a map, and only its fields are read.
const MAX_SHAPES: usize = 1_000;
/// What is typed into a box to tick it.
const TYPED_TICKS: &str = "xX✓✔✗✘✕✖×√●•■";
/// How far a box may be from its words, in ems.
const MAX_DISTANCE: f32 = 3.0;

pub fn add(glyphs: &mut Vec<Glyph>, shapes: &[Small]) {
    let is_field = |shape: &&Small| matches!(shape.figure, Figure::Field { .. });
    let fields: Vec<&Small> = shapes.iter().filter(is_field).take(MAX_SHAPES).collect();
    let drawn: Vec<&Small> = shapes.iter().filter(|it| shapes.len() <= MAX_SHAPES && !is_field(it)).collect();
    for field in &fields {
        // The page may have a printed box under the field.
        glyphs.retain(|glyph| !(is_box(glyph) && field.place.has(glyph.place().centre())));
        let is_checked = field.figure == Figure::Field { is_checked: true };
        glyphs.push(set(box_sign(is_checked), &field.place, glyphs).0);
    }
    let is_free = |shape: &&&Small| !fields.iter().any(|field| field.place.meets(&shape.place));
    let drawn: Vec<&Small> = drawn.iter().filter(is_free).copied().collect();
    let printed: Vec<Glyph> = glyphs.iter().filter(|glyph| is_box(glyph)).take(MAX_SHAPES).copied().collect();
    for empty in &printed {
        if has_stroke(&drawn, &empty.place()) | take_typed_tick(glyphs, &empty.place()) {
            glyphs
                .iter_mut()
                .filter(|glyph| glyph.repeats(empty))
                .for_each(|glyph| glyph.ch = box_sign(true));
        }
    }
    let boxes = drawn_boxes(&drawn, glyphs);
    let signs = signs(&drawn, &boxes, &printed, glyphs);
    glyphs.extend(signs);
}

/// Whether one of the `drawn` shapes ticks a box at `place`.
fn has_stroke(drawn: &[&Small], place: &Rect) -> bool {
    let is_within = |it: &Small| {
        place.has(it.place.centre()) && !it.place.grown(0.6).contains(place)
            || it.figure == Figure::Tick && place.meets(&it.place)
    };
    drawn.iter().any(|it| matches!(it.figure, Figure::Tick | Figure::Block | Figure::Other) && is_within(it))
}

/// The outlines among `drawn` that are tick boxes, each with whether it is ticked. Typed ticks are taken out of `glyphs`.
fn drawn_boxes<'s>(drawn: &[&'s Small], glyphs: &mut Vec<Glyph>) -> Vec<(&'s Small, bool)> {
    let mut boxes: Vec<(&Small, bool)> = Vec::new();
    let outlines = || drawn.iter().filter(|it| matches!(it.figure, Figure::Square | Figure::Ring));
    for outline in outlines() {
        let place = outline.place;
        let is_again = boxes.iter().any(|(old, _)| old.place.has(place.centre()));
        // Boxes that touch hold one letter each. One that is filled with a colour is the key to a chart.
        let is_joined =
            outlines().any(|it| it.place.grown(1.0).meets(&place) && !it.place.has(place.centre()));
        let is_filled = drawn.iter().any(|it| {
            matches!(it.figure, Figure::Block | Figure::Other)
                && it.place.grown(0.6).contains(&place)
                && place.grown(0.6).contains(&it.place)
        });
        let has_text = glyphs
            .iter()
            .any(|it| it.ch != ' ' && !TYPED_TICKS.contains(it.ch) && place.has(it.place().centre()));
        let is_crossed =
            drawn.iter().filter(|it| it.figure == Figure::Other && place.has(it.place.centre())).count() > 1;
        if !(is_again || is_joined || has_text || is_filled && !is_crossed) {
            boxes.push((outline, has_stroke(drawn, &place) | is_crossed | take_typed_tick(glyphs, &place)));
        }
    }
    boxes
}

/// The characters that stand for the drawn `boxes`, and for ticks that are in no box. `printed` are the boxes that are
/// characters already.
fn signs(drawn: &[&Small], boxes: &[(&Small, bool)], printed: &[Glyph], glyphs: &[Glyph]) -> Vec<Glyph> {
    let is_used = |figure: Figure| boxes.iter().any(|(it, is_checked)| it.figure == figure && *is_checked);
    let mut signs = Vec::new();
    for (outline, is_checked) in boxes {
        let (sign, distance) = set(box_sign(*is_checked), &outline.place, glyphs);
        // A ring by itself is a bullet, and a square with no words beside it is part of a drawing.
        let is_labelled = outline.figure == Figure::Square && distance < MAX_DISTANCE;
        signs.extend((is_labelled || is_used(outline.figure) && distance.is_finite()).then_some(sign));
    }
    // Among empty boxes, the chosen one may be blacked in.
    for block in drawn.iter().filter(|it| it.figure == Figure::Block) {
        let is_twin = |(it, _): &(&Small, bool)| {
            (it.place.width() - block.place.width()).abs() < 1.5 && !it.place.meets(&block.place)
        };
        if boxes.iter().any(is_twin) {
            let (sign, distance) = set('■', &block.place, glyphs);
            signs.extend((distance < MAX_DISTANCE).then_some(sign));
        }
    }
    for tick in drawn.iter().filter(|it| it.figure == Figure::Tick) {
        let mut places = boxes.iter().map(|(it, _)| it.place).chain(printed.iter().map(Glyph::place));
        let (sign, distance) = set('✓', &tick.place, glyphs);
        signs.extend((distance.is_finite() && !places.any(|place| place.meets(&tick.place))).then_some(sign));
    }
    signs
}

fn box_sign(is_checked: bool) -> char {
    if is_checked { '☒' } else { '☐' }
}

fn is_box(glyph: &Glyph) -> bool {
    matches!(glyph.ch, '☐' | '□' | '❏' | '❑' | '❒')
}

/// Removes any tick that was typed at `place`, and says whether there was one.
fn take_typed_tick(glyphs: &mut Vec<Glyph>, place: &Rect) -> bool {
    let is_tick = |glyph: &mut Glyph| {
        place.has(glyph.place().centre())
            && TYPED_TICKS.contains(glyph.ch)
            && glyph.mark != Some(Mark::Hidden)
    };
    glyphs.extract_if(.., is_tick).count() > 0
}

/// `ch` at `place`, on the baseline of the nearest text beside it, and how many ems away that is. With no such text the
/// distance is infinite.
fn set(ch: char, place: &Rect, glyphs: &[Glyph]) -> (Glyph, f32) {
    let distance = |glyph: &Glyph| {
        let own = place.rotated(-glyph.angle);
        let is_level = (own.centre().1 - glyph.ink().centre().1).abs() < 0.6 * glyph.size.max(own.height());
        let is_text = glyph.ch.is_alphabetic() && glyph.mark.is_none();
        (is_level && is_text).then(|| (own.left - glyph.end()).max(glyph.x - own.right) / glyph.size)
    };
    let nearest =
        glyphs.iter().filter_map(|glyph| Some((glyph, distance(glyph)?))).min_by(|a, b| a.1.total_cmp(&b.1));
    let alone = Glyph {
        ch,
        x: 0.0,
        y: place.bottom,
        width: 0.0,
        size: place.height().clamp(6.0, 14.0),
        angle: 0,
        bold: None,
        mark: None,
    };
    let (beside, distance) = nearest.unwrap_or((&alone, f32::INFINITY));
    // It is a little narrower than the box, which keeps a space between it and its words.
    let own = place.rotated(-beside.angle);
    (Glyph { ch, x: own.left + 0.2 * own.width(), width: 0.6 * own.width(), bold: None, ..*beside }, distance)
}
