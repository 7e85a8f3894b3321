//! Reads HTML for the loaders of web pages, books and whatever else embeds it.

mod css;
mod flow;
mod links;
mod page;
mod parse;
mod table;
mod text;
mod view;

use encoding_rs::Encoding;
use reigner_sdk::{Document, Result, Source};

pub use crate::flow::{read, read_with_lines};
pub use crate::page::Page;
pub use crate::parse::{Lines, parse, parse_with_lines};

/// Reads HTML that is not a page of a site, so that all of it is content. `encoding` is as for [`parse`].
pub fn load(source: &Source, bytes: Vec<u8>, encoding: Option<&'static Encoding>) -> Result<Document> {
    read(parse(source, bytes, encoding)?.root_element(), &Page::default())
}
