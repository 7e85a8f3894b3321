//! Unicode for embedded Chinese, Japanese and Korean fonts that name a standard character collection
//! and carry no map of their own. hayro consults the collection only for fonts that are not embedded.

use std::rc::Rc;

use hayro_cmap::{BfString, CMap, CMapName, CidFamily, load_embedded};
use hayro_syntax::object::{self, Array, Dict, Name};
use rustc_hash::FxHashMap;

/// By encoding, registry and ordering. Each is large, and many fonts share it.
#[derive(Default)]
pub struct Collections(FxHashMap<[Vec<u8>; 3], Option<Rc<Collection>>>);

/// The maps from a code to its place in the collection, and from there to Unicode.
pub struct Collection {
    places: CMap,
    unicode: CMap,
}

impl Collections {
    pub fn of(&mut self, font: &Dict<'_>) -> Option<Rc<Collection>> {
        if font.contains_key(b"ToUnicode") {
            return None;
        }
        let descendant = font.get::<Array<'_>>(b"DescendantFonts")?.iter::<Dict<'_>>().next()?;
        let info = descendant.get::<Dict<'_>>(b"CIDSystemInfo")?;
        let text = |key: &[u8]| Some(info.get::<object::String<'_>>(key)?.as_bytes().to_vec());
        let key = [font.get::<Name<'_>>(b"Encoding")?.to_vec(), text(b"Registry")?, text(b"Ordering")?];
        let loaded = self.0.entry(key).or_insert_with_key(|[encoding, registry, ordering]| {
            let unicode = load(CidFamily::from_registry_ordering(registry, ordering).ucs2_cmap()?)?;
            Some(Rc::new(Collection { places: load(CMapName::from_bytes(encoding))?, unicode }))
        });
        loaded.clone()
    }
}

impl Collection {
    pub fn unicode(&self, code: u32) -> Option<BfString> {
        let place = [2, 1, 4, 3].into_iter().find_map(|length| self.places.lookup_cid_code(code, length))?;
        self.unicode.lookup_bf_string(place)
    }
}

fn load(name: CMapName<'_>) -> Option<CMap> {
    match name {
        CMapName::IdentityH | CMapName::IdentityV => Some(CMap::identity_h()),
        _ => CMap::parse(load_embedded(name)?, load_embedded),
    }
}
