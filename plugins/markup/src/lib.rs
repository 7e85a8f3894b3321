//! Reads HTML for the loaders of web pages and of books.

mod flow;
mod page;
mod parse;
mod table;
mod text;

pub use flow::{read, read_with_lines};
pub use page::Page;
pub use parse::{Lines, parse, parse_with_lines};
