//! What a loader produces and an extractor reads.

use crate::{Object, Value};

/// Where a document came from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Source {
    /// The path below the ingested folder, with `/` separators, or a URL.
    pub name: String,
    /// `filename`, `size_bytes`, `content_type` and `identifiers`.
    pub meta: Object,
}

/// A run of the document's own words, as Markdown. It never spans two pages.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// What is searched and quoted.
    pub text: String,
    /// The physical page or slide, from 1.
    pub page: Option<u32>,
    /// The enclosing headings, outermost first. A block that is a heading includes itself.
    pub headings: Vec<String>,
    /// Any finer position, such as `sheet`. `line` and `row` are those of the block's first line, and the
    /// host counts up from there.
    pub locator: Object,
}

impl Block {
    /// A block with no position.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Adds `key` to the locator.
    #[must_use]
    pub fn at(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.locator.insert(key.to_owned(), value.into());
        self
    }
}

/// A file as located text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    /// What the document calls itself.
    pub title: Option<String>,
    /// In reading order.
    pub blocks: Vec<Block>,
    /// Front matter, author, page count. `ocr_pages` lists the pages, from 1, that the host is to read by OCR.
    pub meta: Object,
    /// What could not be read, such as a page without a text layer.
    pub warnings: Vec<String>,
}

impl Document {
    /// A loader's answer for a file that is really of another kind, such as HTML that is named `.xls`. The host gives
    /// the same bytes to the loader of `extension`.
    pub fn read_as(extension: &str) -> Self {
        Self { meta: Object::from_iter([("read_as".to_owned(), extension.into())]), ..Self::default() }
    }

    /// All of the text, with a blank line between blocks and a form feed between pages.
    pub fn text(&self) -> String {
        let page =
            |blocks: &[Block]| blocks.iter().map(|block| &*block.text).collect::<Vec<_>>().join("\n\n");
        self.blocks.chunk_by(|a, b| a.page == b.page).map(page).collect::<Vec<_>>().join("\x0c")
    }
}
