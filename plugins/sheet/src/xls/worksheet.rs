//! The records of one sheet of a binary workbook, for all but its values.

use std::collections::{BTreeMap, HashMap};

use reigner_blocks::{Budget, Sheet, symbols};
use reigner_compound::{Bytes, utf16};
use reigner_sdk::Result;

use super::records::{Fields, Record, records};

const FORMULA: u16 = 0x06;
const NOTE: u16 = 0x1c;
const PANE: u16 = 0x41;
const OBJ: u16 = 0x5d;
const COL_INFO: u16 = 0x7d;
const MUL_RK: u16 = 0xbd;
const RICH_LABEL: u16 = 0xd6;
const DRAWING: u16 = 0xec;
const LABEL_SST: u16 = 0xfd;
const TXO: u16 = 0x1b6;
const HLINK: u16 = 0x1b8;
const NUMBER: u16 = 0x203;
const LABEL: u16 = 0x204;
const BOOL_ERR: u16 = 0x205;
const ROW: u16 = 0x208;
const WINDOW2: u16 = 0x23e;
const RK: u16 = 0x27e;

/// A row and a column.
type Place = (u32, u32);

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub style: u16,
    /// The index of its shared string.
    pub string: Option<u32>,
}

/// A text box, a control or the frame of a comment.
#[derive(Default)]
struct Object {
    id: u16,
    kind: Kind,
    place: Place,
    text: String,
}

#[derive(Default, PartialEq)]
enum Kind {
    #[default]
    Shape,
    Comment,
    CheckBox {
        is_checked: bool,
    },
}

#[derive(Default)]
pub struct Worksheet {
    pub cells: BTreeMap<Place, Cell>,
    objects: Vec<Object>,
    /// The cell, the id of the object with the text, and the author.
    notes: Vec<(Place, u16, Option<String>)>,
    links: Vec<(Place, String)>,
    is_frozen: bool,
    /// Where the drawing that the next object belongs to is anchored.
    anchor: Place,
}

impl Worksheet {
    /// Also notes in `sheet` what is hidden and frozen.
    pub fn read(stream: &[u8], sheet: &mut Sheet) -> Self {
        let mut worksheet = Self::default();
        for record in records(stream) {
            worksheet.add(&record, sheet);
        }
        worksheet
    }

    /// Adds the text boxes, check boxes, comments and links, once `sheet` has its cells.
    pub fn annotate(self, sheet: &mut Sheet, budget: &mut Budget) -> Result<()> {
        let mut comments = HashMap::new();
        for Object { id, kind, place, text } in self.objects {
            match kind {
                Kind::Shape => sheet.text_boxes.push((place, text)),
                Kind::Comment => _ = comments.insert(id, text),
                Kind::CheckBox { is_checked } => {
                    let text = format!("{} {text} {}", symbols::check_box(is_checked), sheet.text(place));
                    sheet.set(place, text, budget)?;
                }
            }
        }
        for (place, id, author) in self.notes {
            sheet.comment(place, author.as_deref(), &comments.remove(&id).unwrap_or_default());
        }
        self.links.iter().for_each(|(place, target)| sheet.link(*place, target));
        Ok(())
    }

    /// A record that is cut short is passed over.
    fn add(&mut self, record: &Record, sheet: &mut Sheet) -> Option<()> {
        const HIDDEN_ROW: u16 = 0x20;
        const HIDDEN_COLUMN: u16 = 1;
        const FROZEN: u16 = 8;
        let data = record.data;
        let number = |at| data.u16_at(at).map(u32::from);
        match record.kind {
            NUMBER | RK | FORMULA | LABEL | RICH_LABEL | BOOL_ERR | LABEL_SST => {
                let string = data.u32_at(6).filter(|_| record.kind == LABEL_SST);
                self.cells.insert((number(0)?, number(2)?), Cell { style: data.u16_at(4)?, string });
            }
            MUL_RK => {
                for (column, index) in (number(2)?..).zip(0..data.len().saturating_sub(6) / 6) {
                    self.cells.insert(
                        (number(0)?, column),
                        Cell { style: data.u16_at(4 + 6 * index)?, string: None },
                    );
                }
            }
            ROW if data.u16_at(12)? & HIDDEN_ROW != 0 => _ = sheet.hidden_rows.insert(number(0)?),
            COL_INFO if data.u16_at(8)? & HIDDEN_COLUMN != 0 => {
                sheet.hidden_columns.push((number(0)?, number(2)?))
            }
            WINDOW2 => self.is_frozen = data.u16_at(0)? & FROZEN != 0,
            PANE if self.is_frozen => sheet.frozen_rows = number(2)?,
            DRAWING => self.anchor = anchor(data)?,
            OBJ => self.objects.push(Object {
                id: data.u16_at(6)?,
                kind: kind(data)?,
                place: self.anchor,
                text: String::new(),
            }),
            TXO => {
                self.objects.last_mut()?.text =
                    Fields::new(&[], &record.continued).text(data.u16_at(10)?, 0)?
            }
            NOTE => {
                let author = Fields::new(data.get(8..)?, &[]).string();
                self.notes.push(((number(0)?, number(2)?), data.u16_at(6)?, author));
            }
            HLINK => self.links.push(((number(0)?, number(4)?), url(data)?)),
            _ => {}
        }
        Some(())
    }
}

/// The cell at the top left corner of a drawing.
fn anchor(drawing: &[u8]) -> Option<Place> {
    const CLIENT_ANCHOR: &[u8] = b"\0\0\x10\xf0\x12\0\0\0";
    let fields = after(drawing, CLIENT_ANCHOR)?;
    Some((fields.u16_at(6)?.into(), fields.u16_at(2)?.into()))
}

fn kind(object: &[u8]) -> Option<Kind> {
    // Excel saves a box's state in the first of these fields, and LibreOffice only in the second.
    let state =
        || [b"\x12\0\x08\0", b"\x0a\0\x0c\0"].iter().find_map(|field| after(object, *field)?.u16_at(0));
    Some(match object.u16_at(4)? {
        0x0b | 0x0c => Kind::CheckBox { is_checked: state() == Some(1) },
        0x19 => Kind::Comment,
        _ => Kind::Shape,
    })
}

/// The address of a link to the web.
fn url(link: &[u8]) -> Option<String> {
    const URL_MONIKER: &[u8] = b"\xe0\xc9\xea\x79\xf9\xba\xce\x11\x8c\x82\x00\xaa\x00\x4b\xa9\x0b";
    Some(utf16(after(link, URL_MONIKER)?.get(4..)?))
}

fn after<'a>(bytes: &'a [u8], mark: &[u8]) -> Option<&'a [u8]> {
    bytes.get(bytes.windows(mark.len()).position(|window| window == mark)? + mark.len()..)
}
