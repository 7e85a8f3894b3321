//! What the bundled loaders share: decoding text, tracking headings and writing tables.

mod builder;
mod decode;

pub use builder::Builder;
pub use decode::{TextConfig, decode};

/// `text` on one line, with single spaces.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
