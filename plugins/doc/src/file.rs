//! The streams of a Word file, and the header that says where each table in them is ([MS-DOC] 2.5).

use std::ops::Range;

use reigner_compound::{Bytes, Compound};
use reigner_package::{damaged, locked};
use reigner_sdk::{Failure, Result};

const FIRST_OF_WORD_97: u16 = 0xc0;
const IS_ENCRYPTED: u16 = 0x100;
const USES_SECOND_TABLE: u16 = 0x200;

/// The tables that are read, by their place in the header.
#[derive(Clone, Copy)]
pub enum Table {
    Styles = 1,
    FootnoteAnchors = 2,
    Footnotes = 3,
    CommentAnchors = 4,
    Comments = 5,
    Margins = 11,
    CharacterPages = 12,
    ParagraphPages = 13,
    Fonts = 15,
    Pieces = 33,
    Authors = 36,
    ShapeAnchors = 40,
    EndnoteAnchors = 46,
    Endnotes = 47,
    TextBoxes = 56,
    Lists = 73,
    ListUses = 74,
}

/// The parts of the text, which follow one another, by the place of their lengths in the header.
#[derive(Clone, Copy)]
pub enum Part {
    Body = 0,
    Footnotes = 1,
    Margins = 2,
    Comments = 4,
    Endnotes = 5,
    TextBoxes = 6,
    MarginTextBoxes = 7,
}

pub struct File {
    /// The header, the text, and the pages of formatting.
    pub main: Vec<u8>,
    tables: Vec<u8>,
    /// Pictures, form fields, and formatting that is too long for a page.
    pub data: Vec<u8>,
}

impl File {
    pub fn open(compound: &mut Compound) -> Result<Self> {
        let main = compound.stream("WordDocument")?;
        let flags = main.u16_at(10).ok_or_else(|| damaged("its header is cut short"))?;
        if flags & IS_ENCRYPTED != 0 {
            return Err(locked());
        }
        if main.u16_at(2) < Some(FIRST_OF_WORD_97) {
            return Err(Failure::InvalidInput(
                "it is in the format of Word 95 or earlier. Open it and save it as .docx.".into(),
            ));
        }
        let tables = compound.stream(if flags & USES_SECOND_TABLE == 0 { "0Table" } else { "1Table" })?;
        Ok(Self { main, tables, data: compound.optional("Data")? })
    }

    /// The places in the text that `part` covers.
    pub fn part(&self, part: Part) -> Range<usize> {
        let length = |index: usize| self.main.size_at(76 + 4 * index).unwrap_or(0);
        let start = (0..part as usize).map(length).fold(0, usize::saturating_add);
        start..start.saturating_add(length(part as usize))
    }

    /// Empty if the file has no such table.
    pub fn table(&self, table: Table) -> &[u8] {
        let length = self.main.size_at(158 + 8 * table as usize).unwrap_or(0);
        self.starting_with(table).get(..length).unwrap_or_default()
    }

    /// `table` and all that follows it.
    pub fn starting_with(&self, table: Table) -> &[u8] {
        let start = self.main.size_at(154 + 8 * table as usize);
        start.and_then(|start| self.tables.get(start..)).unwrap_or_default()
    }
}

/// Reads Word's usual table, a PLC: the borders of some ranges in rising order, then `size` bytes about each.
pub fn ranges(table: &[u8], size: usize) -> Vec<(Range<usize>, &[u8])> {
    let count = table.len().saturating_sub(4) / (4 + size);
    let entry = |index: usize| {
        let range = table.size_at(4 * index)?..table.size_at(4 * index + 4)?;
        let about = table.part(4 * count + 4 + size * index, size)?;
        Some((range, about))
    };
    let mut last_start = 0;
    let is_in_order =
        |(range, _): &(Range<usize>, _)| std::mem::replace(&mut last_start, range.start) <= range.start;
    (0..count).map_while(entry).take_while(is_in_order).collect()
}
