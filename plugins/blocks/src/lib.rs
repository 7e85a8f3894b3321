//! What the bundled loaders share: decoding text, tracking headings, and writing marks and tables.

mod builder;
mod decode;
mod grid;
mod header;
pub mod inline;
mod marks;
pub mod numerals;
pub mod reading_order;
mod sheet;
mod sniff;
pub mod symbols;
mod table;

pub use builder::Builder;
pub use decode::{Decoded, TextConfig, decode};
pub use grid::{Row, grid};
pub use header::is_figure;
pub use marks::{comment, hidden, hidden_markdown, link, struck};
pub use sheet::{Area, Budget, Sheet};
pub use sniff::is_html;
pub use table::{Cell, Stated, table_block, table_row};

/// `text` on one line, with single spaces.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
