//! Finds a font's family, by which symbol fonts are known.

use hayro_font::{Font, FontGlyph};
use hayro_syntax::object::{Dict, Name};
use reigner_blocks::symbols::SymbolFont;
use skrifa::string::StringId;
use skrifa::{FontRef, MetadataProvider};

/// Some writers rename every font, as Windows' "Print to PDF" does to `CIDFont+F3`. The embedded file keeps its own name.
pub fn family(dict: &Dict<'_>, font: &Font<'_>) -> Option<String> {
    let file = match font.glyph(font.map_code(0), 0) {
        FontGlyph::Outline(glyph) => glyph.font_data(),
        FontGlyph::Type3(_) => None,
    };
    file.and_then(|file| symbol_family((*file.data).as_ref())).or_else(|| stated_family(dict))
}

/// The family that a TrueType or OpenType file names, if it is a symbol font.
fn symbol_family(file: &[u8]) -> Option<String> {
    let names = FontRef::new(file).ok()?.localized_strings(StringId::FAMILY_NAME);
    names.map(|name| name.to_string()).find(|name| SymbolFont::named(name).is_some())
}

/// `BaseFont`, without the tag of a subset, a style, or the encoding that a composite font may append.
fn stated_family(dict: &Dict<'_>) -> Option<String> {
    let name = dict.get::<Name<'_>>(b"BaseFont")?;
    let name = std::str::from_utf8(&name).ok()?.rsplit('+').next()?.split(',').next()?;
    Some(name.split("-Identity-").next()?.to_owned())
}

#[test]
fn a_file_names_its_own_symbol_family() {
    let file = |family: &str| -> Vec<u8> {
        let name: Vec<u16> = family.encode_utf16().collect();
        let bytes = 2 * name.len() as u16;
        let directory = [1, 0, 1, 0, 0, 0, 0x6e61, 0x6d65, 0, 0, 0, 28, 0, 18 + bytes];
        let name_table = [0, 1, 18, 3, 1, 0x409, 1, bytes, 0];
        [&directory[..], &name_table, &name].concat().into_iter().flat_map(u16::to_be_bytes).collect()
    };
    assert_eq!(symbol_family(&file("Wingdings 2")).as_deref(), Some("Wingdings 2"));
    assert_eq!(symbol_family(&file("Georgia")), None);
}
