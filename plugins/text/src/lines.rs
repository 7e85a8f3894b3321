//! Cuts text into blocks of whole lines, in one pass, so that no line is lost or numbered wrongly.

use reigner_blocks::Builder;
use reigner_sdk::{Block, Document};

/// A block takes hundreds of bytes beside its text, here and in the host. So in a file over this size, a block is
/// a run of paragraphs, not one.
const LARGE_FILE_BYTES: usize = 1 << 20;
/// Such a run ends at a heading, or at the first blank line after this much.
const RUN_BYTES: usize = 4 << 10;

pub struct Lines<'a> {
    text: &'a str,
    /// The offset and the number of the first line that is in no block yet.
    offset: usize,
    line: usize,
    pub builder: Builder,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0, line: 1, builder: Builder::default() }
    }

    pub fn joins_paragraphs(&self) -> bool {
        self.text.len() > LARGE_FILE_BYTES
    }

    /// Makes blocks of the paragraphs before the line that holds `offset`.
    pub fn paragraphs_before(&mut self, offset: usize) {
        let pending = self.text.get(self.offset..offset).unwrap_or_default();
        self.paragraphs(self.offset + pending.rfind('\n').map_or(0, |newline| newline + 1));
    }

    /// Makes one block of everything up to the end of the line that holds the last word before `offset`.
    pub fn block_through(&mut self, offset: usize) {
        let last = self.text[..offset].trim_end().len().max(self.offset);
        self.take(self.text[last..].find('\n').map_or(self.text.len(), |newline| last + newline + 1));
    }

    pub fn finish(mut self) -> Document {
        self.paragraphs(self.text.len());
        self.builder.finish()
    }

    fn paragraphs(&mut self, end: usize) {
        let least = if self.joins_paragraphs() { RUN_BYTES } else { 0 };
        let mut start = self.offset;
        for line in self.text[start..end].split_inclusive('\n') {
            let pending = start - self.offset;
            if (pending == 0 || pending >= least) && line.trim().is_empty() {
                self.take(start);
                self.take(start + line.len());
            }
            start += line.len();
        }
        self.take(end);
    }

    fn take(&mut self, end: usize) {
        let text = &self.text[self.offset..end];
        if !text.trim().is_empty() {
            self.builder.push(Block::new(text.trim_end_matches('\n')).at("line", self.line));
        }
        self.line += text.matches('\n').count();
        self.offset = end;
    }
}
