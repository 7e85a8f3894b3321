//! The tree of records in a presentation, and the directory that says which of them are current ([MS-PPT] 2.3).

use std::collections::HashMap;

use reigner_compound::{Bytes, Scanner, utf16};

const STRING: u16 = 4026;
const USER_EDIT: u16 = 4085;
const TAGS: u16 = 5000;
const BINARY_TAG: u16 = 5002;
const TAG_DATA: u16 = 5003;

#[derive(Clone, Copy, Default)]
pub struct Record<'a> {
    pub kind: u16,
    /// Tells apart records of one kind, or counts what the record holds.
    pub instance: u16,
    pub body: &'a [u8],
}

impl<'a> Record<'a> {
    fn next(bytes: &mut Scanner<'a>) -> Option<Self> {
        let instance = bytes.u16()? >> 4;
        let kind = bytes.u16()?;
        let length = bytes.u32()? as usize;
        Some(Self { kind, instance, body: bytes.take(length)? })
    }

    fn at(stream: &'a [u8], offset: usize) -> Option<Self> {
        Self::next(&mut Scanner(stream.get(offset..)?))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let mut rest = Scanner(self.body);
        std::iter::from_fn(move || Self::next(&mut rest))
    }

    pub fn all(self, kind: u16) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.kind == kind)
    }

    /// The first child of this `kind`, or an empty record if there is none.
    pub fn child(self, kind: u16) -> Self {
        self.all(kind).next().unwrap_or_default()
    }

    pub fn has(self, kind: u16) -> bool {
        self.all(kind).next().is_some()
    }

    /// The child of this `kind` and `instance`, or an empty record.
    pub fn numbered(self, kind: u16, instance: u16) -> Self {
        self.all(kind).find(|child| child.instance == instance).unwrap_or_default()
    }

    pub fn string(self, instance: u16) -> String {
        utf16(self.numbered(STRING, instance).body)
    }

    /// The records that a later version of PowerPoint has added to this one, under a `name` such as `___PPT9`.
    pub fn extension(self, name: &str) -> Self {
        let tag = self.child(TAGS).all(BINARY_TAG).find(|tag| tag.string(0) == name);
        tag.unwrap_or_default().child(TAG_DATA)
    }
}

/// A quick save appends what changed, so the stream can still hold slides that were since edited or deleted.
pub struct Directory<'a> {
    stream: &'a [u8],
    offsets: HashMap<u32, usize>,
    document: u32,
}

impl<'a> Directory<'a> {
    /// Follows the saves back from the one at `offset`, which is the newest.
    pub fn read(stream: &'a [u8], mut offset: usize) -> Option<Self> {
        let document = Record::at(stream, offset)?.body.u32_at(16)?;
        let mut offsets = HashMap::new();
        loop {
            let save = Record::at(stream, offset).filter(|save| save.kind == USER_EDIT)?.body;
            let mut entries = Scanner(Record::at(stream, save.size_at(12)?)?.body);
            while let Some(entry) = entries.u32() {
                for id in (entry & 0xf_ffff..).take(entry as usize >> 20) {
                    offsets.entry(id).or_insert(entries.u32()? as usize);
                }
            }
            match save.size_at(8)? {
                earlier if (1..offset).contains(&earlier) => offset = earlier,
                _ => return Some(Self { stream, offsets, document }),
            }
        }
    }

    pub fn document(&self) -> Option<Record<'a>> {
        self.get(self.document)
    }

    pub fn get(&self, id: u32) -> Option<Record<'a>> {
        Record::at(self.stream, *self.offsets.get(&id)?)
    }
}
