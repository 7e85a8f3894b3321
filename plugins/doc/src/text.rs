//! The characters of a Word file, and the formatting that is stored for each ([MS-DOC] 2.4.1 and 2.4.6).
//!
//! A place counts characters from the start of the text. An offset counts bytes in the main stream.

use std::ops::Range;

use reigner_compound::{Bytes, Scanner, units};

use crate::file::{File, Table, ranges};
use crate::format::short_change;

const PAGE_BYTES: usize = 512;
const IS_ONE_BYTE: usize = 1 << 30;

/// A stretch of the text that is stored in one place.
struct Piece {
    places: Range<usize>,
    offset: usize,
    bytes_per_character: usize,
    /// Formatting that a quick save has laid over the whole piece.
    changes: Vec<u8>,
}

/// Formatting by offset, in order.
type Runs<'a> = Vec<(Range<usize>, &'a [u8])>;

pub struct Text<'a> {
    /// UTF-16, by place.
    pub units: Vec<u16>,
    pieces: Vec<Piece>,
    characters: Runs<'a>,
    paragraphs: Runs<'a>,
}

/// The formatting that is stored for a character or a paragraph.
#[derive(Default)]
pub struct Stored<'a> {
    /// Lists of changes, to be applied in order. A paragraph's first starts with the number of its style.
    pub changes: [&'a [u8]; 2],
    /// The place at which it stops applying.
    pub end: usize,
}

impl<'a> Text<'a> {
    pub fn read(file: &'a File) -> Option<Self> {
        let pieces = pieces(file.table(Table::Pieces))?;
        let mut text = Vec::new();
        for piece in &pieces {
            if piece.places.start != text.len() || piece.places.end > file.main.len() {
                return None;
            }
            let bytes = file.main.part(piece.offset, piece.places.len() * piece.bytes_per_character)?;
            if piece.bytes_per_character == 1 {
                text.extend(encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0.encode_utf16());
            } else {
                text.extend(units(bytes));
            }
        }
        Some(Self {
            units: text,
            pieces,
            characters: runs(file, Table::CharacterPages, 1, character_changes)?,
            paragraphs: runs(file, Table::ParagraphPages, 13, paragraph_changes)?,
        })
    }

    pub fn character(&self, place: usize) -> Stored<'_> {
        self.stored(&self.characters, place)
    }

    /// `place` is that of the mark which ends the paragraph.
    pub fn paragraph(&self, place: usize) -> Stored<'_> {
        self.stored(&self.paragraphs, place)
    }

    fn stored(&self, runs: &Runs<'a>, place: usize) -> Stored<'_> {
        let piece = self.pieces.get(self.pieces.partition_point(|piece| piece.places.end <= place));
        let Some(piece) = piece else { return Stored { end: place + 1, ..Stored::default() } };
        let offset = piece.offset + place.saturating_sub(piece.places.start) * piece.bytes_per_character;
        let run = runs.get(runs.partition_point(|(offsets, _)| offsets.end <= offset));
        let (changes, length) = match run.filter(|(offsets, _)| offsets.contains(&offset)) {
            Some((offsets, changes)) => {
                (*changes, (offsets.end - offset).div_ceil(piece.bytes_per_character))
            }
            None => (&[][..], 1),
        };
        let end = place.saturating_add(length).min(piece.places.end).max(place + 1);
        Stored { changes: [changes, &piece.changes], end }
    }
}

fn pieces(table: &[u8]) -> Option<Vec<Piece>> {
    let mut table = Scanner(table);
    let mut shared_changes = Vec::new();
    while table.u8()? == 1 {
        shared_changes.push(table.counted()?);
    }
    let length = table.u32()? as usize;
    let piece = |(places, about): (Range<usize>, &[u8])| {
        let change = about.u16_at(6)?;
        let changes = match change & 1 {
            0 => short_change(change),
            _ => shared_changes.get(usize::from(change >> 1))?.to_vec(),
        };
        let offset = about.size_at(2)?;
        Some(match offset & IS_ONE_BYTE {
            0 => Piece { places, offset, bytes_per_character: 2, changes },
            _ => Piece { places, offset: (offset - IS_ONE_BYTE) / 2, bytes_per_character: 1, changes },
        })
    };
    ranges(table.take(length)?, 8).into_iter().map(piece).collect()
}

/// Reads the pages that `table` lists. In each, the first of `size` bytes about a run points to its changes.
fn runs(file: &File, table: Table, size: usize, changes: fn(Scanner) -> Option<&[u8]>) -> Option<Runs<'_>> {
    let mut runs = Vec::new();
    for (_, number) in ranges(file.table(table), 4).into_iter().take(file.main.len() / PAGE_BYTES) {
        let page = file.main.part((number.size_at(0)? & 0x3f_ffff) * PAGE_BYTES, PAGE_BYTES)?;
        let count = usize::from(page[PAGE_BYTES - 1]);
        for (offsets, about) in ranges(page.get(..4 + count * (4 + size))?, size) {
            let start = usize::from(about[0]) * 2;
            let own = if start == 0 { None } else { changes(Scanner(&page[start..])) };
            runs.push((offsets, own.unwrap_or_default()));
        }
    }
    Some(runs)
}

fn character_changes(mut bytes: Scanner<'_>) -> Option<&[u8]> {
    let length = bytes.u8()?;
    bytes.take(length.into())
}

fn paragraph_changes(mut bytes: Scanner<'_>) -> Option<&[u8]> {
    let length = match bytes.u8()? {
        0 => usize::from(bytes.u8()?) * 2,
        words => usize::from(words) * 2 - 1,
    };
    bytes.take(length)
}
