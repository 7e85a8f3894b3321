//! The records that all the sheets of a binary workbook use: fonts, formats, styles and strings.

use std::collections::HashMap;

use reigner_blocks::inline::{Script, Style};
use reigner_blocks::symbols::SymbolFont;
use reigner_compound::Bytes;
use reigner_package::numbers::Format;

use super::records::{Fields, Record, latin1, records};
use crate::style::{CellStyle, Font, Run};

const FONT: u16 = 0x31;
const BOUND_SHEET: u16 = 0x85;
const XF: u16 = 0xe0;
const SST: u16 = 0xfc;
const FORMAT: u16 = 0x41e;
const BIFF8: u16 = 0x600;
/// No font has this index.
const SKIPPED_FONT: usize = 4;

#[derive(Default)]
pub struct Globals {
    pub styles: Vec<CellStyle>,
    /// Where each sheet's records start.
    pub sheets: Vec<usize>,
    fonts: Vec<Font>,
    /// For each shared string that changes font, the UTF-16 offset and the font of each change.
    changes: HashMap<u32, Vec<(u16, u16)>>,
}

impl Globals {
    pub fn read(stream: &[u8]) -> Self {
        let mut globals = Self::default();
        let is_biff8 = stream.u16_at(4) == Some(BIFF8);
        let mut codes = HashMap::new();
        let mut styles = Vec::new();
        for record in records(stream) {
            let data = record.data;
            match record.kind {
                FONT => {
                    if globals.fonts.len() == SKIPPED_FONT {
                        globals.fonts.push(Font::default());
                    }
                    globals.fonts.push(font(data, is_biff8).unwrap_or_default());
                }
                XF => styles.push((data.u16_at(0).unwrap_or(0), data.u16_at(2))),
                FORMAT => codes.extend(data.u16_at(0).zip(code(data, is_biff8))),
                BOUND_SHEET => globals.sheets.extend(data.size_at(0)),
                // Strings that are cut short lose only their fonts.
                SST => _ = globals.read_changes(&record),
                _ => {}
            }
        }
        let style = |(font, id): (u16, Option<u16>)| CellStyle {
            format: Format::new(id.map(u32::from), id.and_then(|id| codes.get(&id)).map(String::as_str)),
            font: globals.font(font).unwrap_or_default(),
        };
        globals.styles = styles.into_iter().map(style).collect();
        globals
    }

    /// The runs of `text`, which is the shared string with this `index`, if any.
    pub fn runs(&self, text: &str, index: Option<u32>) -> Vec<Run> {
        let Some(changes) = index.and_then(|index| self.changes.get(&index)) else {
            return vec![(text.into(), None)];
        };
        let mut units = text.encode_utf16();
        let mut runs = Vec::new();
        let mut start = 0;
        let mut font = None;
        for &(offset, next_font) in changes.iter().chain(&[(u16::MAX, 0)]) {
            let run: Vec<u16> = units.by_ref().take(offset.saturating_sub(start).into()).collect();
            runs.push((String::from_utf16_lossy(&run).into(), font));
            start = start.max(offset);
            font = self.font(next_font);
        }
        runs
    }

    fn font(&self, index: u16) -> Option<Font> {
        self.fonts.get(usize::from(index)).copied()
    }

    fn read_changes(&mut self, strings: &Record) -> Option<()> {
        const HAS_PHONETICS: u8 = 4;
        const HAS_FONTS: u8 = 8;
        let mut fields = Fields::new(strings.data.get(8..)?, &strings.continued);
        for index in 0..strings.data.u32_at(4)? {
            let length = fields.word()?;
            let flags = fields.byte()?;
            let changes = if flags & HAS_FONTS == 0 { 0 } else { fields.word()? };
            let phonetic_bytes = if flags & HAS_PHONETICS == 0 {
                0
            } else {
                usize::from(fields.word()?) | usize::from(fields.word()?) << 16
            };
            fields.text(length, flags)?;
            for _ in 0..changes {
                self.changes.entry(index).or_default().push((fields.word()?, fields.word()?));
            }
            fields.skip(phonetic_bytes)?;
        }
        Some(())
    }
}

fn font(data: &[u8], is_biff8: bool) -> Option<Font> {
    const STRUCK: u16 = 8;
    let script = match data.u16_at(8)? {
        1 => Some(Script::Super),
        2 => Some(Script::Sub),
        _ => None,
    };
    let (length, rest) = data.get(14..)?.split_first()?;
    let name = if is_biff8 {
        Fields::new(rest.get(1..)?, &[]).text((*length).into(), rest[0])?
    } else {
        latin1(rest)
    };
    let style = Style { struck: data.u16_at(2)? & STRUCK != 0, hidden: false, script };
    Some(Font { style, symbols: SymbolFont::named(&name) })
}

/// A number format's code. Before Excel 97 it is in the workbook's code page, which is taken as Latin-1.
fn code(data: &[u8], is_biff8: bool) -> Option<String> {
    if is_biff8 { Fields::new(data.get(2..)?, &[]).string() } else { data.get(3..).map(latin1) }
}
