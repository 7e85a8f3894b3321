//! What lies over a page: filled-in fields, stamps, typed remarks, comments and lines through words.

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
const PUSH_BUTTON: u32 = 1 << 16;
const MAX_FIELD_DEPTH: usize = 32;
const MAX_PASSAGES: usize = 500;

pub struct Annotation<'a> {
    dict: Dict<'a>,
    /// In user space.
    pub place: Rect,
}

pub fn all<'a>(page: &Page<'a>) -> Vec<Dict<'a>> {
    let Some(list) = page.raw().get::<Array<'_>>(b"Annots") else { return Vec::new() };
    // A typed iterator would end at the hole that a deleted annotation leaves.
    let mut items = list.flex_iter();
    list.raw_iter().filter_map(|_| items.next::<Object<'_>>()?.into_dict()).collect()
}

/// The annotations that a viewer shows, but for links.
pub fn shown<'a>(page: &Page<'a>, layers: &Layers) -> Vec<Annotation<'a>> {
    all(page)
        .into_iter()
        .filter(|dict| dict.get::<u32>(b"F").unwrap_or(0) & UNSEEN == 0 && !layers.hide(dict, b"OC"))
        .filter_map(|dict| Some(Annotation { place: rect(dict.get(b"Rect")?), dict }))
        .filter(|annotation| !annotation.is(&[b"Link", b"Popup"]))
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
        let from = form_matrix(&form).transform_rect_bbox(rect(form.dict().get(b"BBox")?));
        let to = self.place;
        let fit = Affine::translate(-from.origin().to_vec2())
            .then_scale_non_uniform(to.width() / from.width(), to.height() / from.height())
            .then_translate(to.origin().to_vec2());
        Some((form, fit))
    }

    /// Whether its subtype is one of these.
    pub fn is(&self, subtypes: &[&[u8]]) -> bool {
        self.dict.get::<Name<'_>>(b"Subtype").is_some_and(|name| subtypes.contains(&&*name))
    }

    /// What was typed into it. Programs that fill in forms often leave the drawing of this to the viewer.
    pub fn typed(&self) -> Option<String> {
        if self.is(&[b"FreeText"]) {
            return self.text(b"Contents");
        }
        let is_shown = self.is(&[b"Widget"]) && self.flags() & PASSWORD == 0;
        let text: object::String<'_> = self.field().filter(|_| is_shown).find_map(|it| it.get(b"V"))?;
        Some(decode_string(text.as_bytes()))
    }

    /// For a check box or a radio button, whether it is on.
    pub fn is_checked(&self) -> Option<bool> {
        let kind = self.field().find_map(|it| it.get::<Name<'_>>(b"FT"))?;
        if *kind != *b"Btn" || self.flags() & PUSH_BUTTON != 0 {
            return None;
        }
        // The buttons of a group share one value, which names the state of the one that is on.
        let states = self.dict.get::<Dict<'_>>(b"AP").and_then(|it| it.get::<Dict<'_>>(b"N"));
        let value = || self.field().find_map(|it| it.get::<Name<'_>>(b"V"));
        let own = || value().filter(|value| states.is_none_or(|states| states.contains_key(&**value)));
        Some(
            self.dict
                .get::<Name<'_>>(b"AS")
                .or_else(own)
                .is_some_and(|state| !state.is_empty() && *state != *b"Off"),
        )
    }

    /// What a reader wrote in its pop-up note, and who that was.
    pub fn comment(&self) -> Option<(String, Option<String>)> {
        let text = self.text(b"Contents").filter(|_| !self.is(&[b"FreeText", b"Widget"]))?;
        Some((text, self.text(b"T")))
    }

    /// The pieces of text that it highlights, underlines or strikes out, in user space.
    pub fn passages(&self) -> Vec<Rect> {
        let numbers: Vec<f64> =
            self.dict.get::<Array<'_>>(b"QuadPoints").into_iter().flat_map(|it| it.iter()).collect();
        let quads = numbers.as_chunks::<8>().0.iter().take(MAX_PASSAGES);
        let passages: Vec<Rect> =
            quads.map(|&[a, b, c, d, e, f, g, h]| rect([a, b, g, h]).union(rect([c, d, e, f]))).collect();
        if passages.is_empty() { vec![self.place] } else { passages }
    }

    fn text(&self, key: &[u8]) -> Option<String> {
        Some(decode_string(self.dict.get::<object::String<'_>>(key)?.as_bytes()))
            .filter(|text| !text.trim().is_empty())
    }

    /// A field takes what it does not say itself from its parents.
    fn field(&self) -> impl Iterator<Item = Dict<'a>> + use<'a> {
        successors(Some(self.dict.clone()), |it| it.get(b"Parent")).take(MAX_FIELD_DEPTH)
    }

    fn flags(&self) -> u32 {
        self.field().find_map(|it| it.get(b"Ff")).unwrap_or(0)
    }
}

fn rect([x0, y0, x1, y1]: [f64; 4]) -> Rect {
    Rect::new(x0, y0, x1, y1).abs()
}
