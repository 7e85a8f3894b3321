//! What a symbol font draws, where the file gives only the letter on the same key, a private code or nothing.

use hayro_cmap::BfString;
use reigner_blocks::symbols::SymbolFont;

/// `text` is what the file says that a glyph of `font` stands for, `code` its code if that is one byte, and `width` is in ems.
pub fn meaning(font: &str, text: Option<&BfString>, code: Option<u32>, width: f64) -> Option<char> {
    let given = match text {
        Some(&BfString::Char(ch)) => Some(ch),
        Some(BfString::String(_)) => return None,
        None => None,
    };
    let Some(symbols) = SymbolFont::named(font) else {
        let ch = given?;
        return Some(SymbolFont::named(replaced_font(font, ch, width)?)?.glyph(ch));
    };
    let stored = match given {
        Some(ch) if ch.is_ascii() || Some(u32::from(ch)) == code => ch,
        Some(ch @ '\u{f020}'..='\u{f0ff}') => ch,
        // Symbol has these itself, at other codes.
        Some(ch @ '\u{a1}'..='\u{ff}') if !"µ×÷¬®©·".contains(ch) => ch,
        Some(_) => return None,
        None => char::from_u32(code?)?,
    };
    Some(symbols.glyph(stored))
}

/// The symbol font that a character was typed in, when another font draws it.
fn replaced_font(font: &str, ch: char, width: f64) -> Option<&'static str> {
    match ch {
        // Word processors leave their bullets at these private codes.
        '\u{f0b7}' => Some("Symbol"),
        '\u{f0a7}' => Some("Wingdings"),
        // LibreOffice draws both fonts with this one, which has no letters. The pictures of Wingdings are the wider.
        'A'..='Z' | 'a'..='z' | 'û'..='þ' | '¨' | '\u{f021}'..='\u{f0ff}' if font == "OpenSymbol" => {
            let is_capital = matches!(u32::from(ch) & 0xff, 0x41..=0x5a);
            Some(if width < if is_capital { 0.8 } else { 0.72 } { "Symbol" } else { "Wingdings" })
        }
        _ => None,
    }
}
