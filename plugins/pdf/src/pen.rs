//! Sets strings of codes as glyphs at their places, by the text state of ISO 32000, section 9.

use hayro_font::FontGlyph;
use hayro_font::kurbo::{Affine, Point, Vec2};
use reigner_layout::Glyph;

use crate::canvas::Run;
use crate::fonts::{Face, FaceId};
use crate::paint::Paint;

/// All of the graphics state that decides where text goes, and whether it is seen.
#[derive(Clone, Copy)]
pub struct Pen {
    /// From user space to the page as it is seen.
    pub page: Affine,
    /// From text space to user space, here and at the start of the line.
    text: Affine,
    line: Affine,
    pub face: Option<FaceId>,
    pub size: f64,
    pub letter_space: f64,
    pub word_space: f64,
    pub stretch: f64,
    pub leading: f64,
    pub rise: f64,
    pub render_mode: i64,
    pub paint: Paint,
}

/// A part of what one instruction shows.
pub enum Piece<S> {
    Codes(S),
    /// In ems, against the direction of writing.
    Shift(f64),
}

impl Pen {
    pub fn new(page: Affine, paint: Paint) -> Self {
        Self {
            page,
            text: Affine::IDENTITY,
            line: Affine::IDENTITY,
            face: None,
            size: 1.0,
            letter_space: 0.0,
            word_space: 0.0,
            stretch: 1.0,
            leading: 0.0,
            rise: 0.0,
            render_mode: 0,
            paint,
        }
    }

    pub fn start_line(&mut self, at: Affine) {
        self.text = at;
        self.line = at;
    }

    pub fn move_line(&mut self, x: f64, y: f64) {
        self.start_line(moved(self.line, x, y));
    }

    /// Moves past `pieces`, and adds their glyphs to `run`, which is empty.
    pub fn set<S: AsRef<[u8]>>(
        &mut self,
        face: &mut Face<'_>,
        pieces: impl Iterator<Item = Piece<S>>,
        run: &mut Run,
    ) {
        let matrix = self.page * self.text;
        let vertical = !face.font.is_horizontal();
        let [a, b, c, d, ..] = matrix.as_coeffs();
        let across = Vec2::new(a, b) * self.size * self.stretch;
        let up = Vec2::new(c, d) * self.size;
        let scale = across.length();
        let size = (across.cross(up).abs() / scale) as f32;
        let angle = baseline_angle(if vertical { -up } else { across });
        let frame = if angle == 0 { matrix } else { matrix.then_rotate(-f64::from(angle).to_radians()) };
        let direction = if vertical { Vec2::new(0.0, 1.0) } else { Vec2::new(self.stretch, 0.0) };
        let start = frame * Point::new(0.0, self.rise);
        let step = linear(frame, direction);

        let mut along = 0.0;
        let mut weight = None;
        let mut is_type3 = false;
        for piece in pieces {
            let codes = match &piece {
                Piece::Codes(codes) => codes.as_ref(),
                Piece::Shift(ems) => {
                    along -= ems * self.size;
                    continue;
                }
            };
            let is_legible = !face.is_guess || codes.is_ascii();
            face.read(codes, |letter| {
                let at = start + step * along;
                along += letter.advance * self.size + self.letter_space;
                along += if letter.is_space { self.word_space } else { 0.0 };
                // A run has one font, so one telling letter decides for all of it.
                if !matches!(weight, Some((_, true))) {
                    weight = letter.weight().filter(|&(_, tells)| tells || weight.is_none()).or(weight);
                }
                is_type3 = matches!(letter.glyph, FontGlyph::Type3(_));
                let width = if vertical { size } else { (letter.width * scale) as f32 };
                let x = at.x as f32;
                let y = at.y as f32;
                if size.is_normal() && (x + y + width).is_finite() {
                    let text = if is_legible { letter.text.clone() } else { None };
                    run.push((Glyph { ch: ' ', x, y, width, size, angle, bold: None, mark: None }, text));
                }
            });
        }
        self.text = moved(self.text, direction.x * along, direction.y * along);

        // Filling and stroking is how a font with no bold face is emboldened.
        let bold = if self.render_mode % 4 == 2 { Some(true) } else { weight.and_then(|(bold, _)| bold) };
        let size = if is_type3 { seen_size(run, size) } else { size };
        run.iter_mut().for_each(|(glyph, _)| (glyph.bold, glyph.size) = (bold, size));
    }
}

fn linear(matrix: Affine, Vec2 { x, y }: Vec2) -> Vec2 {
    let [a, b, c, d, ..] = matrix.as_coeffs();
    Vec2::new(a * x + c * y, b * x + d * y)
}

fn moved(matrix: Affine, x: f64, y: f64) -> Affine {
    matrix.then_translate(linear(matrix, Vec2::new(x, y)))
}

/// A Type 3 font chooses its own units, so its nominal size may be far from what is seen.
fn seen_size(run: &Run, nominal: f32) -> f32 {
    let mean = run.iter().map(|(glyph, _)| glyph.width).sum::<f32>() / run.len() as f32;
    if mean > 0.0 && !(0.1..2.0).contains(&(mean / nominal)) { 2.0 * mean } else { nominal }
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
