//! What lies over a page: filled-in fields, stamps and typed remarks.

use std::iter::successors;

use hayro_font::kurbo::{Affine, Rect};
use hayro_syntax::object::{self, Array, Dict, Name, Object, Stream};
use hayro_syntax::page::Page;

use crate::content::form_matrix;
use crate::layers::Layers;
use crate::read::decode_string;

/// An annotation's flags Hidden and NoView.
const UNSEEN: u32 = 2 | 32;
/// The flag of a field whose value is shown as dots.
const PASSWORD: u32 = 1 << 13;
const MAX_FIELD_DEPTH: usize = 32;

pub struct Annotation<'a> {
    dict: Dict<'a>,
    /// In user space.
    pub place: Rect,
}

/// The annotations that a viewer shows.
pub fn shown<'a>(page: &Page<'a>, layers: &Layers) -> Vec<Annotation<'a>> {
    let Some(list) = page.raw().get::<Array<'_>>(b"Annots") else { return Vec::new() };
    // A typed iterator would end at the hole that a deleted annotation leaves.
    let mut items = list.flex_iter();
    list.raw_iter()
        .filter_map(|_| items.next::<Object<'_>>()?.into_dict())
        .filter(|dict| dict.get::<u32>(b"F").unwrap_or(0) & UNSEEN == 0 && !layers.hide(dict, b"OC"))
        .filter_map(|dict| Some(Annotation { place: rect(dict.get(b"Rect")?), dict }))
        .collect()
}

impl<'a> Annotation<'a> {
    /// The form that shows it, and what fits that to its place.
    pub fn appearance(&self) -> Option<(Stream<'a>, Affine)> {
        let form = match self.dict.get::<Dict<'_>>(b"AP")?.get(b"N")? {
            Object::Stream(form) => form,
            Object::Dict(states) => {
                states.get(self.dict.get::<Name<'_>>(b"AS").as_deref().unwrap_or(b"Off"))?
            }
            _ => return None,
        };
        let (from, to) =
            (form_matrix(&form).transform_rect_bbox(rect(form.dict().get(b"BBox")?)), self.place);
        let fit = Affine::translate(-from.origin().to_vec2())
            .then_scale_non_uniform(to.width() / from.width(), to.height() / from.height())
            .then_translate(to.origin().to_vec2());
        Some((form, fit))
    }

    /// What was typed into it. Programs that fill in forms often leave the drawing of this to the viewer.
    pub fn typed(&self) -> Option<String> {
        let field = || successors(Some(self.dict.clone()), |it| it.get(b"Parent")).take(MAX_FIELD_DEPTH);
        let is_secret = || field().find_map(|it| it.get::<u32>(b"Ff")).unwrap_or(0) & PASSWORD != 0;
        let text: object::String<'_> = match &*self.dict.get::<Name<'_>>(b"Subtype")? {
            b"FreeText" => self.dict.get(b"Contents")?,
            b"Widget" if !is_secret() => field().find_map(|it| it.get(b"V"))?,
            _ => return None,
        };
        Some(decode_string(text.as_bytes()))
    }
}

fn rect([x0, y0, x1, y1]: [f64; 4]) -> Rect {
    Rect::new(x0, y0, x1, y1).abs()
}
