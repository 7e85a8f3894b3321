//! Unicode for embedded Chinese, Japanese and Korean fonts that name a standard character collection
//! and carry no map of their own. hayro consults the collection only for fonts that are not embedded.

use std::collections::HashMap;

use hayro_interpret::font::OutlineGlyph;
use hayro_interpret::hayro_cmap::{BfString, CMap, CMapName, CidFamily, load_embedded};
use hayro_interpret::hayro_syntax::object::{self, Array, Dict, Name};
use hayro_interpret::hayro_syntax::page::Page;

/// By font name, the maps from a code to its place in the collection, and from there to Unicode.
#[derive(Default)]
pub struct Collections(HashMap<String, Option<(CMap, CMap)>>);

impl Collections {
    /// Takes note of the page's own fonts; those of its forms are not searched.
    pub fn learn(&mut self, page: &Page<'_>) {
        let fonts = &page.resources().fonts;
        for font in fonts.keys().filter_map(|key| fonts.get::<Dict<'_>>(key)) {
            let Some(name) = font.get::<Name<'_>>(b"BaseFont") else { continue };
            if font.contains_key(b"DescendantFonts") && !font.contains_key(b"ToUnicode") {
                let name = name.as_str();
                let name = name.split_once('+').map_or(name, |(_subset, name)| name);
                self.0.entry(name.to_owned()).or_insert_with(|| maps(&font));
            }
        }
    }

    pub fn unicode(&self, glyph: &OutlineGlyph) -> Option<BfString> {
        let (encoding, collection) = self.0.get(&glyph.font_data()?.postscript_name?)?.as_ref()?;
        let cid = [2, 1, 4, 3]
            .into_iter()
            .find_map(|length| encoding.lookup_cid_code(glyph.char_code(), length))?;
        collection.lookup_bf_string(cid)
    }
}

fn maps(font: &Dict<'_>) -> Option<(CMap, CMap)> {
    let load = |name: CMapName<'_>| match name {
        CMapName::IdentityH | CMapName::IdentityV => Some(CMap::identity_h()),
        _ => CMap::parse(load_embedded(name)?, load_embedded),
    };
    let descendant = font.get::<Array<'_>>(b"DescendantFonts")?.iter::<Dict<'_>>().next()?;
    let info = descendant.get::<Dict<'_>>(b"CIDSystemInfo")?;
    let (registry, ordering) =
        (info.get::<object::String<'_>>(b"Registry")?, info.get::<object::String<'_>>(b"Ordering")?);
    let collection =
        CidFamily::from_registry_ordering(registry.as_bytes(), ordering.as_bytes()).ucs2_cmap()?;
    Some((load(CMapName::from_bytes(&font.get::<Name<'_>>(b"Encoding")?))?, load(collection)?))
}
