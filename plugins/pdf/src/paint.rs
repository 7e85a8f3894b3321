//! The part of the graphics state that decides whether something can be seen: colour, opacity and clipping.

use hayro_syntax::object::{Array, Dict, Name, Number, Object};
use reigner_layout::Rect;

/// Red, green and blue, each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colour([f32; 3]);

impl Colour {
    pub const WHITE: Self = Self([1.0; 3]);
    pub const BLACK: Self = Self([0.0; 3]);

    /// From grey, RGB or CMYK components.
    pub fn new(components: &[Number]) -> Option<Self> {
        let at = |index: usize| components[index].as_f32();
        match components.len() {
            1 => Some(Self([at(0); 3])),
            3 => Some(Self([0, 1, 2].map(at))),
            4 => Some(Self([0, 1, 2].map(|index| (1.0 - at(index)) * (1.0 - at(3))))),
            _ => None,
        }
    }

    /// Whether the eye cannot tell them apart.
    pub fn is_like(self, other: Self) -> bool {
        self.0.iter().zip(other.0).all(|(a, b)| (a - b).abs() < 0.025)
    }

    pub fn lightness(self) -> f32 {
        0.3 * self.0[0] + 0.59 * self.0[1] + 0.11 * self.0[2]
    }
}

#[derive(Clone, Copy)]
pub struct Paint {
    /// `None` for a pattern or a spot colour.
    pub fill: Option<Colour>,
    pub stroke: Option<Colour>,
    /// Whether the components of the current colour space for filling are grey, RGB or CMYK.
    pub has_plain_space: bool,
    pub opacity: f32,
    /// Whether a blend mode or a soft mask lets what is underneath show through.
    is_blended: bool,
    is_masked: bool,
    /// Whether this is inside a form that as a whole is not opaque.
    is_in_clear_form: bool,
    pub line_width: f64,
    /// The box around the clipping path, and whether the path is exactly that box.
    pub clip: Rect,
    pub has_exact_clip: bool,
}

/// What a graphics state dictionary changes.
#[derive(Clone, Copy, Default)]
pub struct Transparency {
    opacity: Option<f32>,
    is_blended: Option<bool>,
    is_masked: Option<bool>,
}

impl Transparency {
    pub fn of(state: &Dict<'_>) -> Self {
        let is_other = |key: &[u8], plain: &[&[u8]]| {
            state
                .contains_key(key)
                .then(|| state.get::<Name<'_>>(key).is_none_or(|name| !plain.contains(&&*name)))
        };
        Self {
            opacity: state.get(b"ca"),
            is_blended: is_other(b"BM", &[b"Normal", b"Compatible"]),
            is_masked: is_other(b"SMask", &[b"None"]),
        }
    }
}

impl Paint {
    pub fn new(page: Rect) -> Self {
        Self {
            fill: Some(Colour::BLACK),
            stroke: Some(Colour::BLACK),
            has_plain_space: true,
            opacity: 1.0,
            is_blended: false,
            is_masked: false,
            is_in_clear_form: false,
            line_width: 1.0,
            clip: page,
            has_exact_clip: true,
        }
    }

    pub fn apply(&mut self, change: Transparency) {
        self.opacity = change.opacity.unwrap_or(self.opacity);
        self.is_blended = change.is_blended.unwrap_or(self.is_blended);
        self.is_masked = change.is_masked.unwrap_or(self.is_masked);
    }

    pub fn fill_with(&mut self, components: &[Number]) {
        self.fill = Colour::new(components);
        self.has_plain_space = true;
    }

    pub fn enter_form(&mut self) {
        self.is_in_clear_form = !self.is_opaque();
    }

    pub fn is_opaque(&self) -> bool {
        self.opacity >= 1.0 && !(self.is_blended || self.is_masked || self.is_in_clear_form)
    }
}

/// Whether a colour space's components are grey, RGB or CMYK. `defined` is what the page's resources give for its name.
pub fn is_plain_space(name: &[u8], defined: Option<Object<'_>>) -> bool {
    let family = |list: Array<'_>| list.iter::<Name<'_>>().next().map(|name| name.to_vec());
    let family = match defined {
        Some(Object::Array(list)) => family(list).unwrap_or_default(),
        Some(Object::Name(name)) => name.to_vec(),
        _ => name.to_vec(),
    };
    matches!(&family[..], b"DeviceGray" | b"DeviceRGB" | b"DeviceCMYK" | b"ICCBased" | b"CalGray" | b"CalRGB")
}
