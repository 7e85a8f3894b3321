//! What a font's codes stand for. hayro reads the font; each code is asked about once, since its look-ups are slow.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use hayro_cmap::{BfString, load_embedded};
use hayro_font::{CMapResolverFn, Font, FontCache, FontGlyph, FontQuery, FontResolverFn, StandardFont};
use hayro_syntax::object::Dict;
use rustc_hash::FxHashMap;

use crate::collections::{Collection, Collections};
use crate::{font_name, symbols, weight};

/// Glyphs are measured in thousandths of an em.
pub const EM: f64 = 1000.0;

/// The fonts of some pages of one document.
pub struct Fonts<'a, 'c> {
    cache: FontCache<'a>,
    substitutes: FontResolverFn,
    maps: CMapResolverFn,
    collections: &'c mut Collections,
    /// By the bytes of the font's dictionary.
    known: FxHashMap<Option<&'a [u8]>, Option<FaceId>>,
    faces: Vec<Face<'a>>,
}

#[derive(Clone, Copy)]
pub struct FaceId(usize);

pub struct Face<'a> {
    pub font: Font<'a>,
    /// Whether this is Helvetica in place of a font that is missing or damaged.
    pub is_guess: bool,
    collection: Option<Rc<Collection>>,
    /// Without the tag of a subset, or a style.
    name: String,
    /// By code and its length in bytes.
    letters: FxHashMap<(u32, usize), Letter<'a>>,
    /// The length of the latest code.
    code_length: usize,
}

pub struct Letter<'a> {
    pub text: Option<BfString>,
    /// How far it moves the pen, in ems.
    pub advance: f64,
    pub width: f64,
    /// Whether word spacing applies to it.
    pub is_space: bool,
    pub glyph: FontGlyph<'a>,
    bold: OnceCell<Option<bool>>,
}

impl<'a, 'c> Fonts<'a, 'c> {
    pub fn new(collections: &'c mut Collections) -> Self {
        let substitutes: FontResolverFn = Arc::new(|query| match query {
            FontQuery::Standard(font) => Some(font.get_font_data()),
            FontQuery::Fallback(wanted) => Some(wanted.pick_standard_font().get_font_data()),
        });
        Self {
            cache: FontCache::new(),
            substitutes,
            maps: Arc::new(load_embedded),
            collections,
            known: FxHashMap::default(),
            faces: Vec::new(),
        }
    }

    pub fn find(&mut self, dict: Option<&Dict<'a>>) -> Option<FaceId> {
        *self.known.entry(dict.map(Dict::data)).or_insert_with(|| {
            let own = dict.and_then(|dict| self.cache.font(dict, &self.substitutes, &self.maps));
            let is_guess = own.is_none();
            let font =
                own.or_else(|| self.cache.standard_font(StandardFont::Helvetica, &self.substitutes))?;
            let collection = dict.filter(|_| !is_guess).and_then(|dict| self.collections.of(dict));
            let name = dict.and_then(|dict| font_name::family(dict, &font)).unwrap_or_default();
            self.faces.push(Face {
                font,
                is_guess,
                collection,
                name,
                letters: FxHashMap::default(),
                code_length: 1,
            });
            Some(FaceId(self.faces.len() - 1))
        })
    }

    pub fn face(&mut self, FaceId(index): FaceId) -> &mut Face<'a> {
        &mut self.faces[index]
    }
}

impl<'a> Face<'a> {
    pub fn read(&mut self, mut bytes: &[u8], mut each: impl FnMut(&Letter<'a>)) {
        while !bytes.is_empty() {
            // No code is a prefix of another, so bytes that were once a whole code always are, and need not be parsed.
            // The exception is 0, which the font also gives for a malformed code.
            let code_bytes = bytes.get(..self.code_length).unwrap_or_default();
            let code = code_bytes.iter().fold(0, |code, &byte| code << 8 | u32::from(byte));
            match self.letters.get(&(code, self.code_length)).filter(|_| code != 0) {
                Some(letter) => each(letter),
                None => each(self.learn(bytes)),
            }
            bytes = &bytes[self.code_length..];
        }
    }

    #[cold]
    fn learn(&mut self, bytes: &[u8]) -> &Letter<'a> {
        let (code, length) = self.font.read_code(bytes, 0);
        self.code_length = length;
        self.letters.entry((code, length)).or_insert_with(|| {
            let glyph = self.font.glyph(self.font.map_code(code), code);
            let (text, width) = match &glyph {
                FontGlyph::Outline(glyph) => (glyph.as_unicode(), glyph.advance_width()),
                FontGlyph::Type3(glyph) => (glyph.as_unicode(), Some(glyph.advance_width())),
            };
            let width = width.map_or(0.5, |width| f64::from(width.abs()) / EM);
            let symbol = symbols::meaning(&self.name, text.as_ref(), (length == 1).then_some(code), width);
            let advance = self.font.code_advance(code);
            Letter {
                text: symbol.map(BfString::Char).or(text).or_else(|| self.collection.as_ref()?.unicode(code)),
                advance: if self.font.is_horizontal() { advance.x } else { advance.y } / EM,
                width,
                is_space: (code, length) == (32, 1),
                glyph,
                bold: OnceCell::new(),
            }
        })
    }
}

impl Letter<'_> {
    /// Whether its font is bold, and whether this letter is a good one to judge that by. `None` for what is no letter.
    pub fn weight(&self) -> Option<(Option<bool>, bool)> {
        let (FontGlyph::Outline(glyph), &Some(BfString::Char(ch))) = (&self.glyph, &self.text) else {
            return None;
        };
        let is_telling = weight::bold_stem(ch).is_some() || !ch.is_ascii();
        ch.is_alphanumeric().then(|| (*self.bold.get_or_init(|| weight::is_bold(glyph, ch)), is_telling))
    }
}
