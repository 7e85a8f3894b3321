//! The formatting of a text's paragraphs and characters ([MS-PPT] 2.9).
//!
//! Each is a mask, followed by the fields whose bits are set in it. Fields that are not needed must still be passed.

use reigner_blocks::inline::Script;
use reigner_blocks::numerals;
use reigner_compound::Scanner;

/// Text that is raised by a smaller share of its height, in percent, is only nudged into line.
const MIN_SCRIPT_OFFSET: i16 = 10;

#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub depth: usize,
    /// `None` if the master decides.
    pub has_bullet: Option<bool>,
    pub bullet: Option<u16>,
    pub bullet_font: Option<u16>,
}

#[derive(Clone, Copy, Default)]
pub struct Run {
    pub script: Option<Script>,
    pub font: Option<u16>,
    /// That of the characters in the private use area.
    pub symbol_font: Option<u16>,
    /// The index of the paragraph's numbering, modulo 16.
    pub numbering: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Numbering {
    scheme: u16,
    pub start: usize,
}

impl Numbering {
    pub fn label(self, number: usize) -> String {
        let format = match self.scheme {
            0 | 8 | 9 => "lowerLetter",
            1 | 10 | 11 => "upperLetter",
            4..=6 => "lowerRoman",
            7 | 14 | 15 => "upperRoman",
            _ => "decimal",
        };
        let number = numerals::write(number, format);
        match self.scheme {
            4 | 8 | 10 | 12 | 14 => format!("({number})"),
            2 | 5 | 9 | 11 | 15 => format!("{number})"),
            13 => number,
            _ => format!("{number}."),
        }
    }
}

/// Formatting, each with the place in the text at which it ends.
pub type Spans<T> = Vec<(usize, T)>;

/// Reads the paragraphs' formatting and then the characters', for a text of `length` and its final mark.
pub fn read(bytes: &[u8], length: usize) -> (Spans<Layout>, Spans<Run>) {
    let mut bytes = Scanner(bytes);
    let layouts = spans(&mut bytes, length, layout);
    (layouts, spans(&mut bytes, length, run))
}

fn spans<T>(bytes: &mut Scanner, length: usize, read: fn(&mut Scanner) -> Option<T>) -> Spans<T> {
    let mut spans = Vec::new();
    let mut end = 0_usize;
    while end <= length
        && let Some(count) = bytes.u32()
        && let Some(formatting) = read(bytes)
    {
        end = end.saturating_add(count as usize);
        spans.push((end, formatting));
    }
    spans
}

/// The fields after one mask.
struct Fields<'a, 'b> {
    mask: u32,
    bytes: &'a mut Scanner<'b>,
}

impl<'a, 'b> Fields<'a, 'b> {
    fn new(bytes: &'a mut Scanner<'b>) -> Option<Self> {
        Some(Self { mask: bytes.u32()?, bytes })
    }

    /// The next two bytes, if any of `bits` is set.
    fn short(&mut self, bits: u32) -> Option<u16> {
        if self.mask & bits == 0 { None } else { self.bytes.u16() }
    }

    /// Passes over fields, each given by its bits and its length.
    fn skip(&mut self, fields: &[(u32, usize)]) {
        self.bytes
            .take(fields.iter().filter(|(bits, _)| self.mask & bits != 0).map(|(_, length)| length).sum());
    }
}

fn layout(bytes: &mut Scanner) -> Option<Layout> {
    let depth = bytes.u16()?.into();
    let mut fields = Fields::new(bytes)?;
    let has_bullet = fields.short(0xf).filter(|_| fields.mask & 1 != 0).map(|flags| flags & 1 != 0);
    let bullet = fields.short(0x80);
    let bullet_font = fields.short(0x10);
    // The bullet's size and colour, the alignment, three spacings, two indents and the usual tab.
    fields.skip(&[
        (0x40, 2),
        (0x20, 4),
        (0x800, 2),
        (0x1000, 2),
        (0x2000, 2),
        (0x4000, 2),
        (0x100, 2),
        (0x400, 2),
        (0x8000, 2),
    ]);
    let tab_stops = usize::from(fields.short(0x10_0000).unwrap_or(0));
    // The stops, the alignment of fonts, the wrapping and the direction.
    fields.skip(&[(0x10_0000, 4 * tab_stops), (0x1_0000, 2), (0xe_0000, 2), (0x20_0000, 2)]);
    Some(Layout { depth, has_bullet, bullet, bullet_font })
}

fn run(bytes: &mut Scanner) -> Option<Run> {
    let mut fields = Fields::new(bytes)?;
    let flags = usize::from(fields.short(0xffff).unwrap_or(0));
    let font = fields.short(0x1_0000);
    // The fonts for East Asian and for Latin letters.
    fields.skip(&[(0x20_0000, 2), (0x40_0000, 2)]);
    let symbol_font = fields.short(0x80_0000);
    // The size and the colour.
    fields.skip(&[(0x2_0000, 2), (0x4_0000, 4)]);
    let script = match fields.short(0x8_0000).unwrap_or(0).cast_signed() {
        MIN_SCRIPT_OFFSET.. => Some(Script::Super),
        offset => (offset <= -MIN_SCRIPT_OFFSET).then_some(Script::Sub),
    };
    Some(Run { script, font, symbol_font, numbering: flags >> 10 & 0xf })
}

/// Reads the list that [`Run::numbering`] points into. An entry is `None` for a paragraph with a plain bullet.
pub fn numberings(bytes: &[u8]) -> Vec<Option<Numbering>> {
    let mut bytes = Scanner(bytes);
    let next = || {
        let mut paragraph = Fields::new(&mut bytes)?;
        // The bullet's picture.
        paragraph.skip(&[(0x80_0000, 2)]);
        let is_numbered = paragraph.short(0x200_0000) == Some(1);
        let scheme = paragraph.short(0x100_0000).unwrap_or(3);
        let start = paragraph.short(0x100_0000).unwrap_or(1).into();
        // An extension for the characters, then what spelling, languages, direction and smart tags need.
        Fields::new(&mut bytes)?.skip(&[(0x10_0000, 4)]);
        let mut special = Fields::new(&mut bytes)?;
        special.skip(&[(1, 2), (2, 2), (4, 2), (0x40, 2), (0x20, 4)]);
        let tags = usize::from(special.short(0x200).unwrap_or(0));
        special.skip(&[(0x200, 2 + 4 * tags)]);
        Some(is_numbered.then_some(Numbering { scheme, start }))
    };
    std::iter::from_fn(next).collect()
}
