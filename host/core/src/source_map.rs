//! `source.md`, and the map from its offsets to the page, heading and line of the raw file.

use serde::{Deserialize, Serialize};

use crate::Object;
use crate::document::Block;

/// The stored form of the map. A reader refuses a later one.
pub const MAP_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct SourceMap {
    pub version: u32,
    /// In order, without overlap.
    pub spans: Vec<Span>,
}

/// Where one block lies in `source.md`, in bytes, and where it was in the raw file.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<String>,
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub locator: Object,
}

/// A place in the raw file, as a person would cite it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Position {
    /// From 1. A slide counts as a page.
    pub page: Option<u32>,
    /// From 1, in a file that has lines.
    pub line: Option<u64>,
    /// The headings that it is under, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<String>,
    /// The rest of the block's locator, such as `sheet` and `row`.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub locator: Object,
}

impl SourceMap {
    /// Joins `blocks` into the text of `source.md`, with a blank line between them, and maps it.
    pub fn compose(blocks: &[Block]) -> (String, Self) {
        let mut text = String::with_capacity(blocks.iter().map(|block| block.text.len() + 2).sum());
        let mut spans = Vec::with_capacity(blocks.len());
        for block in blocks.iter().filter(|block| !block.text.trim().is_empty()) {
            if !text.is_empty() {
                text.push('\n');
            }
            let start = text.len();
            text.push_str(block.text.trim_end());
            spans.push(Span {
                start,
                end: text.len(),
                page: block.page,
                headings: block.headings.clone(),
                locator: block.locator.clone(),
            });
            text.push('\n');
        }
        (text, Self { version: MAP_VERSION, spans })
    }

    /// The map as it is stored.
    pub fn to_json(&self) -> String {
        // Every key is a string, so this cannot fail.
        serde_json::to_string(self).unwrap_or_default() + "\n"
    }

    /// Whether `text` could be the one that this map was composed with.
    pub fn fits(&self, text: &str) -> bool {
        self.spans.iter().all(|span| text.get(span.start..span.end).is_some())
            && self.spans.windows(2).all(|pair| pair[0].end <= pair[1].start)
            && self.spans.last().map_or(0, |span| span.end + 1) == text.len()
    }

    /// The span that holds the byte at `offset`, or else the one before it.
    pub fn span_at(&self, offset: usize) -> Option<&Span> {
        self.spans.get(self.spans.partition_point(|span| span.start <= offset).checked_sub(1)?)
    }

    /// Where the byte at `offset` of `text`, this map's `source.md`, was in the raw file.
    pub fn position(&self, text: &str, offset: usize) -> Position {
        let Some(span) = self.span_at(offset) else { return Position::default() };
        let before = text.as_bytes().get(span.start..offset.min(span.end)).unwrap_or_default();
        let down = before.iter().filter(|byte| **byte == b'\n').count() as u64;
        let mut locator = span.locator.clone();
        let line =
            locator.shift_remove("line").and_then(|line| line.as_u64()).map(|line| line.saturating_add(down));
        if let Some(row) = locator.get("row").and_then(|row| row.as_u64()) {
            locator.insert("row".to_owned(), row.saturating_add(down).into());
        }
        Position { page: span.page, line, headings: span.headings.clone(), locator }
    }
}
