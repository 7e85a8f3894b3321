//! The instructions for colours and paths.

use hayro_syntax::content::ops::TypedInstruction as Op;

use super::{Reader, floats};
use crate::canvas::Drawing;
use crate::graphics::Backdrop;
use crate::paint::Colour;
use crate::pen::Pen;

enum Ink {
    Fill,
    Stroke,
}

impl Reader<'_, '_, '_> {
    pub(super) fn paint(&mut self, op: &Op<'_, '_>, pen: &mut Pen) {
        let paint = &mut pen.paint;
        match op {
            Op::NonStrokeColorDeviceGray(it) => paint.fill_with(&[it.0]),
            Op::NonStrokeColorDeviceRgb(it) => paint.fill_with(&[it.0, it.1, it.2]),
            Op::NonStrokeColorCmyk(it) => paint.fill_with(&[it.0, it.1, it.2, it.3]),
            Op::NonStrokeColor(it) if paint.has_plain_space => paint.fill_with(&it.0),
            Op::NonStrokeColorNamed(it) if paint.has_plain_space => paint.fill_with(&it.0),
            Op::StrokeColorDeviceGray(it) => paint.stroke = Colour::new(&[it.0]),
            Op::StrokeColorDeviceRgb(it) => paint.stroke = Colour::new(&[it.0, it.1, it.2]),
            Op::StrokeColorCmyk(it) => paint.stroke = Colour::new(&[it.0, it.1, it.2, it.3]),
            Op::StrokeColor(_) | Op::StrokeColorNamed(_) => paint.stroke = None,
            Op::LineWidth(width) => paint.line_width = width.0.as_f64(),

            Op::MoveTo(to) => self.path.move_to(pen.page, to.0.as_f64(), to.1.as_f64()),
            Op::LineTo(to) => self.path.line_to(pen.page, to.0.as_f64(), to.1.as_f64()),
            Op::CubicTo(to) => self.path.curve_to(pen.page, floats([to.0, to.1, to.2, to.3, to.4, to.5])),
            Op::CubicStartTo(to) => {
                self.path.curve_to(pen.page, floats([to.0, to.1, to.0, to.1, to.2, to.3]))
            }
            Op::CubicEndTo(to) => self.path.curve_to(pen.page, floats([to.0, to.1, to.0, to.1, to.2, to.3])),
            Op::RectPath(it) => self.path.rectangle(pen.page, floats([it.0, it.1, it.2, it.3])),
            Op::ClosePath(_) => self.path.close(),
            Op::ClipNonZero(_) | Op::ClipEvenOdd(_) => self.path.clips = true,

            Op::EndPath(_) => self.path.end(paint),
            Op::StrokePath(_) => self.draw_path(pen, &[Ink::Stroke]),
            Op::FillPathNonZero(_) | Op::FillPathNonZeroCompatibility(_) | Op::FillPathEvenOdd(_) => {
                self.draw_path(pen, &[Ink::Fill]);
            }
            Op::FillAndStrokeNonZero(_) | Op::FillAndStrokeEvenOdd(_) => {
                self.draw_path(pen, &[Ink::Fill, Ink::Stroke])
            }
            Op::CloseAndStrokePath(_) => {
                self.path.close();
                self.draw_path(pen, &[Ink::Stroke]);
            }
            Op::CloseFillAndStrokeNonZero(_) | Op::CloseFillAndStrokeEvenOdd(_) => {
                self.path.close();
                self.draw_path(pen, &[Ink::Fill, Ink::Stroke]);
            }
            Op::Shading(_) => {
                let Drawing { graphics, glyphs, .. } = &mut self.canvas.drawing;
                graphics.add_backdrop(Backdrop {
                    place: paint.clip,
                    solid: None,
                    is_picture: false,
                    glyphs: glyphs.len(),
                });
            }
            _ => {}
        }
        if matches!(op, Op::LineTo(_) | Op::CubicTo(_) | Op::CubicStartTo(_) | Op::CubicEndTo(_)) {
            self.canvas.drawing.segments += 1;
        }
    }

    fn draw_path(&mut self, pen: &mut Pen, inks: &[Ink]) {
        let is_shown = !self.is_hidden();
        let Drawing { graphics, glyphs, .. } = &mut self.canvas.drawing;
        for ink in inks.iter().filter(|_| is_shown) {
            match ink {
                Ink::Fill => graphics.fill(&self.path, &pen.paint, glyphs.len()),
                Ink::Stroke => graphics.stroke(&self.path, &pen.paint, pen.page, glyphs.len()),
            }
        }
        self.path.end(&mut pen.paint);
    }
}
