//! What the bundled loaders share: decoding text, tracking headings and writing tables.

mod builder;
mod decode;
mod grid;
mod header;
mod table;

pub use builder::Builder;
pub use decode::{TextConfig, decode};
pub use grid::{Row, grid};
pub use table::{Cell, table, table_row};

/// `text` on one line, with single spaces.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
