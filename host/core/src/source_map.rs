//! `source.md`, and the map from its offsets to the page, heading, line and table of the raw file.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Object;
use crate::document::Block;
use crate::table::{self, Table};

/// The stored form of the map. A reader refuses a later one. Version 1 has no tables.
pub const MAP_VERSION: u32 = 2;
/// A page's width, and its height, in the numbers of [`Span::boxes`].
const PAGE_SIZE: f64 = 10_000.0;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct SourceMap {
    pub version: u32,
    /// In order, without overlap.
    pub spans: Vec<Span>,
    /// In order, without overlap.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<Table>,
}

/// Where one block lies in `source.md`, in bytes, and where it was in the raw file.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// The number that is printed on the page, such as `iv` or `A-2`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page_label: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<String>,
    /// Where its printed lines and cells are on the page: `START LEFT TOP RIGHT BOTTOM` for each, with commas between.
    /// `START` is the byte of the block at which that part starts. It is text because a long document has millions of
    /// these numbers, and a citation reads a few.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub boxes: String,
    /// Its words were recognised in a picture.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ocr: bool,
    /// The words that the OCR engine was not sure of: the bytes of the block at which each starts and ends.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubtful: Vec<(usize, usize)>,
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub locator: Object,
    /// What the loader said of the table that starts here. It is stored in [`SourceMap::tables`].
    #[serde(skip)]
    pub stated_table: Option<table::Stated>,
}

/// A place in the raw file, as a person would cite it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Position {
    /// From 1. A slide counts as a page.
    pub page: Option<u32>,
    /// The number that is printed on the page, such as `iv` or `A-2`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page_label: Option<String>,
    /// From 1, in a file that has lines.
    pub line: Option<u64>,
    /// The headings that it is under, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<String>,
    /// The rest of the block's locator, such as `sheet` and `row`.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub locator: Object,
}

impl Position {
    /// `page 60`, or `page 60 (printed 58)` if the page bears another number.
    pub fn page_in_words(&self) -> Option<String> {
        let page = self.page?;
        Some(match self.page_label.as_ref().filter(|label| **label != page.to_string()) {
            Some(label) => format!("page {page} (printed {label})"),
            None => format!("page {page}"),
        })
    }
}

impl Span {
    fn of_block(block: &Block, place: Range<usize>) -> Self {
        let mut locator = block.locator.clone();
        Self {
            start: place.start,
            end: place.end,
            page: block.page,
            page_label: take(&mut locator, "page_label"),
            headings: block.headings.clone(),
            boxes: take(&mut locator, "boxes").unwrap_or_default(),
            ocr: take(&mut locator, "ocr").unwrap_or_default(),
            doubtful: take(&mut locator, "doubtful").unwrap_or_default(),
            stated_table: take(&mut locator, "table"),
            locator,
        }
    }

    /// The boxes of the parts that `place` touches. An entry that is not five numbers is passed over.
    fn boxes(&self, place: &Range<usize>) -> Vec<[f64; 4]> {
        let entry = |entry: &str| {
            let numbers: Vec<u32> =
                entry.split_whitespace().map(|it| it.parse().ok()).collect::<Option<_>>()?;
            let [start, sides @ ..] = <[u32; 5]>::try_from(numbers).ok()?;
            Some((self.start + start as usize, sides.map(|side| (f64::from(side) / PAGE_SIZE).min(1.0))))
        };
        let mut parts = self.boxes.split(',').filter_map(entry).peekable();
        let mut touched = Vec::new();
        while let Some((_, sides)) = parts.next_if(|(start, _)| *start < place.end) {
            if parts.peek().map_or(self.end, |(next, _)| *next) > place.start {
                touched.push(sides);
            }
        }
        touched
    }
}

/// Removes `key` if its value is a `T`. A loader that uses the name for something else keeps it.
fn take<T: DeserializeOwned>(locator: &mut Object, key: &str) -> Option<T> {
    let value = T::deserialize(locator.get(key)?).ok()?;
    locator.shift_remove(key);
    Some(value)
}

impl SourceMap {
    /// Joins `blocks` into the text of `source.md`, and maps it. A blank line parts two blocks, unless the second has
    /// more rows of the first one's table.
    pub fn compose(blocks: &[Block]) -> (String, Self) {
        let mut text = String::with_capacity(blocks.iter().map(|block| block.text.len() + 2).sum());
        let mut spans: Vec<Span> = Vec::with_capacity(blocks.len());
        for block in blocks.iter().filter(|block| !block.text.trim().is_empty()) {
            if spans
                .last()
                .is_some_and(|last| last.page != block.page || !table::continues(&text, &block.text))
            {
                text.push('\n');
            }
            let start = text.len();
            text.push_str(block.text.trim_end());
            spans.push(Span::of_block(block, start..text.len()));
            text.push('\n');
        }
        let map = Self::new(&text, spans);
        (text, map)
    }

    /// The map of `text`, with the tables that it has.
    pub fn new(text: &str, spans: Vec<Span>) -> Self {
        Self { version: MAP_VERSION, tables: table::find(text, &spans), spans }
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

    /// The table that holds the byte at `offset`.
    pub fn table_at(&self, offset: usize) -> Option<&Table> {
        let table = self.tables.get(self.tables.partition_point(|table| table.end <= offset));
        table.filter(|table| table.start <= offset)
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
        let headings = span.headings.clone();
        Position { page: span.page, page_label: span.page_label.clone(), line, headings, locator }
    }

    /// `[left, top, right, bottom]` of each printed line or cell that `place` touches on its first page, as fractions of
    /// that page.
    pub fn boxes(&self, place: &Range<usize>) -> Vec<[f64; 4]> {
        let page = self.span_at(place.start).and_then(|span| span.page);
        self.spans_over(place)
            .take_while(|span| span.page == page)
            .flat_map(|span| span.boxes(place))
            .collect()
    }

    /// Whether `place` touches a word that the OCR engine was not sure of.
    pub(crate) fn is_doubtful(&self, place: &Range<usize>) -> bool {
        self.spans_over(place).any(|span| {
            let within = place.start.saturating_sub(span.start)..place.end - span.start;
            span.doubtful.iter().any(|(start, end)| *start < within.end && within.start < *end)
        })
    }

    fn spans_over(&self, place: &Range<usize>) -> impl Iterator<Item = &Span> {
        let first = self.spans.partition_point(|span| span.end <= place.start);
        self.spans[first..].iter().take_while(|span| span.start < place.end)
    }
}
