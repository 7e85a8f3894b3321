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

/// `text` as the page shows it struck out. The host lets no such words back a claim.
pub fn struck(text: &str) -> String {
    marked(text, "~~", "~~")
}

/// `text` as words that the file has and the page does not show. The host lets no such words back a claim.
pub fn hidden(text: &str) -> String {
    marked(text, "⟦hidden: ", "⟧")
}

/// Marks each line by itself, and leaves the white space at its ends outside. A table's cells need a mark each.
fn marked(text: &str, open: &str, close: &str) -> String {
    let mark = |line: &str| {
        let words = line.trim();
        if words.is_empty() {
            return line.to_owned();
        }
        let (lead, tail) = (&line[..line.len() - line.trim_start().len()], &line[line.trim_end().len()..]);
        // The words must not close the mark early.
        format!("{lead}{open}{}{close}{tail}", words.replace(close, ""))
    };
    text.split_inclusive('\n').map(mark).collect()
}
