//! Formatting, which Word stores as lists of changes to a style ([MS-DOC] 2.6).

use reigner_blocks::inline::{Script, Style};
use reigner_compound::{Bytes, Scanner};
use reigner_prose::{CellShape, RowShape, script_at};

const DELETED: u16 = 0x0800;
const IS_FORM_DATA: u16 = 0x0806;
const STRUCK: u16 = 0x0837;
const HIDDEN: u16 = 0x083c;
const SCRIPT: u16 = 0x2a48;
const DOUBLY_STRUCK: u16 = 0x2a53;
const RAISED_BY: u16 = 0x4845;
const CHARACTER_STYLE: u16 = 0x4a30;
const FONT: u16 = 0x4a4f;
const DATA_OFFSET: u16 = 0x6a03;
const SYMBOL: u16 = 0x6a09;

const IN_TABLE: u16 = 0x2416;
const ENDS_ROW: u16 = 0x2417;
const ENDS_NESTED_CELL: u16 = 0x244b;
const ENDS_NESTED_ROW: u16 = 0x244c;
const LIST_DEPTH: u16 = 0x260a;
const OUTLINE_LEVEL: u16 = 0x2640;
const LIST: u16 = 0x460b;
const MORE_CHANGES: u16 = 0x6646;
const TABLE_DEPTH: u16 = 0x6649;
const TAB_STOPS: u16 = 0xc615;

const IS_HEADER_ROW: u16 = 0x3404;
const ROW_SHAPE: u16 = 0xd608;
const VERTICAL_MERGE: u16 = 0xd62b;

/// The formatting of characters.
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub is_deleted: bool,
    is_struck: bool,
    is_doubly_struck: bool,
    pub is_hidden: bool,
    script: Option<Script>,
    raised_by: i16,
    pub font: usize,
    /// A font and a character in it, which are shown instead of the stored character.
    pub symbol: Option<(usize, u16)>,
    pub is_form_data: bool,
    pub data_offset: usize,
}

impl Run {
    pub fn style(&self) -> Style {
        let script = self.script.or(script_at(self.raised_by.into()));
        Style { struck: self.is_struck || self.is_doubly_struck, hidden: self.is_hidden, script }
    }

    pub fn apply(&mut self, list: &[u8]) {
        let base = *self;
        for (code, value) in changes(list) {
            let number = value.u16_at(0).unwrap_or(0);
            // A switch is off, on, as in the style, or the opposite of that.
            let switch =
                |styled: bool| matches!((value, styled), ([1], _) | ([0x80], true) | ([0x81], false));
            match code {
                DELETED => self.is_deleted = switch(base.is_deleted),
                STRUCK => self.is_struck = switch(base.is_struck),
                DOUBLY_STRUCK => self.is_doubly_struck = switch(base.is_doubly_struck),
                HIDDEN => self.is_hidden = switch(base.is_hidden),
                SCRIPT if value == [1] => self.script = Some(Script::Super),
                SCRIPT => self.script = (value == [2]).then_some(Script::Sub),
                RAISED_BY => self.raised_by = number.cast_signed(),
                FONT => self.font = number.into(),
                SYMBOL => self.symbol = value.u16_at(2).map(|unit| (number.into(), unit)),
                IS_FORM_DATA => self.is_form_data = value == [1],
                DATA_OFFSET => self.data_offset = value.size_at(0).unwrap_or(0),
                _ => {}
            }
        }
    }
}

/// The formatting of a paragraph.
#[derive(Clone, Default)]
pub struct Layout {
    /// From 1, or 0 for a title.
    pub heading: Option<usize>,
    /// From 1, or 0 for none.
    pub list: usize,
    pub list_depth: usize,
    pub table_depth: usize,
    pub ends_nested_cell: bool,
    pub ends_row: bool,
    /// That of the row which it ends.
    pub row: RowShape,
}

impl Layout {
    /// `data` is the stream in which a list that is too long for its page goes on.
    pub fn apply(&mut self, list: &[u8], data: &[u8]) {
        for (code, value) in changes(list) {
            let byte = usize::from(value.u8_at(0).unwrap_or(0));
            match code {
                // The tenth level is body text.
                OUTLINE_LEVEL if self.heading != Some(0) => self.heading = (byte < 9).then_some(byte + 1),
                LIST => self.list = value.u16_at(0).unwrap_or(0).cast_signed().unsigned_abs().into(),
                LIST_DEPTH => self.list_depth = byte,
                IN_TABLE => self.table_depth = self.table_depth.max(byte),
                TABLE_DEPTH => self.table_depth = byte,
                ENDS_NESTED_CELL => self.ends_nested_cell = byte != 0,
                ENDS_ROW | ENDS_NESTED_ROW => self.ends_row |= byte != 0,
                IS_HEADER_ROW => self.row.is_header = byte != 0,
                ROW_SHAPE => self.read_row(value),
                VERTICAL_MERGE if let Some(cell) = self.row.cells.get_mut(byte) => {
                    cell.joins_above = value.u8_at(1) == Some(1);
                }
                MORE_CHANGES => {
                    let more = value.size_at(0).and_then(|offset| Scanner(data.get(offset..)?).counted());
                    self.apply(more.unwrap_or_default(), &[]);
                }
                _ => {}
            }
        }
    }

    /// Reads a count, the cells' edges, and then 20 bytes for each cell.
    fn read_row(&mut self, shape: &[u8]) {
        let count = usize::from(shape.u8_at(0).unwrap_or(0));
        let edge = |index: usize| i32::from(shape.u16_at(1 + 2 * index).unwrap_or(0).cast_signed());
        let cell = |index: usize| {
            let flags = shape.u16_at(3 + 2 * count + 20 * index).unwrap_or(0);
            CellShape {
                right: edge(index + 1),
                joins_left: flags & 3 == 2,
                joins_above: flags & 0x60 == 0x20,
            }
        };
        self.row.left = edge(0);
        self.row.cells = (0..count).map(cell).collect();
    }
}

pub fn font_in(list: &[u8]) -> Option<usize> {
    last_number(list, FONT)
}

pub fn character_style_in(list: &[u8]) -> Option<usize> {
    last_number(list, CHARACTER_STYLE)
}

fn last_number(list: &[u8], wanted: u16) -> Option<usize> {
    changes(list).filter(|(code, _)| *code == wanted).last()?.1.u16_at(0).map(usize::from)
}

/// Writes out as a list the one change that a piece of the text can hold in two bytes.
pub fn short_change(packed: u16) -> Vec<u8> {
    let [index, value] = packed.to_le_bytes();
    let code = match index >> 1 {
        0x0c => LIST_DEPTH,
        0x18 => IN_TABLE,
        0x19 => ENDS_ROW,
        0x41 => DELETED,
        0x57 => STRUCK,
        0x5c => HIDDEN,
        0x68 => SCRIPT,
        0x73 => DOUBLY_STRUCK,
        0x78 => OUTLINE_LEVEL,
        _ => return Vec::new(),
    };
    [&code.to_le_bytes()[..], &[value]].concat()
}

/// Each change's code and value. The code's top three bits give the value's length.
fn changes(list: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    let mut list = Scanner(list);
    std::iter::from_fn(move || {
        let code = list.u16()?;
        let length = match code >> 13 {
            0 | 1 => 1,
            2 | 4 | 5 => 2,
            3 => 4,
            7 => 3,
            _ if code == ROW_SHAPE => usize::from(list.u16()?).saturating_sub(1),
            _ => match list.u8()? {
                // The stops that are removed, and then those that are added.
                255 if code == TAB_STOPS => {
                    let removed = 1 + 4 * usize::from(list.0.u8_at(0)?);
                    removed + 1 + 3 * usize::from(list.0.u8_at(removed)?)
                }
                length => length.into(),
            },
        };
        Some((code, list.take(length)?))
    })
}
