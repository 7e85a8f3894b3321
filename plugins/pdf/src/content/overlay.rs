//! What an annotation adds to its page: text, a tick, a comment or a line through words.

use reigner_layout::{Comment, Glyph, Mark, plain_text};

use super::Reader;
use crate::annotations::Annotation;
use crate::graphics::Small;
use crate::path::{Figure, rect};
use crate::pen::Pen;

impl<'a> Reader<'_, 'a, '_> {
    /// `pen` is as the page starts.
    pub(super) fn annotation(&mut self, annotation: &Annotation<'a>, pen: &Pen) {
        let place = rect(pen.page.transform_rect_bbox(annotation.place));
        let drawing = &mut self.canvas.drawing;
        if let Some(is_checked) = annotation.is_checked() {
            return drawing.graphics.small.push(Small { place, figure: Figure::Field { is_checked } });
        }
        let marks_text = annotation.is(&[b"Highlight", b"Underline", b"Squiggly", b"StrikeOut"]);
        let passages = annotation.passages().into_iter().filter(|_| marks_text);
        let passages: Vec<_> = passages.map(|passage| rect(pen.page.transform_rect_bbox(passage))).collect();
        let is_marked = |glyph: &Glyph| {
            glyph.mark != Some(Mark::Hidden) && passages.iter().any(|it| it.has(glyph.place().centre()))
        };
        if annotation.is(&[b"StrikeOut"]) {
            drawing
                .glyphs
                .iter_mut()
                .filter(|glyph| is_marked(glyph))
                .for_each(|glyph| glyph.mark = Some(Mark::Struck));
        }
        if let Some((text, author)) = annotation.comment() {
            let marked: Vec<Glyph> =
                drawing.glyphs.iter().filter(|glyph| marks_text && is_marked(glyph)).copied().collect();
            let subject = (!marked.is_empty()).then(|| format!("“{}”", plain_text(&marked).trim()));
            drawing.comments.push(Comment { text, subject, author, place });
        }
        // The icon of a note is not the page's text.
        if marks_text || annotation.is(&[b"Text", b"FileAttachment"]) {
            return;
        }
        let drawn = drawing.glyphs.len();
        if let Some((form, fit)) = annotation.appearance() {
            if self.layers.hide(form.dict(), b"OC") {
                return;
            }
            self.form(&form, self.page, Pen::new(pen.page * fit, pen.paint));
        }
        let is_blank = self.canvas.drawing.glyphs.iter().skip(drawn).all(|glyph| glyph.ch == ' ');
        if is_blank && let Some(text) = annotation.typed() {
            self.canvas.fill(place, &text);
        }
    }
}
