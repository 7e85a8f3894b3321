//! Finds the number formats in an .xls workbook's records ([MS-XLS]), which calamine does not give.

use std::collections::{BTreeMap, HashMap};
use std::iter;

const FORMULA: u16 = 0x06;
const EOF: u16 = 0x0a;
const BOUND_SHEET: u16 = 0x85;
const MUL_RK: u16 = 0xbd;
const XF: u16 = 0xe0;
const NUMBER: u16 = 0x203;
const RK: u16 = 0x27e;
const FORMAT: u16 = 0x41e;
const BOF: u16 = 0x809;
const BIFF8: u16 = 0x600;

#[derive(Default)]
pub struct Styles {
    /// Each cell style's format id.
    ids: Vec<u16>,
    codes: HashMap<u16, String>,
    /// Where each sheet's records start.
    sheets: Vec<usize>,
}

impl Styles {
    pub fn read(stream: &[u8]) -> Self {
        let mut styles = Self::default();
        let is_biff8 = word(stream, 4) == Some(BIFF8);
        for (kind, data) in records(stream) {
            match kind {
                XF => styles.ids.extend(word(data, 2)),
                FORMAT => styles.codes.extend(word(data, 0).zip(code(data, is_biff8))),
                BOUND_SHEET => {
                    styles.sheets.extend(data.first_chunk().map(|at| u32::from_le_bytes(*at) as usize))
                }
                _ => {}
            }
        }
        styles
    }

    pub fn formats(&self) -> impl Iterator<Item = (u32, Option<&str>)> {
        self.ids.iter().map(|id| (u32::from(*id), self.codes.get(id).map(String::as_str)))
    }

    /// The style of each number in a sheet, by row and column.
    pub fn of_numbers(&self, stream: &[u8], sheet: usize) -> BTreeMap<(u32, u32), usize> {
        let mut styles = BTreeMap::new();
        let start = self.sheets.get(sheet).and_then(|at| stream.get(*at..)).unwrap_or_default();
        for (kind, data) in records(start) {
            let count = match kind {
                NUMBER | RK | FORMULA => 1,
                MUL_RK => data.len().saturating_sub(6) / 6,
                _ => continue,
            };
            let (Some(row), Some(first)) = (word(data, 0), word(data, 2)) else { continue };
            for (column, index) in (u32::from(first)..).zip(0..count) {
                styles.extend(word(data, 4 + 6 * index).map(|style| ((row.into(), column), style.into())));
            }
        }
        styles
    }
}

fn word(bytes: &[u8], at: usize) -> Option<u16> {
    bytes.get(at..)?.first_chunk().copied().map(u16::from_le_bytes)
}

/// The records of the part that `rest` starts with, without those of charts inside it.
fn records(mut rest: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    let mut depth = 0;
    iter::from_fn(move || {
        loop {
            let kind = word(rest, 0)?;
            let data;
            (data, rest) = rest.get(4..)?.split_at_checked(word(rest, 2)?.into())?;
            match kind {
                BOF => depth += 1,
                EOF if depth <= 1 => return None,
                EOF => depth -= 1,
                _ if depth == 1 => return Some((kind, data)),
                _ => {}
            }
        }
    })
}

/// A FORMAT record's text. Before Excel 97 it is in the workbook's code page, which is taken as Latin-1.
fn code(data: &[u8], is_biff8: bool) -> Option<String> {
    let text = data.get(if is_biff8 { 5 } else { 3 }..)?;
    if is_biff8 && data[4] & 1 == 1 {
        let units: Vec<u16> = text.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        return Some(String::from_utf16_lossy(&units));
    }
    Some(text.iter().copied().map(char::from).collect())
}
