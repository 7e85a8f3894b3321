//! Follows a page's instructions, and those of its forms and annotations, as far as they bear on text.
//!
//! A renderer's interpreter would also build every colour, picture and outline, which takes longer than the text does.

mod overlay;
mod painting;

use std::iter::once;

use hayro_font::kurbo::{self, Affine, Size};
use hayro_syntax::content::TypedIter;
use hayro_syntax::content::ops::TypedInstruction as Op;
use hayro_syntax::object::{self, Array, Dict, Name, Number, Object, ObjectIdentifier, Stream};
use hayro_syntax::page::{Page, Resources};
use rustc_hash::FxHashMap;

use crate::annotations;
use crate::canvas::{Canvas, Drawing, Run};
use crate::fonts::{EM, FaceId, Fonts};
use crate::graphics::Backdrop;
use crate::layers::Layers;
use crate::paint::{Colour, Paint, Transparency, is_plain_space};
use crate::path::{Path, rect};
use crate::pen::{Pen, Piece};
use crate::read::decode_string;
use crate::scan::MIN_COVERAGE;
use crate::{ticks, unseen};

/// About as many as a full page has.
const USUAL_GLYPHS: usize = 6_000;
const MAX_FORM_DEPTH: usize = 50;
/// Put after the last instruction, since the parser gives nothing both at the end and at one that is malformed.
const END: &[u8] = b"EndOfContent";
/// After this many malformed instructions in a row, the parser is taken to be stuck.
const MAX_MALFORMED: usize = 1_000;

pub fn draw<'a>(page: &Page<'a>, fonts: &mut Fonts<'a, '_>, layers: &Layers) -> Drawing {
    let (width, height) = page.render_dimensions();
    let mut reader = Reader {
        fonts,
        layers,
        page: page.resources(),
        canvas: Canvas::default(),
        run: Run::new(),
        path: Path::default(),
        forms: Vec::new(),
        hidden: Vec::new(),
    };
    reader.canvas.drawing.glyphs.reserve(USUAL_GLYPHS);
    reader.canvas.drawing.size = Size::new(width.into(), height.into());
    let to_page = Affine::new(page.initial_transform(true).as_coeffs());
    let pen = Pen::new(to_page, Paint::new(reader.canvas.drawing.page()));
    match page.page_stream() {
        Some(content) => reader.follow(content, page.resources(), pen),
        None => {
            let is_list = page.raw().get::<Array<'_>>(b"Contents").is_some();
            reader.canvas.drawing.is_damaged = page.raw().contains_key(b"Contents") && !is_list;
        }
    }
    reader.canvas.drawing.annotations_start = reader.canvas.drawing.glyphs.len();
    unseen::mark_covered(&mut reader.canvas.drawing);
    unseen::reveal_ocr_layer(&mut reader.canvas.drawing);
    annotations::shown(page, layers).iter().for_each(|it| reader.annotation(it, &pen));
    let mut drawing = reader.canvas.drawing;
    ticks::add(&mut drawing.glyphs, &drawing.graphics.small);
    drawing
}

struct Reader<'r, 'a, 'c> {
    fonts: &'r mut Fonts<'a, 'c>,
    layers: &'r Layers,
    page: &'r Resources<'a>,
    canvas: Canvas,
    run: Run,
    path: Path,
    /// The forms that are being drawn, outermost first.
    forms: Vec<ObjectIdentifier>,
    /// For each open stretch of marked content, whether it is on or within a hidden layer.
    hidden: Vec<bool>,
}

impl<'a> Reader<'_, 'a, '_> {
    fn follow(&mut self, content: &[u8], resources: &Resources<'a>, mut pen: Pen) {
        let content = [content, b"\n", END].concat();
        let mut ops = TypedIter::new(&content);
        let mut saved = Vec::new();
        let mut malformed = 0;
        let mut faces = FxHashMap::default();
        let mut states = FxHashMap::default();
        let mut spaces = FxHashMap::default();
        while malformed < MAX_MALFORMED {
            let Some(op) = ops.next() else {
                malformed += 1;
                continue;
            };
            malformed = 0;
            match op {
                Op::Fallback(operator) if **operator == *END => return,
                Op::SaveState(_) => saved.push(pen),
                Op::RestoreState(_) => pen = saved.pop().unwrap_or(pen),
                Op::Transform(m) => pen.page *= matrix([m.0, m.1, m.2, m.3, m.4, m.5]),
                Op::SetGraphicsState(state) => {
                    let (font, transparency) = remembered(&mut states, state.0, || {
                        let state = resources.get_ext_g_state(state.0).unwrap_or_default();
                        (self.font_of(&state), Transparency::of(&state))
                    });
                    pen.paint.apply(transparency);
                    (pen.face, pen.size) = font.unwrap_or((pen.face, pen.size));
                }
                Op::TextFont(font) => {
                    pen.face = remembered(&mut faces, font.0, || {
                        self.fonts
                            .find(resources.get_font(font.0).or_else(|| self.page.get_font(font.0)).as_ref())
                    });
                    pen.size = font.1.as_f64();
                }
                Op::CharacterSpacing(space) => pen.letter_space = space.0.as_f64(),
                Op::WordSpacing(space) => pen.word_space = space.0.as_f64(),
                Op::HorizontalScaling(percent) => pen.stretch = percent.0.as_f64() / 100.0,
                Op::TextLeading(leading) => pen.leading = leading.0.as_f64(),
                Op::TextRise(rise) => pen.rise = rise.0.as_f64(),
                Op::TextRenderingMode(mode) => pen.render_mode = mode.0.as_i64(),

                Op::BeginText(_) => pen.start_line(Affine::IDENTITY),
                Op::SetTextMatrix(m) => pen.start_line(matrix([m.0, m.1, m.2, m.3, m.4, m.5])),
                Op::NextLine(by) => pen.move_line(by.0.as_f64(), by.1.as_f64()),
                Op::NextLineUsingLeading(_) => pen.move_line(0.0, -pen.leading),
                Op::NextLineAndSetLeading(by) => {
                    pen.leading = -by.1.as_f64();
                    pen.move_line(by.0.as_f64(), by.1.as_f64());
                }

                Op::ShowText(text) => self.show(&mut pen, once(Piece::Codes(text.0))),
                Op::ShowTexts(list) => self.show(&mut pen, list.0.iter().filter_map(piece)),
                Op::NextLineAndShowText(text) => self.show_below(&mut pen, text.0),
                Op::ShowTextWithParameters(text) => {
                    pen.word_space = text.0.as_f64();
                    pen.letter_space = text.1.as_f64();
                    self.show_below(&mut pen, text.2);
                }

                Op::BeginMarkedContent(_) => self.mark(&Dict::empty(), false),
                Op::BeginMarkedContentWithProperties(mark) => match mark.1 {
                    Object::Name(name) => {
                        let hides = self.layers.hide(&resources.properties, name);
                        self.mark(&resources.properties.get(name).unwrap_or_default(), hides);
                    }
                    Object::Dict(properties) => self.mark(properties, self.layers.hide(properties, b"OC")),
                    _ => self.mark(&Dict::empty(), false),
                },
                Op::EndMarkedContent(_) => {
                    self.hidden.pop();
                    self.canvas.unmark();
                }

                Op::XObject(name) => {
                    resources.get_x_object(name.0).iter().for_each(|it| self.object(it, resources, pen))
                }
                Op::InlineImage(image) if !self.is_hidden() => self.picture(image.0.dict(), &pen),
                Op::ColorSpaceNonStroke(space) => {
                    let is_plain = || is_plain_space(space.0, resources.get_color_space(space.0));
                    pen.paint.has_plain_space = remembered(&mut spaces, space.0, is_plain);
                    pen.paint.fill = pen.paint.has_plain_space.then_some(Colour::BLACK);
                }
                op => self.paint(&op, &mut pen),
            }
        }
        self.canvas.drawing.is_damaged = true;
    }

    fn is_hidden(&self) -> bool {
        self.hidden.last() == Some(&true)
    }

    fn font_of(&mut self, state: &Dict<'a>) -> Option<(Option<FaceId>, f64)> {
        let mut entry = state.get::<Array<'_>>(b"Font")?.iter::<Object<'_>>();
        let font = entry.next()?.into_dict()?;
        let size = entry.next()?.into_number()?;
        Some((self.fonts.find(Some(&font)), size.as_f64()))
    }

    fn show<S: AsRef<[u8]>>(&mut self, pen: &mut Pen, pieces: impl Iterator<Item = Piece<S>>) {
        let Some(face) = pen.face.or_else(|| self.fonts.find(None)) else { return };
        pen.set(self.fonts.face(face), pieces, &mut self.run);
        if let Some(((first, _), (last, _))) =
            self.run.first().zip(self.run.last()).filter(|_| !self.is_hidden())
        {
            if let Some(mark) = unseen::mark(first, last, pen, &mut self.canvas.drawing.graphics) {
                self.run.iter_mut().for_each(|(glyph, _)| glyph.mark = Some(mark));
            }
            self.canvas.draw(&mut self.run, pen.render_mode % 4 == 1);
        }
        self.run.clear();
    }

    fn show_below(&mut self, pen: &mut Pen, text: &object::String<'_>) {
        pen.move_line(0.0, -pen.leading);
        self.show(pen, once(Piece::Codes(text)));
    }

    fn mark(&mut self, properties: &Dict<'_>, hides: bool) {
        self.hidden.push(hides || self.is_hidden());
        let text = properties.get::<object::String<'_>>(b"ActualText");
        self.canvas.mark(text.map(|text| decode_string(text.as_bytes())));
    }

    fn object(&mut self, object: &Stream<'a>, resources: &Resources<'a>, pen: Pen) {
        if self.is_hidden() || self.layers.hide(object.dict(), b"OC") {
            return;
        }
        match object.dict().get::<Name<'_>>(b"Subtype").as_deref() {
            Some(b"Image") => self.picture(object.dict(), &pen),
            Some(b"Form") => self.form(object, resources, pen),
            _ => {}
        }
    }

    /// A picture fills the unit square of user space.
    fn picture(&mut self, image: &Dict<'_>, pen: &Pen) {
        let drawing = &mut self.canvas.drawing;
        let share = pen.page.determinant().abs() / drawing.size.area();
        drawing.pictured += share;
        let place = rect(pen.page.transform_rect_bbox(kurbo::Rect::new(0.0, 0.0, 1.0, 1.0)));
        drawing.graphics.add_backdrop(Backdrop {
            place,
            solid: None,
            is_picture: true,
            glyphs: drawing.glyphs.len(),
        });
        if share > MIN_COVERAGE {
            drawing.covered = drawing.glyphs.len();
            // An inline image may abbreviate its keys.
            let bits = image.get::<u8>(b"BitsPerComponent").or_else(|| image.get(b"BPC"));
            drawing.has_bilevel_scan |= bits == Some(1);
        }
    }

    fn form(&mut self, form: &Stream<'a>, outer: &Resources<'a>, mut pen: Pen) {
        if self.forms.len() == MAX_FORM_DEPTH || self.forms.contains(&form.obj_id()) {
            return;
        }
        let Ok(content) = form.decoded_data() else {
            self.canvas.drawing.is_damaged = true;
            return;
        };
        let own = form.dict().get(b"Resources").map(Resources::new);
        pen.page *= form_matrix(form);
        pen.paint.enter_form();
        if let Some([x0, y0, x1, y1]) = form.dict().get::<[f64; 4]>(b"BBox") {
            let place = rect(pen.page.transform_rect_bbox(kurbo::Rect::new(x0, y0, x1, y1)));
            pen.paint.clip = pen.paint.clip.intersection(&place);
        }
        self.forms.push(form.obj_id());
        self.follow(&content, own.as_ref().unwrap_or(outer), pen);
        self.forms.pop();
    }
}

/// A resource's dictionary is parsed at each look-up, and a page names the same few many times.
fn remembered<T: Copy>(known: &mut FxHashMap<Vec<u8>, T>, name: &[u8], find: impl FnOnce() -> T) -> T {
    known.get(name).copied().unwrap_or_else(|| *known.entry(name.to_vec()).or_insert_with(find))
}

fn piece(item: Object<'_>) -> Option<Piece<object::String<'_>>> {
    match item {
        Object::String(codes) => Some(Piece::Codes(codes)),
        Object::Number(shift) => Some(Piece::Shift(shift.as_f64() / EM)),
        _ => None,
    }
}

fn matrix(numbers: [Number; 6]) -> Affine {
    Affine::new(floats(numbers))
}

fn floats<const N: usize>(numbers: [Number; N]) -> [f64; N] {
    numbers.map(|number| number.as_f64())
}

pub fn form_matrix(form: &Stream<'_>) -> Affine {
    form.dict().get(b"Matrix").map_or(Affine::IDENTITY, Affine::new)
}
