//! The fonts and styles that a document defines before its text.

use std::collections::HashMap;

use encoding_rs::Encoding;
use reigner_blocks::symbols::SymbolFont;

use crate::tokens::{Token, Tokens};

#[derive(Clone, Copy, Default)]
pub struct Font {
    /// That of the bytes which are set in it, unless it is the document's.
    pub encoding: Option<&'static Encoding>,
    pub symbols: Option<SymbolFont>,
}

/// One entry of a table: its control words, and its name.
#[derive(Default)]
struct Entry<'a> {
    words: Vec<(&'a str, i32)>,
    name: String,
}

impl Entry<'_> {
    fn number(&self, word: &str) -> Option<i32> {
        self.words.iter().find(|(own, _)| *own == word).map(|(_, number)| *number)
    }
}

pub fn fonts(tokens: &mut Tokens) -> HashMap<i32, Font> {
    let font = |entry: &Entry| {
        let page = entry.number("fcharset").and_then(page_of_charset).or(entry.number("cpg"));
        let font = Font { encoding: page.and_then(encoding), symbols: SymbolFont::named(&entry.name) };
        Some((entry.number("f")?, font))
    };
    entries(tokens).iter().filter_map(font).collect()
}

/// The level of each paragraph style that is a heading, or 0 for a title.
///
/// A style's other formatting is repeated wherever it is used, so it need not be kept.
pub fn heading_styles(tokens: &mut Tokens) -> HashMap<i32, usize> {
    let style = |entry: &Entry| {
        let name = entry.name.trim().to_lowercase();
        let level = if name == "title" { 0 } else { name.strip_prefix("heading ")?.parse().ok()? };
        Some((entry.number("s")?, level))
    };
    entries(tokens).iter().filter_map(style).collect()
}

pub fn encoding(code_page: i32) -> Option<&'static Encoding> {
    codepage::to_encoding_no_replacement(code_page.try_into().ok()?)
}

/// Reads up to the brace that closes a table. An entry ends at a semicolon, or with a group of its own.
fn entries<'a>(tokens: &mut Tokens<'a>) -> Vec<Entry<'a>> {
    let mut table = tokens.rest_of_group();
    let mut entries = Vec::new();
    let mut entry = Entry::default();
    while let Some(token) = table.next() {
        match token {
            // Such as a font's other name.
            Token::Word("*", _) => {
                table.skip_group();
                table.next();
            }
            Token::Word(word, Some(number)) => entry.words.push((word, number)),
            Token::Text(text) => {
                entry.name += String::from_utf8_lossy(text).split(';').next().unwrap_or_default();
                if text.contains(&b';') {
                    entries.push(std::mem::take(&mut entry));
                }
            }
            Token::Close => entries.push(std::mem::take(&mut entry)),
            _ => {}
        }
    }
    entries
}

fn page_of_charset(charset: i32) -> Option<i32> {
    Some(match charset {
        0 | 2 => 1252,
        77 => 10000,
        128 => 932,
        129 => 949,
        134 => 936,
        136 => 950,
        161 => 1253,
        162 => 1254,
        163 => 1258,
        177 => 1255,
        178 => 1256,
        186 => 1257,
        204 => 1251,
        222 => 874,
        238 => 1250,
        _ => return None,
    })
}
