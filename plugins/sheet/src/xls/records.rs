//! The records of a binary workbook, as [MS-XLS] describes them.

use std::iter;

use reigner_compound::Bytes;

const EOF: u16 = 0x0a;
const CONTINUE: u16 = 0x3c;
const BOF: u16 = 0x809;

/// A record's data, and then that of the records which continue it.
pub struct Record<'a> {
    pub kind: u16,
    pub data: &'a [u8],
    pub continued: Vec<&'a [u8]>,
}

/// The records of the part that `rest` starts with, without those of charts inside it.
pub fn records(mut rest: &[u8]) -> impl Iterator<Item = Record<'_>> {
    let raw = iter::from_fn(move || {
        let kind = rest.u16_at(0)?;
        let data;
        (data, rest) = rest.get(4..)?.split_at_checked(rest.u16_at(2)?.into())?;
        Some((kind, data))
    });
    let mut raw = raw.peekable();
    let mut depth = 0;
    iter::from_fn(move || {
        loop {
            let (kind, data) = raw.next()?;
            match kind {
                BOF => depth += 1,
                EOF if depth <= 1 => return None,
                EOF => depth -= 1,
                _ if depth == 1 => {
                    let continued = iter::from_fn(|| raw.next_if(|(kind, _)| *kind == CONTINUE));
                    return Some(Record { kind, data, continued: continued.map(|(_, data)| data).collect() });
                }
                _ => {}
            }
        }
    })
}

pub fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// Reads fields that may run on from one record into those that continue it.
pub struct Fields<'a> {
    current: &'a [u8],
    later: &'a [&'a [u8]],
}

impl<'a> Fields<'a> {
    pub fn new(current: &'a [u8], later: &'a [&'a [u8]]) -> Self {
        Self { current, later }
    }

    pub fn byte(&mut self) -> Option<u8> {
        while self.current.is_empty() {
            self.current = self.later.split_off_first()?;
        }
        self.current.split_off_first().copied()
    }

    pub fn word(&mut self) -> Option<u16> {
        Some(u16::from_le_bytes([self.byte()?, self.byte()?]))
    }

    pub fn skip(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| self.byte().map(drop))
    }

    /// `count` characters, whose width the lowest bit of `flags` gives. Each new record states it again.
    pub fn text(&mut self, count: u16, mut flags: u8) -> Option<String> {
        let mut units = Vec::with_capacity(count.into());
        for _ in 0..count {
            if self.current.is_empty() {
                flags = self.byte()?;
            }
            units.push(if flags & 1 == 1 { self.word()? } else { self.byte()?.into() });
        }
        Some(String::from_utf16_lossy(&units))
    }

    /// A string that starts with its length and its flags.
    pub fn string(&mut self) -> Option<String> {
        let count = self.word()?;
        let flags = self.byte()?;
        self.text(count, flags)
    }
}
