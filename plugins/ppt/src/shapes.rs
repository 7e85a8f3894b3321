//! The shapes on a slide ([MS-ODRAW]). A table is a group of rectangles.

use reigner_blocks::reading_order::Frame;
use reigner_blocks::{hidden, one_line};
use reigner_compound::{Bytes, Scanner, utf16};
use reigner_prose::{CellShape, Item, Row, RowShape, Slide, aligned_table, flatten, snap};

use crate::records::Record;
use crate::text::{Resources, Text};

const DRAWING: u16 = 1036;
const OBJECT_REFERENCE: u16 = 3009;
const PLACEHOLDER: u16 = 3011;
const OUTLINE_REFERENCE: u16 = 3998;
const NUMBERING: u16 = 4012;
const CANVAS: u16 = 0xf002;
const GROUP: u16 = 0xf003;
const SHAPE: u16 = 0xf004;
const GROUP_COORDINATES: u16 = 0xf009;
const PROPERTY_TABLES: [u16; 2] = [0xf00b, 0xf122];
const TEXT_BOX: u16 = 0xf00d;
const PLACE_IN_GROUP: u16 = 0xf00f;
const PLACE_ON_SLIDE: u16 = 0xf010;
const CLIENT_DATA: u16 = 0xf011;

const WORD_ART: u16 = 0x00c0;
const PICTURE: u16 = 0x0104;
const TABLE_FLAGS: u16 = 0x039f;
const SHAPE_FLAGS: u16 = 0x03bf;
/// The flag, and the one that says that it is set.
const IS_HIDDEN: u32 = 0x0002_0002;

/// Kinds of placeholder.
const SLIDE_NUMBER: u8 = 8;
const MARGINS: [u8; 3] = [7, 9, 10];

const MAX_GROUP_DEPTH: usize = 64;
/// Edges of cells that differ by less are one line. The unit is 1/576 of an inch.
const ROUNDING: i64 = 4;
/// A cell is listed in each row that it covers.
const MAX_ROW_SPAN: usize = 256;

/// A slide or a page of notes.
pub struct Page<'a> {
    pub resources: &'a Resources,
    pub outline: &'a [Text<'a>],
}

/// What the groups around a shape do to it.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    /// The coordinates that the innermost group's members use, and where those lie on the slide.
    mapping: Option<(Frame, Frame)>,
    is_hidden: bool,
    depth: usize,
}

impl Page<'_> {
    pub fn read(&self, page: Record) -> Slide {
        let mut slide = Slide::default();
        self.group(page.child(DRAWING).child(CANVAS).child(GROUP), Surroundings::default(), &mut slide);
        slide
    }

    /// The first shape in a group describes the group itself.
    fn group(&self, group: Record, outside: Surroundings, slide: &mut Slide) {
        let own = group.child(SHAPE);
        let frame = outside.frame(own);
        let inside = Surroundings {
            mapping: wide_frame(own.child(GROUP_COORDINATES).body).zip(frame),
            is_hidden: outside.hides(own),
            depth: outside.depth + 1,
        };
        let members = group.children().skip(1);
        if property(own, TABLE_FLAGS).is_some_and(|(flags, _)| flags & 1 != 0) {
            let cells = members.filter(|cell| cell.kind == SHAPE && cell.has(TEXT_BOX));
            let cells = cells.filter_map(|cell| Some((inside.frame(cell)?, self.items(cell, inside))));
            return slide.shapes.push((frame.unwrap_or_default(), table(cells.collect())));
        }
        for member in members {
            match member.kind {
                GROUP if inside.depth < MAX_GROUP_DEPTH => self.group(member, inside, slide),
                SHAPE => self.shape(member, inside, slide),
                _ => {}
            }
        }
    }

    fn shape(&self, shape: Record, around: Surroundings, slide: &mut Slide) {
        let data = shape.child(CLIENT_DATA);
        slide.unread.pictures |= property(shape, PICTURE).is_some();
        slide.unread.objects |= data.has(OBJECT_REFERENCE);
        let items = self.items(shape, around);
        match data.child(PLACEHOLDER).body.u8_at(4) {
            Some(SLIDE_NUMBER) => {}
            Some(kind) if MARGINS.contains(&kind) => slide.footers.push(flatten(items, &mut Vec::new())),
            _ if slide.title.is_empty() && self.text(shape).is_title() => slide.title = items,
            _ => slide.shapes.push((around.frame(shape).unwrap_or_default(), items)),
        }
    }

    fn items(&self, shape: Record, around: Surroundings) -> Vec<Item> {
        let Some((_, word_art)) = property(shape, WORD_ART) else {
            return self.text(shape).items(self.resources, around.hides(shape));
        };
        let words = one_line(&utf16(word_art));
        vec![Item::Text(if around.hides(shape) { hidden(&words) } else { words })]
    }

    fn text<'b>(&'b self, shape: Record<'b>) -> Text<'b> {
        let text_box = shape.child(TEXT_BOX);
        let in_outline =
            text_box.child(OUTLINE_REFERENCE).body.size_at(0).and_then(|index| self.outline.get(index));
        in_outline.cloned().unwrap_or_else(|| Text {
            records: text_box.children().collect(),
            numbering: shape.child(CLIENT_DATA).extension("___PPT9").child(NUMBERING).body,
        })
    }
}

impl Surroundings {
    fn hides(self, shape: Record) -> bool {
        self.is_hidden
            || property(shape, SHAPE_FLAGS).is_some_and(|(flags, _)| flags & IS_HIDDEN == IS_HIDDEN)
    }

    /// Where `shape` lies on the slide.
    fn frame(self, shape: Record) -> Option<Frame> {
        let Some(own) = wide_frame(shape.child(PLACE_IN_GROUP).body) else {
            return narrow_frame(shape.child(PLACE_ON_SLIDE).body);
        };
        let Some((from, to)) = self.mapping else { return Some(own) };
        let map = |at: i64, from: [i64; 2], to: [i64; 2]| {
            let share = (at - from[0]) as f64 / (from[1] - from[0]).max(1) as f64;
            i64::from((to[0] as f64 + share * (to[1] - to[0]) as f64) as i32)
        };
        let x = |at| map(at, [from.left, from.right], [to.left, to.right]);
        let y = |at| map(at, [from.top, from.bottom], [to.top, to.bottom]);
        Some(Frame { left: x(own.left), top: y(own.top), right: x(own.right), bottom: y(own.bottom) })
    }
}

fn wide_frame(bytes: &[u8]) -> Option<Frame> {
    let side = |index: usize| Some(i64::from(bytes.u32_at(4 * index)?.cast_signed()));
    Some(Frame { left: side(0)?, top: side(1)?, right: side(2)?, bottom: side(3)? })
}

/// A place on the slide starts with its top, and has two or four bytes for each side.
fn narrow_frame(bytes: &[u8]) -> Option<Frame> {
    if let Some(frame) = wide_frame(bytes) {
        return Some(Frame { left: frame.top, top: frame.left, ..frame });
    }
    let side = |index: usize| Some(i64::from(bytes.u16_at(2 * index)?.cast_signed()));
    Some(Frame { top: side(0)?, left: side(1)?, right: side(2)?, bottom: side(3)? })
}

/// The value of a shape's property, and the bytes that follow the table for it, if its value is their length.
fn property(shape: Record<'_>, id: u16) -> Option<(u32, &[u8])> {
    shape.children().filter(|child| PROPERTY_TABLES.contains(&child.kind)).find_map(|table| {
        let mut rest = Scanner(table.body);
        rest.take(6 * usize::from(table.instance))?.chunks(6).find_map(|entry| {
            let key = entry.u16_at(0)?;
            let value = entry.u32_at(2)?;
            let bytes = if key & 0x8000 == 0 { None } else { rest.take(value as usize) };
            (key & 0x3fff == id).then_some((value, bytes.unwrap_or_default()))
        })
    })
}

fn table(mut cells: Vec<(Frame, Vec<Item>)>) -> Vec<Item> {
    cells.retain(|(frame, _)| frame.right > frame.left && frame.bottom > frame.top);
    cells.sort_by_key(|(frame, _)| frame.left);
    let row_at = snap(cells.iter().flat_map(|(frame, _)| [frame.top, frame.bottom]).collect(), ROUNDING);
    let height = cells.iter().map(|(frame, _)| row_at(frame.top) + 1).max().unwrap_or(0);
    let mut rows: Vec<Row> =
        (0..height).map(|_| Row { shape: RowShape::default(), cells: Vec::new() }).collect();
    for (frame, mut items) in cells {
        let first = row_at(frame.top);
        let span = (row_at(frame.bottom) - first).clamp(1, MAX_ROW_SPAN);
        for (index, row) in rows[first..].iter_mut().take(span).enumerate() {
            let end = row.shape.cells.last().map(|cell| i64::from(cell.right));
            if end.is_none() {
                row.shape.left = frame.left as i32;
            } else if end.is_some_and(|end| frame.left - end > ROUNDING) {
                // An empty cell may have no shape.
                row.shape.cells.push(CellShape { right: frame.left as i32, ..CellShape::default() });
                row.cells.push(Vec::new());
            }
            row.shape.cells.push(CellShape {
                right: frame.right as i32,
                joins_left: false,
                joins_above: index > 0,
            });
            row.cells.push(std::mem::take(&mut items));
        }
    }
    aligned_table(rows)
}
